//! Invariants that every log reader must keep. The fuzz targets check them on arbitrary bytes, and the
//! adapters' tests check them on damaged samples.

pub mod samples;

use subwarden_sdk::v0_2::bindings::log_reader::exports::subwarden::plugin0_2_0::logs::Guest;
use subwarden_sdk::v0_2::logs::{ExportedReader, FileFacts, LogReader, StepBody};

const JUNK: [&[u8]; 4] = [b"\0\0\0\n", b"[1, 2]\n", b"{\"type\":\"user\",\"cut\n", b"\xff\xfe}\n"];

/// Panics unless every invariant holds for a file of this name and content.
pub fn check<R: LogReader>(name: &str, log: &[u8]) {
    let whole = |log: &[u8]| read::<R>(name, [log], false);
    let facts = whole(log);

    let pieces = log.chunks(1 + log.len() % 97);
    assert_eq!(read::<R>(name, pieces, false), facts, "the facts depend on where the chunks end");

    let is_recognised = |log: &[u8]| ExportedReader::<R>::recognise(name.into(), log.into());
    if !log.starts_with("\u{feff}".as_bytes()) {
        let lines: Vec<_> = log.split(|&byte| byte == b'\n').collect();
        let saved = ["\u{feff}".as_bytes(), &lines.join(b"\r\n".as_slice())].concat();
        assert_eq!(whole(&saved), facts, "CRLF or a byte order mark changes the facts");
        assert_eq!(is_recognised(&saved), is_recognised(log), "CRLF or a byte order mark hides the client");
    }

    let replayed = read::<R>(name, [log], true).map(without_tasks);
    assert_eq!(replayed, facts, "an audit holds a task's text, or a replay differs in more than that");

    // A reader may become more cautious after the first damaged line, so both versions have one near the start.
    let junk_after = |lines: usize| {
        let all = log.split_inclusive(|&byte| byte == b'\n').zip(JUNK.into_iter().cycle()).enumerate();
        let parts = all.flat_map(|(at, (line, junk))| [line, if at < lines { junk } else { b"" }]);
        read::<R>(name, parts, false)
    };
    let lines = log.iter().filter(|&&byte| byte == b'\n').count();
    if lines > 0 {
        let (once, often) = (junk_after(1), junk_after(lines));
        let counted = |facts: &Option<FileFacts>| facts.as_ref().map(damaged_lines);
        assert_eq!(counted(&often), counted(&once).map(|count| count + lines - 1), "junk is not counted");
        assert_eq!(often.map(|facts| facts.threads), once.map(|facts| facts.threads), "junk changes the facts");
    }
}

/// Reads a file through the exports that the host calls. Returns `None` if the reader rejects the file.
fn read<'a, R: LogReader>(name: &str, pieces: impl IntoIterator<Item = &'a [u8]>, replay: bool) -> Option<FileFacts> {
    ExportedReader::<R>::begin(name.into(), replay);
    pieces.into_iter().for_each(|piece| ExportedReader::<R>::feed(piece.into()));
    ExportedReader::<R>::finish().ok()
}

fn without_tasks(mut facts: FileFacts) -> FileFacts {
    for step in facts.threads.iter_mut().flat_map(|thread| &mut thread.steps) {
        if let StepBody::Spawned(spawn) = &mut step.body {
            (spawn.message, spawn.input) = (None, None);
        }
    }
    facts
}

/// Reads the count from the warning, which says `line 3 is damaged…` or `2 lines, from line 3, are damaged…`.
fn damaged_lines(facts: &FileFacts) -> usize {
    let warning = facts.warnings.iter().find(|warning| warning.contains("damaged"));
    warning.map_or(0, |warning| warning.split_once(" lines").map_or(1, |(count, _)| count.parse().unwrap()))
}

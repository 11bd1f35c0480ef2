//! What holds for every prompt. The property test and the `gate` fuzz target both check it.

use std::ops::Range;

use subwarden_language::consent::{self, Reading, Source, Stance};
use subwarden_language::prose::{Pieces, Zone};
use subwarden_language::with_line_feeds;

pub fn read(prompt: &str) -> Reading {
    consent::read(prompt, Source::Prompt, &[])
}

/// Panics if `prompt` breaks an invariant.
pub fn check(prompt: &str) {
    let prompt = &with_line_feeds(prompt);
    let reading = read(prompt);
    is_coherent(prompt, &reading);
    pieces_cover(prompt);
    for line_end in ["\r\n", "\r"] {
        assert_eq!(read(&format!("\u{feff}{}", prompt.replace('\n', line_end))), reading, "{line_end:?}: {prompt:?}");
    }
    assert_eq!(decision(&prompt.to_ascii_uppercase()), decision(&prompt.to_ascii_lowercase()), "{prompt:?}");
    says_nothing_when_cited(prompt);
    leaves_a_later_fence_whole(prompt);
}

/// The reading without its evidence.
pub fn decision(prompt: &str) -> Reading {
    Reading { evidence: Vec::new(), ..read(prompt) }
}

fn is_coherent(prompt: &str, reading: &Reading) {
    let is_open = matches!(reading.stance, Stance::Requested | Stance::Required);
    assert!(reading.children.is_none_or(|count| is_open && count > 0), "{prompt:?}: {reading:?}");
    assert!(reading.session != Some(true) || is_open, "{prompt:?}: {reading:?}");
    assert!(reading.stance == Stance::Silent || !reading.evidence.is_empty(), "{prompt:?}: {reading:?}");
    assert!(reading.evidence.len() <= 8, "{prompt:?}: {reading:?}");
    for entry in &reading.evidence {
        assert!(entry.excerpt.chars().count() <= 80 && !entry.excerpt.contains(char::is_control), "{entry:?}");
    }
    // No wording can stand in for a marker.
    let own: Vec<_> = own_prose(prompt).map(|piece| prompt[piece].to_ascii_lowercase()).collect();
    for (is_granted, marker) in [
        (reading.stance == Stance::Required || reading.session.is_some(), "agents"),
        (reading.history, "history"),
        (reading.workflow, "workflow"),
    ] {
        let is_typed = |sign| own.iter().any(|piece| piece.contains(&format!("{sign}{marker}")));
        assert!(!is_granted || ['+', '!', '＋', '！'].into_iter().any(is_typed), "{prompt:?}: {reading:?}");
    }
}

fn pieces_cover(prompt: &str) {
    let end = Pieces::new(prompt).fold(0, |end, (piece, _)| {
        assert!(piece.start == end && piece.end > end && prompt.is_char_boundary(piece.end), "{prompt:?}: {piece:?}");
        piece.end
    });
    assert_eq!(end, prompt.len(), "{prompt:?}");
}

fn says_nothing_when_cited(prompt: &str) {
    let fence = |mark: &str| mark.repeat(prompt.matches(mark).count() + 3);
    let (backticks, tildes) = (fence("`"), fence("~"));
    let unquoted = prompt.replace(['"', '“', '”', '„', '«', '»', '\\'], "");
    // A fence that is left open would hold the closing mark.
    let lines = without_fences(&unquoted);
    for cited in [
        format!("{backticks}text\n{prompt}\n{backticks}"),
        format!("{tildes}\n{prompt}"),
        format!("> {}", prompt.replace('\n', "\n> ")),
        format!("<agent-report>\n{}\n</agent-report>", prompt.replace('/', "")),
        format!("\"\"\"\n{lines}\n```\ncode\n```\n{lines}\n\"\"\""),
        format!("«\n{lines}\n»"),
        format!("\"{}\"", unquoted.replace('\n', " ")),
        format!("`{}`", prompt.replace(['`', '\n'], " ")),
    ] {
        assert_eq!(decision(&cited), Reading::default(), "{cited:?}");
    }
}

/// No stray mark in the prose may pair with one in a fence, and so lay bare the rest of the fence.
fn leaves_a_later_fence_whole(prompt: &str) {
    // A tag that opens its line is a wrapper, which may end anywhere.
    let before = format!("\n{}\n", without_fences(prompt)).replace("\n<", "\n <");
    for fence in ["```", "~~~", "  ```"] {
        let whole = format!("{before}{fence}\n{}\n\" ' `` ~~ » --> +agents\n{fence}", without_fences(prompt));
        assert!(own_prose(&whole).all(|piece| piece.end <= before.len()), "{whole:?}");
    }
}

fn without_fences(text: &str) -> String {
    text.replace("```", "`.`").replace("~~~", "~.~").replace("```", "`.`").replace("~~~", "~.~")
}

fn own_prose(prompt: &str) -> impl Iterator<Item = Range<usize>> {
    Pieces::new(prompt).filter(|(_, zone)| *zone == Zone::Own).map(|(piece, _)| piece)
}

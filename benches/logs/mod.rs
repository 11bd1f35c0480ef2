//! Seeded session logs in each client's own formats, as a heavy user's folder holds them.
//!
//! - Sessions: 90 days, 12 projects. Requests per session are log-normal (median 25, at most 2,500), with a prompt
//!   about every 10. Of the prompts, 6% hold pasted text. 4% of the sessions are forked by the user.
//! - Requests: a reasoning blob (median 1.2 KB) and one to three tool calls, of which 40% read a file (median 3 KB),
//!   42% run a command (median 700 bytes of output) and 18% edit. Outputs stop at 40 KB. 2% of the requests miss the
//!   cache, and the context is compacted at 200,000 tokens.
//! - Children: in 20% of the sessions, from a third of the prompts, half of which ask for them. 12% fail and are
//!   retried, and 15% inherit the whole history (not in Copilot).
//! - Codex: the oldest quarter is in the 0.145 format. In the rest, 2% of the commands get a guardian review.
//!
//! The record shapes follow captures of the clients. The proportions are estimates, not measurements.

mod claude_code;
mod codex;
mod copilot;
mod prose;
mod script;

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde_json::Value;

use prose::Dice;
use script::Session;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Client {
    Codex,
    ClaudeCode,
    Copilot,
}

/// What was written. Tokens are each thread's own: input, cached included, plus output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Truth {
    /// Of the `.jsonl` files, without the small meta files beside them.
    pub bytes: u64,
    pub root_tokens: u64,
    pub subagent_tokens: u64,
    pub guardian_tokens: u64,
}

/// Writes sessions under `client_home` until they hold about `bytes`.
pub fn generate(client: Client, client_home: &Path, bytes: u64) -> io::Result<Truth> {
    let mut out = Out { home: client_home, truth: Truth::default(), huge_line: None };
    let mut dice = Dice::new(client as u64);
    while out.truth.bytes < bytes {
        // A request takes up to 30 KB on average, so that the last sessions shrink to fit.
        let session = Session::random(&mut dice, ((bytes - out.truth.bytes) / 30_000) as usize);
        out.session(client, &session, &mut dice)?;
    }
    Ok(out.truth)
}

/// Adds a small session with one line of `line_bytes`, and returns the truth of that session alone.
pub fn add_huge_line(client: Client, client_home: &Path, line_bytes: usize) -> io::Result<Truth> {
    let mut out = Out { home: client_home, truth: Truth::default(), huge_line: Some(line_bytes) };
    let mut dice = Dice::new(!(line_bytes as u64));
    let session = match client {
        Client::ClaudeCode => Session::one_command(&mut dice, HUGE, "ok"),
        Client::Codex | Client::Copilot => Session::one_command(&mut dice, "Reading the log.", HUGE),
    };
    out.session(client, &session, &mut dice)?;
    Ok(out.truth)
}

/// Adds so many sessions of one command each.
pub fn add_small_sessions(client: Client, client_home: &Path, count: usize) -> io::Result<Truth> {
    let mut out = Out { home: client_home, truth: Truth::default(), huge_line: None };
    let mut dice = Dice::new(count as u64);
    for _ in 0..count {
        let session = Session::one_command(&mut dice, "Reading the log.", "ok");
        out.session(client, &session, &mut dice)?;
    }
    Ok(out.truth)
}

/// Stands for the huge text, which is never held in memory.
const HUGE: &str = "@@huge@@";

/// The lines of one file.
#[derive(Clone, Default)]
struct Lines(Vec<String>);

impl Lines {
    fn push(&mut self, record: &Value) {
        self.0.push(serde_json::to_string(record).expect("a value serialises"));
    }
}

/// Joins objects, keeping the order of their keys. Anything else adds nothing.
fn join<const N: usize>(parts: [Value; N]) -> Value {
    let mut all = serde_json::Map::with_capacity(16);
    for part in parts {
        if let Value::Object(fields) = part {
            all.extend(fields);
        }
    }
    Value::Object(all)
}

/// Fields for [`join`] that only some records have.
fn when(condition: bool, fields: Value) -> Value {
    if condition { fields } else { Value::Null }
}

fn iso(ms: u64) -> String {
    format!("{:.3}", jiff::Timestamp::from_millisecond(ms as i64).expect("a time in this century"))
}

struct Out<'a> {
    home: &'a Path,
    truth: Truth,
    huge_line: Option<usize>,
}

impl Out<'_> {
    fn session(&mut self, client: Client, session: &Session, dice: &mut Dice) -> io::Result<()> {
        match client {
            Client::Codex => codex::write(session, dice, self),
            Client::ClaudeCode => claude_code::write(session, dice, self),
            Client::Copilot => copilot::write(session, dice, self),
        }
    }

    fn create(&self, path: &str) -> io::Result<File> {
        let path = self.home.join(path);
        fs::create_dir_all(path.parent().unwrap_or(self.home))?;
        File::create(path)
    }

    fn meta(&self, path: &str, text: &str) -> io::Result<()> {
        self.create(path)?.write_all(text.as_bytes())
    }

    fn log(&mut self, path: &str, lines: &Lines) -> io::Result<()> {
        let mut file = BufWriter::with_capacity(1 << 18, self.create(path)?);
        for line in &lines.0 {
            match self.huge_line.zip(self.huge_line.and_then(|_| line.split_once(HUGE))) {
                Some((size, (head, tail))) => {
                    self.huge_line = None;
                    file.write_all(head.as_bytes())?;
                    prose::fill(&mut file, size.saturating_sub(head.len() + tail.len()))?;
                    writeln!(file, "{tail}")?;
                }
                None => writeln!(file, "{line}")?,
            }
        }
        self.truth.bytes += file.into_inner()?.metadata()?.len();
        Ok(())
    }
}

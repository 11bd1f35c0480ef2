//! Adds, updates and removes the managed blocks in a text, and keeps every other byte.

use crate::block::{self, Block, State};
use crate::endings::with_line_endings_of;
use crate::markdown::BYTE_ORDER_MARK;

pub struct Change {
    /// The new text, or `None` to remove the file.
    pub after: Option<String>,
    pub summary: String,
}

/// Puts `body` in every block, or adds a block if there is none. Returns `None` if nothing needs to change.
pub fn install(text: &str, blocks: &[Block], version: &str, body: &str) -> Result<Option<Change>, &'static str> {
    let (after, summary, error) = if blocks.is_empty() {
        let summary = format!("add policy {version} in a managed block");
        (append(text, version, body), summary, "it ends inside a code fence, so a managed block cannot be added")
    } else {
        let stale: Vec<&Block> = blocks.iter().filter(|block| block.state(version, body) != State::Current).collect();
        let Some(first) = stale.first() else { return Ok(None) };
        let summary = if stale.iter().any(|block| block.is_edited()) {
            format!("restore policy {version}, discarding the edits inside the managed block")
        } else {
            format!("update the managed block from policy {} to {version}", first.policy_version)
        };
        let rendered = block::render(version, body);
        let error = "a sync would change which of its markers are inside code; put each at the start of its line, \
                     after a blank one";
        (replace(text, stale, |old| with_line_endings_of(old, &rendered)), summary, error)
    };
    // Parse the result again, because a block's text can end a surrounding list and change how the rest is read.
    let is_current = |block: &Block| block.state(version, body) == State::Current;
    if !block::find(&after).is_ok_and(|found| found.len() == blocks.len().max(1) && found.iter().all(is_current)) {
        return Err(error);
    }
    Ok(Some(Change { after: Some(after), summary }))
}

fn append(text: &str, version: &str, body: &str) -> String {
    let content = text.trim_start_matches(BYTE_ORDER_MARK);
    let gap = match content.lines().next_back() {
        None => "",
        Some(_) if !content.ends_with('\n') => "\n\n",
        Some("") => "",
        Some(_) => "\n",
    };
    text.to_owned() + &with_line_endings_of(text, &format!("{gap}{}\n", block::render(version, body)))
}

pub fn remove(text: &str, blocks: &[Block]) -> Change {
    let rest = replace(text, blocks, |_| String::new());
    let is_empty = rest.trim_start_matches(BYTE_ORDER_MARK).trim().is_empty();
    Change { after: (!is_empty).then_some(rest), summary: "remove what is no longer part of the policy".into() }
}

fn replace<'a>(text: &str, blocks: impl IntoIterator<Item = &'a Block>, new: impl Fn(&str) -> String) -> String {
    let mut result = String::new();
    let mut copied = 0;
    for block in blocks {
        result += &text[copied..block.span.start];
        result += &new(&text[block.span.clone()]);
        copied = block.span.end;
    }
    result + &text[copied..]
}

//! Managed blocks: the only parts of a project's files that a sync may change.

use std::ops::Range;

use pulldown_cmark::{Event, Tag};

use crate::{digest, format, markdown};

/// The policy version of an empty pair of markers, which only shows where the block should go.
pub const NO_POLICY: &str = "none";

const BEGIN: &str = "<!-- subwarden:begin";
const END: &str = "<!-- subwarden:end -->";

/// Increase this when older releases would misread a block.
const FORMAT: u64 = 1;

pub struct Block {
    /// From the first byte of the opening marker to the last of the closing one.
    pub span: Range<usize>,
    pub policy_version: String,
    /// The hash that the marker records, and the hash of the block's current content.
    recorded: String,
    actual: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum State {
    Current,
    /// The block has not been edited, but it differs from the current policy.
    Outdated,
    Edited,
}

impl Block {
    pub fn is_edited(&self) -> bool {
        self.recorded != self.actual
    }

    pub fn state(&self, policy_version: &str, body: &str) -> State {
        if self.is_edited() {
            State::Edited
        } else if self.policy_version == policy_version && self.actual == hash(body) {
            State::Current
        } else {
            State::Outdated
        }
    }
}

fn hash(body: &str) -> String {
    digest::short(body.trim())
}

/// Renders a block with LF line endings, and with the blank lines that a Markdown formatter would add.
pub fn render(policy_version: &str, body: &str) -> String {
    format!("{BEGIN} format={FORMAT} policy={policy_version} sha256={} -->\n\n{}\n\n{END}", hash(body), body.trim())
}

/// Returns the managed blocks in a file. Fails if the markers are malformed, unbalanced or of a newer format.
pub fn find(text: &str) -> Result<Vec<Block>, String> {
    if !text.contains("<!-- subwarden:") {
        return Ok(Vec::new());
    }
    let code_blocks = markdown::events(text).filter(|(event, _)| matches!(event, Event::Start(Tag::CodeBlock(_))));
    let mut code_blocks = code_blocks.map(|(_, span)| span).peekable();
    let mut blocks = Vec::new();
    let mut open: Option<(usize, Block)> = None;
    for (number, (offset, line)) in (1..).zip(markdown::lines(text)) {
        let marker = line.trim();
        let start = offset + line.len() - line.trim_start().len();
        while code_blocks.next_if(|code| code.end <= start).is_some() {}
        if code_blocks.peek().is_some_and(|code| code.contains(&start)) {
            continue;
        }
        let span = start..start + marker.len();
        if let Some(fields) = marker.strip_prefix(BEGIN) {
            if let Some((first, _)) = open {
                return Err(format!("line {number} opens a managed block inside the one from line {first}"));
            }
            open = Some((
                number,
                parse_opening_marker(fields, span).map_err(|cause| format!("the marker on line {number} {cause}"))?,
            ));
        } else if marker == END {
            let (_, block) =
                open.take().ok_or_else(|| format!("line {number} ends a managed block that never began"))?;
            blocks.push(Block {
                actual: hash(&text[block.span.end..start]),
                span: block.span.start..span.end,
                ..block
            });
        }
    }
    match open {
        Some((number, _)) => Err(format!("the managed block from line {number} has no `{END}`")),
        None => Ok(blocks),
    }
}

fn parse_opening_marker(fields: &str, span: Range<usize>) -> Result<Block, String> {
    let closed = fields.strip_suffix("-->");
    let field = |name: &str| {
        closed.unwrap_or(fields).split_whitespace().find_map(|field| field.strip_prefix(name)?.strip_prefix('='))
    };
    // Check the format first, because everything else about a marker may differ in a later format.
    if let Some(found) = field("format") {
        format::check_supported(format::split_number(found).ok_or("has a format that is not a number")?.0, FORMAT)?;
    }
    closed.ok_or("does not end its line with `-->`")?;
    // A bare pair of markers is how a user says where the block goes.
    Ok(Block {
        span,
        policy_version: field("policy").unwrap_or(NO_POLICY).into(),
        recorded: field("sha256").map_or_else(|| hash(""), String::from),
        actual: String::new(),
    })
}

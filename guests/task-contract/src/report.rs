//! Parses a subagent's report into its status and sections, measures it, and summarises a long one.

use crate::labels::{is_fence, labelled};
use crate::task::TaskState;
use crate::text::clipped;

/// The fields of a DONE or FAILED report.
pub const FORM: [&str; 4] = ["Changed", "Validation", "Deviations", "Blocker"];

/// The fields of a BLOCKED report, each with its short alias.
pub const BLOCKED_FORM: [(&str, Option<&str>); 7] = [
    ("blocked_reason", None),
    ("why_it_blocks_done", Some("why_required")),
    ("evidence", Some("already_checked")),
    ("recovery_steps_attempted", None),
    ("alternative_routes_attempted", None),
    ("what_external_fact_is_missing", Some("missing_fact")),
    ("why_agent_cannot_obtain_it", None),
];

/// The kinds of progress that a report can name under `Delta:`.
pub const DELTAS: [&str; 5] =
    ["DONE_CRITERION_CLOSED", MUTATION, "BLOCKER_REMOVED", "DECISION_RESOLVED", "NEW_ACTION_CHANGING_EVIDENCE"];
pub const MUTATION: &str = "MEANINGFUL_MUTATION";

const OPTIONAL: [&str; 7] = ["Status", "Delta", "Findings", "Reads", "Details", "Artifact", "requested_context"];

/// Why a subagent may read outside its contract.
pub const REASON_CODES: [&str; 3] = ["API_SIGNATURE_UNKNOWN", "TEST_EXPECTATION_UNKNOWN", "TYPE_DEFINITION_REQUIRED"];

/// How much of each section is kept, so that a summary of all sections is much shorter than a long report.
const SECTION_LINES: usize = 3;
const SECTION_BYTES: usize = 300;

/// Bytes kept from each end of a report that has no sections.
const EXCERPT_BYTES: usize = 1200;

/// Words in a line that only states the status, such as "Agent A DONE".
const STATUS_LINE_WORDS: usize = 4;

pub struct Outline {
    pub status: Option<TaskState>,
    /// The name and first lines of each section.
    sections: Vec<(&'static str, Vec<String>)>,
}

impl Outline {
    pub fn of(text: &str) -> Self {
        let mut outline = Self { status: None, sections: Vec::new() };
        let mut open = None;
        for line in text.lines().filter(|line| !line.trim().is_empty() && !is_fence(line)) {
            let mut content = line.trim();
            if let Some((name, value)) =
                labelled(line).and_then(|found| Some((section_name(&found.name)?, found.value)))
            {
                open = outline.sections.iter().position(|(known, _)| *known == name).or_else(|| {
                    outline.sections.push((name, Vec::new()));
                    Some(outline.sections.len() - 1)
                });
                content = value;
                if name == "Status" {
                    outline.status = outline.status.or_else(|| stated(&value.to_ascii_uppercase()));
                }
            } else if open.is_none() {
                outline.status = outline.status.or_else(|| stated(line));
            }
            let lines = open.map(|at| &mut outline.sections[at].1);
            if let Some(lines) = lines.filter(|lines| lines.len() < SECTION_LINES && !content.is_empty()) {
                lines.push(clipped(content, SECTION_BYTES));
            }
        }
        if outline.status.is_none() && outline.section(BLOCKED_FORM[0].0).is_some() {
            outline.status = Some(TaskState::Blocked);
        }
        outline
    }

    /// Returns `None` if the section is absent or empty.
    pub fn section(&self, name: &str) -> Option<String> {
        let (_, lines) = self.sections.iter().find(|(known, lines)| *known == name && !lines.is_empty())?;
        Some(clipped(&lines.join("\n  "), SECTION_BYTES))
    }

    /// The kinds of progress that it names.
    pub fn deltas(&self) -> Vec<&'static str> {
        let named = self.section("Delta").unwrap_or_default().to_ascii_uppercase();
        DELTAS.into_iter().filter(|delta| named.contains(delta)).collect()
    }

    /// Returns the fields that the report's status requires but that the report lacks.
    pub fn missing(&self) -> Vec<&'static str> {
        let blocked = BLOCKED_FORM.map(|(name, _)| name);
        let form: &[&str] = if self.status == Some(TaskState::Blocked) { &blocked } else { &FORM };
        form.iter().copied().filter(|name| self.section(name).is_none()).collect()
    }

    pub fn summary(&self, text: &str) -> String {
        let sections = self.sections.iter().filter(|(name, _)| *name != "Status");
        let kept: Vec<_> = sections.filter_map(|(name, _)| Some(format!("{name}: {}", self.section(name)?))).collect();
        // One stray "Details:" does not make a report structured.
        if kept.len() < 2 {
            let each = EXCERPT_BYTES.min(text.len() / 4);
            let (head, tail) = (text.floor_char_boundary(each), text.ceil_char_boundary(text.len() - each));
            return format!("{}\n[…]\n{}", &text[..head], &text[tail..]);
        }
        let status = self.status.map(|status| format!("Status: {}", status.name()));
        status.into_iter().chain(kept).collect::<Vec<_>>().join("\n")
    }
}

fn section_name(label: &str) -> Option<&'static str> {
    let label = if label == "progress_delta" { "delta" } else { label };
    let blocked = BLOCKED_FORM.into_iter().find(|(name, alias)| *name == label || *alias == Some(label));
    blocked
        .map(|(name, _)| name)
        .or_else(|| FORM.into_iter().chain(OPTIONAL).find(|name| name.eq_ignore_ascii_case(label)))
}

/// Returns the status that a line starts with, or that a short line contains in capitals.
fn stated(line: &str) -> Option<TaskState> {
    let words: Vec<_> = line
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .take(STATUS_LINE_WORDS + 1)
        .collect();
    let candidates = if words.len() > STATUS_LINE_WORDS { &words[..1] } else { &words };
    candidates.iter().find_map(|word| {
        let says =
            |state: &TaskState| *word == state.name() || (words.len() == 1 && word.eq_ignore_ascii_case(state.name()));
        [TaskState::Done, TaskState::Blocked, TaskState::Failed].into_iter().find(says)
    })
}

/// Chinese and Japanese have no spaces. Their words average one and a half characters.
pub fn word_count(text: &str) -> usize {
    let is_ideograph = |c: char| matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3134f}');
    let spaced =
        text.split(|c: char| c.is_whitespace() || is_ideograph(c)).filter(|word| word.contains(char::is_alphanumeric));
    spaced.count() + (text.chars().filter(|c| is_ideograph(*c)).count() * 2).div_ceil(3)
}

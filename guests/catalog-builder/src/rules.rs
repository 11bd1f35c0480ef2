//! The validated rules of a pack or a card.

use subwarden_catalog::{Combined, Cue, Reminder, Route, Signal, Startup};

/// The most characters in an id. A combined hint joins two ids, and must still fit the host's limit for a rule id.
const MAX_ID_CHARS: usize = 48;

/// The most characters in a reminder, so that it stays under 500 with its prefix and the host's signature.
pub const MAX_REMINDER_CHARS: usize = 440;

/// The rules of one pack or one card.
#[derive(Default)]
pub struct RuleSet {
    pub origin: Origin,
    pub routes: Vec<RouteRule>,
    pub cues: Vec<(Cue, Vec<Signal>)>,
    pub combined: Vec<Combined>,
    pub reminders: Vec<Reminder>,
    pub startup: Startup,
}

/// Where a rule set came from, as listed in the catalog.
#[derive(Default)]
pub struct Origin {
    pub is_card: bool,
    pub name: String,
    /// This is `None` for a built-in pack.
    pub file: Option<String>,
    pub in_project: bool,
    pub definition: serde_json::Value,
}

#[derive(Default)]
pub struct RouteRule {
    /// At this stage `route.skill` is the requested skill, which may not be installed.
    pub route: Route,
    pub signals: Vec<Signal>,
    pub needs_skill: bool,
    /// Whether the skill also gets a route that is derived from its own description.
    pub shares_skill: bool,
    pub knowledge: bool,
    pub question: bool,
}

pub fn is_id_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_.".contains(c)
}

pub fn id(id: &str) -> Result<String, String> {
    if (1..=MAX_ID_CHARS).contains(&id.len()) && !id.starts_with('.') && id.chars().all(is_id_char) {
        Ok(id.into())
    } else {
        Err(format!(
            "`{id}` must be 1 to {MAX_ID_CHARS} ASCII letters, digits, `-`, `_` and `.`, and not start with `.`"
        ))
    }
}

/// Joins the text into one line. Fails if it is empty or too long.
pub fn text(field: &str, text: &str, max_chars: usize) -> Result<String, String> {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match text.chars().count() {
        0 => Err(format!("`{field}` is empty")),
        length if length > max_chars => Err(format!("`{field}` has {length} characters; the limit is {max_chars}")),
        _ => Ok(text),
    }
}

pub fn optional_text(field: &str, value: Option<&str>, max_chars: usize) -> Result<Option<String>, String> {
    value.map(|value| text(field, value, max_chars)).transpose()
}

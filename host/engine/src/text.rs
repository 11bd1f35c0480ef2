//! Making other people's text safe to show: escaped, bounded and attributed.

use crate::HOST;

/// Bytes of a denial, a warning, or a text in a fact. A longer one is cut.
pub(crate) const MAX_MESSAGE_BYTES: usize = 4 << 10;

/// Spells out control and direction-changing characters. Line breaks and tabs stay.
pub fn escape_control_chars(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if is_control(c) {
            safe.extend(c.escape_unicode());
        } else {
            safe.push(c);
        }
    }
    safe
}

/// The same JSON, with the escapes that a terminal needs and a serialiser leaves out.
pub fn escape_json(json: String) -> String {
    if json.is_ascii() {
        return json;
    }
    json.chars().fold(String::with_capacity(json.len()), |mut safe, c| {
        match is_control(c) {
            true => safe += &format!("\\u{:04x}", u32::from(c)),
            false => safe.push(c),
        }
        safe
    })
}

fn is_control(c: char) -> bool {
    let reorders =
        matches!(c, '\u{061c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    reorders || (c.is_control() && c != '\n' && c != '\t')
}

/// As [`escape_control_chars`], on one line, so that it cannot pose as further lines of our output.
pub fn escape_line(text: &str) -> String {
    escape_control_chars(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// Escapes a message, and cuts it if it is too long.
pub(crate) fn message_text(text: &str) -> String {
    let mut text = escape_control_chars(text);
    clip(&mut text, MAX_MESSAGE_BYTES);
    text
}

/// Names the author of a text, so that no component can pose as the user or as another component.
pub fn sign(component: &str, text: &str) -> String {
    if component == HOST { format!("Subwarden: {text}") } else { format!("Subwarden ({component}): {text}") }
}

/// Cuts `text` to at most `max_bytes`, and says so at its end.
pub fn clip(text: &mut String, max_bytes: usize) {
    const MARK: &str = " [cut]";
    if text.len() > max_bytes {
        text.truncate(text.floor_char_boundary(max_bytes.saturating_sub(MARK.len())));
        if max_bytes >= MARK.len() {
            text.push_str(MARK);
        }
    }
}

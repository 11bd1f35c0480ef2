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
    let ends_line = matches!(c, '\u{2028}' | '\u{2029}');
    reorders || ends_line || (c.is_control() && c != '\n' && c != '\t')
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

/// Whoever wrote a text for the user or the model.
#[derive(Clone, Copy)]
pub struct Author<'a> {
    pub name: &'a str,
    /// It is a component that does not come with this program.
    pub is_added: bool,
}

impl Author<'_> {
    pub const HOST: Self = Self { name: HOST, is_added: false };

    /// Names the author of a text, so that no component can pose as the user or as another component. Each line of an
    /// added component's text is labelled. A built-in one passes on whole files, for which that would waste tokens.
    pub fn sign(self, text: &str) -> String {
        let label = if self.name == HOST { "Subwarden: ".into() } else { format!("Subwarden ({}): ", self.name) };
        let mut signed = label.clone();
        for (number, line) in text.split_inclusive('\n').enumerate() {
            if self.is_added && number > 0 && !line.trim().is_empty() {
                signed += &label;
            }
            signed += line;
        }
        signed
    }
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

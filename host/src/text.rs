//! Keeping other people's text from acting on a terminal.

/// Spells out control and direction-changing characters. Line breaks and tabs stay.
pub fn inert(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if acts(c) {
            safe.extend(c.escape_unicode());
        } else {
            safe.push(c);
        }
    }
    safe
}

/// The same JSON, with the escapes that a terminal needs and a serialiser leaves out.
pub fn inert_json(json: String) -> String {
    if json.is_ascii() {
        return json;
    }
    json.chars().fold(String::with_capacity(json.len()), |mut safe, c| {
        match acts(c) {
            true => safe += &format!("\\u{:04x}", u32::from(c)),
            false => safe.push(c),
        }
        safe
    })
}

fn acts(c: char) -> bool {
    let reorders =
        matches!(c, '\u{061c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    reorders || (c.is_control() && c != '\n' && c != '\t')
}

/// As [`inert`], on one line, so that it cannot pose as further lines of our output.
pub fn inert_line(text: &str) -> String {
    inert(&text.split_whitespace().collect::<Vec<_>>().join(" "))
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

//! Small helpers for the wording of messages.

/// How many items one sentence names. The reader pays for each in tokens.
const MAX_LISTED: usize = 8;

/// Bytes that are kept and quoted of a name that a client or a model chose.
pub const MAX_NAME_BYTES: usize = 80;

pub fn clipped(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.into();
    }
    format!("{}…", &text[..text.floor_char_boundary(max_bytes)])
}

pub fn list<'a>(items: impl IntoIterator<Item = &'a str>) -> String {
    let mut items = items.into_iter();
    let named = items.by_ref().take(MAX_LISTED).collect::<Vec<_>>().join(", ");
    match items.count() {
        _ if named.is_empty() => "nothing".into(),
        0 => named,
        more => format!("{named} and {more} more"),
    }
}

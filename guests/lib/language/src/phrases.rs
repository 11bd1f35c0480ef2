//! Matches the phrases of a language file against lower-case words.

use crate::letters::stands_alone;

/// Phrases are looked up by their first three bytes, which is one Chinese character or the shortest stem.
pub type Key = [u8; 3];

/// Returns the key of a word, or of the alternative with which a phrase opens.
pub fn key(text: &str) -> Key {
    let mut key = Key::default();
    for (slot, byte) in key.iter_mut().zip(text.bytes().take_while(|&byte| byte != b'-')) {
        *slot = byte;
    }
    key
}

/// Splits a line into one phrase for each alternative of its first slot: that alternative, and the other slots.
pub fn openings(line: &str) -> impl Iterator<Item = (&str, &str)> {
    let (first_slot, other_slots) = line.split_once(' ').unwrap_or((line, ""));
    first_slot.split('|').map(move |opening| (opening, other_slots))
}

/// Whether a phrase that opens like this can be found by its [`key`].
pub fn is_findable(opening: &str) -> bool {
    let is_short_stem = opening.strip_suffix('*').is_some_and(|stem| stem.len() < size_of::<Key>());
    let is_optional = opening.len() > 1 && opening.ends_with('?');
    !opening.is_empty() && opening != "_" && !is_short_stem && !is_optional
}

/// Returns the most words at the start of `words` that a phrase matches.
pub fn length(opening: &str, other_slots: &str, words: &[impl AsRef<str>]) -> Option<usize> {
    let length = match_alternative(opening.as_bytes(), words)?;
    Some(length + match_slots(other_slots.as_bytes(), &words[length..])?)
}

// These work on bytes, since searching a short `str` takes several times as long.
fn match_slots(slots: &[u8], words: &[impl AsRef<str>]) -> Option<usize> {
    if slots.is_empty() {
        return Some(0);
    }
    let end = slots.iter().position(|&byte| byte == b' ').unwrap_or(slots.len());
    let (slot, later) = (&slots[..end], slots.get(end + 1..).unwrap_or_default());
    let (slot, skipped) = if let [slot @ .., b'?'] = slot { (slot, Some(0)) } else { (slot, None) };
    let matched = slot.split(|&byte| byte == b'|').filter_map(|alternative| match alternative {
        b"_" => words.first().filter(|word| !matches!(word.as_ref(), "," | ";" | ":")).map(|_| 1),
        _ => match_alternative(alternative, words),
    });
    matched.chain(skipped).filter_map(|length| Some(length + match_slots(later, &words[length..])?)).max()
}

fn match_alternative(mut alternative: &[u8], words: &[impl AsRef<str>]) -> Option<usize> {
    for (index, word) in words.iter().map(AsRef::as_ref).enumerate() {
        let shared = alternative.iter().zip(word.bytes()).take_while(|&(&wanted, byte)| wanted == byte).count();
        alternative = match &alternative[shared..] {
            b"*" => return Some(index + 1),
            _ if shared < word.len() => return None,
            b"" => return Some(index + 1),
            [b'-', rest @ ..] => rest,
            rest if word.starts_with(stands_alone) => rest,
            _ => return None,
        };
    }
    None
}

//! Skips over JSON without decoding it. Each function returns the bytes that follow, or `None` if the input ends early.

use memchr::memchr_iter;

#[inline]
pub fn space(bytes: &[u8]) -> &[u8] {
    match bytes {
        [b' ' | b'\t' | b'\r' | b'\n', ..] => bytes.trim_ascii_start(),
        _ => bytes,
    }
}

/// Takes the bytes after a string's opening quote. Returns its content and the bytes after its closing quote.
#[inline]
pub fn string(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    // Most strings are short keys, and checking 16 bytes directly is faster than setting up a search.
    if let Some((low, high)) = bytes.first_chunk::<8>().zip(bytes.get(8..).and_then(<[u8]>::first_chunk::<8>)) {
        let end = match quote_or_backslash(*low) {
            8 => 8 + quote_or_backslash(*high),
            end => end,
        };
        if end < 16 && bytes[end] == b'"' {
            return Some((&bytes[..end], &bytes[end + 1..]));
        }
    }
    long_string(bytes)
}

/// Returns the index of the first quote or backslash among eight bytes, or 8 if there is none.
#[inline]
fn quote_or_backslash(bytes: [u8; 8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let zeros_of = |word: u64| word.wrapping_sub(ONES) & !word & (ONES << 7);
    let word = u64::from_le_bytes(bytes);
    let found = zeros_of(word ^ (ONES * u64::from(b'"'))) | zeros_of(word ^ (ONES * u64::from(b'\\')));
    found.trailing_zeros() as usize / 8
}

#[inline(never)]
fn long_string(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let is_escaped = |quote: usize| bytes[..quote].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1;
    let end = memchr_iter(b'"', bytes).find(|&quote| !is_escaped(quote))?;
    Some((&bytes[..end], &bytes[end + 1..]))
}

pub fn value(bytes: &[u8]) -> Option<&[u8]> {
    match bytes.split_first()? {
        (b'"', rest) => Some(string(rest)?.1),
        (b'{' | b'[', rest) => container(rest),
        // Always consume at least one byte, even an invalid one, so that iteration cannot get stuck.
        (_, rest) => Some(&rest[rest.iter().position(|byte| matches!(byte, b',' | b'}' | b']' | ..=b' '))?..]),
    }
}

/// Skips to just after the end of an object or array, starting from anywhere between its tokens.
pub fn container(mut bytes: &[u8]) -> Option<&[u8]> {
    let mut depth = 1_usize;
    while depth > 0 {
        let (byte, rest) = bytes.split_first()?;
        bytes = rest;
        match byte {
            b'"' => bytes = string(rest)?.1,
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            _ => {}
        }
    }
    Some(bytes)
}

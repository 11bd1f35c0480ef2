//! A JSON value that is decoded on demand.

use serde::de::{Deserializer, Visitor};

use crate::skip;

/// The position at which a JSON value starts. A missing value, a null and a value of an unexpected type all
/// read as absent.
#[derive(Clone, Copy, Default)]
pub struct Json<'a>(&'a [u8]);

impl<'a> Json<'a> {
    /// The value with which `bytes` begin.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(skip::space(bytes))
    }

    /// An object's members with their keys, or an array's items with empty keys.
    pub fn entries(self) -> Entries<'a> {
        match self.0.split_first() {
            Some((open @ (b'{' | b'['), rest)) => Entries { rest, keyed: *open == b'{', position: Position::Between },
            _ => Entries { rest: &[], keyed: false, position: Position::Truncated },
        }
    }

    /// An array's items.
    pub fn items(self) -> impl Iterator<Item = Self> {
        self.entries().map(|(_, item)| item)
    }

    /// One member of an object.
    pub fn get(self, key: &str) -> Self {
        let [value] = self.pick([key]);
        value
    }

    /// Returns several members of an object, in one pass that stops once all are found.
    pub fn pick<const N: usize>(self, keys: [&str; N]) -> [Self; N] {
        let mut values = [Self::default(); N];
        self.pick_into(&keys, &mut values);
        values
    }

    fn pick_into(self, keys: &[&str], values: &mut [Self]) {
        let mut missing = keys.len();
        for (key, value) in self.entries() {
            if let Some(at) = keys.iter().position(|wanted| is_same(wanted.as_bytes(), key))
                && values[at].0.is_empty()
            {
                values[at] = value;
                missing -= 1;
                if missing == 0 {
                    return;
                }
            }
        }
    }

    /// Returns whether the value is present and not null.
    pub fn exists(self) -> bool {
        !matches!(self.0.first(), None | Some(b'n'))
    }

    pub fn is_true(self) -> bool {
        self.0.starts_with(b"true")
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with(b"{")
    }

    /// Reads a non-negative integer. A fraction is dropped, because some clients write `57.0`.
    pub fn count(self) -> Option<u64> {
        let digits = self.0.iter().position(|byte| !byte.is_ascii_digit()).filter(|&digits| digits > 0)?;
        // Any other byte after the digits starts a record that was appended to a partly written one.
        matches!(self.0[digits], b',' | b'}' | b']' | b'.' | b'\t'..=b' ').then_some(())?;
        // In WebAssembly `checked_mul` calls a function for 128 bits.
        let tenfold = |sum: u64| (sum <= u64::MAX / 10).then(|| sum * 10);
        self.0[..digits].iter().try_fold(0, |sum, digit| tenfold(sum)?.checked_add((digit - b'0').into()))
    }

    /// Returns a string's raw bytes, with its escapes not decoded.
    pub fn escaped(self) -> Option<&'a [u8]> {
        Some(skip::string(self.0.strip_prefix(b"\"")?)?.0)
    }

    /// Reads a string that has no escapes, such as a type or an id. Returns an empty string for any other kind
    /// of value.
    pub fn word(self) -> &'a str {
        self.escaped().and_then(|word| str::from_utf8(word).ok()).unwrap_or_default()
    }

    /// Returns whether the value is a string whose raw text starts with `prefix`. It does not scan to the string's end.
    pub fn starts_with(self, prefix: &str) -> bool {
        self.0.strip_prefix(b"\"").is_some_and(|text| text.starts_with(prefix.as_bytes()))
    }

    /// Decodes a string. Invalid UTF-8, such as half a surrogate pair, becomes U+FFFD.
    pub fn text(self) -> Option<String> {
        self.0.starts_with(b"\"").then_some(())?;
        serde_json::Deserializer::from_slice(self.0).deserialize_bytes(Lossy).ok()
    }

    /// Returns the value's raw JSON text.
    pub fn source(self) -> Option<&'a [u8]> {
        Some(&self.0[..self.0.len() - skip::value(self.0)?.len()])
    }
}

/// Compares keys several bytes at a time, because in WebAssembly `==` calls a function that goes byte by byte.
#[inline]
fn is_same(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len()
        && match a.len() {
            ..4 => a == b,
            4..8 => has_same_chunks::<4>(a, b),
            _ => has_same_chunks::<8>(a, b),
        }
}

/// Takes keys of one length, at least `N`. Their last chunk may overlap the one before.
#[inline]
fn has_same_chunks<const N: usize>(a: &[u8], b: &[u8]) -> bool {
    a.last_chunk::<N>() == b.last_chunk::<N>()
        && a.as_chunks::<N>().0.iter().zip(b.as_chunks::<N>().0).all(|(a, b)| a == b)
}

/// Walks an object or an array. A value is stepped over only when the next one is asked for.
pub struct Entries<'a> {
    rest: &'a [u8],
    keyed: bool,
    position: Position,
}

#[derive(Clone, Copy, PartialEq)]
enum Position {
    Between,
    AtValue,
    Closed,
    Truncated,
}

impl<'a> Entries<'a> {
    /// Continues after the latest value, which `inner` has partly or fully iterated. This avoids scanning that
    /// part again.
    pub fn resume_after(&mut self, inner: Self) {
        let rest = match inner.position {
            Position::Closed => Some(inner.rest),
            Position::Between | Position::AtValue => skip::container(inner.rest),
            Position::Truncated => None,
        };
        if let Some(rest) = rest {
            (self.rest, self.position) = (rest, Position::Between);
        }
    }

    #[inline]
    fn advance(&mut self, position: Position) -> Option<(&'a [u8], Json<'a>)> {
        let mut rest = skip::space(if position == Position::AtValue { skip::value(self.rest)? } else { self.rest });
        match rest.split_first()? {
            (b'}' | b']', after) => {
                (self.rest, self.position) = (after, Position::Closed);
                return None;
            }
            (b',', after) => rest = skip::space(after),
            _ => {}
        }
        let mut key: &[u8] = &[];
        if self.keyed {
            (key, rest) = skip::string(rest.strip_prefix(b"\"")?)?;
            rest = skip::space(skip::space(rest).strip_prefix(b":")?);
        }
        (self.rest, self.position) = (rest, Position::AtValue);
        Some((key, Json(rest)))
    }
}

impl<'a> Iterator for Entries<'a> {
    type Item = (&'a [u8], Json<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if matches!(self.position, Position::Closed | Position::Truncated) {
            return None;
        }
        let position = std::mem::replace(&mut self.position, Position::Truncated);
        self.advance(position)
    }
}

struct Lossy;

impl Visitor<'_> for Lossy {
    type Value = String;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}

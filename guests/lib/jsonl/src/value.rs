//! A JSON value that is decoded on demand.

use serde::de::{Deserializer, Visitor};

use crate::skip;

/// The start of a value. A missing one, a null and one of an unexpected type all read as nothing.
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
            Some((open @ (b'{' | b'['), rest)) => Entries { rest, keyed: *open == b'{', place: Place::Between },
            _ => Entries { rest: &[], keyed: false, place: Place::Cut },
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

    /// Several members, in one pass that ends at the last of them.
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

    /// It is there, and not null.
    pub fn exists(self) -> bool {
        !matches!(self.0.first(), None | Some(b'n'))
    }

    pub fn is_true(self) -> bool {
        self.0.starts_with(b"true")
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with(b"{")
    }

    /// A whole number from 0. A fraction is dropped, since some clients write `57.0`.
    pub fn count(self) -> Option<u64> {
        let digits = self.0.iter().position(|byte| !byte.is_ascii_digit()).filter(|&digits| digits > 0)?;
        // Anything else after it is the start of a record that was written over a cut one.
        matches!(self.0[digits], b',' | b'}' | b']' | b'.' | b'\t'..=b' ').then_some(())?;
        self.0[..digits].iter().try_fold(0_u64, |sum, digit| sum.checked_mul(10)?.checked_add((digit - b'0').into()))
    }

    /// A string as it is written, with its escapes.
    pub fn escaped(self) -> Option<&'a [u8]> {
        Some(skip::string(self.0.strip_prefix(b"\"")?)?.0)
    }

    /// A string that needs no escapes, such as a type or an id. Empty for anything else.
    pub fn word(self) -> &'a str {
        self.escaped().and_then(|word| str::from_utf8(word).ok()).unwrap_or_default()
    }

    /// Whether it is a string that is written starting so. Its end is not looked for.
    pub fn starts_with(self, prefix: &str) -> bool {
        self.0.strip_prefix(b"\"").is_some_and(|text| text.starts_with(prefix.as_bytes()))
    }

    /// A string. What is not UTF-8, such as half a surrogate pair, becomes U+FFFD.
    pub fn text(self) -> Option<String> {
        self.0.starts_with(b"\"").then_some(())?;
        serde_json::Deserializer::from_slice(self.0).deserialize_bytes(Lossy).ok()
    }

    /// The value as it is written.
    pub fn source(self) -> Option<&'a [u8]> {
        Some(&self.0[..self.0.len() - skip::value(self.0)?.len()])
    }
}

/// `==` calls a function that goes byte by byte in WebAssembly.
#[inline]
fn is_same(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len()
        && match (a.first_chunk::<4>(), b.first_chunk::<4>()) {
            (Some(start), Some(other)) if a.len() <= 8 => start == other && a.last_chunk::<4>() == b.last_chunk::<4>(),
            (Some(start), Some(other)) => start == other && a[4..] == b[4..],
            _ => a == b,
        }
}

/// Walks an object or an array. A value is stepped over only when the next one is asked for.
pub struct Entries<'a> {
    rest: &'a [u8],
    keyed: bool,
    place: Place,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Between,
    AtValue,
    Closed,
    Cut,
}

impl<'a> Entries<'a> {
    /// Goes on after the latest value, of which `inner` has walked some or all. It saves stepping
    /// over that part again.
    pub fn resume_after(&mut self, inner: Self) {
        let rest = match inner.place {
            Place::Closed => Some(inner.rest),
            Place::Between | Place::AtValue => skip::container(inner.rest),
            Place::Cut => None,
        };
        if let Some(rest) = rest {
            (self.rest, self.place) = (rest, Place::Between);
        }
    }

    #[inline]
    fn advance(&mut self, place: Place) -> Option<(&'a [u8], Json<'a>)> {
        let mut rest = skip::space(if place == Place::AtValue { skip::value(self.rest)? } else { self.rest });
        match rest.split_first()? {
            (b'}' | b']', after) => {
                (self.rest, self.place) = (after, Place::Closed);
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
        (self.rest, self.place) = (rest, Place::AtValue);
        Some((key, Json(rest)))
    }
}

impl<'a> Iterator for Entries<'a> {
    type Item = (&'a [u8], Json<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if matches!(self.place, Place::Closed | Place::Cut) {
            return None;
        }
        let place = std::mem::replace(&mut self.place, Place::Cut);
        self.advance(place)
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

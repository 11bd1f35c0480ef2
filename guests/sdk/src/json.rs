//! Reading client payloads, which gain fields and change types without notice.

use serde::Deserialize;
use serde::de::{Deserializer, Visitor};
use serde_json::value::RawValue;

use crate::{Failure, Request};

const MAX_NAME_BYTES: usize = 4096;

impl Request {
    /// Parses the payload, which must be a JSON object.
    ///
    /// # Errors
    /// If it is not.
    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T, Failure> {
        let bytes = self.payload.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.payload);
        if !bytes.trim_ascii_start().starts_with(b"{") {
            return Err(Failure::BadInput("the input is not a JSON object".into()));
        }
        serde_json::from_slice(bytes)
            .map_err(|error| Failure::BadInput(format!("the input is not valid JSON: {error}")))
    }
}

/// A field that is only decoded when asked for. A missing one, a null and one of an unexpected type
/// all read as none, so that one odd field never costs the whole payload.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(transparent)]
pub struct Field<'a>(#[serde(borrow)] Option<&'a RawValue>);

impl<'a> Field<'a> {
    /// Its JSON, unless it is missing or null.
    pub fn json(self) -> Option<&'a str> {
        self.0.map(RawValue::get)
    }

    /// Its value as a `T`.
    pub fn get<T: Deserialize<'a>>(self) -> Option<T> {
        serde_json::from_str(self.json()?).ok()
    }

    /// Its value as text. Half a surrogate pair, which JavaScript leaves when it cuts a string,
    /// becomes U+FFFD.
    pub fn text(self) -> Option<String> {
        serde_json::Deserializer::from_str(self.json()?).deserialize_bytes(Lossy).ok()
    }

    /// Its value as an id, a name or a path, unless it is blank. It is cut at a length that no real
    /// one has, since policies store and quote names, and must not be pushed past their limits.
    pub fn name(self) -> Option<String> {
        let mut name = self.text().filter(|text| !text.trim().is_empty())?;
        name.truncate(name.floor_char_boundary(MAX_NAME_BYTES));
        Some(name)
    }

    /// As [`Self::name`], for a field that every payload of the client has.
    ///
    /// # Errors
    /// If it is not there.
    pub fn required(self, field: &str) -> Result<String, Failure> {
        self.name().ok_or_else(|| Failure::BadInput(format!("the input has no `{field}`, so it is not this client's")))
    }
}

/// A reply without its null fields, which some clients refuse. None if that leaves nothing.
pub fn present(mut reply: serde_json::Value) -> Option<serde_json::Value> {
    let fields = reply.as_object_mut()?;
    fields.retain(|_, value| !value.is_null());
    (!fields.is_empty()).then_some(reply)
}

impl crate::Outcome {
    /// A reply in the shape that several clients share, with an event's own fields nested in it.
    pub fn nested_reply(&self, event: serde_json::Value, mut specific: Option<serde_json::Value>) -> Option<String> {
        if let Some(specific) = &mut specific {
            specific["hookEventName"] = event;
        }
        let reply = present(serde_json::json!({
            "systemMessage": self.user_text(),
            "decision": self.send_back.as_ref().map(|_| "block"),
            "reason": self.send_back.as_ref().map(|instruction| &instruction.text),
            "hookSpecificOutput": specific,
        }));
        reply.map(|reply| reply.to_string())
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

//! Reading client payloads, which gain fields and change types without notice.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;
use subwarden_jsonl::Json;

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

    /// The same request, with a JSON object as the value of one of the payload's fields.
    ///
    /// # Errors
    /// If the payload or the value is not a JSON object.
    pub fn with_field(&self, name: &str, object: &str) -> Result<Self, Failure> {
        let bad_value = || Failure::BadInput(format!("the new {name} is not a JSON object"));
        let value = serde_json::from_str::<&RawValue>(object).ok().filter(|value| value.get().starts_with('{'));
        let mut fields: BTreeMap<String, &RawValue> = self.parse()?;
        fields.insert(name.into(), value.ok_or_else(bad_value)?);
        let payload = serde_json::to_vec(&fields).map_err(|_| bad_value())?;
        Ok(Self { payload, event_name: self.event_name.clone() })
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

    /// Its value, to be read piece by piece as a log's is.
    pub fn lazy(self) -> Json<'a> {
        Json::new(self.json().unwrap_or_default().as_bytes())
    }

    /// Its value as a `T`.
    pub fn get<T: Deserialize<'a>>(self) -> Option<T> {
        serde_json::from_str(self.json()?).ok()
    }

    /// Its value as text. Half a surrogate pair, which JavaScript leaves when it cuts a string,
    /// becomes U+FFFD.
    pub fn text(self) -> Option<String> {
        Json::new(self.json()?.as_bytes()).text()
    }

    /// Its value as an id, a name or a path, unless it is blank. It is cut at a length that no real
    /// one has, since policies store and quote names, and must not be pushed past their limits.
    pub fn name(self) -> Option<String> {
        name_within(self.text()?, MAX_NAME_BYTES)
    }

    /// As [`Self::name`], for a field that every payload of the client has.
    ///
    /// # Errors
    /// If it is not there.
    pub fn required(self, field: &str) -> Result<String, Failure> {
        self.name().ok_or_else(|| Failure::BadInput(format!("the input has no `{field}`, so it is not this client's")))
    }
}

/// None for a blank text.
pub(crate) fn name_within(mut text: String, most_bytes: usize) -> Option<String> {
    (!text.trim().is_empty()).then(|| {
        text.truncate(text.floor_char_boundary(most_bytes));
        text
    })
}

/// A reply without its null fields, which some clients reject. None if that leaves nothing.
pub fn without_nulls(mut reply: serde_json::Value) -> Option<serde_json::Value> {
    let fields = reply.as_object_mut()?;
    fields.retain(|_, value| !value.is_null());
    (!fields.is_empty()).then_some(reply)
}

/// An earlier name of [`without_nulls`].
#[deprecated(note = "use `without_nulls`")]
pub fn present(reply: serde_json::Value) -> Option<serde_json::Value> {
    without_nulls(reply)
}

impl crate::Outcome {
    /// A reply in the shape that several clients share, with an event's own fields nested in it.
    #[deprecated(note = "a client's reply format belongs in its adapter; build it with `without_nulls`")]
    pub fn nested_reply(&self, event: serde_json::Value, mut specific: Option<serde_json::Value>) -> Option<String> {
        if let Some(specific) = &mut specific {
            specific["hookEventName"] = event;
        }
        let reply = without_nulls(serde_json::json!({
            "systemMessage": self.user_text(),
            "decision": self.send_back.as_ref().map(|_| "block"),
            "reason": self.send_back.as_ref().map(|instruction| &instruction.text),
            "hookSpecificOutput": specific,
        }));
        reply.map(|reply| reply.to_string())
    }
}

//! The declared settings as a JSON Schema, by which editors check and complete a configuration.

use std::collections::BTreeMap;

use schemars::json_schema;
use serde_json::{Map, json};

use crate::machine::LOCKED;
use crate::schema::{Key, Schema, Value};
use crate::{HOST_SECTION, ROLES, sections_of};

pub fn of<'a>(schemas: impl Iterator<Item = &'a Schema>) -> schemars::Schema {
    let mut sections = sections_of(schemas);
    let mut top = properties(sections.remove(HOST_SECTION).unwrap_or_default());
    let description =
        "In the machine's file only: the keys and sections that users, projects and prompts may only tighten.";
    top.insert(LOCKED.into(), json!({ "type": "array", "items": { "type": "string" }, "description": description }));
    for (name, keys) in sections {
        let table = |properties| json!({ "type": "object", "properties": properties, "additionalProperties": false });
        let of_role = properties(keys.clone().into_iter().filter(|(_, key)| key.per_role).collect());
        let mut all = properties(keys);
        if !of_role.is_empty() {
            all.insert(ROLES.into(), json!({ "type": "object", "additionalProperties": table(of_role) }));
        }
        top.insert(name, table(all));
    }
    json_schema!({
        // The latest draft that the TOML language servers know.
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Subwarden configuration",
        "type": "object",
        "properties": top,
        "additionalProperties": false,
    })
}

fn properties(keys: BTreeMap<String, Key>) -> Map<String, serde_json::Value> {
    let property = |Key { default, choices, description, .. }| {
        let mut schema = match default {
            Value::Switch(_) => json!({ "type": "boolean" }),
            Value::Count(_) => json!({ "type": "integer", "minimum": 0, "maximum": u32::MAX }),
            Value::Amount(_) => json!({ "type": "number", "minimum": 0 }),
            Value::Text(_) if choices.is_empty() => json!({ "type": "string" }),
            Value::Text(_) => json!({ "type": "string", "enum": choices }),
            Value::List(_) => json!({ "type": "array", "items": { "type": "string" } }),
        };
        schema["default"] = json!(default);
        if let Some(description) = description {
            schema["description"] = description.into();
        }
        schema
    };
    keys.into_iter().map(|(name, key)| (name, property(key))).collect()
}

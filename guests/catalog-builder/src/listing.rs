//! Writes the JSON catalog that teams read and commit.

use serde_json::{Value, json};

use crate::rules::RuleSet;
use crate::skills::Skills;

pub fn catalog(skills: &Skills, rule_sets: &[RuleSet]) -> String {
    let listed = |cards| -> Vec<Value> {
        let origins = rule_sets.iter().map(|rule_set| &rule_set.origin).filter(|origin| origin.is_card == cards);
        origins
            .map(|origin| {
                json!({
                    "name": origin.name,
                    "file": origin.file,
                    "inProject": origin.in_project,
                    "definition": without_blanks(origin.definition.clone()),
                })
            })
            .collect()
    };
    let skills: Vec<_> = skills.values().collect();
    format!("{:#}\n", json!({ "schemaVersion": 1, "skills": skills, "packs": listed(false), "cards": listed(true) }))
}

/// Drops unset fields, so that a field added in a later release changes no committed catalog.
/// Keys become camelCase, like all of Subwarden's JSON.
fn without_blanks(value: Value) -> Value {
    let is_blank = |value: &Value| value.is_null() || *value == false || value.as_array().is_some_and(Vec::is_empty);
    match value {
        Value::Array(items) => items.into_iter().map(without_blanks).collect(),
        Value::Object(fields) => fields
            .into_iter()
            .filter(|(_, value)| !is_blank(value))
            .map(|(key, value)| if key == "words" { (key, value) } else { (camel_case(&key), without_blanks(value)) })
            .collect(),
        plain => plain,
    }
}

fn camel_case(key: &str) -> String {
    let mut words = key.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.filter_map(|word| word.split_at_checked(1)).fold(first, |key, (head, tail)| key + &head.to_uppercase() + tail)
}

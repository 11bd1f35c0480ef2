//! Editing a JSON settings file while keeping its key order, layout, comments and line endings.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::Document;
use crate::SettingsFile;

pub struct JsonFile {
    path: String,
    root: CstRootNode,
    original: Option<String>,
    /// The file's parsed value when it was read.
    read_as: Value,
}

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Reads a granted settings file that may have comments. Returns None if it is missing or not valid.
pub fn read_json(path: &str) -> Option<Value> {
    Some(JsonFile::parse(&SettingsFile::read(path, &[]).ok()?, true).ok()?.read_as)
}

impl JsonFile {
    /// A missing or blank file reads as an empty object.
    ///
    /// # Errors
    /// If it is not a JSON object. The message has its path and line.
    pub fn parse(file: &SettingsFile, allow_comments: bool) -> Result<Self, String> {
        let path = &file.path;
        let text = file.content.as_deref().map(|text| text.trim_start_matches(BYTE_ORDER_MARK));
        let text = text.filter(|text| !text.trim().is_empty()).unwrap_or("{}\n");
        // The editing parser accepts comments regardless of its options.
        if !allow_comments && let Err(error) = serde_json::from_str::<serde::de::IgnoredAny>(text) {
            return Err(format!("{path}:{}: not valid JSON: {error}", error.line()));
        }
        let strict = ParseOptions {
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            ..ParseOptions::default()
        };
        let root = CstRootNode::parse(text, &strict)
            .map_err(|error| format!("{path}:{}: {}", error.line_display(), error.kind()))?;
        let read_as = root
            .to_serde_value()
            .filter(Value::is_object)
            .ok_or_else(|| format!("{path}:1: expected a JSON object"))?;
        if let Some(key) = root.object_value().and_then(|object| repeated_key(&object, 2)) {
            let line = text.rfind(&format!("\"{key}\"")).map_or(1, |at| text[..=at].lines().count());
            return Err(format!("{path}:{line}: \"{key}\" appears twice, and only the last counts; merge them"));
        }
        Ok(Self { path: path.clone(), root, original: file.content.clone(), read_as })
    }

    pub fn value(&self) -> Value {
        self.root.to_serde_value().unwrap_or_default()
    }

    pub(super) fn object(&self) -> CstObject {
        self.root.object_value_or_set()
    }

    /// The error for a key that holds the wrong kind of value.
    pub(super) fn misshapen(&self, key: &str, expected: &str) -> String {
        let quoted = format!("\"{key}\"");
        let line = self.original.iter().flat_map(|text| text.lines()).position(|line| line.contains(&quoted));
        format!("{}:{}: {quoted} must be {expected}", self.path, line.unwrap_or(0) + 1)
    }
}

impl Document for JsonFile {
    fn get(&self, key: &[&str]) -> Option<Value> {
        key.iter().try_fold(self.value(), |mut value, part| Some(value.get_mut(part)?.take()))
    }

    fn set(&mut self, key: &[&str], value: Option<&Value>) -> Result<(), String> {
        let Some((name, sections)) = key.split_last() else { return Ok(()) };
        let descend = |object: CstObject, part: &&str| {
            object.object_value_or_create(part).ok_or_else(|| self.misshapen(part, "an object"))
        };
        let object = sections.iter().try_fold(self.object(), descend)?;
        match (object.get(name), value) {
            (Some(property), Some(value)) => property.set_value(input(value)),
            (None, Some(value)) => drop(object.append(name, input(value))),
            (Some(property), None) => property.remove(),
            (None, None) => {}
        }
        if is_blank(&object.children()) { self.set(sections, None) } else { Ok(()) }
    }

    fn clear(&mut self, key: &[&str]) -> Result<(), String> {
        let Some((name, sections)) = key.split_last() else { return Ok(()) };
        let object = sections.iter().try_fold(self.object(), |object, part| object.object_value(part));
        object.and_then(|object| object.get(name)).into_iter().for_each(|property| property.remove());
        Ok(())
    }

    fn content(&self) -> Option<String> {
        if self.value() == self.read_as {
            return self.original.clone();
        }
        let marked = self.original.as_ref().is_some_and(|text| text.starts_with(BYTE_ORDER_MARK));
        Some(format!("{}{}", if marked { BYTE_ORDER_MARK } else { "" }, self.root))
    }
}

/// Whether a list or an object with these children holds nothing, not even a comment.
pub(super) fn is_blank(children: &[CstNode]) -> bool {
    children.iter().all(|child| child.is_token() || (child.is_trivia() && !child.is_comment()))
}

/// An edit would go to the first of two equal keys, while clients read the last. Only the levels
/// that we edit are searched.
fn repeated_key(object: &CstObject, levels: u32) -> Option<String> {
    let mut seen = std::collections::BTreeSet::new();
    object.properties().into_iter().find_map(|property| {
        let inside = || repeated_key(&property.object_value().filter(|_| levels > 1)?, levels - 1);
        seen.replace(property.decoded_name()?).or_else(inside)
    })
}

pub(super) fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(on) => CstInputValue::Bool(*on),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(name, value)| (name.clone(), input(value))).collect())
        }
    }
}

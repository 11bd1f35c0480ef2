//! Reading one configuration file into a flat list of assignments.

use std::convert::identity;
use std::io;
use std::path::Path;

use toml::de::{DeTable, DeValue};

use crate::ROLES;
use crate::bounded::{self, MAX_TEXT_BYTES};
use crate::schema::Value;

#[derive(Clone)]
pub struct Assignment {
    /// Empty at the top level.
    pub section: String,
    /// Set for a key under `[SECTION.roles.ROLE]`.
    pub role: Option<String>,
    pub key: String,
    /// None for a kind of value that no setting takes.
    pub value: Option<Value>,
    pub line: usize,
}

/// The user's own file, which may be a link to anywhere. Empty if there is none.
pub fn read_own(path: &Path) -> Result<String, String> {
    text_of(bounded::read(path, MAX_TEXT_BYTES))
}

/// Reads a project's file. A link may not lead out of the project, because error messages would quote its target.
pub fn read_confined(project: &Path, relative: &str) -> Result<String, String> {
    text_of(bounded::read_within(project, relative.as_ref(), MAX_TEXT_BYTES))
}

fn text_of(read: io::Result<Option<Vec<u8>>>) -> Result<String, String> {
    let bytes = read.map_err(|error| error.to_string())?.unwrap_or_default();
    String::from_utf8(bytes).map_err(|_| "it is not UTF-8 text; save it as UTF-8".into())
}

pub fn parse(text: &str) -> Result<Vec<Assignment>, String> {
    subwarden_lookalikes::parse(text, assignments, identity)
}

fn assignments(text: &str) -> Result<Vec<Assignment>, String> {
    let newlines: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    let line_of = |offset: usize| newlines.partition_point(|&newline| newline < offset) + 1;
    let table = DeTable::parse(text).map_err(|error| {
        let line = line_of(error.span().map_or(0, |span| span.start));
        format!("line {line} is not valid TOML: {}", error.message())
    })?;
    let mut assignments = Vec::new();
    let mut add = |section: &str, role: Option<&str>, key: &toml::Spanned<toml::de::DeString>, value: &DeValue| {
        let line = line_of(key.span().start);
        assignments.push(Assignment {
            section: section.into(),
            role: role.map(|role| role.trim().to_lowercase()),
            key: key.get_ref().to_string(),
            value: convert(value),
            line,
        });
    };
    for (name, value) in table.get_ref() {
        match value.get_ref() {
            DeValue::Table(section) => {
                for (key, value) in section {
                    let Some(roles) = roles_in(key.get_ref(), value.get_ref()) else {
                        add(name.get_ref(), None, key, value.get_ref());
                        continue;
                    };
                    for (role, keys) in roles {
                        keys.iter().for_each(|(key, value)| add(name.get_ref(), Some(role), key, value.get_ref()));
                    }
                }
            }
            value => add("", None, name, value),
        }
    }
    assignments.sort_by_key(|assignment| assignment.line);
    Ok(assignments)
}

/// The table of each role, if this is a section's `roles`.
fn roles_in<'a>(key: &str, value: &'a DeValue<'a>) -> Option<Vec<(&'a str, &'a DeTable<'a>)>> {
    let roles = value.as_table().filter(|_| key == ROLES)?;
    roles.iter().map(|(role, keys)| Some((&**role.get_ref(), keys.get_ref().as_table()?))).collect()
}

fn convert(value: &DeValue) -> Option<Value> {
    Some(match value {
        DeValue::Boolean(on) => Value::Switch(*on),
        DeValue::Integer(count) => Value::Count(u32::from_str_radix(count.as_str(), count.radix()).ok()?),
        DeValue::Float(amount) => {
            Value::Amount(amount.as_str().parse().ok().filter(|it: &f64| it.is_finite() && *it >= 0.0)?)
        }
        DeValue::String(text) => Value::Text(text.to_string()),
        DeValue::Array(items) => {
            Value::List(items.iter().map(|item| Some(item.get_ref().as_str()?.to_owned())).collect::<Option<_>>()?)
        }
        _ => return None,
    })
}

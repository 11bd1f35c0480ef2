//! Reading one configuration file into a flat list of assignments.

use std::io::{self, Read};
use std::path::Path;

use cap_std::ambient_authority;
use cap_std::fs::Dir;
use toml::de::{DeTable, DeValue};

use super::schema::Value;

/// Bytes. It is read on every hook call.
const MAX_FILE_BYTES: u64 = 1 << 20;

pub struct Assignment {
    /// Empty at the top level.
    pub section: String,
    pub key: String,
    /// None for a kind of value that no setting takes.
    pub value: Option<Value>,
    pub line: usize,
}

/// The user's own file, which may be a link to anywhere.
pub fn read_own(path: &Path) -> Result<String, String> {
    let open = || {
        require_regular(std::fs::metadata(path)?.is_file())?;
        std::fs::File::open(path)
    };
    read(open())
}

/// A project's file, which may not lead out of the project: messages would quote what it led to.
pub fn read_confined(project: &Path, relative: &str) -> Result<String, String> {
    let open = || {
        let root = Dir::open_ambient_dir(project, ambient_authority())?;
        require_regular(root.metadata(relative)?.is_file())?;
        Ok(root.open(relative)?.into_std())
    };
    read(open())
}

/// Opening a pipe would block the hook.
fn require_regular(is_file: bool) -> io::Result<()> {
    if is_file { Ok(()) } else { Err(io::Error::other("it is not a regular file")) }
}

fn read(file: io::Result<std::fs::File>) -> Result<String, String> {
    let mut text = String::new();
    match file.and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_string(&mut text)) {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            Ok(String::new())
        }
        Err(error) if error.kind() == io::ErrorKind::InvalidData => {
            Err("it is not UTF-8 text; save it as UTF-8".into())
        }
        Err(error) => Err(error.to_string()),
        Ok(length) if length as u64 > MAX_FILE_BYTES => Err(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20)),
        Ok(_) => Ok(text),
    }
}

pub fn parse(text: &str) -> Result<Vec<Assignment>, String> {
    let newlines: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    let line_of = |offset: usize| newlines.partition_point(|&newline| newline < offset) + 1;
    let table = DeTable::parse(text).map_err(|error| {
        let line = line_of(error.span().map_or(0, |span| span.start));
        format!("line {line} is not valid TOML: {}", error.message())
    })?;
    let mut assignments = Vec::new();
    let mut add = |section: &str, key: &toml::Spanned<toml::de::DeString>, value: &DeValue| {
        let line = line_of(key.span().start);
        assignments.push(Assignment {
            section: section.into(),
            key: key.get_ref().to_string(),
            value: convert(value),
            line,
        });
    };
    for (name, value) in table.get_ref() {
        match value.get_ref() {
            DeValue::Table(section) => {
                section.iter().for_each(|(key, value)| add(name.get_ref(), key, value.get_ref()))
            }
            value => add("", name, value),
        }
    }
    assignments.sort_by_key(|assignment| assignment.line);
    Ok(assignments)
}

fn convert(value: &DeValue) -> Option<Value> {
    Some(match value {
        DeValue::Boolean(on) => Value::Switch(*on),
        DeValue::Integer(count) => Value::Count(u32::from_str_radix(count.as_str(), count.radix()).ok()?),
        DeValue::String(text) => Value::Text(text.to_string()),
        DeValue::Array(items) => {
            Value::List(items.iter().map(|item| Some(item.get_ref().as_str()?.to_owned())).collect::<Option<_>>()?)
        }
        _ => return None,
    })
}

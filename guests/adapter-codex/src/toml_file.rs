//! Editing `config.toml` while keeping its comments, key order and line endings.

use serde_json::Value;
use subwarden_sdk::SettingsFile;
use subwarden_sdk::setup::Document;
use toml_edit::{DocumentMut, Item};

pub struct TomlFile<'a> {
    file: &'a SettingsFile,
    document: DocumentMut,
    changed: bool,
}

impl<'a> TomlFile<'a> {
    pub fn parse(file: &'a SettingsFile) -> Result<Self, String> {
        let text = file.content.as_deref().unwrap_or_default();
        let document = text.parse().map_err(|error: toml_edit::TomlError| {
            let before = text.get(..error.span().map_or(0, |span| span.start)).unwrap_or(text);
            format!("{}:{}: {}", file.path, before.matches('\n').count() + 1, error.message())
        })?;
        Ok(Self { file, document, changed: false })
    }
}

impl Document for TomlFile<'_> {
    fn get(&self, key: &[&str]) -> Option<Value> {
        let item = key.iter().try_fold(self.document.as_item(), |item, part| item.get(part))?;
        Some(
            item.as_integer()
                .map(Value::from)
                .or(item.as_str().map(Value::from))
                .unwrap_or_else(|| item.to_string().trim().into()),
        )
    }

    fn set(&mut self, key: &[&str], value: Option<&Value>) -> Result<(), String> {
        let &[section, name] = key else { return Ok(()) };
        let table = self.document.entry(section).or_insert_with(toml_edit::table).as_table_like_mut();
        let table = table.ok_or_else(|| format!("{}: `{section}` must be a table", self.file.path))?;
        let new = value.map(|value| {
            value.as_i64().map_or_else(|| value.as_str().unwrap_or_default().into(), toml_edit::Value::from)
        });
        match (table.get_mut(name).and_then(Item::as_value_mut), new) {
            (Some(old), Some(mut new)) => {
                *new.decor_mut() = old.decor().clone();
                *old = new;
            }
            (None, Some(new)) => drop(table.insert(name, Item::Value(new))),
            (_, None) => drop(table.remove(name)),
        }
        // A header's comments may be about anything, so a table that has some stays.
        let is_bare = |table: &toml_edit::Table| {
            table.decor().prefix().and_then(|raw| raw.as_str()).is_none_or(|above| above.trim().is_empty())
        };
        if table.is_empty() && self.document[section].as_table().is_none_or(is_bare) {
            self.document.remove(section);
        }
        self.changed = true;
        Ok(())
    }

    fn content(&self) -> Option<String> {
        if !self.changed {
            return self.file.content.clone();
        }
        // toml_edit drops a byte order mark and carriage returns.
        let original = self.file.content.as_deref().unwrap_or_default();
        let text = self.document.to_string().replace("\r\n", "\n");
        let text = if original.contains("\r\n") { text.replace('\n', "\r\n") } else { text };
        Some(if original.starts_with('\u{feff}') && !text.starts_with('\u{feff}') {
            format!("\u{feff}{text}")
        } else {
            text
        })
    }
}

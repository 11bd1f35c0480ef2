//! Edits `config.toml` while keeping its comments and key order. The host preserves its line endings.

use serde_json::Value;
use subwarden_sdk::setup::Document;
use subwarden_sdk::v0_2::SettingsFile;
use toml_edit::{DocumentMut, Item, RawString, Table};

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
        if item.as_table_like().is_some_and(|table| table.is_empty()) {
            return Some(serde_json::Map::new().into());
        }
        Some(
            item.as_integer()
                .map(Value::from)
                .or(item.as_bool().map(Value::from))
                .or(item.as_str().map(Value::from))
                .unwrap_or_else(|| item.to_string().trim().into()),
        )
    }

    fn set(&mut self, key: &[&str], value: Option<&Value>) -> Result<(), String> {
        let &[section, name] = key else { return Ok(()) };
        let Some(value) = value else {
            self.clear(key)?;
            // Comments on a table's header may be about anything, so an empty table that has them is kept.
            let has_comments = |table: &Table| [table.decor().prefix(), table.decor().suffix()].iter().any(is_comment);
            let is_blank = |item: &Item| {
                item.as_table_like().is_some_and(|table| table.is_empty()) && !item.as_table().is_some_and(has_comments)
            };
            self.document.retain(|other, item| other != section || !is_blank(item));
            return Ok(());
        };
        let table = self.document.entry(section).or_insert_with(toml_edit::table).as_table_like_mut();
        let table = table.ok_or_else(|| format!("{}: `{section}` must be a table", self.file.path))?;
        let plain = value.as_i64().map(toml_edit::Value::from).or(value.as_bool().map(Into::into));
        let mut new = plain.unwrap_or_else(|| value.as_str().unwrap_or_default().into());
        match table.get_mut(name).and_then(Item::as_value_mut) {
            Some(old) => {
                *new.decor_mut() = old.decor().clone();
                *old = new;
            }
            None => drop(table.insert(name, Item::Value(new))),
        }
        self.changed = true;
        Ok(())
    }

    fn clear(&mut self, key: &[&str]) -> Result<(), String> {
        let &[section, name] = key else { return Ok(()) };
        match self.document.get_mut(section) {
            Some(Item::Table(table)) => {
                // The parser attaches the comments above a key to that key, so removing the key would lose them.
                let above = table.remove_entry(name).and_then(|(key, _)| key.leaf_decor().prefix().cloned());
                if is_comment(&above.as_ref()) {
                    let comments = format!("{}\n{}", text(&table.decor().suffix()), text(&above.as_ref()).trim_end());
                    table.decor_mut().set_suffix(comments);
                }
            }
            other => drop(other.and_then(Item::as_table_like_mut).and_then(|table| table.remove(name))),
        }
        self.changed = true;
        Ok(())
    }

    fn content(&self) -> Option<String> {
        if self.changed { Some(self.document.to_string()) } else { self.file.content.clone() }
    }
}

fn text<'a>(decor: &Option<&'a RawString>) -> &'a str {
    decor.and_then(RawString::as_str).unwrap_or_default()
}

fn is_comment(decor: &Option<&RawString>) -> bool {
    text(decor).contains('#')
}

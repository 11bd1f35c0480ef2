//! Settings that no component reads any more, which would stop every command that checks the configuration.

use std::io::{self, Write};

use anyhow::Result;
use subwarden_config::USER_FILE;
use subwarden_engine::text::escape_line;
use subwarden_runtime::Host;
use toml_edit::{DocumentMut, Item};

use crate::open_host;
use crate::setup::Change;

/// Takes them out of one section of the user's file, after a component has been removed or replaced.
pub fn remove_unread_settings(earlier: &Host, section: &str) -> Result<()> {
    let host = open_host(earlier.places.clone())?;
    let mut change = Change::read(host.places.config.join(USER_FILE), None)?;
    let before = change.before.clone().unwrap_or_default();
    // A file that does not parse has a problem of its own, which other commands report.
    let Ok(mut document) = before.parse::<DocumentMut>() else { return Ok(()) };
    let Some(table) = document.get_mut(section).and_then(Item::as_table_like_mut) else { return Ok(()) };
    let schema = host.registry.schemas().filter(|schema| schema.section == section).last();
    // A table within a section holds the settings of roles.
    let is_read = |key: &str, item: &Item| {
        schema.is_some_and(|schema| {
            schema.keys.contains_key(key) || item.is_table_like() && schema.keys.values().any(|it| it.per_role)
        })
    };
    let unread: Vec<_> =
        table.iter().filter(|(key, item)| !is_read(key, item)).map(|(key, _)| key.to_owned()).collect();
    if unread.is_empty() {
        return Ok(());
    }
    unread.iter().for_each(|key| drop(table.remove(key)));
    if table.is_empty() {
        document.remove(section);
    }
    let copy = host.storage().back_up(&change.path, &before)?;
    change.edit(Some(document.to_string()));
    change.apply()?;
    let (keys, path, copy) = (unread.join(", "), change.path.display(), copy.display());
    let told = format!(
        "No component of yours reads {keys} under [{section}] now, so that was taken out of {path}. The file as it was: {copy}"
    );
    Ok(writeln!(io::stdout(), "{}", escape_line(&told))?)
}

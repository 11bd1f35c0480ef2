//! Offering to exempt the roles that a client uses in its ordinary work.

use std::io::{self, IsTerminal, Write};

use anyhow::{Context, Result};
use subwarden_config::{USER_FILE, USUAL_EXEMPT_LIMIT};
use subwarden_engine::text::escape_line;
use subwarden_runtime::Host;

use super::{Options, print_diff};
use crate::commands::confirm;
use crate::setup::{self, Change};

/// `harmless` holds each role with its client.
pub fn offer(out: &mut impl Write, host: &Host, harmless: &[(String, String)], options: &Options) -> Result<()> {
    let own = host.config(None);
    let Some((section, key, exempt)) = own.exempt_roles() else { return Ok(()) };
    if own.is_locked(section, key) {
        let refusal = "This machine's policy locks the exempt roles, so none was added.\n";
        return Ok(options.exempt_roles.then(|| writeln!(out, "{refusal}")).transpose().map(drop)?);
    }
    let (mut roles, mut named) = (Vec::<&str>::new(), Vec::new());
    for (client, role) in harmless {
        let mut known = exempt.iter().map(String::as_str).chain(roles.iter().copied());
        if !known.any(|other| other.eq_ignore_ascii_case(role)) {
            roles.push(role);
            named.push(format!("{role} ({client})"));
        }
    }
    if roles.is_empty() {
        return Ok(());
    }
    let offer =
        escape_line(&format!("These roles are used in ordinary work, and need an opt-in too: {}.", named.join(", ")));

    if !options.exempt_roles {
        if options.target.dry_run || !io::stdin().is_terminal() || !io::stdout().is_terminal() {
            return Ok(writeln!(out, "{offer} To exempt them, add --exempt-roles.\n")?);
        }
        if !confirm(out, &format!("{offer} Exempt them?"))? {
            return Ok(writeln!(out)?);
        }
    }
    let mut change = Change::read(host.places.config.join(USER_FILE), None)?;
    let mut document: toml_edit::DocumentMut = change.before.as_deref().unwrap_or_default().parse()?;
    let list = document.entry(section).or_insert_with(toml_edit::table)[key]
        .or_insert(toml_edit::value(toml_edit::Array::new()));
    list.as_array_mut().context("the exempt roles are not a list")?.extend(roles);
    if let Some((section, key)) = own.unset_exempt_limit() {
        document[section][key].or_insert(toml_edit::value(i64::from(USUAL_EXEMPT_LIMIT)));
    }
    change.edit(Some(document.to_string()));
    match options.target.dry_run {
        true => print_diff(out, &change)?,
        false => writeln!(out, "{}", setup::apply(&change, &host.storage())?)?,
    }
    Ok(writeln!(out)?)
}

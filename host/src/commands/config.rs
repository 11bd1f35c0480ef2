//! `subwarden config`

use std::io::{self, Write};

use anstyle::Style;
use anyhow::{Context, Result, anyhow, bail};
use serde::Serialize;
use subwarden_config::{Config, Layer, Setting, USER_FILE, Value};
use subwarden_engine::text::escape_line;
use subwarden_runtime::{Host, Places};
use toml_edit::{DocumentMut, Item, TableLike};

use super::{QUIET, Status, print_json, warn};
use crate::open_host;
use crate::reports::table::Align::Left;
use crate::reports::table::Table;
use crate::setup::Change;

/// Show each setting in force and where it comes from, or change one of yours
///
/// The layers are the defaults, the machine's file, yours and the project's. A locked key can only be tightened.
#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
#[command(after_help = examples!("config", "config set budget.max_child_tokens 500000"))]
pub struct Options {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Set a key in your own file, and keep all else in it
    #[command(after_help = examples!("config set budget.mode warn", "config set budget.exempt_roles Explore,Plan"))]
    Set {
        /// As `config` shows it, or SECTION.roles.ROLE.KEY
        key: String,
        /// A text needs no quotes, and a list's items are separated by commas
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Take a key out of your own file
    #[command(after_help = examples!("config unset budget.mode"))]
    Unset {
        /// As `config` shows it
        key: String,
    },
}

#[derive(Serialize)]
struct Report<'a> {
    settings: Vec<Setting<'a>>,
    problems: Vec<&'a String>,
}

pub fn run(options: &Options) -> Result<Status> {
    let host = open_host(Places::of_user()?)?;
    match &options.action {
        None => show(host, options.json),
        Some(Action::Set { key, value }) => edit(&host, key, Some(value)),
        Some(Action::Unset { key }) => edit(&host, key, None),
    }
}

fn show(host: Host, json: bool) -> Result<Status> {
    let project = host.places.working_project()?;
    let host = project.as_deref().and_then(|project| host.within(project)).unwrap_or(host);
    let config = host.config(project.as_deref());
    let report = Report { settings: config.settings().collect(), problems: problems(&config).collect() };
    if json {
        print_json(&report)?;
    } else {
        let mut table = Table::new([(Left, Style::new()), (Left, QUIET), (Left, Style::new())]);
        for setting in &report.settings {
            table.add([&setting.key, &origin(setting), &as_text(setting.value)].map(|text| escape_line(text)));
        }
        table.print(&mut anstream::stdout().lock())?;
        report.problems.iter().for_each(|why| warn(why));
    }
    Ok(Status::of(config.errors.is_empty()))
}

fn problems(config: &Config) -> impl Iterator<Item = &String> {
    config.errors.iter().chain(&config.ignored).chain(&config.overruled)
}

fn origin(setting: &Setting) -> String {
    let layer = match setting.layer {
        Layer::Default => "default",
        Layer::Machine => "machine",
        Layer::User => "user",
        Layer::Project => "project",
    };
    format!("{layer}{}", if setting.locked { ", locked" } else { "" })
}

fn as_text(value: &Value) -> String {
    serde_json::json!(value).to_string()
}

/// Writes the file only if that adds no problem to it. None takes the key out.
fn edit(host: &Host, dotted: &str, typed: Option<&str>) -> Result<Status> {
    let mut change = Change::read(host.places.config.join(USER_FILE), None)?;
    let before = change.before.clone().unwrap_or_default();
    let load = |text: String| host.machine_config().with_users(&change.path, Ok(text));
    let old = load(before.clone());
    let Ok(mut document) = before.parse::<DocumentMut>() else {
        bail!("nothing was changed: {}", old.errors.join("; "));
    };
    let (tables, key) = split(dotted);
    let default = host.machine_config().key(tables.first().copied(), key).map(|key| key.default.clone());
    let mut table: &mut dyn TableLike = document.as_table_mut();
    for name in &tables {
        let present = table.iter().map(|(other, _)| other).find(|other| other.eq_ignore_ascii_case(name));
        let name = present.unwrap_or(name).to_owned();
        let mut new = toml_edit::Table::new();
        new.set_implicit(true);
        let inner = table.entry(&name).or_insert(Item::Table(new)).as_table_like_mut();
        table = inner.with_context(|| format!("`{name}` in {} is not a section", change.path.display()))?;
    }
    let unknown = |hint| anyhow!("unknown key `{dotted}`; {hint}");
    match typed {
        Some(typed) => set(table, key, parse(typed, &default.map_err(unknown)?)),
        // A mistyped key in the file can be taken out too.
        None if table.remove(key).is_some() => {}
        None => drop(default.map_err(unknown)?),
    }
    let new = load(document.to_string());
    // An edit moves the lines, so a problem is known by what follows its place.
    let cause = |problem: &String| problem.split_once(": ").map_or(problem.clone(), |(_, cause)| cause.to_owned());
    let is_about_key = |problem: &String| problem.to_lowercase().contains(&format!("`{}`", dotted.to_lowercase()));
    let is_new = |problem: &String| problems(&old).map(cause).all(|known| known != *problem);
    if let Some(problem) = problems(&new).map(cause).find(|problem| is_new(problem) || is_about_key(problem)) {
        bail!("nothing was changed: {}", problem.replace(" is ignored,", " cannot have that value,"));
    }
    change.edit(Some(document.to_string()).filter(|text| change.before.is_some() || !text.is_empty()));
    if change.is_needed() {
        change.apply()?;
    }
    let config = host.config(host.places.working_project()?.as_deref());
    let line = match config.settings().find(|setting| setting.key.eq_ignore_ascii_case(dotted)) {
        Some(setting) => format!("{} = {} ({})", setting.key, as_text(setting.value), origin(&setting)),
        None => format!("{dotted} is not set."),
    };
    writeln!(io::stdout(), "{}", escape_line(&line))?;
    Ok(Status::Fine)
}

/// The tables that lead to a key, and the key. Only a role's name may hold dots.
fn split(dotted: &str) -> (Vec<&str>, &str) {
    dotted.rsplit_once('.').map_or((Vec::new(), dotted), |(tables, key)| (tables.splitn(3, '.').collect(), key))
}

/// Reads typed text as a value of the default's kind. Text that is none is left for the configuration to reject.
fn parse(typed: &str, default: &Value) -> toml_edit::Value {
    match (default, typed.trim().parse::<toml_edit::Value>().ok()) {
        (Value::Text(_), value) => value.filter(toml_edit::Value::is_str).unwrap_or_else(|| typed.into()),
        (Value::List(_), value) => value
            .filter(toml_edit::Value::is_array)
            .unwrap_or_else(|| typed.split(',').map(str::trim).filter(|item| !item.is_empty()).collect()),
        (_, value) => value.unwrap_or_else(|| typed.into()),
    }
}

/// A value that is there keeps the comment after it.
fn set(table: &mut dyn TableLike, key: &str, mut value: toml_edit::Value) {
    value.decor_mut().clear();
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => drop(table.insert(key, Item::Value(value))),
    }
}

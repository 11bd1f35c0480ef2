//! `audit`, `compare` and `simulate`.

mod bad_input;
mod cache;
mod copies;
mod findings;
mod known_totals;
mod page;
mod reports;
mod rollout;
mod selection;
mod simulation;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{User, files_under, fixture};

impl User {
    /// The JSON of an audit that went well.
    #[track_caller]
    pub fn audit(&self, arguments: &[&str]) -> Value {
        let ran = self.run(&[&["audit", "--json"], arguments].concat());
        assert_eq!(ran.code, Some(0), "{ran:#?}");
        ran.json()
    }

    /// Copies a folder of fixtures to `to`, under the home folder, and returns its logs by name.
    fn copy(&self, from: &str, to: &str) -> Vec<PathBuf> {
        let from = fixture(from);
        let logs = files_under(&from).into_iter().filter(|file| !file.ends_with("expected.json"));
        logs.map(|file| self.write(Path::new(to).join(file.strip_prefix(&from).unwrap()), fs::read(&file).unwrap()))
            .collect()
    }
}

pub fn incident() -> String {
    text_of(&fixture("incident/sessions"))
}

fn text_of(path: &Path) -> String {
    path.to_str().unwrap().to_owned()
}

/// The named fields of each item of a list, one item a string.
pub fn columns(list: &Value, fields: &[&str]) -> Vec<String> {
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let row = |item: &Value| fields.iter().map(|field| plain(&item[field])).collect::<Vec<_>>().join(" ");
    list.as_array().unwrap().iter().map(row).collect()
}

#[track_caller]
fn thread<'a>(audit: &'a Value, id: &str) -> &'a Value {
    let mut threads = audit["threads"].as_array().unwrap().iter();
    threads.find(|thread| thread["threadId"] == id).unwrap_or_else(|| panic!("no thread {id} in {audit:#}"))
}

fn edit(file: &Path, change: impl FnOnce(String) -> String) {
    fs::write(file, change(fs::read_to_string(file).unwrap())).unwrap();
}

fn records(file: &Path) -> Vec<Value> {
    fs::read_to_string(file).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn lines(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

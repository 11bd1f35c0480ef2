//! `audit`, `compare` and `simulate`.

mod bad_input;
mod cache;
mod cases;
mod copies;
mod databases;
mod exports;
mod findings;
mod groups;
mod known_totals;
mod prices;
mod replayed_consent;
mod reports;
mod rollout;
mod selection;
mod session_totals;
mod simulation;
mod transcript;

use std::fs;
use std::path::Path;

use serde_json::Value;

fn text_of(path: &Path) -> String {
    path.to_str().unwrap().to_owned()
}

#[track_caller]
fn thread<'a>(audit: &'a Value, id: &str) -> &'a Value {
    let mut threads = audit["threads"].as_array().unwrap().iter();
    threads.find(|thread| thread["threadId"] == id).unwrap_or_else(|| panic!("no thread {id} in {audit:#}"))
}

fn edit(file: &Path, change: impl FnOnce(String) -> String) {
    fs::write(file, change(fs::read_to_string(file).unwrap())).unwrap();
}

fn lines(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

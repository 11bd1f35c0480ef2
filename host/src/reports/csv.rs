//! An audit for a spreadsheet: one row for each group, or without `--by` for each thread.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::Value;
use subwarden_audit_document::{Audit, Group, Thread};
use subwarden_engine::text::escape_line;

/// The fields that are no single value. Each tag has a column of its own.
const LEFT_OUT: [&str; 2] = ["models", "tags"];

/// The columns have the names of the JSON document's fields.
pub fn write(out: &mut dyn Write, audit: &Audit, tags: &BTreeMap<String, String>) -> io::Result<()> {
    if audit.grouped_by.is_empty() {
        return write_rows(out, &audit.threads, &Thread::default(), tags);
    }
    let sample = Group { keys: audit.grouped_by.iter().map(|&key| (key, None)).collect(), ..Group::default() };
    write_rows(out, &audit.groups, &sample, tags)
}

fn write_rows<T: Serialize>(
    out: &mut dyn Write,
    rows: &[T],
    sample: &T,
    tags: &BTreeMap<String, String>,
) -> io::Result<()> {
    let sample = serde_json::to_value(sample)?;
    let fields = sample.as_object().into_iter().flat_map(|fields| fields.keys());
    let columns: Vec<_> = fields.filter(|field| !LEFT_OUT.contains(&field.as_str())).collect();
    let mut writer = csv::Writer::from_writer(out);
    let headings = columns.iter().map(|&column| column.clone());
    writer.write_record(headings.chain(tags.keys().map(|key| text(&format!("tag.{key}")))))?;
    for row in rows {
        let row = serde_json::to_value(row)?;
        writer.write_record(
            columns.iter().map(|column| cell(&row[column])).chain(tags.values().map(|value| text(value))),
        )?;
    }
    writer.flush()
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(value) => text(value),
        Value::Array(items) => items.iter().map(cell).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    }
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. Where its separator is a
/// semicolon, that character starts a cell too.
fn text(text: &str) -> String {
    let is_formula =
        |part: &str| part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    let guard = |part: &str| if is_formula(part) { format!("'{part}") } else { part.to_owned() };
    escape_line(text).split(';').map(guard).collect::<Vec<_>>().join(";")
}

//! Finding what a role pins, in the folders of role files that clients read.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{Effort, ModelChoice};

/// Levels of folders searched. A link can make a folder contain itself.
const MAX_DEPTH: u32 = 4;

/// The granted files under these folders, in the folders' order.
pub fn files_under(folders: &[&str]) -> Vec<PathBuf> {
    folders.iter().flat_map(|folder| walk(Path::new(folder), MAX_DEPTH)).collect()
}

fn walk(folder: &Path, depth: u32) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .flat_map(|entry| match entry.file_type() {
            Ok(kind) if kind.is_dir() && depth > 1 => walk(&entry.path(), depth - 1),
            _ => vec![entry.path()],
        })
        .collect()
}

/// What the first Markdown role of this name pins. A role with no `name` goes by its file's.
pub fn pinned_in_markdown(folders: &[&str], role: &str) -> ModelChoice {
    let pinned = files_under(folders).into_iter().find_map(|file| {
        let text = fs::read_to_string(&file).ok()?;
        let by_file = || file.file_name()?.to_str()?.split('.').next();
        front_matter(&text, "name").or_else(by_file)?.eq_ignore_ascii_case(role.trim()).then(|| ModelChoice {
            model: front_matter(&text, "model").filter(|&model| model != "inherit").map(str::to_owned),
            effort: front_matter(&text, "effort").map(Effort::from_name),
        })
    });
    pinned.unwrap_or(ModelChoice { model: None, effort: None })
}

/// A one-line value of the front matter. Not through a YAML parser: descriptions with bare colons
/// are common, and would hide the whole role.
fn front_matter<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let mut lines = text.trim_start_matches('\u{feff}').trim_start().lines();
    lines.next().filter(|first| first.trim_end() == "---")?;
    let value = lines
        .take_while(|line| line.trim_end() != "---")
        .find_map(|line| line.strip_prefix(key)?.trim_start().strip_prefix(':'))?;
    Some(value.split(" #").next()?.trim().trim_matches(['"', '\''])).filter(|value| !value.is_empty())
}

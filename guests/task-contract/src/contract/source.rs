//! Finds a spawn's contract, either in its task message or in a file named after its task.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use subwarden_sdk::v0_2::Spawn;

use super::{Contract, Problem, Tag, parse};
use crate::Call;
use crate::paths::composed;

/// The folder of contract files, relative to the project.
pub const FOLDER: &str = ".subwarden/contracts";

const PROJECT_MOUNT: &str = "/project";

/// Bytes in a contract file. It is larger than a contract, because the file may also hold notes.
const MAX_FILE_BYTES: usize = 64 << 10;

pub enum Lookup {
    Absent,
    /// Several files match the task's name.
    Ambiguous(Vec<String>),
    Malformed {
        origin: String,
        problems: Vec<Problem>,
    },
    Found(Contract),
}

pub fn look_up(call: &Call, spawn: &Spawn) -> Lookup {
    let inline = spawn.message.as_deref().map(parse).filter(|draft| draft.is_meant_as_contract(&call.settings));
    let tag = Tag::of(spawn);
    let (origin, result) = match inline {
        Some(draft) => ("the task message".to_owned(), draft.contract(&call.settings, tag)),
        None => match files_for(call, spawn.task_name.as_deref().unwrap_or_default()).as_slice() {
            [] => return Lookup::Absent,
            [(name, path)] => {
                let mut bytes = Vec::new();
                let read =
                    File::open(path).and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes));
                let text =
                    read.map_err(|error| unreadable(&format!("cannot be read: {error}"))).and_then(|_| decode(&bytes));
                let contract = text
                    .map_err(|problem| vec![problem])
                    .and_then(|text| parse(text).contract(&call.settings, tag.or(Tag::opening(name))));
                (format!("{FOLDER}/{name}"), contract)
            }
            several => return Lookup::Ambiguous(several.iter().map(|(name, _)| name.clone()).collect()),
        },
    };
    match result {
        Ok(contract) => Lookup::Found(contract.rooted_in(call.session.project.as_deref())),
        Err(problems) => Lookup::Malformed { origin, problems },
    }
}

pub fn decode(bytes: &[u8]) -> Result<&str, Problem> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(unreadable(&format!("is larger than {} KiB", MAX_FILE_BYTES >> 10)));
    }
    str::from_utf8(bytes).map_err(|error| {
        let line = bytes[..error.valid_up_to()].split(|byte| *byte == b'\n').count();
        Problem { line: line.try_into().ok(), ..unreadable("is not UTF-8") }
    })
}

fn unreadable(what: &str) -> Problem {
    Problem { rule: "unreadable", line: None, message: format!("The file {what}.") }
}

/// Normalises a task's name to the form that the strictest client allows: lower case, with `_` between words. A
/// leading `[PREP]` or `[EXEC]` is dropped.
pub fn key(name: &str) -> String {
    let name = composed(name.trim().to_lowercase());
    let name = name.strip_prefix("[prep]").or(name.strip_prefix("[exec]")).unwrap_or(&name);
    name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}

/// Returns the task key that a file matches, or `None` if it is not a contract, such as a README or a backup.
pub fn key_of_file(name: &str) -> Option<String> {
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, "md"));
    let is_text = ["md", "txt"].iter().any(|text| extension.eq_ignore_ascii_case(text));
    Some(key(stem)).filter(|key| is_text && !name.starts_with('.') && !key.is_empty() && key != "readme")
}

/// Whether the project has a contract for any task.
pub fn has_files(call: &Call) -> bool {
    let mut entries = folder(call).and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    entries.any(|entry| entry.file_name().to_str().and_then(key_of_file).is_some())
}

fn files_for(call: &Call, task: &str) -> Vec<(String, PathBuf)> {
    let key = key(task);
    let Some(listing) = folder(call).filter(|_| !key.is_empty()).and_then(|folder| folder.read_dir().ok()) else {
        return Vec::new();
    };
    let mut files: Vec<_> =
        listing.flatten().filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry.path()))).collect();
    let has_key = |name: &str, key: &str| key_of_file(name).is_some_and(|own| own == key);
    // Where brackets are not allowed, the tag is written `prep_` or `exec_`.
    let untagged = key.strip_prefix("prep_").or(key.strip_prefix("exec_"));
    let wanted = untagged.filter(|_| !files.iter().any(|(name, _)| has_key(name, &key))).unwrap_or(&key);
    files.retain(|(name, _)| has_key(name, wanted));
    files
}

/// In the sandbox the project is at its mount point. Native tests use its real path instead.
fn folder(call: &Call) -> Option<PathBuf> {
    let project = call.folders.iter().find(|folder| folder.mount == PROJECT_MOUNT)?;
    Some(PathBuf::from(if cfg!(target_family = "wasm") { &project.mount } else { &project.host_path }).join(FOLDER))
}

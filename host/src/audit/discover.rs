//! Finding the files to read.

use std::collections::HashSet;
use std::fs::Metadata;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use anyhow::{Context, Result};
use glob::{MatchOptions, Pattern};
use subwarden_audit_document::Remark;
use subwarden_runtime::Host;
use subwarden_runtime::database::{self, SIDE_FILES, WRITE_AHEAD_LOG};
use subwarden_store::Stamp;
use walkdir::{DirEntry, WalkDir};

/// Folders that hold a great many files and never a log.
const SKIPPED_FOLDERS: [&str; 2] = [".git", "node_modules"];

/// One path that the user gave, or one of a client's usual folders.
pub struct Source {
    pub root: PathBuf,
    pub files: Vec<Found>,
    pub skipped: Vec<Remark>,
}

pub struct Found {
    pub path: PathBuf,
    /// Bytes at the end of `path` that are below the audited folder. For a file that is audited by itself, that is its name.
    bytes_in_root: usize,
    pub stamp: Stamp,
}

/// # Errors
/// If one of `paths` does not exist.
pub fn sources(host: &Host, paths: &[PathBuf]) -> Result<Vec<Source>> {
    let clients: Vec<_> = host.registry.clients().filter_map(|(_, role)| Some((role, role.logs.as_ref()?))).collect();
    let companions = clients.iter().flat_map(|(_, logs)| &logs.companions);
    let companions = companions.map(|glob| Companion::new(glob)).collect::<Result<Vec<_>>>()?;
    for path in paths {
        path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
    }
    let usual = clients.iter().filter(|_| paths.is_empty()).flat_map(|(role, logs)| {
        let home = host.places.client_home(logs.home.as_ref().unwrap_or(&role.home));
        logs.folders.iter().map(move |folder| home.join(folder))
    });
    Ok(paths.iter().cloned().chain(usual).map(|root| walk(root, &companions)).collect())
}

fn walk(root: PathBuf, companions: &[Companion]) -> Source {
    let (mut files, mut skipped) = (Vec::new(), Vec::new());
    let is_skipped =
        |entry: &DirEntry| entry.depth() > 0 && SKIPPED_FOLDERS.iter().any(|name| entry.file_name() == *name);
    let whole_root = std::path::absolute(&root).unwrap_or_else(|_| root.clone());
    let is_companion = |entry: &DirEntry| {
        let path = whole_root.join(entry.path().strip_prefix(&root).unwrap_or(entry.path()));
        let path = path.to_string_lossy();
        entry.depth() > 0 && companions.iter().any(|companion| companion.matches(&path))
    };
    // Links can lead to one folder by very many paths. A real folder is walked before a link that is beside it.
    let mut walked = HashSet::new();
    let mut is_first_visit = |folder: &Path| folder.canonicalize().map_or(true, |real| walked.insert(real));
    let entries = WalkDir::new(&root).follow_links(true).sort_by_key(DirEntry::path_is_symlink).into_iter();
    let entries =
        entries.filter_entry(|entry| !entry.file_type().is_dir() || !is_skipped(entry) && is_first_visit(entry.path()));
    for entry in root.exists().then_some(entries).into_iter().flatten() {
        let found = entry.and_then(|entry| match entry.file_type().is_dir() || is_companion(&entry) {
            true => Ok(None),
            false => Ok(Some((entry.metadata()?, entry.into_path()))),
        });
        match found {
            Ok(None) => {}
            Ok(Some((metadata, path))) if metadata.is_file() => {
                let folder = if root == path { path.parent().unwrap_or(&root) } else { &root };
                let bytes_in_root = path.strip_prefix(folder).unwrap_or(&path).as_os_str().len();
                files.push(Found { stamp: stamp(&path, &metadata), path, bytes_in_root });
            }
            Ok(Some((_, path))) => skipped.push(remark(&path, "it is not a regular file")),
            Err(error) => {
                let reason =
                    error.io_error().map_or_else(|| "it links to a folder above it".into(), ToString::to_string);
                skipped.push(remark(error.path().unwrap_or(&root), reason));
            }
        }
    }
    // While a client compresses a file, both forms exist.
    files.retain(|file| !(file.is_compressed() && file.path.with_extension("").is_file() && file.path != root));
    files.retain(|file| !file.is_beside_database() || file.path == root);
    Source { root, files, skipped }
}

/// A database's latest rows can be in its write-ahead log alone.
fn stamp(path: &Path, metadata: &Metadata) -> Stamp {
    let is_text = path.extension().is_some_and(|ending| ["jsonl", "json", "zst"].iter().any(|text| ending == *text));
    let log = (!is_text).then(|| database::side_file(path, WRITE_AHEAD_LOG).metadata().ok()).flatten();
    log.iter().map(Stamp::of).fold(Stamp::of(metadata), Stamp::and)
}

pub fn remark(path: &Path, reason: impl Into<String>) -> Remark {
    Remark { path: path.to_string_lossy().into(), reason: reason.into() }
}

impl Found {
    pub fn name_in_root(&self) -> &[u8] {
        let path = self.path.as_os_str().as_encoded_bytes();
        &path[path.len() - self.bytes_in_root..]
    }

    /// Its path from the audited folder, with `/` between the parts.
    pub fn path_in_root(&self) -> String {
        String::from_utf8_lossy(self.name_in_root()).replace(MAIN_SEPARATOR, "/")
    }

    fn is_beside_database(&self) -> bool {
        let database = self.path.to_str().and_then(|path| SIDE_FILES.iter().find_map(|end| path.strip_suffix(end)));
        database.is_some_and(|database| Path::new(database).is_file())
    }

    pub fn is_compressed(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zst"))
    }
}

/// A glob for what a client keeps beside its logs.
struct Companion {
    glob: Pattern,
    /// Matching is slow, so a path must first hold all of these.
    literals: Vec<String>,
}

impl Companion {
    fn new(text: &str) -> Result<Self> {
        let glob = Pattern::new(text).with_context(|| format!("an adapter's glob {text:?} is malformed"))?;
        let before_classes = text.split('[').next().unwrap_or_default();
        let literals = before_classes.split(['/', '*', '?']).filter(|literal| !literal.is_empty());
        Ok(Self { glob, literals: literals.map(str::to_owned).collect() })
    }

    fn matches(&self, path: &str) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        self.literals.iter().all(|literal| path.contains(literal)) && self.glob.matches_with(path, options)
    }
}

//! Detects whether any source of an index has changed, without opening a file or listing a folder.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use subwarden_store::Stamp;
use walkdir::WalkDir;

use super::sources::{Content, Folder, SKILL_FILE, Sources};

/// Levels below a source folder at which a skill or a role may lie.
const MAX_DEPTH: usize = 4;

/// Paths watched in one source folder. The indexer stops at half as many.
const MAX_PATHS: usize = 20_000;

/// Paths with a hash of their stamps. A folder's stamp changes when it gains or loses a name.
#[derive(Serialize, Deserialize)]
pub struct Watch<'a> {
    /// The catalog's path. Only its existence is checked.
    catalog: &'a str,
    #[serde(borrow)]
    paths: Vec<&'a str>,
    hash: u64,
}

pub struct Watched {
    catalog: String,
    paths: Vec<String>,
    hash: u64,
}

impl Watch<'_> {
    pub fn holds(&self) -> bool {
        stamps(&self.paths) == self.hash && Path::new(self.catalog).exists()
    }
}

impl Watched {
    /// Warnings about files that are skipped because of the letter case of their names, which is easy to miss.
    pub fn misnamed(&self) -> impl Iterator<Item = String> {
        self.paths.iter().filter_map(|path| {
            Some(format!("{path} is skipped, since letter case counts; rename it to {}", proper_name(path.as_ref())?))
        })
    }

    pub fn watch(&self) -> Watch<'_> {
        Watch { catalog: &self.catalog, paths: self.paths.iter().map(String::as_str).collect(), hash: self.hash }
    }
}

pub fn survey(sources: &Sources, catalog: PathBuf) -> Watched {
    let project = sources.project.as_ref().and_then(|project| fs::canonicalize(project).ok());
    let paths = sources.folders.iter().flat_map(|folder| paths_in(folder, project.as_deref()));
    let mut paths: Vec<String> = paths.map(|path| path.to_string_lossy().into()).collect();
    // A missing folder is there twice: as a source, and as what could not be walked.
    paths.dedup();
    Watched { catalog: catalog.to_string_lossy().into(), hash: stamps(&paths), paths }
}

fn paths_in(folder: &Folder, project: Option<&Path>) -> Vec<PathBuf> {
    let may_enter = |path: &Path| {
        !folder.in_project
            || fs::canonicalize(path).ok().zip(project).is_some_and(|(path, project)| path.starts_with(project))
    };
    let holds_skills = matches!(folder.content, Content::Skills | Content::ForeignSkills);
    let mut paths = vec![folder.path.clone()];
    if folder.content == Content::Withheld || !may_enter(&folder.path) {
        return paths;
    }
    let entries = WalkDir::new(&folder.path).min_depth(1).max_depth(MAX_DEPTH).follow_links(true).into_iter();
    let mut entries = entries.filter_entry(|entry| {
        !entry.file_name().as_encoded_bytes().starts_with(b".") && (!entry.path_is_symlink() || may_enter(entry.path()))
    });
    while let Some(entry) = entries.next().filter(|_| paths.len() < MAX_PATHS) {
        match entry {
            // The other files in a skill's folder belong to that skill, so they are not watched.
            Ok(entry) if holds_skills && entry.path().join(SKILL_FILE).exists() => {
                paths.push(entry.path().join(SKILL_FILE));
                entries.skip_current_dir();
            }
            Ok(entry)
                if holds_skills
                    && !entry.file_type().is_dir()
                    && !entry.file_name().eq_ignore_ascii_case(SKILL_FILE) => {}
            Ok(entry) => paths.push(entry.into_path()),
            // A broken link is watched, because its target may appear later.
            Err(error) => paths.extend(error.path().map(Path::to_owned)),
        }
    }
    paths
}

/// None if the name is right, or is not that of a skill, a pack or a card in any case.
fn proper_name(path: &Path) -> Option<String> {
    let (name, ending) = (path.file_name()?.to_str()?, path.extension()?.to_str()?.to_ascii_lowercase());
    let proper = match ending.as_str() {
        "toml" | "json" => format!("{}.{ending}", path.file_stem()?.display()),
        _ => name.eq_ignore_ascii_case(SKILL_FILE).then_some(SKILL_FILE)?.into(),
    };
    (proper != name).then_some(proper)
}

fn stamps(paths: &[impl AsRef<Path>]) -> u64 {
    let mut hasher = DefaultHasher::new();
    paths.iter().for_each(|path| fs::metadata(path).ok().as_ref().map(Stamp::of).hash(&mut hasher));
    hasher.finish()
}

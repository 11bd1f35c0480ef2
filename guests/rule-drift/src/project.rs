//! Finds the files that give an agent instructions, and reads each of them once.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::PathBuf;

use crate::{Problem, references, source};

/// What the clients load at the start of every session, ignored or not.
pub const TOP_LEVEL_FILES: [&str; 6] = [
    "AGENTS.md",
    "AGENTS.override.md",
    "CLAUDE.md",
    "CLAUDE.local.md",
    ".claude/CLAUDE.md",
    ".github/copilot-instructions.md",
];

/// Claude Code follows imports no further than this.
const MAX_REFERENCE_DEPTH: u32 = 5;

const ROLE_FOLDERS: [&str; 3] = [".claude/agents/", ".codex/agents/", ".github/agents/"];

#[derive(Clone, Debug)]
pub struct Project {
    pub root: PathBuf,
    /// The paths that match the manifest's `files` and are not ignored: relative, with `/`.
    pub files: Vec<String>,
    /// The target of each file that is a symlink. `CLAUDE.md` is often a link to `AGENTS.md`.
    pub links: BTreeMap<String, String>,
}

pub struct Document {
    pub path: String,
    pub text: String,
}

impl Document {
    pub fn is_role(&self) -> bool {
        ROLE_FOLDERS.iter().any(|folder| self.path.contains(folder))
    }
}

impl Project {
    /// Yields the listed files and then the files that they reference. Only one is in memory at a time.
    pub(crate) fn documents(&self) -> impl Iterator<Item = Result<Document, Problem>> {
        let mut seen: BTreeSet<String> = self.files.iter().cloned().chain(TOP_LEVEL_FILES.map(String::from)).collect();
        let mut queue: VecDeque<_> =
            seen.iter().map(|path| (path.clone(), 0, references::skill_folder(path))).collect();
        std::iter::from_fn(move || {
            loop {
                let (path, depth, skill) = queue.pop_front()?;
                if self.link_target(&path).is_some_and(|target| self.is_listed_file(&target, &seen)) {
                    continue;
                }
                let text = match source::read(&self.root, &path) {
                    Ok(Some(text)) => text,
                    Ok(None) => continue,
                    Err(problem) => return Some(Err(problem)),
                };
                if depth < MAX_REFERENCE_DEPTH {
                    let found = references::of(&path, &text, skill.as_deref());
                    let new = found.into_iter().filter(|reference| seen.insert(reference.clone()));
                    queue.extend(new.map(|reference| (reference, depth + 1, skill.clone())));
                }
                return Some(Ok(Document { path, text }));
            }
        })
    }

    fn is_listed_file(&self, path: &str, listed: &BTreeSet<String>) -> bool {
        listed.contains(path) && self.link_target(path).is_none()
    }

    pub(crate) fn link_target(&self, path: &str) -> Option<String> {
        self.links.get(path).cloned()
    }
}

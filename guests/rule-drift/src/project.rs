//! Finds the files that give an agent instructions, and reads each of them once.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::PathBuf;

use subwarden_sdk::v0_2::rules::ClientFiles;

use crate::{Problem, references, source};

/// No client follows imports further than this.
const MAX_REFERENCE_DEPTH: u32 = 5;

#[derive(Clone, Debug)]
pub struct Project {
    pub root: PathBuf,
    /// The paths that the host listed, which are not ignored: relative, with `/`.
    pub files: Vec<String>,
    /// The target of each file that is a symlink. `CLAUDE.md` is often a link to `AGENTS.md`.
    pub links: BTreeMap<String, String>,
    pub clients: Vec<ClientFiles>,
}

pub struct Document {
    pub path: String,
    pub text: String,
    /// The file is in a folder where a client keeps its roles.
    pub is_role: bool,
}

impl Project {
    /// Yields the listed files and then the files that they reference. Only one is in memory at a time.
    pub(crate) fn documents(&self) -> impl Iterator<Item = Result<Document, Problem>> {
        // Clients load their startup files even if they are ignored.
        let startup = self.clients.iter().flat_map(|client| &client.startup);
        let mut seen: BTreeSet<String> = self.files.iter().chain(startup).cloned().collect();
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
                return Some(Ok(Document { is_role: self.is_role(&path), path, text }));
            }
        })
    }

    fn is_role(&self, path: &str) -> bool {
        let mut folders = self.clients.iter().flat_map(|client| &client.role_folders);
        folders.any(|folder| path.contains(&format!("{folder}/")))
    }

    fn is_listed_file(&self, path: &str, listed: &BTreeSet<String>) -> bool {
        listed.contains(path) && self.link_target(path).is_none()
    }

    pub(crate) fn link_target(&self, path: &str) -> Option<String> {
        self.links.get(path).cloned()
    }
}

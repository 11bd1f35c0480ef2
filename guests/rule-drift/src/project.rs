//! Finds the files that give an agent instructions, and reads each of them once.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::PathBuf;

use subwarden_sdk::v0_2::rules::ClientFiles;

use crate::wording::Loaded;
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
    pub exempt_roles: Vec<String>,
}

/// Names of roles, in lower case.
#[derive(Default)]
pub struct Roles {
    pub installed: BTreeSet<String>,
    /// Those that the gate lets start without an opt-in.
    pub exempt: BTreeSet<String>,
}

pub struct Document {
    pub path: String,
    pub text: String,
    pub loaded: Loaded,
}

/// The name of the role in a file, such as `scout` for `agents/scout.agent.md`.
pub fn role_name(path: &str) -> String {
    path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or_default().to_lowercase()
}

impl Project {
    /// Yields the listed files and then the files that they reference. Only one is in memory at a time.
    pub(crate) fn documents(&self) -> impl Iterator<Item = Result<Document, Problem>> {
        // Clients load their startup files even if they are ignored.
        let startup = self.clients.iter().flat_map(|client| &client.startup);
        let mut seen: BTreeSet<String> = self.files.iter().chain(startup).cloned().collect();
        let mut queue: VecDeque<_> =
            seen.iter().map(|path| (path.clone(), 0, references::skill_folder(path), self.loaded(path))).collect();
        std::iter::from_fn(move || {
            loop {
                let (path, depth, skill, loaded) = queue.pop_front()?;
                if self.link_target(&path).is_some_and(|target| self.is_listed_file(&target, &seen)) {
                    continue;
                }
                let text = match source::read(&self.root, &path) {
                    Ok(Some(text)) => text,
                    Ok(None) => continue,
                    Err(problem) => return Some(Err(problem)),
                };
                if depth < MAX_REFERENCE_DEPTH {
                    let found = references::of(&path, &text, skill.as_deref(), loaded == Loaded::Always);
                    let new = found.into_iter().filter(|it| seen.insert(it.clone()) && !self.root.join(it).is_dir());
                    let imported = if loaded == Loaded::Always { loaded } else { Loaded::OnDemand };
                    queue.extend(new.map(|reference| (reference, depth + 1, skill.clone(), imported)));
                }
                return Some(Ok(Document { loaded, path, text }));
            }
        })
    }

    pub(crate) fn roles(&self) -> Roles {
        let files = self.files.iter().filter(|path| self.loaded(path) == Loaded::AsRole);
        let exempt: BTreeSet<_> = self.exempt_roles.iter().map(|role| role.to_lowercase()).collect();
        Roles { installed: files.map(|path| role_name(path)).chain(exempt.iter().cloned()).collect(), exempt }
    }

    fn loaded(&self, path: &str) -> Loaded {
        let path = format!("/{path}");
        let is_in = |folders: fn(&ClientFiles) -> &Vec<String>| {
            self.clients.iter().flat_map(folders).any(|folder| path.contains(&format!("/{folder}/")))
        };
        if path.ends_with("/SKILL.md") || path.contains("/references/") || is_in(|client| &client.command_folders) {
            Loaded::OnDemand
        } else if is_in(|client| &client.role_folders) {
            Loaded::AsRole
        } else {
            Loaded::Always
        }
    }

    fn is_listed_file(&self, path: &str, listed: &BTreeSet<String>) -> bool {
        listed.contains(path) && self.link_target(path).is_none()
    }

    pub(crate) fn link_target(&self, path: &str) -> Option<String> {
        self.links.get(path).cloned()
    }
}

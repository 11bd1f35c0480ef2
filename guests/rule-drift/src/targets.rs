//! Finds the files that should contain the policy, and those that already do.

use std::collections::BTreeMap;

use crate::block::{self, Block};
use crate::bundle::COPY_FOLDER;
use crate::project::Document;
use crate::{PolicyBundle, Problem, Project, references, source};

/// The file that clients share. It gets the policy in a project that has no instruction file yet.
const AGENTS: &str = "AGENTS.md";

pub struct Target {
    /// This is `None` if the file does not exist.
    pub text: Option<String>,
    pub blocks: Vec<Block>,
}

#[derive(Default)]
pub struct Targets {
    pub files: BTreeMap<String, Target>,
    pub problems: Vec<Problem>,
}

impl Targets {
    /// Reads the project once, and passes each readable document to `inspect`.
    pub fn scan(project: &Project, bundle: &PolicyBundle, mut inspect: impl FnMut(&Document)) -> Self {
        let mut targets = Self::default();
        for document in project.documents() {
            match document {
                Ok(document) => {
                    inspect(&document);
                    targets.add_if_managed(document);
                }
                Err(problem) => targets.problems.push(problem),
            }
        }
        targets.add_entry_files(project);
        for path in bundle.copy_paths() {
            targets.require(project, path);
        }
        targets
    }

    /// Whether an instruction file has a block, so that the policy's other files are expected too.
    pub fn is_adopted(&self) -> bool {
        self.files.iter().any(|(path, target)| !path.starts_with(COPY_FOLDER) && !target.blocks.is_empty())
    }

    fn add_if_managed(&mut self, Document { path, text, .. }: Document) {
        match block::find(&text) {
            Ok(blocks) if blocks.is_empty() => {}
            Ok(blocks) => drop(self.files.insert(path, Target { text: Some(text), blocks })),
            Err(cause) => self.problems.push(Problem::new(&path, cause)),
        }
    }

    fn add_entry_files(&mut self, project: &Project) {
        let listed = |path: &str| project.files.iter().any(|file| file == path);
        let mut entries = Vec::new();
        for client in &project.clients {
            let firsts = client.entry_points.iter().filter_map(|group| group.iter().find(|path| listed(path)));
            entries.extend(firsts.map(|path| (path.as_str(), client.follows_imports)));
        }
        if entries.is_empty() {
            entries.push((AGENTS, false));
        }
        let has_agents = entries.iter().any(|&(path, _)| path == AGENTS);
        for (path, follows_imports) in entries {
            let imports_agents = || {
                let text = source::read(&project.root, path).ok().flatten();
                text.is_some_and(|text| references::imports(path, &text, AGENTS))
            };
            if !(follows_imports && has_agents && path != AGENTS && imports_agents()) {
                self.require(
                    project,
                    &project.link_target(path).filter(|target| listed(target)).unwrap_or(path.into()),
                );
            }
        }
    }

    /// Reads the file even if it is ignored, so that a plan never treats an existing file as missing.
    fn require(&mut self, project: &Project, path: &str) {
        if self.files.contains_key(path) || self.problems.iter().any(|problem| problem.path == path) {
            return;
        }
        let target = source::read(&project.root, path).and_then(|text| {
            let blocks = block::find(text.as_deref().unwrap_or_default()).map_err(|cause| Problem::new(path, cause))?;
            Ok(Target { text, blocks })
        });
        match target {
            Ok(target) => drop(self.files.insert(path.into(), target)),
            Err(problem) => self.problems.push(problem),
        }
    }
}

//! Compiles the installed skills, the chosen packs and the MCP cards into the index that
//! `prompt-router` searches, and into a catalog that people can read and commit.

mod assemble;
mod cards;
pub mod component;
mod derive;
mod files;
mod front_matter;
mod language;
mod listing;
mod packs;
mod rules;
mod signals;
mod skills;
#[cfg(test)]
mod tests;
mod tool_names;

use std::path::PathBuf;

/// Where the catalog comes from.
#[derive(Debug, Clone, Default)]
pub struct Sources {
    /// Of two skills with one name, the earlier folder's wins.
    pub skill_folders: Vec<SourceFolder>,
    /// Each holds `NAME.toml` packs and `mcp/*.json` cards. The earlier folder wins here too.
    pub pack_folders: Vec<SourceFolder>,
    /// The client's installed and built-in roles.
    pub roles: Vec<Role>,
    /// The names in `router.packs`.
    pub packs: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct SourceFolder {
    /// Where to read it. It need not exist.
    pub path: PathBuf,
    /// What messages and the catalog call it, such as `.agents/skills`.
    pub label: String,
    pub in_project: bool,
    /// The client loads its skills. Those of another folder serve only the routes that name them.
    pub is_native: bool,
}

/// A kind of subagent.
#[derive(Debug, Clone)]
pub struct Role {
    pub name: String,
    pub description: String,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Built {
    /// The file that the router reads.
    pub index: Vec<u8>,
    /// JSON that depends only on the content of the sources and on their labels.
    pub catalog: String,
    /// One line for each file or name that was skipped.
    pub problems: Vec<String>,
    /// Without any, the router need not see tool calls.
    pub has_reminders: bool,
}

/// Reads the sources. What is broken is named and skipped, and the rest is built.
pub fn build(sources: &Sources) -> Built {
    let mut problems = Vec::new();
    let language = language::Language::built_in();
    let skills = skills::read(&sources.skill_folders, &mut problems);
    // Cards go first: they are the user's own, and win over a pack's rule of the same id.
    let mut books = cards::read(&sources.pack_folders, &language, &mut problems);
    books.extend(packs::read(&sources.packs, &sources.pack_folders, &mut problems));

    let catalog = listing::catalog(&skills, &books);
    let contents = assemble::contents(books, &skills, &sources.roles, language);
    Built { index: contents.encode(), catalog, problems, has_reminders: !contents.reminders.is_empty() }
}

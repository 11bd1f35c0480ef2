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
mod topics;

use std::path::PathBuf;

/// Where the catalog comes from.
#[derive(Debug, Clone, Default)]
pub struct Sources {
    /// If two skills have the same name, the one in the earlier folder is used.
    pub skill_folders: Vec<SourceFolder>,
    /// Folders with `NAME.toml` packs and `mcp/*.json` cards. Here too, an earlier folder takes precedence.
    pub pack_folders: Vec<SourceFolder>,
    /// The client's installed and built-in roles.
    pub roles: Vec<Role>,
    /// The names in `router.packs`.
    pub packs: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct SourceFolder {
    /// The path to read. The folder need not exist.
    pub path: PathBuf,
    /// The name shown in messages and in the catalog, such as `.agents/skills`.
    pub label: String,
    pub in_project: bool,
    /// Whether the client itself loads skills from this folder. If not, a skill is used only when a route names it.
    pub is_native: bool,
    /// The plugin whose name the client puts before the names of these skills.
    pub plugin: Option<String>,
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
    /// If there are no reminders, the router does not need to run for tool calls.
    pub has_reminders: bool,
}

/// Builds the index and the catalog. A broken file is skipped and reported in `problems`.
pub fn build(sources: &Sources) -> Built {
    let mut problems = Vec::new();
    let language = language::Language::built_in();
    let skills = skills::read(&sources.skill_folders, &mut problems);
    // Cards come first because the user wrote them, so they override a pack's rule with the same id.
    let mut rule_sets = cards::read(&sources.pack_folders, &language, &mut problems);
    rule_sets.extend(packs::read(&sources.packs, &sources.pack_folders, &mut problems));

    let catalog = listing::catalog(&skills, &rule_sets);
    let contents = assemble::contents(rule_sets, &skills, &sources.roles, language);
    Built { index: contents.encode(), catalog, problems, has_reminders: !contents.reminders.is_empty() }
}

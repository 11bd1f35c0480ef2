//! Claude Code's role files: Markdown with front matter.

use subwarden_sdk::roles::{self, InstalledRole, Role, RoleFile, RoleKeeper};

use crate::ClaudeCode;

pub const FOLDERS: [&str; 2] = ["/project/.claude/agents", "/client/agents"];

const BUILT_IN: [(&str, &str); 3] = [
    ("general-purpose", "A general agent for any bounded task."),
    ("Explore", "Searches the codebase and answers narrow questions about it."),
    ("Plan", "Designs an implementation plan."),
];

/// These follow new releases, so they cannot be retired.
const ALIASES: [&str; 5] = ["inherit", "haiku", "sonnet", "opus", "fable"];

const READING_TOOLS: &str = "Read, Grep, Glob, Bash";

impl RoleKeeper for ClaudeCode {
    fn installed() -> Vec<InstalledRole> {
        let unaliased = |role: InstalledRole| InstalledRole {
            model: role.model.filter(|model| !ALIASES.contains(&model.as_str())),
            ..role
        };
        roles::in_markdown(&FOLDERS).map(unaliased).chain(BUILT_IN.map(InstalledRole::built_in)).collect()
    }

    fn render(role: &Role) -> RoleFile {
        let more = [("tools", role.read_only.then_some(READING_TOOLS)), ("effort", role.effort.as_deref())];
        RoleFile { path: format!(".claude/agents/{}.md", role.name), content: role.as_markdown(&more) }
    }
}

//! Copilot's role files: Markdown with front matter. It reads Claude Code's too.

use subwarden_sdk::roles::{self, InstalledRole, Role, RoleFile, RoleKeeper};

use crate::Copilot;

pub const FOLDERS: [&str; 3] = ["/project/.github/agents", "/project/.claude/agents", "/client/agents"];

const BUILT_IN: [(&str, &str); 6] = [
    ("general-purpose", "A general agent for any bounded task."),
    ("explore", "Searches the codebase and answers narrow questions about it."),
    ("task", "Runs builds, tests and linters."),
    ("code-review", "Reviews a change."),
    ("security-review", "Looks for vulnerabilities."),
    ("research", "Researches a question."),
];

const READ_ONLY_TOOLS: &str = "read, search, execute";

impl RoleKeeper for Copilot {
    fn installed() -> Vec<InstalledRole> {
        // Claude Code's role files pin Claude Code's models, so its own adapter reports those pins.
        let own_pins = |role: InstalledRole| {
            let is_claudes = role.file.as_ref().is_some_and(|file| file.starts_with(FOLDERS[1]));
            InstalledRole { model: role.model.filter(|_| !is_claudes), ..role }
        };
        let plugins = crate::files::plugins();
        let of_plugins = plugins.iter().flat_map(|(name, folder)| roles::of_plugin(name, folder));
        roles::in_markdown(&FOLDERS)
            .map(own_pins)
            .chain(of_plugins)
            .chain(BUILT_IN.map(InstalledRole::built_in))
            .collect()
    }

    /// A role file has no key for the effort.
    fn render(role: &Role) -> RoleFile {
        let content = role.as_markdown(&[("tools", role.read_only.then_some(READ_ONLY_TOOLS))]);
        RoleFile { path: format!(".github/agents/{}.agent.md", role.name), content }
    }
}

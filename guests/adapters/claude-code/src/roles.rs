//! Claude Code's role files: Markdown with front matter.

use subwarden_sdk::roles::{self, InstalledRole, Role, RoleFile, RoleKeeper};

use crate::ClaudeCode;

const BUILT_IN: [(&str, &str); 3] = [
    ("general-purpose", "A general agent for any bounded task."),
    ("Explore", "Searches the codebase and answers narrow questions about it."),
    ("Plan", "Designs an implementation plan."),
];

const ALIASES: [&str; 5] = ["inherit", "haiku", "sonnet", "opus", "fable"];

const READ_ONLY_TOOLS: &str = "Read, Grep, Glob, Bash";

impl RoleKeeper for ClaudeCode {
    fn installed() -> Vec<InstalledRole> {
        let plugins = crate::files::plugins();
        let of_plugins = plugins.iter().flat_map(|(name, folder)| roles::of_plugin(name, folder));
        roles::in_markdown(&crate::files::ROLE_FOLDERS)
            .chain(of_plugins)
            .chain(BUILT_IN.map(InstalledRole::built_in))
            .collect()
    }

    fn is_alias(model: &str) -> bool {
        // `opus[1m]` is the alias with a larger context.
        ALIASES.iter().any(|alias| model.split('[').next().is_some_and(|name| name.eq_ignore_ascii_case(alias)))
    }

    fn render(role: &Role) -> RoleFile {
        let more = [("tools", role.read_only.then_some(READ_ONLY_TOOLS)), ("effort", role.effort.as_deref())];
        RoleFile { path: format!(".claude/agents/{}.md", role.name), content: role.as_markdown(&more) }
    }
}

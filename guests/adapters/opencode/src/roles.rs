//! OpenCode's role files: Markdown with front matter.

use subwarden_sdk::ModelChoice;
use subwarden_sdk::roles::{self, InstalledRole, Role, RoleFile, RoleKeeper};

use crate::OpenCode;

const FOLDERS: [&str; 4] = ["/project/.opencode/agents", "/project/.opencode/agent", "/client/agents", "/client/agent"];

const BUILT_IN: [(&str, &str); 2] = [
    ("general", "A general agent for any bounded task."),
    ("explore", "Searches the codebase and answers narrow questions about it."),
];

pub fn names() -> impl Iterator<Item = String> {
    OpenCode::installed().into_iter().map(|role| role.name)
}

/// Tokens are counted under a model's own name, so the provider before it is left out.
pub fn pinned(role: &str) -> ModelChoice {
    let pinned = roles::pinned_in_markdown(&FOLDERS, role);
    let own_name = |model: String| model.split_once('/').map_or(model.as_str(), |(_, name)| name).to_owned();
    ModelChoice { model: pinned.model.map(own_name), ..pinned }
}

impl RoleKeeper for OpenCode {
    fn installed() -> Vec<InstalledRole> {
        roles::in_markdown(&FOLDERS).chain(BUILT_IN.map(InstalledRole::built_in)).collect()
    }

    fn render(role: &Role) -> RoleFile {
        let more = [("mode", Some("subagent")), ("reasoningEffort", role.effort.as_deref())];
        let content = role.as_markdown_with(&more, role.read_only.then_some("permission: { edit: deny }"));
        RoleFile { path: format!(".opencode/agents/{}.md", role.name), content }
    }
}

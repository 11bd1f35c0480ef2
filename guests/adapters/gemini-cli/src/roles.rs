//! Gemini CLI's role files: Markdown with front matter.

use subwarden_sdk::roles::{self, InstalledRole, Role, RoleFile, RoleKeeper};

use crate::{GeminiCli, files};

const FOLDERS: [&str; 2] = ["/project/.gemini/agents", "/client/agents"];

const BUILT_IN: [(&str, &str); 3] = [
    ("generalist", "A general agent for any bounded task."),
    ("codebase_investigator", "Studies the codebase, and maps its structure and dependencies."),
    ("cli_help", "Answers questions about Gemini CLI."),
];

const READ_ONLY_TOOLS: &str = "tools: [read_file, list_directory, glob, grep_search, run_shell_command]";

pub fn names() -> impl Iterator<Item = String> {
    GeminiCli::installed().into_iter().map(|role| role.name)
}

pub fn pinned_model(role: &str) -> Option<String> {
    files::model_of(role).or_else(|| roles::pinned_in_markdown(&FOLDERS, role).model)
}

impl RoleKeeper for GeminiCli {
    fn installed() -> Vec<InstalledRole> {
        let extensions: Vec<_> = files::extensions().iter().map(|folder| format!("{folder}/agents")).collect();
        let extensions: Vec<_> = extensions.iter().map(String::as_str).collect();
        // The user cannot change the models of an extension's roles.
        let of_extensions = roles::in_markdown(&extensions).map(|role| InstalledRole { model: None, ..role });
        roles::in_markdown(&FOLDERS).chain(of_extensions).chain(BUILT_IN.map(InstalledRole::built_in)).collect()
    }

    fn is_alias(model: &str) -> bool {
        ["inherit", "auto", "pro", "flash", "flash-lite"].contains(&model)
    }

    /// Gemini CLI rejects a file with a key that it does not know, so the effort is left out.
    fn render(role: &Role) -> RoleFile {
        let content = role.as_markdown_with(&[], role.read_only.then_some(READ_ONLY_TOOLS));
        RoleFile { path: format!(".gemini/agents/{}.md", role.name), content }
    }
}

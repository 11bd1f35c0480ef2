//! Keeps agents' editing tools off some files. It does not read shell commands.

use subwarden_sdk::{Call, Effect, EventBody, Failure, Nothing, Policy, ToolAction, ToolCall};

subwarden_sdk::export_policy!(ProtectedFiles, "../manifest.toml");

pub struct ProtectedFiles;

#[derive(serde::Deserialize)]
pub struct Settings {
    names: Vec<String>,
}

impl Policy for ProtectedFiles {
    type Settings = Settings;
    type State = Nothing;

    fn decide(call: &Call<Settings>, _: &Nothing) -> Result<Vec<Effect>, Failure> {
        let EventBody::ToolRequested(ToolCall { action: ToolAction::Write(changes), .. }) = &call.event.body else {
            return Ok(vec![]);
        };
        let mut names = changes.iter().filter_map(|change| change.path.rsplit(['/', '\\']).next());
        let protected = names.find(|name| call.settings.names.iter().any(|listed| listed.eq_ignore_ascii_case(name)));
        let deny =
            |name| Effect::deny("protected-file", format!("Leave {name} alone, and tell the user what it needs."));
        Ok(protected.map(deny).into_iter().collect())
    }
}

#[cfg(test)]
mod tests {
    use subwarden_sdk::{ChangeKind, FileChange};

    use super::*;

    #[test]
    fn a_windows_path_in_another_letter_case_is_protected_too() {
        let action = ToolAction::Write(vec![FileChange { path: r"api\.ENV".into(), kind: ChangeKind::Edit }]);
        let tool = ToolCall { call: "1".into(), name: "edit".into(), action, cwd: None, input: "{}".into() };
        let call = Call::sample(EventBody::ToolRequested(tool), Settings { names: vec![".env".into()] });
        assert!(matches!(ProtectedFiles::decide(&call, &Nothing {}).unwrap()[..], [Effect::Deny(_)]));
    }
}

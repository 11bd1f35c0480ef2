//! Installs the bridge, and checks that it is in place.

use serde::{Deserialize, Serialize};
use serde_json::json;
use subwarden_sdk::setup::TIMEOUT;
use subwarden_sdk::v0_2::{
    Check, Diagnosis, Failure, Folder, HookCommand, HookConfig, InstallPlan, InstallRequest, Limits, Request,
    SettingsFile, Setup,
};

use crate::OpenCode;
use crate::tools::SPAWN;

const BRIDGE: &str = include_str!("bridge.js");

/// How the line starts that differs between installations.
const SETTINGS: &str = "const SETTINGS = ";

/// Each place of the bridge, with the command that writes it there.
const PLACES: [(&str, &str); 2] = [
    ("/client/plugins/subwarden.js", "subwarden install --client opencode"),
    ("/project/.opencode/plugins/subwarden.js", "subwarden install --client opencode --scope project"),
];

const RESTART: &str = "Restart any OpenCode that is running.";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Settings {
    binary: String,
    arguments: Vec<String>,
    fail_closed: bool,
    timeout_ms: u32,
}

/// JSON is JavaScript, so no path can become code.
fn bridge(HookCommand { binary, arguments, fail_closed }: HookCommand) -> String {
    let settings = json!(Settings { binary, arguments, fail_closed, timeout_ms: TIMEOUT * 1000 });
    BRIDGE.replacen(&format!("{SETTINGS}{{}}"), &format!("{SETTINGS}{settings}"), 1)
}

/// None if the file is not a bridge of ours.
fn command_in(text: &str) -> Option<HookCommand> {
    let line = text.lines().find_map(|line| line.strip_prefix(SETTINGS))?;
    let Settings { binary, arguments, fail_closed, .. } = serde_json::from_str(line).ok()?;
    Some(HookCommand { binary, arguments, fail_closed })
}

/// A file is ours even if a formatter has rewritten it.
fn is_ours(text: &str) -> bool {
    text.contains("Written by `subwarden install`")
}

/// Git may check a project's copy out with other line endings.
fn is_same(text: &str, other: &str) -> bool {
    text.trim_start_matches('\u{feff}').lines().eq(other.lines())
}

impl Setup for OpenCode {
    fn generate(command: &HookCommand, _: bool) -> Result<HookConfig, Failure> {
        let destination = "plugins/subwarden.js".into();
        Ok(HookConfig { text: bridge(command.clone()), destination, manual_steps: vec![RESTART.into()] })
    }

    fn install(request: &InstallRequest, files: &[SettingsFile]) -> Result<InstallPlan, Failure> {
        let wanted = bridge(request.command.clone());
        let content = |file: &SettingsFile| match &file.content {
            Some(text) if is_same(text, &wanted) => Ok(Some(text.clone())),
            Some(text) if !is_ours(text) && !text.trim().is_empty() => Err(Failure::BadInput(format!(
                "{} is a plugin that Subwarden did not write; rename it first",
                file.path
            ))),
            _ => Ok(Some(wanted.clone())),
        };
        Ok(InstallPlan {
            contents: files.iter().map(content).collect::<Result<_, _>>()?,
            manual_steps: vec![RESTART.into()],
            harmless_roles: vec!["explore".into()],
            ..InstallPlan::keeping(files)
        })
    }

    fn uninstall(_: Option<&str>, files: &[SettingsFile]) -> Result<InstallPlan, Failure> {
        let mut plan = InstallPlan::keeping(files);
        plan.contents.iter_mut().for_each(|content| drop(content.take_if(|text| is_ours(text))));
        Ok(plan)
    }

    /// No setting turns plugins off.
    fn check_config(_: &[Folder]) -> Vec<Check> {
        Vec::new()
    }

    fn diagnose(command: &HookCommand, _: &Limits, folders: &[Folder]) -> Result<Diagnosis, Failure> {
        let (mut checks, mut binaries, mut reinstall) = (Vec::new(), Vec::new(), None);
        for (path, install) in PLACES {
            let (path, text) = match SettingsFile::read(path, folders) {
                Ok(SettingsFile { path, content: Some(text) }) if is_ours(&text) => (path, text),
                Ok(_) => continue,
                Err(why) => {
                    checks.push(Check::failure(
                        "settings_readable",
                        why,
                        format!("remove that file, then run: {install}"),
                    ));
                    continue;
                }
            };
            let found = command_in(&text);
            let is_shared = found.as_ref().is_some_and(HookCommand::is_on_path);
            let install = format!("{install}{}", if is_shared { " --binary subwarden" } else { "" });
            // A bridge that others share does not follow this user's `on_error`.
            let is_intact = found.as_ref().is_some_and(|found| {
                is_same(&text, &bridge(found.clone())) && (is_shared || found.fail_closed == command.fail_closed)
            });
            checks.push(Check::ok("installed", format!("Installed in {path}.")));
            checks.push(match is_intact {
                true => Check::ok("entries_intact", "The plugin is as Subwarden writes it."),
                false => {
                    Check::failure("entries_intact", format!("{path} differs from the plugin that we write."), &install)
                }
            });
            binaries.extend(found.map(|found| found.binary));
            reinstall.get_or_insert(install);
        }
        binaries.dedup();
        checks.extend(
            reinstall.is_none().then(|| Check::failure("installed", "The hook is not installed.", PLACES[0].1)),
        );
        let spawn = json!({
            "hook": "tool.execute.before",
            "sessionID": "self-test",
            "input": { "tool": SPAWN, "callID": "self-test" },
            "output": { "args": { "description": "self-test", "prompt": "", "subagent_type": "self-test" } },
        });
        Ok(Diagnosis {
            checks,
            binaries,
            reinstall: reinstall.unwrap_or_else(|| PLACES[0].1.into()),
            spawn: Request { payload: spawn.to_string().into(), event_name: None },
            denial_mark: r#""deny":"#.into(),
        })
    }
}

//! Finding our entries in a client's settings, and checking them.

use std::collections::BTreeSet;

use serde_json::Value;

use super::entries::command_of;
use super::{Hooks, JsonFile, Layout, MANAGED, PROJECT};
use crate::shell::binary_in;
use crate::{Check, CheckStatus, Diagnosis, Failure, Folder, HookCommand, Request, SettingsFile};

/// A handler in a client's settings that calls Subwarden.
pub struct Entry {
    pub file: String,
    pub event: String,
    /// The place of its group, and its own place in that.
    pub position: (usize, usize),
    pub matcher: Option<Value>,
    pub handler: Value,
}

impl Entry {
    /// The value of its `--managed-by`. The hook answers a call once, however many of these deliver it.
    fn installation(&self) -> String {
        let command = command_of(&self.handler);
        let after = command.split_once("--managed-by ").map_or("", |(_, after)| after);
        after.split([' ', ';']).next().unwrap_or_default().to_owned()
    }

    pub fn is_from_plugin(&self) -> bool {
        self.installation() == "subwarden-plugin"
    }
}

/// Our entries in a client's settings, collected file by file.
pub struct Survey {
    client: &'static str,
    layout: Layout,
    pub project: Option<String>,
    managed: Option<String>,
    pub entries: Vec<Entry>,
    pub checks: Vec<Check>,
}

impl Survey {
    pub fn new(client: &'static str, layout: Layout, folders: &[Folder]) -> Self {
        let path_of =
            |mount| folders.iter().find(|folder| folder.mount == mount).map(|folder| folder.host_path.clone());
        Self {
            client,
            layout,
            project: path_of(PROJECT),
            managed: path_of(MANAGED),
            entries: Vec::new(),
            checks: Vec::new(),
        }
    }

    /// Takes in one file, and gives back its path and content. One that did not parse is a failed check.
    pub fn add(&mut self, parsed: Result<(String, Value), String>) -> (String, Value) {
        let (file, settings) = parsed.unwrap_or_else(|why| {
            let remedy = format!("fix that file, then run: {}", self.install());
            self.checks.push(Check::failure("settings_readable", why, remedy));
            Default::default()
        });
        if settings.get("hooks").is_some_and(|hooks| !hooks.is_object()) {
            let remedy = format!("remove that key, then run: {}", self.install());
            self.checks.push(Check::failure(
                "settings_readable",
                format!("\"hooks\" in {file} is not an object."),
                remedy,
            ));
        }
        // Entries that people wrote by hand, without the marker, fire just the same.
        let calls_us = |command: &str| {
            command.contains("subwarden") && command.contains(&format!(" hook --client {}", self.client))
        };
        for (event, items) in settings["hooks"].as_object().into_iter().flatten() {
            for (group, item) in items.as_array().into_iter().flatten().enumerate() {
                let handlers = match self.layout {
                    Layout::Flat => std::slice::from_ref(item),
                    Layout::Grouped => item["hooks"].as_array().map_or(&[][..], Vec::as_slice),
                };
                for (place, handler) in
                    handlers.iter().enumerate().filter(|(_, handler)| calls_us(&command_of(handler)))
                {
                    let (matcher, position) = (item.get("matcher").cloned(), (group, place));
                    self.entries.push(Entry {
                        file: file.clone(),
                        event: event.clone(),
                        position,
                        matcher,
                        handler: handler.clone(),
                    });
                }
            }
        }
        (file, settings)
    }

    /// As [`Self::add`], for a JSON file at a path in the sandbox.
    pub fn add_json(&mut self, path: &str, folders: &[Folder], allow_comments: bool) -> (String, Value) {
        let parse = |file: SettingsFile| Ok((file.path.clone(), JsonFile::parse(&file, allow_comments)?.value()));
        self.add(SettingsFile::read(path, folders).and_then(parse))
    }

    /// Takes in something that makes the client skip the files that hold these entries. It is a failure unless entries
    /// in other files still run, and then only those are checked further.
    pub fn turn_off(&mut self, failure: Check, is_skipped: impl Fn(&Self, &Entry) -> bool) {
        let skipped: Vec<_> =
            self.entries.iter().filter(|entry| is_skipped(self, entry)).map(|entry| entry.file.clone()).collect();
        if self.entries.iter().all(|entry| skipped.contains(&entry.file)) {
            self.checks.push(failure);
        } else {
            self.entries.retain(|entry| !skipped.contains(&entry.file));
        }
    }

    /// Adds a check that passed, unless there is one with its id already.
    pub fn confirm(&mut self, id: &str, message: &str) {
        if self.checks.iter().all(|check| check.id != id || check.status == CheckStatus::Ok) {
            self.checks.push(Check::ok(id, message));
        }
    }

    /// Takes in a policy, set by `key` in the file at `path`, under which only an administrator's hooks run.
    pub fn keep_managed_only(&mut self, path: &str, key: &str) {
        let message = format!("{path} lets only managed hooks run, through {key}.");
        let remedy = format!("ask an administrator to run: subwarden install --client {} --scope managed", self.client);
        self.turn_off(Check::failure("hooks_enabled", message, remedy), |survey, entry| !survey.is_managed(entry));
    }

    /// Checks `disableAllHooks` in the first of these files that sets it. It does not affect managed hooks.
    pub fn check_not_disabled(&mut self, layers: &[(String, Value)]) {
        let set = layers.iter().find_map(|(path, settings)| Some((path, settings["disableAllHooks"].as_bool()?)));
        if let Some((path, true)) = set {
            self.turn_off(Self::disabled_by(path), |survey, entry| !survey.is_managed(entry));
        }
        self.confirm("hooks_enabled", "Hooks are on.");
    }

    /// The failure for a file that sets `disableAllHooks`.
    pub fn disabled_by(path: &str) -> Check {
        let remedy = format!("remove \"disableAllHooks\" from {path}");
        Check::failure("hooks_enabled", format!("{path} turns hooks off."), remedy)
    }

    pub fn is_in_project(&self, entry: &Entry) -> bool {
        self.project.as_ref().is_some_and(|project| entry.file.starts_with(&format!("{project}/.")))
    }

    /// Whether the project is this folder or lies below it.
    pub fn has_project_within(&self, folder: &str) -> bool {
        let rest = self.project.as_ref().and_then(|project| project.strip_prefix(folder));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '\\']))
    }

    pub fn is_managed(&self, entry: &Entry) -> bool {
        self.managed.as_ref().is_some_and(|folder| entry.file.starts_with(&format!("{folder}/")))
    }

    /// Whether there are entries, and all of them are in the project's settings.
    pub fn is_project_only(&self) -> bool {
        !self.entries.is_empty() && self.entries.iter().all(|entry| self.is_in_project(entry))
    }

    /// The install command, which fixes most problems.
    pub fn install(&self) -> String {
        format!(
            "subwarden install --client {}{}",
            self.client,
            if self.is_project_only() { " --scope project" } else { "" }
        )
    }

    /// The command that writes the present entries anew.
    fn reinstall(&self) -> String {
        let all = |holds: &dyn Fn(&Entry) -> bool| !self.entries.is_empty() && self.entries.iter().all(holds);
        if all(&|entry| self.is_managed(entry)) {
            format!("as an administrator, run: subwarden install --client {} --scope managed", self.client)
        } else if all(&Entry::is_from_plugin) {
            "update the subwarden plugin with your client's `plugin` command".into()
        } else if all(&|entry| entry.installation() == "subwarden-project") {
            format!("{} --binary subwarden", self.install())
        } else {
            self.install()
        }
    }

    /// `spawn` is for the self-test, on a client that denies with `permissionDecision`.
    pub fn into_diagnosis(self, spawn: Request) -> Diagnosis {
        let mut binaries: Vec<_> =
            self.entries.iter().filter_map(|entry| binary_in(&command_of(&entry.handler))).collect();
        binaries.sort();
        binaries.dedup();
        Diagnosis {
            reinstall: self.reinstall(),
            checks: self.checks,
            binaries,
            spawn,
            denial_mark: r#""permissionDecision":"deny""#.into(),
        }
    }

    /// Checks that each event has one entry, and that it is what `hooks` would write for its binary.
    ///
    /// # Errors
    /// If `hooks` fails for `command`.
    pub fn check_entries(
        &mut self,
        command: &HookCommand,
        hooks: fn(&HookCommand) -> Result<Hooks, Failure>,
    ) -> Result<(), Failure> {
        let install = self.reinstall();
        if self.entries.is_empty() {
            self.checks.push(Check::failure("installed", "The hook is not installed.", install));
            return Ok(());
        }
        let mut files: Vec<&str> = self.entries.iter().map(|entry| entry.file.as_str()).collect();
        files.dedup();
        let is_intact = |entry: &Entry| {
            let mut own =
                HookCommand { binary: binary_in(&command_of(&entry.handler)).unwrap_or_default(), ..command.clone() };
            let mut choices = vec![command.fail_closed];
            // The entries that others share do not follow this user's `on_error`.
            if let (Some(last), true) = (own.arguments.last_mut(), entry.installation().starts_with("subwarden-")) {
                (*last, choices) = (entry.installation(), vec![false, true]);
            }
            let versions =
                choices.into_iter().filter_map(|fail_closed| hooks(&HookCommand { fail_closed, ..own.clone() }).ok());
            let wanted: Vec<_> = versions.flat_map(|hooks| hooks.handlers).collect();
            let sees_all = entry.matcher.as_ref().is_none_or(|matcher| matcher == "*" || matcher == "");
            sees_all && wanted.iter().any(|(event, handler)| *event == entry.event && *handler == entry.handler)
        };
        let (mut missing, mut twice, mut altered) = (Vec::new(), Vec::new(), Vec::new());
        for (event, _) in hooks(command)?.handlers {
            let found: Vec<_> = self.entries.iter().filter(|entry| entry.event == event).collect();
            missing.extend(found.is_empty().then(|| event.clone()));
            let installations: BTreeSet<_> = found.iter().map(|entry| entry.installation()).collect();
            let is_twice = installations.len() < found.len() || found.len() > 1 && installations.contains("");
            twice.extend(is_twice.then(|| event.clone()));
            altered.extend((!found.into_iter().all(is_intact)).then_some(event));
        }
        let place = files.join(" and ");
        let in_both_scopes = !self.is_project_only() && self.entries.iter().any(|entry| self.is_in_project(entry));
        let one_less = if in_both_scopes {
            format!("subwarden uninstall --client {} --scope project", self.client)
        } else {
            format!("{install}, and remove any copy that you made by hand")
        };
        let verdict = |id, events: Vec<String>, fine: &str, problem: &str, remedy: &str| match events.join(", ") {
            none if none.is_empty() => Check::ok(id, fine),
            events => Check::failure(id, format!("{problem} in {place}: {events}."), remedy),
        };
        let checks = [
            verdict("installed", missing, &format!("Installed in {place}."), "Events with no hook", &install),
            verdict("installed_once", twice, "Each call is answered once.", "Events hooked more than once", &one_less),
            verdict(
                "entries_intact",
                altered,
                "The entries are as Subwarden writes them.",
                "Entries that differ from ours",
                &install,
            ),
        ];
        self.checks.extend(checks);
        Ok(())
    }
}

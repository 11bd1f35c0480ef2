//! An adapter for a made-up client that has nothing in common with the real ones, not even JSON.
//! A payload is `SESSION says TEXT` or `SESSION hatches ID`, and the one objection is `SQUAWK`.

use subwarden_sdk::{
    Actor, Adapter, Check, Decoding, Diagnosis, Event, EventBody, Failure, Folder, History, HookCommand, HookConfig,
    InstallPlan, InstallRequest, Limits, Location, ModelChoice, Nothing, Outcome, Profile, Prompt, Request, Route,
    SettingsFile, Setup, Spawn,
};

subwarden_sdk::export_adapter!(Parrot, "../manifest.toml");

pub struct Parrot;

fn words(request: &Request) -> Result<[&str; 3], Failure> {
    let line = str::from_utf8(&request.payload).unwrap_or_default();
    line.splitn(3, ' ').collect::<Vec<_>>().try_into().map_err(|_| Failure::BadInput("expected three words".into()))
}

impl Adapter for Parrot {
    type State = Nothing;

    fn describe() -> Profile {
        Profile {
            capabilities: vec![],
            max_context_bytes: 0,
            isolation_advice: None,
            instruction_files: vec![],
            extensions: vec![],
        }
    }

    fn locate(request: &Request) -> Result<Option<Location>, Failure> {
        Ok(Some(Location { session: words(request)?[0].into(), aliases: vec![], cwd: None, kind: None }))
    }

    fn decode(request: &Request, _: &mut Nothing) -> Result<Decoding, Failure> {
        let unnamed = ModelChoice { model: None, effort: None };
        let body = match words(request)? {
            [_, "says", text] => EventBody::Prompt(Prompt::human(text.into(), true)),
            [_, "hatches", id] => EventBody::Spawn(Spawn {
                call: id.into(),
                route: Route::Direct,
                task_name: None,
                role: None,
                message: None,
                history: History::Isolated,
                isolation_advice: None,
                requested: unnamed.clone(),
                defaults: unnamed,
                model_from_role: false,
                input: "{}".into(),
            }),
            _ => return Ok(Decoding { events: vec![], aliases: vec![] }),
        };
        Ok(Decoding { events: vec![Event { actor: Actor::Root, body }], aliases: vec![] })
    }

    fn encode(_: &Request, outcome: &Outcome, _: &mut Nothing) -> Result<Option<String>, Failure> {
        Ok(outcome.denial.as_ref().map(|denial| format!("SQUAWK {}", denial.rule)))
    }
}

/// The client's one settings file lists a command on each line. The lines that are not ours are the user's, and must stay.
fn lines_of(files: &[SettingsFile]) -> impl Iterator<Item = &str> {
    files.iter().filter_map(|file| file.content.as_deref()).flat_map(str::lines)
}

fn is_ours(line: &str) -> bool {
    line.contains("--managed-by subwarden")
}

/// A file with no line left is removed.
fn plan(lines: &[&str], files: &[SettingsFile]) -> InstallPlan {
    let content = (!lines.is_empty()).then(|| lines.join("\n") + "\n");
    InstallPlan { contents: vec![content], ..InstallPlan::keeping(files) }
}

impl Setup for Parrot {
    fn generate(command: &HookCommand, _: bool) -> Result<HookConfig, Failure> {
        Ok(HookConfig { text: command.posix(), destination: "perch.txt".into(), manual_steps: vec![] })
    }

    fn check_config(_: &[Folder]) -> Vec<Check> {
        vec![]
    }

    fn install(request: &InstallRequest, files: &[SettingsFile]) -> Result<InstallPlan, Failure> {
        let command = request.command.posix();
        let mut lines: Vec<_> = lines_of(files).collect();
        match lines.iter_mut().find(|line| is_ours(line)) {
            Some(ours) => *ours = &command,
            None => lines.push(&command),
        }
        Ok(plan(&lines, files))
    }

    fn uninstall(_: Option<&str>, files: &[SettingsFile]) -> Result<InstallPlan, Failure> {
        let others: Vec<_> = lines_of(files).filter(|line| !is_ours(line)).collect();
        Ok(if others.len() == lines_of(files).count() { InstallPlan::keeping(files) } else { plan(&others, files) })
    }

    fn diagnose(_: &HookCommand, _: &Limits, _: &[Folder]) -> Result<Diagnosis, Failure> {
        let spawn = Request { payload: b"self-test hatches one".into(), event_name: None };
        Ok(Diagnosis {
            checks: vec![],
            binaries: vec![],
            reinstall: String::new(),
            spawn,
            denial_mark: "SQUAWK".into(),
        })
    }
}

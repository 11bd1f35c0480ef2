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

impl Setup for Parrot {
    fn generate(command: &HookCommand, _: bool) -> Result<HookConfig, Failure> {
        Ok(HookConfig { text: command.posix(), destination: "perch.txt".into(), manual_steps: vec![] })
    }

    fn check_config(_: &[Folder]) -> Vec<Check> {
        vec![]
    }

    fn install(request: &InstallRequest, files: &[SettingsFile]) -> Result<InstallPlan, Failure> {
        Ok(InstallPlan { contents: vec![Some(request.command.posix())], ..InstallPlan::keeping(files) })
    }

    fn uninstall(_: Option<&str>, files: &[SettingsFile]) -> Result<InstallPlan, Failure> {
        Ok(InstallPlan { contents: vec![None], ..InstallPlan::keeping(files) })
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

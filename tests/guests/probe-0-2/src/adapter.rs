//! An adapter for a client whose payloads are events, and whose replies are outcomes, both as JSON.

use serde::Deserialize;
use subwarden_sdk::v0_2::{
    Abilities, Adapter, Check, Decoding, Diagnosis, Event, Failure, Folder, HookCommand, HookConfig, InstallPlan,
    InstallRequest, Limits, Location, Nothing, Outcome, Profile, Request, Session, SettingsFile, Setup,
};

subwarden_sdk::v0_2::export_adapter!(Transparent);

pub struct Transparent;

#[derive(Deserialize)]
struct Payload {
    events: Vec<Event>,
    abilities: Abilities,
}

impl Adapter for Transparent {
    type State = Nothing;

    fn describe() -> Profile {
        Session::sample().client
    }

    fn locate(_: &Request) -> Result<Option<Location>, Failure> {
        Ok(Some(Location { session: "only".into(), aliases: Vec::new(), cwd: None, kind: None }))
    }

    fn with_input(_: &Request, _: &str) -> Result<Option<Request>, Failure> {
        Ok(None)
    }

    fn decode(request: &Request, _: &mut Nothing) -> Result<Decoding, Failure> {
        request.parse().map(|Payload { events, abilities }| Decoding { events, abilities, ..Decoding::default() })
    }

    fn encode(_: &Request, outcome: &Outcome, _: &mut Nothing) -> Result<Option<String>, Failure> {
        Ok(serde_json::to_string(outcome).ok())
    }
}

fn file(destination: &str, text: &str) -> HookConfig {
    HookConfig { text: text.into(), destination: destination.into(), manual_steps: Vec::new() }
}

fn unsupported<T>() -> Result<T, Failure> {
    Err(Failure::Other("this client is set up by hand".into()))
}

impl Setup for Transparent {
    fn generate(command: &HookCommand, _: bool) -> Result<HookConfig, Failure> {
        Ok(file("hooks.txt", &command.arguments.join(" ")))
    }

    fn generate_others(_: &HookCommand, _: bool) -> Result<Vec<HookConfig>, Failure> {
        Ok(vec![file("plugins/bridge.js", "// The bridge.")])
    }

    fn check_config(_: &[Folder]) -> Vec<Check> {
        Vec::new()
    }

    fn install(_: &InstallRequest, _: &[SettingsFile]) -> Result<InstallPlan, Failure> {
        unsupported()
    }

    fn uninstall(_: Option<&str>, _: &[SettingsFile]) -> Result<InstallPlan, Failure> {
        unsupported()
    }

    fn diagnose(_: &HookCommand, _: &Limits, _: &[Folder]) -> Result<Diagnosis, Failure> {
        unsupported()
    }
}

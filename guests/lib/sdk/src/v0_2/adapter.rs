//! The trait that an adapter implements, and its link to the `adapter` world.

use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::bindings::adapter::exports::subwarden::plugin0_2_0::hooks::{self, Decoded, Reply};
use super::bindings::adapter::exports::subwarden::plugin0_2_0::setup;
use super::{
    Abilities, CallFacts, Check, Diagnosis, Environment, Event, Failure, HookCommand, HookConfig, InstallPlan,
    InstallRequest, Limits, Location, Outcome, PluginSkills, Profile, Prompt, Request, SettingsFile, Setup,
};

/// How an adapter translates its client's hook calls.
pub trait Adapter {
    /// What the adapter remembers within one session.
    type State: Default + Serialize + DeserializeOwned;

    /// What the client can do.
    fn describe() -> Profile;

    /// Finds the session. None if the call is not for this adapter.
    fn locate(request: &Request) -> Result<Option<Location>, Failure>;

    /// Names the program that sent a payload which is not for this adapter, if it gets no enforcement.
    fn other_caller(_request: &Request) -> Option<String> {
        None
    }

    /// The payload with these arguments in place of its call's, as [`Request::with_field`] makes it. None if the client
    /// cannot change a call.
    fn with_input(request: &Request, input: &str) -> Result<Option<Request>, Failure>;

    /// Translates the payload.
    fn decode(request: &Request, state: &mut Self::State) -> Result<Decoding, Failure>;

    /// Reads text that the user typed, with the client's own mentions and commands. `explain` calls it, and `decode`
    /// should too.
    fn read_prompt(text: String) -> Prompt {
        Prompt::human(text, true)
    }

    /// Makes `command` the client's status line, unless the user has one. None if the client has no status line.
    fn add_status_line(_command: &HookCommand, _files: &[SettingsFile]) -> Result<Option<InstallPlan>, Failure> {
        Ok(None)
    }

    /// The skills of the client's own plugins that are turned on.
    fn plugin_skills() -> Vec<PluginSkills> {
        Vec::new()
    }

    /// Encodes the outcome for the client. None when there is nothing to say.
    fn encode(request: &Request, outcome: &Outcome, state: &mut Self::State) -> Result<Option<String>, Failure>;
}

/// What a payload means.
#[derive(Debug, Default)]
pub struct Decoding {
    /// What the adapter found out by itself, then the payload's own event.
    pub events: Vec<Event>,
    /// What the client can do about the payload's own event.
    pub abilities: Abilities,
    /// What is known of the payload's call, if it is one.
    pub call: CallFacts,
    /// Ids by which later calls may be located in this session.
    pub aliases: Vec<String>,
}

#[doc(hidden)]
pub struct ExportedAdapter<A>(PhantomData<A>);

impl<A: Adapter> hooks::Guest for ExportedAdapter<A> {
    fn describe() -> Profile {
        A::describe()
    }

    fn locate(request: Request) -> Result<Option<Location>, Failure> {
        A::locate(&request)
    }

    fn other_caller(request: Request) -> Option<String> {
        A::other_caller(&request)
    }

    fn with_input(request: Request, input: String) -> Result<Option<Request>, Failure> {
        A::with_input(&request, &input)
    }

    fn decode(request: Request, environment: Environment) -> Result<Decoded, Failure> {
        let mut state = environment.state()?;
        let Decoding { events, abilities, call, aliases } = A::decode(&request, &mut state)?;
        Ok(Decoded { events, abilities, call, aliases, state: environment.changed(&state)? })
    }

    fn read_prompt(text: String, _: Environment) -> Prompt {
        A::read_prompt(text)
    }

    fn encode(request: Request, environment: Environment, outcome: Outcome) -> Result<Reply, Failure> {
        let mut state = environment.state()?;
        let stdout = A::encode(&request, &outcome, &mut state)?.unwrap_or_default();
        Ok(Reply { stdout, state: environment.changed(&state)? })
    }
}

impl<A: Adapter + Setup> setup::Guest for ExportedAdapter<A> {
    fn generate(command: HookCommand, fragment: bool) -> Result<Vec<HookConfig>, Failure> {
        Ok([vec![A::generate(&command, fragment)?], A::generate_others(&command, fragment)?].concat())
    }

    fn find_plugin_skills(_: Environment) -> Vec<PluginSkills> {
        A::plugin_skills()
    }

    fn check_config(environment: Environment) -> Result<Vec<Check>, Failure> {
        Ok(A::check_config(&environment.folders))
    }

    fn install(request: InstallRequest, files: Vec<SettingsFile>) -> Result<InstallPlan, Failure> {
        A::install(&request, &files)
    }

    fn install_managed(request: InstallRequest, files: Vec<SettingsFile>) -> Result<InstallPlan, Failure> {
        A::install_managed(&request, &files)
    }

    fn add_status_line(command: HookCommand, files: Vec<SettingsFile>) -> Result<Option<InstallPlan>, Failure> {
        A::add_status_line(&command, &files)
    }

    fn uninstall(memo: Option<String>, files: Vec<SettingsFile>) -> Result<InstallPlan, Failure> {
        A::uninstall(memo.as_deref(), &files)
    }

    fn diagnose(command: HookCommand, limits: Limits, environment: Environment) -> Result<Diagnosis, Failure> {
        A::diagnose(&command, &limits, &environment.folders)
    }
}

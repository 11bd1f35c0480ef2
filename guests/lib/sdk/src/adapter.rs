//! The trait that an adapter implements, and its link to the `adapter` world.

use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::bindings::adapter::exports::subwarden::plugin::hooks::{self, Decoded, Environment, Reply};
use crate::bindings::adapter::exports::subwarden::plugin::setup;
use crate::{
    Check, Diagnosis, Event, Failure, Folder, HookCommand, HookConfig, InstallPlan, InstallRequest, Limits, Location,
    Outcome, Profile, Request, SettingsFile,
};

/// How an adapter translates its client's hook calls.
pub trait Adapter {
    /// What the adapter remembers within one session.
    type State: Default + Serialize + DeserializeOwned;

    /// What the client can do.
    fn describe() -> Profile;

    /// Finds the session. None if the call is not for this adapter.
    fn locate(request: &Request) -> Result<Option<Location>, Failure>;

    /// Translates the payload.
    fn decode(request: &Request, state: &mut Self::State) -> Result<Decoding, Failure>;

    /// Encodes the outcome for the client. None when there is nothing to say.
    fn encode(request: &Request, outcome: &Outcome, state: &mut Self::State) -> Result<Option<String>, Failure>;
}

/// How an adapter gets its client to call the hook.
pub trait Setup {
    /// Renders the client's hook configuration.
    fn generate(command: &HookCommand, fragment: bool) -> Result<HookConfig, Failure>;

    /// Renders any further files that the client needs. Only WIT 0.2 asks for them.
    fn generate_others(_command: &HookCommand, _fragment: bool) -> Result<Vec<HookConfig>, Failure> {
        Ok(Vec::new())
    }

    /// Says whether the client's settings let hooks run.
    fn check_config(folders: &[Folder]) -> Vec<Check>;

    /// Adds our entries to the files that the manifest lists for the scope.
    fn install(request: &InstallRequest, files: &[SettingsFile]) -> Result<InstallPlan, Failure>;

    /// Adds our entries to the files in the client's managed folder. Only WIT 0.2 asks for it.
    fn install_managed(_request: &InstallRequest, _files: &[SettingsFile]) -> Result<InstallPlan, Failure> {
        Err(Failure::Other("it cannot install managed hooks".into()))
    }

    /// Removes our entries from those files.
    fn uninstall(memo: Option<&str>, files: &[SettingsFile]) -> Result<InstallPlan, Failure>;

    /// Says whether the client will really run the hook.
    fn diagnose(command: &HookCommand, limits: &Limits, folders: &[Folder]) -> Result<Diagnosis, Failure>;
}

/// What a payload means.
#[derive(Debug, Default)]
pub struct Decoding {
    /// What the adapter found out by itself, then the payload's own event.
    pub events: Vec<Event>,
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

    fn decode(request: Request, environment: Environment) -> Result<Decoded, Failure> {
        let mut state = environment.state()?;
        let Decoding { events, aliases } = A::decode(&request, &mut state)?;
        Ok(Decoded { events, aliases, state: environment.changed(&state)? })
    }

    fn encode(request: Request, environment: Environment, outcome: Outcome) -> Result<Reply, Failure> {
        let mut state = environment.state()?;
        let stdout = A::encode(&request, &outcome, &mut state)?.unwrap_or_default();
        Ok(Reply { stdout, state: environment.changed(&state)? })
    }
}

impl<A: Setup> setup::Guest for ExportedAdapter<A> {
    fn generate(command: HookCommand, fragment: bool) -> Result<HookConfig, Failure> {
        A::generate(&command, fragment)
    }

    fn check_config(environment: Environment) -> Result<Vec<Check>, Failure> {
        Ok(A::check_config(&environment.folders))
    }

    fn install(request: InstallRequest, files: Vec<SettingsFile>) -> Result<InstallPlan, Failure> {
        A::install(&request, &files)
    }

    fn uninstall(memo: Option<String>, files: Vec<SettingsFile>) -> Result<InstallPlan, Failure> {
        A::uninstall(memo.as_deref(), &files)
    }

    fn diagnose(command: HookCommand, limits: Limits, environment: Environment) -> Result<Diagnosis, Failure> {
        A::diagnose(&command, &limits, &environment.folders)
    }
}

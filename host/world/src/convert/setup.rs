//! What an adapter is given and returns, in a hook call and when it is installed.

use super::each;
use crate::bindings::v0_1::{hooks, setup as old};
use crate::{
    Abilities, CallFacts, CapsMode, Check, CheckStatus, Decoded, Diagnosis, HookCommand, HookConfig, InstallPlan,
    InstallRequest, Limits, Location, Reply, Request, Scope, SettingsFile,
};

record!(request: Request => hooks::Request { payload, event_name });
record!(request: hooks::Request => Request { payload, event_name });
record!(location: hooks::Location => Location { session, aliases, cwd; kind: location.kind.map(Into::into) });
record!(decoded: hooks::Decoded => Decoded {
    aliases, state;
    events: each(decoded.events),
    abilities: Abilities::NONE,
    call: CallFacts::UNKNOWN,
});
record!(reply: hooks::Reply => Reply { stdout, state });

record!(command: HookCommand => old::HookCommand { binary, arguments, fail_closed });
record!(config: old::HookConfig => HookConfig { text, destination, manual_steps });
record!(check: old::Check => Check { id, message, remedy; status: check.status.into() });
variant!(old::CheckStatus => CheckStatus { Ok, Warning, Failure });
variant!(Scope => old::Scope { User, Project });
variant!(CapsMode => old::CapsMode { Propose, WriteAbsent, Force });
record!(file: SettingsFile => old::SettingsFile { path, content });
record!(limits: Limits => old::Limits { usual_children, most_children, depth });
record!(request: InstallRequest => old::InstallRequest {
    default_model, default_effort, memo;
    command: request.command.into(),
    scope: request.scope.into(),
    caps: request.caps.into(),
    limits: request.limits.into(),
});
record!(plan: old::InstallPlan => InstallPlan { contents, memo, notes, manual_steps, harmless_roles });
record!(diagnosis: old::Diagnosis => Diagnosis {
    binaries, reinstall, denial_mark;
    checks: each(diagnosis.checks),
    spawn: diagnosis.spawn.into(),
});

//! Connects Subwarden to the GitHub Copilot CLI.

mod commands;
mod decode;
mod diagnosis;
mod encode;
mod files;
mod identity;
pub mod log;
mod payload;
mod prompts;
mod roles;
mod setup;
mod spawn;
mod tools;
mod usage;

use serde::{Deserialize, Serialize};
use subwarden_sdk::v0_2::roster::Roster;
use subwarden_sdk::v0_2::{
    Abilities, Adapter, Capability, Control, Decoding, Failure, Location, NativeCap, Outcome, PluginSkills, Profile,
    Prompt, Request, Strength,
};

use identity::{CallSignature, Deliveries};
use payload::{Hook, Payload};

subwarden_sdk::v0_2::export_adapter!(Copilot, "../manifest.toml");
subwarden_sdk::export_role_keeper!(Copilot);
subwarden_sdk::v0_2::export_log_reader!(log::Events);

pub struct Copilot;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    deliveries: Deliveries,
    /// The main agent has stopped, and no prompt has come since. Copilot's payloads name no turn.
    is_idle: bool,
    native_cap: NativeCap,
    /// Each subagent's extra value is the fingerprint of its call's arguments, until that call returns. Its
    /// alias is the name of its task.
    roster: Roster<Option<u64>, CallSignature>,
    /// None until the session has delegated.
    #[serde(skip_serializing_if = "Option::is_none")]
    usage: Option<usage::Watch>,
}

impl Adapter for Copilot {
    type State = State;

    fn describe() -> Profile {
        use Strength::{Advised, Enforced};
        Profile {
            capabilities: [
                (Control::Spawn, Enforced, "A message typed during a turn fires no hook, so it cannot opt in or out. A call that another hook denies still counts against the budget."),
                (Control::Nesting, Enforced, ""),
                (Control::Retry, Enforced, "The session's own model is known only once Copilot has written its log."),
                (Control::TaskMessage, Advised, ""),
                (Control::FollowUp, Enforced, ""),
                (Control::Workflow, Enforced, ""),
                (Control::ToolUse, Enforced, ""),
                (Control::ReportRework, Enforced, ""),
                (Control::ReportReplacement, Enforced, ""),
                (Control::Ask, Enforced, ""),
                (Control::LiveUsage, Enforced, "Its tools are denied within two requests of its limit, but it can go on making requests. Copilot writes its log only after a pause of 100 ms, so with a faster model the count falls further behind."),
            ]
            .map(|(control, strength, note)| Capability::new(control, strength, note))
            .into(),
            // Copilot truncates context at this size after a tool call. Other events accept more.
            max_context_bytes: 10_240,
            isolation_advice: None,
            instruction_files: vec!["AGENTS.md".into(), ".github/copilot-instructions.md".into()],
            fallback_instructions: None,
            models: ["claude-haiku-5.5", "claude-sonnet-5.5", "claude-opus-5.5", "gpt-6-astra"].map(String::from).into(),
            extensions: Vec::new(),
        }
    }

    fn locate(request: &Request) -> Result<Option<Location>, Failure> {
        let payload: Payload = request.parse()?;
        if payload.is_from_another_client() {
            return Ok(None);
        }
        let Some(hook) = Hook::of(request)? else { return Ok(None) };
        let (session, aliases) = payload.root()?;
        Ok(Some(Location { session, aliases, cwd: payload.cwd.name(), kind: Some(payload.kind(hook)) }))
    }

    /// VS Code reads Copilot's hook files, and sends payloads in a form of its own.
    fn other_caller(request: &Request) -> Option<String> {
        request.parse::<Payload>().ok()?.is_from_another_client().then(|| "VS Code".into())
    }

    fn with_input(request: &Request, input: &str) -> Result<Option<Request>, Failure> {
        request.with_field("toolArgs", input).map(Some)
    }

    fn decode(request: &Request, state: &mut State) -> Result<Decoding, Failure> {
        let Some(hook) = Hook::of(request)? else { return Ok(Decoding::default()) };
        // Ending a subagent needs the `permissionRequest` hook, which is not installed.
        let abilities = Abilities { ask: true, halt: false };
        Payload::read(request, |payload| Decoding { abilities, ..decode::events(hook, payload, state) })
    }

    fn read_prompt(text: String) -> Prompt {
        commands::prompt(text, true)
    }

    fn plugin_skills() -> Vec<PluginSkills> {
        let skills = |(_, folder)| PluginSkills { folder: format!("{folder}/skills"), prefix: None };
        files::plugins().into_iter().map(skills).collect()
    }

    fn encode(request: &Request, outcome: &Outcome, state: &mut State) -> Result<Option<String>, Failure> {
        let Some(hook) = Hook::of(request)? else { return Ok(None) };
        Payload::read(request, |payload| encode::reply(hook, payload, outcome, state))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_log_reader_keeps_its_invariants() {
        subwarden_log_invariants::samples::test::<crate::log::Events>("copilot/logs");
    }
}

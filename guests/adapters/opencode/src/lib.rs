//! Connects Subwarden to OpenCode, through the plugin in `bridge.js`.

mod decode;
mod encode;
pub mod log;
mod payload;
mod prompts;
mod roles;
mod setup;
mod tools;

use serde::{Deserialize, Serialize};
use subwarden_sdk::v0_2::meter::Meter;
use subwarden_sdk::v0_2::roster::Roster;
use subwarden_sdk::v0_2::{
    Adapter, Capability, Control, Decoding, Failure, HeldContext, Location, Outcome, Profile, Prompt, Request,
    Strength, TurnEnd,
};

use payload::Payload;

subwarden_sdk::v0_2::export_adapter!(OpenCode, "../manifest.toml");
subwarden_sdk::export_role_keeper!(OpenCode);
subwarden_sdk::v0_2::export_row_reader!(log::Database);

pub struct OpenCode;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// How the main agent's turn will have ended when it goes idle. None between turns.
    turn: Option<TurnEnd>,
    /// The model of the last prompt, which subagents inherit.
    model: Option<String>,
    roster: Roster<Subagent, ()>,
    held: HeldContext,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Subagent {
    /// Policies have been told of its start.
    is_announced: bool,
    /// No call waits for its report.
    is_in_background: bool,
    meter: Meter,
    /// A fingerprint of the last response whose tokens were counted.
    counted: u64,
}

impl Adapter for OpenCode {
    type State = State;

    fn describe() -> Profile {
        use Strength::{Advised, Enforced};
        const FOREGROUND: &str = "Not for a subagent that runs in the background.";
        Profile {
            capabilities: [
                (Control::Spawn, Enforced, "`--pure` turns all plugins off. Piped input looks like typing, and so can opt in. The subagent of a subtask command that you type is never denied."),
                (Control::Nesting, Enforced, ""),
                (Control::Retry, Enforced, "A call cannot name a model, so only that of the role's Markdown file counts."),
                (Control::TaskMessage, Advised, ""),
                (Control::FollowUp, Enforced, ""),
                (Control::ToolUse, Enforced, ""),
                (Control::ReportRework, Enforced, FOREGROUND),
                (Control::ReportReplacement, Enforced, FOREGROUND),
                (Control::LiveUsage, Enforced, "A request's tokens are known only after its calls, so its tools are denied within two requests of its limit. It can go on making requests."),
            ]
            .map(|(control, strength, note)| Capability::new(control, strength, note))
            .into(),
            max_context_bytes: 32_768,
            isolation_advice: None,
            instruction_files: vec!["AGENTS.md".into()],
            fallback_instructions: None,
            models: Vec::new(),
            extensions: Vec::new(),
        }
    }

    fn locate(request: &Request) -> Result<Option<Location>, Failure> {
        let payload: Payload = request.parse()?;
        let Some(hook) = payload.hook()? else { return Ok(None) };
        let session = payload.ancestors().pop().map_or_else(|| payload.session.required("sessionID"), Ok)?;
        Ok(Some(Location {
            session,
            aliases: Vec::new(),
            cwd: payload.directory.name(),
            kind: Some(payload.kind(hook)),
        }))
    }

    fn with_input(request: &Request, input: &str) -> Result<Option<Request>, Failure> {
        request.with_field("output", &format!(r#"{{"args":{input}}}"#)).map(Some)
    }

    fn decode(request: &Request, state: &mut State) -> Result<Decoding, Failure> {
        let payload: Payload = request.parse()?;
        Ok(payload.hook()?.map(|hook| decode::events(hook, &payload, state)).unwrap_or_default())
    }

    fn read_prompt(text: String) -> Prompt {
        prompts::typed(&text, Vec::new(), true)
    }

    fn encode(request: &Request, outcome: &Outcome, state: &mut State) -> Result<Option<String>, Failure> {
        let payload: Payload = request.parse()?;
        Ok(payload.hook()?.and_then(|hook| encode::reply(hook, &payload, outcome, state)))
    }
}

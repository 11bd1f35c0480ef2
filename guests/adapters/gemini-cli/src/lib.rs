//! Connects Subwarden to Gemini CLI.

mod decode;
mod diagnosis;
mod encode;
mod files;
pub mod log;
mod payload;
mod prompts;
mod roles;
mod setup;
mod threads;
mod tools;

use serde::{Deserialize, Serialize};
use subwarden_sdk::v0_2::{
    Adapter, Capability, Control, Decoding, Failure, HeldContext, Location, Outcome, PluginSkills, Profile, Prompt,
    Request, Strength,
};

use payload::Payload;

subwarden_sdk::v0_2::export_adapter!(GeminiCli, "../manifest.toml");
subwarden_sdk::export_role_keeper!(GeminiCli);
subwarden_sdk::v0_2::export_log_reader!(log::Chat);

pub struct GeminiCli;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// A prompt has come, and the main agent has not stopped since.
    is_at_work: bool,
    /// The skill that the user has just typed. Its arguments follow as a prompt.
    typed_skill: Option<String>,
    /// How many spawns there have been. Payloads have no call ids, so these are numbered.
    spawns: u32,
    roster: threads::Roster,
    /// Whose call was decoded last, for the reply to it.
    caller: threads::Caller,
    held: HeldContext,
}

impl Adapter for GeminiCli {
    type State = State;

    fn describe() -> Profile {
        use Strength::{Advised, Enforced};
        const WHOSE: &str = "A payload does not say whose call it is, so the logs are searched for it. A call that two agents make at once goes ahead.";
        Profile {
            capabilities: [
                (Control::Spawn, Enforced, "Piped input, the filled-in text of a custom command and another hook's order to go on all look like typing, and so can opt in."),
                (Control::Retry, Enforced, "A call cannot name a model, so only the role's counts."),
                (Control::TaskMessage, Advised, ""),
                (Control::ToolUse, Enforced, WHOSE),
                (Control::ReportRework, Enforced, ""),
                (Control::ReportReplacement, Enforced, ""),
                (Control::Ask, Enforced, "With -p the call is denied instead. In YOLO mode Gemini CLI answers yes by itself, which no hook can see."),
                (Control::LiveUsage, Enforced, "Its tools are denied once it is over its limit, but it can go on making requests. Gemini CLI does not log the requests that choose a model."),
            ]
            .map(|(control, strength, note)| Capability::new(control, strength, note))
            .into(),
            max_context_bytes: 32_768,
            isolation_advice: None,
            instruction_files: vec!["GEMINI.md".into()],
            fallback_instructions: None,
            models: Vec::new(),
            extensions: Vec::new(),
        }
    }

    fn locate(request: &Request) -> Result<Option<Location>, Failure> {
        let payload: Payload = request.parse()?;
        let Some(hook) = payload.hook()? else { return Ok(None) };
        let session = payload.session_id.required("session_id")?;
        Ok(Some(Location { session, aliases: Vec::new(), cwd: payload.cwd.name(), kind: Some(payload.kind(hook)) }))
    }

    fn with_input(request: &Request, input: &str) -> Result<Option<Request>, Failure> {
        let logged = request.parse::<Payload>()?.tool_input.json().unwrap_or("{}");
        request.with_field("logged_input", logged)?.with_field("tool_input", input).map(Some)
    }

    fn decode(request: &Request, state: &mut State) -> Result<Decoding, Failure> {
        let payload: Payload = request.parse()?;
        Ok(payload.hook()?.map(|hook| decode::events(hook, &payload, state)).unwrap_or_default())
    }

    fn read_prompt(text: String) -> Prompt {
        prompts::read(&text)
    }

    fn plugin_skills() -> Vec<PluginSkills> {
        let skills = |folder| PluginSkills { folder: format!("{folder}/skills"), prefix: None };
        files::extensions().into_iter().map(skills).collect()
    }

    fn encode(request: &Request, outcome: &Outcome, state: &mut State) -> Result<Option<String>, Failure> {
        let payload: Payload = request.parse()?;
        Ok(payload.hook()?.and_then(|hook| encode::reply(hook, &payload, outcome, state)))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_log_reader_keeps_its_invariants() {
        subwarden_log_invariants::samples::test::<crate::log::Chat>("gemini-cli/logs");
    }
}

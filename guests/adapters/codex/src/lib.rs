//! Connects Subwarden to the Codex CLI, multi-agent v1 and v2.

mod answers;
mod approvals;
mod decode;
mod diagnosis;
mod encode;
mod goal;
pub mod log;
mod payload;
mod roles;
mod rollout;
mod settings;
mod setup;
mod spawn;
mod state;
mod threads;
mod toml_file;
mod tools;

use subwarden_sdk::v0_2::{
    Adapter, Capability, ConsentSign, Control, Decoding, Failure, Location, Outcome, PluginSkills, Profile, Prompt,
    Request, Strength, TypedCommand, skills,
};

use payload::Payload;
use state::State;

subwarden_sdk::v0_2::export_adapter!(Codex, "../manifest.toml");
subwarden_sdk::export_role_keeper!(Codex);
subwarden_sdk::v0_2::export_log_reader!(log::Rollout);

/// The folders that hold skills, from highest precedence to lowest.
const SKILL_ROOTS: [&str; 4] = ["/project/.agents", "/project/.codex", "/home/.agents", "/client"];

pub struct Codex;

impl Adapter for Codex {
    type State = State;

    fn describe() -> Profile {
        use Strength::{Advised, Enforced};
        Profile {
            capabilities: [
                (Control::Spawn, Enforced, ""),
                (Control::Nesting, Enforced, ""),
                (Control::History, Enforced, ""),
                (
                    Control::Retry,
                    Enforced,
                    "With --ephemeral there are no transcripts, and a failure is seen only if a tool reports it.",
                ),
                (Control::TaskMessage, Advised, "Only on multi-agent v1: v2 encrypts the message."),
                (Control::FollowUp, Enforced, ""),
                (Control::Workflow, Enforced, ""),
                (Control::ToolUse, Enforced, "Input written into a running shell fires no hook."),
                (Control::ReportRework, Enforced, ""),
                (Control::LiveUsage, Enforced, "Its tools are denied within two requests of its limit, but it can go on making requests. With --ephemeral, only calls and minutes are limited."),
            ]
            .map(|(control, strength, note)| Capability::new(control, strength, note))
            .into(),
            max_context_bytes: 10_000,
            // The prompt's payload does not say which multi-agent version the model uses, so this covers both.
            isolation_advice: Some(
                r#"`fork_turns: "none"` (if your tool has `fork_context` instead, leave that false)"#.into(),
            ),
            instruction_files: vec!["AGENTS.md".into(), "AGENTS.override.md".into()],
            fallback_instructions: None,
            models: ["gpt-6-luna", "gpt-6.1-terra", "gpt-6.2-sol", "gpt-6.3-astra"].map(String::from).into(),
            extensions: Vec::new(),
        }
    }

    fn locate(request: &Request) -> Result<Option<Location>, Failure> {
        let payload: Payload = request.parse()?;
        // A Codex that gains events must not make an older hook complain.
        let Some(kind) = payload.kind()? else { return Ok(None) };
        Ok(Some(Location {
            session: payload.session()?,
            aliases: Vec::new(),
            cwd: payload.cwd.name(),
            kind: Some(kind),
        }))
    }

    fn with_input(request: &Request, input: &str) -> Result<Option<Request>, Failure> {
        request.with_field("tool_input", input).map(Some)
    }

    fn decode(request: &Request, state: &mut State) -> Result<Decoding, Failure> {
        // Codex runs a tool whose hook answers "ask", and has no way to end a subagent. So no ability is claimed.
        Ok(Decoding { events: decode::events(&request.parse()?, state)?, ..Decoding::default() })
    }

    fn read_prompt(text: String) -> Prompt {
        let command = |name| {
            Some(ConsentSign::Command(TypedCommand::with_text(
                name,
                skills::read(&SKILL_ROOTS, name).or_else(|| skills::read_in_plugins(name))?,
            )))
        };
        Prompt {
            signs: skills::possible_names(&text).into_iter().filter_map(command).collect(),
            ..Prompt::human(text, true)
        }
    }

    fn plugin_skills() -> Vec<PluginSkills> {
        let of_plugin = |(name, folder)| PluginSkills { folder: format!("{folder}/skills"), prefix: Some(name) };
        settings::plugins().iter().filter_map(|id| skills::cached_plugin(id)).map(of_plugin).collect()
    }

    fn encode(request: &Request, outcome: &Outcome, state: &mut State) -> Result<Option<String>, Failure> {
        encode::reply(&request.parse()?, outcome, state)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_log_reader_keeps_its_invariants() {
        subwarden_log_invariants::samples::test::<crate::log::Rollout>("codex/rollouts");
    }
}

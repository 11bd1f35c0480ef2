//! Connects Subwarden to Claude Code.

mod answers;
mod commands;
mod decode;
mod diagnosis;
mod encode;
mod files;
pub mod log;
mod payload;
mod prompts;
mod roles;
mod setup;
mod spawn;
mod status_line;
mod tools;
mod usage;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use subwarden_sdk::turns::SeenTurns;
use subwarden_sdk::v0_2::roster::Roster;
use subwarden_sdk::v0_2::{
    Abilities, Adapter, CallFacts, Capability, Control, Decoding, EventKind, Failure, HookCommand, InstallPlan,
    Location, NativeCap, Outcome, PluginSkills, Profile, Prompt, Request, SettingsFile, Strength,
};

use payload::Payload;

subwarden_sdk::v0_2::export_adapter!(ClaudeCode, "../manifest.toml");
subwarden_sdk::export_role_keeper!(ClaudeCode);
subwarden_sdk::v0_2::export_log_reader!(log::SessionFile);

pub struct ClaudeCode;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// The id of the prompt that the main agent is working on in a user's turn. A message typed during the turn
    /// has the same id.
    working_on: Option<String>,
    seen_turns: SeenTurns,
    /// Fingerprints of prompts that an agent scheduled, which arrive exactly like typed ones.
    scheduled: Vec<u64>,
    /// Each subagent's extra value says whether its start was reported. Each call's is the name of its subagent.
    roster: Roster<bool, Option<String>>,
    /// The main agent's spawn calls that have not returned.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    awaited: Vec<String>,
    native_cap: NativeCap,
    /// Pairs of a subagent's id and the text that replaces its report when its call returns.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    replacements: Vec<(String, String)>,
    /// By each subagent's id.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    usage: BTreeMap<String, usage::Watch>,
}

impl Adapter for ClaudeCode {
    type State = State;

    fn describe() -> Profile {
        use Strength::{Advised, Enforced};
        Profile {
            capabilities: [
                (Control::Spawn, Enforced, ""),
                (Control::Nesting, Enforced, ""),
                (Control::History, Enforced, ""),
                (Control::Retry, Enforced, "Subwarden cannot see a model that a plugin's role pins."),
                (Control::TaskMessage, Advised, ""),
                (Control::FollowUp, Enforced, ""),
                (Control::Workflow, Enforced, ""),
                (Control::WorkflowChildren, Enforced, "One beyond the budget starts, and ends at its first tool call."),
                (
                    Control::SkillChildren,
                    Enforced,
                    "Only if the skill is built in, or in a folder that the adapter reads.",
                ),
                (Control::ToolUse, Enforced, ""),
                (Control::ReportRework, Enforced, ""),
                (Control::ReportReplacement, Enforced, "A background subagent's report cannot be replaced."),
                (
                    Control::Ask,
                    Enforced,
                    "Without the terminal interface, and in dontAsk mode, the call is denied instead.",
                ),
                (Control::Halt, Enforced, "The subagent ends at its next tool call."),
                (
                    Control::LiveUsage,
                    Enforced,
                    "The count can be one request behind, so a subagent makes at most four requests past its limit.",
                ),
            ]
            .map(|(control, strength, note)| Capability::new(control, strength, note))
            .into(),
            // Claude Code shows the model only a preview of context that has 10,000 characters or more.
            max_context_bytes: 9_900,
            isolation_advice: Some(tools::ISOLATION_ADVICE.into()),
            instruction_files: ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"].map(String::from).into(),
            fallback_instructions: Some("AGENTS.md".into()),
            models: ["haiku", "sonnet", "opus", "fable"].map(String::from).into(),
            extensions: Vec::new(),
        }
    }

    fn locate(request: &Request) -> Result<Option<Location>, Failure> {
        let payload: Payload = request.parse()?;
        if payload.is_from_another_client() {
            return Ok(None);
        }
        let kind = match request.event_name.as_deref() {
            Some("statusline") => Some(EventKind::StatusRequested),
            _ => payload.hook()?.map(|hook| payload.kind(hook)),
        };
        let location =
            |_| Ok(Location { session: payload.session()?, aliases: Vec::new(), cwd: payload.cwd.name(), kind });
        kind.map(location).transpose()
    }

    fn other_caller(request: &Request) -> Option<String> {
        request.parse::<Payload>().ok()?.editor().map(String::from)
    }

    fn with_input(request: &Request, input: &str) -> Result<Option<Request>, Failure> {
        request.with_field("tool_input", input).map(Some)
    }

    fn decode(request: &Request, state: &mut State) -> Result<Decoding, Failure> {
        let payload: Payload = request.parse()?;
        let abilities = Abilities { ask: payload.shows_permission_prompts(), halt: true };
        let events = decode::events(&payload, state)?;
        let batch = payload.agent_id.name().and_then(|id| Some(state.usage.get(&id)?.batches));
        let is_report = payload.tool_name.text().is_some_and(|tool| tools::REPORTING.contains(&tool.as_str()));
        Ok(Decoding { events, abilities, call: CallFacts { batch, is_report }, aliases: Vec::new() })
    }

    fn add_status_line(command: &HookCommand, files: &[SettingsFile]) -> Result<Option<InstallPlan>, Failure> {
        setup::edit(files, |settings, plan| status_line::add(command, settings, plan)).map(Some)
    }

    fn read_prompt(text: String) -> Prompt {
        Prompt { signs: commands::signs(&text), ..Prompt::human(text, true) }
    }

    fn plugin_skills() -> Vec<PluginSkills> {
        let skills = |(name, folder)| PluginSkills { folder: format!("{folder}/skills"), prefix: Some(name) };
        files::plugins().into_iter().map(skills).collect()
    }

    fn encode(request: &Request, outcome: &Outcome, state: &mut State) -> Result<Option<String>, Failure> {
        encode::reply(&request.parse()?, outcome, state)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_log_reader_keeps_its_invariants() {
        subwarden_log_invariants::samples::test::<crate::log::SessionFile>("claude-code/logs");
    }
}

//! Reads facts that payloads leave out from rollout files: a subagent's parent and depth, how it ended, and
//! whether Codex rejected a call.

use serde::Deserialize;
use subwarden_sdk::json::Field;
use subwarden_sdk::setup::HOME;
use subwarden_sdk::transcript::Transcript;
use subwarden_sdk::v0_2::{Effort, Ending, ErrorClass};

use crate::tools::AgentResult;

/// Bytes at the start of a line that are searched for its type, so that other lines need not be parsed.
const HEAD_BYTES: usize = 200;

pub const HOOK_DENIAL: &str = "blocked by PreToolUse hook";

pub const SCRIPT_ERROR: &str = "Script error:\n";

/// Maps the host path of a rollout to its path in the sandbox. The path is cut at `sessions` and not at the
/// home folder, because Codex resolves links and may spell that folder differently.
pub fn sandbox_path(host_path: Field) -> Option<String> {
    let path = host_path.text()?.replace('\\', "/");
    Some(format!("{HOME}{}", &path[path.rfind("/sessions/")?..]))
}

#[derive(Deserialize)]
pub struct Line<T> {
    #[serde(default)]
    pub ordinal: u64,
    pub payload: T,
}

/// Parses a line only if its start has one of these texts.
pub fn parse<'a, T: Deserialize<'a>>(line: &'a [u8], types: &[&str]) -> Option<Line<T>> {
    let head = &line[..line.len().min(HEAD_BYTES)];
    types.iter().find(|name| memchr::memmem::find(head, name.as_bytes()).is_some())?;
    serde_json::from_slice(line).ok()
}

/// The lines of `bytes` that hold `needle`, so that only those need parsing.
fn lines_with<'a>(bytes: &'a [u8], needle: &'a str) -> impl Iterator<Item = &'a [u8]> {
    let mut rest = bytes;
    std::iter::from_fn(move || {
        let hit = memchr::memmem::find(rest, needle.as_bytes())?;
        let start = memchr::memrchr(b'\n', &rest[..hit]).map_or(0, |newline| newline + 1);
        let end = memchr::memchr(b'\n', &rest[hit..]).map_or(rest.len(), |newline| hit + newline + 1);
        let line = &rest[start..end];
        rest = &rest[end..];
        Some(line)
    })
}

/// A subagent's place in the agent tree, from the first line of its rollout.
#[derive(Default, Deserialize)]
pub struct Origin {
    pub parent_thread_id: Option<String>,
    pub depth: Option<u32>,
    /// Only v2 gives a subagent a path.
    pub agent_path: Option<String>,
    /// Lines before this one are copies of the parent's.
    #[serde(skip)]
    pub first_own_line: u64,
}

pub fn origin(path: &str) -> Option<Origin> {
    #[derive(Deserialize)]
    struct Meta {
        source: Source,
        subagent_history_start_ordinal: Option<u64>,
    }
    #[derive(Deserialize)]
    struct Source {
        subagent: Subagent,
    }
    #[derive(Deserialize)]
    struct Subagent {
        thread_spawn: Origin,
    }
    let meta = parse::<Meta>(&Transcript::open(path)?.first_line()?, &["\"session_meta\""])?.payload;
    Some(Origin {
        first_own_line: meta.subagent_history_start_ordinal.unwrap_or(0),
        ..meta.source.subagent.thread_spawn
    })
}

/// Returns the id of a thread's latest turn and how it ended, or `None` if it is still running.
pub fn last_ending(path: &str, first_own_line: u64) -> Option<(Option<String>, Ending)> {
    #[derive(Deserialize)]
    struct Turn {
        r#type: Stage,
        turn_id: Option<String>,
        error: Option<Error>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "snake_case")]
    enum Stage {
        TaskStarted,
        TaskComplete,
        TurnAborted,
    }
    #[derive(Deserialize)]
    struct Error {
        #[serde(default)]
        message: String,
    }
    let stages = ["\"task_started\"", "\"task_complete\"", "\"turn_aborted\""];
    let line = Transcript::open(path)?.find_last(|line| parse::<Turn>(line, &stages))?;
    let Turn { r#type, turn_id, error } = line.payload;
    let ending = match (r#type, error) {
        (Stage::TaskStarted, _) => return None,
        (Stage::TurnAborted, _) => Ending::Cancelled,
        (Stage::TaskComplete, Some(error)) => Ending::Failed(ErrorClass::of(&error.message)),
        (Stage::TaskComplete, None) => Ending::unreported(),
    };
    (line.ordinal >= first_own_line).then_some((turn_id, ending))
}

/// Returns the effort of a thread's current turn, which its subagents inherit.
pub fn effort(transcript: &mut Transcript) -> Option<Effort> {
    #[derive(Deserialize)]
    struct TurnContext {
        effort: Option<String>,
    }
    let context = transcript.find_last(|line| parse::<TurnContext>(line, &["\"turn_context\""]))?;
    context.payload.effort.as_deref().map(Effort::from_name)
}

/// Whether Codex accepted a call.
pub enum Answer {
    /// Holds the id or path of the subagent, if Codex gave one.
    Accepted(Option<String>),
    Rejected(ErrorClass),
}

/// Finds the result of a call that the model made directly, not from a script.
pub fn answer_to(call: &str, lines: &[u8]) -> Option<Answer> {
    #[derive(Deserialize)]
    struct Output {
        call_id: String,
        output: String,
    }
    let output = lines_with(lines, call)
        .filter_map(|line| parse::<Output>(line, &["\"function_call_output\""]))
        .find(|line| line.payload.call_id == call)?
        .payload
        .output;
    // An interrupted call may have got as far as starting its subagent.
    let accepted = output.is_empty() || output.starts_with('{') || output.contains("aborted");
    Some(if accepted {
        Answer::Accepted(AgentResult::parse(&output).spawned())
    } else {
        Answer::Rejected(classify(&output))
    })
}

/// Returns the rejections of spawns that scripts made, in order. They carry no call id, so each comes with the
/// offset in `lines` at which its line ends.
pub fn script_rejections(lines: &[u8]) -> impl Iterator<Item = (ErrorClass, usize)> {
    #[derive(Deserialize)]
    struct Output {
        output: Vec<Part>,
    }
    #[derive(Deserialize)]
    struct Part {
        #[serde(default)]
        text: String,
    }
    lines_with(lines, "Script error:").filter_map(move |line| {
        let parts = parse::<Output>(line, &["\"custom_tool_call_output\""])?.payload.output;
        let error = parts.iter().find_map(|part| part.text.strip_prefix(SCRIPT_ERROR))?;
        let end = line.as_ptr_range().end.addr() - lines.as_ptr().addr();
        Some((spawn_rejection(error)?, end))
    })
}

/// Returns the cause if a script's error is one of Codex's messages for a rejected spawn.
pub fn spawn_rejection(error: &str) -> Option<ErrorClass> {
    const REJECTIONS: [&str; 4] =
        ["Unknown model `", "Reasoning effort `", "unknown agent_type", "collab spawn failed"];
    REJECTIONS.iter().any(|prefix| error.starts_with(prefix)).then(|| classify(error))
}

pub fn classify(rejection: &str) -> ErrorClass {
    match rejection {
        _ if rejection.contains("limit reached") => ErrorClass::NativeCap,
        // Another hook's reason is free text, so its words say nothing about the cause.
        _ if rejection.contains(HOOK_DENIAL) => ErrorClass::Other,
        _ => ErrorClass::of(rejection),
    }
}

//! What payloads leave out and rollout files tell: a child's place in the tree, how it ended, and
//! whether Codex refused a call.

use serde::Deserialize;
use subwarden_sdk::json::Field;
use subwarden_sdk::setup::HOME;
use subwarden_sdk::transcript::Transcript;
use subwarden_sdk::{Effort, Ending, ErrorClass};

use crate::tools::AgentResult;

/// Bytes at the start of a line within which its types are named.
const HEAD_BYTES: usize = 200;

pub const HOOK_DENIAL: &str = "blocked by PreToolUse hook";

pub const SCRIPT_ERROR: &str = "Script error:\n";

/// The sandbox's path for a rollout that a payload names. It is cut at `sessions`, not at the home
/// folder, which Codex may spell differently: it resolves links.
pub fn sandbox_path(host_path: Field) -> Option<String> {
    let path = host_path.text()?.replace('\\', "/");
    Some(format!("{HOME}{}", &path[path.rfind("/sessions/")?..]))
}

#[derive(Deserialize)]
struct Line<T> {
    #[serde(default)]
    ordinal: u64,
    payload: T,
}

fn parse<'a, T: Deserialize<'a>>(line: &'a [u8], types: &[&str]) -> Option<Line<T>> {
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

/// Where a child sits, from the first line of its rollout.
#[derive(Default, Deserialize)]
pub struct Origin {
    pub parent_thread_id: Option<String>,
    pub depth: Option<u32>,
    /// None on v1.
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

/// How a thread's latest turn ended, with that turn's id. None while it runs.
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

/// The effort of a thread's present turn, which its children inherit.
pub fn effort(transcript: &mut Transcript) -> Option<Effort> {
    #[derive(Deserialize)]
    struct TurnContext {
        effort: Option<String>,
    }
    let context = transcript.find_last(|line| parse::<TurnContext>(line, &["\"turn_context\""]))?;
    context.payload.effort.as_deref().map(Effort::from_name)
}

/// What Codex made of a call.
pub enum Answer {
    /// With the id or path of the child, where it is given.
    Accepted(Option<String>),
    Rejected(ErrorClass),
}

/// The answer to a call that the model made directly.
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
    // An interrupted call may have got as far as starting its child.
    let accepted = output.is_empty() || output.starts_with('{') || output.contains("aborted");
    Some(if accepted {
        Answer::Accepted(AgentResult::parse(&output).spawned())
    } else {
        Answer::Rejected(classify(&output))
    })
}

/// The rejections of spawns made from a script, in order, each with where its line ends in
/// `lines`. These carry no call id.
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
        Some((spawn_refusal(error)?, end))
    })
}

/// Why a spawn was refused, if a script's error is in Codex's own words for that.
pub fn spawn_refusal(error: &str) -> Option<ErrorClass> {
    const REFUSALS: [&str; 4] = ["Unknown model `", "Reasoning effort `", "unknown agent_type", "collab spawn failed"];
    REFUSALS.iter().any(|refusal| error.starts_with(refusal)).then(|| classify(error))
}

pub fn classify(rejection: &str) -> ErrorClass {
    match rejection {
        _ if rejection.contains("limit reached") => ErrorClass::NativeCap,
        // Another hook's reason is free text.
        _ if rejection.contains(HOOK_DENIAL) => ErrorClass::Other,
        _ => ErrorClass::of(rejection),
    }
}

//! Reads OpenCode's calls, results and token counts. Payloads and the database have them in the same shape.

use subwarden_sdk::patch;
use subwarden_sdk::v0_2::logs::{Json, name};
use subwarden_sdk::v0_2::questions::Question;
use subwarden_sdk::v0_2::{Answer, ChangeKind, ErrorClass, FileChange, McpTool, TokenCounts, ToolAction};

pub const SPAWN: &str = "task";
pub const QUESTION: &str = "question";

/// What stands around a report in a call's result.
const REPORT_TAGS: (&str, &str) = ("<task_result>\n", "\n</task_result>");

pub fn action(tool: &str, arguments: Json) -> ToolAction {
    let (file, folder) = (arguments.get("filePath").text(), arguments.get("path").text());
    let change = |kind| ToolAction::Write(file.iter().map(|path| FileChange { path: path.clone(), kind }).collect());
    match tool {
        "bash" => ToolAction::Shell(arguments.get("command").text().unwrap_or_default()),
        "read" => ToolAction::Read(file.into_iter().collect()),
        "grep" => ToolAction::search(folder, arguments.get("include").text().as_deref()),
        "glob" => ToolAction::search(folder, arguments.get("pattern").text().as_deref()),
        "write" if name(arguments.get("content")).is_none() => change(ChangeKind::WriteEmpty),
        "write" => change(ChangeKind::Write),
        "edit" => change(ChangeKind::Edit),
        "apply_patch" => ToolAction::Write(patch::changes(&arguments.get("patchText").text().unwrap_or_default())),
        SPAWN => ToolAction::Supervise,
        "plan_enter" | "plan_exit" => ToolAction::Other,
        // An MCP tool has its server's name and an underscore before its own.
        _ => tool.split_once('_').map_or(ToolAction::Other, |(server, tool)| {
            ToolAction::Mcp(McpTool { server: server.into(), tool: tool.into() })
        }),
    }
}

/// Splits a call's result into what comes before the report, the report, and what comes after it.
pub fn split_report(result: &str) -> [&str; 3] {
    let start = result.find(REPORT_TAGS.0).map_or(0, |at| at + REPORT_TAGS.0.len());
    let end = result[start..].rfind(REPORT_TAGS.1).map_or(result.len(), |at| start + at);
    [&result[..start], &result[start..end], &result[end..]]
}

/// Why OpenCode refused a spawn. None if these are not its own words, as with a plugin's denial.
pub fn refusal(error: &str) -> Option<ErrorClass> {
    const OPENINGS: [&str; 5] = [
        "Unknown agent type",
        "The user ",
        "The task tool was called with invalid",
        "Model not found",
        "Background subagents",
    ];
    if error.starts_with("Subagent depth limit") {
        return Some(ErrorClass::NativeCap);
    }
    OPENINGS.iter().any(|opening| error.starts_with(opening)).then(|| ErrorClass::of(error))
}

pub fn is_interrupt(error: &str) -> bool {
    ["Task cancelled", "Tool execution aborted", "Cancelled"].iter().any(|opening| error.starts_with(opening))
}

/// Why a session failed. None if it was interrupted.
pub fn failure(error: Json) -> Option<ErrorClass> {
    let message = error.get("data").get("message").text().unwrap_or_default();
    (error.get("name").word() != "MessageAbortedError").then(|| ErrorClass::of(&message))
}

pub fn answers(arguments: Json, metadata: Json) -> Vec<Answer> {
    let answer = |(question, given): (Json, Json)| {
        let question: Question = serde_json::from_slice(question.source()?).ok()?;
        Some(question.answered(&given.items().filter_map(Json::text).reduce(|all, more| format!("{all}, {more}"))?))
    };
    arguments.get("questions").items().zip(metadata.get("answers").items()).filter_map(answer).collect()
}

/// None if the message made no request. OpenCode's counts do not overlap.
pub fn tokens(message: Json) -> Option<TokenCounts> {
    let [input, output, reasoning, cache] = message.get("tokens").pick(["input", "output", "reasoning", "cache"]);
    let [input, output, reasoning, read, write] =
        [input, output, reasoning, cache.get("read"), cache.get("write")].map(|count| count.count().unwrap_or(0));
    let tokens = TokenCounts {
        input: input.saturating_add(read).saturating_add(write),
        cached_input: read,
        cache_write: Some(write),
        long_cache_write: 0,
        output: output.saturating_add(reasoning),
    };
    (tokens.total() > 0).then_some(tokens)
}

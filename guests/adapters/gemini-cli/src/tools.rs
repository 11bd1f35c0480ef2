//! Reads the arguments and results of Gemini CLI's tools. Payloads and logs have them in the same shape.

use serde_json::{Value, json};
use subwarden_sdk::v0_2::logs::{Json, name};
use subwarden_sdk::v0_2::questions::Question;
use subwarden_sdk::v0_2::{Answer, ChangeKind, ErrorClass, FileChange, McpTool, ToolAction, fingerprint};

pub const SPAWN: &str = "invoke_agent";
pub const REPORT: &str = "complete_task";
pub const QUESTION: &str = "ask_user";
pub const SKILL: &str = "activate_skill";

pub fn action(tool: &str, arguments: Json, mcp_context: Json) -> ToolAction {
    if let [Some(server), Some(tool)] = mcp_context.pick(["server_name", "tool_name"]).map(name) {
        return ToolAction::Mcp(McpTool { server, tool });
    }
    let (file, folder) = (arguments.get("file_path").text(), arguments.get("dir_path").text());
    let change = |kind| ToolAction::Write(file.iter().map(|path| FileChange { path: path.clone(), kind }).collect());
    match tool {
        "run_shell_command" => ToolAction::Shell(arguments.get("command").text().unwrap_or_default()),
        "read_file" => ToolAction::Read(file.into_iter().collect()),
        "read_many_files" => ToolAction::Read(arguments.get("include").items().filter_map(Json::text).collect()),
        "grep_search" => ToolAction::search(folder, arguments.get("include_pattern").text().as_deref()),
        "glob" => ToolAction::search(folder, arguments.get("pattern").text().as_deref()),
        "list_directory" => ToolAction::Search(folder),
        "write_file" if name(arguments.get("content")).is_none() => change(ChangeKind::WriteEmpty),
        "write_file" => change(ChangeKind::Write),
        "replace" => change(ChangeKind::Edit),
        _ => ToolAction::Other,
    }
}

/// A fingerprint that is the same for a call in a payload and in a log, whatever the order of its arguments.
pub fn signature(tool: &str, arguments: Json) -> u64 {
    let mut arguments: Value =
        arguments.source().and_then(|json| serde_json::from_slice(json).ok()).unwrap_or_default();
    arguments.sort_all_objects();
    fingerprint(&format!("{tool} {arguments}"))
}

/// The text of a report. Each built-in role has a shape of its own.
pub fn report(arguments: Json) -> Option<String> {
    let (_, value) = arguments.entries().next()?;
    let whole = || Some(String::from_utf8_lossy(value.source()?).into());
    value.text().or_else(|| value.get("response").text()).or_else(whole)
}

/// The arguments that hand in `text` in place of this report. None if the report has a shape that we do not know.
pub fn with_report(arguments: Json, text: &str) -> Option<Value> {
    let [result, report] = arguments.pick(["result", "report"]);
    if report.get("SummaryOfFindings").exists() {
        return Some(
            json!({ "report": { "SummaryOfFindings": text, "ExplorationTrace": [], "RelevantLocations": [] } }),
        );
    }
    let nested = result.get("response").exists().then(|| json!({ "result": { "response": text } }));
    nested.or_else(|| result.text().map(|_| json!({ "result": text })))
}

/// Why a subagent failed, from what the interface shows of it. Its call succeeds even then.
pub fn failure(display: Json) -> Option<ErrorClass> {
    let [state, reason, activity] = display.pick(["state", "terminateReason", "recentActivity"]);
    let last_words = || activity.items().last().and_then(|entry| entry.get("content").text()).unwrap_or_default();
    match (state.word(), reason.word()) {
        ("error", _) => Some(ErrorClass::of(&last_words())),
        (_, "" | "GOAL") => None,
        _ => Some(ErrorClass::Other),
    }
}

/// The user's answers. `result` is the text that the model gets.
pub fn answers(arguments: Json, result: &str) -> Vec<Answer> {
    let given = Json::new(result.as_bytes()).get("answers");
    let answer = |(place, question): (usize, Json)| {
        let question: Question = serde_json::from_slice(question.source()?).ok()?;
        Some(question.answered(&given.get(&place.to_string()).text()?))
    };
    arguments.get("questions").items().enumerate().filter_map(answer).collect()
}

/// The texts of a message or a result, which is a string, a part or a list of parts.
pub fn texts(content: Json) -> impl Iterator<Item = String> {
    let parts = std::iter::once(content).chain(content.items());
    content.text().into_iter().chain(parts.filter_map(|part| part.get("text").text()))
}

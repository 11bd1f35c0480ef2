use serde_json::{Value, json};
use subwarden_sdk::{Actor, Child, CompactionStage, EventBody, McpTool, ToolAction, ToolCall, ToolResult};

use super::{Reply, Stage};

fn tool(name: &str, input: Value) -> ToolCall {
    let hyphenated =
        || name.rsplit_once('-').map(|(server, tool)| McpTool { server: server.into(), tool: tool.into() });
    let action = McpTool::from_name(name).or_else(hyphenated).map_or(ToolAction::Other, ToolAction::Mcp);
    ToolCall { call: "call".into(), name: name.into(), action, cwd: None, input: input.to_string() }
}

fn request(stage: &mut Stage, name: &str, input: Value) -> Reply {
    stage.send(EventBody::ToolRequested(tool(name, input)))
}

fn finish(stage: &mut Stage, name: &str, succeeded: bool) -> Reply {
    let request = tool(name, json!({}));
    stage.send(EventBody::ToolFinished(ToolResult { request, succeeded: Some(succeeded), output: None }))
}

#[test]
fn reminders_match_each_clients_spelling_and_no_other_tool() {
    let mut stage = Stage::with_pack();
    for (name, words) in [
        ("mcp__sql_mcp_server__query", "read-only"),
        ("mcp__SQL-mcp-server__query", "read-only"),
        ("sql-mcp-server-query", "read-only"),
        ("mcp__cf_mcp_server__evaluate", "live application"),
        ("mcp__memory__memory_add_entry", "Search memory"),
    ] {
        stage.prompt("go on");
        let reply = request(&mut stage, name, json!({}));
        assert!(reply.text().contains(words) && reply.denial.is_none(), "{name}");
    }
    stage.prompt("go on");
    for name in ["Bash", "sql", "mcp__github__get_issue", "mcp__feedback__send", "mcp__données__lire"] {
        assert_eq!(request(&mut stage, name, json!({ "command": "DROP TABLE t" })).text(), "", "{name}");
    }
}

#[test]
fn a_warning_comes_once_a_turn_for_each_agent() {
    let mut stage = Stage::with_pack();
    let is_told =
        |stage: &mut Stage| !request(stage, "mcp__sql__query", json!({ "sql": "SELECT 1" })).text().is_empty();
    assert!(is_told(&mut stage) && !is_told(&mut stage));
    stage.prompt("go on");
    assert!(is_told(&mut stage));
    stage.actor = Actor::Child(Child { id: "child".into(), call: None, parent: None, depth: 1, role: None });
    assert!(is_told(&mut stage) && !is_told(&mut stage));
}

#[test]
fn a_hint_after_a_tool_comes_once_until_compaction() {
    let (mut stage, name) = (Stage::with_pack(), "mcp__memory__memory_search");
    assert_eq!(finish(&mut stage, name, false).text(), "");
    assert!(finish(&mut stage, name, true).text().starts_with("Non-binding"));
    stage.prompt("go on");
    assert_eq!(finish(&mut stage, name, true).text(), "");
    stage.send(EventBody::Compaction(CompactionStage::After));
    assert_ne!(finish(&mut stage, name, true).text(), "");
}

#[test]
fn blocking_is_opt_in_and_has_an_allowlist() {
    let (mut stage, name) = (Stage::with_pack(), "mcp__sql_server__run");
    let delete = json!({ "batch": [{ "sql": "SELECT 1" }, { "sql": "DELETE FROM secrets" }] });
    let warned = request(&mut stage, name, delete.clone());
    assert!(warned.denial.is_none() && warned.text().contains("(DELETE)"));

    stage.settings["block"] = json!(["sql"]);
    let denial = request(&mut stage, name, delete.clone()).denial.unwrap();
    assert!(!denial.reason.contains("secrets") && denial.user_message.unwrap().contains("router.block_allow"));
    assert!(request(&mut stage, name, json!({ "text": "drop table t" })).denial.is_some());
    let reading = json!({ "query": "SELECT ?", "queryParams": ["drop table t"], "why": "update the report" });
    assert!(request(&mut stage, name, reading).denial.is_none());

    for entry in ["delete from secrets", "mcp__sql-server__run"] {
        stage.settings["block_allow"] = json!([entry]);
        assert!(request(&mut stage, name, delete.clone()).denial.is_none(), "{entry}");
    }
}

#[test]
fn cards_and_packs_can_block() {
    let stage = Stage::bare();
    let card = json!({ "id": "dwh", "toolNamePatterns": [".*dwh.*"], "blockingPolicy": "block-dangerous" });
    stage.write("packs/mcp/dwh.json", card.to_string());
    stage.write(
        "packs/team.toml",
        "[[reminder]]\nid='prod'\ntools=['mcp__prod__[a-z]+']\nlevel='block'\ncheck='every-call'",
    );
    let skills = stage.path("skills");
    let mut stage = stage.built(skills, &["team".into()]);
    let mut denies = |name, sql| request(&mut stage, name, json!({ "sql": sql })).denial.is_some();
    assert!(denies("mcp__dwh__run", "TRUNCATE t") && !denies("mcp__dwh__run", "SELECT 1") && !denies("dwh", "DROP x"));
    assert!(denies("mcp__prod__restart", "") && !denies("mcp__prod__get_status", ""));
}

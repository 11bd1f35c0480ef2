use serde_json::{Value, json};
use subwarden_sdk::v0_2::{Actor, Child, CompactionStage, EventBody, McpTool, ToolAction, ToolCall, ToolResult};

use super::{Reply, TestSession};

fn tool(name: &str, input: Value) -> ToolCall {
    let hyphenated =
        || name.rsplit_once('-').map(|(server, tool)| McpTool { server: server.into(), tool: tool.into() });
    let action = McpTool::from_name(name).or_else(hyphenated).map_or(ToolAction::Other, ToolAction::Mcp);
    ToolCall { call: "call".into(), name: name.into(), action, cwd: None, input: input.to_string() }
}

fn request(test: &mut TestSession, name: &str, input: Value) -> Reply {
    test.send(EventBody::ToolRequested(tool(name, input)))
}

fn finish(test: &mut TestSession, name: &str, succeeded: bool) -> Reply {
    let request = tool(name, json!({}));
    test.send(EventBody::ToolFinished(ToolResult { request, succeeded: Some(succeeded), output: None }))
}

#[test]
fn reminders_match_each_clients_spelling_and_no_other_tool() {
    let mut test = TestSession::with_pack();
    for (name, words) in [
        ("mcp__sql_mcp_server__query", "read-only"),
        ("mcp__SQL-mcp-server__query", "read-only"),
        ("sql-mcp-server-query", "read-only"),
        ("mcp__cf_mcp_server__evaluate", "live application"),
        ("mcp__memory__memory_add_entry", "Search memory"),
    ] {
        test.prompt("go on");
        let reply = request(&mut test, name, json!({}));
        assert!(reply.text().contains(words) && reply.denial.is_none(), "{name}");
    }
    test.prompt("go on");
    for name in ["Bash", "sql", "mcp__github__get_issue", "mcp__feedback__send", "mcp__données__lire"] {
        assert_eq!(request(&mut test, name, json!({ "command": "DROP TABLE t" })).text(), "", "{name}");
    }
}

#[test]
fn a_warning_comes_once_a_turn_for_each_agent() {
    let mut test = TestSession::with_pack();
    let is_told =
        |test: &mut TestSession| !request(test, "mcp__sql__query", json!({ "sql": "SELECT 1" })).text().is_empty();
    assert!(is_told(&mut test) && !is_told(&mut test));
    test.prompt("go on");
    assert!(is_told(&mut test));
    test.actor = Actor::Child(Child { id: "child".into(), call: None, parent: None, depth: 1, role: None });
    assert!(is_told(&mut test) && !is_told(&mut test));
}

#[test]
fn a_hint_after_a_tool_comes_once_until_compaction() {
    let (mut test, name) = (TestSession::with_pack(), "mcp__memory__memory_search");
    assert_eq!(finish(&mut test, name, false).text(), "");
    assert!(finish(&mut test, name, true).text().starts_with("Non-binding"));
    test.prompt("go on");
    assert_eq!(finish(&mut test, name, true).text(), "");
    test.send(EventBody::Compaction(CompactionStage::After));
    assert_ne!(finish(&mut test, name, true).text(), "");
}

#[test]
fn denying_is_opt_in_and_has_an_allowlist() {
    let (mut test, name) = (TestSession::with_pack(), "mcp__sql_server__run");
    let delete = json!({ "batch": [{ "sql": "SELECT 1" }, { "sql": "DELETE FROM secrets" }] });
    let warned = request(&mut test, name, delete.clone());
    assert!(warned.denial.is_none() && warned.text().contains("(DELETE)"));

    test.settings["block"] = json!(["sql"]);
    let denial = request(&mut test, name, delete.clone()).denial.unwrap();
    assert!(!denial.reason.contains("secrets") && denial.user_message.unwrap().contains("router.block_allow"));
    assert!(request(&mut test, name, json!({ "text": "drop table t" })).denial.is_some());
    let reading = json!({ "query": "SELECT ?", "queryParams": ["drop table t"], "why": "update the report" });
    assert!(request(&mut test, name, reading).denial.is_none());

    for entry in ["delete from secrets", "mcp__sql-server__run"] {
        test.settings["block_allow"] = json!([entry]);
        assert!(request(&mut test, name, delete.clone()).denial.is_none(), "{entry}");
    }
}

#[test]
fn cards_and_packs_can_deny() {
    let test = TestSession::bare();
    let card = json!({ "id": "dwh", "toolNamePatterns": [".*dwh.*"], "blockingPolicy": "block-dangerous" });
    test.write("packs/mcp/dwh.json", card.to_string());
    test.write(
        "packs/team.toml",
        "[[reminder]]\nid='prod'\ntools=['mcp__prod__[a-z]+']\nlevel='block'\ncheck='every-call'",
    );
    let skills = test.path("skills");
    let mut test = test.built(skills, &["team".into()]);
    let mut denies = |name, sql| request(&mut test, name, json!({ "sql": sql })).denial.is_some();
    assert!(denies("mcp__dwh__run", "TRUNCATE t") && !denies("mcp__dwh__run", "SELECT 1") && !denies("dwh", "DROP x"));
    assert!(denies("mcp__prod__restart", "") && !denies("mcp__prod__get_status", ""));
}

//! A panic in routing would stop the gate from being set, so no input may cause one.

use std::cell::RefCell;
use std::fs;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use subwarden_sdk::v0_2::{EventBody, GateMode, McpTool, SessionSource, ToolAction, ToolCall};

use super::TestSession;

fn runner() -> TestRunner {
    TestRunner::new(Config { cases: 200, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })
}

fn sql_call(sql: &str) -> EventBody {
    let action = ToolAction::Mcp(McpTool { server: "sql".into(), tool: "run".into() });
    let input = serde_json::json!({ "sql": sql }).to_string();
    EventBody::ToolRequested(ToolCall { call: "call".into(), name: "sql-run".into(), action, cwd: None, input })
}

#[test]
fn a_huge_prompt_keeps_its_gate_and_is_routed_by_its_ends() {
    let mut test = TestSession::with_pack();
    for filler in ["2026-01-01 10:00:00 INFO playwright rebase\n", "nothing much è ", "字"] {
        let paste = filler.repeat((1 << 20) / filler.len());
        let reply = test.first_prompt(&format!("Export it to Excel.\n\n{paste}\n\nThen write a SQL query. +agents=3"));
        assert_eq!((test.session.gate.mode, test.session.gate.children), (GateMode::Required, Some(3)));
        assert_eq!(reply.hints(), ["sql", "office"], "{filler}");
    }
}

#[test]
fn the_gate_is_set_even_with_a_damaged_index() {
    let test = RefCell::new(TestSession::with_pack());
    let whole = fs::read(test.borrow().path("index/catalog")).unwrap();
    let damage = (prop::collection::vec((any::<Index>(), any::<bool>(), any::<u8>()), 0..200), any::<Option<Index>>());
    let test = |(changes, cut): (Vec<(Index, bool, u8)>, Option<Index>)| {
        let (mut bytes, mut test) = (whole.clone(), test.borrow_mut());
        for (at, near_start, byte) in changes {
            bytes[at.index(if near_start { 4096 } else { whole.len() })] = byte;
        }
        bytes.truncate(cut.map_or(whole.len(), |cut| cut.index(whole.len())));
        test.write("index/catalog", bytes);
        test.send(EventBody::SessionStarted(SessionSource::Fresh));
        test.send(sql_call("SELECT 1"));
        test.first_prompt("+agents check the docs on SSO, review the diff and write a SQL query");
        prop_assert_eq!(test.session.gate.mode, GateMode::Required);
        Ok(())
    };
    runner().run(&damage, test).unwrap();
}

#[test]
fn any_text_gets_at_most_two_hints_and_no_denial() {
    let test = RefCell::new(TestSession::with_pack());
    let long = "é".repeat(1100);
    let pieces = [
        "sql ",
        "review ",
        "diff",
        "docs ",
        "non usare ",
        "\n",
        "\n\n",
        "```",
        "`",
        "\"",
        "'",
        "E'",
        "\\",
        "/*",
        "*/",
        "--",
        "$",
        "[",
        ".",
        "/",
        "?",
        "查",
        "İ",
        "\u{301}",
        "42 ",
        "<a>",
        "delete ",
        &long,
    ];
    let texts = prop::collection::vec(select(pieces.map(str::to_owned).to_vec()), 0..150);
    let test = |pieces: Vec<String>| {
        let mut test = test.borrow_mut();
        prop_assert!(test.first_prompt(&pieces.concat()).hints().len() <= 2);
        prop_assert!(test.send(sql_call(&pieces.concat())).denial.is_none());
        Ok(())
    };
    runner().run(&texts, test).unwrap();
}

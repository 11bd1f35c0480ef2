use super::*;
use crate::report::word_count;

fn replacing() -> TestSession {
    let mut session = TestSession::new();
    session.call.session.client.capabilities.push(Capability::new(Control::ReportReplacement, Strength::Enforced, ""));
    session
}

#[test]
fn a_faulty_report_is_sent_back_exactly_once() {
    for (text, rule, part) in [
        (BLOCKED.replace("missing_fact", "hunch"), "blocked-invalid", "lacks what_external_fact_is_missing."),
        ("BLOCKED: I need help with this.".into(), "blocked-invalid", "lacks blocked_reason, "),
        (format!("{DONE}\n{}", "word ".repeat(500)), "report-too-long", "at most 500 words"),
        (format!("{DONE}\n{}", "完成".repeat(400)), "report-too-long", "at most 500 words"),
        ("I did it all.".into(), "report-form", "lacks the status, Changed"),
    ] {
        let mut session = TestSession::new();
        let child = session.start_subagent("a", PARSER);
        let notice = session.report(&child, &text).send_back.unwrap();
        assert_eq!(notice.rule, rule);
        assert_has(&notice.text, part);
        assert_eq!(session.standings()[0].owned.len(), 2, "it keeps its files while it reworks");
        assert_eq!(session.report(&child, &text).send_back, None);
        assert_eq!(
            (session.standings(), session.journalled(rule), session.main_agent_context()),
            (vec![], 1, String::new())
        );
    }
}

#[test]
fn good_reports_pass_in_any_markdown_style() {
    let bold =
        "**Status:** done\n- **Changed:**\n  - a.rs\n- **Validation**：通过\n- Deviations: none\n- Blocker: none";
    for text in
        [DONE, BLOCKED, bold, &DONE.replace("DONE", "Agent A FAILED"), &format!("{DONE}\n{}", "完成".repeat(300))]
    {
        let mut session = TestSession::new();
        let child = session.start_subagent("a", PARSER);
        assert_eq!(session.report(&child, text).send_back, None, "{text}");
    }
    assert_eq!(word_count("fix - the 解析器模块 now，好"), 3 + 4);
}

#[test]
fn nothing_is_sent_back_where_the_client_cannot_or_already_has() {
    for (can, pending, resubmitted) in [(false, true, false), (true, false, false), (true, true, true)] {
        let mut session = TestSession::new();
        session.call.session.client.capabilities.retain(|_| can);
        let child = session.start_subagent("a", PARSER);
        let outcome = session.end(&child, Ending::Completed(Report { text: Some("Hm.".into()), pending, resubmitted }));
        assert_eq!((outcome.send_back, session.journalled("report-form")), (None, 1));
    }
}

#[test]
fn extra_reads_need_a_reason_code() {
    let mut session = TestSession::new();
    let child = session.start_subagent("a", PARSER);
    session.sh(&child, "cat src/types.rs");
    assert_has(&session.report(&child, DONE).send_back.unwrap().text, "outside your contract: src/types.rs");
    session.report(&child, &format!("{DONE}\nReads: src/types.rs TYPE_DEFINITION_REQUIRED"));
    assert_has(
        &session.facts.iter().find(|fact| fact.event == "extra_reads").unwrap().fields,
        "TYPE_DEFINITION_REQUIRED",
    );
}

#[test]
fn a_long_report_is_saved_whole_and_replaced_where_the_client_can() {
    for (text, kept) in [
        (format!("{DONE}\n{}", "log line\n".repeat(1000)), "Validation: 17/17"),
        (format!("{}end", "长".repeat(8000)), "长end"),
    ] {
        for (mut session, replaces) in [(TestSession::new(), false), (replacing(), true)] {
            let child = session.start_subagent("a", "Look.");
            let replacement = session.report(&child, &text).replacement;
            let (name, saved) = session.artifacts.first_key_value().unwrap();
            assert_eq!((saved, replacement.is_some()), (&text, replaces));
            if let Some(Notice { text, .. }) = replacement {
                assert!(text.contains(&format!("/kept/{name}")) && text.contains(kept) && text.len() < 3000, "{text}");
            }
        }
    }
    let mut session = replacing();
    let child = session.start_subagent("a", "Look.");
    assert_eq!((session.report(&child, &"长".repeat(8000)).replacement, session.artifacts.len()), (None, 0));
}

#[test]
fn the_main_agent_is_advised_once_after_a_valid_blocked_report() {
    let mut session = TestSession::new();
    let child = session.start_subagent("a", PARSER);
    session.report(&child, BLOCKED);
    session.end(&child, Ending::unreported());
    assert_eq!(
        (session.main_agent_context().contains("5. revise"), session.main_agent_context()),
        (true, String::new())
    );
}

#[test]
fn checkpoints_follow_the_task() {
    let mut session = TestSession::new();
    let child = session.start_subagent("[EXEC] Parser", PARSER);
    let file = |session: &TestSession, name| {
        serde_json::from_str::<Value>(&session.artifacts[&format!("1-parser.{name}.json")]).unwrap()
    };
    assert_eq!(
        (session.artifacts["1-parser.contract.md"].as_str(), &file(&session, "task-state")["schemaVersion"]),
        (PARSER, &json!(1))
    );
    session.edit(&child, "src/parser.rs");
    assert_eq!(file(&session, "task-state")["state"], "MUTATED");
    session.run(&child, ToolAction::Shell("cargo test".into()), Some(true));
    session.report(&child, DONE);
    session.end(&child, Ending::unreported());
    assert_eq!(
        (&file(&session, "task-state")["state"], &file(&session, "completed-work")["changed"]),
        (&json!("DONE"), &json!(["src/parser.rs"]))
    );
    let validation = file(&session, "validation-report");
    assert_eq!((&validation["checks"]["passed"], &validation["reported"]), (&json!(1), &json!("17/17 passed")));
}

#[test]
fn a_later_report_says_what_is_new_and_cannot_claim_a_change_that_was_not_made() {
    for (delta, is_accepted) in [
        ("", false),
        ("Delta: good progress", false),
        ("Delta: MEANINGFUL_MUTATION", false),
        ("Delta: none", true),
        ("**Progress Delta:** DECISION_RESOLVED", true),
    ] {
        let mut session = TestSession::new();
        let child = session.start_subagent("a", SURVEY);
        assert_eq!(session.report(&child, DONE).send_back, None);
        session.message(&child, Some("Look at the lexer too."), true);
        let sent_back = session.report(&child, &format!("{DONE}\n{delta}")).send_back;
        assert_eq!(
            sent_back.map(|notice| notice.rule).as_deref(),
            (!is_accepted).then_some("progress-delta"),
            "{delta}"
        );
    }
}

use super::*;
use crate::report::word_count;

fn replacing() -> Bench {
    let mut bench = Bench::new();
    bench.call.session.client.capabilities.push(Capability::new(Control::ReportReplacement, Strength::Enforced, ""));
    bench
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
        let mut bench = Bench::new();
        let child = bench.hire("a", PARSER);
        let notice = bench.report(&child, &text).send_back.unwrap();
        assert_eq!(notice.rule, rule);
        assert_has(&notice.text, part);
        assert_eq!(bench.standings()[0].owned.len(), 2, "it keeps its files while it reworks");
        assert_eq!(bench.report(&child, &text).send_back, None);
        assert_eq!((bench.standings(), bench.journalled(rule), bench.news()), (vec![], 1, String::new()));
    }
}

#[test]
fn good_reports_pass_in_any_dress() {
    let bold =
        "**Status:** done\n- **Changed:**\n  - a.rs\n- **Validation**：通过\n- Deviations: none\n- Blocker: none";
    for text in
        [DONE, BLOCKED, bold, &DONE.replace("DONE", "Agent A FAILED"), &format!("{DONE}\n{}", "完成".repeat(300))]
    {
        let mut bench = Bench::new();
        let child = bench.hire("a", PARSER);
        assert_eq!(bench.report(&child, text).send_back, None, "{text}");
    }
    assert_eq!(word_count("fix - the 解析器模块 now，好"), 3 + 4);
}

#[test]
fn nothing_is_sent_back_where_the_client_cannot_or_already_has() {
    for (can, pending, resubmitted) in [(false, true, false), (true, false, false), (true, true, true)] {
        let mut bench = Bench::new();
        bench.call.session.client.capabilities.retain(|_| can);
        let child = bench.hire("a", PARSER);
        let outcome = bench.end(&child, Ending::Completed(Report { text: Some("Hm.".into()), pending, resubmitted }));
        assert_eq!((outcome.send_back, bench.journalled("report-form")), (None, 1));
    }
}

#[test]
fn extra_reads_need_a_reason_code() {
    let mut bench = Bench::new();
    let child = bench.hire("a", PARSER);
    bench.sh(&child, "cat src/types.rs");
    assert_has(&bench.report(&child, DONE).send_back.unwrap().text, "outside your contract: src/types.rs");
    bench.report(&child, &format!("{DONE}\nReads: src/types.rs TYPE_DEFINITION_REQUIRED"));
    assert_has(
        &bench.facts.iter().find(|fact| fact.event == "extra_reads").unwrap().fields,
        "TYPE_DEFINITION_REQUIRED",
    );
}

#[test]
fn a_long_report_is_saved_whole_and_replaced_where_the_client_can() {
    for (text, kept) in [
        (format!("{DONE}\n{}", "log line\n".repeat(1000)), "Validation: 17/17"),
        (format!("{}end", "长".repeat(8000)), "长end"),
    ] {
        for (mut bench, replaces) in [(Bench::new(), false), (replacing(), true)] {
            let child = bench.hire("a", "Look.");
            let replacement = bench.report(&child, &text).replacement;
            let (name, saved) = bench.artifacts.first_key_value().unwrap();
            assert_eq!((saved, replacement.is_some()), (&text, replaces));
            if let Some(Notice { text, .. }) = replacement {
                assert!(text.contains(&format!("/kept/{name}")) && text.contains(kept) && text.len() < 3000, "{text}");
            }
        }
    }
    let mut bench = replacing();
    let child = bench.hire("a", "Look.");
    assert_eq!((bench.report(&child, &"长".repeat(8000)).replacement, bench.artifacts.len()), (None, 0));
}

#[test]
fn a_valid_blocked_brings_the_main_agent_the_ladder_once() {
    let mut bench = Bench::new();
    let child = bench.hire("a", PARSER);
    bench.report(&child, BLOCKED);
    bench.end(&child, Ending::unreported());
    assert_eq!((bench.news().contains("5. revise"), bench.news()), (true, String::new()));
}

#[test]
fn checkpoints_follow_the_task() {
    let mut bench = Bench::new();
    let child = bench.hire("[EXEC] Parser", PARSER);
    let file = |bench: &Bench, name| {
        serde_json::from_str::<Value>(&bench.artifacts[&format!("1-parser.{name}.json")]).unwrap()
    };
    assert_eq!(
        (bench.artifacts["1-parser.contract.md"].as_str(), &file(&bench, "task-state")["schemaVersion"]),
        (PARSER, &json!(1))
    );
    bench.edit(&child, "src/parser.rs");
    assert_eq!(file(&bench, "task-state")["state"], "MUTATED");
    bench.run(&child, ToolAction::Shell("cargo test".into()), Some(true));
    bench.report(&child, DONE);
    bench.end(&child, Ending::unreported());
    assert_eq!(
        (&file(&bench, "task-state")["state"], &file(&bench, "completed-work")["changed"]),
        (&json!("DONE"), &json!(["src/parser.rs"]))
    );
    let validation = file(&bench, "validation-report");
    assert_eq!((&validation["checks"]["passed"], &validation["reported"]), (&json!(1), &json!("17/17 passed")));
}

//! `--csv`, `--otlp` and `--tag`. `scripts/test-exports` gives the exports to the programs that read them.

use serde_json::{Value, json};

use super::rollout::Rollout;
use crate::support::{User, columns, incident};

fn csv_rows(text: &str) -> Value {
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    reader.deserialize::<std::collections::BTreeMap<String, String>>().map(|row| json!(row.unwrap())).collect()
}

#[test]
fn csv_has_the_groups_or_else_the_threads() {
    let (user, logs) = (User::new(), incident());
    for (by, rows, fields) in [
        (&["--by", "model,day"][..], "groups", ["model", "day", "subagentTotalTokens"]),
        (&[], "threads", ["threadId", "category", "totalTokens"]),
    ] {
        let arguments = [&[logs.as_str()], by].concat();
        let csv = csv_rows(&user.run(&[&["audit", "--csv"], &arguments[..]].concat()).stdout);
        assert_eq!(columns(&csv, &fields), columns(&user.audit(&arguments)[rows], &fields));
    }
    assert!(
        user.run(&["audit", "--csv", "--by", "role"]).stdout.starts_with("role,inputTokens,"),
        "no logs give a heading"
    );
}

#[test]
fn no_cell_of_a_spreadsheet_is_a_formula() {
    for (name, cell) in [
        ("=1+1", "'=1+1"),
        ("\t@SUM(A1)", "'@SUM(A1)"),
        ("a;-2", "a;'-2"),
        ("a, \"b\"\n+c \u{1b}", "a, \"b\" +c \\u{1b}"),
    ] {
        let user = User::new();
        Rollout::root("Go.").spawn("a", json!({ "task_name": name })).save(&user);
        Rollout::child("a").save(&user);
        let rows = csv_rows(&user.run(&["audit", "--csv", "--tag", &format!("team={name}")]).stdout);
        assert_eq!([&rows[1]["taskName"], &rows[1]["tag.team"]], [cell; 2]);
    }
}

#[test]
fn every_exported_row_has_the_tags() {
    let (user, tags) = (User::new(), json!({ "host": "a=b", "team": "x, y" }));
    let run = |format: &[&str]| {
        user.run(
            &[&["audit", &incident(), "--by", "model", "--tag", "team=x, y", "--tag", "host=a=b"], format].concat(),
        )
    };
    let lines: Value = run(&["--ndjson"]).stdout.lines().map(|line| line.parse::<Value>().unwrap()).collect();
    let audit = run(&["--json"]).json();
    for rows in [&lines, &audit["threads"], &audit["groups"]].map(|rows| rows.as_array().unwrap()) {
        assert!(!rows.is_empty() && rows.iter().all(|row| row["tags"] == tags));
    }
    assert!(columns(&csv_rows(&run(&["--csv"]).stdout), &["tag.host", "tag.team"]).iter().all(|row| row == "a=b x, y"));
    let resource = &run(&["--otlp", "-"]).json()["resourceSpans"][0]["resource"];
    assert_eq!(columns(&resource["attributes"], &["key"]), ["host", "service.name", "team"]);
    for bad in [&["--tag", "team"][..], &["--tag", "=x"], &["--tag", "team=z"]] {
        assert_eq!(run(bad).code, Some(2), "{bad:?}");
    }
}

#[test]
fn a_session_is_a_trace_whose_ids_stay_the_same_as_it_grows() {
    let user = User::new();
    let spans = || user.run(&["audit", "--otlp", "-"]).json()["resourceSpans"][0]["scopeSpans"][0]["spans"].clone();
    let root = || Rollout::root("Go.").spawn("a", json!({ "agent_type": "scout", "model": "small" })).request(100, 40);
    root().save(&user);
    let error = json!({ "error": { "message": "boom" } });
    Rollout::child("a")
        .record("turn_context", json!({ "model": "large" }))
        .request(7, 0)
        .event("task_complete", error)
        .save(&user);
    let first = spans();
    assert_eq!((&first[1]["traceId"], &first[1]["parentSpanId"]), (&first[0]["traceId"], &first[0]["spanId"]));
    insta::assert_json_snapshot!(first[1]);
    root().request(500, 0).save(&user);
    assert_eq!(columns(&spans(), &["traceId", "spanId"]), columns(&first, &["traceId", "spanId"]));
}

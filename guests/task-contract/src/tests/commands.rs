use super::*;
use crate::{Phase, Severity, check, file_name, repair, scaffold};

fn findings(files: &[(&str, &[u8])]) -> Vec<(&'static str, Severity, Option<u32>)> {
    let files: Vec<_> =
        files.iter().map(|(path, bytes)| (format!(".subwarden/contracts/{path}"), bytes.to_vec())).collect();
    check(&files, &settings(json!({})))
        .into_iter()
        .map(|finding| (finding.rule, finding.severity, finding.line))
        .collect()
}

#[test]
fn the_examples_are_clean() {
    let files = [("survey.md", SURVEY), ("parser.md", PARSER), ("verify.md", VERIFY), ("README.md", "Notes.")];
    assert_eq!(findings(&files.map(|(path, text)| (path, text.as_bytes()))), []);
    assert_has(include_str!("../../../../docs/contracts.md"), PARSER);
}

#[test]
fn a_scaffold_lacks_only_its_placeholders() {
    for phase in [Phase::Discovery, Phase::Implementation, Phase::Validation] {
        let text = scaffold("Week dates", phase);
        let found = findings(&[("a.md", text.as_bytes())]);
        assert!(!found.is_empty() && found.iter().all(|(rule, ..)| *rule == "placeholder"), "{found:?}");
        let fill = |line: &str| {
            line.split_once(": <").map_or(line.into(), |(name, _)| format!("{name}: {}/", name.replace(' ', "")))
        };
        let filled = text.lines().map(fill).collect::<Vec<_>>().join("\n");
        assert_eq!(findings(&[("a.md", filled.as_bytes())]), [], "{filled}");
    }
    assert_eq!([file_name("../Week dates"), file_name("..")], [Some("week_dates.md".into()), None]);
}

#[test]
fn check_finds_overlaps_weaknesses_and_bad_files() {
    use Severity::{Error, Warning};
    let weak = owning("lib").replace("`cargo test parser` passes", "It works").replace("src/lib.rs, docs/", ".");
    let (overlapping, open_ended) = (owning("src/dates/*.rs"), SURVEY.replace("MUST NOT: Change any file.\n", ""));
    let files: [(&str, &[u8]); 7] = [
        ("a.md", PARSER.as_bytes()),
        ("b.md", overlapping.as_bytes()),
        ("c.md", weak.as_bytes()),
        ("d.md", open_ended.as_bytes()),
        ("e.md", b"PHASE: discovery\n\xff"),
        ("A.txt", SURVEY.as_bytes()),
        ("a.md.bak", b""),
    ];
    let expected = [
        ("own-overlap", Error, Some(3)),
        ("unbounded-reading", Warning, Some(4)),
        ("vague-exit", Warning, Some(10)),
        ("negative-space", Error, Some(8)),
        ("unreadable", Error, Some(2)),
        ("ambiguous-name", Error, None),
        ("not-a-contract", Warning, None),
    ];
    assert_eq!(findings(&files), expected);
}

#[test]
fn a_repair_covers_what_is_left_and_binds() {
    let mut session = TestSession::new();
    let child = session.start_subagent("parser", PARSER);
    session.edit(&child, "src/parser.rs");
    assert_has(&repair(&session.ledger(), None).unwrap_err(), "No task");
    assert_has(&repair(&session.ledger(), Some("Parser")).unwrap_err(), "is MUTATED");
    assert_has(&repair(&session.ledger(), Some("other")).unwrap_err(), "no task named");
    session.end(&child, Ending::Failed(ErrorClass::Other));

    let (name, draft) = repair(&session.ledger(), None).unwrap();
    assert_eq!(name, "parser_repair.md");
    assert_eq!(findings(&[("parser.md", PARSER.as_bytes()), (&name, draft.as_bytes())]), []);
    session.file(&name, &draft);
    let second = session.start_subagent("parser_repair", "Mend it.");
    assert_eq!(session.standings()[0].owned, ["src/dates"]);
    session.report(&second, BLOCKED);
    assert_eq!(repair(&session.ledger(), None).unwrap().0, "parser_repair2.md");
}

#[test]
fn after_a_failed_check_a_repair_keeps_the_changed_files() {
    let mut session = TestSession::new();
    let child = session.start_subagent("parser", PARSER);
    session.edit(&child, "src/parser.rs");
    session.run(&child, ToolAction::Shell("cargo test".into()), Some(false));
    session.report(&child, &DONE.replace("DONE", "FAILED"));
    assert_has(&repair(&session.ledger(), Some("child-parser")).unwrap().1, "OWN: `src/parser.rs`, `src/dates`\n");
}

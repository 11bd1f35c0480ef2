//! Measures precision and recall on the labelled prompts. `--nocapture` shows the figures and each wrong result.

use super::{TestSession, fixture, rows, texts};

const MIN_PRECISION: f64 = 0.95;
const MIN_RECALL: f64 = 0.85;

fn assert_accurate(mut test: TestSession, file: &str) {
    let (mut given, mut right, mut expected, mut found) = (0, 0, 0, 0);
    for case in rows(file) {
        let reply = test.first_prompt(case["prompt"].as_str().unwrap());
        let (hints, expect, allow) = (reply.hints(), texts(&case["expect"]), texts(&case["allow"]));
        let wrong: Vec<_> = hints.iter().filter(|hint| !allow.contains(hint)).collect();
        let missed: Vec<_> = expect.iter().filter(|hint| !hints.contains(hint)).collect();
        if !wrong.is_empty() || !missed.is_empty() {
            println!("{}: wrong {wrong:?}, missed {missed:?}, given {hints:?}: {}", case["id"], case["prompt"]);
        }
        assert!(hints.len() <= 2, "{case}");
        assert!(reply.contexts.iter().all(|hint| hint.text.starts_with("Non-binding") && hint.text.len() <= 470));
        given += hints.len();
        right += hints.len() - wrong.len();
        expected += expect.len();
        found += expect.len() - missed.len();
    }
    println!("{file}: precision {right}/{given}, recall {found}/{expected}");
    assert!(right as f64 >= MIN_PRECISION * given as f64 && found as f64 >= MIN_RECALL * expected as f64);
}

#[test]
fn the_pack_on_its_own_cases() {
    assert_accurate(TestSession::with_pack(), "cases.jsonl");
}

#[test]
fn skills_by_name_and_description_alone() {
    assert_accurate(TestSession::bare().built(fixture("plain-skills"), &[]), "plain-cases.jsonl");
}

#[test]
fn the_pack_on_the_corpus() {
    assert_accurate(TestSession::with_pack(), "corpus.jsonl");
}

#[test]
fn the_pack_on_later_cases() {
    assert_accurate(TestSession::with_pack(), "later-cases.jsonl");
}

#[test]
fn skills_alone_on_later_cases() {
    assert_accurate(TestSession::bare().built(fixture("plain-skills"), &[]), "later-plain-cases.jsonl");
}

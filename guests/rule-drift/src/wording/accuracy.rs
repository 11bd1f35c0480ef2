//! Scores the detector on the labelled files in `fixtures/rules`.

use serde::Deserialize;

use super::{Loaded, Mention, Stance, mentions};

#[derive(Deserialize)]
struct Case {
    id: String,
    text: String,
    legacy: bool,
    kind: String,
}

fn first_finding(text: &str, loaded: Loaded) -> Option<Mention> {
    let mut all = mentions(text, loaded, &Default::default()).into_iter();
    all.find(|found| matches!(found.stance, Stance::Legacy { .. } | Stance::StandingOrder))
}

/// Precision and recall. Each miss is printed.
fn score(file: &str) -> (f64, f64) {
    let cases = std::fs::read_to_string(format!("{}/../../fixtures/rules/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let (mut right, mut flagged, mut stale) = (0, 0, 0);
    for line in cases.lines() {
        let case: Case = serde_json::from_str(line).unwrap();
        let claim = first_finding(&case.text, Loaded::Always);
        right += u32::from(claim.is_some() && case.legacy);
        flagged += u32::from(claim.is_some());
        stale += u32::from(case.legacy);
        if claim.is_some() != case.legacy {
            println!("{} ({}): {:?} in {:?}", case.id, case.kind, claim.map(|claim| claim.text), case.text);
        }
    }
    println!("{file}: {} cases, {stale} stale, {flagged} flagged, {right} of those rightly", cases.lines().count());
    (f64::from(right) / f64::from(flagged), f64::from(right) / f64::from(stale))
}

#[test]
fn every_development_case_is_judged_as_labelled() {
    assert_eq!(score("cases.jsonl"), (1.0, 1.0));
}

#[test]
fn the_held_out_cases_score_no_worse_than_documented() {
    let (precision, recall) = score("held-out.jsonl");
    assert!(precision >= 0.96 && recall >= 0.80, "precision {precision}, recall {recall}");
}

#[test]
fn the_corpus_and_the_varied_cases_meet_the_targets() {
    for file in ["corpus.jsonl", "varied.jsonl"] {
        let (precision, recall) = score(file);
        assert!(precision >= 0.95 && recall >= 0.90, "precision {precision}, recall {recall}");
    }
}

#[test]
fn each_kind_of_public_wording_is_judged_as_labelled() {
    #[derive(Deserialize)]
    struct Kind {
        kind: String,
        text: String,
        expected: String,
    }
    for line in include_str!("../../../../fixtures/rules/kinds.jsonl").lines() {
        let Kind { kind, text, expected } = serde_json::from_str(line).unwrap();
        let loaded = if kind.ends_with("role-file") { Loaded::AsRole } else { Loaded::Always };
        assert_eq!(first_finding(&text, loaded).is_some(), expected != "clean", "{text}");
        if expected == "order" {
            let stances: Vec<_> = mentions(&text, loaded, &Default::default()).iter().map(|it| it.stance).collect();
            assert_eq!(stances, [Stance::StandingOrder], "{text}");
        }
    }
}

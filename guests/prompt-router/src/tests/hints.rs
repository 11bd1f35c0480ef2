use std::fs;

use serde_json::json;
use subwarden_sdk::{CompactionStage, EventBody, Prompt, PromptOrigin};

use super::{Stage, fixture, fixture_json, rows, texts};

fn skill(stage: &Stage, name: &str, fields: &str) {
    stage.write(&format!("skills/{name}/SKILL.md"), format!("---\nname: {name}\n{fields}\n---\n"));
}

fn with_own_skills(stage: Stage, packs: &[String]) -> Stage {
    let skills = stage.path("skills");
    stage.built(skills, packs)
}

#[test]
fn the_required_cases_hold() {
    let mut stage = Stage::with_pack();
    for case in rows("required.jsonl") {
        stage.write("project/README.md", "");
        texts(&case["files"]).iter().for_each(|file| stage.write(&format!("project/{file}"), ""));
        let reply = stage.first_prompt(case["prompt"].as_str().unwrap());
        let sorted = |mut ids: Vec<String>| {
            ids.sort();
            ids
        };
        assert_eq!(sorted(reply.hints()), sorted(texts(&case["hints"])), "{case}");
        assert_eq!(stage.session.gate.mode.name(), case["mode"], "{case}");
        assert_eq!(reply.fields["recommendedAgents"], case["agents"], "{case}");
        assert!(case["texts"].as_u64().is_none_or(|count| reply.contexts.len() as u64 == count), "{case}");
        let text = reply.text();
        assert!(texts(&case["says"]).iter().all(|words| text.contains(words)), "{case}: {text}");
        assert!(case["mode"] != "off" || !["delegat", "spawn"].iter().any(|word| text.contains(word)), "{text}");
        fs::remove_dir_all(stage.path("project")).unwrap();
    }
}

#[test]
fn a_hint_is_not_repeated_until_compaction() {
    let mut stage = Stage::with_pack();
    let prompt = "write a query in SQL, review the diff, and make an xlsx";
    assert_eq!(stage.prompt(prompt).hints().len(), 2);
    let again = stage.prompt(prompt);
    assert_eq!((again.hints().len(), again.verdict("sql"), again.verdict("office")), (0, "already-given", "outranked"));
    assert!(!serde_json::to_string(&stage.state).unwrap().contains("xlsx"));
    stage.send(EventBody::Compaction(CompactionStage::Before));
    assert_eq!(stage.prompt(prompt).hints().len(), 2);
}

#[test]
fn only_the_humans_text_is_routed() {
    let mut stage = Stage::with_pack();
    for origin in [PromptOrigin::Agent, PromptOrigin::Client, PromptOrigin::Scheduled] {
        assert_eq!(stage.send(EventBody::Prompt(Prompt::written_by(origin, "write a SQL query".into()))).text(), "");
    }
}

#[test]
fn a_skill_that_is_not_installed_is_never_named() {
    let mut stage = with_own_skills(Stage::bare(), &texts(&fixture_json("setup.json")["packs"]));
    let names: Vec<_> = fs::read_dir(fixture("skills")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    for case in rows("required.jsonl") {
        let reply = stage.first_prompt(case["prompt"].as_str().unwrap());
        let all = format!("{} {:?}", reply.text(), reply.fields);
        assert!(names.iter().all(|name| !all.contains(name.to_str().unwrap())), "{all}");
    }
    assert_eq!(stage.first_prompt("write a SQL query").verdict("sql"), "not-installed");
    assert_eq!(stage.first_prompt("check the docs").hints(), ["docs"]);
}

#[test]
fn near_misses_are_explained() {
    let mut stage = Stage::with_pack();
    assert_eq!(stage.prompt("fix the controller").fields["routes"][0]["verdict"], "no-markers");
    assert_eq!(stage.prompt("subagents are costly. Do not use subagents").verdict("subagent"), "refused");
    let reply = stage.prompt("The QUERY hangs");
    let signal = json!({ "kind": "implicit", "words": "QUERY", "points": 2, "ignored": null });
    let route = json!({ "id": "sql", "score": 2, "verdict": "below-threshold", "intent": null, "signals": [signal] });
    assert_eq!(reply.fields["routes"], json!([route]));
}

#[test]
fn explaining_changes_no_hint() {
    let (mut explaining, mut plain) = (Stage::with_pack(), Stage::with_pack());
    plain.session.explaining = false;
    for case in rows("cases.jsonl") {
        let prompt = case["prompt"].as_str().unwrap();
        assert_eq!(explaining.first_prompt(prompt).text(), plain.first_prompt(prompt).text());
    }
}

#[test]
fn markers_are_looked_for_once() {
    let mut stage = Stage::with_pack();
    stage.prompt("fix the component");
    stage.write("project/index.cfm", "");
    assert_eq!(stage.prompt("fix the component").text(), "");
    assert_ne!(stage.first_prompt("fix the component").text(), "");
}

#[test]
fn a_skill_that_orchestrates_stays_in_the_main_agent_while_the_gate_is_off() {
    let mut stage = Stage::bare().built(fixture("plain-skills"), &[]);
    assert!(stage.first_prompt("use the feature-pipeline skill").text().contains("in the main agent"));
    let open = stage.first_prompt("+agents use the feature-pipeline skill");
    assert!(open.hints() == ["feature-pipeline"] && !open.text().contains("in the main agent"));
}

#[test]
fn a_quick_turn_gets_no_role_from_a_standing_opt_in() {
    let mut stage = Stage::with_pack();
    stage.prompt("+agents=session");
    assert_eq!(stage.prompt("+quick fix the typo").fields["recommendedAgents"], json!([]));
    assert_eq!(stage.prompt("fix the typo").fields["recommendedAgents"], json!(["implementer"]));
}

#[test]
fn skills_stay_silent_when_invoked_hidden_or_indistinguishable() {
    let stage = Stage::bare();
    skill(&stage, "helm-charts", "description: Packages Helm charts.");
    skill(&stage, "wipe-cluster", "description: Wipes the cluster.\ndisable-model-invocation: true");
    for name in ["north", "south", "west"] {
        skill(&stage, name, "description: Rotates vault certificates.");
    }
    let mut stage = with_own_skills(stage, &[]);
    assert_eq!(stage.prompt("/helm-charts for the gateway").verdict("helm-charts"), "invoked");
    assert_eq!(stage.prompt("use the wipe-cluster skill").verdict("wipe-cluster"), "unseen");
    assert_eq!(stage.prompt("rotate the vault certificates").verdict("north"), "ambiguous");
    assert_eq!(stage.prompt("rotate the north vault certificates").hints(), ["north"]);
}

#[test]
fn a_card_routes_by_words_and_light_patterns() {
    let stage = Stage::bare();
    let signals = json!(["youtrack", "issue", r"\bticket\s+\d+", "(close|reopen).*sprints?", "c++"]);
    stage.write(
        "packs/mcp/t.json",
        json!({ "id": "tracker", "promptSignals": signals, "primarySkill": "gone" }).to_string(),
    );
    let mut stage = with_own_skills(stage, &[]);
    for prompt in ["ask YouTrack", "see ticket #42", "close the current sprint"] {
        let reply = stage.first_prompt(prompt);
        assert!(reply.hints() == ["tracker"] && !reply.text().contains("gone"), "{prompt}");
    }
    for prompt in ["what is the issue", "the ticket price", "the sprint is close", "youtracker"] {
        assert_eq!(stage.first_prompt(prompt).text(), "", "{prompt}");
    }
}

#[test]
fn hints_can_be_turned_off() {
    let mut stage = Stage::with_pack();
    stage.settings["hints"] = false.into();
    assert_eq!(stage.prompt("+agents write a SQL query").text(), "");
}

#[test]
fn a_route_about_delegating_is_silent_while_the_gate_is_off() {
    let stage = Stage::bare();
    stage.write("packs/team.toml", "[[route]]\nid='crew'\ndelegation=true\nterms=['crew']\nhint='Delegate it.'");
    let mut stage = with_own_skills(stage, &["team".into()]);
    assert_eq!(stage.prompt("what can the crew do").verdict("crew"), "gate-off");
    assert_eq!(stage.prompt("+agents go").hints(), ["crew"]);
}

#[test]
fn chance_words_in_a_long_prompt_do_not_add_up() {
    let mut stage = Stage::bare().built(fixture("plain-skills"), &[]);
    let words = "the poster has polished typography";
    assert_eq!(stage.first_prompt(words).hints(), ["frontend-design"]);
    assert_eq!(stage.first_prompt(&format!("{words}{}", " and so on".repeat(12))).text(), "");
}

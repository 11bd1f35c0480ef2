use std::fs;

use serde_json::json;
use subwarden_sdk::v0_2::{CompactionStage, EventBody, Prompt, PromptOrigin};

use super::{TestSession, fixture, fixture_json, rows, texts};

fn skill(test: &TestSession, name: &str, fields: &str) {
    test.write(&format!("skills/{name}/SKILL.md"), format!("---\nname: {name}\n{fields}\n---\n"));
}

fn with_own_skills(test: TestSession, packs: &[String]) -> TestSession {
    let skills = test.path("skills");
    test.built(skills, packs)
}

#[test]
fn the_required_cases_hold() {
    let mut test = TestSession::with_pack();
    for case in rows("required.jsonl") {
        test.write("project/README.md", "");
        texts(&case["files"]).iter().for_each(|file| test.write(&format!("project/{file}"), ""));
        let reply = test.first_prompt(case["prompt"].as_str().unwrap());
        let sorted = |mut ids: Vec<String>| {
            ids.sort();
            ids
        };
        assert_eq!(sorted(reply.hints()), sorted(texts(&case["hints"])), "{case}");
        assert_eq!(test.session.gate.mode.name(), case["mode"], "{case}");
        assert_eq!(reply.fields["recommendedAgents"], case["agents"], "{case}");
        assert!(case["texts"].as_u64().is_none_or(|count| reply.contexts.len() as u64 == count), "{case}");
        let text = reply.text();
        assert!(texts(&case["says"]).iter().all(|words| text.contains(words)), "{case}: {text}");
        assert!(case["mode"] != "off" || !["delegat", "spawn"].iter().any(|word| text.contains(word)), "{text}");
        fs::remove_dir_all(test.path("project")).unwrap();
    }
}

#[test]
fn a_hint_is_not_repeated_until_compaction() {
    let mut test = TestSession::with_pack();
    let prompt = "write a query in SQL, review the diff, and make an xlsx";
    assert_eq!(test.prompt(prompt).hints().len(), 2);
    let again = test.prompt(prompt);
    assert_eq!((again.hints().len(), again.verdict("sql"), again.verdict("office")), (0, "already-given", "outranked"));
    assert!(!serde_json::to_string(&test.state).unwrap().contains("xlsx"));
    test.send(EventBody::Compaction(CompactionStage::Before));
    assert_eq!(test.prompt(prompt).hints().len(), 2);
}

#[test]
fn only_the_humans_text_is_routed() {
    let mut test = TestSession::with_pack();
    for origin in [PromptOrigin::Agent, PromptOrigin::Client, PromptOrigin::Scheduled] {
        assert_eq!(test.send(EventBody::Prompt(Prompt::written_by(origin, "write a SQL query".into()))).text(), "");
    }
}

#[test]
fn a_skill_that_is_not_installed_is_never_named() {
    let mut test = with_own_skills(TestSession::bare(), &texts(&fixture_json("setup.json")["packs"]));
    let names: Vec<_> = fs::read_dir(fixture("skills")).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    for case in rows("required.jsonl") {
        let reply = test.first_prompt(case["prompt"].as_str().unwrap());
        let all = format!("{} {:?}", reply.text(), reply.fields);
        assert!(names.iter().all(|name| !all.contains(name.to_str().unwrap())), "{all}");
    }
    assert_eq!(test.first_prompt("write a SQL query").verdict("sql"), "not-installed");
    assert_eq!(test.first_prompt("check the docs").hints(), ["docs"]);
}

#[test]
fn near_misses_are_explained() {
    let mut test = TestSession::with_pack();
    assert_eq!(test.prompt("fix the controller").fields["routes"][0]["verdict"], "no-markers");
    assert_eq!(test.prompt("subagents are costly. Do not use subagents").verdict("subagent"), "refused");
    let reply = test.prompt("The QUERY hangs");
    let signal = json!({ "kind": "implicit", "words": "QUERY", "points": 2, "exactPoints": 2.0, "ignored": null });
    let route = json!({ "id": "sql", "score": 2, "exactScore": 2.0, "verdict": "below-threshold", "intent": null, "signals": [signal] });
    assert_eq!(reply.fields["routes"], json!([route]));
}

#[test]
fn explaining_changes_no_hint() {
    let (mut explaining, mut plain) = (TestSession::with_pack(), TestSession::with_pack());
    plain.session.explaining = false;
    for case in rows("cases.jsonl") {
        let prompt = case["prompt"].as_str().unwrap();
        assert_eq!(explaining.first_prompt(prompt).text(), plain.first_prompt(prompt).text());
    }
}

#[test]
fn markers_are_looked_for_once() {
    let mut test = TestSession::with_pack();
    test.prompt("fix the component");
    test.write("project/index.cfm", "");
    assert_eq!(test.prompt("fix the component").text(), "");
    assert_ne!(test.first_prompt("fix the component").text(), "");
}

#[test]
fn a_skill_that_orchestrates_stays_in_the_main_agent_while_the_gate_is_off() {
    let mut test = TestSession::bare().built(fixture("plain-skills"), &[]);
    assert!(test.first_prompt("take the feature from discovery to rollout").text().contains("in the main agent"));
    for asked in [
        "+agents take the feature from discovery to rollout",
        "+workflow take the feature from discovery to rollout",
        "use the feature-pipeline skill",
    ] {
        let reply = test.first_prompt(asked);
        assert!(reply.hints() == ["feature-pipeline"] && !reply.text().contains("in the main agent"), "{asked}");
    }
}

#[test]
fn a_description_is_found_by_its_key_words_in_any_form() {
    let test = TestSession::bare();
    skill(&test, "schema-changes", "description: Create and apply Prisma database migrations.");
    let mut test = with_own_skills(test, &[]);
    for prompt in ["write a prisma migration for orders", "migrate the orders table with Prisma"] {
        assert_eq!(test.first_prompt(prompt).hints(), ["schema-changes"], "{prompt}");
    }
    assert_eq!(test.first_prompt("create a database and apply the patch").text(), "");
}

#[test]
fn a_kind_of_work_finds_a_general_skill_and_a_narrow_one_only_with_its_subject() {
    let test = TestSession::bare();
    skill(&test, "systematic-debugging", "description: Use before you propose a fix.");
    skill(&test, "debug-envoy", "description: Reads the access logs of an Envoy proxy.");
    let mut test = with_own_skills(test, &[]);
    for prompt in
        ["the save button doesn't work", "I get an error on login", "what now\n```\nTypeError: x is null\n```"]
    {
        assert_eq!(test.first_prompt(prompt).hints(), ["systematic-debugging"], "{prompt}");
    }
    assert!(test.first_prompt("envoy is not working").hints().contains(&"debug-envoy".into()));
    for prompt in
        ["add error handling to the upload", "add debug logging", "port this\n```\nlog(\"Error: \" + e);\n```"]
    {
        assert_eq!(test.first_prompt(prompt).text(), "", "{prompt}");
    }
}

#[test]
fn a_fault_is_found_beside_code_and_in_a_quotation() {
    let test = TestSession::bare();
    skill(&test, "systematic-debugging", "description: Use before you propose a fix.");
    let mut test = with_own_skills(test, &[]);
    for prompt in [
        "the import hangs and now it fails after I added loader.start();",
        "the console has \"Failed to fetch the cart\" in red",
        "when I pay, the total is wrong",
    ] {
        assert_eq!(test.first_prompt(prompt).hints(), ["systematic-debugging"], "{prompt}");
    }
    for prompt in ["go on until you run into an error, then fix it", "fix the title of issue 12", "assert_error(fix);"]
    {
        assert_eq!(test.first_prompt(prompt).text(), "", "{prompt}");
    }
}

#[test]
fn a_technology_is_found_by_its_other_names_and_its_files_but_not_by_a_folder() {
    let test = TestSession::bare();
    skill(&test, "csharp-developer", "description: Writes services.");
    skill(&test, "terraform-engineer", "description: Writes modules.");
    let mut test = with_own_skills(test, &[]);
    for prompt in ["port this to C#", "tidy src/Program.cs"] {
        assert_eq!(test.first_prompt(prompt).hints(), ["csharp-developer"], "{prompt}");
    }
    assert_eq!(test.first_prompt("explain infra/main.tf").hints(), ["terraform-engineer"]);
    for prompt in ["port this to C", "delete .terraform/cache", "open https://example.com/docs/terraform"] {
        assert_eq!(test.first_prompt(prompt).text(), "", "{prompt}");
    }
}

#[test]
fn a_skill_keeps_its_name_though_a_better_match_mentions_it() {
    let test = TestSession::bare();
    skill(&test, "pulumi", "description: Writes Pulumi programs.");
    skill(&test, "releases", "description: Rolls out Helm charts with ArgoCD and Pulumi.");
    let mut test = with_own_skills(test, &[]);
    assert_eq!(test.first_prompt("roll out the helm charts with argocd and pulumi").hints(), ["releases", "pulumi"]);
}

#[test]
fn the_advice_for_a_question_comes_first_and_once() {
    let mut test = TestSession::with_pack();
    for prompt in ["cosa fa il modulo fatture", "il modulo fatture è attivo?"] {
        assert_eq!(test.first_prompt(prompt).hints(), ["question"], "{prompt}");
    }
    assert_eq!(test.prompt("e quello degli ordini?").text(), "");
    let reply = test.first_prompt("why does this cfquery ignore its timeout?");
    assert!(reply.hints() == ["coldfusion"] && reply.text().starts_with("Non-binding hint: This is a question"));
    assert_eq!(test.first_prompt("when the import ends, send a mail").text(), "");
}

#[test]
fn writing_a_ticket_has_its_own_route() {
    let mut test = TestSession::with_pack();
    for prompt in ["scrivi un ticket Mantis per questo bug", "draft a bug report for the login"] {
        assert_eq!(test.first_prompt(prompt).hints()[0], "ticket-writer", "{prompt}");
    }
    assert_eq!(test.first_prompt("read Mantis ticket 4812").hints(), ["git-mantis"]);
}

#[test]
fn a_quick_turn_gets_no_role_from_a_session_opt_in() {
    let mut test = TestSession::with_pack();
    test.prompt("+agents=session");
    assert_eq!(test.prompt("+quick fix the typo").fields["recommendedAgents"], json!([]));
    assert_eq!(test.prompt("fix the typo").fields["recommendedAgents"], json!(["implementer"]));
}

#[test]
fn skills_stay_silent_when_invoked_hidden_or_indistinguishable() {
    let test = TestSession::bare();
    skill(&test, "helm-charts", "description: Packages Helm charts.");
    skill(&test, "wipe-cluster", "description: Wipes the cluster.\ndisable-model-invocation: true");
    for name in ["north", "south", "west"] {
        skill(&test, name, "description: Rotates vault certificates.");
    }
    let mut test = with_own_skills(test, &[]);
    assert_eq!(test.prompt("/helm-charts for the gateway").verdict("helm-charts"), "invoked");
    assert_eq!(test.prompt("use the wipe-cluster skill").verdict("wipe-cluster"), "unseen");
    assert_eq!(test.prompt("rotate the vault certificates").verdict("north"), "ambiguous");
    assert_eq!(test.prompt("rotate the north vault certificates").hints(), ["north"]);
}

#[test]
fn a_card_routes_by_words_and_light_patterns() {
    let test = TestSession::bare();
    let signals = json!(["youtrack", "issue", r"\bticket\s+\d+", "(close|reopen).*sprints?", "c++"]);
    test.write(
        "packs/mcp/t.json",
        json!({ "id": "tracker", "promptSignals": signals, "primarySkill": "gone" }).to_string(),
    );
    let mut test = with_own_skills(test, &[]);
    for prompt in ["ask YouTrack", "see ticket #42", "close the current sprint"] {
        let reply = test.first_prompt(prompt);
        assert!(reply.hints() == ["tracker"] && !reply.text().contains("gone"), "{prompt}");
    }
    for prompt in ["what is the issue", "the ticket price", "the sprint is close", "youtracker"] {
        assert_eq!(test.first_prompt(prompt).text(), "", "{prompt}");
    }
}

#[test]
fn hints_can_be_turned_off() {
    let mut test = TestSession::with_pack();
    test.settings["hints"] = false.into();
    assert_eq!(test.prompt("+agents write a SQL query").text(), "");
}

#[test]
fn a_route_about_delegating_is_silent_while_the_gate_is_off() {
    let test = TestSession::bare();
    test.write("packs/team.toml", "[[route]]\nid='crew'\ndelegation=true\nterms=['crew']\nhint='Delegate it.'");
    let mut test = with_own_skills(test, &["team".into()]);
    assert_eq!(test.prompt("what can the crew do").verdict("crew"), "gate-off");
    assert_eq!(test.prompt("+agents go").hints(), ["crew"]);
}

#[test]
fn chance_words_in_a_long_prompt_do_not_add_up() {
    let mut test = TestSession::bare().built(fixture("plain-skills"), &[]);
    let words = "the poster has polished typography";
    assert_eq!(test.first_prompt(words).hints(), ["frontend-design"]);
    assert_eq!(test.first_prompt(&format!("{words}{}", " and so on".repeat(12))).text(), "");
}

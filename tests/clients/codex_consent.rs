//! Consent and side doors in the features that only Codex has.

use serde_json::{Value, json};

use super::Lab;
use super::codex::Codex;
use super::consent::{self, add_skill};
use super::model::{ROOT, Step, Task};
use super::scenarios::one_by_one;
use super::terminal::{DOWN, ENTER, ESCAPE};
use crate::support::{assert_has, wait_until};

fn script(id: &'static str, call: &str) -> Step {
    Step::Call { id, tool: "exec", arguments: json!(format!("text(await tools.{call})")) }
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn a_typed_skill_permits_the_subagents_that_it_orders() {
    let lab = Lab::new::<Codex<2>>();
    lab.user
        .write(".agents/skills/sweep/SKILL.md", "---\nname: sweep\ndescription: Helps.\n---\nUse a subagent to sweep.");
    add_skill::<Codex<2>>(&lab, "quiet", "Read the code.");
    lab.prompt("$quiet the parser", one_by_one(&["x"]));
    lab.resume("$sweep the parser", one_by_one(&["a", "y"]));
    assert_eq!(lab.model.children(), ["a"]);
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn a_goal_has_one_allowance_for_all_its_turns() {
    let lab = Lab::new::<Codex<2>>();
    let turn = |name| [Task::named(name).into(), Step::Say("More to do.")];
    let end = [script("end", "goals__update_goal({status:'complete'})"), Step::Say("End.")];
    let mut terminal = lab.terminal("codex --no-daemon", [turn("a"), turn("b"), turn("c"), end].concat());
    terminal.wait_for("shortcuts").press(&["", ""]).send("/goal Audit it +agents").finish();
    assert_eq!(lab.model.children(), ["a", "b"]);
    lab.assert_denied("c", "over-budget");
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn a_goal_that_the_model_creates_opens_nothing() {
    let lab = Lab::new::<Codex<2>>();
    let steps = [
        script("goal", "goals__create_goal({objective:'Audit it +agents'})"),
        Step::Say("Set."),
        Task::named("x").into(),
        script("end", "goals__update_goal({status:'complete'})"),
    ];
    lab.terminal("codex --no-daemon 'Audit it.'", steps).finish();
    lab.assert_denied("x", "no-opt-in");
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn the_thread_tools_are_spawns_and_follow_ups() {
    let lab = Lab::new::<Codex<2>>();
    let create = |id| script(id, "mcp__codex_tui__create_thread({prompt:'NEW-THREAD'})");
    let steps = [
        create("create"),
        script("fork", "mcp__codex_tui__fork_thread({})"),
        script("message", "mcp__codex_tui__send_message_to_thread({threadId:'x',prompt:'More.'})"),
        Step::Say("Refused."),
    ];
    let mut terminal = lab.terminal("codex --no-daemon 'Audit it.'", steps);
    terminal.finish();
    ["create", "fork", "message"].into_iter().for_each(|call| lab.assert_denied(call, "no-opt-in"));
    lab.model.script(ROOT, [create("allowed")]);
    terminal.wait_for("Refused.").send("+agents audit it");
    wait_until(|| !lab.user.journalled("subagent_spawn", &["rule"]).is_empty());
    assert_has(&lab.user.journalled("subagent_spawn", &["rule"]).concat(), "new-task");
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn an_answer_to_the_question_tool_permits_only_what_was_chosen() {
    let lab = Lab::new::<Codex<2>>();
    let options = json!([{ "label": "Parallel", "description": "Use one subagent" }, { "label": "Inline", "description": "Here" }]);
    let questions =
        json!({ "questions": [{ "id": "how", "header": "Approach", "question": "How?", "options": options }] });
    let ask = |id| script(id, &format!("message_user__request_user_input({questions})"));
    let steps =
        [vec![ask("first"), Task::named("x").into(), ask("second")], one_by_one(&["a", "y"]), vec![Step::Say("End.")]];
    let mut terminal = lab.terminal("codex --no-daemon", steps.concat());
    // Codex offers the tool only in its plan mode.
    terminal
        .wait_for("shortcuts")
        .press(&["", ""])
        .send("/plan")
        .send("Review it.")
        .wait_for("Inline")
        .press(&[DOWN, ENTER]);
    wait_until(|| lab.model.steps_left(ROOT) == 3);
    terminal.press(&["", ENTER]).finish();
    assert_eq!(lab.model.children(), ["a"]);
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn every_listed_model_of_the_client_has_a_tier() {
    let lab = Lab::new::<Codex<2>>();
    let catalog: Value =
        serde_json::from_slice(&lab.program("codex").args(["debug", "models"]).output().unwrap().stdout).unwrap();
    let listed = catalog["models"].as_array().unwrap().iter().filter(|model| model["visibility"] == "list");
    lab.assert_tiers_and_suggestions("codex", &listed.map(|model| model["slug"].as_str().unwrap()).collect::<Vec<_>>());
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn continue_after_an_interrupt_keeps_the_unspent_slots() {
    let lab = Lab::new::<Codex<2>>();
    consent::continue_after_an_interrupt_keeps_the_unspent_slots(&lab, "codex --no-daemon '+agents review it'", ESCAPE);
}

//! Consent and asking in the features that only Copilot has.

use serde_json::json;

use super::Lab;
use super::consent::{self, DOUBTFUL, add_skill, in_role};
use super::copilot::Copilot;
use super::model::{ROOT, Step, Task};
use super::scenarios::one_by_one;
use super::terminal::{CONTROL_C, DOWN, ENTER, ESCAPE};
use crate::support::{assert_has, wait_until};

/// The word that every permission prompt of ours has.
const QUESTION: &str = "Role:";

fn interface(prompt: &str) -> String {
    format!("copilot --allow-all --interactive '{prompt}'")
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn in_the_terminal_the_user_decides_each_doubtful_spawn() {
    let lab = Lab::new::<Copilot>();
    lab.user.write(".config/subwarden/config.toml", "budget.max_children = 1");
    let steps = [one_by_one(&["escape", "no", "yes", "over"]), vec![Step::Say("End.")]].concat();
    let mut terminal = lab.terminal(&interface(DOUBTFUL), steps);
    for (left, keys) in [(4, &[ESCAPE][..]), (3, &[DOWN, ENTER, "not this", ENTER]), (2, &[ENTER])] {
        wait_until(|| lab.model.steps_left(ROOT) == left);
        terminal.wait_for(QUESTION).press(&[""]).press(keys);
    }
    terminal.finish();
    assert_eq!(lab.model.children(), ["yes"]);
    lab.assert_denied("over", "over-budget");
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn a_typed_command_or_skill_permits_its_subagents() {
    let lab = Lab::new::<Copilot>();
    add_skill::<Copilot>(&lab, "sweep", "Use a subagent to sweep the code.");
    add_skill::<Copilot>(&lab, "quiet", "Read the code.");
    let mut terminal = lab.terminal(&interface("Hello."), [Step::Say("Ready.")]);
    terminal.finish();
    for (prompt, name) in [
        ("/review it", "a"),
        ("/security-review it", "b"),
        ("/research it", "c"),
        ("/sweep it", "d"),
        ("/quiet it", "x"),
    ] {
        lab.model.script(ROOT, [Task::named(name).into(), Step::Say("Finished.")]);
        terminal.press(&[""]).send(prompt).finish();
    }
    assert_eq!(lab.model.children(), ["a", "b", "c", "d"]);
    lab.assert_denied("x", "no-opt-in");
}

/// Copilot writes its log late, and the question is read from there.
#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn in_the_terminal_a_yes_answers_the_first_turns_question() {
    let lab = Lab::new::<Copilot>();
    let mut terminal = lab.terminal(&interface("Review it."), [Step::Say("Shall I use a subagent?")]);
    terminal.finish();
    lab.model.script(ROOT, [one_by_one(&["a", "x"]), vec![Step::Say("End.")]].concat());
    terminal.press(&[""]).send("yes").finish();
    assert_eq!(lab.model.children(), ["a"]);
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn an_answer_to_the_question_tool_permits_only_what_was_chosen() {
    let lab = Lab::new::<Copilot>();
    let schema = json!({ "properties": { "how": { "type": "string", "title": "Approach", "enum": ["One subagent", "Inline"] } } });
    let ask = |id| Step::Call {
        id,
        tool: "ask_user",
        arguments: json!({ "message": "How shall I proceed?", "requestedSchema": schema }),
    };
    let steps =
        [vec![ask("first"), Task::named("x").into(), ask("second")], one_by_one(&["a", "y"]), vec![Step::Say("End.")]];
    let mut terminal = lab.terminal(&interface("Review it."), steps.concat());
    terminal.wait_for("Approach").press(&[DOWN, ENTER]);
    wait_until(|| lab.model.steps_left(ROOT) == 3);
    terminal.press(&["", ENTER]).finish();
    assert_eq!(lab.model.children(), ["a"]);
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn a_roles_model_in_the_settings_meets_the_ceiling() {
    let lab = Lab::new::<Copilot>();
    lab.user.write(".config/subwarden/config.toml", "budget.max_model_tier = 'standard'");
    let settings = json!({ "subagents": { "agents": { "explore": { "model": "claude-opus-5" } } } });
    lab.user.write(".copilot/settings.json", settings.to_string());
    let named = Task { role: Some("explore"), model: Some("claude-sonnet-5.5"), ..Task::named("a") };
    lab.prompt("+agents go", [in_role("x", "explore"), named.into()]);
    lab.assert_denied("x", "model-ceiling");
    assert_has(&lab.model.result(ROOT, "x"), "claude-sonnet-5.5");
    assert_has(&lab.model.requests("a")[0], r#""model":"claude-sonnet-5.5""#);
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn every_model_of_the_client_has_a_tier() {
    let lab = Lab::new::<Copilot>();
    let help = String::from_utf8(lab.program("copilot").args(["help", "config"]).output().unwrap().stdout).unwrap();
    let listed =
        help.split_once("`model`").unwrap().1.lines().skip(1).map_while(|line| line.trim().strip_prefix("- \""));
    lab.assert_tiers_and_suggestions("copilot", &listed.map(|model| model.trim_end_matches('"')).collect::<Vec<_>>());
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn continue_after_an_interrupt_keeps_the_unspent_slots() {
    consent::continue_after_an_interrupt_keeps_the_unspent_slots(
        &Lab::new::<Copilot>(),
        &interface("+agents review it"),
        CONTROL_C,
    );
}

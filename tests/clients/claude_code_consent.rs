//! Consent, asking and side doors in the features that only Claude Code has.

use serde_json::json;

use super::Lab;
use super::claude_code::ClaudeCode;
use super::consent::{self, DOUBTFUL, ORDERS_THREE, add_skill, in_role};
use super::model::{Moment, ROOT, Step, Task};
use super::scenarios::one_by_one;
use super::terminal::{DOWN, ENTER, ESCAPE};
use crate::clients::Client;
use crate::support::assert_has;

/// The word that every permission prompt of ours has.
const QUESTION: &str = "Role:";

fn lab() -> Lab {
    Lab::new::<ClaudeCode>()
}

fn interface(prompt: &str, mode: &str) -> String {
    format!(
        "env IS_SANDBOX=1 claude '{prompt}' --permission-mode {mode} --allowedTools Bash --settings '{}'",
        json!({ "skipDangerousModePermissionPrompt": true })
    )
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn each_form_of_mention_permits_one_subagent_of_its_role() {
    let lab = lab();
    let (path, role) = ClaudeCode::STYLE_CHECKER;
    lab.user.write(path, role);
    let twice = |first, second| [in_role(first, "style-checker"), in_role(second, "style-checker")];
    lab.prompt("@agent-style-checker the new form", twice("a", "w"));
    lab.resume("@\"style-checker (agent)\" the new form", twice("b", "x"));
    lab.resume("@~/.claude/agents/style-checker.md go over the form", twice("c", "y"));
    lab.resume("don't use @agent-style-checker", [in_role("z", "style-checker")]);
    assert_eq!(lab.model.children(), ["a", "b", "c"]);
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn a_typed_command_permits_what_it_orders_and_a_skill_that_the_model_picks_does_not() {
    let lab = lab();
    lab.user.put(".claude/commands/fan.md", "Use a subagent to review $ARGUMENTS.");
    lab.user.write(".claude/commands/mine.md", "Use a subagent to read the logs.");
    add_skill::<ClaudeCode>(&lab, "fan-review", ORDERS_THREE);
    lab.prompt("/fan the parser", one_by_one(&["a", "w"]));
    lab.resume("/mine", one_by_one(&["b", "x"]));
    lab.resume("/simplify", one_by_one(&["c", "d", "e", "f", "y"]));
    let picked = Step::Call { id: "skill", tool: "Skill", arguments: json!({ "skill": "fan-review" }) };
    lab.resume("Review the diff.", [picked, Task::named("z").into()]);
    assert_eq!(lab.model.children(), ["a", "b", "c", "d", "e", "f"]);
    lab.assert_denied("z", "no-opt-in");
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn a_plugins_command_counts_with_and_without_the_plugins_name() {
    let lab = lab();
    let market =
        json!({ "name": "market", "owner": { "name": "test" }, "plugins": [{ "name": "kit", "source": "./kit" }] });
    lab.user.write("market/.claude-plugin/marketplace.json", market.to_string());
    lab.user.write("market/kit/.claude-plugin/plugin.json", json!({ "name": "kit", "version": "1.0.0" }).to_string());
    lab.user.write("market/kit/commands/sweep.md", "Use a subagent to sweep the code.");
    lab.user.write("market/kit/commands/quiet.md", "Read the code.");
    for line in
        [&["marketplace", "add", lab.user.home.join("market").to_str().unwrap()][..], &["install", "kit@market"]]
    {
        assert!(lab.program("claude").arg("plugin").args(line).output().unwrap().status.success());
    }
    lab.prompt("/kit:sweep", one_by_one(&["a"]));
    lab.resume("/sweep", one_by_one(&["b"]));
    lab.resume("/kit:quiet", one_by_one(&["x"]));
    assert_eq!(lab.model.children(), ["a", "b"]);
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn plan_mode_permits_its_roles_only_if_the_user_turned_it_on() {
    let lab = lab();
    lab.user.write(".config/subwarden/config.toml", "budget.plan_mode_children = 2");
    let enter = Step::Call { id: "plan", tool: "EnterPlanMode", arguments: json!({}) };
    lab.prompt("Design the cache.", [enter, in_role("x", "Explore")]);
    lab.model
        .script(ROOT, [Task::named("y").into(), in_role("a", "Explore"), in_role("b", "Plan"), in_role("z", "Plan")]);
    // Otherwise plan mode asks a classifier that the scripted server does not have.
    lab.user.put(
        ".claude/settings.json",
        json!({ "useAutoModeDuringPlan": false, "disableAutoMode": "disable" }).to_string(),
    );
    let mut planning = ClaudeCode::command(&lab, "Design the cache.", false);
    planning.args(["--permission-mode", "plan"]).stdin(std::process::Stdio::null());
    assert!(lab.watch(planning));
    assert_eq!(lab.model.children(), ["a", "b"]);
    lab.assert_denied("z", "over-budget");
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn a_skill_that_forks_is_a_spawn_unless_the_user_asked_for_it() {
    let lab = lab();
    let skill = format!("---\nname: forky\ndescription: d\ncontext: fork\n---\n{}", Task::named("a").message());
    lab.user.write(".claude/skills/forky/SKILL.md", skill);
    let call = |id, skill| Step::Call { id, tool: "Skill", arguments: json!({ "skill": skill }) };
    lab.prompt("Go.", [call("own", "forky"), call("bundled", "code-review")]);
    assert_eq!(lab.model.children(), [""; 0]);
    ["own", "bundled"].into_iter().for_each(|call| lab.assert_denied(call, "no-opt-in"));
    lab.resume("Run the forky skill.", [call("asked", "forky")]);
    assert_eq!(lab.model.children(), ["a"]);
    assert_eq!(lab.user.journalled("subagent_complete", &["taskId", "status"]), ["t2.1 completed"]);
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn a_workflows_subagents_past_the_allowance_are_halted() {
    let lab = lab();
    let names = ["a", "b", "c"];
    names.iter().for_each(|name| lab.model.script(name, [Step::Shell { id: "work", command: "true" }]));
    let agents = names.map(|name| format!("await agent('{}')", Task::named(name).message())).join("\n");
    let script = format!("export const meta = {{name:'w',description:'w'}}\n{agents}");
    let workflow = Step::Call { id: "workflow", tool: "Workflow", arguments: json!({ "script": script }) };
    lab.prompt("+workflow go", [workflow, Step::Say("Waiting.").after("c")]);
    assert_eq!(names.map(|name| lab.model.requests(name).len()), [2, 2, 1]);
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn the_subagent_effort_in_the_settings_meets_the_ceiling() {
    let lab = lab();
    lab.user.write(".config/subwarden/config.toml", "budget.max_effort = 'medium'");
    lab.user.put(".claude/settings.json", json!({ "env": { "CLAUDE_CODE_SUBAGENT_EFFORT": "high" } }).to_string());
    lab.prompt("+agents go", [Task::named("x").into(), Task { effort: Some("low"), ..Task::named("a") }.into()]);
    lab.assert_denied("x", "effort-ceiling");
    assert_has(&lab.model.requests("a")[0], r#""effort":"low""#);
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn in_the_terminal_the_user_decides_each_doubtful_spawn() {
    let lab = lab();
    lab.user.write(".config/subwarden/config.toml", "budget.max_children = 1");
    let mut terminal = lab.terminal(
        &interface(DOUBTFUL, "manual"),
        [one_by_one(&["no", "escape", "always"]), vec![Step::Say("Waiting."), Step::Say("Noted.")]].concat(),
    );
    // Both ways of declining end the turn. "Continue" goes on with it, and finds its only slot unspent.
    terminal.wait_for(QUESTION).press(&[DOWN, DOWN, ENTER]).send("continue");
    terminal.wait_for(QUESTION).press(&[ESCAPE]).send("continue");
    terminal.wait_for(QUESTION).press(&[DOWN, ENTER]);
    terminal.finish();
    terminal.wait_for("Noted.");
    // "Don't ask again" adds a permission rule, which does not silence a hook's question.
    lab.model.script(ROOT, one_by_one(&["yes"]));
    terminal.send(DOUBTFUL).wait_for(QUESTION);
    assert_eq!(lab.model.children(), ["always"]);
    terminal.press(&[ENTER]);
    lab.wait_for_quiet(2);
    assert_eq!(lab.model.children(), ["always", "yes"]);
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn the_bypass_and_auto_modes_still_ask() {
    for mode in ["bypassPermissions", "auto"] {
        let lab = lab();
        let mut terminal = lab.terminal(&interface(DOUBTFUL, mode), one_by_one(&["x", "a"]));
        terminal.wait_for(QUESTION).press(&[ESCAPE]).send("continue").wait_for(QUESTION).press(&[ENTER]);
        crate::support::wait_until(|| !lab.model.children().is_empty());
        assert_eq!(lab.model.children(), ["a"], "{mode}");
    }
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn an_answer_to_the_question_tool_permits_only_what_was_chosen() {
    let lab = lab();
    let options = json!([{ "label": "Parallel", "description": "Use 3 subagents" }, { "label": "Inline", "description": "Do it here" }]);
    let questions =
        json!([{ "question": "How shall I proceed?", "header": "Approach", "multiSelect": false, "options": options }]);
    let ask = |id| Step::Call { id, tool: "AskUserQuestion", arguments: json!({ "questions": questions }) };
    let all = Step::Spawn(["a", "b", "c", "d"].map(Task::named).into());
    let steps =
        [ask("first"), Task::named("x").into(), ask("second"), all, Step::Say("End.").when(Moment::SubagentsEnded(3))];
    let mut terminal = lab.terminal(&interface("Review it.", "manual"), steps);
    terminal.wait_for("Approach").press(&[DOWN, ENTER]);
    crate::support::wait_until(|| lab.model.steps_left(ROOT) == 2);
    terminal.wait_for("Approach").press(&["", ENTER]).finish();
    lab.wait_for_quiet(3);
    lab.assert_denied("x", "no-opt-in");
    assert_eq!(lab.model.children().len(), 3);
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn a_side_question_does_not_strand_a_background_subagent() {
    let lab = lab();
    lab.model.script("a", [Step::Say("Half done.").when(Moment::Released)]);
    let follow_up = Step::Call {
        id: "more",
        tool: "SendMessage",
        arguments: json!({ "to": "{child}", "summary": "more", "message": "More." }),
    };
    let steps = [
        Task::named("a").into(),
        Step::Say("Started."),
        Step::Say("Noon."),
        follow_up,
        Task::named("x").into(),
        Step::Say("End."),
    ];
    let mut terminal = lab.terminal(&interface("+agents review it", "manual"), steps);
    terminal.wait_for("Started.").send("what time is it?").wait_for("Noon.");
    lab.model.release();
    terminal.finish();
    lab.wait_for_quiet(2);
    assert_eq!((lab.model.children(), lab.model.requests("a").len()), (vec!["a".to_owned()], 2));
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn continue_after_an_interrupt_keeps_the_unspent_slots() {
    consent::continue_after_an_interrupt_keeps_the_unspent_slots(
        &lab(),
        &interface("+agents review it", "manual"),
        ESCAPE,
    );
}

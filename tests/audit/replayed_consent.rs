//! An audit accepts the same consent as the live gate, as far as a log shows it.

use serde_json::json;

use super::rollout::Rollout;
use super::transcript::Transcript;
use crate::support::User;

/// Whether the audit finds no opt-in, having checked that the simulation agrees.
fn lacks_opt_in(save: impl FnOnce(&User)) -> bool {
    let user = User::new();
    save(&user);
    let unasked = user.audit(&[])["summary"]["spawnsWithoutOptIn"].clone();
    assert_eq!(user.run(&["simulate", "--json"]).json()["summary"]["denied"], unasked);
    unasked != 0
}

#[test]
fn mentions_commands_plan_mode_and_answers_are_opt_ins() {
    let start = |prompt| Transcript::new("s").prompt(prompt);
    let command = |text: &str| {
        start("<command-name>/fan</command-name>")
            .record("user", json!({ "isMeta": true, "message": { "content": text } }))
    };
    let planning = || Transcript::new("s").with(json!({ "permissionMode": "plan" })).prompt("Fix it.");
    let dialog = |reply: &str| {
        let question = "Shall I use a subagent for this?";
        let answered = json!({ "questions": [{ "question": question }], "answers": { question: reply } });
        start("Fix it.").call("q", "AskUserQuestion", json!({})).result("q", answered)
    };
    for (name, session, role, is_unasked) in [
        ("a mention", start("@agent-lint go"), "lint", false),
        ("a built-in command", start("<command-name>/simplify</command-name>"), "a", false),
        ("a command that orders subagents", command("Launch 2 subagents."), "a", false),
        ("another command", command("Format the code."), "a", true),
        ("plan mode", planning(), "Explore", false),
        ("another role in plan mode", planning(), "a", true),
        ("a yes", start("Fix it.").say("Shall I use two subagents?").prompt("yes"), "a", false),
        ("a yes to something else", start("Fix it.").say("Shall I commit?").prompt("yes"), "a", true),
        ("a yes in the dialog", dialog("Yes"), "a", false),
        ("a no in the dialog", dialog("No"), "a", true),
    ] {
        assert_eq!(lacks_opt_in(|user| session.spawn(role).save(user)), is_unasked, "{name}");
    }
}

#[test]
fn a_yes_and_a_continue_are_opt_ins_on_codex_too() {
    let save = |root: Rollout| lacks_opt_in(|user| drop(root.spawn("a", json!({})).save(user)));
    assert!(!save(Rollout::root("Fix it.").report("Shall I use a subagent?").prompt("yes")));
    assert!(!save(Rollout::root("+agents Fix it.").event("turn_aborted", json!({})).prompt("continue")));
    assert!(save(Rollout::root("+agents Fix it.").report("Done.").prompt("continue")));
}

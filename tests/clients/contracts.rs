//! Task contracts, on every client.

use super::model::{ROOT, Step, Task};
use super::{Client, Lab};
use crate::support::assert_has;

const SURVEY: &str = include_str!("../../fixtures/contracts/survey.md");
const PARSER: &str = include_str!("../../fixtures/contracts/parser.md");

const DONE: &str = "DONE\nChanged: none\nValidation: none\nDeviations: none\nBlocker: none";
const BLOCKED: &str = "BLOCKED\nblocked_reason: no rule\nwhy_required: cannot parse\nalready_checked: docs/\n\
    recovery_steps_attempted: searched\nalternative_routes_attempted: the lexer\nmissing_fact: the first week\n\
    why_agent_cannot_obtain_it: it is not in the repository";

fn bound<C: Client>(lab: &Lab, name: &'static str, contract: &'static str) -> Step {
    lab.user.write("my project/src/lib.rs", "THE-LIBRARY");
    if C::SEALS_TASKS {
        lab.user.write(format!("my project/.subwarden/contracts/{name}.md"), contract);
    }
    Task { contract: (!C::SEALS_TASKS).then_some(contract), ..Task::named(name) }.into()
}

fn shell(id: &'static str, command: &'static str) -> Step {
    Step::Shell { id, command }
}

fn create(lab: &Lab, id: &'static str, path: &str) -> Step {
    Step::Create { id, path: lab.user.project.join(path) }
}

pub fn two_children_cannot_write_one_file<C: Client>() {
    let lab = Lab::new::<C>();
    lab.model.script("a", [create(&lab, "first", "shared.txt"), Step::Say("done").after("b")]);
    let second = shell("second", "echo second > ./docs/../shared.txt").after("a");
    lab.model.script(
        "b",
        [second, create(&lab, "third", "shared.txt"), shell("own", "echo own > b.txt"), Step::Say("done")],
    );
    lab.model.script("c", [shell("later", "echo later >> shared.txt")]);
    lab.prompt("+agents=3 go", [Step::Spawn(["a", "b"].map(Task::named).into()), Task::named("c").into()]);
    for call in ["second", "third"] {
        assert_has(&lab.model.result("b", call), "shared.txt belongs to");
    }
    assert_eq!(lab.user.read("my project/shared.txt"), "first\nlater\n", "the claim ends with its child");
    assert_eq!(lab.user.read("my project/b.txt"), "own\n");
}

pub fn a_read_only_child_cannot_write<C: Client>() {
    let lab = Lab::new::<C>();
    let steps = [shell("read", "cat src/lib.rs"), create(&lab, "tool", "a.txt"), shell("shell", "echo x | tee b.txt")];
    lab.model.script("survey", steps.into_iter().chain([Step::Say(DONE)]));
    lab.prompt("+agents go", [bound::<C>(&lab, "survey", SURVEY)]);
    assert_has(&lab.model.requests("survey")[1], "Your contract");
    assert_has(&lab.model.result("survey", "read"), "THE-LIBRARY");
    assert_eq!(lab.user.journalled("tool-requested", &["verdict", "rule"]), ["deny read-only"; 2]);
    assert!(["a.txt", "b.txt"].iter().all(|file| !lab.user.project.join(file).exists()));
}

pub fn a_child_that_only_reads_is_stopped_at_its_budget<C: Client>() {
    let lab = Lab::new::<C>();
    let reads = ["r1", "r2", "r3", "r4", "r5", "r6", "r7"].map(|id| shell(id, "cat src/lib.rs"));
    lab.model.script("parser", reads.into_iter().chain([Step::Say(BLOCKED)]));
    lab.prompt("+agents go", [bound::<C>(&lab, "parser", PARSER)]);
    assert_has(&lab.model.result("parser", "r6"), "THE-LIBRARY");
    let refusal = lab.model.result("parser", "r7");
    assert!(refusal.contains("BLOCKED") && !refusal.contains("THE-LIBRARY"), "{refusal}");
    assert_eq!(lab.model.requests("parser").len(), 8, "a valid BLOCKED is not sent back");
    assert_has(lab.model.requests(ROOT).last().unwrap(), "Before you ask the user");
}

pub fn an_invalid_blocked_and_an_overlong_report_are_sent_back_once<C: Client>() {
    let lab = Lab::new::<C>();
    let long: &str = format!("{DONE}\n{}", "word ".repeat(600)).leak();
    for (name, report) in [("stuck", "BLOCKED: no idea"), ("wordy", long)] {
        lab.model.script(name, [Step::Say(report), Step::Say(report), Step::Say(report)]);
    }
    lab.prompt("+agents go", ["stuck", "wordy"].map(|name| bound::<C>(&lab, name, SURVEY)));
    for (name, complaint) in [("stuck", "why_it_blocks_done"), ("wordy", "500 words")] {
        let [first, second] = lab.model.requests(name).try_into().unwrap();
        assert!(second.matches(complaint).count() > first.matches(complaint).count(), "{name}");
    }
}

pub fn an_oversized_report_reaches_the_parent_as_a_summary<C: Client>() {
    let lab = Lab::new::<C>();
    lab.model.script("a", [Step::Say(format!("Found it.\n{}MIDDLE{0}", "A long story. ".repeat(400)).leak())]);
    lab.prompt("+agents go", [Task::named("a").into()]);
    let result = lab.model.result(ROOT, "a");
    assert!(result.contains("is shortened") && result.contains("Found it.") && !result.contains("MIDDLE"), "{result}");
}

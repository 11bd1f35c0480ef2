//! Asking and halting, in the clients that can and in those that cannot.

use super::model::{ROOT, Step, Task};
use super::{Client, Lab};
use crate::support::assert_has;
use crate::support::guests::{PROBE_0_2_MANIFEST, built};

fn with_probe<C: Client>(act: &str) -> Lab {
    let lab = Lab::new::<C>();
    lab.user.add(&built("probe-0-2"), PROBE_0_2_MANIFEST);
    lab.user.write(".config/subwarden/config.toml", format!("new.act = '{act}'"));
    lab
}

pub fn a_question_that_nobody_answers_starts_no_subagent<C: Client>() {
    let lab = with_probe::<C>("ask");
    lab.prompt("+agents go", [Task::named("a").into()]);
    assert_eq!(lab.model.children(), [""; 0]);
    let verdict = if C::CAN_ASK { "ask" } else { "deny" };
    assert_eq!(lab.user.journalled("spawn", &["verdict", "rule"]), [format!("{verdict} probe-ask")]);
}

pub fn a_halt_denies_the_call_and_ends_the_subagent_where_it_can<C: Client>() {
    let lab = with_probe::<C>("halt");
    lab.model.script("a", ["1", "2"].map(|id| Step::Shell { id, command: "touch ran" }));
    lab.prompt(
        "+agents go",
        [Task::named("a").into(), Step::Shell { id: "own", command: "touch ran" }, Step::Say("End.")],
    );
    assert!(!lab.user.project.join("ran").exists());
    assert_eq!(lab.model.requests("a").len(), if C::CAN_HALT { 1 } else { 3 });
    // The main agent is denied, and goes on.
    assert_has(&lab.model.result(ROOT, "own"), "Stop here");
    assert_eq!(lab.user.journalled("subagent_complete", &["taskName"]).len(), 1);
}

//! A client that the host has never heard of, added as a component.

use crate::support::guests::built;
use crate::support::{User, assert_has};

#[test]
fn the_budget_holds_on_a_made_up_client() {
    let user = User::new();
    user.pin(&built("adapter-parrot"));
    let say = |line: &str| user.feed(&["hook", "--client", "parrot"], line.as_bytes()).stdout;
    assert_eq!(say("s hatches a"), "SQUAWK no-opt-in\n");
    assert_eq!(say("s says +agents go"), "");
    assert_eq!(["b", "c", "d"].map(|id| say(&format!("s hatches {id}"))), ["", "", "SQUAWK over-budget\n"]);

    assert_eq!(user.run(&["install", "--client", "parrot"]).code, Some(0));
    assert_has(&user.read(".parrot/perch.txt"), "hook --client parrot");
    assert_has(&user.run(&["doctor"]).stdout, "A spawn that nobody asked for is denied.");
}

#[test]
fn the_example_adapter_keeps_the_users_own_settings() {
    let user = User::new();
    user.pin(&built("adapter-parrot"));
    user.write(".parrot/perch.txt", "first\n");
    user.run(&["install", "--client", "parrot"]).assert_fine();
    assert_has(&user.run(&["install", "--client", "parrot"]).stdout, "Nothing to change.");
    user.write(".parrot/perch.txt", user.read(".parrot/perch.txt") + "last\n");
    user.run(&["uninstall", "--client", "parrot"]).assert_fine();
    assert_eq!(user.read(".parrot/perch.txt"), "first\nlast\n");
}

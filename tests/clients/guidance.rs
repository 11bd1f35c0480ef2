//! Hints, reminders, rendered roles and an added policy, on every client.

use super::model::{ROOT, Step, Task};
use super::{Client, Lab};
use crate::routing::skill;
use crate::support::assert_has;

pub fn a_hint_and_reminders_reach_the_model<C: Client>() {
    let lab = Lab::new::<C>();
    for folder in [".agents", ".claude"] {
        let text = skill("release-notes", "Drafts release notes from merged changes.");
        lab.user.write(format!("my project/{folder}/skills/release-notes/SKILL.md"), text);
    }
    let pack =
        format!("[[reminder]]\nid = 'shell'\ntools = ['{}']\nbefore = 'SAID-BEFORE'\nafter = 'SAID-AFTER'", C::SHELL);
    lab.user.write(".config/subwarden/packs/team.toml", pack);
    lab.user.write(".config/subwarden/config.toml", "router.packs = ['team']");
    lab.prompt("Draft the release notes for this version.", [Step::Shell { id: "list", command: "ls" }]);
    let [first, second] = lab.model.requests(ROOT).try_into().unwrap();
    assert_has(first.split_once("Non-binding").unwrap().1.get(..200).unwrap(), "release-notes");
    assert!(!first.contains("SAID-") && second.contains("SAID-BEFORE") && second.contains("SAID-AFTER"));
}

pub fn a_rendered_role_is_loaded_and_spawned<C: Client>() {
    let lab = Lab::new::<C>();
    let roles = "roles:\n- name: map_reader\n  purpose: 'Reads: \"maps\"'\n  permissions: read-only\n  instructions: FOLLOW-THE-MAP\n";
    lab.user.write("my project/.subwarden/roles.yaml", roles);
    assert_eq!(lab.user.run(&["roles", "sync", "--client", C::NAME]).code, Some(0));
    C::acknowledge_role(&lab, "map_reader");
    lab.model.script("a", [Step::Create { id: "write", path: lab.user.project.join("new.txt") }]);
    lab.prompt("+agents go", [Task { role: Some("map_reader"), ..Task::named("a") }.into()]);
    let request = &lab.model.requests("a")[0];
    assert_has(request, "FOLLOW-THE-MAP");
    let shells = ["exec_command", "\"bash\"", "\"Bash\"", "\"run_shell_command\""];
    assert!(shells.iter().any(|shell| request.contains(shell)), "it can search");
    assert_has(request, "Change no files.");
    assert_eq!(
        lab.user.project.join("new.txt").exists(),
        C::NAME == "codex",
        "only Codex ignores a role's permissions"
    );
}

pub fn a_policy_made_by_the_tutorial_denies_a_call<C: Client>() {
    let lab = Lab::new::<C>();
    let file = lab.user.write("guard.wasm", crate::authoring::tutorial());
    assert_eq!(lab.user.run(&["plugin", "add", file.to_str().unwrap(), "--yes"]).code, Some(0));
    let create =
        |id| Step::Create { id, path: lab.user.project.join(if id == "secret" { ".env" } else { "notes.txt" }) };
    lab.prompt("Write the files.", ["secret", "notes"].map(create));
    assert_has(&lab.model.result(ROOT, "secret"), "Leave .env alone");
    assert_eq!([".env", "notes.txt"].map(|name| lab.user.project.join(name).exists()), [false, true]);
}

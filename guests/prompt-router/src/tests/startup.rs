use subwarden_sdk::v0_2::{Child, ChildStart, EventBody, Route, SessionSource};

use super::{Reply, TestSession};

fn start(test: &mut TestSession) -> Reply {
    test.folders.retain(|folder| folder.mount == "/index");
    for (mount, folder) in [
        ("/upward/0", "project/src"),
        ("/upward/1", "project"),
        ("/upward/2", ""),
        ("/configured/fallback_root", "shared"),
    ] {
        test.mount(mount, folder);
    }
    test.send(EventBody::SessionStarted(SessionSource::Fresh))
}

#[test]
fn with_nothing_installed_nothing_is_said() {
    let mut test = TestSession::bare();
    for reply in [start(&mut test), test.prompt("review the diff and write a SQL query")] {
        assert!(reply.contexts.is_empty() && reply.warnings.is_empty());
    }
}

#[test]
fn the_built_in_packs_bootstrap_is_short() {
    let reply = start(&mut TestSession::with_pack());
    let [context] = &reply.contexts[..] else { panic!("{:?}", reply.text()) };
    assert!(context.rule == "bootstrap" && context.text.len() < 500, "{}", context.text);
}

#[test]
fn the_nearest_file_wins_and_the_fallback_comes_last() {
    let mut test = TestSession::bare();
    for folder in ["shared", ".", "project", "project/src"] {
        test.write(&format!("{folder}/AGENTS.md"), format!("\u{feff}Rules of\r\n{folder}\r\n"));
        assert!(start(&mut test).text().ends_with(&format!("AGENTS.md:\n\nRules of\n{folder}")));
    }
    test.settings["load_agents_md"] = false.into();
    assert_eq!(start(&mut test).text(), "");
}

#[test]
fn what_the_client_loads_is_not_sent_again() {
    let mut test = TestSession::bare();
    test.session.client.instruction_files = vec!["AGENTS.md".into()];
    test.write("AGENTS.md", "Above the project");
    assert!(start(&mut test).text().contains("Above the project"));
    test.write("project/AGENTS.md", "Inside");
    assert_eq!(start(&mut test).text(), "");

    test.session.client.instruction_files = vec!["CLAUDE.md".into()];
    for (own, is_sent) in [("Other rules", true), ("See @AGENTS.md\n", false), ("Inside", false)] {
        test.write("project/CLAUDE.md", own);
        assert_eq!(start(&mut test).text().contains("Inside"), is_sent, "{own}");
    }
}

#[test]
fn a_long_file_is_cut_beside_the_bootstrap_and_says_so() {
    let mut test = TestSession::with_pack();
    test.write("project/AGENTS.md", "Una regola è già qui.\n".repeat(5000));
    let reply = start(&mut test);
    let signed: usize = reply.contexts.iter().map(|context| context.text.len() + 28).sum();
    assert!((9_500..=10_000).contains(&signed), "{signed}");
    assert!(
        reply.contexts[0].rule == "bootstrap" && reply.text().contains("cut to fit") && reply.text().ends_with("qui.")
    );
    assert_eq!(reply.warnings.len(), 1);
}

#[test]
fn an_expected_file_that_is_missing_or_unreadable_draws_a_warning() {
    assert_eq!(start(&mut TestSession::with_pack()).warnings.len(), 1);
    let mut test = TestSession::bare();
    test.settings["fallback_root"] = "/team/rules".into();
    assert!(start(&mut test).warnings[0].contains("/team/rules"));
    test.write("project/AGENTS.md/a-folder", "");
    assert!(start(&mut test).warnings[0].contains("cannot be read"));
}

#[test]
fn a_subagent_is_told_its_limits() {
    let child = Child { id: "child".into(), call: None, parent: None, depth: 1, role: None };
    let started = EventBody::ChildStarted(ChildStart { child, route: Route::Direct, model: None });
    let mut test = TestSession::bare();
    assert!(test.send(started.clone()).text().contains("Start no subagents"));
    test.settings["child_notice"] = false.into();
    assert_eq!(test.send(started).text(), "");
}

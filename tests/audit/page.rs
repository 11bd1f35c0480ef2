//! The HTML report, as a browser draws it. `scripts/test-clients` runs these too.

use serde_json::json;

use super::reports::HOSTILE;
use super::rollout::Rollout;
use crate::support::{Ran, User, assert_has, incident};

/// The page's elements once its script has run, without its data and its code.
fn drawn(user: &User, arguments: &[&str]) -> String {
    // Debian's launcher for Chromium splits paths at spaces, which a test's home has.
    let folder = tempfile::tempdir().unwrap();
    let page = format!("{}/audit.html", folder.path().display());
    assert_eq!(user.run(&[&["audit", "--html", &page], arguments].concat()).code, Some(0));
    let mut browser = user.program("chromium");
    browser.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", folder.path()).env_remove("XDG_CACHE_HOME");
    browser.args([
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--enable-logging=stderr",
    ]);
    // Chromium does not start as root with its sandbox.
    let is_root = std::os::unix::fs::MetadataExt::uid(&user.home.metadata().unwrap()) == 0;
    let ran = Ran::from(
        browser
            .args(is_root.then_some("--no-sandbox"))
            .args(["--dump-dom", &format!("file://{page}")])
            .output()
            .unwrap(),
    );
    // On a busy machine Chromium's own pages have time to load, and they log to the console too.
    let is_complaint = |line: &str| line.contains(":CONSOLE") && !line.contains("\", source: chrome://");
    assert!(!ran.stderr.lines().any(is_complaint), "{}", ran.stderr);
    let body = ran.stdout.split_once("<body").and_then(|(_, body)| body.split_once("<script")).expect(&ran.stderr).0;
    assert_has(body, "data-ready=\"true\"");
    body.to_owned()
}

#[test]
#[ignore = "needs Chromium: run scripts/test-clients"]
fn it_draws_the_incident() {
    let page = drawn(&User::new(), &[&incident()]);
    assert_has(&page, "9 subagents used 22.4M tokens, 1.87 times");
    assert_eq!(page.matches("data-thread=").count(), 22);
}

#[test]
#[ignore = "needs Chromium: run scripts/test-clients"]
fn it_draws_five_thousand_threads_and_keeps_their_names_as_text() {
    let user = User::new();
    Rollout::root("Go.").spawn("0", json!({ "task_name": HOSTILE })).request(100, 0).save(&user);
    (0..4_999).for_each(|child| drop(Rollout::child(&child.to_string()).request(child, 0).report("").save(&user)));
    let page = drawn(&user, &[]);
    assert_has(&page, "5,000 threads");
    assert_has(&page, "&lt;/script&gt;&lt;img src=x");
    assert!(!page.split('"').step_by(2).any(|outside_attributes| outside_attributes.contains("<img")));
}

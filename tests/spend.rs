//! Limits on what subagents use, and the commands that show and stop them.

use std::cell::Cell;
use std::fs::{self, File, OpenOptions};
use std::io::Write;

use serde_json::{Value, json};

use crate::support::codex::Codex;
use crate::support::{Ran, User, assert_has, columns, incident, merged, succeed};

/// A Codex session whose subagents use 10,000 tokens for each call.
struct Session<'u> {
    codex: Codex<'u>,
    requests: Cell<u32>,
}

impl<'u> Session<'u> {
    fn start(user: &'u User, prompt: &str, subagents: &[&str]) -> Self {
        let codex = Codex::new(user);
        codex.prompt(prompt);
        subagents.iter().for_each(|name| codex.launch(name, json!({})));
        Self { codex, requests: Cell::new(0) }
    }

    fn usage(&self, subagent: &str) -> Value {
        self.requests.set(self.requests.get() + 1);
        let usage =
            json!({ "input_tokens": 9000, "cached_input_tokens": 8000, "output_tokens": 1000, "total_tokens": 10_000 });
        json!({ "thread_id": subagent, "response_id": format!("resp_{}", self.requests.get()), "model": "gpt-6.2-sol", "usage": usage })
    }

    fn works(&self, subagent: &str) -> Ran {
        self.codex.record(subagent, "token_usage_record", self.usage(subagent));
        self.calls(subagent)
    }

    fn calls(&self, subagent: &str) -> Ran {
        self.requests.set(self.requests.get() + 1);
        self.codex.child_runs(subagent, &format!("cat {}.txt", self.requests.get()))
    }

    /// How many calls pass before the first denial.
    fn passing(&self, subagent: &str) -> usize {
        (0..20).take_while(|_| !self.works(subagent).assert_judged().is_denied()).count()
    }

    fn append(&self, subagent: &str, bytes: &[u8]) {
        OpenOptions::new().append(true).open(self.codex.rollout(subagent)).unwrap().write_all(bytes).unwrap();
    }

    fn counted(&self) -> Value {
        succeed(self.codex.user, &["status", "--json"]).json()["sessions"][0]["totalTokens"].clone()
    }
}

/// One request costs 0.1.
const PRICES: &str = "models.'gpt-6.2-sol' = { input = 20.0, cache_read = 5.0, output = 40.0 }";

#[test]
fn a_subagent_is_told_to_finish_and_then_denied_and_the_main_agent_is_not() {
    let user = User::new().with_config("budget.max_child_tokens = 50_000");
    let session = Session::start(&user, "+agents go", &["a", "b"]);
    (0..3).for_each(|_| session.works("a").assert_silent());
    assert_has(&session.works("a").assert_passed().context(), "Finish up");
    assert_has(&session.works("a").assert_denied_by("child-tokens").user_message(), "budget.max_child_tokens");
    session.works("b").assert_silent();
    session.codex.tool("Bash", json!({ "command": "ls" })).assert_passed();
    session.codex.finish("a");
    session.codex.follow_up("a").assert_denied_by("child-tokens");
}

#[test]
fn a_role_has_its_own_limits_and_a_project_may_only_tighten_them() {
    let user = User::new().with_config("[budget]\nmax_child_calls = 2\n[budget.roles.Default]\nmax_child_calls = 4");
    let session = Session::start(&user, "+agents=3 go", &["a", "b", "c"]);
    assert_eq!(session.passing("a"), 4);
    user.put(".subwarden/config.toml", "budget.roles.default.max_child_calls = 0");
    assert_eq!(session.passing("b"), 4);
    user.put(".subwarden/config.toml", "budget.roles.default.max_child_calls = 3");
    assert_eq!(session.passing("c"), 3);
    user.put(".subwarden/config.toml", "budget.max_child_calls = 1");
    session.calls("c").assert_denied_saying("of 1 for one subagent");
}

#[test]
fn a_limit_that_is_mistyped_says_how_to_write_it() {
    for (typed, advice) in [
        ("max_child_tokens = '500k'", "such as 500_000"),
        ("max_child_tokens = 5_000_000_000", "up to 4_294_967_295"),
        ("max_child_cost = '$2'", "such as 2.5"),
        ("role.Explore.max_child_calls = 5", "[budget.roles.NAME]"),
        ("roles.Explore.max_children = 5", "cannot be set for a role"),
    ] {
        assert_has(&User::new().with_config(&format!("[budget]\n{typed}")).run(&["simulate"]).stderr, advice);
    }
    for marker in ["+tokens=2 million", "+tokens=500 k", "+tokens=500万"] {
        let user = User::new();
        let codex = Codex::new(&user);
        assert_has(&codex.prompt(&format!("+agents {marker} go")).user_message(), "was ignored");
    }
}

#[test]
fn a_total_of_cost_leaves_an_earlier_total_of_tokens_in_force() {
    let user = User::new();
    let session = Session::start(&user, "+agents +tokens=30k go", &["a"]);
    session.works("a").assert_passed();
    session.codex.prompt("+cost=5");
    assert_eq!(session.passing("a"), 1);
}

#[test]
fn a_stop_after_warnings_starts_with_a_denial_that_the_user_is_told_of() {
    let user = User::new().with_config("[budget]\nmode = 'warn'\nmax_child_calls = 1");
    let session = Session::start(&user, "+agents go", &["a"]);
    assert_eq!((0..5).filter(|_| session.works("a").assert_passed().stdout.contains("is at a limit")).count(), 1);
    assert!(!succeed(&user, &["statusline"]).stdout.contains("cut short"));
    succeed(&user, &["stop"]);
    assert_has(&session.works("a").assert_denied_by("stopped").user_message(), "Cut short");
}

#[test]
fn a_spent_session_denies_spawns_in_later_turns_and_after_a_resume() {
    let user = User::new().with_config("budget.max_session_tokens = 30_000");
    let session = Session::start(&user, "+agents go", &["a"]);
    assert_eq!(session.passing("a"), 2);
    for source in ["resume", "compact"] {
        session.codex.send("SessionStart", json!({ "source": source }));
        session.codex.prompt("+agents again");
        session.codex.spawn(source).assert_denied_by("session-tokens");
    }
}

#[test]
fn a_prompt_sets_the_turns_cost_and_a_later_one_gives_more() {
    let user = User::new().with_config("audit.prices = 'prices.toml'");
    user.write(".config/subwarden/prices.toml", PRICES);
    let session = Session::start(&user, "+agents +cost=0.35 go", &["a"]);
    assert_eq!(session.passing("a"), 3);
    session.codex.steer("+cost=0.75");
    assert_eq!(session.passing("a"), 3);
    assert_eq!(
        user.journal().iter().filter(|entry| entry["verdict"] == "deny" && entry["rule"] == "turn-cost").count(),
        2
    );
}

#[test]
fn a_model_with_no_price_is_named_at_its_spawn_and_a_broken_table_denies_nothing() {
    let user = User::new().with_config("audit.prices = 'prices.toml'\nbudget.max_child_cost = 0.2");
    user.write(".config/subwarden/prices.toml", PRICES);
    let session = Session::start(&user, "+agents go", &["a"]);
    let spawned = session.codex.spawn_with("b", json!({ "model": "gpt-6-luna" }));
    assert_has(&spawned.assert_passed().user_message(), "lacks gpt-6-luna");
    user.write(".config/subwarden/prices.toml", "models = [");
    assert_has(&session.works("a").user_message(), "prices.toml");
    assert!((0..3).all(|_| !session.works("a").is_denied()));
}

#[test]
fn the_user_is_alerted_at_each_doubling_with_the_command_that_stops_it() {
    let user = User::new().with_config("budget.alert_tokens = 20_000");
    let session = Session::start(&user, "+agents go", &["a"]);
    let alerts: Vec<_> =
        (1..=9).filter(|_| session.works("a").assert_passed().stdout.contains("subwarden stop a")).collect();
    assert_eq!(alerts, [2, 4, 8]);
}

#[test]
fn a_torn_line_is_counted_once_it_is_whole() {
    let user = User::new();
    let session = Session::start(&user, "+agents go", &["a"]);
    let line = json!({ "type": "token_usage_record", "payload": session.usage("a") }).to_string() + "\n";
    let (head, tail) = line.as_bytes().split_at(60);
    session.append("a", head);
    session.calls("a").assert_silent();
    assert_eq!(session.counted(), Value::Null);
    session.append("a", tail);
    session.append("a", b"\xff\0 not JSON\n");
    session.works("a").assert_silent();
    assert_eq!(session.counted(), 20_000);
}

#[test]
fn a_rewritten_or_deleted_transcript_keeps_the_count() {
    let user = User::new();
    let session = Session::start(&user, "+agents go", &["a"]);
    (0..3).for_each(|_| session.works("a").assert_silent());
    let (path, earlier) = (session.codex.rollout("a"), fs::read_to_string(session.codex.rollout("a")).unwrap());
    fs::write(&path, format!("{{}}\n{earlier}")).unwrap();
    session.calls("a").assert_silent();
    session.works("a").assert_silent();
    fs::remove_file(path).unwrap();
    session.calls("a").assert_silent();
    assert_eq!(session.counted(), 40_000);
}

#[test]
fn a_huge_transcript_blocks_no_call_and_the_count_catches_up() {
    let user = User::new();
    let session = Session::start(&user, "+agents go", &["a"]);
    File::options().write(true).open(session.codex.rollout("a")).unwrap().set_len(300_000_000).unwrap();
    session.append("a", b"\n");
    (0..50).for_each(|_| session.works("a").assert_silent());
    assert_eq!(session.counted(), 500_000);
}

#[test]
fn without_a_transcript_calls_still_count_and_the_user_is_told_once() {
    let user = User::new().with_config("[budget]\nmax_child_tokens = 1000\nmax_child_calls = 3");
    let session = Session::start(&user, "+agents go", &["a"]);
    fs::remove_file(session.codex.rollout("a")).unwrap();
    let told = (0..3).filter(|_| session.calls("a").assert_passed().stdout.contains("cannot be read")).count();
    assert_eq!(told, 1);
    session.calls("a").assert_denied_by("child-calls");
}

#[test]
fn stop_takes_a_name_or_all_and_holds_in_every_mode() {
    let user = User::new().with_config("budget.mode = 'observe'");
    assert_has(&succeed(&user, &["stop", "--all"]).stdout, "No subagent");
    let session = Session::start(&user, "+agents go", &["first", "second"]);
    session.codex.start("inner", "first", 2);
    for (arguments, why) in [(&["stop"][..], "3 subagents"), (&["stop", "third"], "subwarden status")] {
        let refused = user.run(arguments);
        assert!(refused.code == Some(2) && refused.stderr.contains(why), "{refused:?}");
    }
    succeed(&user, &["stop", "first"]);
    ["first", "inner"].iter().for_each(|name| _ = session.works(name).assert_denied_by("stopped"));
    session.works("second").assert_passed();
    succeed(&user, &["stop", "--all"]);
    session.works("second").assert_denied_by("stopped");
}

#[test]
fn status_and_its_line_show_what_each_subagent_has_used() {
    let user = User::new().with_config("audit.prices = 'prices.toml'\nbudget.max_child_tokens = 40_000");
    user.write(".config/subwarden/prices.toml", PRICES);
    assert_eq!(succeed(&user, &["statusline"]).stdout, "subagents: 0\n");
    let session = Session::start(&user, "+agents go", &["a", "b"]);
    session.works("a");
    session.passing("b");
    let children = &succeed(&user, &["status", "--json"]).json()["children"];
    assert_eq!(
        columns(
            children,
            &["taskName", "model", "totalTokens", "estimatedCost", "toolCalls", "budgetShare", "stage", "state"]
        ),
        ["a gpt-6.2-sol 10000 0.1 1 0.25 working IMPLEMENTING", "b gpt-6.2-sol 40000 0.4 3 1.0 cut-short IMPLEMENTING"]
    );
    let shown = succeed(&user, &["status"]).stdout;
    assert!(shown.contains("WORKING") && shown.contains("CUT SHORT") && !shown.contains("IMPLEMENTING"), "{shown}");
    assert_eq!(
        succeed(&user, &["statusline"]).stdout,
        "subagents: 2 · 50k tokens · ~0.50 · 100% of limit · 1 cut short\n"
    );

    let payload = json!({ "session_id": "another", "cwd": user.project }).to_string();
    assert_eq!(user.feed(&["statusline", "--client", "claude-code"], payload.as_bytes()).stdout, "subagents: 0\n");
}

#[test]
fn install_sets_the_status_line_only_where_there_is_none() {
    let line =
        |user: &User| serde_json::from_str::<Value>(&user.read(".claude/settings.json")).unwrap()["statusLine"].take();
    for own in [Value::Null, json!({ "type": "command", "command": "my-line" })] {
        let (user, settings) = (User::new(), json!({ "theme": "dark" }));
        let settings = if own.is_null() { settings } else { merged(settings, json!({ "statusLine": own })) };
        user.write(".claude/settings.json", settings.to_string());
        succeed(&user, &["install", "--client", "claude-code", "--statusline"]);
        match own.is_null() {
            true => assert_has(line(&user)["command"].as_str().unwrap(), " statusline --client claude-code"),
            false => assert_eq!(line(&user), own),
        }
        // After an edit, the line has to be taken out, since the earlier file cannot be put back.
        user.write(".claude/settings.json", user.read(".claude/settings.json").replace("dark", "light"));
        succeed(&user, &["uninstall"]);
        assert_eq!(line(&user), own);
    }
}

#[test]
fn a_limit_is_tried_on_past_sessions_in_every_mode() {
    let cuts = |mode: &str| {
        let budget = "max_children = 9\nmax_requested_children = 9\nmax_child_tokens = 3_000_000";
        let user =
            User::new().with_config(&format!("router.default_mode = 'requested'\n[budget]\nmode = '{mode}'\n{budget}"));
        succeed(&user, &["simulate", "--json", &incident()]).json()["cuts"].clone()
    };
    let over = User::new().audit(&[&incident()])["threads"].as_array().unwrap().clone();
    let over = over
        .iter()
        .filter(|thread| thread["category"] == "subagent" && thread["totalTokens"].as_u64() > Some(3_500_000));
    let mut over: Vec<_> = over.map(|thread| thread["threadId"].as_str().unwrap()).collect();
    over.sort_unstable();
    for mode in ["enforce", "warn", "observe"] {
        let mut cut = columns(&cuts(mode), &["threadId"]);
        cut.sort_unstable();
        assert!(over.len() >= 2 && cut == over, "{mode}: {cut:?}, {over:?}");
    }
}

#[test]
fn correctable_denials_are_not_counted_with_final_ones() {
    let user = User::new().with_config("router.default_mode = 'requested'");
    let replayed = succeed(&user, &["simulate", "--json", &incident()]).json();
    let denied = |is_correctable: bool| {
        let all = replayed["spawns"].as_array().unwrap().iter();
        all.filter(move |spawn| spawn["verdict"] == "denied" && spawn["correctable"] == is_correctable)
    };
    assert!(denied(true).count() > 0 && denied(false).count() > 0);
    assert_eq!(replayed["summary"]["correctable"], denied(true).count());
    assert_eq!(
        replayed["summary"]["finalChildTokens"],
        denied(false).filter_map(|spawn| spawn["totalTokens"].as_u64()).sum::<u64>()
    );
}

#[test]
fn proposed_limits_can_be_pasted_and_then_find_the_subagents_that_they_listed() {
    let user = User::new();
    let printed = succeed(&user, &["simulate", "--suggest", &incident()]).stdout;
    let pasted = printed[printed.find("[budget]").unwrap()..].split("\n\n").next().unwrap();
    let mut listed =
        columns(&succeed(&user, &["simulate", "--suggest", "--json", &incident()]).json()["cuts"], &["threadId"]);

    let audit = user.with_config(&format!("{pasted}\nalert_tokens = 0")).audit(&[&incident()]);
    let findings = audit["findings"].as_array().unwrap().iter().filter(|finding| finding["rule"] == "overspent");
    let mut found = columns(&findings.cloned().collect(), &["threadId"]);
    [&mut listed, &mut found].into_iter().for_each(|ids| ids.sort_unstable());
    assert!(!listed.is_empty() && listed == found, "{printed}");
}

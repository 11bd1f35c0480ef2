use subwarden_sdk::v0_2::{
    Actor, ChangeKind, Child, ChildEnd, Effect, Ending, EventBody, FileChange, ModelPrice, ModelUsage, Prompt,
    PromptOrigin, Rates, Spawn, ThreadUsage, TokenCounts, ToolAction, ToolCall, fresh_id,
};

use crate::testing::{ALLOWED, Session, denied, spawn, subagent};

/// Each method returns the effects, such as `deny child-tokens`.
impl Session {
    fn with_subagents(settings: &str, names: &[&str]) -> Self {
        let mut session = Self::opted_in(settings);
        names.iter().for_each(|name| assert_eq!(session.spawn(spawn(name)), ALLOWED));
        session
    }

    fn by(&mut self, actor: Actor, body: EventBody) -> String {
        self.actor = actor;
        self.send(body);
        self.actor = Actor::Root;
        let describe = |effect: &Effect| match effect {
            Effect::Deny(denial) => format!("deny {}", denial.rule),
            Effect::Halt(denial) => format!("halt {}", denial.rule),
            Effect::Warn(notice) => format!("warn {}", notice.rule),
            Effect::AddContext(context) => format!("tell {}", context.rule),
            Effect::WouldDeny(objection) => format!("note {}", objection.rule),
            other => format!("{other:?}"),
        };
        self.last_effects.iter().map(describe).collect::<Vec<_>>().join(", ")
    }

    fn has_used(&mut self, name: &str, input: u64) -> String {
        let used = ModelUsage {
            model: Some("m-1".into()),
            requests: 1,
            tokens: TokenCounts { input, ..TokenCounts::NOTHING },
        };
        self.by(Actor::Child(subagent(name)), EventBody::Usage(ThreadUsage { models: Some(vec![used]) }))
    }

    fn uses(&mut self, child: Child, call: String, action: ToolAction) -> String {
        let tool = ToolCall { call, name: "tool".into(), input: format!("{action:?}"), action, cwd: None };
        self.by(Actor::Child(child), EventBody::ToolRequested(tool))
    }

    fn calls(&mut self, name: &str) -> String {
        self.uses(subagent(name), fresh_id(), ToolAction::Read(vec![fresh_id()]))
    }

    fn ends(&mut self, name: &str) {
        self.by(
            Actor::Child(subagent(name)),
            EventBody::ChildEnded(ChildEnd { child: subagent(name), ending: Ending::unreported() }),
        );
    }

    fn is_notified(&mut self) -> String {
        self.by(Actor::Root, EventBody::Prompt(Prompt::written_by(PromptOrigin::Client, String::new())))
    }

    fn next_turn(&mut self) {
        self.turn += 1;
        self.send(EventBody::Prompt(Prompt::human(String::new(), true)));
    }
}

#[test]
fn a_subagent_is_told_to_finish_then_denied_then_halted_and_its_caller_is_told_once() {
    let mut session = Session::with_subagents("max_child_tokens = 1000", &["a"]);
    let steps = [799, 800, 999, 1000, 1001, 1002].map(|tokens| session.has_used("a", tokens) + &session.calls("a"));
    assert_eq!(steps, ["", "tell finish-up", "", "deny child-tokens", "deny child-tokens", "halt child-tokens"]);
    assert_eq!([session.is_notified(), session.is_notified()], ["tell cut-short", ""]);
    assert_eq!(session.restart("a"), denied("child-tokens"));
}

#[test]
fn the_calls_of_one_response_are_one_attempt_and_a_report_is_never_denied() {
    let mut session = Session::with_subagents("max_child_calls = 1", &["a"]);
    let steps = [1, 1, 1, 1, 2, 2, 3].map(|batch| {
        session.call.batch = Some(batch);
        session.calls("a")
    });
    assert_eq!(steps.map(|step| step[..4].to_owned()), ["tell", "deny", "deny", "deny", "deny", "deny", "halt"]);
    session.call.is_report = true;
    assert_eq!(session.calls("a"), "");
}

#[test]
fn a_call_that_is_seen_twice_is_counted_once() {
    let mut session = Session::with_subagents("max_child_calls = 2", &["a"]);
    let steps = ["1", "1", "2", "2", "3", "3", "3"].map(|id| session.uses(subagent("a"), id.into(), ToolAction::Other));
    assert_eq!(steps, ["", "", "tell finish-up", "", "deny child-calls", "deny child-calls", "deny child-calls"]);
}

#[test]
fn minutes_count_only_while_a_subagent_is_at_work() {
    let mut session = Session::with_subagents("max_child_minutes = 10", &["a"]);
    session.calls("a");
    session.now = 5 * 60_000;
    session.ends("a");
    let steps = [100, 103, 105].map(|minute| {
        session.now = minute * 60_000;
        session.calls("a")
    });
    assert_eq!(steps, ["", "tell finish-up", "deny child-minutes"]);
}

#[test]
fn repeats_count_until_something_may_have_been_written() {
    let shell = |command: &str| ToolAction::Shell(command.into());
    let edit = |path: &str| ToolAction::Write(vec![FileChange { path: path.into(), kind: ChangeKind::Edit }]);
    let is_denied = |actions: Vec<ToolAction>| {
        let mut session = Session::with_subagents("max_repeated_calls = 3", &["a"]);
        let was_denied =
            actions.into_iter().any(|action| session.uses(subagent("a"), fresh_id(), action).starts_with("deny"));
        assert_eq!(session.calls("a") == "deny repeated-calls", was_denied, "another call does not free it");
        was_denied
    };
    let rounds =
        |between: &dyn Fn(usize) -> ToolAction| (0..6).flat_map(|round| [between(round), shell("test")]).collect();
    assert!(!is_denied(vec![shell("test"); 3]));
    assert!(is_denied(vec![shell("test"); 4]));
    assert!(is_denied(vec![edit("same"); 4]));
    assert!(is_denied(rounds(&|_| shell("sleep"))));
    assert!(is_denied(rounds(&|round| ToolAction::Read(vec![round.to_string()]))));
    assert!(!is_denied(rounds(&|round| edit(&round.to_string()))));
    assert!(!is_denied(rounds(&|round| shell(&format!("sed -i {round}d a")))));
}

#[test]
fn a_role_has_its_own_limits() {
    let mut session = Session::opted_in("max_child_calls = 1");
    session.set("roles", toml::toml!(scout = { max_child_calls = 0 }).into());
    for (role, second) in [("Scout", ""), ("other", "deny child-calls")] {
        let child = Child { role: Some(role.into()), ..subagent(role) };
        assert_eq!([0; 2].map(|_| session.uses(child.clone(), fresh_id(), ToolAction::Other))[1], second);
    }
}

#[test]
fn a_turns_total_is_shared_and_only_a_new_turn_refills_it() {
    let mut session = Session::with_subagents("max_turn_tokens = 1000\nmax_children = 4", &["a", "b"]);
    for name in ["a", "b"] {
        session.calls(name);
        session.has_used(name, 500);
    }
    assert_eq!((session.calls("a"), session.spawn(spawn("c"))), ("deny turn-tokens".into(), denied("turn-tokens")));
    session.gate.continues = true;
    session.next_turn();
    assert_eq!(session.spawn(spawn("c")), denied("turn-tokens"));
    session.gate.continues = false;
    session.next_turn();
    assert_eq!((session.calls("b"), session.spawn(spawn("c"))), ("deny turn-tokens".into(), ALLOWED));
    session.gate.tokens = Some(2000);
    session.next_turn();
    assert_eq!(session.has_used("b", 2000) + &session.calls("b"), "", "the prompt's total takes in those at work");
}

#[test]
fn a_sessions_total_outlasts_its_turns_and_its_subagents() {
    let mut session = Session::opted_in("max_session_tokens = 100");
    for number in 0..100 {
        let name = number.to_string();
        session.next_turn();
        assert_eq!(session.spawn(spawn(&name)), ALLOWED);
        session.has_used(&name, 1);
        session.ends(&name);
    }
    session.send(EventBody::SessionEnded);
    session.gate.tokens = Some(9000);
    session.next_turn();
    assert_eq!(session.spawn(spawn("more")), denied("session-tokens"));
}

#[test]
fn a_cost_needs_a_price_and_the_user_is_told_once_if_there_is_none() {
    let on = |name: &str, model: &str| {
        let mut spawn = Spawn { message: None, ..spawn(name) };
        spawn.requested.model = Some(model.into());
        EventBody::Spawn(spawn)
    };
    let mut session = Session::opted_in("max_child_cost = 1.5\nmax_children = 8");
    assert_eq!(["a", "b"].map(|name| session.by(Actor::Root, on(name, "m-1"))), ["warn no-price", ""]);
    let rates = Rates { above: 0, input: 0.001, cache_read: 0.0, cache_write: 0.0, long_cache_write: 0.0, output: 0.0 };
    session.prices = Some(vec![ModelPrice { model: "m-1".into(), rates: vec![rates] }]);
    let spawns = [("c", "m-1"), ("d", "family"), ("e", "m-2")];
    assert_eq!(spawns.map(|(name, model)| session.by(Actor::Root, on(name, model))), ["", "", "warn no-price"]);
    assert_eq!([1100, 1500].map(|tokens| session.has_used("c", tokens) + &session.calls("c")), ["", "deny child-cost"]);
}

#[test]
fn the_user_is_alerted_at_the_first_threshold_and_at_each_doubling() {
    let mut session = Session::with_subagents("", &["a"]);
    let is_alerted = [1_999_999, 2_000_000, 3_999_999, 4_000_000, 17_000_000, 31_000_000]
        .map(|tokens| session.has_used("a", tokens) == "warn token-alert");
    assert_eq!((is_alerted, session.calls("a")), ([false, true, false, true, true, false], String::new()));
    assert_eq!(Session::with_subagents("alert_tokens = 0", &["a"]).has_used("a", u64::MAX), "");
}

#[test]
fn the_other_modes_deny_nothing_but_the_users_stop() {
    for (mode, expected) in [
        ("warn", ["tell finish-up", "warn child-calls, tell child-calls", "", ""]),
        ("observe", ["", "note child-calls", "", ""]),
    ] {
        let mut session = Session::with_subagents(&format!("mode = '{mode}'\nmax_child_calls = 1"), &["a", "b"]);
        assert_eq!(
            (expected.map(|_| session.calls("a")), session.is_notified()),
            (expected.map(String::from), String::new())
        );
        session.calls("b");
        session.by(Actor::Child(subagent("b")), EventBody::StopRequested);
        assert_eq!([0; 3].map(|_| session.calls("b")), ["deny stopped", "deny stopped", "halt stopped"]);
    }
}

#[test]
fn tokens_that_never_arrive_are_reported_once_if_a_limit_needs_them() {
    for (settings, warnings) in [("max_child_tokens = 9", 1), ("max_child_calls = 99", 0)] {
        let mut session = Session::with_subagents(settings, &["a"]);
        assert_eq!((0..30).filter(|_| session.calls("a") == "warn usage-unreadable").count(), warnings);
    }
}

#[test]
fn the_time_in_which_the_client_was_gone_is_not_work() {
    let mut session = Session::with_subagents("max_child_minutes = 1", &["a"]);
    assert_eq!(session.calls("a"), "");
    session.now += 120_000;
    session.send(EventBody::SessionStarted(subwarden_sdk::v0_2::SessionSource::Resumed));
    assert_eq!(session.calls("a"), "");
}

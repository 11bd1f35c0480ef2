//! The budget rules. Each rule is a function that returns a [`Violation`] if a call breaks it.
//!
//! "Adding a budget rule" in `docs/architecture.md` lists the steps for a new one.

use subwarden_sdk::v0_2::{Actor, Effect, History, Message, Recipient, Route, Spawn};

use crate::admission::{self, HOW_TO_RETRY};
use crate::ledger::Ledger;
use crate::settings::{Mode, Settings};
use crate::violation::{self, Violation};
use crate::{Call, models, slots, spend, task_message};

/// Turns of history that a subagent may inherit without an exception.
const MAX_FORKED_TURNS: u32 = 3;

/// A rule about `T`, which is a spawn or a message.
type Rule<T> = fn(&Call, &Ledger, &T) -> Option<Violation>;

/// The rules for a call that starts one subagent. The order matters: a denial carries the id of the first final
/// violation, or of the first correctable one if none is final.
const SPAWN_RULES: &[Rule<Spawn>] = &[
    too_deep,
    spend::total_spent,
    admission::without_slot,
    models::more_expensive_retry_model,
    models::more_expensive_retry_effort,
    full_history,
    models::model_ceiling,
    models::effort_ceiling,
];

/// The rules for a call that starts a workflow.
const WORKFLOW_RULES: &[Rule<Spawn>] = &[too_deep, workflow_without_opt_in, spend::total_spent];

/// The rules for a message to subagents.
const MESSAGE_RULES: &[Rule<Message>] =
    &[already_retried, restart_while_closed, spend::restart_at_limit, follow_ups_spent];

/// Returns every rule that a spawn breaks.
pub fn check_spawn(call: &Call, ledger: &Ledger, spawn: &Spawn) -> Vec<Violation> {
    let rules = if spawn.route == Route::Workflow { WORKFLOW_RULES } else { SPAWN_RULES };
    rules.iter().filter_map(|rule| rule(call, ledger, spawn)).collect()
}

/// Returns every rule that a message breaks.
pub fn check_message(call: &Call, ledger: &Ledger, message: &Message) -> Vec<Violation> {
    MESSAGE_RULES.iter().filter_map(|rule| rule(call, ledger, message)).collect()
}

/// Stops a subagent that a workflow started beyond the turn's allowance. No hook comes before its start.
pub fn halt_if_excess(call: &Call, ledger: &Ledger) -> Option<Effect> {
    let Actor::Child(child) = &call.event.actor else { return None };
    ledger.task_of(&child.id).filter(|&task| ledger.tasks[task].is_excess && call.settings.mode == Mode::Enforce)?;
    let problem = "The workflow has started all the subagents that the user allowed.";
    let how_to_allow = "For a larger workflow, put +workflow +agents=N in your prompt.";
    let mut denial = violation::denial(&[&Violation::final_denial("workflow-over-budget", problem, how_to_allow)]);
    denial.reason = format!("{problem} Stop here.");
    Some(Effect::Halt(denial))
}

// Rules for spawns.

fn too_deep(call: &Call, ledger: &Ledger, _: &Spawn) -> Option<Violation> {
    let max_depth = call.settings.max_depth;
    let started_without_call = |id: &str| ledger.task_of(id).is_some_and(|task| !ledger.tasks[task].counted);
    let depth = match &call.event.actor {
        // A command that the user typed may run in a thread of its own, which then acts for the main agent.
        Actor::Child(caller) if slots::asks_once(call) && started_without_call(&caller.id) => caller.depth,
        Actor::Child(caller) => caller.depth.saturating_add(1),
        Actor::Root | Actor::Unknown => 1,
    };
    (depth > max_depth).then(|| {
        let problem = match max_depth {
            1 => "A subagent may not start subagents.".into(),
            _ => format!("Subagents may be nested at most {max_depth} deep."),
        };
        Violation::final_denial(
            "too-deep",
            problem,
            call.settings.advice("max_depth", "To allow deeper nesting, raise budget.max_depth."),
        )
    })
}

fn workflow_without_opt_in(call: &Call, _: &Ledger, _: &Spawn) -> Option<Violation> {
    (!call.session.gate.workflow).then(|| {
        Violation::final_denial(
            "workflow",
            "The user has not asked for a workflow, which can start any number of subagents.",
            "To allow a workflow, put +workflow in your prompt.",
        )
    })
}

fn full_history(call: &Call, _: &Ledger, spawn: &Spawn) -> Option<Violation> {
    let inherits_too_much = match spawn.history {
        History::Isolated => false,
        History::Turns(turns) => turns > MAX_FORKED_TURNS,
        History::Full => true,
    };
    (inherits_too_much && !call.session.gate.history && !task_message::justifies_history(spawn)).then(|| {
        let advice = spawn.isolation_advice.as_deref().unwrap_or("no inherited history");
        Violation::correctable(
            "full-history",
            "The subagent would inherit this conversation.",
            format!("{advice}, putting what it needs into its task"),
        )
    })
}

// Rules for messages.

fn already_retried(call: &Call, ledger: &Ledger, message: &Message) -> Option<Violation> {
    let mut keys = follow_ups(call, ledger, message).filter_map(|recipient| recipient.child.as_ref()?.call.as_deref());
    keys.any(|key| ledger.is_superseded(key)).then(|| {
        Violation::final_denial(
            "retries-spent",
            "That subagent failed, and its task has been retried already.",
            HOW_TO_RETRY,
        )
    })
}

fn restart_while_closed(call: &Call, ledger: &Ledger, message: &Message) -> Option<Violation> {
    let gate = &call.session.gate;
    // The user allowed this subagent in this turn, or in an earlier one and has not waited for it to finish.
    let was_allowed = |recipient: &Recipient| {
        let Some(key) = recipient.child.as_ref().and_then(|child| child.call.as_deref()) else { return false };
        let task = ledger.task_of(key).map(|task| &ledger.tasks[task]).filter(|task| task.turn == call.session.turn);
        let has_own_consent =
            task.is_some_and(|task| task.was_asked || task.allowance.is_some() && !gate.roles.is_empty());
        !gate.refused && (has_own_consent || ledger.ran_into_this_turn(key))
    };
    let mut restarts = counted_restarts(&call.settings, message).peekable();
    restarts.peek()?;
    if !slots::allows_any_role(call) && !restarts.all(was_allowed) {
        return Some(admission::no_opt_in(call));
    }
    admission::retries_spent(call, ledger)
}

fn follow_ups_spent(call: &Call, ledger: &Ledger, message: &Message) -> Option<Violation> {
    let (new, limit) = (follow_ups(call, ledger, message).count(), call.settings.max_follow_ups);
    (new > 0 && ledger.follow_ups.len() + new > limit as usize).then(|| {
        Violation::final_denial(
            "follow-ups-spent",
            format!("A turn may restart finished subagents at most {limit} times."),
            call.settings
                .advice("max_follow_ups", "To allow more restarts of finished subagents, raise budget.max_follow_ups."),
        )
    })
}

// Helpers.

/// Returns the recipients that a message restarts, except those with exempt roles.
pub fn counted_restarts<'a>(settings: &'a Settings, message: &'a Message) -> impl Iterator<Item = &'a Recipient> {
    message.recipients.iter().filter(|recipient| {
        recipient.restarts && !settings.exempts(recipient.child.as_ref().and_then(|child| child.role.as_deref()))
    })
}

/// Returns the counted restarts that are not retries.
fn follow_ups<'a>(call: &'a Call, ledger: &'a Ledger, message: &'a Message) -> impl Iterator<Item = &'a Recipient> {
    counted_restarts(&call.settings, message).filter(|recipient| retried_by_message(ledger, recipient).is_none())
}

/// Returns the index of the recipient's task if it failed in this turn, because restarting it then counts as a retry.
pub fn retried_by_message(ledger: &Ledger, recipient: &Recipient) -> Option<usize> {
    let task = ledger.task_of(recipient.child.as_ref()?.call.as_deref()?)?;
    ledger.failures().any(|(failed, _)| failed == task).then_some(task)
}

#[cfg(test)]
mod tests {
    use subwarden_sdk::v0_2::{
        Actor, Child, ChildStart, Effect, ErrorClass, EventBody, Gate, GateMode, History, ModelChoice, Route, Spawn,
        ToolAction, ToolCall,
    };

    use crate::testing::{ALLOWED, Session, denied, denied_correctably, spawn, subagent};

    fn with_model(name: &str, model: &str) -> Spawn {
        Spawn { requested: ModelChoice::named(Some(model.into()), None), ..spawn(name) }
    }

    fn with_effort(name: &str, effort: &str) -> Spawn {
        Spawn { requested: ModelChoice::named(None, Some(effort.into())), ..spawn(name) }
    }

    #[test]
    fn effort_above_the_ceiling_is_denied() {
        let mut session = Session::opted_in("max_effort = 'medium'");
        assert_eq!(session.spawn(with_effort("a", "high")), denied_correctably("effort-ceiling"));
        assert_eq!(session.spawn(with_effort("a", "medium")), ALLOWED);
    }

    #[test]
    fn a_model_above_the_ceiling_or_without_a_tier_is_denied() {
        let mut session = Session::opted_in("max_model_tier = 'standard'");
        assert_eq!(session.spawn(with_model("a", "opus")), denied_correctably("model-ceiling"));
        assert_eq!(session.spawn(with_model("a", "unknown")), denied_correctably("model-ceiling"));
        assert_eq!(session.spawn(with_model("a", "sonnet")), ALLOWED);
    }

    #[test]
    fn a_spawn_needs_an_opt_in() {
        let mut session = Session::opted_in("");
        assert_eq!(session.spawn(spawn("a")), ALLOWED);
        session.gate.mode = GateMode::Off;
        assert_eq!(session.spawn(spawn("b")), denied("no-opt-in"));
        session.gate.reason = "prompt-not-read".into();
        assert_eq!(session.spawn(spawn("b")), denied("no-opt-in"));
    }

    #[test]
    fn an_exempt_role_needs_no_opt_in_and_uses_no_budget() {
        let mut session = Session::opted_in("exempt_roles = ['explore']\nmax_children = 1");
        session.gate.mode = GateMode::Off;
        assert_eq!(session.spawn(Spawn { role: Some("Explore".into()), ..spawn("a") }), ALLOWED);
        session.gate.mode = GateMode::Requested;
        assert_eq!(session.spawn(spawn("b")), ALLOWED);
    }

    #[test]
    fn a_spawn_over_the_budget_is_denied_until_the_next_turn() {
        let mut session = Session::opted_in("max_children = 1");
        assert_eq!(session.spawn(spawn("a")), ALLOWED);
        assert_eq!(session.spawn(spawn("b")), denied("over-budget"));
        session.turn += 1;
        assert_eq!(session.spawn(spawn("b")), ALLOWED);
    }

    #[test]
    fn the_number_in_the_prompt_is_capped() {
        let mut session = Session::opted_in("max_children = 1\nmax_requested_children = 2");
        session.gate.children = Some(5);
        assert_eq!(session.spawn(spawn("a")), ALLOWED);
        assert_eq!(session.spawn(spawn("b")), ALLOWED);
        assert_eq!(session.spawn(spawn("c")), denied("over-budget"));
    }

    #[test]
    fn a_call_that_is_delivered_twice_counts_once() {
        let mut session = Session::opted_in("max_children = 1");
        assert_eq!(session.spawn(spawn("a")), ALLOWED);
        assert_eq!(session.spawn(spawn("a")), ALLOWED);
    }

    #[test]
    fn nesting_beyond_the_depth_limit_is_denied() {
        for (settings, expected) in [("max_depth = 1", denied("too-deep")), ("max_depth = 2", ALLOWED)] {
            let mut session = Session::opted_in(settings);
            session.actor = Actor::Child(subagent("a"));
            assert_eq!(session.spawn(spawn("b")), expected);
            session.gate.workflow = true;
            assert_eq!(session.spawn(Spawn { route: Route::Workflow, ..spawn("c") }), expected);
        }
    }

    #[test]
    fn a_workflow_needs_its_own_opt_in() {
        let mut session = Session::opted_in("");
        let workflow = || Spawn { route: Route::Workflow, ..spawn("a") };
        assert_eq!(session.spawn(workflow()), denied("workflow"));
        session.gate.workflow = true;
        assert_eq!(session.spawn(workflow()), ALLOWED);
    }

    #[test]
    fn a_workflow_keeps_its_own_allowance_in_later_turns() {
        let mut session = Session::opted_in("");
        (session.gate.workflow, session.gate.children) = (true, Some(3));
        session.spawn(Spawn { route: Route::Workflow, ..spawn("w") });
        let results = ["a", "b", "c", "d"].map(|id| {
            (session.turn, session.gate) = (session.turn + 1, Gate::new(GateMode::Off, "test"));
            session.actor = Actor::Child(Child::new(id, None));
            session.send(EventBody::ChildStarted(ChildStart {
                child: Child::new(id, None),
                route: Route::Workflow,
                model: None,
            }));
            let tool =
                ToolCall { call: id.into(), name: id.into(), action: ToolAction::Other, cwd: None, input: "{}".into() };
            session.send(EventBody::ToolRequested(tool))
        });
        assert_eq!(results, [ALLOWED, ALLOWED, ALLOWED, denied("workflow-over-budget")]);
    }

    #[test]
    fn inheriting_more_than_three_turns_is_denied() {
        let mut session = Session::opted_in("");
        let fork = |history| Spawn { history, ..spawn("a") };
        assert_eq!(session.spawn(fork(History::Full)), denied_correctably("full-history"));
        assert_eq!(session.spawn(fork(History::Turns(4))), denied_correctably("full-history"));
        assert_eq!(session.spawn(fork(History::Turns(3))), ALLOWED);
    }

    #[test]
    fn full_history_is_allowed_with_a_reason_or_by_the_user() {
        let mut session = Session::opted_in("");
        let message = Some("reason=history-required why-summary-insufficient=exact wording matters".into());
        assert_eq!(session.spawn(Spawn { history: History::Full, message, ..spawn("a") }), ALLOWED);
        session.gate.history = true;
        assert_eq!(session.spawn(Spawn { history: History::Full, ..spawn("b") }), ALLOWED);
    }

    #[test]
    fn a_retry_on_a_more_expensive_model_is_denied() {
        let mut session = Session::opted_in("");
        session.spawn(with_model("a", "sonnet"));
        session.fail("a");
        assert_eq!(session.spawn(with_model("b", "opus")), denied_correctably("dearer-retry"));
        assert_eq!(session.spawn(with_model("b", "sonnet")), ALLOWED);
    }

    #[test]
    fn a_retry_may_inherit_a_dearer_model_only_after_its_own_was_rejected() {
        let inheriting = || Spawn { defaults: ModelChoice::named(Some("opus".into()), None), ..spawn("b") };
        let mut session = Session::opted_in("");
        session.spawn(with_model("a", "haiku"));
        session.fail("a");
        assert_eq!(session.spawn(inheriting()), denied_correctably("dearer-retry"));

        let mut session = Session::opted_in("");
        session.spawn(with_model("a", "haiku"));
        session.reject("a", ErrorClass::UnsupportedModel);
        assert_eq!(session.spawn(inheriting()), ALLOWED);
        assert!(matches!(&session.last_effects[..], [Effect::Warn(warning)] if warning.rule == "dearer-default"));
    }

    #[test]
    fn priority_service_counts_as_one_tier_more() {
        let mut session = Session::opted_in("max_model_tier = 'standard'");
        let priority = |model| Spawn { service_tier: Some("priority".into()), ..with_model("a", model) };
        assert_eq!(session.spawn(priority("sonnet")), denied_correctably("model-ceiling"));
        assert_eq!(session.spawn(priority("haiku")), ALLOWED);
    }

    #[test]
    fn a_side_question_does_not_strand_a_running_subagent() {
        let mut session = Session::opted_in("");
        session.spawn(spawn("a"));
        (session.turn, session.gate.mode) = (2, GateMode::Off);
        assert_eq!(session.restart("a"), ALLOWED);
        session.gate.refused = true;
        assert_eq!(session.restart("a"), denied("no-opt-in"));
    }

    #[test]
    fn a_retry_may_raise_its_effort_only_to_medium() {
        let mut session = Session::opted_in("");
        session.spawn(with_effort("a", "low"));
        session.fail("a");
        assert_eq!(session.spawn(with_effort("b", "high")), denied_correctably("dearer-retry"));
        assert_eq!(session.spawn(with_effort("b", "medium")), ALLOWED);
    }

    #[test]
    fn a_retry_uses_no_budget_and_a_failed_retry_ends_delegation() {
        let mut session = Session::opted_in("max_children = 1");
        session.spawn(spawn("a"));
        session.fail("a");
        assert_eq!(session.spawn(spawn("b")), ALLOWED);
        session.fail("b");
        assert_eq!(session.spawn(spawn("c")), denied("retries-spent"));
        assert_eq!(session.restart("b"), denied("retries-spent"));
    }

    #[test]
    fn a_failed_subagent_cannot_be_restarted_after_another_took_its_task() {
        let mut session = Session::opted_in("");
        session.spawn(spawn("a"));
        session.fail("a");
        session.spawn(spawn("b"));
        assert_eq!(session.restart("a"), denied("retries-spent"));
    }

    #[test]
    fn restarts_over_the_limit_are_denied() {
        let mut session = Session::opted_in("max_follow_ups = 1");
        session.spawn(spawn("a"));
        assert_eq!(session.restart("a"), ALLOWED);
        assert_eq!(session.restart("a"), denied("follow-ups-spent"));
    }

    #[test]
    fn restarting_a_failed_subagent_is_a_retry_and_not_a_follow_up() {
        let mut session = Session::opted_in("max_follow_ups = 0");
        session.spawn(spawn("a"));
        session.fail("a");
        assert_eq!(session.restart("a"), ALLOWED);
    }

    #[test]
    fn a_restart_needs_an_opt_in() {
        let mut session = Session::opted_in("");
        session.spawn(spawn("a"));
        session.gate.mode = GateMode::Off;
        assert_eq!(session.restart("a"), denied("no-opt-in"));
    }

    #[test]
    fn warn_mode_reports_all_correctable_violations_or_one_final_violation() {
        let mut session = Session::opted_in("mode = 'warn'\nmax_effort = 'low'\nmax_children = 1");
        let mut warnings = |name| {
            assert_eq!(session.spawn(Spawn { history: History::Full, ..with_effort(name, "high") }), ALLOWED);
            let rule = |effect: &Effect| match effect {
                Effect::Warn(warning) => Some(warning.rule.clone()),
                _ => None,
            };
            session.last_effects.iter().filter_map(rule).collect::<Vec<_>>()
        };
        assert_eq!(warnings("a"), ["full-history", "effort-ceiling"]);
        assert_eq!(warnings("b"), ["over-budget"]);
    }
}

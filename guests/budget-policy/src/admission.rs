//! The rule for a spawn that no allowance pays for: it is denied, or the user is asked.

use subwarden_sdk::v0_2::{Control, Spawn};

use crate::ledger::Ledger;
use crate::settings::{self, Ask};
use crate::slots::{self, Slot};
use crate::violation::{Violation, subagents};
use crate::{Call, models};

/// Characters of a task that the user's permission prompt shows.
const MAX_TASK_CHARS: usize = 160;

pub const HOW_TO_RETRY: &str = "A task has used up its retries. To try again, send a new prompt with +agents.";

pub fn without_slot(call: &Call, ledger: &Ledger, spawn: &Spawn) -> Option<Violation> {
    let locked_limit = call.settings.locked_children().filter(|&limit| ledger.counted() >= limit);
    match slots::slot_for(call, ledger, spawn) {
        Some(Slot::Free | Slot::Exempt) => None,
        slot if let Some(limit) = locked_limit.filter(|_| !matches!(slot, Some(Slot::Retry(_)))) => {
            let problem = format!("This machine allows {} in a turn.", subagents(limit));
            Some(Violation::final_denial("over-budget", problem, settings::LOCKED))
        }
        Some(_) => retries_spent(call, ledger),
        None => {
            let is_open = slots::allows_any_role(call);
            let denial = if is_open { over_budget(call) } else { unrequested(call, ledger, spawn) };
            retries_spent(call, ledger).filter(|_| is_open).or_else(|| Some(question(call, ledger, spawn, denial)))
        }
    }
}

/// Turns a denial into a question where the settings and the gate call for one.
fn question(call: &Call, ledger: &Ledger, spawn: &Spawn, denial: Violation) -> Violation {
    let (settings, gate) = (&call.settings, &call.session.gate);
    let is_for_the_rest = slots::asks_once(call) && ledger.used() < settings.max_requested_children;
    let is_in_doubt = gate.ask && !slots::allows_any_role(call) && ledger.used() < settings.max_children;
    let doubt = match settings.ask {
        _ if gate.refused || retries_spent(call, ledger).is_some() => return denial,
        Ask::Never => return denial,
        _ if is_for_the_rest && ledger.was_declined => return denial,
        _ if is_for_the_rest && ledger.asked() > 0 => {
            let problem = "The user is being asked whether more subagents may start.";
            return Violation::correctable(
                "question-pending",
                problem,
                "the same arguments, but only if the user agrees",
            );
        }
        _ if is_for_the_rest => format!(
            "Your command's {} have started. Allow this one and the rest, up to {} in all?",
            subagents(settings.limit(gate)),
            settings.max_requested_children
        ),
        _ if is_in_doubt => "Your prompt may not ask for subagents. Allow this one?".into(),
        Ask::Always if slots::allows_any_role(call) => "This turn's budget is spent. Allow another subagent?".into(),
        Ask::Always => "You have not asked for this subagent. Allow it?".into(),
        Ask::Unsure => return denial,
    };
    let task = spawn.task_name.as_deref().or(spawn.message.as_deref()).unwrap_or("not named");
    let task: String = task.lines().next().unwrap_or_default().chars().take(MAX_TASK_CHARS).collect();
    let role = spawn.role.as_deref().unwrap_or("default");
    let model = models::effective_model(spawn).map_or("default", String::as_str);
    let can_ask = call.session.client.capabilities.iter().any(|capability| capability.control == Control::Ask);
    denial.into_question(can_ask.then(|| format!("{doubt} Task: {task}. Role: {role}. Model: {model}.")))
}

fn over_budget(call: &Call) -> Violation {
    let limit = call.settings.limit(&call.session.gate);
    let problem = match limit {
        0 => "This turn's budget allows no subagents.".into(),
        _ => format!("This turn's budget of {} is spent.", subagents(limit)),
    };
    let how_to_allow = if limit < call.settings.max_requested_children {
        format!("This turn allows {limit}; for more, put +agents={} in your prompt.", limit + 1)
    } else {
        format!("This turn allows {limit}; for more, raise budget.max_requested_children.")
    };
    Violation::final_denial("over-budget", problem, how_to_allow)
}

/// Says why the spawn is not covered, without claiming that the user asked for nothing when they named a role.
fn unrequested(call: &Call, ledger: &Ledger, spawn: &Spawn) -> Violation {
    let (gate, role) = (&call.session.gate, spawn.role.as_deref());
    let has_limit = |allowance: &&_| slots::limit_of(allowance, call) > 0;
    let unused = gate
        .roles
        .iter()
        .filter(|allowance| allowance.subagents.is_some() && slots::room_in(allowance, call, ledger) > 0);
    let unused: Vec<_> = unused.flat_map(|allowance| allowance.roles.clone()).collect();
    if call.settings.exempts(role) {
        let problem =
            format!("This turn has started its {} with exempt roles.", subagents(call.settings.max_exempt_children));
        Violation::final_denial(
            "exempt-spent",
            problem,
            call.settings.advice(
                "max_exempt_children",
                "For more, put +agents in your prompt, or raise budget.max_exempt_children.",
            ),
        )
    } else if gate.roles.iter().filter(has_limit).any(|allowance| slots::covers(allowance, role))
        || gate.only_roles && unused.is_empty()
        || ledger.asked() > 0
    {
        Violation::final_denial(
            "over-budget",
            "The subagents that the user allowed in this turn have started.",
            "For more, put +agents in your prompt.",
        )
    } else if gate.only_roles {
        Violation::correctable(
            "other-role",
            "The user asked for a different role.",
            format!("the role {}", unused.join(" or ")),
        )
    } else {
        no_opt_in(call)
    }
}

pub fn no_opt_in(call: &Call) -> Violation {
    let (problem, how_to_allow) = match call.session.gate.reason.as_str() {
        // The prompt may have held an opt-in, so the user needs a different explanation.
        "prompt-not-read" => (
            "Subwarden could not read this turn's prompt, so as far as it knows the user has not asked for subagents.",
            "This turn's prompt did not reach Subwarden. To allow subagents, send a prompt with +agents.",
        ),
        _ => ("The user has not asked for subagents in this turn.", "To allow them, put +agents in your prompt."),
    };
    Violation::final_denial("no-opt-in", problem, how_to_allow)
}

pub fn retries_spent(call: &Call, ledger: &Ledger) -> Option<Violation> {
    let max_retries = call.settings.max_retries;
    ledger.failures().any(|(_, task)| task.retries() >= max_retries).then(|| {
        let problem = match max_retries {
            0 => "A subagent failed, and retries are off.",
            _ => "A subagent failed and so did its retry, which ends delegation for this turn.",
        };
        Violation::final_denial("retries-spent", problem, HOW_TO_RETRY)
    })
}

#[cfg(test)]
mod tests {
    use subwarden_sdk::v0_2::{ChildEnd, Ending, ErrorClass, EventBody, Gate, GateMode, History, RoleAllowance, Spawn};

    use crate::testing::{ALLOWED, ASKED, Session, denied, denied_correctably, spawn, subagent};

    fn closed(settings: &str, ask: bool) -> Session {
        let mut session = Session::opted_in(settings);
        session.gate = Gate { ask, ..Gate::new(GateMode::Off, "test") };
        session
    }

    fn with_role(name: &str, role: &str) -> Spawn {
        Spawn { role: Some(role.into()), ..spawn(name) }
    }

    #[test]
    fn the_setting_and_the_doubt_decide_whether_the_user_is_asked() {
        for (ask, is_in_doubt, is_asked) in
            [("unsure", true, true), ("unsure", false, false), ("always", false, true), ("never", true, false)]
        {
            let expected = if is_asked { ASKED } else { denied("no-opt-in") };
            assert_eq!(closed(&format!("ask = '{ask}'"), is_in_doubt).spawn(spawn("a")), expected, "{ask}");
        }
    }

    #[test]
    fn a_refusal_is_never_asked_about() {
        let mut session = closed("ask = 'always'", false);
        session.gate.refused = true;
        assert_eq!(session.spawn(spawn("a")), denied("no-opt-in"));
    }

    #[test]
    fn a_declined_spawn_costs_no_slot() {
        let mut session = closed("max_children = 1", true);
        assert_eq!(session.spawn(spawn("a")), ASKED);
        assert_eq!(session.spawn(spawn("b")), denied("over-budget"));
        session.reject("a", ErrorClass::Other);
        assert_eq!(session.spawn(spawn("b")), ASKED);
    }

    #[test]
    fn the_user_is_asked_only_about_a_call_that_is_otherwise_in_order() {
        let fork = Spawn { history: History::Full, ..spawn("a") };
        assert_eq!(closed("", true).spawn(fork), denied_correctably("full-history"));
    }

    #[test]
    fn past_a_commands_number_the_user_is_asked_once() {
        for agrees in [true, false] {
            let mut session = Session::opted_in("max_children = 1\nmax_requested_children = 3");
            session.gate.ask = true;
            assert_eq!(
                ["a", "b", "c"].map(|name| session.spawn(spawn(name))),
                [ALLOWED, ASKED, denied_correctably("question-pending")]
            );
            session.start("a");
            assert_eq!(session.spawn(spawn("c")), denied_correctably("question-pending"));
            if agrees {
                session.start("b")
            } else {
                session.reject("b", ErrorClass::Other)
            }
            assert_eq!(session.spawn(spawn("c")), if agrees { ALLOWED } else { denied("over-budget") });
            assert_eq!(session.spawn(spawn("d")), denied("over-budget"));
        }
    }

    #[test]
    fn a_named_role_permits_one_subagent_of_that_role_and_its_retry() {
        let mut session = Session::opted_in("");
        session.gate.only_roles = true;
        session.gate.roles = vec![RoleAllowance { roles: vec!["reviewer".into()], subagents: Some(1) }];
        assert_eq!(session.spawn(with_role("a", "other")), denied_correctably("other-role"));
        assert_eq!(session.spawn(with_role("a", "kit:Reviewer")), ALLOWED);
        assert_eq!(session.spawn(with_role("b", "reviewer")), denied("over-budget"));
        session.fail("a");
        assert_eq!(session.spawn(with_role("b", "reviewer")), ALLOWED);
    }

    #[test]
    fn one_named_role_is_not_the_retry_of_another() {
        let mut session = Session::opted_in("");
        session.gate.only_roles = true;
        session.gate.roles =
            ["lint", "design"].map(|role| RoleAllowance { roles: vec![role.into()], subagents: Some(1) }).into();
        session.spawn(with_role("a", "lint"));
        session.fail("a");
        let spawns = [("b", "design"), ("c", "design"), ("d", "lint")];
        assert_eq!(
            spawns.map(|(name, role)| session.spawn(with_role(name, role))),
            [ALLOWED, denied("over-budget"), ALLOWED]
        );
    }

    #[test]
    fn a_mode_permits_its_roles_as_far_as_the_setting_says() {
        for (limit, expected) in
            [(1, [ALLOWED, denied("over-budget")]), (0, [denied("no-opt-in"), denied("no-opt-in")])]
        {
            let mut session = closed(&format!("plan_mode_children = {limit}"), false);
            session.gate.roles = vec![RoleAllowance { roles: vec!["Explore".into(), "Plan".into()], subagents: None }];
            assert_eq!(session.spawn(with_role("c", "general-purpose")), denied("no-opt-in"));
            assert_eq!(
                [("a", "Explore"), ("b", "Plan")].map(|(name, role)| session.spawn(with_role(name, role))),
                expected
            );
        }
    }

    #[test]
    fn exempt_roles_past_their_limit_need_a_slot() {
        let mut session = closed("exempt_roles = ['Explore']\nmax_exempt_children = 1", false);
        assert_eq!(["a", "b"].map(|name| session.spawn(with_role(name, "Explore"))), [ALLOWED, denied("exempt-spent")]);
        session.gate.mode = GateMode::Requested;
        assert_eq!(session.spawn(with_role("b", "Explore")), ALLOWED);
    }

    #[test]
    fn a_continued_turn_keeps_what_was_spent_and_frees_what_was_interrupted() {
        let mut session = Session::opted_in("");
        session.spawn(spawn("a"));
        session.spawn(spawn("b"));
        session.send(EventBody::ChildEnded(ChildEnd { child: subagent("b"), ending: Ending::Cancelled }));
        (session.turn, session.gate.continues) = (2, true);
        assert_eq!(["c", "d"].map(|name| session.spawn(spawn(name))), [ALLOWED, denied("over-budget")]);
    }
}

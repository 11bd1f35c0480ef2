//! Watches what each subagent uses while it runs, and wraps it up at a limit.

mod accounts;
mod calls;
mod gauges;
mod status;
#[cfg(test)]
mod tests;
mod warnings;

use subwarden_amounts::grouped;
use subwarden_sdk::v0_2::ladder::{Level, Limit, Step};
use subwarden_sdk::v0_2::{
    Actor, Effect, EventBody, Message, Outcome, PromptOrigin, SessionSource, Spawn, ThreadUsage, ToolCall,
};

pub use accounts::Accounts;
use gauges::{Gauge, Kind};

use crate::Call;
use crate::ledger::Ledger;
use crate::settings::Mode;
use crate::violation::Violation;

/// Tool calls after which a subagent with no tokens shows that they cannot be read.
const CALLS_WITHOUT_USAGE: u32 = 12;

/// How many subagents are named to their caller at once.
const MAX_ANNOUNCEMENTS: usize = 8;

/// Applies an event to the accounts, and returns what should be said about it. `goes_ahead` is false for a call that is
/// known to be denied.
pub fn advance(call: &Call, ledger: &mut Ledger, goes_ahead: bool) -> Vec<Effect> {
    let (session, mut effects) = (&call.session, Vec::new());
    let at = account_of_actor(call, ledger);
    let accounts = &mut ledger.accounts;
    match (&call.event.body, at) {
        (EventBody::Prompt(prompt), _) if prompt.origin == PromptOrigin::Human => {
            accounts.follow_gate(session, prompt.starts_turn)
        }
        (EventBody::SessionEnded, _) => accounts.subagents.iter_mut().for_each(|account| account.end(session.now)),
        // The client may have died without a word, and the time since then was not work.
        (EventBody::SessionStarted(SessionSource::Resumed), None) => {
            accounts.subagents.iter_mut().for_each(|account| account.end(account.seen))
        }
        (EventBody::StatusRequested, _) => effects.push(Effect::Status(status::of(call, accounts))),
        (EventBody::StopRequested, Some(at)) => accounts.subagents[at].is_stopped = true,
        (EventBody::ChildStarted(_), Some(at)) => accounts.subagents[at].run(session),
        (EventBody::ChildEnded(_), Some(at)) => accounts.subagents[at].end(session.now),
        (EventBody::Usage(usage), Some(at)) => effects = charge(call, accounts, at, usage),
        (EventBody::ToolRequested(tool), Some(at)) => {
            effects = tool_call(call, accounts, at, &tool.call, Some(tool), goes_ahead)
        }
        (EventBody::Spawn(spawn), Some(at)) => effects = tool_call(call, accounts, at, &spawn.call, None, goes_ahead),
        _ => {}
    }
    if let (EventBody::Spawn(spawn), true) = (&call.event.body, goes_ahead) {
        effects.extend(warnings::at_spawn(call, accounts, spawn));
    }
    if goes_ahead && call.event.body.carries_context() && call.event.actor != Actor::Unknown {
        let caller = at.map(|at| accounts.subagents[at].id.clone());
        let own = accounts.subagents.iter_mut().filter(|account| account.parent == caller);
        let announce = |account: &mut accounts::Account| {
            let title = account.title();
            account.ladder.announce(&title)
        };
        effects.extend(own.filter_map(announce).take(MAX_ANNOUNCEMENTS));
    }
    effects
}

/// Records an event, whether or not it was denied.
pub fn record(call: &Call, outcome: &Outcome, ledger: &mut Ledger) {
    advance(call, ledger, outcome.denial.is_none());
    let Some(at) = account_of_actor(call, ledger) else { return };
    let account = &mut ledger.accounts.subagents[at];
    // A halted subagent fires no event of its own. One whose report is sent back has not ended.
    if outcome.halt {
        account.end(call.session.now);
    } else if outcome.send_back.is_some() {
        account.run(&call.session);
    }
}

fn account_of_actor(call: &Call, ledger: &mut Ledger) -> Option<usize> {
    let Actor::Child(child) = &call.event.actor else { return None };
    if call.event.body == EventBody::StopRequested {
        return ledger.accounts.find(&child.id);
    }
    let task = child.call.as_deref().and_then(|call| ledger.task_of(call));
    Some(ledger.accounts.open(child, task.and_then(|task| ledger.tasks[task].name.as_deref()), &call.session))
}

fn charge(call: &Call, accounts: &mut Accounts, at: usize, usage: &ThreadUsage) -> Vec<Effect> {
    let Some(models) = &usage.models else {
        let account = accounts.subagents[at].clone();
        return Vec::from_iter(warnings::unreadable(call, accounts, &account));
    };
    let unpriced = accounts.charge(at, models, call.session.prices.as_deref().unwrap_or_default());
    accounts.subagents[at].seen = call.session.now;
    let (alert, account) = (warnings::alert(call, &mut accounts.subagents[at]), accounts.subagents[at].clone());
    alert
        .into_iter()
        .chain(unpriced.and_then(|used| warnings::unpriced(call, accounts, &account, used.model.as_deref())))
        .collect()
}

fn tool_call(
    call: &Call,
    accounts: &mut Accounts,
    at: usize,
    id: &str,
    tool: Option<&ToolCall>,
    goes_ahead: bool,
) -> Vec<Effect> {
    let facts = call.session.call;
    accounts.subagents[at].run(&call.session);
    let account = &accounts.subagents[at];
    if facts.is_report || account.calls.has_counted(id, facts) {
        return Vec::new();
    }
    let repeats = tool.map_or(0, |tool| account.calls.repeats_of(tool));
    let fullest = gauges::fullest(gauges::all(call, accounts, account, repeats));
    // The user's own command holds in every mode.
    let (level, mode, limit) = match fullest {
        _ if account.is_stopped => (Level::Spent, Mode::Enforce, Some(stopped())),
        Some(gauge) => (gauge.level(), call.settings.mode, Some(gauge.in_words(&call.settings))),
        None => (Level::Within, call.settings.mode, None),
    };

    let account = &mut accounts.subagents[at];
    let (step, title) = (account.ladder.climb(level, id, facts), account.title());
    let mut effects = limit.map(|limit| account.ladder.effects(step, mode, &title, &limit)).unwrap_or_default();
    if level == Level::Spent && fullest.is_some_and(|gauge| gauge.kind == Kind::RepeatedCalls) {
        account.calls.stuck_at = account.calls.stuck_at.max(repeats);
    }
    match (goes_ahead, step) {
        (true, _) => account.calls.add(id, facts, tool),
        (false, Step::FinishUp) => account.ladder.retract_warning(),
        (false, _) => {}
    }
    if account.calls.count >= CALLS_WITHOUT_USAGE && account.used.tokens.is_none() {
        let account = account.clone();
        effects.extend(warnings::unreadable(call, accounts, &account));
    }
    effects
}

fn stopped() -> Limit<'static> {
    let how_to_allow = "A new subagent can take over what is left.";
    Limit { rule: "stopped", state: "the user has stopped this subagent".into(), how_to_allow, section: "budget" }
}

/// The rule for a spawn after the turn's or the session's total is spent.
pub fn total_spent(call: &Call, ledger: &Ledger, spawn: &Spawn) -> Option<Violation> {
    let totals =
        gauges::of_turn(call, &ledger.accounts, call.session.turn).chain(gauges::of_session(call, &ledger.accounts));
    violation(call, totals.filter(|_| !spawn.started_by_user))
}

/// The rule for a message that would restart a subagent whose tools would all be denied.
pub fn restart_at_limit(call: &Call, ledger: &Ledger, message: &Message) -> Option<Violation> {
    let accounts = &ledger.accounts;
    message.recipients.iter().filter(|recipient| recipient.restarts).find_map(|recipient| {
        let account =
            recipient.child.as_ref().and_then(|child| accounts.find(&child.id)).map(|at| &accounts.subagents[at]);
        if account.is_some_and(|account| account.is_stopped) {
            return Some(Violation::final_denial(
                "stopped",
                "The user has stopped that subagent.",
                stopped().how_to_allow,
            ));
        }
        let own = account.into_iter().flat_map(|account| gauges::of_subagent(call, account, 0));
        violation(
            call,
            own.chain(gauges::of_turn(call, accounts, call.session.turn)).chain(gauges::of_session(call, accounts)),
        )
    })
}

fn violation(call: &Call, gauges: impl Iterator<Item = Gauge>) -> Option<Violation> {
    let Limit { rule, state, how_to_allow, .. } =
        gauges::fullest(gauges).filter(|gauge| gauge.level() == Level::Spent)?.in_words(&call.settings);
    Some(Violation::final_denial(rule, format!("A limit is spent: {state}."), how_to_allow))
}

/// What the prompt's `+tokens=` and `+cost=` allow, for `explain`.
pub fn describe_turn_limit(call: &Call) -> Option<String> {
    let (gate, settings) = (&call.session.gate, &call.settings);
    let tokens = gate.tokens.map(|_| format!("{} tokens", grouped(settings.turn_tokens(gate.tokens))));
    let cost = gate.cost.map(|_| format!("an estimated cost of {}", settings.turn_cost(gate.cost)));
    let limits: Vec<_> = tokens.into_iter().chain(cost).collect();
    (!limits.is_empty()).then(|| format!("This turn's subagents may use {} together.", limits.join(" and ")))
}

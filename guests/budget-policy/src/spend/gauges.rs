//! How much of each limit has been used.

use subwarden_amounts::grouped;
use subwarden_sdk::v0_2::ladder::{Level, Limit, NEAR};

use super::accounts::{Account, Accounts};
use crate::Call;
use crate::settings::Settings;

const MINUTE_MS: f64 = 60_000.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Tokens,
    Cost,
    Calls,
    Minutes,
    RepeatedCalls,
    TurnTokens,
    TurnCost,
    SessionTokens,
    SessionCost,
}

#[derive(Clone, Copy)]
pub struct Gauge {
    pub kind: Kind,
    used: f64,
    limit: f64,
    /// The limit is set for the subagent's role.
    is_of_role: bool,
}

impl Kind {
    /// The rule's id, and how the user allows more.
    fn rule(self) -> (&'static str, &'static str) {
        match self {
            Self::Tokens => ("child-tokens", "To allow more, raise budget.max_child_tokens."),
            Self::Cost => ("child-cost", "To allow more, raise budget.max_child_cost."),
            Self::Calls => ("child-calls", "To allow more, raise budget.max_child_calls."),
            Self::Minutes => ("child-minutes", "To allow more, raise budget.max_child_minutes."),
            Self::RepeatedCalls => ("repeated-calls", "To allow more, raise budget.max_repeated_calls."),
            Self::TurnTokens => (
                "turn-tokens",
                "To allow more, put +agents and a larger +tokens= in a prompt, or raise budget.max_turn_tokens.",
            ),
            Self::TurnCost => (
                "turn-cost",
                "To allow more, put +agents and a larger +cost= in a prompt, or raise budget.max_turn_cost.",
            ),
            Self::SessionTokens => {
                ("session-tokens", "To allow more, raise budget.max_session_tokens, or start a new session.")
            }
            Self::SessionCost => {
                ("session-cost", "To allow more, raise budget.max_session_cost, or start a new session.")
            }
        }
    }

    pub fn is_cost(self) -> bool {
        matches!(self, Self::Cost | Self::TurnCost | Self::SessionCost)
    }

    /// Whether it can be measured only from the client's log.
    pub fn needs_usage(self) -> bool {
        !matches!(self, Self::Calls | Self::Minutes | Self::RepeatedCalls)
    }
}

impl Gauge {
    pub fn share(&self) -> f64 {
        self.used / self.limit
    }

    /// The level for a call that is about to be made.
    pub fn level(&self) -> Level {
        let pending = if matches!(self.kind, Kind::Calls | Kind::RepeatedCalls) { 1.0 } else { 0.0 };
        // A call that is made for the first time is no repeat, however low the limit.
        let is_near = self.used + pending >= NEAR * self.limit && (self.kind != Kind::RepeatedCalls || self.used > 0.0);
        match self.share() >= 1.0 {
            true => Level::Spent,
            false if is_near => Level::Near,
            false => Level::Within,
        }
    }

    pub fn in_words(&self, settings: &Settings) -> Limit<'static> {
        let amount = |value: f64| if self.kind.is_cost() { format!("{value:.2}") } else { grouped(value as u64) };
        let (used, limit) = (amount(self.used), amount(self.limit));
        let state = match self.kind {
            Kind::Tokens => format!("{used} tokens are used, of {limit} for one subagent"),
            Kind::Cost => format!("the estimated cost is {used}, of {limit} for one subagent"),
            Kind::Calls => format!("{used} tool calls are made, of {limit} for one subagent"),
            Kind::Minutes => format!("{used} minutes have passed, of {limit} for one subagent"),
            Kind::RepeatedCalls => {
                format!("one call was repeated with nothing new in between, {used} times of {limit} allowed")
            }
            Kind::TurnTokens => format!("{used} tokens are used, of {limit} for this turn's subagents"),
            Kind::TurnCost => format!("the estimated cost is {used}, of {limit} for this turn's subagents"),
            Kind::SessionTokens => format!("{used} tokens are used, of {limit} for this session's subagents"),
            Kind::SessionCost => format!("the estimated cost is {used}, of {limit} for this session's subagents"),
        };
        let (rule, how_to_allow) = self.kind.rule();
        let how_to_allow = if self.is_of_role {
            "To allow more, raise this limit of its role under [budget.roles]."
        } else {
            how_to_allow
        };
        // Each of these rules is named after its key.
        let how_to_allow = settings.advice(&format!("max_{}", rule.replace('-', "_")), how_to_allow);
        Limit { rule, state, how_to_allow, section: "budget" }
    }
}

fn gauges<const N: usize>(all: [(Kind, f64, f64); N]) -> impl Iterator<Item = Gauge> {
    all.into_iter().filter(|&(.., limit)| limit > 0.0).map(|(kind, used, limit)| Gauge {
        kind,
        used,
        limit,
        is_of_role: false,
    })
}

/// A subagent's own limits. `repeats` is how often it has already made the call in question.
pub fn of_subagent(call: &Call, account: &Account, repeats: u32) -> impl Iterator<Item = Gauge> + use<> {
    let under = |role| {
        let limits = call.settings.limits_for(role);
        [
            (Kind::Tokens, account.used.tokens.unwrap_or(0) as f64, limits.tokens as f64),
            (Kind::Cost, account.used.cost.unwrap_or(0.0), limits.cost),
            (Kind::Calls, account.calls.count.into(), limits.calls.into()),
            (Kind::Minutes, account.time(call.session.now) as f64 / MINUTE_MS, limits.minutes.into()),
            (Kind::RepeatedCalls, repeats.max(account.calls.stuck_at).into(), limits.repeated_calls.into()),
        ]
    };
    let general = under(None);
    let is_general =
        move |gauge: Gauge| general.iter().any(|&(kind, _, limit)| (kind, limit) == (gauge.kind, gauge.limit));
    gauges(under(account.role.as_deref())).map(move |gauge| Gauge { is_of_role: !is_general(gauge), ..gauge })
}

pub fn of_turn(call: &Call, accounts: &Accounts, number: u32) -> impl Iterator<Item = Gauge> + use<> {
    let (turn, settings) = (accounts.turn(number), &call.settings);
    gauges([
        (Kind::TurnTokens, turn.used.tokens.unwrap_or(0) as f64, settings.turn_tokens(turn.allowed.tokens) as f64),
        (Kind::TurnCost, turn.used.cost.unwrap_or(0.0), settings.turn_cost(turn.allowed.cost)),
    ])
}

pub fn of_session(call: &Call, accounts: &Accounts) -> impl Iterator<Item = Gauge> + use<> {
    gauges([
        (Kind::SessionTokens, accounts.session.tokens.unwrap_or(0) as f64, call.settings.max_session_tokens as f64),
        (Kind::SessionCost, accounts.session.cost.unwrap_or(0.0), call.settings.max_session_cost),
    ])
}

/// Every limit that a subagent is held to.
pub fn all(call: &Call, accounts: &Accounts, account: &Account, repeats: u32) -> impl Iterator<Item = Gauge> + use<> {
    of_subagent(call, account, repeats).chain(of_turn(call, accounts, account.turn)).chain(of_session(call, accounts))
}

pub fn fullest(gauges: impl Iterator<Item = Gauge>) -> Option<Gauge> {
    gauges.max_by(|a, b| (a.level() as u8).cmp(&(b.level() as u8)).then(a.share().total_cmp(&b.share())))
}

//! Answers `status`, `statusline` and `stop`.

use subwarden_sdk::v0_2::{RunningSubagent, Spending, Spent, WrapUp};

use super::accounts::{Account, Accounts, Amount};
use super::gauges::{self, Gauge};
use crate::Call;

/// Milliseconds of silence after which a subagent is taken to have died with its client.
const MAX_SILENCE: u64 = 60 * 60 * 1000;

pub fn of(call: &Call, accounts: &Accounts) -> Spending {
    let (now, turn) = (call.session.now, call.session.turn);
    let describe = |account: &Account| RunningSubagent {
        id: account.id.clone(),
        parent: account.parent.clone(),
        task_name: account.name.clone(),
        role: account.role.clone(),
        model: account.models.last().and_then(|used| used.model.clone()),
        spent: spent(account.used, gauges::all(call, accounts, account, 0)),
        calls: account.calls.count,
        time: account.time(now),
        stage: if account.is_stopped { WrapUp::CutShort } else { account.ladder.stage() },
    };
    let running = accounts
        .subagents
        .iter()
        .filter(|account| account.is_running() && now.saturating_sub(account.seen) < MAX_SILENCE);
    Spending {
        subagents: running.map(describe).collect(),
        turn: spent(accounts.turn(turn).used, gauges::of_turn(call, accounts, turn)),
        session: spent(accounts.session, gauges::of_session(call, accounts)),
    }
}

fn spent(Amount { tokens, cost }: Amount, gauges: impl Iterator<Item = Gauge>) -> Spent {
    Spent { tokens, cost, share: gauges.map(|gauge| gauge.share()).reduce(f64::max) }
}

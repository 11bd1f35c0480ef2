//! What each subagent, each turn and the session have used.

use std::ops::Not;

use serde::{Deserialize, Serialize};
use subwarden_sdk::v0_2::ladder::Ladder;
use subwarden_sdk::v0_2::{Child, ModelPrice, ModelUsage, Session, Spawn, TokenCounts};

use super::calls::Calls;

/// How many subagents are kept, unless more are at work. The state is read on every hook call, so it stays small.
const MAX_ACCOUNTS: usize = 64;

/// How many subagents are kept in any case. Some end without any event.
const HARD_MAX_ACCOUNTS: usize = 256;

/// Bytes that are kept of a name.
const MAX_NAME_BYTES: usize = 80;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Accounts {
    pub subagents: Vec<Account>,
    /// The present turn, and earlier ones whose subagents are still kept.
    turns: Vec<Turn>,
    pub session: Amount,
    /// The warnings that the user has had in this session.
    warned: Vec<String>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Amount {
    pub tokens: Option<u64>,
    pub cost: Option<f64>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Turn {
    number: u32,
    pub used: Amount,
    /// What the user's prompt gave this turn, in place of the settings.
    pub allowed: Amount,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Account {
    pub id: String,
    pub parent: Option<String>,
    pub role: Option<String>,
    pub name: Option<String>,
    /// The turn that pays for it. A background subagent stays with the turn that set it to work.
    pub turn: u32,
    pub models: Vec<ModelUsage>,
    pub used: Amount,
    pub calls: Calls,
    /// When its present run began. None if it is not at work.
    running_since: Option<u64>,
    /// Milliseconds of its earlier runs.
    earlier_time: u64,
    /// The time of its latest sign of life.
    pub seen: u64,
    /// Its tokens when the user was last alerted.
    pub alerted_at: u64,
    /// The user has stopped it.
    #[serde(skip_serializing_if = "Not::not")]
    pub is_stopped: bool,
    #[serde(skip_serializing_if = "Ladder::is_unused")]
    pub ladder: Ladder,
}

impl Amount {
    fn add(&mut self, tokens: u64, cost: Option<f64>) {
        self.tokens = Some(self.tokens.unwrap_or(0).saturating_add(tokens));
        self.cost = cost.map(|cost| cost + self.cost.unwrap_or(0.0)).or(self.cost);
    }
}

impl Accounts {
    pub fn is_empty(&self) -> bool {
        self.subagents.is_empty() && self.turns.is_empty() && self.warned.is_empty()
    }

    pub fn find(&self, id: &str) -> Option<usize> {
        self.subagents.iter().position(|account| account.id == id)
    }

    /// Returns the place of a subagent's account, which is opened if it is new.
    pub fn open(&mut self, child: &Child, name: Option<&str>, session: &Session) -> usize {
        let at = self.find(&child.id).unwrap_or_else(|| {
            self.make_room(session.turn);
            self.subagents.push(Account { id: child.id.clone(), turn: session.turn, ..Account::default() });
            self.subagents.len() - 1
        });
        let (account, short) =
            (&mut self.subagents[at], |name: &str| name[..name.floor_char_boundary(MAX_NAME_BYTES)].to_owned());
        account.parent.clone_from(&child.parent);
        account.role = child.role.as_deref().map(short).or(account.role.take());
        account.name = name.map(short).or(account.name.take());
        at
    }

    fn make_room(&mut self, turn: u32) {
        if self.subagents.len() >= MAX_ACCOUNTS {
            let ended = self.subagents.iter().position(|account| !account.is_running());
            ended.or((self.subagents.len() >= HARD_MAX_ACCOUNTS).then_some(0)).map(|at| self.subagents.remove(at));
        }
        self.turns
            .retain(|kept| kept.number == turn || self.subagents.iter().any(|account| account.turn == kept.number));
    }

    pub fn turn(&self, number: u32) -> Turn {
        self.turns.iter().find(|turn| turn.number == number).copied().unwrap_or_default()
    }

    fn turn_mut(&mut self, number: u32) -> &mut Turn {
        let at = self.turns.iter().position(|turn| turn.number == number).unwrap_or_else(|| {
            self.turns.push(Turn { number, ..Turn::default() });
            self.turns.len() - 1
        });
        &mut self.turns[at]
    }

    /// Follows the gate as the user's prompt has left it.
    pub fn follow_gate(&mut self, session: &Session, starts_turn: bool) {
        let (gate, number) = (&session.gate, session.turn);
        if starts_turn && gate.continues {
            let turns = self.turns.iter_mut().map(|turn| &mut turn.number);
            let payers = self.subagents.iter_mut().map(|account| &mut account.turn);
            turns.chain(payers).filter(|turn| **turn + 1 == number).for_each(|turn| *turn = number);
        }
        if gate.tokens.is_some() || gate.cost.is_some() {
            // A new total is how the user gives more to subagents that are still at work.
            let mut earlier = None;
            for account in self.subagents.iter_mut().filter(|account| account.is_running()) {
                earlier =
                    earlier.max(Some(std::mem::replace(&mut account.turn, number)).filter(|&turn| turn != number));
                account.ladder.retract_announcement();
            }
            let earlier = earlier.map(|turn| self.turn(turn)).unwrap_or_default();
            self.turns.retain(|kept| {
                kept.number == number || self.subagents.iter().any(|account| account.turn == kept.number)
            });
            // A total that the prompt does not name still holds for them.
            let turn = self.turn_mut(number);
            turn.allowed =
                Amount { tokens: gate.tokens.or(turn.allowed.tokens), cost: gate.cost.or(turn.allowed.cost) };
            if turn.allowed.tokens.is_none() && earlier.allowed.tokens.is_some() {
                (turn.allowed.tokens, turn.used.tokens) = (earlier.allowed.tokens, earlier.used.tokens);
            }
            if turn.allowed.cost.is_none() && earlier.allowed.cost.is_some() {
                (turn.allowed.cost, turn.used.cost) = (earlier.allowed.cost, earlier.used.cost);
            }
        }
    }

    /// Charges the growth of a subagent's counts. Returns a model that has grown and has no price.
    pub fn charge<'m>(&mut self, at: usize, models: &'m [ModelUsage], prices: &[ModelPrice]) -> Option<&'m ModelUsage> {
        let (mut unpriced, turn) = (None, self.subagents[at].turn);
        for now in models {
            let known = &mut self.subagents[at].models;
            let before = known.extract_if(.., |before| before.model == now.model).next();
            let (requests, tokens) =
                before.map_or((0, TokenCounts::NOTHING), |before| (before.requests, before.tokens));
            // A count falls only if the adapter has lost its place and is reading the log again.
            let grown = now.tokens.minus(tokens);
            known.push(ModelUsage {
                model: now.model.clone(),
                requests: requests.max(now.requests),
                tokens: tokens.plus(grown),
            });
            if grown.total() == 0 {
                continue;
            }
            let price = prices.iter().find(|price| Some(&price.model) == now.model.as_ref());
            let request_size = grown.input / u64::from(now.requests.saturating_sub(requests).max(1));
            let cost = price.and_then(|price| price.cost(grown, request_size));
            unpriced = unpriced.or(cost.is_none().then_some(now));
            self.subagents[at].used.add(grown.total(), cost);
            self.turn_mut(turn).used.add(grown.total(), cost);
            self.session.add(grown.total(), cost);
        }
        unpriced
    }

    /// Returns whether the user has not had this warning yet, and notes that they now have.
    pub fn is_first_warning(&mut self, about: &str) -> bool {
        let about = &about[..about.floor_char_boundary(MAX_NAME_BYTES)];
        let is_first = !self.warned.iter().any(|warned| warned == about) && self.warned.len() < MAX_ACCOUNTS;
        self.warned.extend(is_first.then(|| about.to_owned()));
        is_first
    }
}

impl Account {
    /// The account that a spawn would open.
    pub fn for_spawn(spawn: &Spawn, turn: u32) -> Self {
        Self { role: spawn.role.clone(), turn, ..Self::default() }
    }

    pub fn is_running(&self) -> bool {
        self.running_since.is_some()
    }

    /// Notes that it is at work. One that had ended has been restarted, and the present turn pays for that.
    pub fn run(&mut self, session: &Session) {
        if !self.is_running() {
            (self.running_since, self.turn) = (Some(session.now), session.turn);
        }
        self.seen = session.now;
    }

    pub fn end(&mut self, now: u64) {
        (self.earlier_time, self.running_since) = (self.time(now), None);
    }

    /// Milliseconds that it has been at work.
    pub fn time(&self, now: u64) -> u64 {
        self.earlier_time.saturating_add(self.running_since.map_or(0, |since| now.saturating_sub(since)))
    }

    /// How messages name it.
    pub fn title(&self) -> String {
        format!("subagent \"{}\"", self.name.as_ref().or(self.role.as_ref()).unwrap_or(&self.id))
    }
}

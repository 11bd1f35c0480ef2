//! Linking threads into sessions: each child to its parent, and to the call that started it.

use rustc_hash::FxHashMap;
use subwarden_sdk::audit::Log;
use subwarden_sdk::logs::{Category, Fate, LoggedSpawn, Step, StepBody, Stop, ThreadFacts};
use subwarden_sdk::{Gate, Route};

use crate::merge::{self, Merged};
use crate::retries::{self, Retry};

pub struct Forest {
    pub nodes: Vec<Node>,
    pub calls: Vec<Call>,
    /// From the oldest.
    pub sessions: Vec<Session>,
}

pub struct Node {
    pub client: String,
    pub path: String,
    pub facts: ThreadFacts,
    pub category: Category,
    pub parent: Option<usize>,
    /// The call that started it.
    pub call: Option<usize>,
    pub depth: u32,
    pub began: u64,
}

/// One request to start children.
pub struct Call {
    pub caller: usize,
    step: usize,
    pub at: u64,
    pub children: Vec<usize>,
    pub retry: Option<Retry>,
}

pub struct Session {
    pub id: String,
    pub root: Option<usize>,
    /// Each before its children.
    pub nodes: Vec<usize>,
    /// In order.
    pub calls: Vec<usize>,
    /// The root's prompts: when each came, and its place among the root's steps.
    prompts: Vec<(u64, usize)>,
    /// The children by id, address and task name, each in the order in which they began.
    names: FxHashMap<String, Vec<usize>>,
}

impl Forest {
    pub fn grow(logs: Vec<Log>) -> Self {
        let mut nodes: Vec<_> = merge::threads(logs).into_iter().map(Node::new).collect();
        nodes.sort_by(|a, b| (a.began, &a.facts.id).cmp(&(b.began, &b.facts.id)));
        let mut calls: Vec<_> = nodes.iter().enumerate().flat_map(|(caller, node)| node.calls(caller)).collect();
        calls.sort_by_key(|call| call.at);
        let mut forest = Self { nodes, calls, sessions: Vec::new() };
        forest.link();
        forest.group();
        retries::infer(&mut forest);
        forest
    }

    pub fn spawn(&self, call: usize) -> &LoggedSpawn {
        let Call { caller, step, .. } = self.calls[call];
        match &self.nodes[caller].facts.steps[step].body {
            StepBody::Spawned(spawn) => spawn,
            _ => unreachable!("a call is made from a spawn"),
        }
    }

    /// The gate as the latest prompt before `at` left it. None if the logs do not tell.
    pub fn gate_at(&self, session: &Session, at: u64) -> Option<&Gate> {
        let latest = session.prompts.partition_point(|&(time, _)| time <= at).checked_sub(1)?;
        match &self.nodes[session.root?].facts.steps[session.prompts[latest].1].body {
            StepBody::Prompted(prompt) => prompt.gate.as_ref(),
            _ => None,
        }
    }

    /// When a child was asked for.
    pub fn spawned_at(&self, node: usize) -> u64 {
        self.nodes[node].call.map_or(self.nodes[node].began, |call| self.calls[call].at)
    }

    /// When the session set children to work, in order, whether or not their logs are here.
    pub fn delegation_times(&self, session: &Session) -> Vec<u64> {
        let started = session.calls.iter().filter(|&&call| matches!(self.spawn(call).fate, Fate::Started(_)));
        let children =
            session.nodes.iter().map(|&node| &self.nodes[node]).filter(|node| node.category == Category::Subagent);
        let turns = children.flat_map(|node| &node.facts.steps).filter(|step| step.body == StepBody::Started);
        let mut times: Vec<_> = started.map(|&call| self.calls[call].at).chain(turns.map(|step| step.at)).collect();
        times.sort_unstable();
        times
    }

    /// The child that an agent meant by `name` at a time.
    pub fn named(&self, session: &Session, name: &str, at: u64) -> Option<usize> {
        let bearers = session.names.get(name)?;
        bearers.get(bearers.partition_point(|&node| self.spawned_at(node) <= at).saturating_sub(1)).copied()
    }

    fn link(&mut self) {
        // A call is found by the child that it names, or by its id within its session.
        let (mut by_child, mut by_id, mut workflows) =
            (FxHashMap::default(), FxHashMap::default(), FxHashMap::<_, Vec<_>>::default());
        for (place, call) in self.calls.iter().enumerate() {
            let (caller, spawn) = (&self.nodes[call.caller], self.spawn(place));
            by_id.entry((caller.session_key(), spawn.call.as_str())).or_insert(place);
            match &spawn.fate {
                _ if spawn.route == Route::Workflow => workflows.entry(caller.session_key()).or_default().push(place),
                Fate::Started(Some(child)) => {
                    // Older logs do not name the session of a grandchild.
                    for session in [Some(caller.session_key()), None] {
                        by_child.entry((session, child.as_str())).or_insert(place);
                    }
                }
                _ => {}
            }
        }
        let threads: FxHashMap<_, _> = self.nodes.iter().enumerate().map(|(place, node)| (node.key(), place)).collect();
        let links = self.nodes.iter().enumerate().map(|(place, node)| {
            let (facts, session) = (&node.facts, node.session_key());
            let of_workflow = || {
                let calls = workflows.get(&session).filter(|_| facts.route == Some(Route::Workflow))?;
                calls[..calls.partition_point(|&call| self.calls[call].at <= node.began)].last()
            };
            let call = (by_child.get(&(Some(session), facts.id.as_str())))
                .or_else(|| by_child.get(&(None, facts.id.as_str())))
                .or_else(|| by_id.get(&(session, facts.call.as_deref()?)))
                .or_else(of_workflow)
                .copied()
                .filter(|_| node.category == Category::Subagent);
            let named = facts.parent.as_deref().map(|parent| (session.0, parent));
            let parent = match (node.category, named) {
                (Category::Root, _) => None,
                (_, Some(named)) => threads.get(&named).copied(),
                _ => call.map(|call| self.calls[call].caller).or_else(|| threads.get(&session).copied()),
            };
            (call, parent.filter(|&parent| parent != place))
        });
        for (place, (call, parent)) in links.collect::<Vec<_>>().into_iter().enumerate() {
            (self.nodes[place].call, self.nodes[place].parent) = (call, parent);
            call.into_iter().for_each(|call| self.calls[call].children.push(place));
        }
    }

    /// Walks down from each thread that has no parent here. What is left over lies on a cycle.
    fn group(&mut self) {
        let mut children = vec![Vec::new(); self.nodes.len()];
        for (place, node) in self.nodes.iter().enumerate().rev() {
            node.parent.into_iter().for_each(|parent| children[parent].push(place));
        }
        let mut tops: Vec<_> = (0..self.nodes.len()).collect();
        tops.sort_by_key(|&place| self.nodes[place].parent.is_some());
        let (mut session_of, mut sessions) = (vec![None; self.nodes.len()], FxHashMap::default());
        for top in tops {
            if session_of[top].is_some() {
                continue;
            }
            self.nodes[top].parent = None;
            let (client, id) = self.nodes[top].session_key();
            let place = *sessions.entry((client.to_owned(), id.to_owned())).or_insert(self.sessions.len());
            if place == self.sessions.len() {
                self.sessions.push(Session::new(id));
            }
            let mut pending = vec![top];
            while let Some(node) = pending.pop() {
                if session_of[node].is_none() {
                    session_of[node] = Some(place);
                    self.enter(place, node);
                    pending.extend(&children[node]);
                }
            }
        }
        for (place, call) in self.calls.iter().enumerate() {
            session_of[call.caller].into_iter().for_each(|session| self.sessions[session].calls.push(place));
        }
        for session in &mut self.sessions {
            session.names.values_mut().for_each(|bearers| bearers.sort_unstable());
        }
    }

    fn enter(&mut self, session: usize, place: usize) {
        let below_parent = self.nodes[place].parent.map_or(1, |parent| self.nodes[parent].depth.saturating_add(1));
        let task_name = self.nodes[place].call.and_then(|call| self.spawn(call).task_name.clone());
        let (session, node) = (&mut self.sessions[session], &mut self.nodes[place]);
        node.facts.task_name = task_name.or(node.facts.task_name.take());
        session.nodes.push(place);
        if node.category == Category::Root {
            let steps = node.facts.steps.iter().enumerate();
            let prompts = steps.filter(|(_, step)| matches!(step.body, StepBody::Prompted(_)));
            (session.root, session.prompts) = (Some(place), prompts.map(|(place, step)| (step.at, place)).collect());
            return;
        }
        node.depth = node.facts.depth.unwrap_or(below_parent);
        if node.category == Category::Subagent {
            let facts = &node.facts;
            for name in [Some(&facts.id), facts.address.as_ref(), facts.task_name.as_ref()].into_iter().flatten() {
                session.names.entry(name.clone()).or_default().push(place);
            }
        }
    }
}

impl Session {
    fn new(id: &str) -> Self {
        let (nodes, calls, prompts, names) = Default::default();
        Self { id: id.to_owned(), root: None, nodes, calls, prompts, names }
    }
}

impl Node {
    fn new(Merged { client, path, mut facts, .. }: Merged) -> Self {
        facts.rounds.sort_by_key(|round| round.at);
        facts.steps.sort_by_key(|step| step.at);
        let firsts = [facts.rounds.first().map(|round| round.at), facts.steps.first().map(|step| step.at)];
        let began = firsts.into_iter().flatten().min().unwrap_or(0);
        let category = facts.category.unwrap_or(Category::Unknown);
        Self { client, path, facts, category, parent: None, call: None, depth: 0, began }
    }

    fn calls(&self, caller: usize) -> impl Iterator<Item = Call> {
        let spawns = self.facts.steps.iter().enumerate().filter(|(_, step)| matches!(step.body, StepBody::Spawned(_)));
        spawns.map(move |(step, found)| Call { caller, step, at: found.at, children: Vec::new(), retry: None })
    }

    fn key(&self) -> (&str, &str) {
        (&self.client, &self.facts.id)
    }

    /// Older logs name no session, only a parent.
    fn session_key(&self) -> (&str, &str) {
        let facts = &self.facts;
        let above = facts.session.as_ref().or(facts.parent.as_ref()).filter(|_| self.category != Category::Root);
        (&self.client, above.unwrap_or(&facts.id))
    }

    /// How it last stopped, and when. None if it was at work when its log ends.
    pub fn ending(&self) -> Option<(u64, &Stop)> {
        ending_of(&self.facts.steps)
    }

    pub fn had_stopped(&self, at: u64) -> bool {
        let steps = &self.facts.steps;
        ending_of(&steps[..steps.partition_point(|step| step.at <= at)]).is_some()
    }
}

fn ending_of(steps: &[Step]) -> Option<(u64, &Stop)> {
    let latest = steps.iter().rev().find_map(|step| match &step.body {
        StepBody::Stopped(stop) => Some(Some((step.at, stop))),
        StepBody::Started | StepBody::Prompted(_) => Some(None),
        _ => None,
    });
    latest.flatten()
}

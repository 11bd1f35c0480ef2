//! Turns a past session into the events that its hooks would have seen.

use subwarden_sdk::v0_2::audit::{Aftermath, Cue, Script, Selection, Work};
use subwarden_sdk::v0_2::logs::{Category, Fate, LoggedSpawn, Step, StepBody, Stop, TokenCounts};
use subwarden_sdk::v0_2::{
    Actor, Child, ChildEnd, ChildStart, Effort, Ending, Event, EventBody, History, Message, ModelChoice, Recipient,
    Rejection, Route, SessionSource, Spawn, TurnEnd,
};

use crate::forest::{Forest, Session};
use crate::report;
use crate::select::Window;

const NO_PROMPT: &str = "the prompt of its turn is not in the logs, or is too long to be read whole";
const NO_CALL: &str = "the call that started it is not in the logs";
const NO_ARGUMENTS: &str = "the log does not hold the call's arguments";

struct Writer<'a> {
    forest: &'a Forest,
    session: &'a Session,
    window: Window,
    cues: Vec<Cue>,
}

/// Returns `None` if the session asked for no subagent in the selected time range.
pub fn of(forest: &Forest, session: &Session, selection: &Selection) -> Option<Script> {
    let mut writer = Writer { forest, session, window: Window::of(selection), cues: Vec::new() };
    let first = &forest.nodes[*session.nodes.first()?];
    writer.add(0, Actor::Root, EventBody::SessionStarted(SessionSource::Fresh), None);
    // Within one millisecond, a prompt comes before its spawns, and a spawn before its subagent.
    session.root.into_iter().for_each(|root| writer.steps(root));
    session.calls.iter().for_each(|&call| writer.call(call));
    for &index in session.nodes.iter().filter(|&&index| forest.nodes[index].category == Category::Subagent) {
        writer.child_start(index);
        writer.steps(index);
    }
    let subagents = session.nodes.iter().filter(|&&index| forest.nodes[index].category == Category::Subagent);
    let work = subagents.map(|&index| writer.work(index)).collect();
    let mut cues = writer.cues;
    cues.sort_by_key(|cue| cue.at);
    cues[0].at = first.began;
    cues.iter().any(|cue| cue.aftermath.is_some()).then(|| Script {
        client: first.client.to_string(),
        session: session.id.clone(),
        project: first.facts.project.clone(),
        cues,
        work,
    })
}

impl Writer<'_> {
    fn add(&mut self, at: u64, actor: Actor, body: EventBody, aftermath: Option<Aftermath>) {
        let aftermath = aftermath.filter(|_| self.window.contains(at));
        self.cues.push(Cue { at, event: Event { actor, body }, aftermath });
    }

    fn child(&self, index: usize) -> Child {
        let (forest, node) = (self.forest, &self.forest.nodes[index]);
        let parent =
            node.parent.map(|parent| &forest.nodes[parent]).filter(|parent| parent.category == Category::Subagent);
        let call = node.call.map(|call| forest.spawn(call)).filter(|spawn| spawn.route == Route::Direct);
        Child {
            id: node.facts.id.clone(),
            call: call.map(|spawn| spawn.call.clone()),
            parent: parent.map(|parent| parent.facts.id.clone()),
            depth: node.depth,
            role: node.facts.role.clone(),
        }
    }

    fn work(&self, index: usize) -> Work {
        let facts = &self.forest.nodes[index].facts;
        let (task_name, model, models) = (facts.task_name.clone(), facts.model.clone(), facts.models.clone());
        let rounds = self.window.slice(&facts.rounds, |round| round.at).to_vec();
        Work { child: self.child(index), task_name, model, models, rounds }
    }

    fn actor(&self, index: usize) -> Actor {
        match self.forest.nodes[index].category {
            Category::Root => Actor::Root,
            Category::Subagent => Actor::Child(self.child(index)),
            _ => Actor::Unknown,
        }
    }

    fn steps(&mut self, index: usize) {
        let actor = self.actor(index);
        for step in &self.forest.nodes[index].facts.steps {
            let events = match &step.body {
                StepBody::Prompted(prompt) => prompt.events(),
                _ => self.event_of(step, &actor).into_iter().collect(),
            };
            for body in events {
                self.add(step.at, actor.clone(), body, None);
            }
        }
    }

    fn event_of(&self, step: &Step, actor: &Actor) -> Option<EventBody> {
        Some(match (&step.body, actor) {
            (StepBody::Stopped(stop), Actor::Child(child)) => {
                let ending = match stop {
                    Stop::Completed(_) => Ending::unreported(),
                    Stop::Failed(cause) => Ending::Failed(*cause),
                    Stop::Cancelled => Ending::Cancelled,
                };
                EventBody::ChildEnded(ChildEnd { child: child.clone(), ending })
            }
            (StepBody::Stopped(Stop::Completed(_)), _) => EventBody::TurnEnded(TurnEnd::Completed),
            (StepBody::Stopped(Stop::Failed(_)), _) => EventBody::TurnEnded(TurnEnd::Failed),
            (StepBody::Stopped(Stop::Cancelled), _) => EventBody::TurnEnded(TurnEnd::Interrupted),
            (StepBody::Messaged(message), _) => {
                let target = self.forest.named(self.session, &message.target, step.at)?;
                let restarts = message.wakes && self.forest.nodes[target].had_stopped(step.at);
                let recipients = vec![Recipient { child: Some(self.child(target)), restarts }];
                EventBody::Message(Message { call: message.call.clone(), text: None, recipients })
            }
            _ => return None,
        })
    }

    fn call(&mut self, index: usize) {
        let (forest, call, spawn) = (self.forest, &self.forest.calls[index], self.forest.spawn(index));
        let child = call.children.first().copied().filter(|_| spawn.route == Route::Direct);
        let history = spawn.history.or_else(|| report::history(forest, child?));
        let lacking = match forest.gate_at(self.session, call.at) {
            None => Some(NO_PROMPT),
            Some(_) => history.is_none().then_some(NO_ARGUMENTS),
        };
        let has_missing_child = call.children.is_empty() && matches!(spawn.fate, Fate::Started(_) | Fate::Unknown);
        let mut aftermath = self.aftermath(&call.children, lacking);
        aftermath.tokens.take_if(|_| has_missing_child);
        aftermath.was_denied = spawn.fate == Fate::Denied;

        let (actor, body) = (self.actor(call.caller), self.spawn_event(spawn, history, Some(call.caller), child));
        self.add(call.at, actor.clone(), body, Some(aftermath));
        if let (Fate::Rejected(cause), None) = (&spawn.fate, child) {
            self.add(
                call.at,
                actor,
                EventBody::CallRejected(Rejection { call: spawn.call.clone(), cause: *cause }),
                None,
            );
        }
    }

    fn child_start(&mut self, index: usize) {
        let (forest, node) = (self.forest, &self.forest.nodes[index]);
        let route = node.call.map(|call| forest.spawn(call).route).or(node.facts.route).unwrap_or(Route::Direct);
        if node.call.is_none() && route != Route::Indirect {
            let (task_name, role) = (node.facts.task_name.clone(), node.facts.role.clone());
            let spawn = LoggedSpawn { task_name, role, ..LoggedSpawn::new(&node.facts.id) };
            let body = self.spawn_event(&spawn, node.facts.history, None, Some(index));
            let actor = node.parent.map_or(Actor::Unknown, |parent| self.actor(parent));
            self.add(node.began, actor, body, Some(self.aftermath(&[index], Some(NO_CALL))));
        }
        let uncalled = (node.call.is_none() && route == Route::Indirect).then(|| self.aftermath(&[index], None));
        let start = ChildStart { child: self.child(index), route, model: node.facts.model.clone() };
        self.add(node.began.max(forest.spawned_at(index)), self.actor(index), EventBody::ChildStarted(start), uncalled);
    }

    /// If a call names no model, the model that its subagent ran on is taken to be the client's default.
    fn spawn_event(
        &self,
        spawn: &LoggedSpawn,
        history: Option<History>,
        caller: Option<usize>,
        child: Option<usize>,
    ) -> EventBody {
        let facts = |index: Option<usize>| index.map(|index| &self.forest.nodes[index].facts);
        let model_of = facts(child.filter(|_| spawn.requested.model.is_none()).or(caller));
        let effort_of = facts(child.filter(|_| spawn.requested.effort.is_none()));
        EventBody::Spawn(Spawn {
            route: spawn.route,
            task_name: spawn.task_name.clone(),
            role: spawn.role.clone().or_else(|| facts(child.filter(|_| spawn.route == Route::Direct))?.role.clone()),
            message: spawn.message.clone(),
            history: history.unwrap_or(History::Isolated),
            requested: spawn.requested.clone(),
            defaults: ModelChoice {
                model: model_of.and_then(|facts| facts.model.clone()),
                effort: effort_of.and_then(|facts| facts.effort.as_deref()).map(Effort::from_name),
            },
            ..Spawn::new(spawn.call.clone(), spawn.input.as_deref())
        })
    }

    fn aftermath(&self, children: &[usize], lacking: Option<&str>) -> Aftermath {
        let nodes = || children.iter().map(|&child| &self.forest.nodes[child]);
        let used = nodes()
            .try_fold(TokenCounts::NOTHING, |sum, node| Some(sum.plus(report::own_usage(node, &node.facts.rounds)?)));
        Aftermath {
            children: nodes().map(|node| node.facts.id.clone()).collect(),
            tokens: used.map(TokenCounts::total),
            was_denied: false,
            lacking: lacking.map(str::to_owned),
        }
    }
}

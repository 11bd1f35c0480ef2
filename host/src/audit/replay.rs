//! Replays past sessions through the installed policies, on temporary state.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;
use subwarden_config::Config;
use subwarden_engine::HookResults;
use subwarden_runtime::{Adapter, Engine, Host, Roots};
use subwarden_world::{
    Actor, Aftermath, CallFacts, ChildStart, Cue, Event, EventBody, EventKind, ModelPrice, Profile, Script,
    SessionRecord,
};

use super::simulation::{Cut, Decision, Replayed, Simulation, Verdict};
use super::work::{Request, Requests};

struct Engines<'h> {
    all: Engine<'h>,
    /// The logs give only the number of a request's calls, which would mislead a policy that judges what a call does.
    counting: Engine<'h>,
}

/// The replay of one session.
struct Replay<'a, 'h> {
    host: &'h Host,
    engines: &'a mut Engines<'h>,
    client: &'a str,
    profile: &'a Profile,
    config: Config,
    prices: Option<&'a [ModelPrice]>,
    record: SessionRecord,
    /// The subagents of denied spawns, and whether the denial was correctable. The policies see none of their cues.
    never_started: HashMap<String, bool>,
    failure: Option<String>,
}

/// # Errors
/// If an adapter cannot say what its client does.
pub fn all(host: &Host, scripts: Vec<Script>, prices: Option<&[ModelPrice]>) -> Result<Simulation> {
    let fresh = || Engines { all: host.engine(), counting: host.engine().keep_subscribers_of(EventKind::Usage) };
    let (mut simulation, mut profiles, mut engines) = (Simulation::default(), HashMap::new(), fresh());
    for Script { client, session, project, cues, work } in scripts {
        if !profiles.contains_key(&client) {
            profiles.insert(client.clone(), Adapter::start(host, &client, Host::command_deadline())?.describe()?);
        }
        let folder = project.as_deref().map(Path::new).filter(|folder| folder.is_absolute() && folder.is_dir());
        let mut replay = Replay {
            host,
            engines: &mut engines,
            client: &client,
            profile: &profiles[&client],
            config: host.config(folder.map(|folder| host.places.project_of(folder)).as_deref()),
            prices,
            record: SessionRecord::new(&session),
            never_started: HashMap::new(),
            failure: None,
        };
        let mut requests = Requests::of(&work);
        for cue in cues {
            replay.requests_until(cue.at, &mut requests, &mut simulation);
            replay.cue(cue, project.as_deref()).into_iter().for_each(|spawn| simulation.add(spawn));
        }
        replay.requests_until(u64::MAX, &mut requests, &mut simulation);
        // An engine can no longer use a policy that has failed.
        if replay.failure.is_some() {
            engines = fresh();
        }
    }
    Ok(simulation)
}

impl Replay<'_, '_> {
    /// `batch` is given for the events that are made from a subagent's requests.
    fn evaluate(&mut self, at: u64, event: Event, batch: Option<u64>) -> HookResults {
        // The project's files may have changed since the session, so the policies get none.
        let mut context = self.host.context(&self.config, self.profile, Roots::default(), Host::command_deadline());
        (context.now, context.call) = (at, CallFacts { batch, is_report: false });
        context.shared.prices = self
            .prices
            .zip(event.models())
            .map(|(prices, models)| prices.iter().filter(|price| models.contains(&&*price.model)).cloned().collect());
        let engine = if batch.is_some() { &mut self.engines.counting } else { &mut self.engines.all };
        let mut results = HookResults::default();
        engine.evaluate(&context, event, &mut self.record, &mut results);
        self.failure = self.failure.take().or(results.errors.first().map(|error| error.message.clone()));
        results
    }

    fn cue(&mut self, Cue { at, event, aftermath }: Cue, project: Option<&str>) -> Option<Replayed> {
        let is_start = matches!(event.body, EventBody::ChildStarted(_));
        let spawn = match &event.body {
            EventBody::Spawn(spawn) => Some((spawn.call.clone(), spawn.task_name.clone(), spawn.role.clone())),
            EventBody::ChildStarted(ChildStart { child, .. }) => Some((child.id.clone(), None, child.role.clone())),
            _ => None,
        };
        let decision = if let Actor::Child(child) = &event.actor
            && let Some(&correctable) = self.never_started.get(&child.id)
        {
            let reason = "The subagent that asked for it would not have started.";
            Decision { correctable, ..Decision::new(Verdict::Denied, Some("parent-denied"), reason) }
        } else {
            let results = self.evaluate(at, event, None);
            match aftermath.as_ref().and_then(|aftermath| aftermath.lacking.as_ref()).or(self.failure.as_ref()) {
                _ if is_start => Decision::new(
                    Verdict::Allowed,
                    Some("no-call"),
                    "A skill started it, with no call that a hook could deny.",
                ),
                Some(why) => Decision::new(Verdict::Unknown, None, why),
                None => Decision::of(&results),
            }
        };
        let ((call, task_name, role), Aftermath { children, tokens, was_denied, .. }) = spawn.zip(aftermath)?;
        let denied = children.iter().filter(|_| decision.verdict == Verdict::Denied);
        self.never_started.extend(denied.map(|child| (child.clone(), decision.correctable)));
        Some(Replayed {
            client: self.client.to_owned(),
            session_id: self.record.session.clone(),
            project: project.map(str::to_owned),
            time: at.try_into().ok().and_then(|at| Timestamp::from_millisecond(at).ok()).unwrap_or_default(),
            call_id: call,
            task_name,
            agent_role: role,
            thread_ids: children,
            total_tokens: tokens,
            denied_at_the_time: was_denied,
            decision,
        })
    }

    fn requests_until(&mut self, until: u64, requests: &mut Requests, simulation: &mut Simulation) {
        // Requests far outnumber cues, so they are replayed only where a limit is in force.
        let is_limited =
            self.config.limits_usage() || self.record.gate.tokens.is_some() || self.record.gate.cost.is_some();
        while let Some(request) = requests.next_before(until) {
            // After a correctable denial, the model would have fixed its call, and the subagent would have run.
            if is_limited
                && self.never_started.get(&request.work.child.id) != Some(&false)
                && let Some(cut) = self.request(&request)
            {
                simulation.cuts.push(cut);
                requests.end(&request);
            }
        }
    }

    fn request(&mut self, request: &Request) -> Option<Cut> {
        let (at, batch, work) = (request.at, Some(request.batch()), request.work);
        request.usage().map(|usage| self.evaluate(at, usage, batch));
        let decision = request.calls().find_map(|call| {
            let decision = Decision::of(&self.evaluate(at, call, batch));
            // In the modes that deny nothing, only the subagent's status tells a spent limit from another warning.
            let is_cut =
                decision.verdict == Verdict::Denied || decision.verdict == Verdict::Warned && self.is_at_limit(request);
            is_cut.then_some(decision)
        })?;
        Some(Cut {
            client: self.client.to_owned(),
            session_id: self.record.session.clone(),
            thread_id: work.child.id.clone(),
            task_name: work.task_name.clone(),
            agent_role: work.child.role.clone(),
            tokens_at_limit: request.tokens_so_far(),
            total_tokens: request.tokens_in_all(),
            decision,
        })
    }

    fn is_at_limit(&mut self, request: &Request) -> bool {
        let status = self.evaluate(request.at, Event { actor: Actor::Root, body: EventBody::StatusRequested }, None);
        let mut running = status.spending.into_iter().flat_map(|spending| spending.subagents);
        running.any(|subagent| subagent.id == request.work.child.id && subagent.spent.share >= Some(1.0))
    }
}

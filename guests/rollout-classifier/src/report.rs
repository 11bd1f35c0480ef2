//! Describes each selected thread.

use jiff::Timestamp;
use subwarden_audit_document::{self as document, Cost, Status, Thread};
use subwarden_sdk::v0_2::logs::{Category, Metering, Round, Step, StepBody, Stop, TokenCounts};
use subwarden_sdk::v0_2::{ErrorClass, History};

use crate::forest::{Forest, Node, Session};
use crate::select::Window;
use crate::spans::{self, Span, Spans};
use crate::usage::Pricing;

/// The part of a thread that falls within the selected time range.
pub struct View<'f> {
    pub index: usize,
    pub node: &'f Node,
    pub rounds: &'f [Round],
    pub steps: &'f [Step],
    pub spans: Vec<Span>,
    pub longest_silence: u64,
}

impl<'f> View<'f> {
    pub fn new(forest: &'f Forest, index: usize, window: Window) -> Option<Self> {
        let node = &forest.nodes[index];
        let rounds = window.slice(&node.facts.rounds, |round| round.at);
        let steps = window.slice(&node.facts.steps, |step| step.at);
        let Spans { list, longest_silence } = spans::of(&node.facts);
        let spans = list.into_iter().filter_map(|span| window.clip(span)).collect();
        (window.is_all_time() || !rounds.is_empty() || !steps.is_empty()).then_some(Self {
            index,
            node,
            rounds,
            steps,
            spans,
            longest_silence,
        })
    }

    /// Returns `None` if the log does not count the thread's tokens.
    pub fn usage(&self) -> Option<TokenCounts> {
        own_usage(self.node, self.rounds)
    }

    fn turns(&self) -> u32 {
        let count =
            |is_turn: fn(&StepBody) -> bool| self.steps.iter().filter(|step| is_turn(&step.body)).count() as u32;
        match count(|body| matches!(body, StepBody::Prompted(prompt) if prompt.starts_turn)) {
            0 => count(|body| matches!(body, StepBody::Started)),
            prompted => prompted,
        }
    }
}

pub fn own_usage(node: &Node, rounds: &[Round]) -> Option<TokenCounts> {
    let used = rounds.iter().filter_map(|round| round.usage).fold(TokenCounts::NOTHING, TokenCounts::plus);
    (node.facts.metering != Metering::Absent).then_some(used)
}

pub fn describe(forest: &Forest, session: &Session, view: &View, pricing: &Pricing) -> Thread {
    let (node, facts, usage) = (view.node, &view.node.facts, view.usage());
    let (status, error_class) = match node.ending() {
        Some((_, Stop::Completed(_))) => (Status::Completed, None),
        Some((_, Stop::Cancelled)) => (Status::Cancelled, None),
        Some((_, Stop::Failed(cause))) => (Status::Failed, Some(error_class(*cause))),
        None => (Status::Unknown, None),
    };
    let models = pricing.by_model(facts, if usage.is_some() { view.rounds } else { &[] });
    let premium_requests = view.steps.iter().filter_map(|step| match step.body {
        StepBody::PremiumRequests(count) => Some(count),
        _ => None,
    });
    let sum = |count: fn(&Round) -> u32| view.rounds.iter().map(count).fold(0, u32::saturating_add);
    let parent = node.parent.map(|parent| &forest.nodes[parent].facts.id).or(facts.parent.as_ref());
    let thread = Thread {
        thread_id: facts.id.clone(),
        parent_thread_id: parent
            .or(facts.session.as_ref())
            .filter(|parent| **parent != facts.id && node.category != Category::Root)
            .cloned(),
        session_id: session.id.clone(),
        client: node.client.to_string(),
        project: facts.project.clone(),
        agent_path: facts.address.clone(),
        agent_role: facts.role.clone(),
        task_name: facts.task_name.clone(),
        category: match node.category {
            Category::Root => document::Category::Root,
            Category::Subagent => document::Category::Subagent,
            Category::GuardianReview => document::Category::HostGuardianReview,
            Category::Internal => document::Category::HostInternalOther,
            Category::Unknown => document::Category::Unknown,
        },
        depth: node.depth,
        model: facts.model.clone(),
        reasoning_effort: facts.effort.clone(),
        status,
        error_class,
        forked_from: facts.forked_from.clone().filter(|_| node.category == Category::Root),
        input_tokens: usage.map(|usage| usage.input),
        cached_input_tokens: usage.map(|usage| usage.cached_input),
        cache_write_tokens: usage.and_then(|usage| usage.cache_write),
        output_tokens: usage.map(|usage| usage.output),
        total_tokens: usage.map(TokenCounts::total),
        estimated_cost: models.iter().map(|model| model.usage.estimated_cost).fold(None, Cost::sum),
        unpriced_tokens: pricing.unpriced(&models).map(|model| model.usage.total_tokens).fold(0, u64::saturating_add),
        premium_requests: premium_requests.reduce(|sum, count| sum + count),
        models,
        tokens_uncertain: facts.doubt.clone().or_else(|| doubt(forest, session, view).map(str::to_owned)),
        requests: facts.metering.is_by_request().then(|| sum(|round| round.usage.is_some().into())),
        turns: view.turns(),
        tool_calls: sum(|round| round.tool_calls),
        mutations: sum(|round| round.mutations),
        started_at: view.spans.first().and_then(|span| timestamp(span.0)),
        ended_at: view.spans.last().and_then(|span| timestamp(span.1)),
        wall_clock_ms: spans::sum(&view.spans),
        file: node.path.to_string(),
        ..Thread::default()
    };
    if node.category == Category::Subagent { with_delegation(forest, session, view.index, thread) } else { thread }
}

/// Why a thread may hold tokens of the session's other threads.
fn doubt(forest: &Forest, session: &Session, view: &View) -> Option<&'static str> {
    let is_uncounted = |&other: &usize| forest.nodes[other].facts.metering == Metering::Absent;
    if view.node.facts.metering == Metering::Session && session.nodes.iter().any(is_uncounted) {
        return Some("this log gives one total for the session, which includes the subagents that have no count");
    }
    (view.node.category == Category::Internal && session.root.is_none() && view.turns() > 1)
        .then_some("it may repeat the requests of its main agent, whose log is missing")
}

fn with_delegation(forest: &Forest, session: &Session, index: usize, thread: Thread) -> Thread {
    let node = &forest.nodes[index];
    let (spawn, retry) =
        (node.call.map(|call| forest.spawn(call)), node.call.and_then(|call| forest.calls[call].retry));
    let attempt_id = |call: usize| match forest.calls[call].children[..] {
        [child] => forest.nodes[child].facts.id.clone(),
        _ => forest.spawn(call).call.clone(),
    };
    let fork_turns = match (history(forest, index), spawn.and_then(|spawn| spawn.turns_asked)) {
        (None, _) => "unknown".into(),
        (Some(History::Isolated), _) => "none".into(),
        (_, Some(turns)) | (Some(History::Turns(turns)), _) => turns.to_string(),
        (Some(History::Full), None) => "all".into(),
    };
    let agent_role = thread.agent_role.or_else(|| spawn?.role.clone());
    Thread {
        requested_model: spawn.and_then(|spawn| spawn.requested.model.clone()),
        requested_effort: spawn.and_then(|spawn| spawn.requested.effort).map(|effort| effort.name().into()),
        delegation_task_id: Some(retry.map_or_else(|| thread.thread_id.clone(), |retry| attempt_id(retry.first))),
        attempt: Some(retry.map_or(1, |retry| retry.attempt)),
        retry_of: retry.map(|retry| attempt_id(retry.of)),
        retry_inferred_from: retry.map(|retry| retry.evidence),
        fork_turns: Some(fork_turns),
        activation_mode: forest.activation(session, forest.spawned_at(index), agent_role.as_deref()),
        agent_role,
        ..thread
    }
}

/// Returns the history that a subagent inherited. Its own log wins, because a hook may have rewritten the call.
pub fn history(forest: &Forest, index: usize) -> Option<History> {
    let node = &forest.nodes[index];
    node.facts.history.or_else(|| forest.spawn(node.call?).history)
}

fn error_class(cause: ErrorClass) -> document::ErrorClass {
    match cause {
        ErrorClass::UnsupportedModel => document::ErrorClass::UnsupportedModel,
        ErrorClass::UnsupportedEffort => document::ErrorClass::UnsupportedEffort,
        ErrorClass::NativeCap => document::ErrorClass::NativeCap,
        ErrorClass::Other => document::ErrorClass::Other,
    }
}

pub fn timestamp(at: u64) -> Option<Timestamp> {
    // A time of 0 means that the log has no timestamps.
    Timestamp::from_millisecond(at.try_into().ok().filter(|&at| at > 0)?).ok()
}

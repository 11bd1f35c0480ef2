//! Describes each selected thread, and assembles the audit document.

use jiff::Timestamp;
use subwarden_audit_document::{self as document, ActivationMode, Audit, Status, Thread};
use subwarden_sdk::audit::{Circumstances, Selection};
use subwarden_sdk::logs::{Category, Metering, Round, Step, StepBody, Stop, Usage};
use subwarden_sdk::{ErrorClass, GateMode, History};

use crate::Settings;
use crate::findings::RuleContext;
use crate::forest::{Forest, Node, Session};
use crate::select::{self, Window};
use crate::spans::{self, Span};
use crate::totals::Totals;

/// The part of a thread that falls within the selected time range.
pub struct View<'f> {
    pub index: usize,
    pub node: &'f Node,
    pub rounds: &'f [Round],
    pub steps: &'f [Step],
    pub spans: Vec<Span>,
}

pub fn build(forest: &Forest, selection: &Selection, known: &Circumstances, settings: &Settings) -> Audit {
    let window = Window::of(selection);
    let (mut audit, mut totals) = (Audit::default(), Totals::new(&known.offsets));
    for session in select::sessions(forest, selection) {
        let views: Vec<_> = session.nodes.iter().filter_map(|&index| View::new(forest, index, window)).collect();
        let context = RuleContext::new(forest, session, window, known, settings);
        for view in &views {
            let mut thread = describe(forest, session, view);
            // The caller's log may be the only one that records the interrupt.
            if thread.status == Status::Unknown && context.was_interrupted(view.index) {
                thread.status = Status::Cancelled;
            }
            audit.findings.extend(context.findings(view, &mut thread));
            totals.add_thread(view, &thread);
            audit.threads.push(thread);
        }
        totals.add_session(forest, session, &views, window);
    }
    totals.finish(&mut audit);
    audit
}

impl<'f> View<'f> {
    fn new(forest: &'f Forest, index: usize, window: Window) -> Option<Self> {
        let node = &forest.nodes[index];
        let rounds = window.slice(&node.facts.rounds, |round| round.at);
        let steps = window.slice(&node.facts.steps, |step| step.at);
        let spans = spans::of(&node.facts).into_iter().filter_map(|span| window.clip(span)).collect();
        (window.is_all_time() || !rounds.is_empty() || !steps.is_empty()).then_some(Self {
            index,
            node,
            rounds,
            steps,
            spans,
        })
    }

    /// Returns `None` if the log does not count the thread's tokens.
    pub fn usage(&self) -> Option<Usage> {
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

pub fn own_usage(node: &Node, rounds: &[Round]) -> Option<Usage> {
    let used = rounds.iter().filter_map(|round| round.usage).fold(Usage::NOTHING, Usage::plus);
    (node.facts.metering != Metering::Absent).then_some(used)
}

fn describe(forest: &Forest, session: &Session, view: &View) -> Thread {
    let (node, facts, usage) = (view.node, &view.node.facts, view.usage());
    let (status, error_class) = match node.ending() {
        Some((_, Stop::Completed(_))) => (Status::Completed, None),
        Some((_, Stop::Cancelled)) => (Status::Cancelled, None),
        Some((_, Stop::Failed(cause))) => (Status::Failed, Some(error_class(*cause))),
        None => (Status::Unknown, None),
    };
    let is_whole_session = facts.metering == Metering::Session;
    let has_children = session.nodes.len() > 1;
    let sum = |count: fn(&Round) -> u32| view.rounds.iter().map(count).fold(0, u32::saturating_add);
    let parent = node.parent.map(|parent| &forest.nodes[parent].facts.id).or(facts.parent.as_ref());
    let thread = Thread {
        thread_id: facts.id.clone(),
        parent_thread_id: parent
            .or(facts.session.as_ref())
            .filter(|parent| **parent != facts.id && node.category != Category::Root)
            .cloned(),
        session_id: session.id.clone(),
        client: node.client.clone(),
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
        output_tokens: usage.map(|usage| usage.output),
        total_tokens: usage.map(Usage::total),
        tokens_uncertain: facts.doubt.clone().or_else(|| {
            (is_whole_session && has_children)
                .then(|| "this log gives one total for the session, subagents included".into())
        }),
        requests: (usage.is_some() && !is_whole_session).then(|| sum(|round| round.usage.is_some().into())),
        turns: view.turns(),
        tool_calls: sum(|round| round.tool_calls),
        mutations: sum(|round| round.mutations),
        started_at: view.spans.first().and_then(|span| timestamp(span.0)),
        ended_at: view.spans.last().and_then(|span| timestamp(span.1)),
        wall_clock_ms: spans::sum(&view.spans),
        file: node.path.clone(),
        ..Thread::default()
    };
    if node.category == Category::Subagent { with_delegation(forest, session, view.index, thread) } else { thread }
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
    Thread {
        agent_role: thread.agent_role.or_else(|| spawn?.role.clone()),
        requested_model: spawn.and_then(|spawn| spawn.requested.model.clone()),
        requested_effort: spawn.and_then(|spawn| spawn.requested.effort).map(|effort| effort.name().into()),
        delegation_task_id: Some(retry.map_or_else(|| thread.thread_id.clone(), |retry| attempt_id(retry.first))),
        attempt: Some(retry.map_or(1, |retry| retry.attempt)),
        retry_of: retry.map(|retry| attempt_id(retry.of)),
        retry_inferred_from: retry.map(|retry| retry.evidence),
        fork_turns: Some(fork_turns),
        activation_mode: forest.gate_at(session, forest.spawned_at(index)).map(|gate| match gate.mode {
            GateMode::Off => ActivationMode::Off,
            GateMode::Requested => ActivationMode::Requested,
            GateMode::Required => ActivationMode::Required,
        }),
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

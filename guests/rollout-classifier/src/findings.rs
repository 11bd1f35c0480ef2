//! The rules that find problems in a thread. Each gives at most one finding for a thread, and one for each
//! subagent that the thread started and whose log is missing.

use rustc_hash::FxHashMap;
use subwarden_amounts::{counted, grouped};
use subwarden_audit_document::{ActivationMode, ErrorClass, Finding, Status, Thread};
use subwarden_sdk::tiers;
use subwarden_sdk::v0_2::audit::SubagentLimits;
use subwarden_sdk::v0_2::logs::{Category, Step, StepBody, Stop};
use subwarden_sdk::v0_2::{Effort, GateMode, History};

use crate::Settings;
use crate::forest::{Call, Forest, Session};
use crate::report::{self, View};
use crate::select::Window;

/// Characters in a report of 500 words, which is the assumed size of a summary.
const SUMMARY_CHARACTERS: u32 = 3_000;

/// The usual estimate. It is needed because logs do not count a report's tokens.
const CHARACTERS_PER_TOKEN: u32 = 4;

/// A finding's message and the number of tokens involved, or `None` if the rule found nothing.
type RuleResult = Option<(String, Option<u64>)>;
type Rule = fn(&RuleContext, &View, &Thread) -> RuleResult;

const RULES: [(&str, &str, Rule); 13] = [
    ("no-opt-in", "Started without an opt-in", no_opt_in),
    ("missing-delegation", "Required delegation that never happened", missing_delegation),
    ("unsupported-model", "Failed on an unsupported model", unsupported_model),
    ("dearer-retry", "Retried on a more expensive model or effort", more_expensive_retry),
    ("full-history", "Inherited the whole conversation", full_history),
    ("nesting", "Started by another subagent", nesting),
    ("stalled", "Stalled", stalled),
    ("nudges", "Nudged or interrupted while running", nudges),
    ("short-polling", "Polled its subagents", short_polling),
    ("cache-miss", "Large requests with no cache hit", cache_miss),
    ("oversized-report", "Oversized report", oversized_report),
    ("unread-result", "Finished with nobody to read its result", unread_result),
    ("overspent", "Passed a limit or the alert", overspent),
];

pub struct RuleContext<'a> {
    forest: &'a Forest,
    session: &'a Session,
    tiers: &'a [Vec<String>],
    limits: &'a [SubagentLimits],
    settings: &'a Settings,
    interruptions: FxHashMap<usize, InterruptionCounts>,
    /// The calls of each thread whose subagents' logs are missing.
    missing: FxHashMap<usize, Vec<usize>>,
    /// The times at which each thread's subagents stopped, in order.
    subagent_stops: FxHashMap<usize, Vec<u64>>,
}

/// How often a subagent was messaged or interrupted while it was running.
#[derive(Clone, Copy, Default)]
struct InterruptionCounts {
    nudges: u64,
    interrupts: u64,
}

impl<'a> RuleContext<'a> {
    pub fn new(
        forest: &'a Forest,
        session: &'a Session,
        window: Window,
        tiers: &'a [Vec<String>],
        limits: &'a [SubagentLimits],
        settings: &'a Settings,
    ) -> Self {
        let mut interruptions = FxHashMap::<_, InterruptionCounts>::default();
        for &sender in &session.nodes {
            for step in window.slice(&forest.nodes[sender].facts.steps, |step| step.at) {
                let (target, is_nudge) = match &step.body {
                    StepBody::Messaged(message) => (&message.target, true),
                    StepBody::Interrupted(target) => (target, false),
                    _ => continue,
                };
                let child =
                    forest.named(session, target, step.at).filter(|&child| forest.nodes[child].parent == Some(sender));
                if let Some(child) = child.filter(|&child| !forest.nodes[child].had_stopped(step.at)) {
                    let counts = interruptions.entry(child).or_default();
                    *(if is_nudge { &mut counts.nudges } else { &mut counts.interrupts }) += 1;
                }
            }
        }
        let (mut missing, mut subagent_stops) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::<_, Vec<_>>::default());
        for &call in session.calls.iter().filter(|&&call| window.contains(forest.calls[call].at)) {
            if forest.has_missing_subagent(call) {
                missing.entry(forest.calls[call].caller).or_default().push(call);
            }
        }
        for node in session.nodes.iter().map(|&node| &forest.nodes[node]) {
            if let Some(parent) = node.parent.filter(|_| node.category == Category::Subagent) {
                let stops = node.facts.steps.iter().filter(|step| matches!(step.body, StepBody::Stopped(_)));
                subagent_stops.entry(parent).or_default().extend(stops.map(|step| step.at));
            }
        }
        subagent_stops.values_mut().for_each(|stops| stops.sort_unstable());
        Self { forest, session, tiers, limits, settings, interruptions, missing, subagent_stops }
    }

    pub fn was_interrupted(&self, child: usize) -> bool {
        self.interruptions.get(&child).is_some_and(|counts| counts.interrupts > 0)
    }

    /// Returns the thread's findings, and stores their rule ids in `thread`.
    pub fn findings(&self, view: &View, thread: &mut Thread) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (rule, title, find) in RULES {
            let calls = self.missing.get(&view.index).into_iter().flatten();
            let of_missing = calls.filter_map(|&call| Some((self.missing_subagent(rule, call)?, None)));
            for (message, tokens) in find(self, view, thread).into_iter().chain(of_missing) {
                let (session_id, thread_id) = (thread.session_id.clone(), thread.thread_id.clone());
                findings.push(Finding {
                    rule: rule.into(),
                    title: title.into(),
                    session_id,
                    thread_id,
                    message,
                    tokens,
                });
            }
        }
        thread.findings = findings.iter().map(|finding| finding.rule.clone()).collect();
        thread.findings.dedup();
        findings
    }

    /// Returns the message of a rule that a call alone shows to be broken.
    fn missing_subagent(&self, rule: &str, call: usize) -> Option<String> {
        let (forest, spawn, Call { caller, at, .. }) = (self.forest, self.forest.spawn(call), &self.forest.calls[call]);
        let how = match rule {
            "no-opt-in" if forest.activation(self.session, *at, spawn.role.as_deref()) == Some(ActivationMode::Off) => {
                "in a turn whose prompt did not ask for subagents"
            }
            "full-history" if spawn.history == Some(History::Full) && !self.allowed_history(*at) => {
                "with a copy of its whole conversation"
            }
            "nesting" if forest.nodes[*caller].depth_below() > 1 => "although it is a subagent itself",
            _ => return None,
        };
        let name = spawn.task_name.as_ref().map_or("a subagent".into(), |name| format!("\"{name}\""));
        Some(format!("It started {name} {how}. That subagent's log is missing."))
    }

    fn allowed_history(&self, at: u64) -> bool {
        self.forest.gate_at(self.session, at).is_some_and(|gate| gate.history)
    }
}

fn no_opt_in(_: &RuleContext, _: &View, thread: &Thread) -> RuleResult {
    (thread.activation_mode == Some(ActivationMode::Off))
        .then(|| ("Its turn's prompt did not ask for subagents.".into(), thread.total_tokens))
}

fn missing_delegation(context: &RuleContext, view: &View, _: &Thread) -> RuleResult {
    let RuleContext { forest, session, .. } = context;
    let (mut missed, mut required_since) = (0, None);
    let mut starts = None;
    let mut delegated = |from: u64, to: u64| {
        let starts = starts.get_or_insert_with(|| forest.delegation_times(session));
        starts.get(starts.partition_point(|&at| at < from)).is_some_and(|&at| at < to)
    };
    for step in view.steps {
        match &step.body {
            StepBody::Prompted(prompt) => {
                let is_required = prompt.gate.as_ref().is_some_and(|gate| gate.mode == GateMode::Required);
                required_since =
                    is_required.then_some(required_since.filter(|_| !prompt.starts_turn).unwrap_or(step.at));
            }
            // Only completed turns count, because an interrupted or running turn may have been about to delegate.
            StepBody::Stopped(Stop::Completed(_)) => {
                missed += u64::from(required_since.take().is_some_and(|since| !delegated(since, step.at + 1)));
            }
            _ => {}
        }
    }
    (missed > 0)
        .then(|| (format!("{} required a subagent, and ended with none started.", counted(missed, "turn")), None))
}

fn unsupported_model(_: &RuleContext, view: &View, thread: &Thread) -> RuleResult {
    (view.node.category == Category::Subagent && thread.error_class == Some(ErrorClass::UnsupportedModel))
        .then(|| (format!("The server rejected {}.", thread.model.as_deref().unwrap_or("its model")), None))
}

fn more_expensive_retry(context: &RuleContext, view: &View, thread: &Thread) -> RuleResult {
    let forest = context.forest;
    let first = forest.calls[view.node.call?].retry?.first;
    let (asked, ran) =
        (&forest.spawn(first).requested, forest.calls[first].children.first().map(|&child| &forest.nodes[child].facts));
    let first_model = ran.and_then(|facts| facts.model.as_deref()).or(asked.model.as_deref());
    let first_effort = ran.and_then(|facts| facts.effort.as_deref()).map(Effort::from_name).or(asked.effort);
    let (model, effort) = (thread.model.as_deref(), thread.reasoning_effort.as_deref().map(Effort::from_name));

    let tier = |model: Option<&str>| {
        context.tiers.iter().position(|tier| model.is_some_and(|model| tiers::holds(tier, model)))
    };
    // Only a model that the call named counts, because a retry is supposed to fall back to the client's default.
    let has_costlier_model =
        thread.requested_model.is_some() && tier(first_model).zip(tier(model)).is_some_and(|(first, now)| now > first);
    let has_higher_effort =
        effort.is_some_and(|effort| effort > first_effort.unwrap_or(Effort::Medium).max(Effort::Medium));
    let choice = |model: Option<&str>, effort: Option<Effort>| {
        let model = model.unwrap_or("an unknown model");
        effort.map_or_else(|| model.to_owned(), |effort| format!("{model} ({})", effort.name()))
    };
    (has_costlier_model || has_higher_effort).then(|| {
        let (now, before) = (choice(model, effort), choice(first_model, first_effort));
        (
            format!("It ran on {now} after a failure on {before}. The link between the two is inferred."),
            thread.total_tokens,
        )
    })
}

fn full_history(context: &RuleContext, view: &View, thread: &Thread) -> RuleResult {
    let forest = context.forest;
    (view.node.category == Category::Subagent
        && report::history(forest, view.index) == Some(History::Full)
        && !context.allowed_history(forest.spawned_at(view.index)))
    .then(|| ("It began with a copy of its caller's whole conversation.".into(), thread.total_tokens))
}

fn nesting(_: &RuleContext, view: &View, thread: &Thread) -> RuleResult {
    (view.node.category == Category::Subagent && thread.depth > 1)
        .then(|| (format!("It ran at depth {}.", thread.depth), thread.total_tokens))
}

/// Reports only stalls that the log proves. A subagent that read a lot and then answered unprompted was doing research.
fn stalled(context: &RuleContext, view: &View, thread: &Thread) -> RuleResult {
    let settings = context.settings;
    let is_spent = thread.tool_calls >= settings.stall_tool_calls || thread.turns >= settings.stall_turns;
    let was_meant_to_write = thread.task_name.as_deref().is_some_and(|name| name.starts_with("[EXEC]"));
    let was_stuck = thread.status == Status::Cancelled || context.interruptions.contains_key(&view.index);
    let may_have_written = || view.rounds.iter().any(|round| round.mutations > 0 || round.possible_writes > 0);
    let said_blocked = || {
        view.steps.iter().any(|step| matches!(step.body, StepBody::Stopped(Stop::Completed(report)) if report.blocked))
    };
    (view.node.category == Category::Subagent
        && is_spent
        && (was_meant_to_write || was_stuck)
        && !may_have_written()
        && !said_blocked())
    .then(|| {
        let (calls, turns) = (counted(thread.tool_calls.into(), "tool call"), counted(thread.turns.into(), "turn"));
        (format!("After {calls} in {turns} it had changed nothing, and had not reported BLOCKED."), thread.total_tokens)
    })
}

fn nudges(context: &RuleContext, view: &View, _: &Thread) -> RuleResult {
    let InterruptionCounts { nudges, interrupts } = *context.interruptions.get(&view.index)?;
    let sent = [(nudges, "message"), (interrupts, "interrupt")].into_iter().filter(|&(count, _)| count > 0);
    let sent: Vec<_> = sent.map(|(count, noun)| counted(count, noun)).collect();
    Some((format!("Its caller sent it {}.", sent.join(" and ")), None))
}

fn short_polling(context: &RuleContext, view: &View, _: &Thread) -> RuleResult {
    let Settings { short_wait_ms, max_short_waits, .. } = *context.settings;
    let stops = context.subagent_stops.get(&view.index).map_or(&[][..], Vec::as_slice);
    // A wait that a subagent's result ended was no poll. The next step shows by when the wait was over.
    let is_poll = |turn: &[Step], place: usize| match turn[place] {
        Step { at, body: StepBody::Waited(Some(limit)), .. } if limit <= short_wait_ms => {
            let end = turn.get(place + 1).map_or(u64::MAX, |next| next.at).min(at.saturating_add(limit));
            stops.get(stops.partition_point(|&stop| stop <= at)).is_none_or(|&stop| stop > end)
        }
        _ => false,
    };
    let turns = view.steps.split(|step| matches!(step.body, StepBody::Stopped(_) | StepBody::Prompted(_)));
    let polls = turns.map(|turn| (0..turn.len()).filter(|&place| is_poll(turn, place)).count() as u64);
    let polls: u64 = polls.filter(|&polls| polls > max_short_waits.into()).sum();
    (polls > 0).then(|| {
        let seconds = short_wait_ms as f64 / 1000.0;
        (format!("It checked on its subagents {polls} times, with no wait or one of at most {seconds} s. Each answer costs a request."), None)
    })
}

fn cache_miss(context: &RuleContext, view: &View, _: &Thread) -> RuleResult {
    let least = context.settings.large_request_tokens;
    let usages =
        view.rounds.iter().filter_map(|round| round.usage).filter(|_| view.node.facts.metering.is_by_request());
    let misses = usages.filter(|usage| usage.input >= least && usage.cached_input == 0);
    let (count, tokens) =
        misses.fold((0, 0_u64), |(count, tokens), usage| (count + 1, tokens.saturating_add(usage.input)));
    (count > 0).then(|| {
        (
            format!("{} sent {} input tokens, none of them cached.", counted(count, "request"), grouped(tokens)),
            Some(tokens),
        )
    })
}

fn oversized_report(context: &RuleContext, view: &View, _: &Thread) -> RuleResult {
    let limit = context.settings.max_report_characters;
    let oversized = view.steps.iter().filter_map(|step| match step.body {
        StepBody::Stopped(Stop::Completed(report)) if report.characters > limit => Some(report.characters),
        _ => None,
    });
    let longest = oversized.clone().max().filter(|_| view.node.category == Category::Subagent)?;
    let saved = oversized
        .map(|characters| u64::from(characters.saturating_sub(SUMMARY_CHARACTERS.min(limit)) / CHARACTERS_PER_TOKEN));
    let saved = saved.sum();
    let message = format!(
        "It reported {} characters. Summaries would have kept an estimated {} tokens out of its caller's context, which every later request sends again.",
        grouped(longest.into()),
        grouped(saved)
    );
    Some((message, Some(saved)))
}

/// A result reaches the caller's model only through a later request, so this needs no record of its delivery.
fn unread_result(context: &RuleContext, view: &View, thread: &Thread) -> RuleResult {
    let caller = &context.forest.nodes[view.node.parent.filter(|_| view.node.category == Category::Subagent)?];
    let finished =
        view.node.facts.steps.iter().find(|step| matches!(step.body, StepBody::Stopped(Stop::Completed(_))))?.at;
    let (stopped, _) = caller.ending()?;
    let last_request = caller.facts.rounds.last().filter(|_| caller.facts.metering.is_by_request());
    // Some commands run as a subagent with no call, and show their result to the user.
    (view.node.call.is_some() && stopped.max(last_request.map_or(0, |round| round.at)) < finished).then(|| {
        ("It finished after its caller's last request, so its result was never received.".into(), thread.total_tokens)
    })
}

fn overspent(context: &RuleContext, view: &View, thread: &Thread) -> RuleResult {
    (view.node.category == Category::Subagent).then_some(())?;
    Some((crate::limits::excess(context.limits, thread)?, thread.total_tokens))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_manifest_and_the_manual_list_every_rule() {
        for (rule, ..) in super::RULES {
            assert!(include_str!("../manifest.toml").contains(&format!("{rule:?},")), "{rule}");
            assert!(include_str!("../../../docs/audit.md").contains(&format!("| `{rule}` |")), "{rule}");
        }
    }
}

//! Handles a subagent's end: sends a faulty report back once, shortens a long one, and records the final state.

use serde_json::json;
use subwarden_sdk::v0_2::{Artifact, Control, Effect, Ending, Fact, Notice, Outcome, Records, Report, Strength};

use crate::labels::says_none;
use crate::ledger::short_hash;
use crate::report::{DELTAS, FORM, MUTATION, Outline, REASON_CODES, word_count};
use crate::settings::Mode;
use crate::task::{Lifecycle, Task, TaskState};
use crate::text::list;
use crate::{Call, checkpoint};

pub fn check(call: &Call, task: &Task, report: &Report) -> Vec<Effect> {
    let Some(text) = report.text.as_deref() else { return Vec::new() };
    let (mode, outline) = (call.settings.mode, Outline::of(text));
    let can = |control| {
        let mut capabilities = call.session.client.capabilities.iter();
        mode == Mode::Enforce
            && report.pending
            && capabilities.any(|can| can.control == control && can.strength == Strength::Enforced)
    };
    let mut effects = Vec::new();
    let faults = faults(call, task, text, &outline);
    if let Some(&(rule, _)) = faults.first() {
        let problem = faults.iter().map(|(_, fault)| fault.as_str()).collect::<Vec<_>>().join(" ");
        let is_first = !report.resubmitted && !task.sent_back;
        if is_first && can(Control::ReportRework) {
            let text = format!("{problem} Send the whole report again, corrected. It is sent back only once.");
            return vec![Effect::SendBack(Notice { rule: rule.into(), text })];
        }
        effects.push(match mode {
            Mode::Warn => Effect::warn(rule, format!("The report of {} breaks its contract. {problem}", task.title())),
            _ => {
                Effect::Journal(Fact::new("report_fault", rule, &json!({ "threadId": task.child, "problem": problem })))
            }
        });
    }
    if can(Control::ReportReplacement) {
        // Shorten a report only if the full text can be saved, or the rest would be lost.
        let summary = call.session.artifacts.as_ref().filter(|_| is_long(call, text)).map(|folder| {
            let (length, name) = (text.chars().count(), artifact_name(task, text));
            format!(
                "This report of {length} characters is shortened. All of it is in {folder}/{name}\n{}",
                outline.summary(text)
            )
        });
        effects.extend(summary.map(|text| Effect::ReplaceReport(Notice { rule: "long-report".into(), text })));
    }
    effects
}

/// Returns the report's faults, each with its rule id. A task without a contract may report in any form.
fn faults(call: &Call, task: &Task, text: &str, outline: &Outline) -> Vec<(&'static str, String)> {
    let mut faults = Vec::new();
    if task.contract.is_none() {
        return faults;
    }
    let (missing, is_blocked) = (outline.missing(), outline.status == Some(TaskState::Blocked));
    if is_blocked && !missing.is_empty() {
        faults.push((
            "blocked-invalid",
            format!("A BLOCKED report needs seven fields, and this one lacks {}.", missing.join(", ")),
        ));
    }
    let (words, settings) = (word_count(text), &call.settings);
    if words > settings.max_report_words as usize || is_long(call, text) {
        let (most, characters) = (settings.max_report_words, settings.max_report_characters);
        let fault = format!(
            "A report has at most {most} words and {characters} characters, and this one has {words} and {}.",
            text.chars().count()
        );
        faults.push(("report-too-long", format!("{fault} Leave out logs and the story of the work.")));
    }
    if !is_blocked && (outline.status.is_none() || !missing.is_empty()) {
        let lacks = list(outline.status.is_none().then_some("the status").into_iter().chain(missing));
        let form = format!("A report starts with DONE, FAILED or BLOCKED and has the lines {}:", FORM.join(":, "));
        faults.push(("report-form", format!("{form}. This one lacks {lacks}.")));
    }
    if !is_blocked && !task.progress.extra_reads.is_empty() && reason_codes(text).is_empty() {
        let (paths, codes) = (list(task.progress.extra_reads.iter().map(String::as_str)), REASON_CODES.join(", "));
        faults.push((
            "reads-unexplained",
            format!("You read outside your contract: {paths}. List each under Reads: with one of {codes}."),
        ));
    }
    let (stated, deltas) = (outline.section("Delta"), outline.deltas());
    // A first report is new as a whole.
    let is_due = !is_blocked && task.turns() > 1;
    if deltas.is_empty() && stated.map_or(is_due, |text| !says_none(&text)) {
        let fault = format!("Say under Delta: what is new since your last report: {}, or none.", DELTAS.join(", "));
        faults.push(("progress-delta", fault));
    } else if deltas.contains(&MUTATION) && task.progress.has_surely_not_written() {
        faults.push(("progress-delta", format!("Delta: says {MUTATION}, and you have changed no file.")));
    }
    faults
}

fn reason_codes(text: &str) -> Vec<&'static str> {
    REASON_CODES.into_iter().filter(|code| text.contains(code)).collect()
}

fn is_long(call: &Call, text: &str) -> bool {
    text.chars().nth(call.settings.max_report_characters as usize).is_some()
}

/// The name includes a hash of the text, so that a second report of the same task does not replace the first.
fn artifact_name(task: &Task, text: &str) -> String {
    format!("{}.report-{:08x}.md", task.slug(), short_hash(text))
}

/// A BLOCKED report that lacks its required fields gives no reason to stop, so it counts as a failure.
fn verdict(outline: &Outline) -> Option<TaskState> {
    outline.status.map(|status| {
        if status == TaskState::Blocked && !outline.missing().is_empty() { TaskState::Failed } else { status }
    })
}

pub fn ended(call: &Call, outcome: &Outcome, task: &mut Task, ending: &Ending, records: &mut Records) {
    let text = if let Ending::Completed(report) = ending { report.text.as_deref() } else { None };
    if let Some(text) = text.filter(|text| is_long(call, text)) {
        let name = artifact_name(task, text);
        let fields = json!({ "threadId": task.child, "artifact": name, "characters": text.chars().count() });
        records.facts.push(Fact::new("report_saved", "long-report", &fields));
        records.artifacts.push(Artifact { name, content: text.into() });
    }
    if outcome.send_back.is_some() {
        task.sent_back = true;
        return;
    }
    // The adapter repeats an end, without its report, once it can link the subagent to its call.
    let known = task.verdict.filter(|_| task.life == Lifecycle::Ended && text.is_none());
    task.stop(Lifecycle::Ended);
    (task.seen, task.restarted_by) = (call.session.now, None);
    let outline = text.filter(|_| task.contract.is_some()).map(Outline::of);
    let stalled = task.is_stalled().then_some(TaskState::Stalled);
    task.verdict = Some(match ending {
        Ending::Failed(_) => TaskState::Failed,
        Ending::Cancelled => known.or(stalled).unwrap_or(TaskState::Failed),
        Ending::Completed(_) => known.or(outline.as_ref().and_then(verdict)).or(stalled).unwrap_or(TaskState::Done),
    });
    if let Some(outline) = &outline {
        records.artifacts.extend(checkpoint::files(call, task, Some(outline)));
    }
    if let Some(text) = text.filter(|_| !task.progress.extra_reads.is_empty()) {
        let fields =
            json!({ "threadId": task.child, "paths": task.progress.extra_reads, "reasonCodes": reason_codes(text) });
        records.facts.push(Fact::new("extra_reads", "extra-reads", &fields));
    }
}

//! Merging the effects of all policies into one outcome, and noting each for the journal.

use std::collections::BTreeMap;

use serde_json::{Map, Value};
use subwarden_world::{
    Actor, Artifact, Denial, Effect, Event, EventBody, EventKind, Explanation, NamedKind, Note, Notice, Objection,
    Outcome, Spending, Verdict,
};

use crate::text::{Author, MAX_MESSAGE_BYTES, clip, escape_control_chars, message_text};
use crate::{HOST, HookError, PolicyTrace};

/// Bytes of a report that replaces a subagent's own.
const MAX_REPORT_BYTES: usize = 32 << 10;

/// What the events of one hook call have produced so far.
#[derive(Default)]
pub struct HookResults {
    pub outcome: Outcome,
    pub notes: Vec<Note>,
    /// Each is paired with the name of its component.
    pub artifacts: Vec<(String, Artifact)>,
    /// Each is paired with the name of its component.
    pub explanations: Vec<(String, Explanation)>,
    pub errors: Vec<HookError>,
    /// The answer to `status-requested`.
    pub spending: Option<Spending>,
    /// The first warning or would-be denial. Its text is not signed.
    pub first_objection: Option<Notice>,
    /// By each policy's name. None unless tracing is on.
    pub traces: Option<BTreeMap<String, PolicyTrace>>,
}

/// How much a [`HookResults`] held at one moment.
pub(crate) struct Mark {
    notes: usize,
    artifacts: usize,
    explanations: usize,
    had_objection: bool,
}

impl HookResults {
    pub(crate) fn mark(&self) -> Mark {
        Mark {
            notes: self.notes.len(),
            artifacts: self.artifacts.len(),
            explanations: self.explanations.len(),
            had_objection: self.first_objection.is_some(),
        }
    }

    /// Drops what was added since the mark, but for errors and the note of the rewrite, which did happen.
    pub(crate) fn rewind(&mut self, mark: Mark) {
        self.notes.extract_if(mark.notes.., |note| note.verdict != Verdict::Change).for_each(drop);
        self.artifacts.truncate(mark.artifacts);
        self.explanations.truncate(mark.explanations);
        self.first_objection.take_if(|_| !mark.had_objection);
    }

    /// Adds a validated effect to the `outcome` of `event`. An effect that does not apply to the event
    /// is dropped, so that the journal never records something that did not happen.
    pub(crate) fn merge(&mut self, outcome: &mut Outcome, event: &Event, author: Author, effect: Effect) {
        let component = author.name;
        let note = |verdict, rule: &str| {
            Note::new(NamedKind(event.kind()), verdict, component, rule).with_fields(subject(event))
        };
        let signed = |text: &str| author.sign(text);
        match effect {
            Effect::Deny(denial) if event.pending_call().is_some() => {
                self.notes.push(note(Verdict::Deny, &denial.rule).with_message(&message_text(&denial.reason)));
                // Telling the model to correct a call that is denied anyway would only waste a try.
                if outcome.denial.as_ref().is_none_or(|earlier| earlier.correctable && !denial.correctable) {
                    outcome.denial = Some(sign_denial(author, denial));
                }
            }
            Effect::Halt(denial) if event.pending_call().is_some() => {
                let note = note(Verdict::Deny, &denial.rule).with_message(&message_text(&denial.reason));
                self.notes.push(note.with_fields(Map::from_iter([("halted".into(), true.into())])));
                if !std::mem::replace(&mut outcome.halt, true) {
                    outcome.denial = Some(sign_denial(author, denial));
                }
            }
            Effect::Ask(question) if event.pending_call().is_some() && outcome.question.is_none() => {
                let text = message_text(&question.text);
                self.notes.push(note(Verdict::Ask, &question.rule).with_message(&text));
                outcome.question = Some(Notice { rule: question.rule, text: signed(&text) });
            }
            Effect::WouldDeny(Objection { rule, problem, fields }) => {
                let mut fields = fields.as_deref().map(fields_of).unwrap_or_default();
                let text = message_text(&problem);
                if !text.is_empty() {
                    fields.insert("problem".into(), text.as_str().into());
                }
                self.notes.push(Note::new("would_deny", Verdict::Note, component, &rule).with_fields(fields));
                self.first_objection.get_or_insert(Notice { rule, text });
            }
            Effect::AddContext(mut context) => {
                self.notes.push(note(Verdict::Advise, &context.rule));
                context.text = signed(&escape_control_chars(&context.text));
                outcome.contexts.push(context);
            }
            Effect::Warn(Notice { rule, text }) => {
                let text = message_text(&text);
                self.notes.push(note(Verdict::Warn, &rule).with_message(&text));
                outcome.warnings.push(Notice { rule: rule.clone(), text: signed(&text) });
                self.first_objection.get_or_insert(Notice { rule, text });
            }
            Effect::RewriteInput(rewrite) if event.pending_call().is_some() && outcome.rewrite.is_none() => {
                self.notes.push(note(Verdict::Change, &rewrite.rule));
                outcome.rewrite = Some(rewrite);
            }
            Effect::SendBack(Notice { rule, text }) if event.has_pending_report() && outcome.send_back.is_none() => {
                self.notes.push(note(Verdict::Change, &rule));
                outcome.send_back = Some(Notice { rule, text: signed(&message_text(&text)) });
            }
            Effect::ReplaceReport(Notice { rule, text })
                if event.has_pending_report() && outcome.replacement.is_none() =>
            {
                self.notes.push(note(Verdict::Change, &rule));
                let mut text = signed(&escape_control_chars(&text));
                clip(&mut text, MAX_REPORT_BYTES);
                outcome.replacement = Some(Notice { rule, text });
            }
            Effect::Journal(fact) => {
                let fields = fields_of(&fact.fields);
                self.notes.push(Note::new(&fact.event, Verdict::Note, component, &fact.rule).with_fields(fields));
            }
            Effect::SaveArtifact(artifact) => self.artifacts.push((component.into(), artifact)),
            Effect::Explain(explanation) => self.explanations.push((component.into(), explanation)),
            Effect::Extension(extension) => outcome.extensions.push(extension),
            Effect::Status(spending) if self.spending.is_none() => self.spending = Some(spending),
            Effect::Status(_)
            | Effect::SetGate(_)
            | Effect::Deny(_)
            | Effect::Halt(_)
            | Effect::Ask(_)
            | Effect::RewriteInput(_)
            | Effect::SendBack(_)
            | Effect::ReplaceReport(_) => {}
        }
    }

    /// Adds an event's outcome. The messages of all events are kept, and the latest event's verdict.
    pub(crate) fn add_outcome(&mut self, mut outcome: Outcome) {
        if outcome.denial.is_some() {
            // The user will not see the question.
            self.notes.retain(|note| note.verdict != Verdict::Ask);
        }
        let earlier = std::mem::take(&mut self.outcome);
        outcome.contexts.splice(..0, earlier.contexts);
        outcome.warnings.splice(..0, earlier.warnings);
        outcome.extensions.splice(..0, earlier.extensions);
        self.outcome = outcome;
    }

    /// Denies a call that the policies had let through, unless it is denied already. Returns whether it did.
    pub fn overrule(&mut self, kind: Option<EventKind>, denial: Option<Denial>) -> bool {
        let Some(denial) = denial.filter(|_| self.outcome.denial.is_none()) else { return false };
        // The journal must not say that a subagent was started.
        self.notes.retain(|note| note.verdict == Verdict::Error);
        let event = NamedKind(kind.unwrap_or(EventKind::Spawn));
        self.notes.push(Note::new(event, Verdict::Deny, HOST, &denial.rule).with_message(&denial.reason));
        self.outcome.denial = Some(sign_denial(Author::HOST, denial));
        drop_overridden(&mut self.outcome);
        true
    }

    /// Records an error, journals it and warns the user.
    pub fn report(&mut self, error: HookError) {
        self.notes.push(error.to_note());
        self.outcome.warnings.push(error.to_warning());
        self.errors.push(error);
    }

    /// Keeps added context within what the client passes on whole.
    pub fn fit_context(&mut self, max_bytes: usize) {
        let mut room = max_bytes;
        self.outcome.contexts.retain_mut(|context| {
            clip(&mut context.text, room);
            room = room.saturating_sub(context.text.len() + 1);
            !context.text.is_empty()
        });
    }
}

/// Drops the effects that a stronger one has overridden.
pub fn drop_overridden(outcome: &mut Outcome) {
    if outcome.denial.is_some() {
        outcome.contexts.clear();
        outcome.rewrite = None;
        outcome.question = None;
    }
    if outcome.send_back.is_some() {
        outcome.replacement = None;
    }
}

/// A denial as the model and the user get it.
fn sign_denial(author: Author, denial: Denial) -> Denial {
    let signed = |text: &str| author.sign(&message_text(text));
    Denial { reason: signed(&denial.reason), user_message: denial.user_message.as_deref().map(signed), ..denial }
}

fn fields_of(json: &str) -> Map<String, Value> {
    let mut fields: Map<String, Value> = serde_json::from_str(json).unwrap_or_default();
    for value in fields.values_mut() {
        if let Value::String(text) = value {
            clip(text, MAX_MESSAGE_BYTES);
        }
    }
    fields
}

/// The journal fields that say which call and thread an entry is about.
fn subject(event: &Event) -> Map<String, Value> {
    let (task, tool) = match &event.body {
        EventBody::Spawn(spawn) => (spawn.task_name.as_deref(), None),
        EventBody::ToolRequested(call) => (None, Some(call.name.as_str())),
        _ => (None, None),
    };
    let thread = match &event.actor {
        Actor::Child(child) => Some(child.id.as_str()),
        Actor::Root | Actor::Unknown => None,
    };
    [("taskName", task), ("tool", tool), ("callId", event.pending_call()), ("threadId", thread)]
        .into_iter()
        .filter_map(|(name, value)| Some((name.to_owned(), message_text(value?).into())))
        .collect()
}

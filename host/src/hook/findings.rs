//! Merging the effects of all policies into one outcome, and noting each for the journal.

use serde_json::{Map, Value};

use crate::components::{Component, EffectKind, Fault};
use crate::storage::journal::{Note, Verdict};
use crate::text::{clip, inert};
use crate::wit::{Actor, Artifact, Denial, Effect, Event, EventBody, Explanation, Fact, NamedKind, Notice, Outcome};

/// The name under which the host itself speaks.
pub const HOST: &str = "host";

/// Effects in one answer. Each becomes a journal line.
const MAX_EFFECTS: usize = 64;

/// Bytes of a denial, a warning, or a text in a fact. A longer one is cut.
const MAX_MESSAGE_BYTES: usize = 4 << 10;

/// Bytes of a report that replaces a child's own.
const MAX_REPORT_BYTES: usize = 32 << 10;

/// Bytes of a fact's JSON.
const MAX_FACT_BYTES: usize = 64 << 10;

/// All that one hook call has come to so far, over all its events.
#[derive(Default)]
pub struct Findings {
    pub outcome: Outcome,
    pub notes: Vec<Note>,
    /// Each with its component.
    pub artifacts: Vec<(String, Artifact)>,
    /// Each with its component.
    pub explanations: Vec<(String, Explanation)>,
    pub troubles: Vec<Trouble>,
}

/// Something that did not work.
pub struct Trouble {
    pub component: String,
    pub rule: &'static str,
    pub message: String,
    /// What the component printed before it crashed. For standard error only.
    pub log: Option<String>,
}

impl Trouble {
    pub fn of_host(rule: &'static str, message: impl Into<String>) -> Self {
        Self::new(HOST, rule, message.into())
    }

    pub fn of_component(component: &Component, fault: &Fault) -> Self {
        let log = match fault {
            Fault::Sandbox(subwarden_sandbox::Error::Trap { log, .. }) => Some(inert(log)),
            _ => None,
        };
        Self { log, ..Self::new(component.name(), "component-failed", format!("{} {fault}", component.name())) }
    }

    fn new(component: &str, rule: &'static str, message: String) -> Self {
        Self { component: component.into(), rule, message: bounded(&message), log: None }
    }
}

/// Refuses a whole answer if any part of it is undeclared or malformed.
pub fn vet(component: &Component, effects: &[Effect]) -> Result<(), Fault> {
    let broken = |why: String| Err(Fault::Contract(why));
    if effects.len() > MAX_EFFECTS {
        return broken(format!("it returned more than {MAX_EFFECTS} effects"));
    }
    let is_plain = |name: &str| {
        (1..=100).contains(&name.len())
            && !name.starts_with('.')
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    for effect in effects {
        let kind = EffectKind::of(effect);
        if !component.manifest.may(kind) {
            return broken(format!("its manifest does not declare the effect {kind}"));
        }
        let well_formed = match effect {
            Effect::AddContext(context) => is_plain(&context.rule),
            Effect::Warn(notice) | Effect::SendBack(notice) | Effect::ReplaceReport(notice) => is_plain(&notice.rule),
            Effect::Deny(denial) => is_plain(&denial.rule),
            Effect::RewriteInput(rewrite) => {
                is_plain(&rewrite.rule) && serde_json::from_str::<Value>(&rewrite.input).is_ok()
            }
            Effect::SaveArtifact(artifact) => is_plain(&artifact.name),
            Effect::Journal(fact) => {
                is_plain(&fact.rule)
                    && is_plain(&fact.event)
                    && fact.fields.len() <= MAX_FACT_BYTES
                    && fields_of(fact).is_some()
            }
            Effect::SetGate(gate) => is_plain(&gate.reason),
            Effect::Explain(explanation) => is_plain(&explanation.rule),
            Effect::Extension(_) => true,
        };
        if !well_formed {
            return broken(format!("its {kind} effect is malformed"));
        }
    }
    Ok(())
}

impl Findings {
    /// Adds a vetted effect to `outcome`, the one of `event`. An effect that the event cannot take
    /// is dropped, so that nothing is journalled as done that was not.
    pub fn merge(&mut self, outcome: &mut Outcome, event: &Event, component: &str, effect: Effect) {
        let note =
            |verdict, rule: &str| Note::new(NamedKind(event.kind()), verdict, component, rule).with(subject(event));
        let signed = |text: &str| sign(component, text);
        match effect {
            Effect::Deny(denial) if event.pending_call().is_some() => {
                self.notes.push(note(Verdict::Deny, &denial.rule).saying(&bounded(&denial.reason)));
                // Telling the model to correct a call that is refused anyway would only waste a try.
                if outcome.denial.as_ref().is_none_or(|earlier| earlier.correctable && !denial.correctable) {
                    outcome.denial = Some(sign_denial(component, denial));
                }
            }
            Effect::AddContext(mut context) => {
                self.notes.push(note(Verdict::Advise, &context.rule));
                context.text = signed(&inert(&context.text));
                outcome.contexts.push(context);
            }
            Effect::Warn(Notice { rule, text }) => {
                let text = bounded(&text);
                self.notes.push(note(Verdict::Warn, &rule).saying(&text));
                outcome.warnings.push(Notice { rule, text: signed(&text) });
            }
            Effect::RewriteInput(rewrite) if event.pending_call().is_some() && outcome.rewrite.is_none() => {
                self.notes.push(note(Verdict::Change, &rewrite.rule));
                outcome.rewrite = Some(rewrite);
            }
            Effect::SendBack(Notice { rule, text }) if event.has_pending_report() && outcome.send_back.is_none() => {
                self.notes.push(note(Verdict::Change, &rule));
                outcome.send_back = Some(Notice { rule, text: signed(&bounded(&text)) });
            }
            Effect::ReplaceReport(Notice { rule, text })
                if event.has_pending_report() && outcome.replacement.is_none() =>
            {
                self.notes.push(note(Verdict::Change, &rule));
                let mut text = signed(&inert(&text));
                clip(&mut text, MAX_REPORT_BYTES);
                outcome.replacement = Some(Notice { rule, text });
            }
            Effect::Journal(fact) => {
                let fields = fields_of(&fact).unwrap_or_default();
                self.notes.push(Note::new(&fact.event, Verdict::Note, component, &fact.rule).with(fields));
            }
            Effect::SaveArtifact(artifact) => self.artifacts.push((component.into(), artifact)),
            Effect::Explain(explanation) => self.explanations.push((component.into(), explanation)),
            Effect::Extension(extension) => outcome.extensions.push(extension),
            Effect::SetGate(_)
            | Effect::Deny(_)
            | Effect::RewriteInput(_)
            | Effect::SendBack(_)
            | Effect::ReplaceReport(_) => {}
        }
    }

    /// Takes on an event's outcome. Messages add up; the verdict is the latest event's.
    pub fn absorb(&mut self, mut outcome: Outcome) {
        let earlier = std::mem::take(&mut self.outcome);
        outcome.contexts.splice(..0, earlier.contexts);
        outcome.warnings.splice(..0, earlier.warnings);
        outcome.extensions.splice(..0, earlier.extensions);
        self.outcome = outcome;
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

/// Drops what a stronger effect has made moot.
pub fn resolve(outcome: &mut Outcome) {
    if outcome.denial.is_some() {
        outcome.contexts.clear();
        outcome.rewrite = None;
    }
    if outcome.send_back.is_some() {
        outcome.replacement = None;
    }
}

/// Says whose words these are, so that no component can pose as the user or as another.
pub fn sign(component: &str, text: &str) -> String {
    if component == HOST { format!("Subwarden: {text}") } else { format!("Subwarden ({component}): {text}") }
}

/// A denial as the model and the user get it.
pub fn sign_denial(component: &str, denial: Denial) -> Denial {
    let signed = |text: &str| sign(component, &bounded(text));
    Denial { reason: signed(&denial.reason), user_message: denial.user_message.as_deref().map(signed), ..denial }
}

fn bounded(text: &str) -> String {
    let mut text = inert(text);
    clip(&mut text, MAX_MESSAGE_BYTES);
    text
}

fn fields_of(fact: &Fact) -> Option<Map<String, Value>> {
    let mut fields: Map<String, Value> = serde_json::from_str(&fact.fields).ok()?;
    for value in fields.values_mut() {
        if let Value::String(text) = value {
            clip(text, MAX_MESSAGE_BYTES);
        }
    }
    Some(fields)
}

/// What an entry is about.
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
        .filter_map(|(name, value)| Some((name.to_owned(), bounded(value?).into())))
        .collect()
}

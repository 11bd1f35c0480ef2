//! Checking a policy's answer before any of it is used.

use serde_json::{Map, Value};
use subwarden_world::{Effect, EffectKind};

use crate::{ComponentError, Declaration, TRACE_EVENT};

/// Effects in one answer. Each becomes a journal line.
const MAX_EFFECTS: usize = 64;

/// Bytes of a fact's JSON.
const MAX_FACT_BYTES: usize = 64 << 10;

/// # Errors
/// If any effect is undeclared or malformed. The whole answer is then dropped.
pub fn validate(policy: &Declaration, effects: Vec<Effect>) -> Result<Vec<Effect>, ComponentError> {
    let invalid = |why: String| Err(ComponentError::InvalidAnswer(why));
    if effects.len() > MAX_EFFECTS {
        return invalid(format!("it returned more than {MAX_EFFECTS} effects"));
    }
    for effect in &effects {
        let kind = EffectKind::of(effect);
        if !policy.may(kind) && !policy.withheld.contains(&kind) {
            return invalid(format!("its manifest does not declare the effect {kind}"));
        }
        if !is_well_formed(effect) {
            return invalid(format!("its {kind} effect is malformed"));
        }
    }
    Ok(effects)
}

fn is_well_formed(effect: &Effect) -> bool {
    match effect {
        Effect::AddContext(context) => is_plain(&context.rule),
        Effect::Warn(notice) | Effect::SendBack(notice) | Effect::ReplaceReport(notice) => is_plain(&notice.rule),
        Effect::Deny(denial) | Effect::Halt(denial) => is_plain(&denial.rule),
        Effect::Ask(question) => is_plain(&question.rule) && is_plain(&question.otherwise.rule),
        Effect::WouldDeny(objection) => is_plain(&objection.rule) && objection.fields.as_deref().is_none_or(is_object),
        Effect::RewriteInput(rewrite) => {
            is_plain(&rewrite.rule) && serde_json::from_str::<Value>(&rewrite.input).is_ok()
        }
        Effect::SaveArtifact(artifact) => is_plain(&artifact.name),
        // A policy must not be able to write its own trace.
        Effect::Journal(fact) if fact.event == TRACE_EVENT && fact.rule == TRACE_EVENT => false,
        Effect::Journal(fact) => is_plain(&fact.rule) && is_plain(&fact.event) && is_object(&fact.fields),
        Effect::SetGate(gate) => is_plain(&gate.reason) && gate.cost.is_none_or(f64::is_finite),
        Effect::Explain(explanation) => is_plain(&explanation.rule),
        Effect::Extension(_) | Effect::Status(_) => true,
    }
}

/// Whether a text is a JSON object that is small enough for the journal.
fn is_object(fields: &str) -> bool {
    fields.len() <= MAX_FACT_BYTES && serde_json::from_str::<Map<_, _>>(fields).is_ok()
}

/// Whether a name is safe as a file name and on a terminal.
fn is_plain(name: &str) -> bool {
    (1..=100).contains(&name.len())
        && !name.starts_with('.')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

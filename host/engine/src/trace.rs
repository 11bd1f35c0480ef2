//! What each policy saw and answered during one hook call, kept only on request.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use subwarden_world::{Effect, EffectKind, EventKind, NamedKind};

use crate::text::message_text;

/// The `event` and the `rule` of a trace's journal entry.
pub const TRACE_EVENT: &str = "trace";

/// Events and effects are under their names in a manifest.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PolicyTrace {
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub events: BTreeSet<String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub effects: BTreeSet<String>,
    /// The texts that it gave for the model's context.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub contexts: BTreeSet<String>,
    /// The arguments and the reports that it gave in place of others.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub rewrites: BTreeSet<String>,
}

impl PolicyTrace {
    pub(crate) fn add(&mut self, event: EventKind, effects: &[Effect]) {
        self.events.insert(NamedKind(event).to_string());
        for effect in effects {
            self.effects.insert(EffectKind::of(effect).to_string());
            let (texts, text) = match effect {
                Effect::AddContext(context) => (&mut self.contexts, &context.text),
                Effect::SendBack(notice) => (&mut self.contexts, &notice.text),
                Effect::RewriteInput(rewrite) => (&mut self.rewrites, &rewrite.input),
                Effect::ReplaceReport(notice) => (&mut self.rewrites, &notice.text),
                _ => continue,
            };
            texts.insert(message_text(text));
        }
    }
}

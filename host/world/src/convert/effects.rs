//! Effects, the gate and the outcome.

use serde_json::Value;

use crate::bindings::v0_1::effects as old;
use crate::{Effect, Fact, Gate, Objection, Outcome};

/// A 0.1 policy says that it would have denied a call with a fact of this name.
const WOULD_DENY: &str = "would_deny";

pub fn of_fact(fact: Fact) -> Effect {
    if fact.event != WOULD_DENY {
        return Effect::Journal(fact);
    }
    let fields: Value = serde_json::from_str(&fact.fields).unwrap_or_default();
    let problem = fields["problem"].as_str().unwrap_or_default().to_owned();
    Effect::WouldDeny(Objection { rule: fact.rule, problem, fields: Some(fact.fields) })
}

variant!(old::Effect => Effect {
    AddContext(context), Warn(notice), RewriteInput(rewrite), Deny(denial), SendBack(notice), ReplaceReport(notice),
    SaveArtifact(artifact), Explain(explanation), Extension(extension);
    old::Effect::Journal(fact) => of_fact(fact),
    old::Effect::SetGate(gate) => Self::SetGate(gate.into()),
});

record!(gate: old::Gate => Gate {
    mode, children, history, workflow, reason;
    ask: false,
    refused: false,
    roles: Vec::new(),
    only_roles: false,
    continues: false,
    tokens: None,
    cost: None,
});
record!(gate: Gate => old::Gate { mode, children, history, workflow, reason });

// A 0.1 adapter is never given a question or a halt. To a 0.1 policy a question is a call that may run.
record!(outcome: Outcome => old::Outcome { denial, contexts, warnings, rewrite, send_back, replacement, extensions });

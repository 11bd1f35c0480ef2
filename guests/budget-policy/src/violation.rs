//! A broken rule, and how it becomes a denial, a warning or a journal entry.

use subwarden_sdk::v0_2::{Denial, Effect, Question};

use crate::settings::Mode;

/// One way in which a call breaks a rule.
pub struct Violation {
    /// The rule's id. Users, tests and the journal rely on it, so it must not change.
    rule: &'static str,
    /// A sentence that tells the model what is wrong.
    problem: String,
    remedy: Remedy,
}

enum Remedy {
    /// The model can change its call.
    Correction(String),
    /// Only the user can allow the call.
    HowToAllow(String),
    /// The user decides. It holds the text for the client's permission prompt, if the client has one.
    Question(Option<String>),
}

impl Violation {
    /// A final violation, which the model cannot fix. `how_to_allow` is a sentence for the user.
    pub fn final_denial(rule: &'static str, problem: impl Into<String>, how_to_allow: impl Into<String>) -> Self {
        Self { rule, problem: problem.into(), remedy: Remedy::HowToAllow(how_to_allow.into()) }
    }

    /// A violation that the model can fix without the user. `correction` completes "Call again with …".
    pub fn correctable(rule: &'static str, problem: impl Into<String>, correction: impl Into<String>) -> Self {
        Self { rule, problem: problem.into(), remedy: Remedy::Correction(correction.into()) }
    }

    /// Leaves the decision to the user. Without a `prompt`, the model has to put the question.
    pub fn into_question(self, prompt: Option<String>) -> Self {
        Self { remedy: Remedy::Question(prompt), ..self }
    }

    fn prompt(&self) -> Option<&str> {
        if let Remedy::Question(prompt) = &self.remedy { prompt.as_deref() } else { None }
    }

    fn correction(&self) -> Option<&str> {
        match &self.remedy {
            Remedy::Correction(correction) => Some(correction),
            Remedy::HowToAllow(_) | Remedy::Question(_) => None,
        }
    }
}

/// Turns a call's violations into the effects that the mode asks for.
///
/// The first final violation is reported alone, because no correction would help. Otherwise all correctable ones are
/// reported together, so that the model can fix them in one attempt. The user is asked only about a call that is
/// otherwise in order.
pub fn effects(mode: Mode, violations: &[Violation]) -> Vec<Effect> {
    let first_final = violations.iter().find(|violation| violation.correction().or(violation.prompt()).is_none());
    let mut reported: Vec<_> = match first_final {
        Some(violation) => vec![violation],
        None => violations.iter().filter(|violation| violation.correction().is_some()).collect(),
    };
    if reported.is_empty() {
        reported.extend(violations.first());
    }
    let instead = |violation: &&Violation| mode.instead_of_denial("budget", violation.rule, &violation.problem);
    match reported.iter().map(instead).collect::<Option<Vec<_>>>() {
        Some(effects) => effects.into_iter().flatten().collect(),
        None => vec![match (reported[0].prompt(), denial(&reported)) {
            (Some(text), otherwise) => {
                Effect::Ask(Question { rule: otherwise.rule.clone(), text: text.into(), otherwise })
            }
            (None, denial) => Effect::Deny(denial),
        }],
    }
}

/// Builds one denial from either a single violation or several correctable ones.
pub fn denial(violations: &[&Violation]) -> Denial {
    let first = violations[0];
    let problems = violations.iter().map(|violation| violation.problem.as_str()).collect::<Vec<_>>().join(" ");
    let (reason, user_message) = match &first.remedy {
        Remedy::Correction(_) => {
            let corrections: Vec<_> = violations.iter().filter_map(|violation| violation.correction()).collect();
            (format!("{problems} You can correct this. Call again with {}.", corrections.join(", and ")), None)
        }
        Remedy::HowToAllow(how) => (
            format!("{problems} This is final: do the work yourself, and do not try again in this turn."),
            Some(format!("Denied a subagent. {how}")),
        ),
        Remedy::Question(_) => (
            "This subagent needs the user's consent. Do not try again in this turn. Ask the user, in one sentence, \
             whether you may start subagents and how many."
                .into(),
            Some("Held back a subagent until you agree. Answer yes, or put +agents in your prompt.".into()),
        ),
    };
    Denial { rule: first.rule.into(), reason, correctable: first.correction().is_some(), user_message }
}

/// Formats a count with its noun, such as "1 subagent" or "2 subagents".
pub fn subagents(count: u32) -> String {
    format!("{count} subagent{}", if count == 1 { "" } else { "s" })
}

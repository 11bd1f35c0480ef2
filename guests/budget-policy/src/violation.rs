//! A broken rule, and how it becomes a denial, a warning or a journal entry.

use subwarden_sdk::v0_2::{Denial, Effect};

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

    fn correction(&self) -> Option<&str> {
        match &self.remedy {
            Remedy::Correction(correction) => Some(correction),
            Remedy::HowToAllow(_) => None,
        }
    }
}

/// Turns a call's violations into the effects that the mode asks for.
///
/// The first final violation is reported alone, because no correction would help. Otherwise all violations are
/// reported together, so that the model can fix them in one attempt.
pub fn effects(mode: Mode, violations: &[Violation]) -> Vec<Effect> {
    let first_final = violations.iter().find(|violation| violation.correction().is_none());
    let reported = first_final.map_or(violations, std::slice::from_ref);
    let instead = |violation: &Violation| mode.instead_of_denial("budget", violation.rule, &violation.problem);
    match reported.iter().map(instead).collect::<Option<Vec<_>>>() {
        Some(effects) => effects.into_iter().flatten().collect(),
        None => denial(reported).map(Effect::Deny).into_iter().collect(),
    }
}

/// Builds one denial from either a single final violation or several correctable ones.
fn denial(violations: &[Violation]) -> Option<Denial> {
    let first = violations.first()?;
    let problems = violations.iter().map(|violation| violation.problem.as_str()).collect::<Vec<_>>().join(" ");
    let (next_step, user_message) = match &first.remedy {
        Remedy::Correction(_) => {
            let corrections = violations.iter().filter_map(Violation::correction).collect::<Vec<_>>().join(", and ");
            (format!("You can correct this, and it has cost nothing. Call again with {corrections}."), None)
        }
        Remedy::HowToAllow(how) => (
            "This is final: do the work yourself, and do not try again in this turn.".to_owned(),
            Some(format!("Denied a subagent. {how}")),
        ),
    };
    Some(Denial {
        rule: first.rule.into(),
        reason: format!("{problems} {next_step}"),
        correctable: first.correction().is_some(),
        user_message,
    })
}

/// Formats a count with its noun, such as "1 subagent" or "2 subagents".
pub fn subagents(count: u32) -> String {
    format!("{count} subagent{}", if count == 1 { "" } else { "s" })
}

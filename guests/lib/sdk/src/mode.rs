//! How strongly a policy objects to a call that breaks one of its rules.

use super::Effect;

/// A policy's `mode` setting.
#[derive(Clone, Copy, PartialEq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Enforce,
    Warn,
    Observe,
}

impl Mode {
    /// What takes the place of a denial, if the mode allows none. `section` is that of the policy's settings.
    pub fn instead_of_denial(self, section: &str, rule: &str, problem: &str) -> Option<Vec<Effect>> {
        match self {
            Self::Enforce => None,
            Self::Warn => Some(vec![
                Effect::warn(rule, format!("{problem} The call goes ahead, because {section}.mode is \"warn\".")),
                Effect::instruct(rule, format!("{problem} This call goes ahead; do not make another like it.")),
            ]),
            Self::Observe => Some(vec![Effect::would_deny(rule, problem)]),
        }
    }
}

//! The calls that the host itself denies, because a fault kept them from being checked or counted.

use crate::components::Component;
use crate::config::Config;
use crate::wit::{Denial, Event, EventBody, EventKind};

const ON_ERROR: &str = "on-error";
const NOT_COUNTED: &str = "not-counted";

const FINAL: &str = "This is final: do the work yourself, and do not try again in this turn.";

/// What a call would start.
#[derive(Clone, Copy, Default)]
pub struct Stakes {
    is_spawn: bool,
    /// It sets a subagent to work that the budget would have to count.
    is_counted: bool,
}

impl Stakes {
    pub fn of(event: &Event, config: &Config) -> Self {
        let counts = |role: Option<&String>| !role.is_some_and(|role| config.exempts(role));
        match &event.body {
            EventBody::Spawn(spawn) => Self { is_spawn: true, is_counted: counts(spawn.role.as_ref()) },
            EventBody::Message(message) => {
                let mut restarted = message.recipients.iter().filter(|recipient| recipient.restarts);
                let is_counted = restarted.any(|to| counts(to.child.as_ref().and_then(|child| child.role.as_ref())));
                Self { is_spawn: false, is_counted }
            }
            _ => Self::default(),
        }
    }

    /// For a payload of which only the kind is known.
    pub fn of_kind(kind: Option<EventKind>) -> Self {
        let is_spawn = kind == Some(EventKind::Spawn);
        Self { is_spawn, is_counted: is_spawn }
    }

    /// The denial of a call that these policies could not judge or record. None lets it pass.
    pub fn denial<'c>(self, config: &Config, failed: impl IntoIterator<Item = &'c Component>) -> Option<Denial> {
        let mut failed = failed.into_iter().peekable();
        let (rule, reason, user_message) = if self.is_spawn && config.fails_closed() && failed.peek().is_some() {
            (ON_ERROR, "checked", "Stopped a subagent that could not be checked, because on_error is \"deny\".")
        } else if self.is_counted && failed.any(|policy| config.enforces_budget(policy)) {
            (NOT_COUNTED, "counted", "Stopped a subagent that could not be counted against the turn's budget.")
        } else {
            return None;
        };
        Some(Denial {
            rule: rule.into(),
            reason: format!("This call could not be {reason}, so it is refused. {FINAL}"),
            correctable: false,
            user_message: Some(user_message.into()),
        })
    }
}

/// Whether a denial is for a fault, and no policy's verdict.
pub fn is_for_a_fault(denial: &Denial) -> bool {
    [ON_ERROR, NOT_COUNTED].contains(&denial.rule.as_str())
}

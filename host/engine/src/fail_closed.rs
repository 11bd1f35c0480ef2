//! The calls that the host itself denies, because a failure kept them from being checked or counted.

use subwarden_world::{Denial, Event, EventBody, EventKind};

const ON_ERROR: &str = "on-error";
const NOT_COUNTED: &str = "not-counted";

const FINAL: &str = "This is final: do the work yourself, and do not try again in this turn.";

/// The settings that say which calls may pass when a policy fails.
#[derive(Clone, Copy, Default)]
pub struct FailureRules<'a> {
    /// A spawn is denied when any policy could not check it.
    pub deny_unchecked: bool,
    /// A component that should check calls could not be loaded.
    pub lacks_policy: bool,
    /// The name of the policy that keeps the budget, if it is set to enforce it.
    pub budget_policy: Option<&'a str>,
    /// Roles that the budget does not count.
    pub exempt_roles: &'a [String],
}

/// What a call would start if it passed.
#[derive(Clone, Copy, Default)]
pub struct PendingWork {
    is_spawn: bool,
    /// The call starts or restarts a subagent that the budget has to count.
    is_counted: bool,
}

impl PendingWork {
    pub fn of(event: &Event, rules: &FailureRules) -> Self {
        let is_exempt = |role: &String| rules.exempt_roles.iter().any(|other| other.eq_ignore_ascii_case(role.trim()));
        let counts = |role: Option<&String>| !role.is_some_and(is_exempt);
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

    /// The denial of a call that these policies could not check or record. None lets it pass.
    pub fn denial<'c>(self, rules: &FailureRules, failed: impl IntoIterator<Item = &'c str>) -> Option<Denial> {
        let mut failed = failed.into_iter().peekable();
        let is_unchecked = rules.lacks_policy || failed.peek().is_some();
        let (rule, reason, user_message) = if self.is_spawn && rules.deny_unchecked && is_unchecked {
            (ON_ERROR, "checked", "Denied a subagent that could not be checked, because on_error is \"deny\".")
        } else if self.is_counted && failed.any(|policy| rules.budget_policy == Some(policy)) {
            (NOT_COUNTED, "counted", "Denied a subagent that could not be counted against the turn's budget.")
        } else {
            return None;
        };
        Some(Denial {
            rule: rule.into(),
            reason: format!("This call could not be {reason}, so it is denied. {FINAL}"),
            correctable: false,
            user_message: Some(user_message.into()),
        })
    }
}

/// Whether the host denied a call because of a failure. Any other denial is a policy's decision.
pub fn is_caused_by_failure(denial: &Denial) -> bool {
    [ON_ERROR, NOT_COUNTED].contains(&denial.rule.as_str())
}

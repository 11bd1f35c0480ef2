//! The ways in which a component or a hook call can fail.

use subwarden_world::{Failure, Note, Notice, StateError, Verdict};

use crate::HOST;
use crate::text::{Author, escape_control_chars, escape_line, message_text};

/// Why a component gave no answer. Each message continues a sentence that starts with the component's name.
#[derive(Debug, Clone, thiserror::Error)]
pub enum ComponentError {
    #[error("{message}")]
    Sandbox { cause: SandboxCause, message: String },
    /// The component itself returned an error.
    #[error("{}", match .0 {
        Failure::BadInput(why) => format!("refused its input: {why}"),
        Failure::BadSettings(why) => format!("refused its settings: {why}"),
        Failure::BadState(_) => "could not read its stored state".to_owned(),
        Failure::Other(why) => format!("failed: {why}"),
    })]
    Reported(Failure),
    #[error("keeps passing its deadline, and is left out for the rest of this turn")]
    RepeatedTimeouts,
    #[error("broke its contract: {0}")]
    InvalidAnswer(String),
}

/// Why the sandbox stopped a component, or could not run it.
#[derive(Debug, Clone, PartialEq)]
pub enum SandboxCause {
    /// The component passed its own deadline.
    Timeout,
    /// The machine lacked memory, threads or the like. The component did nothing wrong.
    System,
    /// The component crashed after printing this.
    Crash(String),
    Other,
}

impl ComponentError {
    pub fn is_bad_state(&self) -> bool {
        matches!(self, Self::Reported(Failure::BadState(_)))
    }

    pub fn is_timeout(&self) -> bool {
        matches!(self, Self::Sandbox { cause: SandboxCause::Timeout, .. })
    }

    pub fn is_system_failure(&self) -> bool {
        matches!(self, Self::Sandbox { cause: SandboxCause::System, .. })
    }

    /// The message for a command's error. A mistake in the user's input or settings does not name the component.
    pub fn for_user(&self, component: &str) -> String {
        match self {
            Self::Reported(Failure::BadInput(why) | Failure::BadSettings(why)) => why.clone(),
            error => format!("{component} {error}"),
        }
    }
}

impl From<StateError> for ComponentError {
    fn from(error: StateError) -> Self {
        Self::InvalidAnswer(error.to_string())
    }
}

/// Something that did not work during a hook call.
#[derive(Debug)]
pub struct HookError {
    pub component: String,
    pub rule: &'static str,
    pub message: String,
    /// Present if a component failed.
    pub cause: Option<ComponentError>,
}

impl HookError {
    pub fn of_host(rule: &'static str, message: impl AsRef<str>) -> Self {
        Self { component: HOST.into(), rule, message: message_text(message.as_ref()), cause: None }
    }

    pub fn of_component(component: &str, error: ComponentError) -> Self {
        // The error may hold the component's own words, which must not start a line.
        let message = message_text(&escape_line(&format!("{component} {error}")));
        Self { component: component.into(), rule: "component-failed", message, cause: Some(error) }
    }

    /// What the component printed before it crashed. It may quote a prompt, so it is for standard error only.
    pub fn crash_log(&self) -> Option<String> {
        match &self.cause {
            Some(ComponentError::Sandbox { cause: SandboxCause::Crash(log), .. }) => Some(escape_control_chars(log)),
            _ => None,
        }
    }

    pub fn to_note(&self) -> Note {
        Note::new("error", Verdict::Error, &self.component, self.rule).with_message(&self.message)
    }

    pub fn to_warning(&self) -> Notice {
        Notice { rule: self.rule.into(), text: Author::HOST.sign(&self.message) }
    }
}

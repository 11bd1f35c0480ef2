//! The rules, and the findings that a check reports.

use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    /// The version that the project was compared with.
    pub policy_version: String,
    pub findings: Vec<Finding>,
    pub problems: Vec<Problem>,
    pub files_checked: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub rule: &'static str,
    pub severity: Severity,
    pub path: String,
    pub line: Option<u32>,
    /// The start and the exclusive end of the finding in `source_line`, in characters counted from 1.
    pub columns: Option<(u32, u32)>,
    pub source_line: Option<String>,
    pub message: String,
    pub suggestion: Option<String>,
}

/// Why a file could not be checked or changed.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub path: String,
    pub cause: String,
}

impl Problem {
    pub(crate) fn new(path: &str, cause: impl fmt::Display) -> Self {
        Self { path: path.into(), cause: cause.to_string() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}", self.path, self.cause)
    }
}

#[derive(Clone, Copy)]
pub struct Rule {
    id: &'static str,
    severity: Severity,
    description: &'static str,
}

impl Rule {
    pub fn finding(self, path: &str, message: impl Into<String>, suggestion: impl Into<String>) -> Finding {
        Finding {
            rule: self.id,
            severity: self.severity,
            path: path.into(),
            line: None,
            columns: None,
            source_line: None,
            message: message.into(),
            suggestion: Some(suggestion.into()),
        }
    }
}

macro_rules! rules {
    ($($name:ident = $id:literal, $severity:ident, $description:literal;)*) => {
        $(pub const $name: Rule = Rule { id: $id, severity: Severity::$severity, description: $description };)*

        /// Every rule's id, with a one-line description.
        pub fn rules() -> Vec<(&'static str, &'static str)> {
            vec![$(($name.id, $name.description)),*]
        }
    };
}

rules! {
    LEGACY_LIBERAL = "legacy-liberal-delegation", Error, "A rule encourages liberal use of subagents";
    LEGACY_DEFAULT = "legacy-default-delegation", Error, "A rule makes delegation the default";
    LEGACY_AUTOMATIC = "legacy-automatic-delegation", Error, "A rule starts subagents without the user's request";
    LEGACY_SAVINGS = "legacy-token-savings", Error, "A rule claims that subagents save tokens";
    LEGACY_ORDER = "legacy-standing-order", Warning, "A rule orders a subagent that the gate will deny";
    POLICY_MISSING = "policy-missing", Warning, "An instruction file does not contain the delegation policy";
    POLICY_INCOMPLETE = "policy-incomplete", Error, "A file of the adopted policy is missing or unmanaged";
    BLOCK_OUTDATED = "block-outdated", Error, "A managed block contains another version of the policy";
    BLOCK_EDITED = "block-edited", Error, "A managed block was edited after it was written";
    BLOCK_ORPHANED = "block-orphaned", Error, "A managed block contains a file that the policy no longer has";
    ROLE_MISSING = "role-missing", Error, "A role has no file for a client";
    ROLE_STALE = "role-stale", Error, "A generated role file no longer matches its role";
    ROLE_EDITED = "role-edited", Error, "A generated role file was edited after it was written";
    ROLE_ORPHANED = "role-orphaned", Error, "A generated role file belongs to a role that was removed";
    ROLE_FOREIGN = "role-foreign", Error, "A role's file exists but was not generated";
    ROLE_UNKNOWN_MODEL = "role-unknown-model", Error, "A role pins a model that the client does not have";
    ROLE_PIN_UNCHECKED = "role-pin-unchecked", Warning, "A role pins a model, but there is no list of models to check it against";
}

//! Builds the template for a new contract.

use crate::contract::source::key;
use crate::contract::{Field, Phase, render};

/// Returns the name of a task's file under `.subwarden/contracts`, or `None` if `name` has no letter or digit.
pub fn file_name(name: &str) -> Option<String> {
    Some(key(name)).filter(|key| !key.is_empty()).map(|key| format!("{key}.md"))
}

/// Returns a template, which does not pass `check` until every `<placeholder>` is replaced.
pub fn scaffold(name: &str, phase: Phase) -> String {
    let (own, in_scope, must_not, exit, budget) = match phase {
        Phase::Discovery => (
            "none",
            "<the questions to answer>",
            "change any file, or write the next task",
            "<the facts that the report must hold>",
            "reads=20, turns=1",
        ),
        Phase::Implementation => (
            "<files, folders or globs that only this subagent writes>",
            "<the changes to make>",
            "<paths not to touch; refactorings and fallbacks not to add>",
            "<a `command` that must pass>",
            "calls_before_write=8, extra_reads=2",
        ),
        Phase::Validation => (
            "none",
            "<the tests and linters to run>",
            "change any file, or fix what fails",
            "<each `command` whose result is to be reported>",
            "extra_reads=2",
        ),
    };
    let fields = render([
        (Field::Phase, phase.name()),
        (Field::Goal, "<one sentence that can be checked>"),
        (Field::Own, own),
        (Field::MayRead, "<files, folders or globs that it needs>"),
        (Field::Reference, "<files to follow and not to change, or none>"),
        (Field::InScope, in_scope),
        (Field::OutOfScope, "<nearby work that it might be tempted to do>"),
        (Field::MustPreserve, "<behaviour and interfaces that stay as they are, or none>"),
        (Field::MustNot, must_not),
        (Field::Exit, exit),
        (Field::Blocked, "<the missing facts for which it may stop>"),
    ]);
    let name = key(name);
    format!(
        "<!-- Binds to the subagent whose task is named {name}. For other budgets, add a line like BUDGET: {budget} -->\n{fields}"
    )
}

//! The parser that decides whether a prompt opts in to subagents.

#![no_main]

#[path = "../../guests/lib/language/tests/prompts/invariants.rs"]
mod invariants;

libfuzzer_sys::fuzz_target!(|prompt: &str| invariants::check(prompt));

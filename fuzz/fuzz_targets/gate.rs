//! The parser that decides whether a prompt opts in to subagents.

#![no_main]

#[path = "../../guests/prompt-router/src/gate/mod.rs"]
mod gate;
#[path = "../../guests/prompt-router/src/gate/invariants.rs"]
mod invariants;

libfuzzer_sys::fuzz_target!(|prompt: &str| invariants::check(prompt));

//! The reader of Copilot's `events.jsonl`.

#![no_main]
#![allow(dead_code, reason = "only the log reader is called")]

#[path = "../../guests/adapters/copilot/src/commands.rs"]
mod commands;
#[path = "../../guests/adapters/copilot/src/log/mod.rs"]
mod log;
#[path = "../../guests/adapters/copilot/src/prompts.rs"]
mod prompts;

use subwarden_log_invariants::check;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check::<log::Events>("events.jsonl", bytes));

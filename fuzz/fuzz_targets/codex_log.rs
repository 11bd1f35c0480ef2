//! The reader of Codex's rollouts.

#![no_main]
#![allow(dead_code, reason = "only the log reader is called")]

#[path = "../../guests/adapters/codex/src/log/mod.rs"]
mod log;
#[path = "../../guests/adapters/codex/src/rollout.rs"]
mod rollout;
#[path = "../../guests/adapters/codex/src/tools.rs"]
mod tools;

use subwarden_log_invariants::check;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check::<log::Rollout>("rollout-a.jsonl", bytes));

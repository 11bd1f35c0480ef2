//! The reader of Gemini CLI's chat logs.

#![no_main]
#![allow(dead_code, reason = "only the log reader is called")]

#[path = "../../guests/adapters/gemini-cli/src/files.rs"]
mod files;
#[path = "../../guests/adapters/gemini-cli/src/log.rs"]
mod log;
#[path = "../../guests/adapters/gemini-cli/src/prompts.rs"]
mod prompts;
#[path = "../../guests/adapters/gemini-cli/src/roles.rs"]
mod roles;
#[path = "../../guests/adapters/gemini-cli/src/tools.rs"]
mod tools;

use subwarden_log_invariants::check;

/// `roles` implements a trait for the adapter's own type.
struct GeminiCli;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check::<log::Chat>("session.jsonl", bytes));

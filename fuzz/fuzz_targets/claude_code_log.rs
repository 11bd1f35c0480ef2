//! The reader of Claude Code's session files, and of its children's meta files.

#![no_main]
#![allow(dead_code, reason = "only the log reader is called")]

#[path = "../../guests/adapters/claude-code/src/answers.rs"]
mod answers;
#[path = "../../guests/adapters/claude-code/src/commands.rs"]
mod commands;
#[path = "../../guests/adapters/claude-code/src/files.rs"]
mod files;
#[path = "../../guests/adapters/claude-code/src/log/mod.rs"]
mod log;
#[path = "../../guests/adapters/claude-code/src/prompts.rs"]
mod prompts;
#[path = "../../guests/adapters/claude-code/src/tools.rs"]
mod tools;

use subwarden_log_invariants::check;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check::<log::SessionFile>(if bytes.contains(&b'\n') { "a.jsonl" } else { "agent-a.meta.json" }, bytes);
});

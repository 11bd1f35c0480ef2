//! Any instruction file, through the editor of managed blocks in `rule-drift`.

#![no_main]
#![allow(dead_code, reason = "the modules serve a whole component")]

#[path = "../../guests/rule-drift/src/block.rs"]
mod block;
#[path = "../../guests/rule-drift/src/digest.rs"]
mod digest;
#[path = "../../guests/rule-drift/src/editor.rs"]
mod editor;
#[path = "../../guests/rule-drift/src/endings.rs"]
mod endings;
#[path = "../../guests/rule-drift/src/format.rs"]
mod format;
#[path = "../../guests/rule-drift/src/tests/block_invariants.rs"]
mod invariants;
#[path = "../../guests/rule-drift/src/markdown.rs"]
mod markdown;

libfuzzer_sys::fuzz_target!(|text: &str| invariants::check(text));

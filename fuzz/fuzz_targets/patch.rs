//! The files that an `apply_patch` text changes.

#![no_main]

#[path = "../../guests/lib/sdk/tests/patch/invariants.rs"]
mod invariants;

libfuzzer_sys::fuzz_target!(|text: &str| invariants::check(text));

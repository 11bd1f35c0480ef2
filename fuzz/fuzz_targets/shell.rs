//! Any command line, through the classifier of `task-contract` and the parser under it.

#![no_main]
#![allow(dead_code, reason = "the modules serve a whole component")]

#[path = "../../guests/task-contract/src/activity.rs"]
mod activity;
#[path = "../../guests/task-contract/src/tests/shell_invariants.rs"]
mod invariants;
#[path = "../../guests/task-contract/src/paths.rs"]
mod paths;
#[path = "../../guests/task-contract/src/region.rs"]
mod region;
#[path = "../../guests/task-contract/src/shell/mod.rs"]
mod shell;

/// The component's stack in its own memory, where the parser's large frames go. Overflowing it traps.
const STACK_BYTES: usize = 1 << 20;

libfuzzer_sys::fuzz_target!(|line: &str| {
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || invariants::check(line)).unwrap();
    });
});

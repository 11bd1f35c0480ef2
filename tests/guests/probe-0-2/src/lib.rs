//! A component that exports worlds of WIT 0.2. It has no manifest: each test appends one, which decides
//! whether it serves as a policy, an adapter or a classifier.

pub mod adapter;
#[cfg(target_family = "wasm")]
mod audit;
pub mod policy;

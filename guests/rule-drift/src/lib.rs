//! Finds stale delegation rules and role files, and plans their repair. It never writes a file.

mod block;
mod canon;
mod check;
pub mod component;
mod digest;
mod editor;
mod endings;
mod format;
mod inventory;
mod legacy;
mod markdown;
mod plan;
mod project;
mod publish;
mod references;
mod report;
pub mod roles;
mod source;
mod sync;
mod targets;
#[cfg(test)]
mod tests;
mod wording;

pub use canon::Canon;
pub use check::{check, quick_check};
pub use inventory::{Class, Instruction, inventory};
pub use plan::{Edit, Plan};
pub use project::Project;
pub use publish::publish;
pub use report::{Finding, Problem, Report, Severity, Status, rules};
pub use sync::sync;

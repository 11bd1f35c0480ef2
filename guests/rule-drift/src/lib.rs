//! Finds stale delegation rules and role files, and plans their repair. It never writes a file.

mod block;
mod bundle;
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
mod roles;
mod source;
mod sync;
mod targets;
#[cfg(test)]
mod tests;
mod wording;

use bundle::PolicyBundle;
use check::{check, quick_check};
use inventory::{Instruction, inventory};
use plan::{Edit, Plan};
use project::Project;
use publish::publish;
use report::{Finding, Problem, Report, Severity, rules};
use sync::sync;

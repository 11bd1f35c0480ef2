//! The parts of `subwarden contract` and `subwarden status` that this component implements.

mod check;
mod repair;
mod scaffold;
mod standings;

pub use check::{Finding, Severity, check};
pub use repair::repair;
pub use scaffold::{file_name, scaffold};
pub use standings::{Standing, standings};

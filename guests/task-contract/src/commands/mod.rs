//! What `subwarden contract` and `subwarden status` ask of this component.

mod check;
mod repair;
mod scaffold;
mod standings;

pub use check::{Finding, Severity, check};
pub use repair::repair;
pub use scaffold::{file_name, scaffold};
pub use standings::{Standing, standings};

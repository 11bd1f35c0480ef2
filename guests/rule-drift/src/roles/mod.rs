//! Reads the project's roles file, and checks the client files that are generated from it.

mod definition;
mod files;
#[cfg(test)]
mod tests;

pub use definition::{Permissions, parse};
pub use files::{Rendered, check_pin, plan};

/// Where a project keeps its roles.
pub const PATH: &str = ".subwarden/roles.yaml";

/// The roles that a project starts with.
pub const STARTER: &str = include_str!("../../policy/roles.yaml");

//! Reads the project's roles file, and checks the client files that are generated from it.

mod definition;
mod files;
#[cfg(test)]
mod tests;

use subwarden_sdk::v0_2::rules::Owner;

pub use definition::{Permissions, parse};
pub use files::{Rendered, check_pin, plan};

/// Where a project keeps its roles.
pub const PATH: &str = ".subwarden/roles.yaml";

/// The roles that a project starts with.
pub const STARTER: &str = include_str!("../../policy/roles.yaml");

/// A list of roles, and the command that syncs it.
#[derive(Clone, Copy)]
pub struct Book {
    pub path: &'static str,
    sync: &'static str,
}

impl Book {
    pub fn of(owner: Owner) -> Self {
        match owner {
            Owner::Project => Self { path: PATH, sync: "subwarden roles sync" },
            Owner::User => Self { path: "roles.yaml", sync: "subwarden roles sync --user" },
        }
    }
}

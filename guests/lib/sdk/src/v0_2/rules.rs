//! What a rule checker implements. It has no state, so its trait is the generated one.

pub use super::bindings::rule_checker::exports::subwarden::plugin0_2_0::rules::{
    Checked, ClientFiles, Guest as RuleChecker, Instruction, Listing, Owner, Pin, RoleBook,
};
pub use crate::rules::{Edit, Finding, Problem, Review};

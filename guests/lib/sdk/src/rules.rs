//! What a rule checker implements. It has no state, so its trait is the generated one.

pub use crate::bindings::rule_checker::exports::subwarden::plugin::rules::{
    Checked, Guest as RuleChecker, Instruction, Listing, Pin, RoleBook,
};
pub use crate::bindings::rule_checker::subwarden::plugin::plans::{Edit, Finding, Problem, Review};

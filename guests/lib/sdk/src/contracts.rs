//! What a policy implements to serve the commands `contract` and `status`.

pub use crate::bindings::contract_keeper::exports::subwarden::plugin::contracts::{
    Draft, Guest as ContractKeeper, Standing,
};

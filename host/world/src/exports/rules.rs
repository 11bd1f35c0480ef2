//! The `rule-checker` world.

use wasmtime::component::Instance;
use wasmtime::{AsContextMut, Store};

use super::Versioned::{self, V0_1, V0_2};
use super::{Fallible, is_0_2};
use crate::bindings::{v0_1, v0_2};
use crate::convert::each;
use crate::versions::World;
use crate::{Checked, Environment, Instruction, Listing, Owner, Pin, Problem, Review, RoleBook, RoleFile};

pub struct RuleChecker(Versioned<v0_1::rules::Guest, v0_2::rules::Guest>);

impl RuleChecker {
    pub fn bind<T>(store: &mut Store<T>, instance: &Instance) -> wasmtime::Result<Self> {
        Ok(Self(match is_0_2(World::RuleChecker, store, instance) {
            true => V0_2(load!(v0_2::rules, store, instance)?),
            false => V0_1(load!(v0_1::rules, store, instance)?),
        }))
    }

    pub fn describe(&self, store: impl AsContextMut) -> wasmtime::Result<Vec<(String, String)>> {
        match &self.0 {
            V0_2(rules) => rules.call_describe(store),
            V0_1(rules) => rules.call_describe(store),
        }
    }

    pub fn check(&self, store: impl AsContextMut, listing: Listing, environment: &Environment) -> Fallible<Checked> {
        match &self.0 {
            V0_2(rules) => rules.call_check(store, &listing, environment),
            V0_1(rules) => Ok(rules.call_check(store, &listing.into(), environment)?.map(Into::into)),
        }
    }

    pub fn sync(&self, store: impl AsContextMut, listing: Listing, environment: &Environment) -> Fallible<Review> {
        match &self.0 {
            V0_2(rules) => rules.call_sync(store, &listing, environment),
            V0_1(rules) => rules.call_sync(store, &listing.into(), environment),
        }
    }

    pub fn inventory(
        &self,
        store: impl AsContextMut,
        listing: Listing,
    ) -> wasmtime::Result<(Vec<Instruction>, Vec<Problem>)> {
        match &self.0 {
            V0_2(rules) => rules.call_inventory(store, &listing),
            V0_1(rules) => rules.call_inventory(store, &listing.into()).map(|(found, unread)| (each(found), unread)),
        }
    }

    pub fn publish(&self, store: impl AsContextMut, version: &str, environment: &Environment) -> Fallible<Review> {
        match &self.0 {
            V0_2(rules) => rules.call_publish(store, version, environment),
            V0_1(rules) => rules.call_publish(store, version, environment),
        }
    }

    pub fn read_roles(
        &self,
        store: impl AsContextMut,
        owner: Owner,
        clients: &[String],
    ) -> wasmtime::Result<Result<RoleBook, Problem>> {
        match &self.0 {
            V0_2(rules) => rules.call_read_roles(store, owner, clients),
            V0_1(rules) => Ok(rules.call_read_roles(store, clients)?.map(Into::into)),
        }
    }

    pub fn review_roles(
        &self,
        store: impl AsContextMut,
        owner: Owner,
        rendered: &[RoleFile],
        existing: &[(String, Vec<u8>)],
        pins: Vec<Pin>,
        environment: &Environment,
    ) -> Fallible<Review> {
        match &self.0 {
            V0_2(rules) => rules.call_review_roles(store, owner, rendered, existing, &pins, environment),
            V0_1(rules) => rules.call_review_roles(store, rendered, existing, &each(pins), environment),
        }
    }
}

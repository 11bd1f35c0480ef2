//! The `log-reader` and `classifier` worlds.

use wasmtime::component::Instance;
use wasmtime::{AsContextMut, Store};

use super::Versioned::{self, V0_1, V0_2};
use super::{Fallible, is_0_2};
use crate::bindings::{v0_1, v0_2};
use crate::convert::each;
use crate::versions::World;
use crate::{Cell, Circumstances, Environment, FileFacts, Log, Script, Selection};

pub struct LogReader(Versioned<v0_1::logs::Guest, v0_2::logs::Guest>);

impl LogReader {
    pub fn bind<T>(store: &mut Store<T>, instance: &Instance) -> wasmtime::Result<Self> {
        Ok(Self(match is_0_2(World::LogReader, store, instance) {
            true => V0_2(load!(v0_2::logs, store, instance)?),
            false => V0_1(load!(v0_1::logs, store, instance)?),
        }))
    }

    pub fn recognise(&self, store: impl AsContextMut, path: &str, head: &[u8]) -> wasmtime::Result<bool> {
        match &self.0 {
            V0_2(logs) => logs.call_recognise(store, path, head),
            V0_1(logs) => logs.call_recognise(store, file_name(path), head),
        }
    }

    pub fn begin(&self, store: impl AsContextMut, path: &str, replay: bool) -> wasmtime::Result<()> {
        match &self.0 {
            V0_2(logs) => logs.call_begin(store, path, replay),
            V0_1(logs) => logs.call_begin(store, file_name(path), replay),
        }
    }

    pub fn feed(&self, store: impl AsContextMut, bytes: &[u8]) -> wasmtime::Result<()> {
        match &self.0 {
            V0_2(logs) => logs.call_feed(store, bytes),
            V0_1(logs) => logs.call_feed(store, bytes),
        }
    }

    pub fn feed_rows(&self, store: impl AsContextMut, table: &str, rows: &[Vec<Cell>]) -> wasmtime::Result<()> {
        match &self.0 {
            V0_2(logs) => logs.call_feed_rows(store, table, rows),
            V0_1(_) => wasmtime::bail!("a reader of WIT 0.1 cannot take rows"),
        }
    }

    pub fn finish(&self, store: impl AsContextMut) -> Fallible<FileFacts> {
        match &self.0 {
            V0_2(logs) => logs.call_finish(store),
            V0_1(logs) => Ok(logs.call_finish(store)?.map(Into::into)),
        }
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

pub struct Classifier(Versioned<v0_1::audit::Guest, v0_2::audit::Guest>);

impl Classifier {
    pub fn bind<T>(store: &mut Store<T>, instance: &Instance) -> wasmtime::Result<Self> {
        Ok(Self(match is_0_2(World::Classifier, store, instance) {
            true => V0_2(load!(v0_2::audit, store, instance)?),
            false => V0_1(load!(v0_1::audit, store, instance)?),
        }))
    }

    pub fn add(&self, store: impl AsContextMut, logs: Vec<Log>) -> wasmtime::Result<()> {
        match &self.0 {
            V0_2(audit) => audit.call_add(store, &logs),
            V0_1(audit) => audit.call_add(store, &each(logs)),
        }
    }

    pub fn report(
        &self,
        store: impl AsContextMut,
        selection: Selection,
        known: Circumstances,
        environment: &Environment,
    ) -> Fallible<String> {
        match &self.0 {
            V0_2(audit) => audit.call_report(store, &selection, &known, environment),
            V0_1(audit) => audit.call_report(store, &selection.into(), &known.into(), environment),
        }
    }

    pub fn more(&self, store: impl AsContextMut) -> Fallible<Option<String>> {
        match &self.0 {
            V0_2(audit) => audit.call_more(store),
            V0_1(_) => Ok(Ok(None)),
        }
    }

    pub fn scripts(&self, store: impl AsContextMut, selection: Selection) -> Fallible<Vec<Script>> {
        match &self.0 {
            V0_2(audit) => audit.call_scripts(store, &selection),
            V0_1(audit) => Ok(audit.call_scripts(store, &selection.into())?.map(each)),
        }
    }
}

//! Loads WebAssembly components and confines them. This crate is all that stands between a
//! component and the machine, and it knows nothing of hooks, clients or policies.
//!
//! A component starts with nothing: no network, no environment, no files. [`Grant`]s add read-only
//! files, and [`Limits`] bound what it can use. It runs on a thread of its own, so that the caller
//! can give up on it whatever it is stuck in.

#![deny(missing_docs)]

mod cache;
mod error;
mod files;
mod guest;
mod limits;
mod source;
mod wasi;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use wasmtime::component::{Component, Linker};
use wasmtime::{Config, Engine};

pub use error::Error;
pub use files::{Glob, Grant, Links};
pub use guest::{Bind, Guest, Pending, Steps};
pub use limits::Limits;
pub use source::{Interfaces, Source};
pub use wasi::{Confinement, is_offered};

/// A wasmtime store that holds one confined component.
pub type Store = wasmtime::Store<Confinement>;

/// Compiles and starts components. Clones share the engine and the cache.
#[derive(Clone)]
pub struct Sandbox(Arc<Shared>);

struct Shared {
    engine: Engine,
    linker: OnceLock<Result<Linker<Confinement>, Error>>,
    cache: Option<cache::Cache>,
    exiting: AtomicBool,
}

impl Sandbox {
    /// Makes a sandbox that keeps compiled components in `cache`, or nowhere.
    ///
    /// # Errors
    /// If wasmtime cannot generate code for this machine.
    pub fn new(cache: Option<PathBuf>) -> Result<Self, Error> {
        let mut config = Config::new();
        // Epochs stop an abandoned guest, which would otherwise burn a core until we exit.
        config.epoch_interruption(true);
        config.wasm_backtrace_max_frames(None);
        config.generate_address_map(false);
        #[cfg(not(windows))]
        config.native_unwind_info(false);
        let engine = Engine::new(&config).map_err(Error::load)?;
        Ok(Self(Arc::new(Shared {
            cache: cache.map(|folder| cache::Cache::new(folder, &engine)),
            linker: OnceLock::new(),
            exiting: AtomicBool::new(false),
            engine,
        })))
    }

    /// Gives a component's code, from the cache if it is there.
    ///
    /// # Errors
    /// If it is not a valid component, or imports something that is never offered.
    pub fn load(&self, source: &Source) -> Result<Component, Error> {
        let engine = &self.0.engine;
        let compile = || Component::from_binary(engine, source.bytes()).map_err(Error::load);
        let component = match &self.0.cache {
            Some(cache) => cache.get_or_compile(engine, source.digest(), compile),
            None => compile(),
        }?;
        wasi::check_imports(engine, &component)?;
        Ok(component)
    }

    /// Why compiled code could not be kept, if that happened. Components still run, slowly.
    pub fn cache_trouble(&self) -> Option<&str> {
        self.0.cache.as_ref()?.trouble()
    }

    /// Does now the set-up that the first guest would wait for.
    pub fn prepare(&self) {
        // A failure is kept, and reaches the first guest.
        let _ = self.linker();
    }

    /// Says that the process will exit when its guests are done. They are then not taken apart one
    /// mapping at a time, which the exit would have to wait for.
    pub fn leave_cleanup_to_exit(&self) {
        self.0.exiting.store(true, Ordering::Relaxed);
    }

    fn linker(&self) -> Result<&Linker<Confinement>, Error> {
        self.0.linker.get_or_init(|| wasi::linker(&self.0.engine).map_err(Error::load)).as_ref().map_err(Clone::clone)
    }
}

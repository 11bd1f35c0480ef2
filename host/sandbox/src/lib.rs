//! Loads WebAssembly components and confines them. This crate is all that stands between a
//! component and the machine, and it knows nothing of hooks, clients or policies.
//!
//! A component starts with nothing: no network, no environment, no files. [`Grant`]s add read-only
//! files, and [`Limits`] bound what it can use. A call that passes its deadline is
//! given up.

#![deny(missing_docs)]

mod activity;
mod cache;
mod deadline;
mod engine;
mod error;
mod files;
mod guest;
mod limits;
mod loading;
mod native;
mod source;
mod wasi;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub use activity::{Activity, Recorder};
pub use error::Error;
pub use files::{Exclusion, Glob, Grant, Links};
pub use guest::{Bind, Guest, Pending, Steps};
pub use limits::Limits;
pub use native::{EmbeddedCode, PageAligned};
pub use source::{Interfaces, Source};
pub use wasi::{Confinement, is_offered};

/// The target that this program and its built-in components are compiled for.
pub const TARGET: &str = env!("SUBWARDEN_TARGET");

/// A wasmtime store that holds one confined component.
pub type Store = wasmtime::Store<Confinement>;

/// Loads and starts components. Clones share what has been loaded.
#[derive(Clone)]
pub struct Sandbox(Arc<Shared>);

struct Shared {
    loader: loading::Loader,
    exiting: AtomicBool,
}

impl Sandbox {
    /// Makes a sandbox that keeps the compiled code of added components in `cache`, or nowhere.
    pub fn new(cache: Option<PathBuf>) -> Self {
        Self(Arc::new(Shared { loader: loading::Loader::new(cache), exiting: AtomicBool::new(false) }))
    }

    /// Says that the process will exit when its guests are done. They are then not taken apart one
    /// mapping at a time, which the exit would have to wait for.
    pub fn leave_cleanup_to_exit(&self) {
        self.0.exiting.store(true, Ordering::Relaxed);
        std::mem::forget(self.clone());
    }
}

//! Read-only access to the files that a component was granted.
//!
//! `wasi:filesystem` is implemented here in full, not patched over wasmtime's, so that no call can
//! reach the disk except through a [`Grant`].

mod fault;
mod glob;
mod grant;
mod stream;
mod wasi;

pub use self::glob::Glob;
pub use grant::{Exclusion, Grant, Links};
pub(crate) use wasi::{Files, add_to_linker};

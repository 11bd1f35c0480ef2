//! The components that the build script embeds.

use anyhow::Result;
use subwarden_runtime::{BuiltIn, Host, Places};
use subwarden_sandbox::PageAligned;

pub static BUILT_INS: &[BuiltIn] = &include!(concat!(env!("OUT_DIR"), "/built_ins.rs"));

/// A host with the built-in components, and those that are pinned in `places`.
///
/// # Errors
/// If a built-in component is broken.
pub fn open_host(places: Places) -> Result<Host> {
    Host::new(BUILT_INS, places)
}

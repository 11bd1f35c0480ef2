//! Loading compiled components. They are native code, which wasmtime cannot check, so this file
//! holds all the `unsafe` of the host. Code comes from two places only: the binary itself, and an
//! entry of the user's private cache that has passed its checks.

#![expect(unsafe_code, reason = "wasmtime cannot check compiled code")]

use wasmtime::component::Component;
use wasmtime::{Config, Engine};

use crate::cache::VerifiedEntry;

/// Bytes that start on a page boundary, so that their pages can be made executable where they are.
#[repr(C)]
#[cfg_attr(any(target_arch = "x86_64", not(target_os = "linux")), repr(align(4096)))]
#[cfg_attr(all(not(target_arch = "x86_64"), target_os = "linux"), repr(align(65536)))]
pub struct PageAligned<T: ?Sized>(pub T);

/// What the build compiled a built-in component to, as a constant of the binary.
pub type EmbeddedCode = &'static PageAligned<[u8]>;

pub(crate) fn load_cached(engine: &Engine, entry: VerifiedEntry) -> wasmtime::Result<Component> {
    // SAFETY: only this user can write the file, and its checksum shows that it is what the cache
    // stored for this component. Entries are replaced by rename and never changed in place. Another
    // program of the same user could forge one, but could as well replace this program.
    unsafe { Component::deserialize_file(engine, entry.path()) }
}

/// Lets an engine run embedded code, and no other.
pub(crate) fn for_embedded_code(mut config: Config) -> Config {
    config.enable_compiler(false);
    #[cfg(target_os = "linux")]
    config.with_custom_code_memory(Some(std::sync::Arc::new(InPlace)));
    config
}

/// `engine` must have been set up by [`for_embedded_code`].
pub(crate) fn load_embedded(engine: &Engine, code: EmbeddedCode) -> wasmtime::Result<Component> {
    // SAFETY: the code is a constant of this binary, so it is as trustworthy as the binary, and it
    // never changes or goes away. The type cannot show that the build made it; `plugin verify` does.
    unsafe {
        // Other systems sign or guard a program's pages in their own ways, so there it is copied.
        match cfg!(target_os = "linux") {
            true => Component::deserialize_raw(engine, (&code.0).into()),
            false => Component::deserialize(engine, &code.0),
        }
    }
}

/// Runs embedded code where it lies. Copying its megabytes would double the time of a hook call.
#[cfg(target_os = "linux")]
struct InPlace;

#[cfg(target_os = "linux")]
impl wasmtime::CustomCodeMemory for InPlace {
    fn required_alignment(&self) -> usize {
        align_of::<PageAligned<u8>>()
    }

    fn publish_executable(&self, code: *const u8, length: usize) -> wasmtime::Result<()> {
        use rustix::mm::{MprotectFlags, mprotect};
        // SAFETY: the pages lie within an `EmbeddedCode`, and stay readable and unwritable. They have
        // never been written, so no instruction cache can be out of date.
        Ok(unsafe { mprotect(code.cast_mut().cast(), length, MprotectFlags::READ | MprotectFlags::EXEC) }?)
    }

    /// Built-in components stay loaded until the process exits.
    fn unpublish_executable(&self, _: *const u8, _: usize) -> wasmtime::Result<()> {
        Ok(())
    }
}

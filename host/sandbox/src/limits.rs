//! What one component may use.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use wasmtime::ResourceLimiter;

use crate::Error;

/// Open files, streams and other handles at one time. A deep folder walk needs a few dozen, and
/// several guests together must stay under the usual limit of 1,024 descriptors.
pub(crate) const MAX_HANDLES: usize = 200;

/// Bytes kept of what a guest prints. Further writes fail.
pub(crate) const MAX_LOG_BYTES: usize = 64 << 10;

/// Table elements over all tables. An embedded language runtime needs some tens of thousands.
const MAX_TABLE_ELEMENTS: usize = 1_000_000;

/// Core instances, and likewise memories and tables. Each memory reserves megabytes of addresses.
const MAX_INSTANCES: usize = 64;

/// The limits that differ between components.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    /// Wall-clock time for starting, and for each call.
    pub time: Duration,
    /// Bytes of linear memory, over all memories.
    pub memory: usize,
    /// Bytes that one call may pass to the host.
    pub output: usize,
}

/// Counts growth over a whole store. wasmtime's own limiter counts each memory apart.
pub(crate) struct Meter {
    pub(crate) limits: Limits,
    memory: usize,
    peak_memory: Arc<AtomicUsize>,
    table_elements: usize,
}

impl Meter {
    pub(crate) fn new(limits: Limits, peak_memory: Arc<AtomicUsize>) -> Self {
        Self { limits, memory: 0, peak_memory, table_elements: 0 }
    }
}

impl ResourceLimiter for Meter {
    fn memory_growing(&mut self, current: usize, desired: usize, maximum: Option<usize>) -> wasmtime::Result<bool> {
        if maximum.is_some_and(|maximum| desired > maximum) {
            return Ok(false);
        }
        self.memory = self.memory.saturating_add(desired.saturating_sub(current));
        self.peak_memory.fetch_max(self.memory, Ordering::Relaxed);
        if self.memory > self.limits.memory {
            // This returns an error, not `false`, because the guest would then abort and the cause would be lost.
            return Err(Error::Memory(self.limits.memory).into());
        }
        Ok(true)
    }

    fn memory_grow_failed(&mut self, _: wasmtime::Error) -> wasmtime::Result<()> {
        Err(Error::no_memory().into())
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.table_elements = self.table_elements.saturating_add(desired.saturating_sub(current));
        if self.table_elements > MAX_TABLE_ELEMENTS {
            wasmtime::bail!("its tables grew past {MAX_TABLE_ELEMENTS} elements");
        }
        Ok(true)
    }

    fn instances(&self) -> usize {
        MAX_INSTANCES
    }

    fn tables(&self) -> usize {
        MAX_INSTANCES
    }

    fn memories(&self) -> usize {
        MAX_INSTANCES
    }
}

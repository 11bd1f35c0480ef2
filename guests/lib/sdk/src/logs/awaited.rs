//! The calls whose results a reader is waiting for.

/// The most calls that are tracked. A result arrives in the same batch as its call, so older calls never get one.
const MAX_CALLS: usize = 256;

/// The ids of the latest calls that have no result yet.
#[derive(Default)]
pub struct Awaited(Vec<String>);

impl Awaited {
    pub fn add(&mut self, call: &str) {
        self.0.drain(..self.0.len().saturating_sub(MAX_CALLS));
        self.0.push(call.to_owned());
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, call: &str) -> bool {
        self.0.iter().any(|awaited| awaited == call)
    }

    /// Removes the call, and returns whether its result was awaited.
    pub fn remove(&mut self, call: &str) -> bool {
        self.0.iter().position(|awaited| awaited == call).map(|at| self.0.remove(at)).is_some()
    }
}

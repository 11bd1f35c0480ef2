//! The content of a session's state file.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use crate::components::Fault;
use crate::wit::{Gate, GateMode, GateModeSpelling};

pub(super) const VERSION: u32 = 1;

/// Bytes of state per component. All of it is read on every hook call.
const MAX_STATE_BYTES: usize = 1 << 20;

/// Warnings remembered as given.
const MAX_TOLD: usize = 64;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SessionRecord {
    schema_version: u32,
    /// The root session's id.
    pub session: String,
    /// Fixed at the first event, because the working folder wanders.
    pub project: Option<PathBuf>,
    pub turn: u32,
    #[serde(with = "StoredGate")]
    pub gate: Gate,
    told: Vec<String>,
    /// A component's name for each time that it passed its deadline in this turn.
    #[serde(default)]
    pub late: Vec<String>,
    components: BTreeMap<String, Box<RawValue>>,
}

/// The stored form of a [`Gate`], which must not follow a change of the bindings.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Gate")]
pub struct StoredGate {
    #[serde(with = "GateModeSpelling")]
    mode: GateMode,
    children: Option<u32>,
    history: bool,
    workflow: bool,
    reason: String,
}

impl SessionRecord {
    pub fn new(session: &str) -> Self {
        Self {
            schema_version: VERSION,
            session: session.to_owned(),
            project: None,
            turn: 0,
            gate: Gate::closed("no-prompt"),
            told: Vec::new(),
            late: Vec::new(),
            components: BTreeMap::new(),
        }
    }

    pub fn has_state_of(&self, component: &str) -> bool {
        self.components.contains_key(component)
    }

    pub fn state_of(&self, component: &str) -> Option<String> {
        self.components.get(component).map(|state| state.get().to_owned())
    }

    /// None keeps the present state.
    ///
    /// # Errors
    /// If the state is too large or is not JSON. The present one stays.
    pub fn update(&mut self, component: &str, state: Option<String>) -> Result<(), Fault> {
        let Some(state) = state else { return Ok(()) };
        if state.len() > MAX_STATE_BYTES {
            return Err(Fault::Contract(format!("its state is larger than {} MiB", MAX_STATE_BYTES >> 20)));
        }
        let state = RawValue::from_string(state).map_err(|_| Fault::Contract("its state is not JSON".into()))?;
        self.components.insert(component.to_owned(), state);
        Ok(())
    }

    pub fn forget(&mut self, component: &str) {
        self.components.remove(component);
    }

    /// True the first time that the session sees this warning.
    pub fn first_telling(&mut self, warning: &str) -> bool {
        let digest = format!("{:.12x}", Sha256::digest(warning));
        let is_new = !self.told.contains(&digest);
        if is_new {
            self.told.drain(..self.told.len().saturating_sub(MAX_TOLD - 1));
            self.told.push(digest);
        }
        is_new
    }
}

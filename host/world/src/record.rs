//! The content of a session's state file.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use crate::names::GateModeSpelling;
use crate::recent_calls::RecentCalls;
use crate::{EventKind, Gate, GateMode, ModelPrice, Request, RoleAllowance};

/// Bytes of state per component. All of it is read on every hook call.
const MAX_STATE_BYTES: usize = 1 << 20;

/// Warnings that a session remembers having given.
const MAX_WARNED: usize = 64;

/// Why a component's new state cannot be stored.
#[derive(Debug, thiserror::Error)]
pub enum StateError {
    #[error("its state is larger than {} MiB", MAX_STATE_BYTES >> 20)]
    TooLarge,
    #[error("its state is not JSON")]
    NotJson,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SessionRecord {
    schema_version: u32,
    /// The root session's id.
    pub session: String,
    /// Fixed at the first event, because the working folder can change.
    pub project: Option<PathBuf>,
    pub turn: u32,
    #[serde(with = "StoredGate")]
    pub gate: Gate,
    /// Digests of the warnings that the user has had.
    #[serde(rename = "told")]
    warned: Vec<String>,
    /// A component's name for each time that it passed its deadline in this turn.
    #[serde(default, rename = "late")]
    timeouts: Vec<String>,
    /// They are kept because a price table takes longer to read than a whole hook call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prices: Option<KnownPrices>,
    #[serde(default, skip_serializing_if = "RecentCalls::is_empty")]
    recent_calls: RecentCalls,
    components: BTreeMap<String, Box<RawValue>>,
}

/// What a price table says of the models that a session has used.
#[derive(Debug, Serialize, Deserialize)]
pub struct KnownPrices {
    /// It changes whenever the table's file does.
    pub table: String,
    /// A model that the table lacks has no rates.
    pub models: Vec<ModelPrice>,
}

/// The stored form of a [`Gate`], which must not follow a change of the bindings.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Gate", rename_all = "camelCase")]
pub struct StoredGate {
    #[serde(with = "GateModeSpelling")]
    mode: GateMode,
    children: Option<u32>,
    history: bool,
    workflow: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    ask: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    refused: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    roles: Vec<RoleAllowance>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    only_roles: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    continues: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tokens: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    cost: Option<f64>,
    reason: String,
}

impl SessionRecord {
    /// The version of the stored format.
    pub const VERSION: u32 = 1;

    pub fn new(session: &str) -> Self {
        Self {
            schema_version: Self::VERSION,
            session: session.to_owned(),
            project: None,
            turn: 0,
            gate: Gate::closed("no-prompt"),
            warned: Vec::new(),
            timeouts: Vec::new(),
            prices: None,
            recent_calls: RecentCalls::default(),
            components: BTreeMap::new(),
        }
    }

    pub fn start_turn(&mut self) {
        self.turn += 1;
        self.timeouts.clear();
    }

    /// Notes a delivery, and returns whether another installation of the hook has answered the same call.
    pub fn is_answered(&mut self, installation: &str, request: &Request, kind: Option<EventKind>) -> bool {
        let may_be_first = matches!(kind, Some(EventKind::SessionStarted | EventKind::Prompt | EventKind::Spawn));
        self.recent_calls.is_answered(installation, may_be_first, || {
            let event = request.event_name.as_deref().unwrap_or_default();
            format!("{:.16x}", Sha256::new_with_prefix(event).chain_update(request.payload.trim_ascii()).finalize())
        })
    }

    /// How often a component has passed its deadline in this turn.
    pub fn timeouts_of(&self, component: &str) -> usize {
        self.timeouts.iter().filter(|name| *name == component).count()
    }

    pub fn add_timeout(&mut self, component: &str) {
        self.timeouts.push(component.to_owned());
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
    pub fn update(&mut self, component: &str, state: Option<String>) -> Result<(), StateError> {
        let Some(state) = state else { return Ok(()) };
        if state.len() > MAX_STATE_BYTES {
            return Err(StateError::TooLarge);
        }
        let state = RawValue::from_string(state).map_err(|_| StateError::NotJson)?;
        self.components.insert(component.to_owned(), state);
        Ok(())
    }

    pub fn forget(&mut self, component: &str) {
        self.components.remove(component);
    }

    /// Records that the user was given this warning. Returns false if they had it before.
    pub fn mark_warned(&mut self, warning: &str) -> bool {
        let digest = format!("{:.12x}", Sha256::digest(warning));
        let is_new = !self.warned.contains(&digest);
        if is_new {
            self.warned.drain(..self.warned.len().saturating_sub(MAX_WARNED - 1));
            self.warned.push(digest);
        }
        is_new
    }
}

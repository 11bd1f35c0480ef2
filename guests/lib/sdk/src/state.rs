//! Typed settings and state, to and from the JSON that the host stores.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Environment, Failure};

/// The settings or state of a component that has none.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Nothing {}

impl Environment {
    /// # Errors
    /// If the settings do not fit the type.
    pub fn settings<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        serde_json::from_str(&self.settings).map_err(|error| Failure::BadSettings(error.to_string()))
    }

    /// # Errors
    /// If the stored state does not fit the type.
    pub fn state<T: DeserializeOwned + Default>(&self) -> Result<T, Failure> {
        let stored = self.state.as_deref().map(serde_json::from_str);
        stored.unwrap_or_else(|| Ok(T::default())).map_err(|error| Failure::BadState(error.to_string()))
    }

    /// The state as JSON if it differs from what is stored, which spares the host a write.
    pub(crate) fn changed<T: Serialize + Default>(&self, state: &T) -> Result<Option<String>, Failure> {
        let to_json = |state| serde_json::to_string(state).map_err(|error| Failure::Other(error.to_string()));
        let next = to_json(state)?;
        let same = match &self.state {
            Some(json) => *json == next,
            None => to_json(&T::default())? == next,
        };
        Ok((!same).then_some(next))
    }
}

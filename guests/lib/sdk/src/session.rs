//! The further facts that the host gives a policy about its session.

use crate::Session;

impl Session {
    /// The budget only observes, so nothing about delegation should change what the model does.
    pub fn is_observed(&self) -> bool {
        self.extension("subwarden.budget-mode") == Some("\"observe\"")
    }

    /// The glob patterns of each tier of models, cheapest first.
    pub fn model_tiers(&self) -> Vec<Vec<String>> {
        self.extension("subwarden.model-tiers").and_then(|tiers| serde_json::from_str(tiers).ok()).unwrap_or_default()
    }

    fn extension(&self, name: &str) -> Option<&str> {
        self.extensions.iter().find(|extension| extension.name == name).map(|extension| extension.data.as_str())
    }
}

//! The further facts that the host gives a policy about its session.

use crate::{Gate, GateMode, Profile, Session};

impl Session {
    pub(crate) fn sample() -> Self {
        Self {
            id: "sample".into(),
            turn: 1,
            gate: Gate {
                mode: GateMode::Off,
                children: None,
                history: false,
                workflow: false,
                reason: "sample".into(),
            },
            now: 0,
            project: None,
            artifacts: None,
            client: Profile {
                capabilities: Vec::new(),
                max_context_bytes: u32::MAX,
                isolation_advice: None,
                instruction_files: Vec::new(),
                extensions: Vec::new(),
            },
            explaining: false,
            extensions: Vec::new(),
        }
    }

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

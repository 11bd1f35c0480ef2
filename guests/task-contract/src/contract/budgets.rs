//! How much a child may do before it has to show something for it.

use serde::{Deserialize, Serialize};

use super::Phase;
use crate::settings::Settings;

/// The most that a contract may ask for. Beyond it a budget bounds nothing.
const MAX_BUDGET: u32 = 200;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Budgets {
    /// Calls that read, in discovery.
    pub reads: u32,
    /// All turns in discovery. In implementation, those before the first write.
    pub turns: u32,
    pub calls_before_write: u32,
    /// Paths outside the contract, in implementation and validation.
    pub extra_reads: u32,
}

impl Budgets {
    pub fn default_for(phase: Phase, settings: &Settings) -> Self {
        Self {
            reads: settings.discovery_reads,
            turns: if phase == Phase::Discovery { settings.discovery_turns } else { settings.turns_before_write },
            calls_before_write: settings.calls_before_write,
            extra_reads: settings.extra_reads,
        }
    }

    /// Takes on a line such as `reads=20, turns=3`. The error completes "BUDGET ...".
    pub fn adjust(&mut self, line: &str) -> Result<(), String> {
        for item in
            line.split([',', ';', '，']).map(|item| item.trim().trim_matches('`')).filter(|item| !item.is_empty())
        {
            let (name, number) = item.split_once(['=', ':', '：']).unwrap_or((item, ""));
            let budget = match name.trim().to_ascii_lowercase().replace([' ', '-'], "_").as_str() {
                "reads" => &mut self.reads,
                "turns" => &mut self.turns,
                "calls_before_write" => &mut self.calls_before_write,
                "extra_reads" => &mut self.extra_reads,
                _ => return Err("takes reads=N, turns=N, calls_before_write=N and extra_reads=N".into()),
            };
            let number = number.trim().parse().ok().filter(|number| *number <= MAX_BUDGET);
            *budget = number.ok_or_else(|| format!("needs a whole number up to {MAX_BUDGET} for {}", name.trim()))?;
        }
        Ok(())
    }
}

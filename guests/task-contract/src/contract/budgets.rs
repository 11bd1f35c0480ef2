//! The limits on how much a subagent may do before it must produce a result.

use serde::{Deserialize, Serialize};
use subwarden_amounts as amounts;

use super::Phase;
use crate::settings::Settings;

/// The largest budget that a contract may ask for. A larger one would be no real limit.
const MAX_BUDGET: u32 = 200;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Budgets {
    /// The number of reading calls that a discovery task may make.
    pub reads: u32,
    /// For discovery, the total number of turns. For implementation, the number of turns before the first write.
    pub turns: u32,
    pub calls_before_write: u32,
    /// The number of paths outside the contract that an implementation or validation task may read.
    pub extra_reads: u32,
    /// The tokens that the subagent may use.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tokens: Option<u64>,
}

impl Budgets {
    pub fn default_for(phase: Phase, settings: &Settings) -> Self {
        Self {
            reads: settings.discovery_reads,
            turns: if phase == Phase::Discovery { settings.discovery_turns } else { settings.turns_before_write },
            calls_before_write: settings.calls_before_write,
            extra_reads: settings.extra_reads,
            tokens: None,
        }
    }

    /// Applies a line such as `reads=20, turns=3`. The error completes the sentence "BUDGET ...".
    pub fn adjust(&mut self, line: &str) -> Result<(), String> {
        for item in
            line.split([',', ';', '，']).map(|item| item.trim().trim_matches('`')).filter(|item| !item.is_empty())
        {
            let (name, number) = item.split_once(['=', ':', '：']).unwrap_or((item, ""));
            if name.trim().eq_ignore_ascii_case("tokens") {
                self.tokens =
                    Some(amounts::tokens(number.trim()).ok_or("needs a number above 0 for tokens, such as 500k")?);
                continue;
            }
            let budget = match name.trim().to_ascii_lowercase().replace([' ', '-'], "_").as_str() {
                "reads" => &mut self.reads,
                "turns" => &mut self.turns,
                "calls_before_write" => &mut self.calls_before_write,
                "extra_reads" => &mut self.extra_reads,
                _ => return Err("takes reads=N, turns=N, calls_before_write=N, extra_reads=N and tokens=N".into()),
            };
            let number = number.trim().parse().ok().filter(|number| *number <= MAX_BUDGET);
            *budget = number.ok_or_else(|| format!("needs a whole number up to {MAX_BUDGET} for {}", name.trim()))?;
        }
        Ok(())
    }
}

//! Recognising a call that the client delivers once for each way in which the hook is installed.

use serde::{Deserialize, Serialize};

/// Calls that some installation has not delivered yet. The list fills only after an installation is removed.
const MAX_PENDING: usize = 256;

/// Each installation has its own value of `--managed-by`. No installation is preferred, so the gate holds for as long
/// as any of them runs.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct RecentCalls {
    installations: Vec<String>,
    /// Each call's digest, and the installations that have delivered it, by their place in the list above.
    calls: Vec<(String, Vec<usize>)>,
}

impl RecentCalls {
    pub fn is_empty(&self) -> bool {
        self.installations.is_empty()
    }

    /// Notes a delivery, and returns whether another installation has answered the same call. While a session has seen
    /// only one installation, only the calls that can be its first are noted, which spares the others a write.
    pub fn is_answered(&mut self, installation: &str, may_be_first: bool, digest: impl FnOnce() -> String) -> bool {
        let place = self.installations.iter().position(|known| known == installation).unwrap_or_else(|| {
            self.installations.push(installation.into());
            self.installations.len() - 1
        });
        if self.installations.len() == 1 && !may_be_first {
            return false;
        }
        let digest = digest();
        if let Some((_, seen)) = self.calls.iter_mut().find(|(call, seen)| *call == digest && !seen.contains(&place)) {
            seen.push(place);
            return true;
        }
        self.calls.retain(|(_, seen)| seen.len() < self.installations.len());
        self.calls.drain(..self.calls.len().saturating_sub(MAX_PENDING - 1));
        self.calls.push((digest, vec![place]));
        false
    }
}

#[cfg(test)]
mod tests {
    use super::RecentCalls;

    /// Each delivery is an installation's letter and a call's digit. Call 0 starts the session.
    fn answered(deliveries: &str) -> String {
        let mut recent = RecentCalls::default();
        let is_new = |it: &&str| !recent.is_answered(&it[..1], &it[1..] == "0", || it[1..].into());
        deliveries.split(' ').filter(is_new).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn each_call_is_answered_once_in_any_order() {
        assert_eq!(answered("a0 b0 c0 b1 a2 c2 a1 b2 c1"), "a0 b1 a2");
    }

    #[test]
    fn a_call_that_the_client_really_repeats_is_answered_again() {
        assert_eq!(answered("a0 a0 a1 a1"), "a0 a0 a1 a1");
        assert_eq!(answered("a0 b0 a1 b1 b1 a1"), "a0 a1 b1");
    }

    #[test]
    fn the_remaining_installation_answers_when_the_other_is_gone() {
        assert_eq!(answered("a0 b0 b1 b2"), "a0 b1 b2");
    }
}

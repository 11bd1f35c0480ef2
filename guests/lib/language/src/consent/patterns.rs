//! Judges one token of a sentence by the tokens around it. The first pattern that matches decides.

use super::sentence::{Sentence, Token};
use super::tables::{COMMON, Classes, PATTERNS};

/// How many tokens a pattern sees on each side. It keeps the time linear in a sentence that never ends.
const WINDOW: usize = 48;

/// The most tokens that a slot with `~` matches.
const FEW: usize = 4;

/// What a pattern says about its subject. `languages/README.md` describes each.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Verdict {
    Request,
    Doubt,
    Refusal,
    Restriction,
    Retraction,
    Count,
    Addition,
    Talk,
    Other,
    Offer,
}

pub struct Pattern {
    pub verdict: Verdict,
    pub subject: Classes,
    /// Both lists start next to the subject.
    pub before: &'static [Slot],
    pub after: &'static [Slot],
}

pub struct Slot {
    pub classes: Classes,
    pub is_negated: bool,
    pub repeat: Repeat,
}

#[derive(PartialEq)]
pub enum Repeat {
    Once,
    Optional,
    Few,
    Any,
}

impl Sentence {
    /// Returns the verdict of each pattern that matches the token at `at`, in order.
    pub fn verdicts(&self, at: usize) -> impl Iterator<Item = Verdict> {
        let patterns = PATTERNS[self.language].iter().chain(PATTERNS[COMMON]);
        let matches = move |pattern: &&Pattern| {
            self.tokens[at].is(pattern.subject)
                && matches(pattern.after, |distance| self.tokens.get(at + 1 + distance))
                && matches(pattern.before, |distance| self.tokens.get(at.checked_sub(1 + distance)?))
        };
        patterns.filter(matches).map(|pattern| pattern.verdict)
    }

    /// Returns the verdict on a token in the user's own words.
    pub fn verdict(&self, at: usize) -> Option<Verdict> {
        self.verdicts(at).find(|&verdict| verdict != Verdict::Offer)
    }
}

/// Follows all ways of matching at once, so nothing backtracks. Bit `n` of `reached` is set if the slots so far can
/// match exactly `n` tokens.
fn matches<'a>(slots: &[Slot], token_at: impl Fn(usize) -> Option<&'a Token>) -> bool {
    let mut reached = 1u64;
    for slot in slots {
        let steps = match slot.repeat {
            Repeat::Once | Repeat::Optional => 1,
            Repeat::Few => FEW,
            Repeat::Any => WINDOW,
        };
        let mut latest = reached;
        if slot.repeat == Repeat::Once {
            reached = 0;
        }
        for _ in 0..steps {
            let mut advanced = 0;
            while latest != 0 {
                let distance = latest.trailing_zeros() as usize;
                latest &= latest - 1;
                let token = token_at(distance).filter(|_| distance < WINDOW);
                advanced |=
                    u64::from(token.is_some_and(|token| token.is(slot.classes) != slot.is_negated)) << (distance + 1);
            }
            latest = advanced & !reached;
            reached |= advanced;
        }
        if reached == 0 {
            return false;
        }
    }
    true
}

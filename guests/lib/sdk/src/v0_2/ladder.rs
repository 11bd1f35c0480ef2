//! The steps by which a subagent is wrapped up at a limit: it is told to finish, its tools are denied, and it is halted.

use std::ops::Not;

use serde::{Deserialize, Serialize};

use super::mode::Mode;
use super::{CallFacts, Denial, Effect, WrapUp, fingerprint};

/// The share of a limit at which a subagent is told to finish up.
pub const NEAR: f64 = 0.8;

/// The attempt at which a subagent is halted. It has then read two denials.
const LAST_ATTEMPT: u32 = 3;

/// Where a subagent stands against its limits.
#[derive(Clone, Copy, PartialEq)]
pub enum Level {
    Within,
    Near,
    Spent,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    Pass,
    FinishUp,
    /// Only the first denial is worth a message to the user.
    Deny {
        is_first: bool,
    },
    Halt,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ladder {
    #[serde(skip_serializing_if = "Not::not")]
    was_warned: bool,
    /// It has passed its limit in a mode that denies nothing.
    #[serde(skip_serializing_if = "Not::not")]
    was_excused: bool,
    /// How often it has tried a tool since its limit was spent.
    attempts: u32,
    latest_attempt: u64,
    /// Why it was cut short, until its caller has been told.
    #[serde(skip_serializing_if = "Option::is_none")]
    unannounced: Option<String>,
}

/// A limit in words.
pub struct Limit<'a> {
    pub rule: &'a str,
    /// A clause such as "500,000 tokens were used, and the limit is 400,000".
    pub state: String,
    /// A sentence for the user.
    pub how_to_allow: &'a str,
    /// The section of the policy's settings.
    pub section: &'a str,
}

impl Ladder {
    pub fn is_unused(&self) -> bool {
        *self == Self::default()
    }

    /// Moves on for one tool call. All the calls of one response are one attempt, because the model had read no denial
    /// of the first when it made the others.
    pub fn climb(&mut self, level: Level, call: &str, facts: CallFacts) -> Step {
        if level != Level::Spent {
            (self.attempts, self.was_excused, self.unannounced) = (0, false, None);
            let was_warned = std::mem::replace(&mut self.was_warned, level == Level::Near);
            return if level == Level::Near && !was_warned { Step::FinishUp } else { Step::Pass };
        }
        let (attempt, is_first) = (facts.batch.unwrap_or_else(|| fingerprint(call)), self.attempts == 0);
        if std::mem::replace(&mut self.latest_attempt, attempt) != attempt || is_first {
            self.attempts = self.attempts.saturating_add(1);
        }
        if self.attempts >= LAST_ATTEMPT { Step::Halt } else { Step::Deny { is_first } }
    }

    /// A denial drops all added context, so a call that another policy denied has not warned the subagent.
    pub fn retract_warning(&mut self) {
        self.was_warned = false;
    }

    pub fn stage(&self) -> WrapUp {
        match (self.attempts, self.was_warned) {
            (0, false) => WrapUp::Working,
            (0, true) => WrapUp::Finishing,
            _ => WrapUp::CutShort,
        }
    }

    /// What a step does in this mode. `title` names the subagent for the user.
    pub fn effects(&mut self, step: Step, mode: Mode, title: &str, limit: &Limit) -> Vec<Effect> {
        let Limit { rule, state, how_to_allow, section } = limit;
        let denial = |user_message| Denial {
            rule: (*rule).into(),
            reason: format!("Your tools are denied from now on: {state}. Report now what you have and what is left."),
            correctable: false,
            user_message,
        };
        match (step, mode) {
            (Step::FinishUp, Mode::Enforce | Mode::Warn) => {
                vec![Effect::instruct(
                    "finish-up",
                    format!("You are near a limit: {state}. Finish up, and report soon."),
                )]
            }
            (Step::Deny { .. } | Step::Halt, Mode::Warn | Mode::Observe) => {
                // The call goes ahead, so the ladder starts at its first denial if the mode changes.
                self.attempts = 0;
                let effects = mode.instead_of_denial(section, rule, &format!("The {title} is at a limit: {state}."));
                effects.filter(|_| !std::mem::replace(&mut self.was_excused, true)).unwrap_or_default()
            }
            (Step::Deny { is_first }, Mode::Enforce) => {
                if is_first {
                    self.cut_short(state.clone());
                }
                vec![Effect::Deny(denial(is_first.then(|| format!("Cut short the {title}: {state}. {how_to_allow}"))))]
            }
            (Step::Halt, Mode::Enforce) => vec![Effect::Halt(denial(None))],
            (Step::Pass, _) | (Step::FinishUp, Mode::Observe) => Vec::new(),
        }
    }

    /// The user has given it more, so its caller need not hear that it was cut short.
    pub fn retract_announcement(&mut self) {
        self.unannounced = None;
    }

    /// Notes the reason for the subagent's caller.
    pub fn cut_short(&mut self, reason: String) {
        self.unannounced = Some(reason);
    }

    /// Takes the message for the subagent's caller, if one is due.
    pub fn announce(&mut self, title: &str) -> Option<Effect> {
        let reason = self.unannounced.take()?;
        let advice = "Its work may be incomplete. Do not restart it, or start another subagent for the same task. \
                      Use what it reported, and tell the user what is left.";
        Some(Effect::instruct("cut-short", format!("The {title} was cut short: {reason}. {advice}")))
    }
}

//! Checks messages to subagents: restarts, and nudges that carry no new information.

use serde_json::json;
use subwarden_sdk::v0_2::{Effect, Fact, Message, Recipient, fingerprint};

use crate::contract::Phase;
use crate::ledger::Ledger;
use crate::settings::Mode;
use crate::task::Task;
use crate::violation::Violation;
use crate::{Call, dispatch};

/// Bytes of the longest message that can count as a nudge.
const MAX_NUDGE_BYTES: usize = 240;

/// A nudge has at least one of these words, and no words other than these and [`FILLER`].
const URGING: &str = "continue proceed hurry faster quickly status progress update updates finish finished done going \
    ahead implement implementing wrap ping still asap waiting stop working eta looking 继续 赶紧 赶快 尽快 快点 进度 进展 \
    好了 完成 怎么样 直接实现 不要再读 别再读";
const FILLER: &str = "please pls just now keep go on up it its s is are you your the a an any what how with and yet there \
    do don t not more so far me give report work task start reading read exploring researching directly already have has \
    can we i m am hi hey ok okay thanks to of get 请 你 吗 了 吧 呢 啊 做 看看 一下 如何 实现 工作 马上 现在 汇报";

/// Returns the index of each task that a message reaches, with its recipient.
fn addressed<'a>(ledger: &Ledger, message: &'a Message) -> Vec<(usize, &'a Recipient)> {
    let task_of = |recipient: &Recipient| {
        let child = recipient.child.as_ref()?;
        ledger.task_of(&child.id).or_else(|| ledger.started_by(child.call.as_deref()?))
    };
    message.recipients.iter().filter_map(|recipient| Some((task_of(recipient)?, recipient))).collect()
}

pub fn check(call: &Call, ledger: &Ledger, message: &Message) -> Vec<Effect> {
    let addressed = addressed(ledger, message);
    let violation = addressed.iter().filter(|(_, recipient)| recipient.restarts).find_map(|&(at, _)| {
        let task = &ledger.tasks[at];
        let contract = task.contract.as_ref()?;
        if contract.phase == Phase::Discovery && task.turns() >= contract.budgets.turns {
            return Some(Violation::TurnsSpent { task: task.title(), turns: contract.budgets.turns });
        }
        dispatch::ownership(call, ledger, Some(at), contract)
    });
    if let Some(violation) = violation {
        return violation.effects(call.settings.mode);
    }
    let nudged = addressed.iter().map(|&(at, _)| &ledger.tasks[at]).find(|task| is_nudge(task, message));
    let advice = nudged.filter(|_| call.settings.mode != Mode::Observe).map(|task| {
        let text = format!(
            "This message tells {} nothing new (nudge {}); it is {}. Wait for its report, or send a fact that it lacks.",
            task.title(),
            task.nudges + 1,
            task.state().name()
        );
        Effect::instruct("nudge", text)
    });
    advice.into_iter().collect()
}

/// Records a message that no policy denied.
pub fn sent(call: &Call, ledger: &mut Ledger, message: &Message, facts: &mut Vec<Fact>) {
    ledger.see(&message.call);
    for (at, recipient) in addressed(ledger, message) {
        let task = &mut ledger.tasks[at];
        if is_nudge(task, message) {
            task.nudges += 1;
            facts.push(Fact::new("nudge", "nudge", &json!({ "threadId": task.child, "count": task.nudges })));
        }
        task.last_message = message.text.as_deref().map(fingerprint);
        if recipient.restarts {
            task.progress.restarts += 1;
            (task.restarted_by, task.sent_back, task.announced) = (Some(message.call.clone()), false, None);
            ledger.activate(at, call.session.now);
        }
    }
}

/// A nudge repeats the last message or only urges. An encrypted message never counts as one.
fn is_nudge(task: &Task, message: &Message) -> bool {
    message.text.as_deref().is_some_and(|text| task.last_message == Some(fingerprint(text)) || only_urges(text))
}

fn only_urges(text: &str) -> bool {
    if text.len() > MAX_NUDGE_BYTES {
        return false;
    }
    let lower = text.to_lowercase();
    let (mut rest, mut urges) = (lower.as_str(), false);
    loop {
        rest = rest.trim_start_matches(|c: char| !c.is_alphanumeric());
        if rest.is_empty() {
            return urges;
        }
        // Chinese has no spaces, so only ASCII phrases must end at a word boundary.
        let after = |phrases: &str| {
            phrases.split_ascii_whitespace().find_map(|phrase| {
                rest.strip_prefix(phrase)
                    .filter(|after| !phrase.is_ascii() || !after.starts_with(|c: char| c.is_ascii_alphanumeric()))
            })
        };
        let urging = after(URGING);
        let Some(next) = urging.or_else(|| after(FILLER)) else { return false };
        (rest, urges) = (next, urges || urging.is_some());
    }
}

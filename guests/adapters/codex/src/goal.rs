//! Recognises the turns that Codex starts for a goal. Neither `/goal` nor those turns fire the prompt hook.

use serde::Deserialize;
use subwarden_sdk::transcript::Transcript;

use crate::rollout::{Line, parse};

/// Whether Codex started this turn to work on a goal.
pub fn started(rollout: &mut Transcript, turn: &str) -> bool {
    #[derive(Deserialize)]
    struct Started {
        turn_id: String,
        turn_attribution: Option<Attribution>,
    }
    #[derive(Deserialize)]
    struct Attribution {
        turn_trigger: Option<String>,
    }
    let latest = rollout.find_last(|line| parse::<Started>(line, &["\"task_started\""]));
    latest.is_some_and(|Line { payload, .. }| {
        payload.turn_id == turn
            && payload.turn_attribution.and_then(|it| it.turn_trigger).is_some_and(|it| it == "goal")
    })
}

/// Returns the latest goal that the user set after the line with this ordinal, with its own ordinal. A goal that the
/// model created has no such line.
pub fn set_by_user(rollout: &mut Transcript, after: Option<u64>) -> Option<(u64, String)> {
    #[derive(Deserialize)]
    struct Message {
        role: String,
        content: Vec<Part>,
    }
    #[derive(Deserialize)]
    struct Part {
        #[serde(default)]
        text: String,
    }
    let objective = |message: Message| {
        let text = &message.content.first().filter(|_| message.role == "user")?.text;
        let quoted = text.strip_prefix("<codex_internal_context source=\"user_goal\">\nUser set the goal: ")?;
        serde_json::Deserializer::from_str(quoted).into_iter::<String>().next()?.ok()
    };
    rollout.find_last(|line| {
        let Line { ordinal, payload } = parse::<Message>(line, &["\"type\":\"message\""])?;
        if Some(ordinal) <= after { Some(None) } else { objective(payload).map(|text| Some((ordinal, text))) }
    })?
}

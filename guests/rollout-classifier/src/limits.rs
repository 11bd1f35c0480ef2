//! Holds a past subagent against the user's present limits.

use subwarden_amounts::grouped;
use subwarden_audit_document::Thread;
use subwarden_sdk::v0_2::audit::SubagentLimits;

const MINUTE_MS: f64 = 60_000.0;

/// Says which limits the subagent passed, or else that it passed the alert.
pub fn excess(all: &[SubagentLimits], thread: &Thread) -> Option<String> {
    let role = thread.agent_role.as_deref().map(str::to_lowercase);
    let limits = all.iter().find(|limits| limits.role == role).or(all.iter().find(|limits| limits.role.is_none()))?;
    let (tokens, cost) = (thread.total_tokens.unwrap_or(0) as f64, thread.estimated_cost.map_or(0.0, f64::from));
    let passed = |used: f64, limit: u32, unit: &str| {
        (limit > 0 && used > limit.into())
            .then(|| format!("{} {unit} against {}", grouped(used.ceil() as u64), grouped(limit.into())))
    };
    let over = [
        passed(tokens, limits.tokens, "tokens"),
        (limits.cost > 0.0 && cost > limits.cost)
            .then(|| format!("an estimated cost of {cost:.2} against {:.2}", limits.cost)),
        passed(thread.tool_calls.into(), limits.calls, "tool calls"),
        passed(thread.wall_clock_ms as f64 / MINUTE_MS, limits.minutes, "minutes"),
    ];
    let over: Vec<_> = over.into_iter().flatten().collect();
    match over.is_empty() {
        true => passed(tokens, limits.alert_tokens, "tokens").map(|over| format!("It passed the alert: {over}.")),
        false => Some(format!("It passed a limit: {}.", over.join(", "))),
    }
}

//! Adds reminders before and after tool calls, and runs the checks that can deny a call.

mod sql;
mod sql_tokens;

use serde_json::Value;
use subwarden_catalog::{Check, Level, Reminder};
use subwarden_sdk::v0_2::{Context, Denial, Effect, ToolAction, ToolCall, ToolResult};

use crate::mounts::Mounts;
use crate::state::{State, Topic};
use crate::{Answer, Call};

/// The most reminders before or after one call. The model would overlook some if there were more.
const MAX_REMINDERS: usize = 3;

/// An argument is checked as SQL if its name contains one of these. Others, such as bound values, are data.
const SQL_ARGUMENTS: [&str; 7] = ["sql", "query", "queries", "statement", "stmt", "command", "script"];

pub fn before(call: &Call, tool: &ToolCall, state: &State, mounts: &Mounts, answer: &mut Answer) {
    let names = name_variants(tool);
    let reminders = matching(tool, &names, mounts);
    let allowed = &call.settings.block_allow;
    let is_allowed = allowed.iter().any(|entry| names.iter().any(|name| name.eq_ignore_ascii_case(entry.trim())));
    let denies = |reminder: &Reminder| reminder.level == Level::Block || call.settings.block.contains(&reminder.id);
    let risks: Vec<_> = reminders
        .iter()
        .filter(|_| !is_allowed)
        .filter_map(|reminder| Some((reminder, risk(reminder.check?, tool, allowed)?)))
        .collect();
    if let Some((reminder, risk)) = risks.iter().find(|(reminder, _)| denies(reminder)) {
        return answer.effects.push(denial(reminder, risk, tool));
    }
    if let Some((reminder, risk)) = risks.first() {
        let text = format!("This call {risk}. Continue only if the user asked for that.");
        answer.effects.push(Effect::instruct(&reminder.id, text));
    }
    for reminder in reminders.iter().filter(|reminder| reminder.before.is_some()).take(MAX_REMINDERS) {
        remind(call, reminder, Topic::Before(reminder.id.clone()), state, answer);
    }
}

pub fn after(call: &Call, result: &ToolResult, state: &State, mounts: &Mounts, answer: &mut Answer) {
    // An `after` reminder describes what the call did, so it does not apply to a failed call.
    if result.succeeded == Some(false) {
        return;
    }
    let reminders = matching(&result.request, &name_variants(&result.request), mounts);
    for reminder in reminders.iter().filter(|reminder| reminder.after.is_some()).take(MAX_REMINDERS) {
        remind(call, reminder, Topic::After(reminder.id.clone()), state, answer);
    }
}

/// Returns the tool's name in each client's spelling, so that one pattern works for all clients.
fn name_variants(tool: &ToolCall) -> Vec<String> {
    let mut names = vec![tool.name.clone()];
    if let ToolAction::Mcp(mcp) = &tool.action {
        let servers = [mcp.server.clone(), mcp.server.replace('-', "_"), mcp.server.replace('_', "-")];
        names.extend(servers.map(|server| format!("mcp__{server}__{}", mcp.tool)));
        names.dedup();
    }
    names
}

fn matching(tool: &ToolCall, names: &[String], mounts: &Mounts) -> Vec<Reminder> {
    let is_mcp = matches!(tool.action, ToolAction::Mcp(_));
    let mut reminders = mounts.index().and_then(|index| index.reminders()).unwrap_or_default();
    reminders.retain(|rule| (is_mcp || !rule.mcp_only) && names.iter().any(|name| rule.tools.matches(name)));
    reminders
}

/// A hint is given once until compaction, and a warning once in each turn.
fn remind(call: &Call, reminder: &Reminder, topic: Topic, state: &State, answer: &mut Answer) {
    let hint = reminder.level == Level::Hint;
    let text = if matches!(topic, Topic::Before(_)) { &reminder.before } else { &reminder.after };
    if let Some(text) = text
        && state.last_sent_in(call, &topic).is_none_or(|turn| !hint && turn != call.session.turn)
    {
        let text = if hint { format!("Non-binding hint: {text}") } else { text.clone() };
        answer.effects.push(Effect::AddContext(Context { rule: reminder.id.clone(), text, hint }));
        answer.update.sent.push(topic);
    }
}

/// Describes the risk in words that follow "This call". The text goes into the journal, so it quotes no argument.
fn risk(check: Check, tool: &ToolCall, allowed: &[String]) -> Option<String> {
    if check == Check::EveryCall {
        return Some("uses a restricted tool".into());
    }
    let Ok(input) = serde_json::from_str::<Value>(&tool.input) else {
        return Some("has arguments that could not be checked".into());
    };
    let mut texts = Vec::new();
    collect_texts(&input, false, &mut texts);
    let has_sql_argument = texts.iter().any(|&(_, is_sql)| is_sql);
    let mut statements = texts.iter().filter(|&&(_, is_sql)| is_sql || !has_sql_argument);
    let verb = statements.find_map(|(text, _)| sql::first_mutation(text, allowed))?;
    Some(format!("contains SQL that can change the database ({verb})"))
}

fn collect_texts<'a>(value: &'a Value, is_sql: bool, texts: &mut Vec<(&'a str, bool)>) {
    match value {
        Value::String(text) => texts.push((text, is_sql)),
        Value::Array(items) => items.iter().for_each(|item| collect_texts(item, is_sql, texts)),
        Value::Object(fields) => {
            for (name, field) in fields {
                let name = name.to_ascii_lowercase();
                let holds_sql = SQL_ARGUMENTS.iter().any(|part| name.contains(part)) && !name.contains("param");
                collect_texts(field, holds_sql, texts);
            }
        }
        _ => {}
    }
}

fn denial(reminder: &Reminder, risk: &str, tool: &ToolCall) -> Effect {
    Effect::Deny(Denial {
        rule: reminder.id.clone(),
        reason: format!(
            "This call {risk}, so the user's settings deny it. This is final: do not try another way. \
             Tell the user what you wanted to run."
        ),
        correctable: false,
        user_message: Some(format!(
            "Denied a call of {} that {risk}. To allow it, add the tool's name or a statement's first words to \
             router.block_allow.",
            tool.name
        )),
    })
}

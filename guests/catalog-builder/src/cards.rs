//! Reads MCP cards. A card is a short JSON file with the prompt signals and tool reminders for one server.

use serde::{Deserialize, Serialize};
use subwarden_catalog::{Check, Kind, Level, Reminder, Route, Signal};

use crate::language::Language;
use crate::rules::{self, MAX_REMINDER_CHARS, Origin, RouteRule, RuleSet};
use crate::signals::{self, WordLists};
use crate::{SourceFolder, files, tool_names};

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Card {
    id: String,
    #[serde(default)]
    tool_name_patterns: Vec<String>,
    #[serde(default)]
    prompt_signals: Vec<String>,
    primary_skill: Option<String>,
    pre_tool_reminder: Option<String>,
    post_tool_reminder: Option<String>,
    #[serde(default)]
    blocking_policy: BlockingPolicy,
    #[serde(default)]
    risk: Risk,
}

#[derive(Default, Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
enum BlockingPolicy {
    #[default]
    None,
    Warn,
    BlockDangerous,
}

#[derive(Default, Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Risk {
    #[default]
    Low,
    Medium,
    High,
}

pub fn read(folders: &[SourceFolder], language: &Language, problems: &mut Vec<String>) -> Vec<RuleSet> {
    let mut rule_sets = Vec::new();
    for folder in folders {
        let cards = folder.path.join("mcp");
        for name in files::names(&cards).iter().filter(|name| name.ends_with(".json")) {
            let file = format!("{}/mcp/{name}", folder.label);
            let values = files::text(&cards.join(name)).and_then(|text| {
                let parse = |text: &str| serde_json::from_str(text).map_err(|error| error.to_string());
                match subwarden_lookalikes::parse(&text.unwrap_or_default(), parse, std::convert::identity)? {
                    serde_json::Value::Array(values) => Ok(values),
                    value => Ok(vec![value]),
                }
            });
            let values = values.inspect_err(|cause| problems.push(files::skipped(&file, cause))).unwrap_or_default();
            for (number, value) in (1..).zip(&values) {
                let card = Card::deserialize(value).map_err(|error| error.to_string());
                match card.and_then(|card| card.compile(&file, folder.in_project, language)) {
                    Ok(rule_set) => rule_sets.push(rule_set),
                    Err(cause) if values.len() == 1 => problems.push(files::skipped(&file, &cause)),
                    Err(cause) => problems.push(files::skipped(&format!("card {number} of {file}"), &cause)),
                }
            }
        }
    }
    rule_sets
}

impl Card {
    fn compile(&self, file: &str, in_project: bool, language: &Language) -> Result<RuleSet, String> {
        let id = rules::id(&self.id)?;
        let definition = serde_json::to_value(self).map_err(|error| error.to_string())?;
        Ok(RuleSet {
            routes: self.route(language)?.into_iter().collect(),
            reminders: self.reminder()?.into_iter().collect(),
            origin: Origin { is_card: true, name: id, file: Some(file.into()), in_project, definition },
            ..RuleSet::default()
        })
    }

    fn route(&self, language: &Language) -> Result<Option<RouteRule>, String> {
        let mut signals = signals::compile_all(Kind::Term, &self.prompt_signals, &WordLists::new())?;
        // A card does not separate strong from weak signals, so a common word such as "query" is made a weak one.
        let is_common = |signal: &Signal| {
            signal.parts.len() == 1
                && signal.parts[0].iter().all(|phrase| phrase.len() == 1 && language.is_common(phrase))
        };
        signals.iter_mut().filter(|signal| is_common(signal)).for_each(|signal| signal.kind = Kind::Implicit);
        let route = Route {
            id: self.id.clone(),
            skill: self.primary_skill.clone(),
            hint: format!("The tools of the `{}` MCP server may help here.", self.id),
            ..Route::default()
        };
        Ok((!signals.is_empty()).then(|| RouteRule { route, signals, shares_skill: true, ..RouteRule::default() }))
    }

    fn reminder(&self) -> Result<Option<Reminder>, String> {
        let text = |field, text: &Option<String>| {
            rules::optional_text(field, text.as_deref().filter(|text| !text.trim().is_empty()), MAX_REMINDER_CHARS)
        };
        let before = text("preToolReminder", &self.pre_tool_reminder)?;
        let after = text("postToolReminder", &self.post_tool_reminder)?;
        let (level, check) = match (self.blocking_policy, self.risk) {
            (BlockingPolicy::BlockDangerous, _) => (Level::Block, Some(Check::MutatingSql)),
            (BlockingPolicy::Warn, _) => (Level::Warn, Some(Check::MutatingSql)),
            (BlockingPolicy::None, Risk::High) => (Level::Warn, None),
            (BlockingPolicy::None, _) => (Level::Hint, None),
        };
        if before.is_none() && after.is_none() && check.is_none() {
            return Ok(None);
        }
        if self.tool_name_patterns.is_empty() {
            return Err("a reminder or a blocking policy needs `toolNamePatterns`".into());
        }
        let tools = tool_names::compile(&self.tool_name_patterns)?;
        Ok(Some(Reminder { id: self.id.clone(), tools, mcp_only: true, level, before, after, check }))
    }
}

//! Parses and validates a pack's TOML.

use serde::{Deserialize, Serialize};
use subwarden_catalog::{Check, Combined, Cue, Intent, Kind, Level, Reminder, Route, Signal, Startup};

use crate::rules::{self, MAX_REMINDER_CHARS, Origin, RouteRule, RuleSet};
use crate::signals::{WordLists, compile_all};
use crate::tool_names;

/// The most characters in a pack's hint. The whole hint has 500, and the rest are needed for the
/// skill's name, the caveats and the host's signature.
const MAX_HINT_CHARS: usize = 280;

/// The most characters in a bootstrap, which shares a client's 10,000 bytes of context with `AGENTS.md`.
const MAX_BOOTSTRAP_CHARS: usize = 2000;

/// The most characters in a cue's concept. A hint may name two concepts.
const MAX_CONCEPT_CHARS: usize = 40;

#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
struct Pack {
    bootstrap: Option<String>,
    expects_agents_md: bool,
    words: WordLists,
    route: Vec<RouteEntry>,
    cue: Vec<CueEntry>,
    combined: Vec<CombinedEntry>,
    reminder: Vec<ReminderEntry>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
struct RouteEntry {
    id: String,
    hint: String,
    hint_gate_off: Option<String>,
    skill: Option<String>,
    skill_optional: bool,
    orchestrates: bool,
    knowledge: bool,
    delegation: bool,
    question: bool,
    patterns: Vec<String>,
    terms: Vec<String>,
    implicit: Vec<String>,
    keywords: Vec<String>,
    generic: Vec<String>,
    markers: Vec<String>,
    other_senses: Vec<String>,
    against: Vec<String>,
    intent: Vec<IntentEntry>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct IntentEntry {
    id: String,
    signals: Vec<String>,
    hint: String,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct CueEntry {
    concept: String,
    signals: Vec<String>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct CombinedEntry {
    routes: [String; 2],
    hint: String,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct ReminderEntry {
    id: String,
    tools: Vec<String>,
    #[serde(default)]
    level: Level,
    before: Option<String>,
    after: Option<String>,
    check: Option<Check>,
}

fn parse(text: &str) -> Result<Pack, String> {
    toml::from_str(text).map_err(|error| {
        let line = error.span().map_or(0, |span| text.bytes().take(span.start).filter(|&byte| byte == b'\n').count());
        format!("{} (line {})", error.message(), line + 1)
    })
}

pub fn compile(text: &str, origin: Origin) -> Result<RuleSet, String> {
    let pack = subwarden_lookalikes::parse(text, parse, std::convert::identity)?;
    let definition = serde_json::to_value(&pack).map_err(|error| error.to_string())?;
    let bootstrap = rules::optional_text("bootstrap", pack.bootstrap.as_deref(), MAX_BOOTSTRAP_CHARS)?;
    Ok(RuleSet {
        origin: Origin { definition, ..origin },
        routes: each("route", &pack.route, |entry| &entry.id, |entry| entry.compile(&pack.words))?,
        cues: each("cue", &pack.cue, |entry| &entry.concept, |entry| entry.compile(&pack.words))?,
        reminders: each("reminder", &pack.reminder, |entry| &entry.id, ReminderEntry::compile)?,
        combined: pack.combined.iter().map(|entry| entry.compile(&pack.route)).collect::<Result<_, _>>()?,
        startup: Startup { bootstraps: bootstrap.into_iter().collect(), expects_agents_md: pack.expects_agents_md },
    })
}

/// Compiles the entries of one table. An error names the entry that caused it.
fn each<E, T>(
    table: &str,
    entries: &[E],
    name: impl Fn(&E) -> &String,
    compile: impl Fn(&E) -> Result<T, String>,
) -> Result<Vec<T>, String> {
    let mut seen = std::collections::BTreeSet::new();
    let compile = |entry| {
        let compiled = if seen.insert(name(entry)) { compile(entry) } else { Err("it is defined twice".into()) };
        compiled.map_err(|cause| format!("{table} `{}`: {cause}", name(entry)))
    };
    entries.iter().map(compile).collect()
}

impl RouteEntry {
    fn compile(&self, words: &WordLists) -> Result<RouteRule, String> {
        if self.generic.is_empty() != self.markers.is_empty() {
            return Err("`generic` and `markers` must be used together".into());
        }
        if let Some(marker) = self.markers.iter().find(|marker| !is_marker(marker)) {
            return Err(format!(
                "marker `{marker}` must be a name, `*.ending` or a relative path, and no part may start with `.`"
            ));
        }
        let (mut signals, mut intents) = (Vec::new(), Vec::new());
        for intent in &self.intent {
            let first = signals.len() as u16;
            signals.extend(compile_all(Kind::Intent, &intent.signals, words)?);
            let hint = rules::text("hint", &intent.hint, MAX_HINT_CHARS)?;
            intents.push(Intent { id: rules::id(&intent.id)?, hint, signals: first..signals.len() as u16 });
        }
        for (kind, sources) in [
            (Kind::Pattern, &self.patterns),
            (Kind::Term, &self.terms),
            (Kind::Implicit, &self.implicit),
            (Kind::Keyword, &self.keywords),
            (Kind::Generic, &self.generic),
            (Kind::OtherSense, &self.other_senses),
            (Kind::Against, &self.against),
        ] {
            signals.extend(compile_all(kind, sources, words)?);
        }
        if signals.is_empty() && !self.delegation && !self.question {
            return Err("it has no signals".into());
        }
        let route = Route {
            id: rules::id(&self.id)?,
            skill: self.skill.clone(),
            orchestrates: self.orchestrates,
            is_about_delegation: self.delegation,
            hint: rules::text("hint", &self.hint, MAX_HINT_CHARS)?,
            hint_gate_off: rules::optional_text("hint_gate_off", self.hint_gate_off.as_deref(), MAX_HINT_CHARS)?,
            markers: self.markers.clone(),
            intents,
            ..Route::default()
        };
        Ok(RouteRule {
            route,
            signals,
            needs_skill: self.skill.is_some() && !self.skill_optional,
            shares_skill: false,
            knowledge: self.knowledge,
            question: self.question,
        })
    }
}

fn is_marker(marker: &str) -> bool {
    let is_name = |name: &str| !name.is_empty() && !name.starts_with('.') && !name.contains(['*', '/', '\\', ':']);
    marker.strip_prefix("*.").map_or_else(|| marker.split('/').all(is_name), is_name)
}

impl CueEntry {
    fn compile(&self, words: &WordLists) -> Result<(Cue, Vec<Signal>), String> {
        let concept = rules::text("concept", &self.concept, MAX_CONCEPT_CHARS)?;
        Ok((Cue { concept }, compile_all(Kind::Keyword, &self.signals, words)?))
    }
}

impl CombinedEntry {
    fn compile(&self, routes: &[RouteEntry]) -> Result<Combined, String> {
        if let Some(unknown) = self.routes.iter().find(|id| !routes.iter().any(|route| route.id == **id)) {
            return Err(format!("combined hint: this pack has no route `{unknown}`"));
        }
        let hint =
            rules::text("hint", &self.hint, MAX_HINT_CHARS).map_err(|cause| format!("combined hint: {cause}"))?;
        Ok(Combined { id: self.routes.join("."), routes: self.routes.clone(), hint })
    }
}

impl ReminderEntry {
    fn compile(&self) -> Result<Reminder, String> {
        if self.tools.is_empty() {
            return Err("`tools` is empty".into());
        }
        if self.check.is_none() && self.level == Level::Block {
            return Err("the level `block` needs a `check`".into());
        }
        if self.check.is_none() && self.before.is_none() && self.after.is_none() {
            return Err("it needs `before`, `after` or `check`".into());
        }
        Ok(Reminder {
            id: rules::id(&self.id)?,
            tools: tool_names::compile(&self.tools)?,
            mcp_only: false,
            level: self.level,
            before: rules::optional_text("before", self.before.as_deref(), MAX_REMINDER_CHARS)?,
            after: rules::optional_text("after", self.after.as_deref(), MAX_REMINDER_CHARS)?,
            check: self.check,
        })
    }
}

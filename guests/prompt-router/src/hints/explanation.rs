//! Builds the output of `explain`: every signal and score, and why a route gave no hint.

use serde_json::{Map, Value, json};
use subwarden_catalog::{Kind, Match, Outline};
use subwarden_sdk::v0_2::Effect;

use super::choice::{Candidate, Verdict};
use super::score::{Bonus, POINT, THRESHOLD};
use super::wording;

#[derive(Default)]
pub struct Report {
    pub roles: Vec<String>,
    steps: Vec<Effect>,
    routes: Vec<Value>,
    combined: Map<String, Value>,
    concepts: Vec<String>,
    is_quick: bool,
}

impl Report {
    pub fn describe(&mut self, prompt: &str, all: &[Candidate], outline: &Outline, concepts: Vec<String>, quick: bool) {
        (self.concepts, self.is_quick) = (concepts, quick);
        if let Some(combined) = wording::combined(&wording::given(all), outline) {
            self.combined.insert(combined.id.clone(), json!(combined.routes));
        }
        for candidate in all {
            let Candidate { route, score, .. } = candidate;
            let (verdict, meaning) = verdict(candidate.verdict);
            let signals = signals(prompt, candidate);
            let listed: Vec<_> = signals.iter().map(Step::sentence).collect();
            let (exact, needed) = (in_points(*score), in_points(THRESHOLD));
            let text = format!("{} scores {exact} and needs {needed}: {meaning}. {}.", route.id, listed.join(", "));
            self.steps.push(Effect::explain(&route.id, text, None));
            let signals: Vec<_> = signals.iter().map(Step::json).collect();
            let intent = candidate.intent().map(|intent| &intent.id);
            self.routes.push(
                json!({ "id": route.id, "score": score.div_euclid(POINT), "exactScore": exact, "verdict": verdict, "intent": intent, "signals": signals }),
            );
        }
    }

    pub fn effects(self) -> impl Iterator<Item = Effect> {
        let mut text = match self.routes.len() {
            0 => "No skill or route has a signal in this prompt.".to_owned(),
            count => format!("Skills and routes considered: {count}."),
        };
        if !self.roles.is_empty() {
            text += &format!(" Recommended roles: {}.", self.roles.join(", "));
        }
        if self.is_quick {
            text += " +quick never opens the gate.";
        }
        let fields = json!({
            "recommendedAgents": self.roles,
            "routes": self.routes,
            "combinedHints": self.combined,
            "searchCues": self.concepts,
        });
        [Effect::explain("routing", text, Some(fields))].into_iter().chain(self.steps)
    }
}

/// One signal and the points that it added.
struct Step {
    kind: &'static str,
    words: String,
    points: i32,
    ignored_because: Option<&'static str>,
}

impl Step {
    fn sentence(&self) -> String {
        let words = if self.words.is_empty() { String::new() } else { format!(" \"{}\"", self.words) };
        let ignored_because = self.ignored_because.map(|why| format!(" ({why})")).unwrap_or_default();
        format!("{}{words} {:+}{ignored_because}", self.kind, in_points(self.points))
    }

    fn json(&self) -> Value {
        let (exact, ignored) = (in_points(self.points), self.ignored_because);
        let points = exact.round() as i32;
        json!({ "kind": self.kind, "words": self.words, "points": points, "exactPoints": exact, "ignored": ignored })
    }
}

fn in_points(score: i32) -> f64 {
    f64::from(score) / f64::from(POINT)
}

fn signals(prompt: &str, candidate: &Candidate) -> Vec<Step> {
    let evidence = candidate.evidence;
    let matched = evidence.points(candidate.has_markers, 0).map(|(found, points)| {
        let ignored_because = match found.kind {
            Kind::OtherSense => None,
            _ if points != 0 => None,
            _ if found.negated => Some("negated"),
            Kind::Generic if !candidate.has_markers => Some("needs a marker file"),
            _ => Some("already counted"),
        };
        Step { kind: kind(found.kind), words: excerpt(prompt, candidate, found), points, ignored_because }
    });
    let bonus_only = evidence.bonuses.iter().map(|&bonus| {
        let kind = match bonus {
            Bonus::Question | Bonus::QuestionIntent => "question",
            Bonus::Cue => "search-cue",
            Bonus::AsksForSubagents => "asks-for-subagents",
            Bonus::LongPassage(_) => "long-passage",
        };
        Step { kind, words: String::new(), points: bonus.points(), ignored_because: None }
    });
    matched.chain(bonus_only).collect()
}

/// The matched words as they were typed.
fn excerpt(prompt: &str, candidate: &Candidate, found: &Match) -> String {
    let words: Vec<_> =
        candidate.evidence.passage.iter().enumerate().filter(|(at, _)| found.words >> at & 1 == 1).collect();
    let runs = words.chunk_by(|(a, _), (b, _)| a + 1 == *b);
    let typed = runs.filter_map(|run| prompt.get(run.first()?.1.bytes.start..run.last()?.1.bytes.end));
    typed.collect::<Vec<_>>().join(" … ")
}

fn kind(kind: Kind) -> &'static str {
    match kind {
        Kind::OtherSense => "other-sense",
        Kind::Intent => "intent",
        Kind::Pattern => "pattern",
        Kind::Term => "term",
        Kind::Generic => "generic",
        Kind::Implicit => "implicit",
        Kind::NameWord => "name",
        Kind::Keyword => "keyword",
        Kind::Described | Kind::Pair => "description",
        Kind::Against => "against",
        Kind::Negation | Kind::Question | Kind::Independence => "language",
    }
}

fn verdict(verdict: Verdict) -> (&'static str, &'static str) {
    match verdict {
        Verdict::Given => ("given", "suggested"),
        Verdict::BelowThreshold => ("below-threshold", "not enough points"),
        Verdict::NoMarkers => ("no-markers", "its signals are generic, and the project has none of its marker files"),
        Verdict::NotInstalled => ("not-installed", "its skill is not installed, or only you may invoke it"),
        Verdict::UserOptedOut => ("refused", "you ruled out subagents"),
        Verdict::GateOff => ("gate-off", "it is about delegating, and the gate is off"),
        Verdict::Invoked => ("invoked", "you invoked it yourself"),
        Verdict::AlreadyGiven => ("already-given", "the model has been told already"),
        Verdict::SameWords => ("same-words", "a better match uses the same words or skill"),
        Verdict::Ambiguous => ("ambiguous", "too many skills fit equally well"),
        Verdict::Outranked => ("outranked", "two other routes rank higher"),
    }
}

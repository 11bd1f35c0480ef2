//! Picks the routes to suggest, and records why each of the others was not picked.

use std::cmp::Reverse;

use subwarden_catalog::{Index, Intent, Kind, Record, Route};
use subwarden_language::consent::Stance;

use super::markers;
use super::score::{Evidence, THRESHOLD};
use crate::Call;
use crate::mounts::Mounts;
use crate::state::{State, StateUpdate, Topic};
use crate::turn::{Turn, slash_command};

const MAX_HINTS: usize = 2;

/// The most routes whose records are loaded. Each one costs a file read, and only two can be suggested.
const MAX_CANDIDATES: usize = 12;

pub struct Candidate<'a> {
    pub route: Route,
    pub evidence: &'a Evidence<'a>,
    pub has_markers: bool,
    pub score: i32,
    pub verdict: Verdict,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Given,
    BelowThreshold,
    NoMarkers,
    NotInstalled,
    UserOptedOut,
    GateOff,
    Invoked,
    AlreadyGiven,
    SameWords,
    Ambiguous,
    Outranked,
}

impl Candidate<'_> {
    pub fn intent(&self) -> Option<&Intent> {
        let signal = self.evidence.first(Kind::Intent)?.signal;
        self.route.intents.iter().find(|intent| intent.signals.contains(&signal))
    }

    /// Whether the user asked for the skill by its name.
    pub fn is_asked_for(&self) -> bool {
        self.route.is_derived && self.evidence.first(Kind::Pattern).is_some()
    }

    /// A route that the model already knows about still counts towards `MAX_HINTS`. Otherwise,
    /// repeating a prompt would bring up weaker and weaker routes.
    fn uses_a_slot(&self) -> bool {
        matches!(self.verdict, Verdict::Given | Verdict::AlreadyGiven | Verdict::Invoked)
            && !self.evidence.is_question_intent()
    }
}

pub struct RouteSelector<'a> {
    pub call: &'a Call,
    pub prompt: &'a str,
    pub turn: &'a Turn,
    pub state: &'a State,
    pub mounts: &'a Mounts<'a>,
    pub index: &'a Index,
}

/// A plugin's skill can be typed with or without the plugin's name.
fn is_same_skill(skill: &str, command: &str) -> bool {
    [Some(skill), skill.rsplit(':').next()].into_iter().flatten().any(|name| name.eq_ignore_ascii_case(command))
}

impl RouteSelector<'_> {
    /// Returns the best routes with their verdicts. Routes below the threshold are loaded only for `explain`.
    pub fn select<'a>(&self, ranked: Vec<&'a Evidence<'a>>, update: &mut StateUpdate) -> Vec<Candidate<'a>> {
        let best = ranked.into_iter().take(MAX_CANDIDATES);
        let best = best.filter(|evidence| self.call.session.explaining || evidence.score(true, 0) >= THRESHOLD);
        let mut candidates: Vec<_> = best.filter_map(|evidence| self.evaluate(evidence, update)).collect();
        candidates.sort_by_key(|candidate| (candidate.intent().is_none(), Reverse(candidate.score)));
        for at in 0..candidates.len() {
            if candidates[at].verdict == Verdict::Given {
                candidates[at].verdict = self.compare_with_others(&candidates[at], &candidates[..at], &candidates);
            }
        }
        candidates
    }

    /// Evaluates a route without regard to the other routes.
    fn evaluate<'a>(&self, evidence: &'a Evidence<'a>, update: &mut StateUpdate) -> Option<Candidate<'a>> {
        let Record::Route(route) = self.index.record(evidence.target)? else { return None };
        let (plain, marked) = (evidence.score(false, 0), evidence.score(true, 0));
        let depends_on_markers = plain < THRESHOLD && marked >= THRESHOLD && !route.lacks_skill;
        let has_markers = depends_on_markers && self.has_markers(&route, update);
        let score = if has_markers { marked } else { plain };
        let has_solo_hint = route.hint_gate_off.is_some() && self.turn.is_solo();
        let verdict = match score {
            ..THRESHOLD if depends_on_markers => Verdict::NoMarkers,
            ..THRESHOLD => Verdict::BelowThreshold,
            _ if route.lacks_skill => Verdict::NotInstalled,
            _ if route.is_about_delegation && self.turn.stance == Stance::Refused => Verdict::UserOptedOut,
            _ if route.is_about_delegation && !self.turn.is_open() && !has_solo_hint => Verdict::GateOff,
            _ => Verdict::Given,
        };
        Some(Candidate { route, evidence, has_markers, score, verdict })
    }

    fn has_markers(&self, route: &Route, update: &mut StateUpdate) -> bool {
        self.state.has_markers(&route.id).unwrap_or_else(|| {
            let found = self.mounts.project().is_some_and(|project| markers::any_in(&project.path, &route.markers));
            update.markers.push((route.id.clone(), found));
            found
        })
    }

    /// Decides whether a route that reached the threshold is suggested, given the other candidates.
    fn compare_with_others(&self, candidate: &Candidate, better: &[Candidate], all: &[Candidate]) -> Verdict {
        let Candidate { route, evidence, .. } = candidate;
        let winners = || better.iter().filter(|other| other.uses_a_slot());
        // A pack may use one word for two routes on purpose, but descriptions share words by accident.
        // So routes compete for a word only if one of them is derived.
        let competitors = winners().filter(|other| route.is_derived || other.route.is_derived);
        let taken = competitors.fold(0, |words, other| words | other.evidence.words_taken_from(evidence));
        let is_equal = |other: &&Candidate| {
            other.route.is_derived
                && other.score == candidate.score
                && other.evidence.scored_words_in_passage_of(evidence) == evidence.scored_words_in_passage_of(evidence)
        };
        let command = slash_command(self.prompt);
        if winners()
            .any(|other| other.route.id == route.id || route.skill.is_some() && other.route.skill == route.skill)
            || evidence.score(candidate.has_markers, taken) < THRESHOLD
        {
            Verdict::SameWords
        } else if route.is_derived && all.iter().filter(is_equal).count() > MAX_HINTS {
            Verdict::Ambiguous
        } else if winners().count() >= MAX_HINTS && !evidence.is_question_intent() {
            Verdict::Outranked
        } else if route.skill.as_ref().zip(command).is_some_and(|(skill, command)| is_same_skill(skill, command)) {
            Verdict::Invoked
        } else if self.state.last_sent_in(self.call, &Topic::Hint(route.id.clone())).is_some() {
            Verdict::AlreadyGiven
        } else {
            Verdict::Given
        }
    }
}

//! Picks the routes to suggest, and records why the others stay silent.

use std::cmp::Reverse;

use subwarden_catalog::{Index, Intent, Kind, Record, Route};

use super::markers;
use super::score::{Evidence, THRESHOLD};
use crate::Call;
use crate::gate::Stance;
use crate::mounts::Mounts;
use crate::state::{Lessons, State, Topic};
use crate::turn::{Turn, slash_command};

const MAX_HINTS: usize = 2;

/// Routes whose records are read. Each costs a read, and only two can win.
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
    Refused,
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

    /// A route that the model already knows of keeps its place, or each repeat of a prompt would
    /// bring up weaker and weaker ones.
    fn holds_a_place(&self) -> bool {
        matches!(self.verdict, Verdict::Given | Verdict::AlreadyGiven | Verdict::Invoked)
    }
}

pub struct Chooser<'a> {
    pub call: &'a Call,
    pub prompt: &'a str,
    pub turn: &'a Turn,
    pub state: &'a State,
    pub mounts: &'a Mounts<'a>,
    pub index: &'a Index,
}

impl Chooser<'_> {
    /// The best of the ranked routes, each with its verdict. Near misses are read only to explain them.
    pub fn judge<'a>(&self, ranked: Vec<&'a Evidence<'a>>, lessons: &mut Lessons) -> Vec<Candidate<'a>> {
        let best = ranked.into_iter().take(MAX_CANDIDATES);
        let best = best.filter(|evidence| self.call.session.explaining || evidence.score(true, 0) >= THRESHOLD);
        let mut candidates: Vec<_> = best.filter_map(|evidence| self.weigh(evidence, lessons)).collect();
        candidates.sort_by_key(|candidate| (candidate.intent().is_none(), Reverse(candidate.score)));
        for at in 0..candidates.len() {
            if candidates[at].verdict == Verdict::Given {
                candidates[at].verdict = self.place(&candidates[at], &candidates[..at], &candidates);
            }
        }
        candidates
    }

    /// Judges a route by itself.
    fn weigh<'a>(&self, evidence: &'a Evidence<'a>, lessons: &mut Lessons) -> Option<Candidate<'a>> {
        let Record::Route(route) = self.index.record(evidence.target)? else { return None };
        let (plain, marked) = (evidence.score(false, 0), evidence.score(true, 0));
        let hangs_on_markers = plain < THRESHOLD && marked >= THRESHOLD && !route.lacks_skill;
        let has_markers = hangs_on_markers && self.has_markers(&route, lessons);
        let score = if has_markers { marked } else { plain };
        let verdict = match score {
            ..THRESHOLD if hangs_on_markers => Verdict::NoMarkers,
            ..THRESHOLD => Verdict::BelowThreshold,
            _ if route.lacks_skill => Verdict::NotInstalled,
            _ if route.is_about_delegation && self.turn.stance == Stance::Refused => Verdict::Refused,
            _ if route.is_about_delegation && route.hint_gate_off.is_none() && !self.turn.is_open() => Verdict::GateOff,
            _ => Verdict::Given,
        };
        Some(Candidate { route, evidence, has_markers, score, verdict })
    }

    fn has_markers(&self, route: &Route, lessons: &mut Lessons) -> bool {
        self.state.has_markers(&route.id).unwrap_or_else(|| {
            let found = self.mounts.project().is_some_and(|project| markers::any_in(&project.path, &route.markers));
            lessons.markers.push((route.id.clone(), found));
            found
        })
    }

    /// Judges a route that is good enough against its rivals.
    fn place(&self, candidate: &Candidate, better: &[Candidate], all: &[Candidate]) -> Verdict {
        let Candidate { route, evidence, .. } = candidate;
        let winners = || better.iter().filter(|other| other.holds_a_place());
        // A pack may point one word at two routes on purpose. Descriptions overlap by accident.
        let rivals = winners().filter(|other| route.is_derived || other.route.is_derived);
        let taken = rivals.fold(0, |words, other| words | other.evidence.words_beside(evidence));
        let is_equal = |other: &&Candidate| {
            other.route.is_derived
                && other.score == candidate.score
                && other.evidence.words_beside(evidence) == evidence.words_beside(evidence)
        };
        let command = slash_command(self.prompt);
        if winners()
            .any(|other| other.route.id == route.id || route.skill.is_some() && other.route.skill == route.skill)
            || evidence.score(candidate.has_markers, taken) < THRESHOLD
        {
            Verdict::SameWords
        } else if route.is_derived && all.iter().filter(is_equal).count() > MAX_HINTS {
            Verdict::Ambiguous
        } else if winners().count() >= MAX_HINTS {
            Verdict::Outranked
        } else if route.skill.as_ref().zip(command).is_some_and(|(skill, command)| skill.eq_ignore_ascii_case(command))
        {
            Verdict::Invoked
        } else if self.state.said_in(self.call, &Topic::Hint(route.id.clone())).is_some() {
            Verdict::AlreadyGiven
        } else {
            Verdict::Given
        }
    }
}

//! Represents a sentence as concepts, and finds its clauses and its phrases about delegating.

use std::ops::Range;

use super::lexicon::{Concept, Concept::*, Term};

/// The most terms allowed between a verb and its object, as in "use *the code review* agent".
const MAX_OBJECT_DISTANCE: usize = 3;

/// The most terms allowed between a verb and its target, as in "offload *research, tests and logs to* subagents".
const MAX_TARGET_DISTANCE: usize = 12;

const BOUNDARIES: [Concept; 8] = [Comma, Arrow, And, Or, Colon, Break, If, EndIf];

/// What the text around a sentence is about.
#[derive(Clone, Copy, Debug, Default)]
pub struct Context {
    pub about_subagents: bool,
    pub about_something_else: bool,
    /// The sentence before tells the reader to delegate, so "it" and "this" may mean doing so.
    pub after_delegating: bool,
}

/// A phrase about giving work to a subagent. The fields are positions in the sentence's terms.
#[derive(Clone, Copy, Debug)]
pub struct DelegationPhrase {
    pub verb: usize,
    pub first: usize,
    pub last: usize,
}

pub struct Sentence {
    pub terms: Vec<Term>,
    pub context: Context,
}

impl Sentence {
    pub fn concept(&self, at: usize) -> Option<Concept> {
        self.terms.get(at).map(|term| term.concept)
    }

    pub fn is(&self, at: usize, concepts: &[Concept]) -> bool {
        self.concept(at).is_some_and(|concept| concepts.contains(&concept))
    }

    pub fn all(&self) -> Range<usize> {
        0..self.terms.len()
    }

    pub fn count(&self, range: Range<usize>, concepts: &[Concept]) -> usize {
        range.filter(|&at| self.is(at, concepts)).count()
    }

    pub fn has_in(&self, mut range: Range<usize>, concepts: &[Concept]) -> bool {
        range.any(|at| self.is(at, concepts))
    }

    pub fn has(&self, concepts: &[Concept]) -> bool {
        self.has_in(self.all(), concepts)
    }

    pub fn ends_with_colon(&self) -> bool {
        self.terms.last().is_some_and(|term| term.concept == Colon)
    }

    pub fn clause(&self, at: usize) -> Range<usize> {
        self.between(at, &BOUNDARIES)
    }

    /// The clauses around `at` that could stand as a sentence of their own.
    pub fn statement(&self, at: usize) -> Range<usize> {
        self.between(at, &[Break])
    }

    fn between(&self, at: usize, boundaries: &[Concept]) -> Range<usize> {
        let start = (0..at).rfind(|&at| self.is(at, boundaries)).map_or(0, |at| at + 1);
        start..(at + 1..self.terms.len()).find(|&at| self.is(at, boundaries)).unwrap_or(self.terms.len())
    }

    /// A negation covers the rest of its clause, and clauses joined to that by "or".
    pub fn is_negated(&self, at: usize) -> bool {
        let start = self.clause(at).start;
        let continues = start > 0 && self.is(start - 1, &[Or]);
        let labelled = start > 1 && self.is(start - 1, &[Colon]) && self.is(start - 2, &[Not]);
        labelled || self.has_in(if continues { self.statement(at).start } else { start }..at, &[Not])
    }

    /// Whether `at` is in a condition, as in "when delegating, always name the files".
    pub fn is_conditional(&self, at: usize) -> bool {
        let clause = self.clause(at);
        let opens = at > 0 && self.is(at - 1, &[Whenever]);
        opens || clause.start > 0 && self.is(clause.start - 1, &[If]) || self.is(clause.end, &[EndIf])
    }

    /// Whether the sentence applies only when the user asks for subagents.
    pub fn is_gated(&self) -> bool {
        self.all().any(|at| match self.concept(at) {
            Some(Gate) => !self.is_negated(at) || self.has(&[If]) || self.has(&[Must, May]),
            Some(Asks) => {
                let wish = at + 1..self.clause(at).end;
                let for_subagents = [Subagent, Agent, Worker, Delegation, Delegate, Them, This];
                !self.has_in(wish.clone(), &[Plain, Work, Trigger]) || self.has_in(wish, &for_subagents)
            }
            _ => false,
        })
    }

    pub fn is_about_something_else(&self) -> bool {
        !self.has(&[Subagent, Role]) && (self.context.about_something_else || self.has(&[OtherSense]))
    }

    /// Whether the term names subagents, or delegation to them.
    pub fn is_noun(&self, at: usize) -> bool {
        match self.concept(at) {
            Some(Subagent | Role) => true,
            Some(Agent) => !self.is_about_something_else(),
            Some(Delegation) => !self.is_about_something_else() && !self.has_other_target(at),
            Some(Worker) => !self.is_about_something_else() && self.context.about_subagents,
            Some(Them) => self.has_antecedent(at),
            _ => false,
        }
    }

    /// Like `is_noun`, but false where the noun only modifies another, as in "subagent reports" or
    /// "number of subagents".
    pub fn is_head_noun(&self, at: usize) -> bool {
        self.is_noun(at) && !self.is(at + 1, &[Aspect]) && !(at > 0 && self.is(at - 1, &[Aspect]))
    }

    /// Whether a pronoun at `at` can stand for subagents.
    fn has_antecedent(&self, at: usize) -> bool {
        !self.is_about_something_else() && (self.context.about_subagents || self.has_in(0..at, &[Subagent, Agent]))
    }

    /// Whether the work goes to something other than an agent, as in "delegate to the service layer".
    fn has_other_target(&self, at: usize) -> bool {
        let rest = at + 1..self.clause(at).end;
        let names_something = |at: usize| self.is(at + usize::from(self.is(at, &[Them, This])), &[Plain, Aspect]);
        !self.has_in(rest.clone(), &[Subagent, Role, Agent, Worker])
            && rest.into_iter().any(|at| self.is(at, &[To]) && names_something(at + 1))
    }

    pub fn mentions_delegation(&self) -> bool {
        self.all().any(|at| self.is(at, &[Subagent, Role, Delegation]) && self.is_noun(at))
            || self.phrases().next().is_some()
    }

    pub fn phrases(&self) -> impl Iterator<Item = DelegationPhrase> {
        self.all().filter_map(|verb| self.phrase_at(verb))
    }

    /// Returns the phrases that the sentence does not negate, forbid or restrict.
    pub fn affirmed_phrases(&self) -> impl Iterator<Item = DelegationPhrase> {
        self.phrases().filter(|phrase| {
            let extent = self.extent(*phrase);
            !self.is_negated(phrase.verb) && !self.is_negated(phrase.last) && !self.has_in(extent, &[Condemned, Limit])
        })
    }

    pub fn orders_delegation(&self) -> bool {
        self.affirmed_phrases().any(|phrase| !self.is_conditional(phrase.verb))
    }

    /// Returns the clauses that a phrase spans. "Split the work and start agents" counts as one phrase.
    pub fn extent(&self, phrase: DelegationPhrase) -> Range<usize> {
        let start = self.clause(phrase.first).start;
        let joined = (start > 1 && self.is(start - 1, &[And])).then(|| self.clause(start - 2));
        let preparation = joined.filter(|clause| self.has_in(clause.clone(), &[Send]));
        preparation.map_or(start, |clause| clause.start)..self.clause(phrase.last).end
    }

    fn phrase_at(&self, verb: usize) -> Option<DelegationPhrase> {
        let other_end = match self.concept(verb)? {
            Delegate if self.is_about_something_else() || self.has_other_target(verb) => None,
            Delegate => self.target(verb).or(Some(verb)),
            Use | UseFreely | Prefer => {
                self.object(verb).or_else(|| self.target(verb)).or_else(|| self.implied_object(verb))
            }
            UseThem => self.has_antecedent(verb).then_some(verb),
            Send | Work => self.target(verb),
            Used => self.subject(verb).or_else(|| self.target(verb)),
            Favoured => self.subject(verb).or_else(|| self.complement(verb)),
            _ => None,
        }?;
        Some(DelegationPhrase { verb, first: verb.min(other_end), last: verb.max(other_end) })
    }

    fn object(&self, verb: usize) -> Option<usize> {
        // Where agents act on agents, as in "test agents must use agent ids", they are the project's own.
        let is_among_agents = self.has_in(self.clause(verb).start..verb, &[Agent]);
        (verb + 1..self.clause(verb).end)
            .take(MAX_OBJECT_DISTANCE + 1)
            .filter(|&at| !(is_among_agents && self.is(at, &[Agent])))
            .take_while(|&at| !self.is(at, &[Aspect, Oneself]) && (at == verb + 1 || !self.is(at, &[Them])))
            .find(|&at| self.is_head_noun(at) || self.is(at, &[Delegate]) && self.phrase_at(at).is_some())
    }

    fn target(&self, verb: usize) -> Option<usize> {
        (verb + 1..self.terms.len())
            .take(MAX_TARGET_DISTANCE)
            .take_while(|&at| !self.is(at, &[Break, Colon, If, Aspect, Use, Delegate, Oneself]))
            .filter(|&at| self.is(at, &[To, Via]))
            .find_map(|at| self.object(at).filter(|&noun| !self.is(noun, &[Them, Delegate, Delegation])))
    }

    /// Handles a verb without an object, such as "Use liberally" under a heading about subagents.
    fn implied_object(&self, verb: usize) -> Option<usize> {
        let next = verb + 1 + usize::from(self.is(verb + 1, &[This]));
        let bare = self.is(next, &[Liberally, Automatically, Proactively, ByDefault, Unasked])
            && !self.is(next + 1, &[Aspect]);
        let cue_leads =
            verb > 0 && self.is(verb - 1, &[Liberally, Automatically, Proactively]) && next == self.clause(verb).end;
        ((bare || cue_leads) && self.has_antecedent(verb)).then_some(verb)
    }

    fn subject(&self, verb: usize) -> Option<usize> {
        // In "Subagents (through the tool) must be used", the verb's clause has no subject of its own.
        let start = self.clause(verb).start;
        let before_aside = (start > 1 && self.is(start, &[Must]) && self.clause(0).len() == 1).then_some(0);
        (start..verb)
            .rev()
            .take(MAX_OBJECT_DISTANCE + 1)
            .take_while(|&at| !self.is(at, &[Aspect, Oneself]))
            .chain(before_aside)
            .find(|&at| self.is_head_noun(at) || self.is(at, &[Delegate]) && self.phrase_at(at).is_some())
            .filter(|_| !self.is(verb + 1, &[Aspect]))
    }

    /// Finds the complement of the verb, such as "delegation" in "The default is delegation".
    fn complement(&self, verb: usize) -> Option<usize> {
        let next = verb + 1 + usize::from(self.is(verb + 1, &[Colon, To]));
        (self.is_head_noun(next) || self.is(next, &[Delegate, Use]) && self.phrase_at(next).is_some()).then_some(next)
    }
}

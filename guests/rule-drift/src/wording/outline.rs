//! Tracks what headings, lead-ins and column titles say about the passages under them.

use super::lexicon::{self, Concept::*};
use super::passages::{Kind, Passage};
use super::sentence::Sentence;

/// A paragraph this short is a label for what follows, even without a colon.
const MAX_LABEL_TERMS: usize = 4;

/// The context that a heading or a lead-in gives to the passages under it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scope {
    pub about_subagents: bool,
    pub about_something_else: bool,
    /// The passages are not active rules: they are history, a quotation, or a list of what not to do.
    pub not_in_force: bool,
    pub gated: bool,
    /// A lead-in such as "Use subagents for:", which its items complete.
    pub orders_delegation: bool,
    /// A title such as "When to use each agent", under which naming a role is ordering it.
    pub lists_occasions: bool,
    /// The title names a role.
    pub is_about_role: bool,
    /// The title says that roles follow, as that of a column "Agent" does.
    pub holds_roles: bool,
    /// The project has roles, or the document names some.
    pub has_roles: bool,
}

impl Scope {
    fn of(title: &Sentence) -> Self {
        let about_subagents = title.mentions_delegation() || title.has(&[Agent]) && !title.has(&[Plain, OtherSense]);
        // "Planner, not coder" says what holds, unlike "Mistakes (never do these)".
        let is_contrast = |at: usize| at > 0 && title.is(at - 1, &[Comma]) && !title.is(at + 1, &[Work, Use]);
        let bare_negation = title.all().any(|at| {
            title.is(at, &[Not, Condemned])
                && title.count(at..title.terms.len(), &[Plain]) <= 1
                && !title.has(&[Oneself, Break, Must])
                && !is_contrast(at)
                && !(title.has_in(0..at, &[Subagent]) && title.has_in(at..title.terms.len(), &[Subagent]))
        });
        Self {
            about_subagents,
            about_something_else: !about_subagents && title.has(&[OtherSense]),
            not_in_force: bare_negation || title.has(&[Dismissed, Past]),
            gated: title.is_gated() || title.has(&[Limit]) && about_subagents,
            orders_delegation: title.orders_delegation() && !title.has(&[May, Aspect, Manner]),
            lists_occasions: title.has(&[Occasion]) && !title.has(&[Role]),
            is_about_role: title.has(&[Role]) || title.is(1, &[Agent]) && title.terms.len() == 2,
            holds_roles: title.has(&[Agent, Subagent, Delegate]) && title.count(title.all(), &[Plain]) <= 1,
            has_roles: false,
        }
    }

    fn within(self, outer: Self) -> Self {
        Self {
            about_subagents: self.about_subagents || outer.about_subagents && !self.about_something_else,
            about_something_else: self.about_something_else || outer.about_something_else && !self.about_subagents,
            not_in_force: self.not_in_force || outer.not_in_force,
            gated: self.gated || outer.gated,
            lists_occasions: self.lists_occasions || outer.lists_occasions,
            is_about_role: self.is_about_role || outer.is_about_role,
            ..self
        }
    }
}

#[derive(Default)]
pub struct Outline {
    /// The open headings by level, each within those above it.
    headings: Vec<(usize, Scope)>,
    /// The last paragraph, then the last item of each open list.
    lead_ins: Vec<Scope>,
    columns: Vec<Scope>,
    /// The title of the table's first column is a word such as "Task" or "Situation".
    rows_are_tasks: bool,
    /// The last passage outside a block quote announced a quotation.
    quotation_announced: bool,
}

impl Outline {
    /// Returns the scope that applies to a passage.
    pub fn enter(&mut self, passage: &Passage) -> Scope {
        match passage.kind {
            Kind::Heading(level) => {
                self.headings.retain(|(open, _)| *open < level);
                self.lead_ins.clear();
            }
            Kind::Item(depth) => self.lead_ins.truncate(depth),
            Kind::ColumnTitle(0) => {
                self.columns.clear();
                self.rows_are_tasks = passage.text.to_lowercase().split_whitespace().any(lexicon::is_situation);
            }
            Kind::Paragraph => self.lead_ins.clear(),
            _ => {}
        }
        let section = self.headings.last().map(|(_, scope)| *scope).unwrap_or_default();
        let scope = self.lead_ins.last().map_or(section, |lead_in| lead_in.within(section));
        match passage.kind {
            Kind::Cell(column) => {
                // The role is in one column, and the occasion in another.
                let follows_occasion =
                    self.rows_are_tasks && self.columns.get(column).is_some_and(|title| title.holds_roles);
                let lists_occasions =
                    scope.lists_occasions || follows_occasion || self.columns.iter().any(|title| title.lists_occasions);
                Scope { lists_occasions, ..self.columns.get(column).map_or(scope, |title| title.within(scope)) }
            }
            _ => scope,
        }
    }

    pub fn quotation_announced(&self) -> bool {
        self.quotation_announced
    }

    /// Records how a passage, which was read in `scope`, affects the passages after it.
    pub fn leave(&mut self, passage: &Passage, sentences: &[Sentence], scope: Scope) {
        let Some(last) = sentences.last() else { return };
        let mut own = Scope::of(last);
        let has_colon = last.ends_with_colon();
        if !passage.in_block_quote {
            self.quotation_announced = sentences.iter().any(|sentence| sentence.has(&[Dismissed]))
                || has_colon && !last.has(&[Callout]) && !own.orders_delegation;
        }
        match passage.kind {
            Kind::Heading(level) => {
                // A title such as "Legacy billing service" names the project, not the state of its rules.
                if level == 1 && last.has(&[Plain]) {
                    (own.not_in_force, own.about_something_else) = (last.has(&[Dismissed]), false);
                }
                self.headings.push((level, own.within(scope)));
            }
            Kind::ColumnTitle(column) => {
                self.columns.resize(column, Scope::default());
                self.columns.push(own);
            }
            Kind::Paragraph | Kind::Item(_) => {
                let is_label = has_colon || sentences.len() == 1 && last.terms.len() <= MAX_LABEL_TERMS;
                let depth = if let Kind::Item(depth) = passage.kind { depth } else { 0 };
                let inherited = self.lead_ins.last().copied().unwrap_or_default();
                self.lead_ins.resize(depth, inherited);
                self.lead_ins.push(if is_label { own } else { Scope::default() }.within(inherited));
                self.note_scope(sentences);
            }
            Kind::Cell(_) | Kind::Description => {}
        }
    }

    /// A sentence such as "This section is obsolete" or "applies only with +agents" affects the rest of
    /// its section.
    fn note_scope(&mut self, sentences: &[Sentence]) {
        for sentence in sentences.iter().filter(|sentence| sentence.has(&[Applies])) {
            if self.headings.is_empty() {
                self.headings.push((usize::MAX, Scope::default()));
            }
            if let Some((_, section)) = self.headings.last_mut() {
                section.gated |= sentence.is_gated();
                section.not_in_force |= sentence.has(&[Dismissed]);
            }
        }
    }
}

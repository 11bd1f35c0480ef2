//! Tracks what headings, lead-ins and column titles say about the passages under them.

use super::lexicon::Concept::*;
use super::passages::{Kind, Passage};
use super::sentence::Sentence;

/// A paragraph this short is a label for what follows, even without a colon.
const MAX_LABEL_TERMS: usize = 4;

/// What a heading or a lead-in passes on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Frame {
    pub about_subagents: bool,
    pub about_something_else: bool,
    /// History, a quotation or a list of what not to do.
    pub not_in_force: bool,
    pub gated: bool,
    /// A lead-in such as "Use subagents for:", which its items complete.
    pub orders_delegation: bool,
}

impl Frame {
    fn of(title: &Sentence) -> Self {
        let about_subagents = title.mentions_delegation() || title.has(&[Agent]) && !title.has(&[Plain, OtherSense]);
        let bare_negation = title.all().any(|at| {
            title.is(at, &[Not, Condemned])
                && title.count(at..title.terms.len(), &[Plain]) <= 1
                && !title.has(&[Oneself, Break])
        });
        Self {
            about_subagents,
            about_something_else: !about_subagents && title.has(&[OtherSense]),
            not_in_force: bare_negation || title.has(&[Dismissed, Past]),
            gated: title.is_gated() || title.has(&[Limit]) && about_subagents,
            orders_delegation: title.affirmed_acts().any(|act| !title.is_conditional(act.verb))
                && !title.has(&[May, Aspect, Manner]),
        }
    }

    fn within(self, outer: Self) -> Self {
        Self {
            about_subagents: self.about_subagents || outer.about_subagents && !self.about_something_else,
            about_something_else: self.about_something_else || outer.about_something_else && !self.about_subagents,
            not_in_force: self.not_in_force || outer.not_in_force,
            gated: self.gated || outer.gated,
            orders_delegation: self.orders_delegation,
        }
    }
}

#[derive(Default)]
pub struct Outline {
    /// The open headings by level, each within those above it.
    headings: Vec<(usize, Frame)>,
    /// The last paragraph, then the last item of each open list.
    lead_ins: Vec<Frame>,
    columns: Vec<Frame>,
    /// The last passage outside a block quote announced a quotation.
    quotation_announced: bool,
}

impl Outline {
    /// The frame that a passage stands in.
    pub fn enter(&mut self, passage: &Passage) -> Frame {
        match passage.kind {
            Kind::Heading(level) => {
                self.headings.retain(|(open, _)| *open < level);
                self.lead_ins.clear();
            }
            Kind::Item(depth) => self.lead_ins.truncate(depth),
            Kind::ColumnTitle(0) => self.columns.clear(),
            Kind::Paragraph => self.lead_ins.clear(),
            _ => {}
        }
        let section = self.headings.last().map(|(_, frame)| *frame).unwrap_or_default();
        let frame = self.lead_ins.last().map_or(section, |lead_in| lead_in.within(section));
        match passage.kind {
            Kind::Cell(column) => self.columns.get(column).map_or(frame, |title| title.within(frame)),
            _ => frame,
        }
    }

    pub fn quotation_announced(&self) -> bool {
        self.quotation_announced
    }

    /// Notes what a passage, which stood in `frame`, says about those to come.
    pub fn leave(&mut self, passage: &Passage, sentences: &[Sentence], frame: Frame) {
        let Some(last) = sentences.last() else { return };
        let mut own = Frame::of(last);
        let has_colon = last.is(last.terms.len().saturating_sub(1), &[Colon]);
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
                self.headings.push((level, own.within(frame)));
            }
            Kind::ColumnTitle(column) => {
                self.columns.resize(column, Frame::default());
                self.columns.push(own);
            }
            Kind::Paragraph | Kind::Item(_) => {
                let is_label = has_colon || sentences.len() == 1 && last.terms.len() <= MAX_LABEL_TERMS;
                let depth = if let Kind::Item(depth) = passage.kind { depth } else { 0 };
                let inherited = self.lead_ins.last().copied().unwrap_or_default();
                self.lead_ins.resize(depth, inherited);
                self.lead_ins.push(if is_label { own } else { Frame::default() }.within(inherited));
                self.note_scope(sentences);
            }
            Kind::Cell(_) | Kind::Description => {}
        }
    }

    /// "This section applies only with +agents" and "this section is obsolete" cover the rest of it.
    fn note_scope(&mut self, sentences: &[Sentence]) {
        for sentence in sentences.iter().filter(|sentence| sentence.has(&[Applies])) {
            if self.headings.is_empty() {
                self.headings.push((usize::MAX, Frame::default()));
            }
            if let Some((_, section)) = self.headings.last_mut() {
                section.gated |= sentence.is_gated();
                section.not_in_force |= sentence.has(&[Dismissed]);
            }
        }
    }
}

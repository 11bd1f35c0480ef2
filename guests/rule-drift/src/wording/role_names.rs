//! Finds the names of roles in a passage, so that "run `code-reviewer`" reads like "run a subagent".

use std::collections::BTreeSet;
use std::ops::Range;

use super::lexicon::{self, Concept::*};
use super::outline::Scope;
use super::passages::{Kind, Passage};
use super::words::{self, Word};

/// A document's roles: the installed ones, and those that it calls agents itself. Names are in lower case.
pub struct RoleNames<'a> {
    installed: &'a BTreeSet<String>,
    introduced: BTreeSet<String>,
}

/// Words that are joined by hyphens or stand out from the text, and so may be a name.
struct Candidate {
    words: Range<usize>,
    name: String,
    stands_out: bool,
}

impl<'a> RoleNames<'a> {
    pub fn in_document(passages: &[Passage], installed: &'a BTreeSet<String>) -> Self {
        let mut introduced = BTreeSet::new();
        for passage in passages.iter().filter(|it| may_have_candidates(it) && super::may_mention_delegation(&it.text)) {
            for words in words::sentences(&passage.text) {
                let is_called_an_agent = |found: &Candidate| {
                    let is_noun = |words| lexicon::concept_at(words).is_some_and(|it| matches!(it, Agent | Subagent));
                    // In "the **code-review agent**" or "a sub-agent", the noun is part of the candidate.
                    is_noun(&words[found.words.end..])
                        && !is_noun(&words[found.words.start..])
                        && (found.stands_out || ends_in_profession(&words[found.words.clone()]))
                };
                introduced.extend(candidates(passage, &words).filter(is_called_an_agent).map(|found| found.name));
            }
        }
        Self { installed, introduced }
    }

    pub fn has_any(&self) -> bool {
        !self.installed.is_empty() || !self.introduced.is_empty()
    }

    pub fn is_any_in(&self, passage: &Passage) -> bool {
        if !may_have_candidates(passage) {
            return false;
        }
        let text = passage.text.to_ascii_lowercase();
        let is_job_title = |span: &Range<usize>| text.get(span.clone()).is_some_and(is_job_title);
        self.installed.iter().chain(&self.introduced).any(|name| text.contains(name))
            || self.has_any() && passage.emphasised.iter().any(is_job_title)
    }

    /// Makes one word of each name. In a text about subagents, a name such as `php-architect` needs no introduction.
    pub fn mark(&self, passage: &Passage, words: &mut Vec<Word>, scope: Scope, has_topic: bool) {
        if !may_have_candidates(passage) {
            return;
        }
        let is_about_subagents = has_topic && !scope.about_something_else;
        let is_in_column_of_roles = scope.holds_roles && matches!(passage.kind, Kind::Cell(_));
        let is_role = |found: &Candidate| {
            let own = &words[found.words.clone()];
            if words.get(found.words.end).is_some_and(|next| next.text == "skill") {
                return false;
            }
            is_in_column_of_roles
                || self.installed.contains(&found.name)
                || self.introduced.contains(&found.name)
                || self.has_any() && found.stands_out && is_job_title(&found.name)
                || is_about_subagents && ends_in_profession(own) && lexicon::concept_at(own) != Some(Subagent)
        };
        let roles: Vec<_> = candidates(passage, words).filter(is_role).collect();
        for found in roles.into_iter().rev() {
            let span = words[found.words.start].span.start..words[found.words.end - 1].span.end;
            words.splice(found.words, [Word { text: found.name, span, is_role: true }]);
        }
    }
}

/// Whether a name is like `security-engineer`. `ssh-agent` is not.
fn is_job_title(name: &str) -> bool {
    name.rsplit_once('-').is_some_and(|(_, last)| last != "agent" && lexicon::is_profession(last))
}

fn ends_in_profession(name: &[Word]) -> bool {
    let last = name.last().and_then(|word| word.text.rsplit('_').next()).unwrap_or_default();
    lexicon::is_profession(last) && name.iter().all(|word| word.text != "multi")
}

fn may_have_candidates(passage: &Passage) -> bool {
    !passage.emphasised.is_empty() || passage.text.bytes().any(|byte| matches!(byte, b'-' | b'_' | b'@' | b'['))
}

fn candidates<'w>(passage: &'w Passage, words: &'w [Word]) -> impl Iterator<Item = Candidate> + 'w {
    let text = &passage.text;
    let mut start = 0;
    words.chunk_by(|a, b| text.get(a.span.end..b.span.start) == Some("-")).filter_map(move |run| {
        let (range, span) = (start..start + run.len(), run[0].span.start..run[run.len() - 1].span.end);
        start = range.end;
        let name = &text[span.clone()];
        let stands_out = passage.emphasised.contains(&span) || text[..span.start].ends_with(['@', '[']);
        let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic()) && !text[..span.start].ends_with(['/', '$']);
        let candidate = || Candidate { words: range, name: name.to_ascii_lowercase(), stands_out };
        (is_name && (stands_out || name.contains(['-', '_']))).then(candidate)
    })
}

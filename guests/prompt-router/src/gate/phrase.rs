//! The noun phrase around a word for "agent": where it starts, how many, and of what kind.

use super::sentence::Sentence;
use super::word::Word::*;

/// Unknown words allowed between a determiner and the noun, as in "a cheap throwaway subagent".
const MAX_MODIFIERS: usize = 3;

/// The same in Chinese, where each unknown character is a token.
const MAX_HAN_MODIFIERS: usize = 8;

/// The clients' built-in roles whose names are also verbs.
const ROLES: [&str; 2] = ["explore", "plan"];

#[derive(Default)]
pub struct Phrase {
    pub start: usize,
    pub noun: usize,
    /// The first token after the noun and any adjectives that follow it.
    pub end: usize,
    pub count: Option<u32>,
    pub is_definite: bool,
    /// "another", "more": on top of those already mentioned.
    pub is_further: bool,
    /// "more than two", which a negation turns into a limit.
    pub is_excess: bool,
    pub is_plural: bool,
    /// Whether a word such as "parallel" or "reviewer" describes it.
    pub is_helper: bool,
    has_unknown_modifier: bool,
}

impl Phrase {
    pub fn around(sentence: &Sentence, noun: usize) -> Self {
        // Italian puts a role's English name after the noun: "l'agente Explore".
        let is_named = sentence.is_italian && sentence.spells(noun + 1, &ROLES);
        let end = sentence.skip(noun + 1 + usize::from(is_named), |word| word == Helper);
        let mut phrase = Self {
            noun,
            end,
            is_helper: end > noun + 1,
            is_plural: matches!(sentence.word(noun), Subagents | Agents),
            ..Self::default()
        };
        phrase.start = phrase.modifiers(sentence);
        phrase.determiners(sentence);
        phrase.is_plural |= phrase.count.is_some_and(|count| count > 1);
        phrase
    }

    /// Reads the modifiers before the noun, and gives their start.
    fn modifiers(&mut self, sentence: &Sentence) -> usize {
        let is_chinese = sentence.is_chinese(self.noun.wrapping_sub(1));
        let limit = if is_chinese { MAX_HAN_MODIFIERS } else { MAX_MODIFIERS };
        let known = sentence.skip_back(self.noun, |word| word == Helper);
        self.is_helper |= known < self.noun;
        let mut start = known;
        while known - start < limit {
            match sentence.before(start) {
                word if word.is_nominal() => {}
                Task | Past | Gerund | Opinion | Filler => {}
                Of if is_chinese => {}
                Comma if sentence.word(start) == Helper && sentence.before(start - 1) == Helper => {}
                _ => break,
            }
            start -= 1;
        }
        // Without a determiner or a verb before them, those words belong to something else.
        let is_opened = match sentence.before(start) {
            A | Number(_) | Another | The | Several | Further => true,
            Use | ToUse | Using => !is_chinese,
            Cause | Hand => start + 1 == known && sentence.spells(start, &ROLES),
            _ => false,
        };
        if !is_opened {
            return known;
        }
        // A role may be named by its work: "a review agent".
        self.is_helper |= sentence.has(start..known, |word| matches!(word, Task | Helper));
        self.has_unknown_modifier = start < known && sentence.before(known) != Task && known == self.noun;
        start
    }

    fn determiners(&mut self, sentence: &Sentence) {
        loop {
            let word = sentence.before(self.start);
            match word {
                Number(count) => self.count = self.count.or(Some(count)),
                // In "3个" the article is only a measure word.
                A if matches!(sentence.before(self.start - 1), Number(_)) => {}
                A if !self.is_plural => self.count = self.count.or(Some(1)),
                Another => {
                    self.count = self.count.or(Some(1));
                    self.is_further = true;
                }
                The => self.is_definite = true,
                Further => self.is_further = true,
                MoreThan => self.is_excess = true,
                Several => self.is_plural = true,
                A | AtMost | Helper | Filler => {}
                // "two or three", "one of the"
                Or | To | Of | Comma
                    if matches!(sentence.before(self.start - 1), Number(_))
                        && (word == Of || matches!(sentence.word(self.start), Number(_))) => {}
                _ => break,
            }
            self.start -= 1;
        }
        if self.is_excess && self.count.is_none() {
            self.is_further = true;
        }
    }

    /// Whether it is a test double or the mere word: "a fake subagent", "the term subagent".
    pub fn is_stand_in(&self, sentence: &Sentence) -> bool {
        const BEFORE: [&str; 10] =
            ["dummy", "fake", "mocked", "simulated", "stub", "stubbed", "term", "word", "finto", "termine"];
        (self.start..self.noun).any(|at| sentence.spells(at, &BEFORE))
            || sentence.spells(self.end, &["finto", "finti", "fittizio", "fittizi", "simulato", "simulati"])
    }

    pub fn is_built_in(&self, sentence: &Sentence) -> bool {
        (self.start..self.end).any(|at| sentence.spells(at, &ROLES))
    }

    /// Whether the noun means a subagent, and not a user agent, a build agent or a proxy.
    pub fn means_subagent(&self, sentence: &Sentence) -> bool {
        if matches!(sentence.word(self.noun), Subagent | Subagents) {
            return true;
        }
        if self.has_unknown_modifier {
            return false;
        }
        // A helper's errand may concern anything: "a background agent to watch CI".
        let is_off_topic = |word| word == Unrelated;
        let topic = sentence.skip(self.end, |word| !(is_off_topic(word) || self.is_helper && word == To));
        let is_plain = !is_off_topic(sentence.word(topic))
            && !is_off_topic(sentence.before(sentence.skip_back(self.noun, |word| !is_off_topic(word))));
        match sentence.word(self.noun) {
            Proxy => {
                let works = sentence.has(self.end..sentence.clause_end(self.end), |word| word == Task);
                is_plain && (self.is_helper || works && (self.is_plural || self.count.is_some()))
            }
            _ => {
                let is_of_something = sentence.word(self.end) == Of
                    && sentence.is_italian
                    && !ends_as_infinitive(sentence.text(self.end + 1));
                let is_bare_chinese = sentence.is_chinese(self.start.wrapping_sub(1));
                let is_new = !self.is_definite && (self.is_plural || self.count.is_some() || is_bare_chinese);
                let is_italian_plural = sentence.is_italian && self.is_plural;
                is_plain && (self.is_helper || !is_of_something && (is_new || is_italian_plural))
            }
        }
    }

    /// Whether the clause gives a bare "agent" the kind of work that subagents do. Without it,
    /// "run two agents on port 8080" may be about any program called an agent.
    pub fn has_errand(&self, sentence: &Sentence) -> bool {
        if self.is_helper || matches!(sentence.word(self.noun), Subagent | Subagents) {
            return true;
        }
        let clause = sentence.clause_start(self.start)..sentence.clause_end(self.end);
        let lists_them =
            matches!(sentence.word(clause.end), Comma | Colon) && sentence.word(clause.end + 1) == Number(1);
        lists_them
            || clause
                .clone()
                .any(|at| matches!(sentence.word(at), Task | Helper | Delegate | Cause) && sentence.before(at) != In)
            || sentence.word(self.end) == To && matches!(sentence.word(self.end + 1), Build | Do | Use)
            || !sentence.has(clause, |word| word.is_nominal() || word == In)
    }

    /// Whether the noun only describes the next one, as in "the subagent config".
    /// After "have" or "let", a verb is expected there instead.
    pub fn is_modifier(&self, sentence: &Sentence, expects_verb: bool) -> bool {
        let next = self.noun + 1;
        let is_singular = matches!(sentence.word(self.noun), Subagent | Agent | Proxy);
        let same_line = sentence.tokens.get(next).is_some_and(|token| !token.starts_line);
        let is_english =
            !sentence.is_italian && !sentence.is_chinese(next) && !sentence.is_chinese(self.start.wrapping_sub(1));
        match sentence.word(next) {
            Artefact | Trouble | Unrelated => !expects_verb || !is_english || self.count.is_none(),
            Text => !expects_verb,
            Of => sentence.is_chinese(next),
            Other | Gerund | Task | Third if self.is_definite || self.count.is_none() => {
                is_english && is_singular && same_line && !expects_verb
            }
            Other => is_english && is_singular && same_line && !expects_verb && !self.is_plural,
            _ => false,
        }
    }

    /// "One subagent per package" leaves the total open.
    fn is_one_each(&self, sentence: &Sentence) -> bool {
        let next = sentence.skip(self.end, |word| word.is_nominal() || matches!(word, For | In | To));
        let earlier = sentence.skip_back(self.start, |word| word != Stop)..self.start;
        // Italian "per" means "each" before a bare noun, unless more subagents are then listed.
        let is_italian_each = sentence.is_italian
            && sentence.word(self.end) == For
            && matches!(sentence.word(self.end + 1), Artefact | Other)
            && !ends_as_infinitive(sentence.text(self.end + 1))
            && !sentence.has(self.end..sentence.tokens.len(), |word| matches!(word, Another | A));
        sentence.word(next) == Each || is_italian_each || sentence.has(earlier, |word| word == Each)
    }

    /// The number of subagents, counting those listed after the phrase: "… and another for B".
    pub fn total(&self, sentence: &Sentence) -> Option<u32> {
        if self.count == Some(1) && self.is_one_each(sentence) {
            return None;
        }
        let mut listed: u32 = 0;
        for at in self.end..sentence.skip(self.end, |word| word != Stop) {
            let is_second_recipient =
                sentence.word(at) == Another && sentence.before(at) == To && sentence.before(self.start) == To;
            if !is_second_recipient && !matches!(sentence.before(at), And | Comma | Colon | LineBreak) {
                continue;
            }
            let count = match sentence.word(at) {
                Number(count) => count,
                Another | A => 1,
                _ => continue,
            };
            let stands_alone = match sentence.word(at + 1) {
                For | To | In | That | Task | Gerund | Is | Hand => sentence.word(at) != A || sentence.is_italian,
                _ => sentence.word(at) == Another && !sentence.word(at + 1).is_nominal() || sentence.is_chinese(at),
            };
            let noun = sentence.skip(at + 1, |word| word.is_nominal() || word == Task);
            if stands_alone || sentence.word(noun).is_agent() {
                // "Two subagents, one for A and one for B" only spells the two out.
                if self.count.is_some_and(|count| count > 1) && !sentence.word(noun).is_agent() {
                    return self.count;
                }
                if sentence.word(sentence.skip(at + 1, |word| word == For)) == Each {
                    return self.count;
                }
                listed = listed.saturating_add(count);
            }
        }
        match self.count {
            Some(count) => Some(count.saturating_add(listed)),
            None if listed > 0 && !self.is_plural && self.is_definite => Some(listed.saturating_add(1)),
            None => (listed > 1).then_some(listed),
        }
    }
}

/// Tells "un subagent per indagare" (in order to) from "un subagent per modulo" (for each).
fn ends_as_infinitive(word: &str) -> bool {
    let tail = &word.as_bytes()[word.len().saturating_sub(3)..];
    ["are", "ere", "ire", "rlo", "rla", "rli", "rle", "rmi", "rne"]
        .iter()
        .any(|ending| tail.eq_ignore_ascii_case(ending.as_bytes()))
}

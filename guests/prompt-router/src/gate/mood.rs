//! Decides from the words that lead up to a verb whether it commands, forbids or only tells.

use std::ops::Range;

use super::sentence::Sentence;
use super::word::Word::{self, *};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mood {
    /// A command, a polite request or a permission.
    Directive,
    Prohibition,
    Question,
    Hypothesis,
    Statement,
}

/// Clauses followed back through "and" before giving up.
const MAX_CHAIN: usize = 6;

/// The modal words directly before a verb.
struct Lead<'a> {
    sentence: &'a Sentence<'a>,
    start: usize,
    verb: usize,
}

impl<'a> Lead<'a> {
    fn of(sentence: &'a Sentence<'a>, verb: usize) -> Self {
        let mut start = verb;
        while verb - start < 12 {
            let later = |test: fn(Word) -> bool| sentence.has(start..verb, test);
            let belongs = match sentence.before(start) {
                Filler | Please | Suggest | You | I | We | Can | Should | Would | Want | Allow | Not | Do | To
                | Allowed | Forbidden => true,
                // "it is fine to", "ti chiedo di", "voglio che"
                Is | It => later(|word| matches!(word, Allowed | Forbidden | Want | Allow)),
                Of | That => matches!(sentence.before(start - 1), Want | Please | Allow | Not | Allowed | Suggest),
                _ => false,
            };
            if !belongs {
                break;
            }
            start -= 1;
        }
        Self { sentence, start, verb }
    }

    fn has(&self, word: Word) -> bool {
        self.sentence.has(self.start..self.verb, |other| other == word)
    }

    /// Whether the lead-in is itself a request, whatever comes before it.
    fn addresses_model(&self) -> bool {
        self.has(Please)
            || self.has(Suggest)
            || (self.has(You) || self.sentence.is_italian)
                && (self.has(Can) || self.has(Want) || self.has(Allow) || self.has(Allowed) || self.has(Should))
    }

    fn mood(&self) -> Mood {
        let asks = self.sentence.asks(self.verb);
        let wishes = self.has(Want) || self.has(Allow) || self.has(Please) || self.has(Suggest);
        let is_modal = self.has(Can) || self.has(Should);
        if self.has(Not) || self.has(Forbidden) {
            return match () {
                () if asks && !(self.has(Can) && self.has(You)) => Mood::Question,
                () if self.has(I) && !wishes => Mood::Statement,
                () => Mood::Prohibition,
            };
        }
        let first = self.sentence.word(self.sentence.skip(self.start, |word| word == Filler));
        let is_inverted = matches!(first, Do | Should | Would | Can) && (self.has(You) || self.has(I) || self.has(We));
        if asks || is_inverted {
            let has_purpose = self.sentence.has(self.verb..self.sentence.clause_end(self.verb), |word| word == To);
            let is_polite = self.has(Please)
                || self.has(Suggest)
                || self.has(Can) && !self.has(I)
                || first == Would && self.has(You) && has_purpose && !self.has(Want)
                || self.has(Would) && self.has(Want) && !is_inverted;
            return if is_polite { Mood::Directive } else { Mood::Question };
        }
        let is_directive = if wishes || self.has(Allowed) {
            true
        } else if self.has(I) || self.has(Would) {
            false
        } else if self.has(You) || self.has(We) {
            is_modal || self.sentence.is_italian
        } else {
            // "To use subagents, set the flag".
            !self.has(To)
        };
        if is_directive { Mood::Directive } else { Mood::Statement }
    }
}

/// The mood of the verb at `verb`.
pub fn of(sentence: &Sentence, verb: usize) -> Mood {
    if sentence.is_chinese(verb) { chinese(sentence, verb) } else { western(sentence, verb, MAX_CHAIN) }
}

/// Whether a modal word or a negation leads up to `verb`.
pub fn has_lead(sentence: &Sentence, verb: usize) -> bool {
    let lead = Lead::of(sentence, verb);
    sentence.has(lead.start..verb, |word| !matches!(word, Filler | You | To))
}

fn western(sentence: &Sentence, verb: usize, chain: usize) -> Mood {
    let lead = Lead::of(sentence, verb);
    let mood = lead.mood();
    if !matches!(mood, Mood::Directive | Mood::Prohibition) {
        return mood;
    }
    let stands_alone = lead.addresses_model() || mood == Mood::Prohibition;
    match sentence.before(lead.start) {
        And | Or | Comma if !stands_alone => joined(sentence, lead.start - 1, chain),
        word if word.ends_clause() => mood,
        If | When => Mood::Hypothesis,
        Wh => Mood::Question,
        _ => {
            // People drop the comma: "for the review use a subagent", "it's big please use two".
            let start = sentence.skip(sentence.clause_start(lead.start), |word| word == Filler);
            let front = start..lead.start;
            let is_adjunct = matches!(sentence.word(start), For | In | With | To)
                && !sentence.has(front.clone(), |word| matches!(word, Third | Wh | If | When | That | Is | Past))
                && !matches!(sentence.word(lead.start), To | Can | Should);
            // In "once the build is green spawn one", the first clause already has its verb.
            let is_condition = matches!(sentence.word(start), If | When)
                && sentence.has(front.clone(), |word| matches!(word, Is | Past))
                && sentence.word(verb) == Use
                && !sentence.has(lead.start..verb, |word| word != Filler);
            let opens_itself = match sentence.word(sentence.skip(lead.start, |word| word == Filler)) {
                // "The tests try to spawn one" has a subject, and asks for nothing.
                Please | Suggest => {
                    !lead.has(To) || lead.has(You) || sentence.text(lead.start).contains(char::is_whitespace)
                }
                You | I => stands_alone && matches!(sentence.word(start), If | When | For),
                Can => matches!(sentence.word(start), If | When | For) && sentence.is_italian,
                _ => false,
            };
            // Italian fronts an object and repeats it in the verb: "la ricerca falla fare a…".
            let is_resumed = sentence.word(start) == The
                && sentence.spells(verb, &["fallo", "falla", "falli", "affidalo", "affidala", "delegalo", "delegala"]);
            let is_cited = sentence.has(front, |word| matches!(word, Say | Wh | That | Third | Cause));
            if (is_adjunct || is_condition || is_resumed || opens_itself) && !is_cited { mood } else { Mood::Statement }
        }
    }
}

/// The mood of a bare verb after "and" or a comma, which may continue the clause before it.
fn joined(sentence: &Sentence, joint: usize, chain: usize) -> Mood {
    let Some(chain) = chain.checked_sub(1) else {
        return Mood::Statement;
    };
    let end = sentence.skip_back(joint, |word| matches!(word, And | Or | Comma));
    let start = sentence.clause_start(end);
    if start == end {
        return Mood::Directive;
    }
    let has = |test: fn(Word) -> bool| sentence.has(start..end, test);
    let head = sentence.skip(start, |word| {
        matches!(word, Filler | Please | Suggest | You | I | We | Can | Should | Want | To | Not | Would)
    });
    if !sentence.has(end..joint + 1, |word| word != Comma) {
        return after_comma(sentence, start..end, head, chain);
    }
    if head >= end {
        return Mood::Directive;
    }
    let is_verb = sentence.word(head).is_work()
        || sentence.word(head) == Say
        || sentence.word(head) == Other
            && matches!(sentence.word(head + 1), The | A | It | Name | Several | Each | Quoted);
    if !is_verb {
        // "Review the parser and the lexer and use…": a noun was joined, so look further back.
        let is_noun = !has(|word| {
            matches!(word, Is | Can | Should | Would | Past | Third | Wh | Do | I | We | If | When | To | That)
        });
        let goes_on = matches!(sentence.before(start), And | Or | Comma);
        return if is_noun && goes_on { joined(sentence, start - 1, chain) } else { Mood::Statement };
    }
    let embeds = sentence.has(head..end, |word| matches!(word, Wh | That | If | When | Can | Should))
        || matches!(sentence.word(head), Build | Create | Say | Cause)
            && sentence.has(head..end, |word| matches!(word, To | For | Third));
    if embeds && (sentence.word(head) != Task || sentence.before(end) == Task || sentence.is_italian) {
        return Mood::Statement;
    }
    match western(sentence, head, chain) {
        // "Don't edit or spawn" forbids both; "don't edit, and spawn" does not.
        Mood::Prohibition if sentence.word(joint) != Or => Mood::Directive,
        mood => mood,
    }
}

/// After a comma a bare verb is a new command, unless the `clause` before it, whose first word of
/// substance is `head`, sets up a description.
fn after_comma(sentence: &Sentence, clause: Range<usize>, head: usize, chain: usize) -> Mood {
    let Range { start, end } = clause;
    let has = |test: fn(Word) -> bool| sentence.has(start..end, test);
    // "When the user asks, spawn a subagent" describes a program.
    let is_rule = matches!(sentence.word(start), If | When) && has(|word| word == Third);
    let is_postponed = sentence.word(start) == If && end == start + 1;
    let is_series = sentence.before(start) == Comma && head < end && sentence.word(head) == Task;
    // So does "in the test, spawn two subagents".
    let is_setting = sentence.word(start) == In && matches!(sentence.before(end), Artefact | Text | Third | Task);
    // An Italian command looks like a third person: "l'hook, se attivo, lancia un subagent".
    let earlier = sentence.clause_start(start.saturating_sub(1))..start.saturating_sub(1);
    let has_subject = sentence.is_italian
        && sentence.before(start) == Comma
        && matches!(sentence.word(earlier.start), The | Third | Name)
        && !sentence.has(earlier.clone(), |word| matches!(word, Is | Past | Not));
    match () {
        () if is_stranded_negation(sentence, start..end)
            || sentence.before(start) == Comma && is_stranded_negation(sentence, earlier) =>
        {
            Mood::Prohibition
        }
        () if is_rule || is_postponed => Mood::Hypothesis,
        () if is_setting || has_subject => Mood::Statement,
        () if is_series && joined(sentence, start - 1, chain) != Mood::Directive => Mood::Statement,
        () if has(|word| word == Third) && has(|word| matches!(word, Can | Should | Would)) => Mood::Statement,
        () => Mood::Directive,
    }
}

/// Whether `clause` is a negation that still awaits its verb, as in "do not, ever, spawn one".
fn is_stranded_negation(sentence: &Sentence, mut clause: Range<usize>) -> bool {
    // These are whole answers: "no, use a subagent".
    const ANSWERS: [&str; 7] = ["no", "no need", "stop", "skip", "basta", "niente", "smetti"];
    !sentence.has(clause.clone(), |word| !matches!(word, Not | Filler | Please | You | Do | Can | Should))
        && clause.any(|at| sentence.word(at) == Not && !sentence.spells(at, &ANSWERS))
}

/// Whether the clause at `start` goes on describing a program that an earlier clause ordered:
/// 写个脚本，启动三个子代理. The plain 用 and 让 still say how to do the writing.
fn continues_specification(sentence: &Sentence, start: usize, verb: usize) -> bool {
    let mut earlier = sentence.skip_back(start, |word| !matches!(word, Stop | LineBreak))..start;
    matches!(sentence.word(verb), Use | Create)
        && !sentence.spells(verb, &["用", "使用", "派"])
        && !sentence.has(start..verb, |word| matches!(word, Please | Suggest | You | Can))
        && earlier.any(|at| sentence.word(at) == Build && matches!(sentence.word(at + 1), A | Number(1)))
}

/// Chinese puts a topic before the verb and marks no imperative, so here a clause is a directive
/// unless something in it says otherwise.
fn chinese(sentence: &Sentence, verb: usize) -> Mood {
    let start = sentence.skip_back(verb, |word| !word.ends_clause() || matches!(word, And | Or));
    let has = |test: fn(Word) -> bool| sentence.has(start..verb, test);
    let lead = Lead::of(sentence, verb);
    let is_polite = has(|word| matches!(word, Please | Suggest)) || lead.has(Can) && !lead.has(I);
    let asks = sentence.asks(verb);
    // 如果太大可以用… permits; 如果可以用… only supposes.
    let permits = lead.has(Can) && sentence.before(lead.start) != If;
    let narrates = has(|word| matches!(word, Past | Say | Third | Would | Opinion | Fewer))
        // 文档建议… gives a document's advice.
        || (start..verb).any(|at| sentence.word(at) == Text && matches!(sentence.word(at + 1), Suggest | Want))
        // 点击后应该… gives what a program ought to do.
        || (start..verb).any(|at| sentence.spells(at, &["应该", "應該"])) && !has(|word| matches!(word, You | We))
        || sentence.before(verb) == Is
        || lead.has(I) && !has(|word| matches!(word, Want | Allow | Please | Suggest));
    let authors = has(|word| matches!(word, Build | Create)) && !lead.has(Please) && !lead.has(Can);
    if has(|word| word == Wh) || asks && !is_polite {
        Mood::Question
    } else if has(|word| word == If) && !permits {
        Mood::Hypothesis
    } else if narrates || authors {
        Mood::Statement
    } else if has(|word| matches!(word, Not | Without | Forbidden)) {
        Mood::Prohibition
    } else if continues_specification(sentence, start, verb) {
        Mood::Statement
    } else {
        Mood::Directive
    }
}

/// Whether the sentence makes the request at `at` wait for the user's word: "only if I ask".
pub fn awaits_consent(sentence: &Sentence, at: usize) -> bool {
    const CONSENT: [&str; 22] = [
        "agree",
        "allow",
        "approve",
        "approved",
        "ask",
        "asked",
        "confirm",
        "give",
        "instructed",
        "request",
        "requested",
        "say",
        "tell",
        "told",
        "approvo",
        "autorizzo",
        "chiedo",
        "chiesto",
        "confermo",
        "dico",
        "richiedo",
        "richiesto",
    ];
    let mut around = sentence.skip_back(at, |word| word != Stop)..sentence.skip(at, |word| word != Stop);
    around.any(|condition| {
        // In "to check if I asked", the condition belongs to the errand.
        let is_errand = condition > at && sentence.before(condition) == Task && sentence.before(condition - 1) == To;
        if is_errand || !matches!(sentence.word(condition), If | When) {
            return false;
        }
        // Only the subject, adverbs and Italian pronouns may come before the verb.
        let is_lead = |at| matches!(sentence.word(at), I | Filler | Is) || sentence.spells(at, &["te", "lo", "you"]);
        let verb = (condition + 1..condition + 6).find(|&at| !is_lead(at));
        verb.is_some_and(|verb| sentence.spells(verb, &CONSENT))
    })
}

//! The places that a subagent can hold in a request: object, doer, means or subject.

use super::mood::{self, Mood};
use super::phrase::Phrase;
use super::sentence::Sentence;
use super::word::Word::*;

/// The mood that the clause gives to the phrase.
pub fn mood_of(sentence: &Sentence, phrase: &Phrase) -> Mood {
    let at = phrase.start.wrapping_sub(1);
    let mood = match sentence.word(at) {
        Use | Delegate | Hand => object(sentence, phrase, at),
        Using | ToUse if sentence.before(at) == Without => absent(sentence, phrase, at - 1),
        ToUse if mood::has_lead(sentence, at) || phrase.count.is_some() => object(sentence, phrase, at),
        Using if mood::has_lead(sentence, at) => object(sentence, phrase, at),
        Cause => caused(sentence, phrase, at),
        Create => created(sentence, phrase, at),
        Want | Allow => wanted(sentence, phrase, at),
        That if matches!(sentence.before(at), Want | Cause) => wanted(sentence, phrase, at - 1),
        Using | With | To | In => oblique(sentence, phrase, at),
        Not | Without | Forbidden => absent(sentence, phrase, at),
        For | Of if sentence.before(at) == Want => wanted(sentence, phrase, at - 1),
        Of if matches!(sentence.before(at), Use | ToUse) => object(sentence, phrase, at - 1),
        For | Of if sentence.before(at) == Not => absent(sentence, phrase, at - 1),
        word if word.ends_clause() || word == Please => subject(sentence, phrase),
        _ if follows_purpose(sentence, phrase) => subject(sentence, phrase),
        _ => Mood::Statement,
    };
    if mood == Mood::Directive && is_discussed(sentence, phrase) { Mood::Statement } else { mood }
}

/// Whether only the likes of "per questo task" comes before the phrase in its clause.
fn follows_purpose(sentence: &Sentence, phrase: &Phrase) -> bool {
    let start = sentence.clause_start(phrase.start);
    sentence.word(start) == For
        && start + 1 < phrase.start
        && !sentence.has(start + 1..phrase.start, |word| !matches!(word, The | Task))
}

/// Whether the rest of the clause turns the would-be request into a subject of discussion:
/// "usare due subagent costa troppo", "用子代理有什么好处".
fn is_discussed(sentence: &Sentence, phrase: &Phrase) -> bool {
    let end = sentence.skip(phrase.end, |word| !word.is_pause());
    let next = sentence.skip(phrase.end, |word| matches!(word, Filler | Other | Not | Can));
    if sentence.is_chinese(phrase.start.wrapping_sub(1)) {
        // In 找个子代理把它改了, the 了 completes an order and reports nothing.
        let is_order = phrase.count.is_some()
            && sentence.spells(phrase.end, &["把"])
            && sentence.skip_back(phrase.start - 1, |word| matches!(word, Please | Filler))
                == sentence.clause_start(phrase.start - 1);
        let ends_as_frame = end > phrase.end
            && (matches!(sentence.before(end), When | If | Of) || sentence.before(end) == Past && !is_order);
        return ends_as_frame
            || sentence.spells(phrase.end, &["后", "後", "之后", "之後"])
            || next < end && matches!(sentence.word(next), Is | Wh | Would | When | Past | Trouble)
            || sentence.has(phrase.end..end, |word| word == Opinion);
    }
    let is_subject = sentence.before(phrase.start).ends_clause() || follows_purpose(sentence, phrase);
    let is_infinitive = sentence.before(phrase.start) == ToUse && !mood::has_lead(sentence, phrase.start - 1);
    // "…in my own app" is about what the user is building.
    let place = sentence.skip(phrase.end + 1, |word| matches!(word, The | A | Further));
    let is_in_product = sentence.word(phrase.end) == In && sentence.word(place) == Third;
    // "…with subagents disabled" names a setting.
    let is_switch = sentence.spells(phrase.end, &["on", "off"]) && sentence.word(phrase.end + 1).ends_clause()
        || sentence
            .spells(phrase.end, &["off", "turned", "switched", "attivi", "disattivati", "disabilitati", "spenti"]);
    let is_setting = sentence.before(phrase.start) == With
        && phrase.count.is_none()
        && (sentence.word(phrase.end) == Past || is_switch);
    let is_postponed = sentence.spells(phrase.end, &["next time", "tomorrow", "la prossima volta", "domani"]);
    // "Use subagents, they said."
    let is_attributed = sentence.word(end) == Comma && sentence.word(end + 1) == Third && sentence.word(end + 2) == Say;
    // These adverbs say how a program behaves.
    let is_policy =
        (phrase.end..end).any(|at| sentence.spells(at, &["by default", "di default", "lazily", "on startup"]));
    is_in_product
        || is_attributed
        || is_policy
        || is_setting
        || is_postponed
        || !is_subject && matches!(sentence.word(sentence.skip(phrase.end, |word| word == Filler)), Is | Opinion)
        || is_infinitive && sentence.has(phrase.end..end, |word| matches!(word, Is | Opinion | And))
}

/// "Use a subagent".
fn object(sentence: &Sentence, phrase: &Phrase, verb: usize) -> Mood {
    let mood = mood::of(sentence, verb);
    let is_bare = phrase.count.is_none() && sentence.word(phrase.end) == Question;
    match mood {
        // With no task, "can you use subagents?" asks what the model is able to do.
        Mood::Directive if is_bare && !sentence.has(0..verb, |word| word == Please || word.is_nominal()) => {
            Mood::Question
        }
        Mood::Directive if has_other_sense(sentence, phrase, verb) => Mood::Statement,
        // "Give the subagents a timeout" configures them.
        Mood::Directive if sentence.word(verb) == Hand && !sentence.is_chinese(verb) && phrase.count.is_none() => {
            Mood::Statement
        }
        _ => mood,
    }
}

/// Whether a verb that can mean "spawn" here places, names or boots something.
fn has_other_sense(sentence: &Sentence, phrase: &Phrase, verb: usize) -> bool {
    let is_inside = sentence.spells(phrase.end, &["in", "into", "inside", "under", "nel", "nella", "nei", "nell"]);
    let places = sentence.spells(verb, &["put", "stick", "throw", "metti"]) && (phrase.is_definite || is_inside);
    let fetches = sentence.spells(verb, &["grab", "prendi"]) && phrase.count.is_none();
    let names = sentence.spells(verb, &["call", "chiama"])
        && phrase.is_definite
        && !matches!(sentence.word(phrase.end), To | For | In | With | And | Stop);
    // "Start the test agent" is about a service that already exists.
    let boots = sentence.spells(verb, &["start", "deploy", "avvia", "attiva"])
        && phrase.is_definite
        && matches!(sentence.word(phrase.noun), Agent | Agents)
        && !phrase.is_built_in(sentence)
        && !matches!(sentence.word(phrase.end), To | For);
    places || fetches || names || boots
}

/// "Have a subagent check it", but not "I have a subagent" or "let subagents inherit the model".
fn caused(sentence: &Sentence, phrase: &Phrase, verb: usize) -> Mood {
    let next = sentence.skip(phrase.end, |word| matches!(word, To | Filler | Please | Each));
    let owns = sentence.has(verb.saturating_sub(2)..verb, |word| matches!(word, I | We | You | Do))
        && sentence.text(verb).eq_ignore_ascii_case("have")
        && !(sentence.word(next).is_work() || sentence.word(next) == Other);
    let has_work = matches!(sentence.word(next), Task | Do | Build | Cause)
        || sentence.word(phrase.end) == To && sentence.word(next) != Use
        || phrase.count.is_some() && !sentence.word(next).ends_clause();
    // "Let subagents write to /tmp" and 让子代理支持… give them an ability.
    let enables = sentence.spells(next, &["支持", "支援"])
        || phrase.count.is_none() && sentence.word(next) == Build && sentence.word(next + 1) == To;
    match mood::of(sentence, verb) {
        Mood::Directive if owns || enables || !has_work => Mood::Statement,
        mood => mood,
    }
}

/// "Create two subagents to…" spawns them, while "create a subagent that…" defines one.
fn created(sentence: &Sentence, phrase: &Phrase, verb: usize) -> Mood {
    let rest = phrase.end..sentence.skip(phrase.end, |word| word != Stop);
    let defines = sentence.has(rest.clone(), |word| word == Artefact) && phrase.count == Some(1)
        || rest.clone().any(|at| {
            let text = sentence.text(at);
            sentence.word(at) == Name && text.starts_with('.')
                || text.eq_ignore_ascii_case("called")
                || text.eq_ignore_ascii_case("named")
        });
    let has_errand = matches!(sentence.word(phrase.end), To | For)
        && sentence.word(phrase.end + 1) == Task
        && matches!(sentence.word(phrase.end + 2), The | Name | It)
        || sentence.is_chinese(verb) && matches!(sentence.word(phrase.end), To | Task);
    let is_team = phrase.count.is_some_and(|count| count > 1) && sentence.word(phrase.end) != That;
    match mood::of(sentence, verb) {
        Mood::Directive if defines || !(has_errand || is_team) => Mood::Statement,
        mood => mood,
    }
}

/// "I want two subagents on this", "I don't want subagents", "allow subagents".
fn wanted(sentence: &Sentence, phrase: &Phrase, verb: usize) -> Mood {
    let next = sentence.skip(phrase.end, |word| word == To);
    let has_work = match sentence.word(phrase.end) {
        That => phrase.count.is_some_and(|count| count > 1),
        Not => false,
        To => phrase.count.is_some() || sentence.word(next) == Task,
        For | In => !phrase.is_definite,
        word => word.ends_clause() && !phrase.is_definite || word == Task || phrase.count.is_some(),
    };
    let mood = if sentence.is_chinese(verb) { mood::of(sentence, verb) } else { mood::of(sentence, verb + 1) };
    match mood {
        Mood::Directive if !has_work || sentence.asks(verb) && sentence.is_chinese(verb) => Mood::Statement,
        Mood::Prohibition if sentence.word(phrase.end) == To => Mood::Statement,
        mood => mood,
    }
}

/// "Review it with two subagents", "hand the search to a subagent".
fn oblique(sentence: &Sentence, phrase: &Phrase, link: usize) -> Mood {
    if sentence.is_chinese(link) {
        return if sentence.word(link) == With { mood::of(sentence, link) } else { Mood::Statement };
    }
    let mut start = sentence.clause_start(link);
    if sentence.skip(start, |word| matches!(word, Filler | Please | Helper)) >= link {
        return detached(sentence, phrase, link, start);
    }
    // The object may be a list: "review the parser and the lexer with two subagents".
    let verb = loop {
        let verb = (start..link).find(|&at| {
            let word = sentence.word(at);
            // "Translate the files using five subagents" is work; "explain using them" is not.
            let says_as_work = word == Say && at + 1 < link && sentence.word(link) == Using && phrase.count.is_some();
            let is_noun = matches!(sentence.before(at), The | A);
            let is_auxiliary = word == Do && matches!(sentence.word(at + 1), Not | You | I | We);
            (word.is_work() || says_as_work) && !is_noun && !is_auxiliary
        });
        let is_listed = matches!(sentence.before(start), And | Or | Comma) && link - start < 16;
        match verb {
            Some(verb) if verb + 1 < link || !is_listed || sentence.word(verb) != Task => {
                break verb;
            }
            _ if is_listed => start = sentence.clause_start(start - 1),
            _ => return Mood::Statement,
        }
    };
    let between = verb + 1..link;
    let is_means = sentence.word(link) == Using || phrase.count.is_some() || phrase.is_helper;
    let embeds = sentence
        .has(between.clone(), |word| matches!(word, Wh | That | If | When | Is | About | Third | Say | Can | Would));
    let attaches_to_noun = matches!(sentence.before(link), Trouble | Past | Gerund) && !is_means
        || sentence.before(link) == Past
        || sentence.word(link) == Using && names_activity(sentence, link);
    let authors = matches!(sentence.word(verb), Build | Create)
        && (sentence.word(verb + 1) == A
            || !is_means
            || sentence.has(between.clone(), |word| matches!(word, Artefact | To)));
    let hands_over = matches!(sentence.word(verb), Hand | Delegate);
    // "Pass the cwd to the subagent" is about an argument, not about work.
    let passes_value = sentence.spells(verb, &["pass", "passa", "passare", "send", "manda"])
        && phrase.count.is_none()
        && sentence.has(between.clone(), |word| word.is_nominal())
        && !sentence.has(between.clone(), |word| word == Task);
    let fits = match sentence.word(link) {
        To if sentence.word(verb) == Cause => sentence.is_italian && sentence.word(verb + 1) != In,
        To if passes_value => false,
        To => hands_over && !(phrase.is_definite && sentence.has(between.clone(), |word| word == Artefact)),
        In => {
            hands_over
                || !phrase.is_definite
                    && !matches!(sentence.word(verb), Build | Create)
                    && (is_means || sentence.before(link) == It)
                    && !sentence.has(between.clone(), |word| word == Trouble)
        }
        _ => hands_over || !phrase.is_definite || is_means || sentence.is_italian,
    };
    // "Time it with subagents and without" measures them.
    let compares = sentence.word(sentence.skip(phrase.end, |word| matches!(word, And | Or | About))) == Without
        && sentence.word(phrase.end) != Without;
    // "Find why it fails using two subagents" is clear despite the clause in between.
    let is_plainly_means = sentence.word(link) == Using && sentence.word(verb) == Task && phrase.count.is_some();
    if !fits || compares || attaches_to_noun || authors || embeds && !is_plainly_means {
        return Mood::Statement;
    }
    mood::of(sentence, verb)
}

/// Whether the "-ing" form at `link` is a topic and not a means: "the cost of using subagents",
/// "the code launching a subagent".
fn names_activity(sentence: &Sentence, link: usize) -> bool {
    match sentence.before(link) {
        _ if sentence.is_italian => false,
        Of | For | About | When | In | To => true,
        With | It | Helper => false,
        _ => !sentence.spells(link, &["using", "leveraging"]),
    }
}

/// "With two subagents, review…" and "Review it, using two subagents" borrow a neighbour's mood.
fn detached(sentence: &Sentence, phrase: &Phrase, link: usize, start: usize) -> Mood {
    if !matches!(sentence.word(link), With | Using) {
        return Mood::Statement;
    }
    let is_lead = |word| matches!(word, Filler | Please | Can | You);
    let after = sentence.skip(sentence.skip(phrase.end, |word| word == Comma), is_lead);
    if sentence.word(after) == Task && sentence.word(phrase.end) == Comma {
        return mood::of(sentence, after);
    }
    if sentence.word(after) == Task && sentence.is_italian && phrase.count.is_some() && !sentence.asks(after) {
        return Mood::Directive;
    }
    let first = sentence.skip(0, is_lead);
    if start > 0 && first < start && matches!(sentence.word(first), Task | Hand | Do) {
        return mood::of(sentence, first);
    }
    let says_please = sentence.has(start..after, |word| word == Please) && sentence.word(after) == Stop;
    if says_please { Mood::Directive } else { Mood::Statement }
}

/// "No subagents", "do it without subagents".
fn absent(sentence: &Sentence, phrase: &Phrase, negation: usize) -> Mood {
    let start = sentence.clause_start(negation);
    let tells = sentence.has(start..negation, |word| matches!(word, Is | Past | Wh | If | When | Third | Say | That))
        || matches!(sentence.word(phrase.end), Is | Past | Would | Can);
    match () {
        () if sentence.asks(negation) && !sentence.has(start..negation, |word| word == Can) => Mood::Question,
        () if tells => Mood::Statement,
        () => Mood::Prohibition,
    }
}

/// "Subagents are fine", "subagents are not allowed", "two subagents, please".
fn subject(sentence: &Sentence, phrase: &Phrase) -> Mood {
    let verdict = sentence.skip(phrase.end, |word| matches!(word, Is | Not | Filler | Colon | Comma));
    let is_negated = sentence.has(phrase.end..verdict, |word| word == Not);
    let after = sentence.skip(verdict + 1, |word| word == Filler);
    let is_complete =
        sentence.word(after).ends_clause() || matches!(sentence.word(after), For | If | When | In | Please);
    if sentence.asks(phrase.noun) {
        return Mood::Question;
    }
    match sentence.word(verdict) {
        Allowed | Want if is_negated && is_complete => Mood::Prohibition,
        Forbidden if !is_negated && is_complete => Mood::Prohibition,
        Allowed if is_complete => Mood::Directive,
        Please if is_complete && !is_negated && !phrase.is_definite && sentence.word(after).is_pause() => {
            Mood::Directive
        }
        Stop if is_negated => Mood::Prohibition,
        _ if sentence.before(phrase.start) == Please && phrase.count.is_some() => Mood::Directive,
        _ => Mood::Statement,
    }
}

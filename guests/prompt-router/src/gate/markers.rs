//! The typed markers (`+agents`, `+history`, `+workflow`), and whether one is used or talked about.

use super::anchors::starts_with_folded;
use super::clauses::Miss;
use super::mood::{self, Mood};
use super::sentence::Sentence;
use super::tokens::is_letter;
use super::word::Word::*;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Marker {
    Agents(Option<u32>),
    SessionOn,
    SessionOff,
    BadValue,
    History,
    Workflow,
}

/// The marker that stands as a word of its own at `at`, and its end.
pub fn parse(text: &str, at: usize) -> Option<(Marker, usize)> {
    let name = text[at..].strip_prefix(['+', '!', '＋', '！'])?;
    let (marker, rest) =
        [("agents", Marker::Agents(None)), ("history", Marker::History), ("workflow", Marker::Workflow)]
            .into_iter()
            .find(|(word, _)| starts_with_folded(name.as_bytes(), word))
            .map(|(word, marker)| (marker, &name[word.len()..]))?;
    if text[..at].ends_with(|c| is_letter(c) || matches!(c, '+' | '!' | '/' | '\\' | '=' | '&' | '#' | '$' | '@')) {
        return None;
    }
    if marker == Marker::Agents(None)
        && let Some((marker, rest)) = spaced_value(rest)
    {
        return Some((marker, text.len() - rest.len()));
    }
    let (marker, rest) = match rest.strip_prefix(['=', '＝']) {
        Some(value) if marker == Marker::Agents(None) => {
            let length = value_length(value);
            (with_value(&value[..length]), &value[length..])
        }
        _ if continues_word(rest) => return None,
        _ => (marker, rest),
    };
    Some((marker, text.len() - rest.len()))
}

/// Reads " = 4". Code is spaced the same way, so the value must be valid and end the expression.
fn spaced_value(rest: &str) -> Option<(Marker, &str)> {
    let value = [" = ", " =", "= "].into_iter().find_map(|equals| rest.strip_prefix(equals))?;
    let (value, rest) = value.split_at(value_length(value));
    let goes_on =
        [";", "(", "[", "_", "*", "/", " * ", " + ", " / ", " #", " //"].iter().any(|code| rest.starts_with(code));
    Some((with_value(value), rest)).filter(|&(marker, _)| marker != Marker::BadValue && !goes_on)
}

/// Whether `line` opens with "+agents = 4", which is also how a diff adds a setting.
pub fn opens_as_setting(line: &str) -> bool {
    starts_with_folded(line.as_bytes(), "+agents") && spaced_value(&line["+agents".len()..]).is_some()
}

/// Whether the marker's letters run on into a longer word, a file name or an expression.
fn continues_word(rest: &str) -> bool {
    let mut rest = rest.chars();
    match rest.next() {
        Some('.' | '-' | '_' | '\'' | '’') => rest.next().is_some_and(is_letter),
        Some('?') => rest.next() == Some('.'),
        Some(next) => is_letter(next) || matches!(next, '/' | '\\' | '[' | '=' | '@'),
        None => false,
    }
}

/// A value takes in "-1" and "2.5", so that they are reported and not half read.
fn value_length(value: &str) -> usize {
    let end = value.find(|c| !is_letter(c) && c != '-' && c != '.').unwrap_or(value.len());
    value[..end].trim_end_matches(['.', '-']).len()
}

fn with_value(value: &str) -> Marker {
    match number(value) {
        Some(0) => Marker::SessionOff,
        Some(count) => Marker::Agents(Some(count)),
        None if value.eq_ignore_ascii_case("off") => Marker::SessionOff,
        None if value.eq_ignore_ascii_case("session") => Marker::SessionOn,
        None => Marker::BadValue,
    }
}

/// Reads ASCII or full-width digits, saturating.
pub fn number(digits: &str) -> Option<u32> {
    if digits.is_empty() {
        return None;
    }
    digits.chars().try_fold(0u32, |total, digit| {
        let digit = match digit {
            '０'..='９' => digit as u32 - '０' as u32,
            _ => digit.to_digit(10)?,
        };
        Some(total.saturating_mul(10).saturating_add(digit))
    })
}

/// Why the marker at `at` does not count, if it does not. A marker stands outside the grammar of
/// its sentence, so one that has a place in that grammar is being talked about.
pub fn objection(sentence: &Sentence, at: usize) -> Option<Miss> {
    if sentence.is_reported(at) {
        return Some(Miss::Reported);
    }
    // "+agents and +history are…": a list of markers shares its neighbours.
    let mut first = at;
    while first >= 2
        && at - first < 8
        && matches!(sentence.before(first), And | Or)
        && sentence.before(first - 1) == Marker
    {
        first -= 2;
    }
    let mut last = at;
    while last - at < 8 && matches!(sentence.word(last + 1), And | Or) && sentence.word(last + 2) == Marker {
        last += 2;
    }
    as_object(sentence, first, last).or_else(|| as_subject(sentence, last))
}

fn as_object(sentence: &Sentence, at: usize, last: usize) -> Option<Miss> {
    let start = sentence.skip_back(at, |word| word == Filler);
    let governor = start.wrapping_sub(1);
    let is_last = sentence.word(last + 1).is_pause();
    let clause = sentence.clause_start(start)..start;
    let miss = if sentence.asks(at) { Miss::Question } else { Miss::Mention };
    match sentence.word(governor) {
        Not | Without | Forbidden => Some(Miss::Negated),
        Use | ToUse | Want => {
            let verb = if sentence.word(governor) == Want { start } else { governor };
            let mood = mood::of(sentence, verb);
            (mood != Mood::Directive).then(|| mood.into())
        }
        With | Using => {
            let tells = sentence.has(clause.clone(), |word| {
                matches!(word, Wh | If | When | Is | Past | Trouble | Say | Third | That | Text)
            });
            let is_negated = sentence.has(clause, |word| matches!(word, Not | Without));
            if is_negated { Some(Miss::Negated) } else { tells.then_some(miss) }
        }
        // "Review this +agents" ends on a pronoun; "the +agents marker" does not.
        The if is_last || sentence.before(governor).is_work() && !sentence.word(last + 1).is_nominal() => None,
        Is | Past | Do | Can | Should | Would | Gerund if is_last => {
            let subject = sentence.before(governor);
            (matches!(subject, Wh | I | We | Not) || subject.ends_clause()).then_some(miss)
        }
        // As a verb: "support +agents in the parser".
        Artefact if sentence.spells(governor, &["support"]) && sentence.word(last + 1) == In => Some(miss),
        Artefact | Text if matches!(sentence.before(governor), The | A) && !is_last => {
            (!sentence.word(last + 1).is_work() && !matches!(sentence.word(last + 1), And | Please)).then_some(miss)
        }
        Comma if sentence.text(governor) == "(" && sentence.before(governor) == If => Some(miss),
        // "I can't see why +agents" is complete without the marker.
        Wh if is_last && !sentence.asks(at) && sentence.has(clause.clone(), |word| word == Not) => None,
        // So is "find out why +agents", unlike "so why +agents" and "I wonder why +agents".
        Wh if is_last
            && !sentence.asks(at)
            && sentence.spells(governor, &["why", "how", "where"])
            && sentence.has(clause.start..governor, |word| word != Filler)
            && !sentence.has(clause.start..governor, |word| matches!(word, I | We | Past | Third)) =>
        {
            None
        }
        If | When => Some(Miss::Hypothesis),
        The | A | Is | Past | Do | Can | Should | Would | Say | Build | About | Of | For | To | Wh | Symbol | That
        | Cause => Some(miss),
        _ => None,
    }
}

fn as_subject(sentence: &Sentence, at: usize) -> Option<Miss> {
    let next = sentence.skip(at + 1, |word| word == Filler);
    if sentence.tokens.get(next).is_none_or(|token| token.starts_line) {
        return None;
    }
    let asks = sentence.asks(at);
    // "+agents is this safe?" opens a question of its own, whose subject follows.
    let has_subject = matches!(sentence.word(next + 1), You | I | We | It)
        || asks
            && matches!(sentence.word(next + 1), The | Name | Quoted | Third | Other | Artefact)
            && !sentence.is_chinese(next);
    let is_talk = match sentence.word(next) {
        Is | Would | Should => !has_subject,
        Can => !has_subject && !sentence.is_italian && !sentence.is_chinese(next),
        Not => matches!(sentence.word(next + 1), Is | Past | Allowed),
        Past => !sentence.is_chinese(next) && matches!(sentence.word(next + 1), Not | Stop | Gerund),
        Artefact | Trouble => {
            sentence.word(next + 1) != Colon
                && (at > 0 || matches!(sentence.word(next + 1), Is | Not | Wh | Stop | Question))
        }
        Wh => sentence.is_chinese(next) && matches!(sentence.word(next + 1), Use | Question | Stop | Artefact | Is),
        The => sentence.is_chinese(next) && sentence.word(next + 1) == Artefact && asks,
        Of | When => sentence.is_chinese(next),
        // "è" typed without its accent.
        And => sentence.is_italian && matches!(sentence.word(next + 1), A | The),
        Symbol => true,
        _ => false,
    };
    is_talk.then_some(if asks { Miss::Question } else { Miss::Mention })
}

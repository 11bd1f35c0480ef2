//! Reads the model's question to the user, and the user's reply to it.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::passages::{self, Stems};
use super::patterns::Verdict;
use super::sentence::{Sentence, Token};
use super::tables::class;
use super::words;
use crate::with_line_feeds;

/// Bytes at the end of a message in which a question to the user is looked for.
const QUESTION_BYTES: usize = 1500;

/// Lines that may follow a question, such as its options.
const MAX_LATER_LINES: usize = 12;

/// Bytes at the start of a reply that are read.
const REPLY_BYTES: usize = 300;

/// A reply with more words than this is not only a word to go on.
const MAX_CONTINUATION_WORDS: usize = 12;

/// Words of a question that are remembered.
const MAX_TOPICS: usize = 48;

/// A proposal to use subagents.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Offer {
    /// The number of subagents that it states.
    pub children: Option<u32>,
}

/// The question with which a message ends.
#[derive(Debug, Default, PartialEq)]
pub struct Question {
    /// What a yes agrees to.
    pub offer: Option<Offer>,
    /// The options of its menu, if it has one, each with its number and what it proposes. `A` is 1.
    pub options: Vec<(u32, Option<Offer>)>,
    /// Hashes of its uncommon words, which tell an answer from a new subject.
    pub topics: Vec<u16>,
}

fn tail_of(message: &str) -> &str {
    &message[message.ceil_char_boundary(message.len().saturating_sub(QUESTION_BYTES))..]
}

impl Question {
    /// Says from one scan of its bytes whether a message could end with an offer of subagents. Few do.
    pub fn may_offer(message: &str) -> bool {
        let message = with_line_feeds(message.trim_end());
        let tail = tail_of(&message);
        Stems::new(&[]).find(tail, 0..tail.len()).is_some()
    }

    /// Returns `None` if the message does not end by asking the user something.
    pub fn ending(message: &str) -> Option<Self> {
        let message = with_line_feeds(message.trim_end());
        let tail = tail_of(&message);
        let prose = passages::own_prose(tail, &[], |_, _| {});
        let sentences = Sentence::all_in(&prose);
        let question = sentences.iter().rfind(|sentence| sentence.has(class::QUESTION | class::INVITATION))?;
        if prose[question.span().end..].lines().filter(|line| !line.is_empty()).count() > MAX_LATER_LINES {
            return None;
        }
        // "I could use two subagents. Shall I go ahead?" makes its offer in the sentence before the question.
        let previous = sentences.iter().rfind(|sentence| sentence.span().end <= question.span().start);
        let is_bare = question.tokens.iter().all(|token| token.is(class::BARE));
        let offer = offer_in(question).or_else(|| offer_in(previous.filter(|_| is_bare)?));
        let proposal = |text| Offer::in_text(text).or(offer.filter(|_| Reply::of(text) == Reply::Yes));
        let mut options: Vec<_> =
            tail.lines().filter_map(option).map(|(label, text)| (label, proposal(text))).collect();
        if options.len() < 2 || !question.has(class::WH) && options.iter().all(|(_, offer)| offer.is_none()) {
            options.clear();
        }
        Some(Self {
            // A yes does not answer "which one?".
            offer: offer.filter(|_| options.is_empty() || !question.has(class::WH)),
            options,
            topics: topics(tail).collect::<Vec<_>>().into_iter().rev().take(MAX_TOPICS).collect(),
        })
    }
}

impl Offer {
    /// Reads one option of a menu, or a whole short question.
    pub fn in_text(text: &str) -> Option<Self> {
        Sentence::all_in(&text[..text.floor_char_boundary(QUESTION_BYTES)]).iter().find_map(offer_in)
    }
}

fn offer_in(sentence: &Sentence) -> Option<Offer> {
    let is_decisive = |verdict: &Verdict| !matches!(verdict, Verdict::Talk | Verdict::Doubt | Verdict::Request);
    let is_offered = |&at: &usize| sentence.verdicts(at).find(is_decisive) == Some(Verdict::Offer);
    let at = (0..sentence.tokens.len())
        .filter(|&at| sentence.tokens[at].is(class::TERM | class::DELEGATE))
        .find(is_offered)?;
    Some(Offer { children: sentence.count(at).filter(|&count| count > 1 || count == 1 && !sentence.has(class::EACH)) })
}

/// Reads a line such as "2. Inline" or "**B)** Two subagents".
fn option(line: &str) -> Option<(u32, &str)> {
    let (label, text) = line.trim_start_matches([' ', '*', '-', '#', '(']).split_once(['.', ')', ':', '、'])?;
    let number = label_number(label.trim_end_matches('*').rsplit(' ').next()?)?;
    (label.len() <= "**Option 1".len()).then_some((number, text))
}

fn label_number(label: &str) -> Option<u32> {
    match label.to_ascii_lowercase().as_bytes() {
        [digit @ b'1'..=b'9'] => Some(u32::from(digit - b'0')),
        [letter @ b'a'..=b'f'] => Some(u32::from(letter - b'a') + 1),
        _ => None,
    }
}

fn topics(text: &str) -> impl Iterator<Item = u16> {
    let words = words::sentences(text, 0..text.len()).into_iter().flatten();
    // Short words are the common ones in most languages that have spaces. Five letters leave out most endings.
    words.filter(|word| word.text.len() > 3 || !word.text.is_ascii()).map(|word| {
        let mut hasher = DefaultHasher::new();
        word.text.chars().take(5).for_each(|letter| letter.hash(&mut hasher));
        hasher.finish() as u16
    })
}

/// What a short message says by itself.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reply {
    /// "Yes", or "go ahead".
    Yes,
    /// "Continue". It is also a yes, if there was a question.
    Continue,
    /// "No".
    No,
    /// A bare number, or the label of an option in a menu.
    Choice(u32),
    /// It gives a new order, or changes the subject.
    NewTask,
    /// Anything else.
    Other,
}

impl Reply {
    pub fn of(text: &str) -> Self {
        let text = text.trim();
        let head = &text[..text.floor_char_boundary(REPLY_BYTES)];
        let sentences = Sentence::all_in(head);
        let Some(sentence) = sentences.first() else { return Self::Other };
        let is_meant = |token: &&Token| !token.is(class::FILLER) || token.is(class::REPLY);
        let mut tokens = sentence.tokens.iter().skip_while(|token| !is_meant(token));
        let (Some(first), next) = (tokens.next(), tokens.next()) else { return Self::Other };
        let stands_alone =
            next.is_none_or(|next| next.is(class::PAUSE | class::FILLER | class::REPLY) && !next.is(class::QUESTION));
        let is_withheld = sentences.iter().any(|sentence| sentence.has(class::RETRACT));
        let label = label_number(head[first.span.clone()].trim_end_matches('.'));
        let goes_on = sentence.has(class::CONTINUE) && sentence.tokens.len() <= MAX_CONTINUATION_WORDS && head == text;
        match label.or(Some(first.value).filter(|_| first.is(class::ORDINAL | class::NUMBER | class::COUNTED))) {
            _ if first.is(class::NO) && stands_alone || is_withheld => Self::No,
            Some(choice) if stands_alone => Self::Choice(choice),
            _ if goes_on && first.is(class::CONTINUE | class::YES) && !sentence.has(class::NOT | class::QUESTION) => {
                Self::Continue
            }
            _ if first.is(class::YES) && stands_alone => Self::Yes,
            _ if first.is(class::WORK | class::EDIT | class::CREATE | class::WH | class::NEWSUBJECT) => Self::NewTask,
            _ => Self::Other,
        }
    }

    /// Returns the number that ends a clause of a short reply, as in "yes, but only two".
    pub fn number_in(text: &str) -> Option<u32> {
        let sentences = Sentence::all_in(&text[..text.floor_char_boundary(REPLY_BYTES)]);
        let mut pairs = sentences.first()?.tokens.windows(2).take(MAX_CONTINUATION_WORDS);
        let number = pairs.find(|pair| {
            pair[0].is(class::NUMBER | class::COUNTED)
                && pair[1].is(class::PAUSE | class::TERM | class::LEAD | class::LIMIT)
        });
        number.map(|pair| pair[0].value).filter(|&number| number > 0)
    }

    /// Whether `text` answers a question that has these topics, and does not start something else.
    pub fn answers(text: &str, question: &[u16]) -> bool {
        let head = &text[..text.floor_char_boundary(REPLY_BYTES)];
        let changes_subject = Sentence::all_in(head).first().is_some_and(|sentence| sentence.has(class::NEWSUBJECT));
        !changes_subject && (Self::of(text) != Self::NewTask || topics(head).any(|topic| question.contains(&topic)))
    }
}

//! Compiles tool name patterns into a transition table, so that the router needs no regex engine.

use std::collections::BTreeMap;

use regex_automata::dfa::{Automaton, StartKind, dense};
use regex_automata::nfa::thompson;
use regex_automata::util::start;
use regex_automata::{Anchored, MatchKind};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Hir, Look};
use subwarden_catalog::NamePattern;

use crate::signals::syntax_error;

/// The most bytes in an automaton. Every tool call reads the table, and some patterns would make it huge.
const MAX_BYTES: usize = 256 << 10;

/// The first non-ASCII byte. The table treats all non-ASCII bytes like this one.
const OTHER_BYTE: u8 = 0x80;

/// The result matches a name if one of the patterns matches the whole name, ignoring case.
pub fn compile(patterns: &[String]) -> Result<NamePattern, String> {
    let parse = |pattern: &String| {
        let hir = ParserBuilder::new().unicode(false).utf8(false).case_insensitive(true).build().parse(pattern);
        hir.map_err(|error| format!("tool pattern `{pattern}`: {}", syntax_error(&error)))
    };
    let any = Hir::alternation(patterns.iter().map(parse).collect::<Result<_, _>>()?);
    table(&Hir::concat(vec![any, Hir::look(Look::End)])).ok_or_else(|| "its tool patterns are too complex".into())
}

fn table(hir: &Hir) -> Option<NamePattern> {
    let limit = Some(MAX_BYTES);
    let config =
        thompson::Config::new().utf8(false).which_captures(thompson::WhichCaptures::None).nfa_size_limit(limit);
    let nfa = thompson::Compiler::new().configure(config).build_from_hir(hir).ok()?;
    let config = dense::Config::new().start_kind(StartKind::Anchored).match_kind(MatchKind::All).accelerate(false);
    let config = config.minimize(true).dfa_size_limit(limit).determinize_size_limit(limit);
    let dfa = dense::Builder::new().configure(config).build_from_nfa(&nfa).ok()?;

    let columns: Vec<u8> = (0..=OTHER_BYTE).map(|byte| dfa.byte_classes().get(byte)).collect();
    let mut samples: Vec<u8> = (0..=OTHER_BYTE).collect();
    samples.dedup_by_key(|byte| columns[usize::from(*byte)]);
    let mut pattern = NamePattern { columns, width: samples.len() as u8, ..NamePattern::default() };

    let mut states = vec![dfa.start_state(&start::Config::new().anchored(Anchored::Yes)).ok()?];
    let mut numbers = BTreeMap::from([(states[0], 0)]);
    while let Some(&state) = states.get(pattern.accepts.len()) {
        pattern.accepts.push(dfa.is_match_state(dfa.next_eoi_state(state)));
        for next in samples.iter().map(|&byte| dfa.next_state(state, byte)) {
            let number = *numbers.entry(next).or_insert_with(|| {
                states.push(next);
                states.len() - 1
            });
            pattern.next.push(number.try_into().ok()?);
        }
    }
    Some(pattern)
}

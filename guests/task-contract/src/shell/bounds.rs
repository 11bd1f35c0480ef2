//! Keeps what reaches the parser small and shallow. The parser recurses, and reads a nested
//! substitution more than once, so these are counted before it sees them.

/// Bytes parsed for one call, here-documents aside. Commands that agents write are far shorter.
pub const MAX_PARSED_BYTES: usize = 32 << 10;

/// Anything that can add a level to the tree. All are counted, quoted or not: that needs no
/// parsing, and their number bounds the depth.
const MAX_NESTERS: usize = 160;

/// Substitutions, likewise. The time to parse them grows steeply with their depth.
const MAX_SUBSTITUTIONS: usize = 12;

/// The square of the substitutions times the length, which that time follows.
const MAX_REREAD_BYTES: usize = 512 << 10;

/// Ends of commands. The parser nests a list one level for each, in frames smaller than a nester's.
const MAX_SEPARATORS: usize = 400;

const NESTING_WORDS: [&str; 10] =
    ["if", "elif", "while", "until", "for", "case", "select", "function", "coproc", "time"];

pub fn is_tame(skeleton: &str) -> bool {
    let count = |text: &str, marks: &[&str]| marks.iter().map(|mark| text.matches(mark).count()).sum::<usize>();
    let keywords =
        skeleton.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| NESTING_WORDS.contains(word)).count();
    // In arithmetic, every operator is a level.
    let arithmetic =
        skeleton.split_once("((").map_or("", |(_, rest)| rest.rsplit_once("))").map_or(rest, |(sum, _)| sum));
    let operators = arithmetic.bytes().filter(|byte| b"+-*/%=?~^&|<>,".contains(byte)).count();
    let nesters = count(skeleton, &["(", "{", "[", "!", "&&", "||", "`"]) + keywords + operators;
    let substitutions = count(skeleton, &["$(", "<(", ">(", "\\`"]);
    nesters <= MAX_NESTERS
        && count(skeleton, &[";", "&", "\n"]) <= MAX_SEPARATORS
        && substitutions <= MAX_SUBSTITUTIONS
        && substitutions * substitutions * skeleton.len() <= MAX_REREAD_BYTES
}

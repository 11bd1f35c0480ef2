//! Limits the size and depth of what reaches the shell parser. The parser recurses, and it reads a nested
//! substitution more than once, so the limits are checked before parsing.

/// Bytes parsed for one call, not counting here-documents. Commands that agents write are far shorter.
pub const MAX_PARSED_BYTES: usize = 32 << 10;

/// How many tokens a script may have that can add a level to the syntax tree. Quoted ones count too, because
/// that needs no parsing and still bounds the depth.
const MAX_NESTING_TOKENS: usize = 160;

/// How many substitutions a script may have, quoted or not. Parsing time grows steeply with their depth.
const MAX_SUBSTITUTIONS: usize = 12;

/// A limit on the script's length times the square of its substitutions, which predicts the parsing time.
const MAX_REREAD_BYTES: usize = 512 << 10;

/// How many command separators a script may have. The parser recurses once for each, with a small stack frame.
const MAX_SEPARATORS: usize = 400;

const NESTING_WORDS: [&str; 10] =
    ["if", "elif", "while", "until", "for", "case", "select", "function", "coproc", "time"];

pub fn is_within_limits(skeleton: &str) -> bool {
    let count = |text: &str, marks: &[&str]| marks.iter().map(|mark| text.matches(mark).count()).sum::<usize>();
    let keywords =
        skeleton.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| NESTING_WORDS.contains(word)).count();
    // In arithmetic, every operator is a level.
    let arithmetic =
        skeleton.split_once("((").map_or("", |(_, rest)| rest.rsplit_once("))").map_or(rest, |(sum, _)| sum));
    let operators = arithmetic.bytes().filter(|byte| b"+-*/%=?~^&|<>,".contains(byte)).count();
    let nesting_tokens = count(skeleton, &["(", "{", "[", "!", "&&", "||", "`"]) + keywords + operators;
    let substitutions = count(skeleton, &["$(", "<(", ">(", "\\`"]);
    nesting_tokens <= MAX_NESTING_TOKENS
        && count(skeleton, &[";", "&", "\n"]) <= MAX_SEPARATORS
        && substitutions <= MAX_SUBSTITUTIONS
        && substitutions * substitutions * skeleton.len() <= MAX_REREAD_BYTES
}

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

/// Here-documents in one script. Each costs a search for its end.
const MAX_HEREDOCS: usize = 64;

const NESTING_WORDS: [&str; 10] =
    ["if", "elif", "while", "until", "for", "case", "select", "function", "coproc", "time"];

/// The script with each here-document's body replaced by its index in `bodies`. A body is often a
/// whole source file, which would break every bound.
pub fn lift_heredocs(script: &str, bodies: &mut Vec<String>) -> String {
    let mut skeleton = String::new();
    let mut lines = script.lines();
    let mut searches = 0;
    while let Some(line) = lines.next().filter(|_| skeleton.len() <= MAX_PARSED_BYTES) {
        skeleton.extend([line, "\n"]);
        for delimiter in delimiters(line).take(MAX_HEREDOCS - searches) {
            searches += 1;
            let Some(length) = lines.clone().position(|line| line.trim_start_matches('\t') == delimiter) else { break };
            skeleton += &format!("{LIFTED}{}\n{delimiter}\n", bodies.len());
            bodies.push(lines.by_ref().take(length).flat_map(|line| [line, "\n"]).collect());
            lines.next();
        }
    }
    skeleton
}

/// Starts the line that stands for a lifted body.
const LIFTED: &str = "lifted-heredoc-";

/// The body that a here-document's content stands for. A script within a script is lifted twice.
pub fn body_of<'a>(mut content: &'a str, bodies: &'a [String]) -> &'a str {
    let mut earlier = bodies;
    while let Some(at) = content.trim().strip_prefix(LIFTED).and_then(|at| at.parse::<usize>().ok()) {
        let Some(body) = earlier.get(at) else { break };
        (content, earlier) = (body, &earlier[..at]);
    }
    content
}

fn delimiters(line: &str) -> impl Iterator<Item = &str> {
    line.split("<<").skip(1).filter_map(|rest| {
        let name = rest.trim_start_matches('-').trim_start().trim_start_matches(['\'', '"', '\\']);
        name.split(|c: char| !c.is_alphanumeric() && !"_-.".contains(c)).next().filter(|name| !name.is_empty())
    })
}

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

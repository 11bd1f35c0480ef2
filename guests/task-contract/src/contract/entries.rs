//! Extracts the paths from one line of a contract field.

use crate::labels::{says_none, without_bullet};
use crate::paths::{ROOT, expand_braces, has_extension, join};
use crate::region::{MAX_PATH_BYTES, Region};

/// Words that may surround a path in MUST NOT without narrowing the ban. Other words do narrow it: "change the
/// API of a.rs" does not forbid every write to a.rs.
const PLAIN_BAN: [&str; 20] = [
    "do", "not", "never", "touch", "edit", "modify", "change", "write", "to", "or", "and", "anything", "any", "file",
    "files", "in", "under", "修改", "触碰", "改动",
];

/// One item of a list.
pub struct Entry<'a> {
    pub text: &'a str,
    paths: Vec<&'a str>,
    /// The words that are not paths.
    prose: Vec<&'a str>,
}

pub fn entries(line: &str) -> Vec<Entry<'_>> {
    let line = without_bullet(line);
    let line = line.strip_prefix('[').and_then(|inner| inner.strip_suffix(']')).unwrap_or(line);
    if says_none(line) {
        return Vec::new();
    }
    let (mut quoted, mut open) = (false, 0_usize);
    let is_separator = |c: char| {
        match c {
            '`' => quoted = !quoted,
            '{' | '(' => open += 1,
            '}' | ')' => open = open.saturating_sub(1),
            _ => {}
        }
        !quoted && open == 0 && ",;，；、".contains(c)
    };
    line.split(is_separator).map(str::trim).filter(|text| !text.is_empty()).map(Entry::new).collect()
}

/// Returns the entries of MUST NOT that forbid writing their paths. In "change the API of a.rs, b.rs" and in
/// "touch anything but a.rs, b.rs", the words before the first path apply to the second too.
pub fn bans(line: &str) -> Vec<Entry<'_>> {
    let in_clause = |clause| {
        let mut is_qualified = false;
        entries(clause).into_iter().filter(move |entry| {
            if !entry.is_only_paths() {
                is_qualified = !entry.is_plain_ban() && !entry.paths.is_empty();
            }
            !is_qualified && entry.is_plain_ban()
        })
    };
    line.split([';', '；']).flat_map(in_clause).collect()
}

impl<'a> Entry<'a> {
    fn new(text: &'a str) -> Self {
        // A remark may follow, as in `a.rs (new)`.
        let remark = [" (", "（", " - ", " — ", " # "].iter().filter_map(|mark| text.find(mark));
        let bare =
            &text[..remark.filter(|at| text[..*at].matches('`').count().is_multiple_of(2)).min().unwrap_or(text.len())];
        let mut entry = Self { text, paths: Vec::new(), prose: Vec::new() };
        let is_one_word = !bare.contains(char::is_whitespace);
        for (at, piece) in bare.split('`').enumerate() {
            if at % 2 == 1 {
                entry.paths.push(piece.trim());
                continue;
            }
            for word in piece.split_whitespace().map(unpunctuated).filter(|word| !word.is_empty()) {
                let is_path =
                    is_one_word || word.contains(['/', '\\', '*']) || has_extension(word) || word.starts_with('.');
                if is_path { entry.paths.push(word) } else { entry.prose.push(word) }
            }
        }
        entry
    }

    pub fn is_only_paths(&self) -> bool {
        self.prose.iter().all(|word| word.eq_ignore_ascii_case("and"))
    }

    fn is_plain_ban(&self) -> bool {
        self.prose.iter().all(|word| PLAIN_BAN.iter().any(|plain| word.eq_ignore_ascii_case(plain)))
    }

    /// Returns `None` if a path is too long, or expands to too many paths.
    pub fn regions(&self) -> Option<Vec<Region>> {
        let mut regions = Vec::new();
        for path in self.paths.iter().filter(|path| !path.is_empty()) {
            let alternatives = (path.len() <= MAX_PATH_BYTES).then(|| expand_braces(without_lines(path)))??;
            regions.extend(alternatives.iter().map(|path| Region::tree(join(ROOT, path))));
        }
        Some(regions)
    }
}

/// Strips line numbers, as in `a.rs:10-20` and `a.rs#L10`, because only whole files can be owned.
fn without_lines(path: &str) -> &str {
    let is_range = |lines: &str| {
        lines.ends_with(|c: char| c.is_ascii_digit()) && lines.chars().all(|c| c.is_ascii_digit() || "L-:".contains(c))
    };
    path.match_indices([':', '#']).find(|(at, _)| is_range(&path[at + 1..])).map_or(path, |(at, _)| &path[..at])
}

/// Strips quotes and a sentence's final full stop.
fn unpunctuated(word: &str) -> &str {
    let word = word.trim_matches(['"', '\'', '。']);
    word.strip_suffix('.').filter(|rest| !rest.is_empty() && !rest.ends_with('.')).unwrap_or(word)
}

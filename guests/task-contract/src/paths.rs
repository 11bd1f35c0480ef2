//! Normalises paths without reading the disk, so that each path has one spelling.

use unicode_normalization::UnicodeNormalization;

/// The project's own folder, in normal form.
pub const ROOT: &str = ".";

/// How many paths one `{a,b}` pattern may expand to. It is limited because nested braces multiply.
const MAX_ALTERNATIVES: usize = 32;

/// The folders that a call's relative paths are resolved against.
#[derive(Clone, Copy, Default)]
pub struct PathBase<'a> {
    pub project: Option<&'a str>,
    pub cwd: Option<&'a str>,
}

impl PathBase<'_> {
    /// Returns a path relative to the project if it lies inside, and an absolute path otherwise.
    pub fn normalise(&self, path: &str) -> String {
        let project = self.project.map(|project| join(ROOT, project));
        let base = join(project.as_deref().unwrap_or(ROOT), self.cwd.unwrap_or(ROOT));
        let full = join(&base, path);
        match project.as_deref().and_then(|project| beneath(project, &full)) {
            Some("") => ROOT.into(),
            Some(rest) => rest.into(),
            None => full,
        }
    }
}

pub fn is_absolute(path: &str) -> bool {
    let has_drive =
        matches!(path.as_bytes(), [letter, b':'] | [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic());
    has_drive || path == "~" || path.starts_with("~/") || path.starts_with(['/', '\\'])
}

/// `path` as seen from `base`, [`composed`], with forward slashes and no `.`, inner `..` or trailing slash.
pub fn join(base: &str, path: &str) -> String {
    let path = path.strip_prefix(r"\\?\").unwrap_or(path);
    let (start, rest) = if is_absolute(path) { (path, "") } else { (base, path) };
    let from_slash = start.starts_with(['/', '\\']);
    // A drive or `~` is a first part that `..` cannot leave.
    let fixed = usize::from(is_absolute(start) && !from_slash);
    let mut parts: Vec<&str> = Vec::new();
    for part in start.split(['/', '\\']).chain(rest.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." if parts.len() > fixed && parts.last() != Some(&"..") => drop(parts.pop()),
            ".." if is_absolute(start) => {}
            part => parts.push(part),
        }
    }
    match (from_slash, parts.is_empty()) {
        (true, _) => composed(format!("/{}", parts.join("/"))),
        (false, true) => ROOT.into(),
        (false, false) => composed(parts.join("/")),
    }
}

/// Converts text to Unicode NFC, because macOS treats composed and decomposed accents as the same name.
pub fn composed(text: String) -> String {
    if text.is_ascii() { text } else { text.nfc().collect() }
}

/// Folds letter case, as macOS and Windows do when they compare names.
pub fn folded(name: &str) -> impl Iterator<Item = char> {
    name.chars().map(|c| c.to_lowercase().next().unwrap_or(c))
}

/// If the normalised `path` is `folder` or lies under it, returns the rest of the path.
pub fn beneath<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    let (start, rest) = path.split_at(path.char_indices().nth(folder.chars().count()).map_or(path.len(), |(at, _)| at));
    let at_boundary = rest.is_empty() || rest.starts_with('/') || folder == "/";
    (at_boundary && folded(start).eq(folded(folder))).then(|| rest.trim_start_matches('/'))
}

pub fn file_name(path: &str) -> &str {
    path.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next().unwrap_or(path)
}

/// An extension is the best sign, without reading the disk, that a path is a file and not a folder.
pub fn has_extension(path: &str) -> bool {
    file_name(path).rsplit_once('.').is_some_and(|(stem, extension)| {
        !stem.is_empty() && extension.contains(|c: char| c.is_ascii_alphabetic() || c == '*')
    })
}

/// Expands a pattern such as `src/{a,b}.rs`. Returns `None` if there are too many results.
pub fn expand_braces(pattern: &str) -> Option<Vec<String>> {
    let (mut open, mut done) = (vec![pattern.to_owned()], Vec::new());
    while let Some(text) = open.pop() {
        let group = text.split_once('}').and_then(|(start, after)| Some((start.rsplit_once('{')?, after)));
        match group.filter(|((_, choices), _)| choices.contains(',')) {
            Some(((before, choices), after)) => {
                let choices = choices.rsplit(',').take(MAX_ALTERNATIVES + 1);
                open.extend(choices.map(|choice| format!("{before}{choice}{after}")));
            }
            None => done.push(text),
        }
        if open.len() + done.len() > MAX_ALTERNATIVES {
            return None;
        }
    }
    Some(done)
}

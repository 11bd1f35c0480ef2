//! Which paths a glob shows, and which folders lie on the way to them.

use std::path::Path;
use std::str::FromStr;

use glob::{MatchOptions, Pattern};

/// Wildcards skip names that start with a dot, so that `*` never serves `.env`.
const SHOWING: MatchOptions =
    MatchOptions { case_sensitive: true, require_literal_separator: true, require_literal_leading_dot: true };

/// A glob that hides files errs the other way, and also holds where the file system ignores letter case.
const HIDING: MatchOptions =
    MatchOptions { case_sensitive: false, require_literal_separator: true, require_literal_leading_dot: false };

/// A relative path pattern with `/` between its parts, where `**` stands for any run of folders.
#[derive(Debug, Clone)]
pub struct Glob(Vec<Segment>);

#[derive(Debug, Clone, PartialEq)]
enum Segment {
    AnyFolders,
    /// Most parts have no wildcard, and every hook call parses some hundreds of them.
    Literal(String),
    Name(Pattern),
}

impl Segment {
    fn names(&self, name: &str, options: MatchOptions) -> bool {
        match self {
            Self::AnyFolders => false,
            Self::Literal(literal) => literal == name || !options.case_sensitive && literal.eq_ignore_ascii_case(name),
            Self::Name(pattern) => pattern.matches_with(name, options),
        }
    }
}

impl FromStr for Glob {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let segment = |part| match part {
            "" | "." | ".." => Err(format!("`{text}` must be a relative path without `.` or `..`")),
            "**" => Ok(Segment::AnyFolders),
            name if !name.contains(['*', '?', '[']) => Ok(Segment::Literal(name.into())),
            name => Pattern::new(name).map(Segment::Name).map_err(|error| format!("`{text}`: {}", error.msg)),
        };
        let mut segments = text.split('/').map(segment).collect::<Result<Vec<_>, _>>()?;
        if let Some(Segment::AnyFolders) = segments.last() {
            segments.push(segment("*")?);
        }
        Ok(Self(segments))
    }
}

impl std::fmt::Display for Glob {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let parts = self.0.iter().map(|segment| match segment {
            Segment::AnyFolders => "**",
            Segment::Literal(literal) => literal,
            Segment::Name(pattern) => pattern.as_str(),
        });
        formatter.write_str(&parts.collect::<Vec<_>>().join("/"))
    }
}

impl Glob {
    /// A quick test for its parts without wildcards, which most paths fail.
    pub fn may_show(&self, path: &str) -> bool {
        let has = |segment: &Segment| match segment {
            Segment::Literal(literal) => path.contains(literal),
            _ => true,
        };
        self.0.iter().rev().all(has)
    }

    /// A quicker test of a file's name alone.
    pub fn may_name(&self, name: &str) -> bool {
        self.0.last().is_some_and(|segment| segment.names(name, SHOWING))
    }

    /// Whether [`Self::may_name`] gives the same answers for both.
    pub fn ends_like(&self, other: &Self) -> bool {
        self.0.last() == other.0.last()
    }

    /// Whether it matches this relative path.
    pub fn shows_file(&self, path: &Path) -> bool {
        self.positions_after(path, SHOWING).contains(&self.0.len())
    }

    /// As [`Self::shows_file`], but in any letter case, and wildcards also match names that start with a dot. A glob
    /// without wildcards may name a folder, and then matches all that is in it.
    pub fn hides_file(&self, path: &Path) -> bool {
        let is_literal = self.0.iter().all(|segment| matches!(segment, Segment::Literal(_)));
        let mut paths = path.ancestors().take(if is_literal { usize::MAX } else { 1 });
        paths.any(|path| self.positions_after(path, HIDING).contains(&self.0.len()))
    }

    /// Whether it surely matches every path that `other` does. In doubt, it does not.
    pub fn contains(&self, other: &Self) -> bool {
        let mut positions = self.with_skips([0]);
        for inner in &other.0 {
            positions = self.with_skips(positions.iter().filter_map(|&at| match (self.0.get(at)?, inner) {
                (Segment::AnyFolders, _) => Some(at),
                (outer, Segment::Literal(name)) => outer.names(name, HIDING).then_some(at + 1),
                (Segment::Name(outer), Segment::Name(inner)) => {
                    (outer == inner || outer.as_str() == "*").then_some(at + 1)
                }
                _ => None,
            }));
        }
        positions.contains(&self.0.len())
    }

    /// Whether it could match something below this folder.
    pub fn leads_through(&self, folder: &Path) -> bool {
        self.positions_after(folder, SHOWING).iter().any(|&position| position < self.0.len())
    }

    /// The segments that could come next once `path` is matched. A set, so that time stays linear.
    fn positions_after(&self, path: &Path, options: MatchOptions) -> Vec<usize> {
        let mut positions = self.with_skips([0]);
        for name in path {
            let Some(name) = name.to_str() else { return Vec::new() };
            positions = self.with_skips(positions.iter().filter_map(|&at| match self.0.get(at)? {
                Segment::AnyFolders => (!name.starts_with('.') || !options.require_literal_leading_dot).then_some(at),
                segment => segment.names(name, options).then_some(at + 1),
            }));
        }
        positions
    }

    /// Adds the positions reached by letting `**` stand for no folder at all.
    fn with_skips(&self, positions: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut all = Vec::new();
        for mut at in positions {
            all.push(at);
            while let Some(Segment::AnyFolders) = self.0.get(at) {
                at += 1;
                all.push(at);
            }
        }
        all.sort_unstable();
        all.dedup();
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shows_matching_files_and_the_folders_on_their_way() {
        for (glob, path, file, folder) in [
            ("AGENTS.md", "AGENTS.md", true, false),
            ("AGENTS.md", "docs/AGENTS.md", false, false),
            ("**/AGENTS.md", "AGENTS.md", true, true),
            ("**/AGENTS.md", "a/b/AGENTS.md", true, true),
            ("**/AGENTS.md", ".git/AGENTS.md", false, false),
            ("*", ".env", false, false),
            ("docs/**", "docs/a/b.txt", true, true),
            ("docs/**", "docs/.env", false, false),
            ("docs/**", "docs", false, true),
            (".codex/agents/*.toml", ".codex", false, true),
            (".codex/agents/*.toml", ".codex/agents/a.toml", true, false),
            (".codex/agents/*.toml", ".codex/sessions", false, false),
        ] {
            let parsed: Glob = glob.parse().unwrap();
            let seen = (parsed.shows_file(path.as_ref()), parsed.leads_through(path.as_ref()));
            assert_eq!(seen, (file, folder), "{glob} on {path}");
        }
    }

    #[test]
    fn a_glob_contains_only_those_that_match_nothing_more() {
        for (outer, inner, is_inside) in [
            ("**", ".github/**/*.md", true),
            ("docs/*", "docs/*.md", true),
            ("docs/*.md", "docs/a.md", true),
            ("docs/*/*.md", "docs/**/*.md", false),
            ("docs/?", "docs/*", false),
            ("docs/a.md", "docs/*.md", false),
        ] {
            assert_eq!(outer.parse::<Glob>().unwrap().contains(&inner.parse().unwrap()), is_inside, "{outer} {inner}");
        }
    }

    #[test]
    fn a_glob_cannot_leave_its_folder() {
        for glob in ["/etc/passwd", "../x", "a/../../x", ""] {
            assert!(glob.parse::<Glob>().is_err(), "{glob}");
        }
    }
}

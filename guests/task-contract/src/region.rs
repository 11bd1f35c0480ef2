//! Sets of files, and whether two of them overlap.
//!
//! Letter case is ignored, because macOS and Windows ignore it. Brackets are plain characters, because web
//! frameworks put them in file names.

use serde::{Deserialize, Serialize};

use crate::paths::{ROOT, beneath, folded, has_extension, is_absolute};

/// Bytes in a path. It is limited because comparing two globs takes time proportional to the product of their lengths.
pub const MAX_PATH_BYTES: usize = 512;

/// A normalised path, in which `*`, `?` and `**` are wildcards.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Region {
    pub path: String,
    /// If the path is a folder, the region includes everything under it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub deep: bool,
}

impl Region {
    pub fn file(path: impl Into<String>) -> Self {
        Self { path: path.into(), deep: false }
    }

    pub fn tree(path: impl Into<String>) -> Self {
        Self { path: path.into(), deep: true }
    }

    pub fn is_glob(&self) -> bool {
        self.path.contains(['*', '?'])
    }

    /// Returns whether all of `other` certainly lies in this region.
    pub fn covers(&self, other: &Self) -> bool {
        if is_absolute(&self.path) != is_absolute(&other.path) {
            return false;
        }
        if !self.is_glob() {
            let rest = if self.path == ROOT && other.path != ROOT {
                Some(&*other.path)
            } else {
                beneath(&self.path, &other.path)
            };
            return rest.is_some_and(|rest| self.deep || rest.is_empty());
        }
        // Only a wildcard can cover a wildcard, so replace those in `other` with a character that no name has.
        let spelled_out = other.path.replace(['*', '?'], "\0");
        parts_intersect(&parts(&self.path, self.may_be_folder()), &parts(&spelled_out, false))
    }

    /// Returns whether some file could lie in both regions.
    pub fn overlaps(&self, other: &Self) -> bool {
        let intersect =
            || parts_intersect(&parts(&self.path, self.may_be_folder()), &parts(&other.path, other.may_be_folder()));
        let comparable = (self.is_glob() || other.is_glob()) && is_absolute(&self.path) == is_absolute(&other.path);
        self.covers(other) || other.covers(self) || (comparable && intersect())
    }

    /// Guesses from the extension. Otherwise `src/**/*.rs` would overlap `src/notes.md`, which could be a folder.
    fn may_be_folder(&self) -> bool {
        self.deep && !has_extension(&self.path)
    }
}

fn parts(path: &str, open_ended: bool) -> Vec<&str> {
    path.split('/').filter(|part| *part != ROOT).chain(open_ended.then_some("**")).collect()
}

fn parts_intersect(left: &[&str], right: &[&str]) -> bool {
    sequences_intersect(left, right, |part| *part == "**", |left, right| names_intersect(left, right))
}

/// Returns whether some name matches both patterns.
fn names_intersect(left: &str, right: &str) -> bool {
    if !left.contains(['*', '?']) && !right.contains(['*', '?']) {
        return folded(left).eq(folded(right));
    }
    let letters = |name: &str| folded(name).collect::<Vec<_>>();
    sequences_intersect(&letters(left), &letters(right), |c| *c == '*', |a, b| a == b || *a == '?' || *b == '?')
}

/// Intersects two patterns by dynamic programming, one row at a time, so that wildcards cause no backtracking.
fn sequences_intersect<T>(left: &[T], right: &[T], is_run: fn(&T) -> bool, agree: fn(&T, &T) -> bool) -> bool {
    let mut reached = vec![false; right.len() + 1];
    reached[0] = true;
    for at_left in 0..=left.len() {
        let mut next = vec![false; right.len() + 1];
        for at_right in 0..=right.len() {
            match (left.get(at_left), right.get(at_right)) {
                _ if !reached[at_right] => {}
                (None, None) => return true,
                (one, other) if one.is_some_and(is_run) || other.is_some_and(is_run) => {
                    next[at_right] = true;
                    reached[(at_right + 1).min(right.len())] = true;
                }
                (Some(one), Some(other)) if agree(one, other) => next[at_right + 1] = true,
                _ => {}
            }
        }
        reached = next;
    }
    false
}

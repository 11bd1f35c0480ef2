//! Sets of files, and whether two of them meet.
//!
//! Letter case is ignored, since two spellings are one file on macOS and Windows. Brackets are
//! plain characters, since web frameworks put them in file names.

use serde::{Deserialize, Serialize};

use crate::paths::{ROOT, beneath, folded, has_extension, is_absolute};

/// Bytes of a path. Comparing two globs takes the product of their lengths.
pub const MAX_PATH_BYTES: usize = 512;

/// A normal path, in which `*`, `?` and `**` are wildcards.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Region {
    pub path: String,
    /// If the path is a folder, all that is under it belongs too.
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

    /// All of `other` certainly lies in this region.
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
        // Only a wildcard covers a wildcard, so the other's are made characters that no name has.
        let spelled_out = other.path.replace(['*', '?'], "\0");
        parts_meet(&parts(&self.path, self.may_be_folder()), &parts(&spelled_out, false))
    }

    /// Some file could lie in both.
    pub fn overlaps(&self, other: &Self) -> bool {
        let meet = || parts_meet(&parts(&self.path, self.may_be_folder()), &parts(&other.path, other.may_be_folder()));
        let comparable = (self.is_glob() || other.is_glob()) && is_absolute(&self.path) == is_absolute(&other.path);
        self.covers(other) || other.covers(self) || (comparable && meet())
    }

    /// Without this guess, `src/**/*.rs` would meet `src/notes.md`, which could be a folder.
    fn may_be_folder(&self) -> bool {
        self.deep && !has_extension(&self.path)
    }
}

fn parts(path: &str, open_ended: bool) -> Vec<&str> {
    path.split('/').filter(|part| *part != ROOT).chain(open_ended.then_some("**")).collect()
}

fn parts_meet(left: &[&str], right: &[&str]) -> bool {
    sequences_meet(left, right, |part| *part == "**", |left, right| names_meet(left, right))
}

/// Some name matches both patterns.
fn names_meet(left: &str, right: &str) -> bool {
    if !left.contains(['*', '?']) && !right.contains(['*', '?']) {
        return folded(left).eq(folded(right));
    }
    let letters = |name: &str| folded(name).collect::<Vec<_>>();
    sequences_meet(&letters(left), &letters(right), |c| *c == '*', |a, b| a == b || *a == '?' || *b == '?')
}

/// Walks both patterns at once, a row at a time, so that no run of wildcards causes backtracking.
fn sequences_meet<T>(left: &[T], right: &[T], is_run: fn(&T) -> bool, agree: fn(&T, &T) -> bool) -> bool {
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

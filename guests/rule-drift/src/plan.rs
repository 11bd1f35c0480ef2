//! Changes to files, for the host to show and apply.

use crate::Problem;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    pub edits: Vec<Edit>,
    /// With any of these, nothing should be written.
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub path: String,
    /// What the plan was made from. None for a new file.
    pub before: Option<Vec<u8>>,
    /// None removes the file.
    pub after: Option<Vec<u8>>,
    pub summary: String,
    /// Nothing marks the file as ours to change, so the edit waits for `--apply`.
    pub needs_consent: bool,
}

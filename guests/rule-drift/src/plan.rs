//! Changes to files, for the host to show and apply.

use crate::Problem;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    pub edits: Vec<Edit>,
    /// If there are any problems, the host should write nothing.
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub path: String,
    /// The content that the plan was based on, or `None` for a new file.
    pub before: Option<Vec<u8>>,
    /// The new content, or `None` to remove the file.
    pub after: Option<Vec<u8>>,
    pub summary: String,
    /// Whether the edit needs `--apply`, for example because Subwarden does not manage the file yet, or it would undo an edit.
    pub needs_consent: bool,
}

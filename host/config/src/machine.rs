//! The machine-wide configuration, by which an administrator sets defaults and locks keys.

use std::path::{Path, PathBuf};

use crate::file::{self, Assignment};
use crate::{HOST_SECTION, USER_FILE};

/// The top-level key that lists the locked keys and sections.
pub(crate) const LOCKED: &str = "locked";

pub struct MachineSettings {
    pub(crate) path: PathBuf,
    pub(crate) assignments: Result<Vec<Assignment>, String>,
    pub(crate) locked: Option<Assignment>,
}

impl MachineSettings {
    /// A missing file sets nothing. The mistakes in a file are reported when it is applied.
    pub fn read(folder: &Path) -> Self {
        let path = folder.join(USER_FILE);
        let mut assignments = file::read_own(&path).and_then(|text| file::parse(&text));
        let is_list = |it: &mut Assignment| it.section == HOST_SECTION && it.key == LOCKED;
        let locked = assignments.as_mut().ok().and_then(|all| all.extract_if(.., is_list).next());
        Self { path, assignments, locked }
    }

    pub fn locks_keys(&self) -> bool {
        self.locked.as_ref().is_some_and(|list| list.value != Some(crate::Value::List(Vec::new())))
    }
}

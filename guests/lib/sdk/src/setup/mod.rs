//! What adapters share for installing the hook and for checking that it is on.

mod caps;
mod entries;
mod json_file;
mod memo;
mod plugin;
mod survey;

pub use caps::{Cap, Document, Meaning, apply_caps, check_concurrency, overwrite, restore_caps};
pub use entries::{Hooks, Layout};
pub use json_file::{JsonFile, read_json};
pub use plugin::{NOT_INSTALLED, enabled_plugins, plugin_command};
pub use survey::{Entry, Survey};

use crate::{Folder, InstallPlan, SettingsFile};

/// Where the sandbox shows the client's home folder.
pub const HOME: &str = "/client";

/// Where the sandbox shows the project.
pub const PROJECT: &str = "/project";

/// Where the sandbox shows the client's managed folder, while its set-up is checked.
pub const MANAGED: &str = "/managed";

/// Where the sandbox then shows the working folder, if that is below the project's root.
pub const WORKING: &str = "/working";

/// Seconds that a client should allow a hook. It covers waiting for a session's lock on a busy
/// machine. A client may tie its trust in an entry to this number.
pub const TIMEOUT: u32 = 30;

impl SettingsFile {
    /// A granted file, by its path in the sandbox.
    ///
    /// # Errors
    /// If it exists and cannot be read as text. The message names it.
    pub fn read(path: &str, folders: &[Folder]) -> Result<Self, String> {
        let on_host = |folder: &Folder| Some(format!("{}{}", folder.host_path, path.strip_prefix(&folder.mount)?));
        let shown = folders.iter().find_map(on_host).unwrap_or_else(|| path.to_owned());
        match std::fs::read_to_string(path) {
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => Err(format!("{shown}: {error}")),
            content => Ok(Self { path: shown, content: content.ok() }),
        }
    }
}

impl InstallPlan {
    /// A plan that changes nothing yet.
    pub fn keeping(files: &[SettingsFile]) -> Self {
        Self {
            contents: files.iter().map(|file| file.content.clone()).collect(),
            memo: None,
            notes: Vec::new(),
            manual_steps: Vec::new(),
            harmless_roles: Vec::new(),
        }
    }
}

//! Where things are on the user's machine.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use etcetera::BaseStrategy;
use subwarden_config::manifest::ClientHome;

/// Any user of Windows may create a folder in `ProgramData`, so that is not used.
const MACHINE_FOLDER: &str = if cfg!(windows) {
    r"C:\Program Files\Subwarden"
} else if cfg!(target_os = "macos") {
    "/Library/Application Support/Subwarden"
} else {
    "/etc/subwarden"
};

#[derive(Debug, Clone)]
pub struct Places {
    pub home: PathBuf,
    pub config: PathBuf,
    /// The administrator's configuration. No variable moves it, since that would undo its locks.
    pub machine: PathBuf,
    /// Where `install` keeps a copy of the program that a package runner would delete.
    pub programs: PathBuf,
    pub state: PathBuf,
    /// Compiled components.
    pub cache: PathBuf,
    /// The facts that earlier audits read from logs.
    pub audit_cache: PathBuf,
    pub index_cache: PathBuf,
    /// Whether variables such as a client's home variable apply. They are ignored when `home` is given explicitly.
    honours_variables: bool,
}

impl Places {
    /// The user's folders: XDG ones, or on Windows those under `AppData`.
    pub fn of_user() -> Result<Self> {
        let base = etcetera::choose_base_strategy().context("cannot find your home folder; set HOME")?;
        let cache = base.cache_dir().join("subwarden");
        Ok(Self {
            home: base.home_dir().to_owned(),
            config: base.config_dir().join("subwarden"),
            machine: MACHINE_FOLDER.into(),
            programs: base.data_dir().join("subwarden").join("bin"),
            state: base.state_dir().map_or_else(|| cache.join("state"), |state| state.join("subwarden")),
            cache: cache.join("components"),
            audit_cache: cache.join("audit"),
            index_cache: cache.join("index"),
            honours_variables: true,
        })
    }

    /// Everything under one folder, touching nothing of the user's.
    pub fn under(root: &Path) -> Self {
        Self {
            home: root.to_owned(),
            config: root.join(".config/subwarden"),
            machine: root.join("etc/subwarden"),
            programs: root.join(".local/share/subwarden/bin"),
            state: root.join(".local/state/subwarden"),
            cache: root.join(".cache/subwarden/components"),
            audit_cache: root.join(".cache/subwarden/audit"),
            index_cache: root.join(".cache/subwarden/index"),
            honours_variables: false,
        }
    }

    /// Paths that do not exist and cannot be created, for a user without a home folder.
    pub fn nowhere() -> Self {
        let root = Path::new(if cfg!(windows) { r"\\.\NUL" } else { "/dev/null" });
        Self { machine: MACHINE_FOLDER.into(), ..Self::under(root) }
    }

    /// Looks for the clients' folders under another home.
    pub fn with_client_homes_in(self, home: PathBuf) -> Self {
        Self { home, honours_variables: false, ..self }
    }

    pub fn client_home(&self, client: &ClientHome) -> PathBuf {
        let variable = client.variable.as_ref().filter(|_| self.honours_variables).and_then(std::env::var_os);
        match variable.filter(|value| !value.is_empty()) {
            Some(folder) => {
                client.below_variable.iter().fold(folder.into(), |folder: PathBuf, below| folder.join(below))
            }
            None => self.home.join(&client.default),
        }
    }

    /// The project around the working folder. None in the home folder, whose files are the user's own.
    pub fn working_project(&self) -> Result<Option<PathBuf>> {
        let project = self.project_of(&std::env::current_dir()?);
        Ok((std::fs::canonicalize(&project).ok() != std::fs::canonicalize(&self.home).ok()).then_some(project))
    }

    /// The nearest folder from `cwd` upward that is a repository or has our settings, else `cwd`.
    pub fn project_of(&self, cwd: &Path) -> PathBuf {
        // A home folder kept in git does not make everything under it one project.
        cwd.ancestors()
            .take_while(|folder| *folder != self.home)
            .find(|folder| Self::is_project(folder))
            .unwrap_or(cwd)
            .to_owned()
    }

    pub fn is_project(folder: &Path) -> bool {
        [".subwarden", ".git"].iter().any(|marker| folder.join(marker).exists())
    }
}

/// A folder's files, without those whose names start with a dot. None if it cannot be listed.
pub fn visible_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let visible = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    visible.map(|entry| entry.path()).filter(|path| path.is_file())
}

/// Follows the links in the part of the path that exists.
pub fn resolve_links(path: &Path) -> Result<PathBuf> {
    let existing =
        path.ancestors().find(|part| part.symlink_metadata().is_ok()).context("it has no existing folder")?;
    let Ok(mut real) = std::fs::canonicalize(existing) else {
        bail!("a link leads to {}, which does not exist", std::fs::read_link(existing)?.display())
    };
    real.extend(path.strip_prefix(existing)?);
    Ok(real)
}

//! One change to a settings file: reading it, showing the difference, and writing it safely.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use subwarden_config::bounded;
use subwarden_runtime::places::resolve_links;
use subwarden_store::files;
use subwarden_world::SettingsFile;

use super::line_endings;

/// Bytes of a settings file.
const MAX_FILE_BYTES: u64 = 16 << 20;

pub struct Change {
    /// The path as the user knows it, with links unresolved.
    pub path: PathBuf,
    /// The path with links resolved. Writing there preserves a link into a dotfiles folder.
    target: PathBuf,
    /// None if it does not exist.
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Change {
    /// Reads a file, as a change that changes nothing yet.
    ///
    /// # Errors
    /// If it is not readable text, or a link leads out of `confined_to`.
    pub fn read(path: PathBuf, confined_to: Option<&Path>) -> Result<Self> {
        let attempt = || {
            let target = resolve_links(&path)?;
            if let Some(root) = confined_to {
                ensure!(
                    target.starts_with(fs::canonicalize(root)?),
                    "a link leads out of the project, to {}",
                    target.display()
                );
            }
            Ok((read(&target)?, target))
        };
        let (before, target) = attempt().with_context(|| path.display().to_string())?;
        Ok(Self { path, target, after: before.clone(), before })
    }

    pub fn as_settings_file(&self) -> SettingsFile {
        SettingsFile { path: self.path.display().to_string(), content: self.after.clone() }
    }

    /// Takes an edited text. The lines that it shares with the present one keep their bytes.
    pub fn edit(&mut self, edited: Option<String>) {
        self.after = match (&self.after, edited) {
            (Some(present), Some(edited)) => Some(line_endings::restore(present, &edited)),
            (_, edited) => edited,
        };
    }

    pub fn is_needed(&self) -> bool {
        self.before != self.after
    }

    pub fn diff(&self) -> String {
        let name =
            |content: &Option<String>| content.as_ref().map_or("/dev/null".into(), |_| self.path.display().to_string());
        let [before, after] = [&self.before, &self.after].map(|content| content.as_deref().unwrap_or_default());
        similar::TextDiff::from_lines(before, after)
            .unified_diff()
            .header(&name(&self.before), &name(&self.after))
            .to_string()
    }

    /// The folders that writing it would make.
    pub fn missing_folders(&self) -> impl Iterator<Item = PathBuf> {
        self.target.ancestors().skip(1).take_while(|folder| !folder.exists()).map(Path::to_owned)
    }

    /// # Errors
    /// If the file is no longer what the change was made from, or is marked read-only.
    pub fn verify(&self) -> Result<()> {
        let path = self.path.display();
        let same = resolve_links(&self.path)? == self.target && read(&self.target)? == self.before;
        ensure!(same, "{path} changed after it was read, so it was left alone; run the command again");
        ensure!(!fs::metadata(&self.target).is_ok_and(|file| file.permissions().readonly()), "{path} is read-only");
        Ok(())
    }

    /// Replaces the file whole, keeping its owner and permissions.
    ///
    /// # Errors
    /// As [`Self::verify`], or if it cannot be written. It is then as it was.
    pub fn apply(&self) -> Result<()> {
        self.verify()?;
        let attempt = || -> io::Result<()> {
            let Some(content) = &self.after else {
                // A link to the file is removed too, because it would be broken.
                fs::remove_file(&self.target)?;
                return if self.path.is_symlink() { fs::remove_file(&self.path) } else { Ok(()) };
            };
            files::create_folders(self.target.parent().ok_or(io::ErrorKind::IsADirectory)?, 0o777)?;
            files::replace(&self.target, |file| file.write_all(content.as_bytes()))
        };
        attempt().with_context(|| format!("cannot write {}", self.path.display()))
    }
}

fn read(path: &Path) -> Result<Option<String>> {
    let text = bounded::read(path, MAX_FILE_BYTES)?.map(String::from_utf8).transpose();
    text.ok().context("it is not UTF-8; save it in that encoding")
}

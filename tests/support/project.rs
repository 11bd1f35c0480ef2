//! The files of a user's project, and what the checks find in them.

use std::fs;
use std::path::PathBuf;

use super::{User, columns, files_under};

impl User {
    pub fn put(&self, path: &str, content: impl AsRef<[u8]>) -> PathBuf {
        self.write(self.project.join(path), content)
    }

    pub fn found(&self, command: &str) -> Vec<String> {
        columns(&self.run(&[command, "check", "--json"]).json()["findings"], &["path", "rule"])
    }

    pub fn project_files(&self) -> Vec<(PathBuf, Vec<u8>)> {
        let read = |path: PathBuf| (path.strip_prefix(&self.project).unwrap().into(), fs::read(path).unwrap());
        files_under(&self.project).into_iter().map(read).collect()
    }
}

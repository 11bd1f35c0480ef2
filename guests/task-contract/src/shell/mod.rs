//! Works out what a shell command reads and writes from its text alone. Nothing is run.

mod arguments;
mod bounds;
mod git;
mod heredocs;
mod programs;
mod readers;
mod toolchains;
mod walk;
mod words;
mod writers;

use crate::activity::{Activity, WriteKind};
use crate::paths::{self, PathBase};
use crate::region::Region;
use heredocs::Heredocs;
use words::Word;

/// `checks` lists additional commands that count as tests, each given by its first words.
pub fn classify(command: &str, base: PathBase, checks: &[&str]) -> Activity {
    let mut shell = Shell {
        base,
        checks,
        scope: Scope { folder: Some(paths::ROOT.into()), variables: Vec::new() },
        heredocs: Heredocs::default(),
        depth: 0,
        steps: 0,
        parsed_bytes: 0,
        activity: Activity::default(),
    };
    shell.script(command);
    shell.activity.unknown |= shell.heredocs.may_hide_commands();
    shell.activity
}

struct Shell<'a> {
    base: PathBase<'a>,
    checks: &'a [&'a str],
    scope: Scope,
    heredocs: Heredocs,
    /// How deeply the current script is nested in other scripts.
    depth: usize,
    steps: usize,
    parsed_bytes: usize,
    activity: Activity,
}

/// The state that a subshell can change without affecting its parent shell.
#[derive(Clone)]
struct Scope {
    /// The current folder, relative to the call's working folder. It is `None` after a `cd` to an unknown place.
    folder: Option<String>,
    variables: Vec<(String, Word)>,
}

/// What a program finds on its standard input.
#[derive(Clone, Copy)]
enum Input<'a> {
    Nothing,
    Stream,
    Text(&'a str),
}

impl Shell<'_> {
    fn locate(&self, word: &Word) -> Option<String> {
        let path = word.known().filter(|path| !path.is_empty())?;
        let folder = self.scope.folder.as_deref().or(paths::is_absolute(path).then_some(paths::ROOT))?;
        Some(self.base.normalise(&paths::join(folder, path)))
    }

    fn read(&mut self, word: &Word, deep: bool) {
        match self.locate(word) {
            _ if word.is("-") => {}
            Some(path) => self.activity.read(Region { deep: deep && !paths::has_extension(&path), path }),
            None => self.activity.inspects = true,
        }
    }

    fn write(&mut self, word: &Word, deep: bool, kind: WriteKind) {
        match self.locate(word) {
            Some(path) => self.activity.write(Region { deep: deep && !paths::has_extension(&path), path }, kind),
            None => self.activity.writes_unnamed = true,
        }
    }

    fn change_folder(&mut self, folder: &Word) {
        let base = self.scope.folder.take();
        self.scope.folder = folder.known().filter(|path| *path != "-").and_then(|path| {
            Some(paths::join(base.as_deref().or(paths::is_absolute(path).then_some(paths::ROOT))?, path))
        });
    }

    fn in_subshell(&mut self, run: impl FnOnce(&mut Self)) {
        let outer = self.scope.clone();
        run(self);
        self.scope = outer;
    }
}

//! Describes what a tool call reads and writes, in the same form for every tool.

use subwarden_sdk::v0_2::{ChangeKind, FileChange, ToolAction, ToolCall};

use crate::paths::{PathBase, ROOT};
use crate::region::{MAX_PATH_BYTES, Region};
use crate::shell;

/// How many paths are recorded for one call. It is limited because each is compared with every claim.
const MAX_PATHS: usize = 256;

/// Words in an MCP tool's name that suggest it is read-only. The name is all that we know about the tool.
const READ_VERBS: [&str; 12] =
    ["get", "list", "read", "search", "find", "query", "fetch", "view", "show", "describe", "lookup", "resolve"];
const WRITE_VERBS: [&str; 9] = ["write", "create", "update", "delete", "remove", "edit", "replace", "set", "move"];

#[derive(Debug, Default, PartialEq)]
pub struct Activity {
    /// The paths that the call reads. A deep region stands for a search.
    pub reads: Vec<Region>,
    pub writes: Vec<Write>,
    /// The call reads something that has no known path, such as the Git history.
    pub inspects: bool,
    /// The call runs tests, a linter or a build.
    pub checks: bool,
    /// The call certainly writes, but to paths that it does not name.
    pub writes_unnamed: bool,
    /// Part of the call was not understood.
    pub unknown: bool,
}

#[derive(Debug, PartialEq)]
pub struct Write {
    pub target: Region,
    pub kind: WriteKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WriteKind {
    /// The file's content is changed or deleted.
    Content,
    /// The file is left empty, or only its dates or mode change. This does not count as progress.
    Empty,
    /// A new folder, which nobody needs to own.
    Folder,
}

impl Activity {
    /// `checks` lists additional commands that count as tests.
    pub fn of(tool: &ToolCall, project: Option<&str>, checks: &[&str]) -> Self {
        let base = PathBase { project, cwd: tool.cwd.as_deref() };
        let mut activity = Self::default();
        match &tool.action {
            ToolAction::Shell(command) => return shell::classify(command, base, checks),
            ToolAction::Read(paths) => paths.iter().for_each(|path| activity.read(Region::file(base.normalise(path)))),
            ToolAction::Search(path) => activity.read(Region::tree(base.normalise(path.as_deref().unwrap_or(ROOT)))),
            ToolAction::Write(changes) => {
                activity.writes_unnamed = changes.is_empty();
                for change in changes {
                    activity.write(Region::file(base.normalise(&change.path)), WriteKind::of(change));
                }
            }
            ToolAction::Mcp(mcp) if is_read_only(&mcp.tool) => activity.inspects = true,
            ToolAction::Mcp(_) => activity.unknown = true,
            ToolAction::Supervise | ToolAction::Other => {}
        }
        activity
    }

    pub fn read(&mut self, region: Region) {
        if self.reads.len() >= MAX_PATHS || region.path.len() > MAX_PATH_BYTES {
            self.inspects = true;
        } else if !is_device(&region.path) && !self.reads.contains(&region) {
            self.reads.push(region);
        }
    }

    pub fn write(&mut self, target: Region, kind: WriteKind) {
        let write = Write { target, kind };
        if self.writes.len() >= MAX_PATHS || write.target.path.len() > MAX_PATH_BYTES {
            self.writes_unnamed = true;
        } else if !is_device(&write.target.path) && !self.writes.contains(&write) {
            self.writes.push(write);
        }
    }

    pub fn reads_anything(&self) -> bool {
        self.inspects || !self.reads.is_empty()
    }

    pub fn mutates(&self) -> bool {
        self.writes.iter().any(|write| write.kind == WriteKind::Content)
    }

    pub fn may_write_unseen(&self) -> bool {
        self.writes_unnamed || self.unknown
    }

    /// Returns the targets of the call's writes, except new folders.
    pub fn targets(&self) -> impl Iterator<Item = &Region> {
        self.writes.iter().filter(|write| write.kind != WriteKind::Folder).map(|write| &write.target)
    }
}

impl WriteKind {
    pub fn of(change: &FileChange) -> Self {
        if change.kind == ChangeKind::WriteEmpty { Self::Empty } else { Self::Content }
    }
}

fn is_device(path: &str) -> bool {
    path.starts_with("/dev/") || path.eq_ignore_ascii_case("nul")
}

fn is_read_only(tool: &str) -> bool {
    let name = tool.to_ascii_lowercase();
    let has = |verbs: &[&str]| name.split(['_', '-', '.']).any(|word| verbs.contains(&word));
    has(&READ_VERBS) && !has(&WRITE_VERBS)
}

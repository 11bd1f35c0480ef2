//! What holds for any command line. The fuzz target `shell` asserts the same.

use crate::activity::Activity;
use crate::paths::{PathBase, ROOT, join};

const WRITE: &str = "rm /p/written.rs";

pub fn classify(line: &str) -> Activity {
    crate::shell::classify(line, PathBase { project: Some("/p"), cwd: Some("/p") }, &["scripts/smoke --fast", "rm"])
}

pub fn check(line: &str) {
    let alone = classify(line);
    for region in alone.reads.iter().chain(alone.targets()) {
        assert_eq!(region.path, join(ROOT, &region.path), "a path is not in normal form: {line:?}");
    }

    let after_write = assert_write_is_seen(&format!("{WRITE}\n{line}"));
    let keeps_writes = alone.writes.iter().all(|write| after_write.writes.contains(write));
    assert!(keeps_writes || after_write.may_write_unseen(), "an earlier command hides a write: {line:?}");
    // An open here-document rightly takes in all that follows. The blank line ends a continued one.
    if !line.replace("\\\n", "").contains("<<") {
        assert_write_is_seen(&format!("{line}\n\n{WRITE}"));
    }

    let quoted = classify(&format!("echo '{}'", line.replace('\'', r"'\''")));
    assert_eq!(Activity { unknown: false, ..quoted }, Activity::default(), "quoted text counts as run: {line:?}");
}

fn assert_write_is_seen(line: &str) -> Activity {
    let activity = classify(line);
    let is_named = activity.targets().any(|target| target.path == "written.rs");
    assert!(is_named || activity.may_write_unseen(), "a write is lost: {line:?}");
    activity
}

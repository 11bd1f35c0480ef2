//! The files that an `apply_patch` text changes. Several clients offer this tool to their models.

use crate::{ChangeKind, FileChange};

/// The changes in the order in which the patch makes them.
pub fn changes(patch: &str) -> Vec<FileChange> {
    let mut changes: Vec<FileChange> = Vec::new();
    let mut in_update = false;
    for line in patch.lines() {
        // Headers may be indented, but among an update's lines a leading space marks unchanged text.
        if in_update && line.starts_with(' ') {
            continue;
        }
        let header = line.trim().strip_prefix("*** ").and_then(|header| header.split_once(": "));
        let (kind, path) = match (header, changes.last_mut()) {
            (Some(("Add File", path)), _) => (ChangeKind::WriteEmpty, path),
            (Some(("Update File", path)), _) => (ChangeKind::Edit, path),
            (Some(("Delete File", path)), _) => (ChangeKind::Delete, path),
            (Some(("Move to", path)), Some(source)) => {
                source.kind = ChangeKind::Delete;
                (ChangeKind::Write, path)
            }
            (_, Some(added)) if added.kind == ChangeKind::WriteEmpty => {
                if line.strip_prefix('+').is_some_and(|content| !content.trim().is_empty()) {
                    added.kind = ChangeKind::Write;
                }
                continue;
            }
            _ => continue,
        };
        in_update = line.starts_with("*** Update File") || (in_update && line.starts_with("*** Move to"));
        changes.push(FileChange { path: path.trim().to_owned(), kind });
    }
    changes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sees_additions_edits_moves_and_deletions() {
        let patch = "*** Begin Patch\r\n*** Add File: a b.txt\r\n+hi\r\n+*** Delete File: quoted\r\n*** Add File: empty\r\n+\r\n\
            *** Update File: old\r\n*** Move to: new\r\n*** Update File: e\r\n+x\r\n*** Delete File: gone\r\n*** End Patch";
        let seen: Vec<_> = changes(patch).into_iter().map(|change| (change.path, change.kind)).collect();
        let expected = [
            ("a b.txt", ChangeKind::Write),
            ("empty", ChangeKind::WriteEmpty),
            ("old", ChangeKind::Delete),
            ("new", ChangeKind::Write),
            ("e", ChangeKind::Edit),
            ("gone", ChangeKind::Delete),
        ];
        assert_eq!(seen, expected.map(|(path, kind)| (path.to_owned(), kind)));
    }

    #[test]
    fn an_indented_header_counts_unless_it_is_an_unchanged_line() {
        let paths = |patch| changes(patch).into_iter().map(|change| change.path).collect::<Vec<_>>();
        assert_eq!(paths("*** Update File: a\n@@\n *** Move to: quoted\n+x\n*** Delete File: b"), ["a", "b"]);
        assert_eq!(paths("*** Add File: a\n+x\n *** Delete File: b"), ["a", "b"]);
        assert_eq!(paths("  *** Update File: a\n  +x\n  *** Delete File: b"), ["a", "b"]);
    }
}

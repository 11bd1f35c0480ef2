//! What holds for `patch::changes`, for the property test and the fuzz target.

use subwarden_sdk::ChangeKind::{Delete, Edit, Write, WriteEmpty};
use subwarden_sdk::FileChange;
use subwarden_sdk::patch::changes;

/// Panics unless every invariant holds for this text, and for the patch that is built from it.
pub fn check(text: &str) {
    let found = changes(text);
    assert_eq!(changes(&text.replace('\n', "\r\n")), found, "CRLF matters");
    assert!(found.iter().all(|change| !change.path.is_empty() && text.contains(&change.path)), "a path is made up");
    for line in text.lines() {
        let named =
            ["*** Add File: ", "*** Update File: ", "*** Delete File: "].map(|header| line.strip_prefix(header));
        for path in named.into_iter().flatten().map(str::trim).filter(|path| !path.is_empty()) {
            assert!(found.iter().any(|change| change.path == path), "{path:?} is not reported");
        }
    }

    let (patch, expected) = well_formed(text);
    assert_eq!(changes(&patch), expected, "{patch}");
}

/// A patch with one file for each paragraph, and its changes. A paragraph's first line is the path,
/// whose length picks the operation, and the other lines are content.
fn well_formed(text: &str) -> (String, Vec<FileChange>) {
    let (mut patch, mut expected) = (String::from("*** Begin Patch\n"), Vec::new());
    for paragraph in text.split("\n\n") {
        let (path, content) = paragraph.split_once('\n').unwrap_or((paragraph, ""));
        let (path, moved) = (path.trim(), format!("new/{}", path.trim()));
        let marked = |marks: &str| {
            let lines = content.lines().zip(marks.chars().cycle());
            lines.map(|(line, mark)| format!("{mark}{line}\n")).collect::<String>()
        };
        let kind_of_new = if content.trim().is_empty() { WriteEmpty } else { Write };
        let (section, kinds) = match path.len() % 4 {
            _ if path.is_empty() => continue,
            0 => (format!("*** Add File: {path}\n{}", marked("+")), vec![kind_of_new]),
            1 => (format!("*** Update File: {path}\n@@\n{}", marked(" -+")), vec![Edit]),
            2 => (format!("*** Update File: {path}\n*** Move to: {moved}\n@@\n{}", marked(" -+")), vec![Delete, Write]),
            _ => (format!("*** Delete File: {path}\n"), vec![Delete]),
        };
        patch += &section;
        expected
            .extend([path, &moved].into_iter().zip(kinds).map(|(path, kind)| FileChange { path: path.into(), kind }));
    }
    (patch + "*** End Patch\n", expected)
}

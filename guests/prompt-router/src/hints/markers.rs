//! Looks for the files that say what kind of project this is.

use std::collections::VecDeque;
use std::fs;
use std::path::Path;

/// The search is limited because the user waits for it, and relevant markers are near the project's root.
const MAX_DEPTH: u32 = 4;
const MAX_FOLDERS: usize = 48;
const MAX_ENTRIES: usize = 2000;

/// These folders contain dependencies or build output, which say nothing about the project itself.
const SKIPPED: [&str; 5] = ["node_modules", "vendor", "target", "dist", "build"];

/// Whether the project has one of the markers. A marker with a slash is a path from the project's root.
/// A name or a `*.ending` may match in any folder near the root.
pub fn any_in(project: &Path, markers: &[String]) -> bool {
    let is_there = |marker: &String| !marker.starts_with('*') && fs::metadata(project.join(marker)).is_ok();
    let names: Vec<_> = markers.iter().filter(|marker| !marker.contains('/')).map(|name| name.to_lowercase()).collect();
    markers.iter().any(is_there) || !names.is_empty() && walk_finds(project, &names)
}

fn walk_finds(project: &Path, names: &[String]) -> bool {
    let mut queue = VecDeque::from([(project.to_path_buf(), 1)]);
    let (mut folders, mut entries) = (1, 0);
    while let Some((folder, depth)) = queue.pop_front().filter(|_| entries < MAX_ENTRIES) {
        for entry in fs::read_dir(folder).into_iter().flatten().take(MAX_ENTRIES - entries).flatten() {
            entries += 1;
            let name = entry.file_name().to_string_lossy().to_lowercase();
            if names.iter().any(|marker| marker.strip_prefix('*').map_or(name == *marker, |end| name.ends_with(end))) {
                return true;
            }
            let has_room = depth < MAX_DEPTH && folders < MAX_FOLDERS;
            let is_own = !name.starts_with('.') && !SKIPPED.contains(&name.as_str());
            if has_room && is_own && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders += 1;
                queue.push_back((entry.path(), depth + 1));
            }
        }
    }
    false
}

//! Reads and checks the format numbers in the files that Subwarden writes into a project.

/// Fails if format `found` is newer than `known`, the format that this release writes.
pub fn check_supported(found: u64, known: u64) -> Result<(), String> {
    if found > known {
        return Err(format!(
            "was written by a newer Subwarden (format {found}; this one reads format {known}); upgrade Subwarden"
        ));
    }
    Ok(())
}

/// The number that `text` starts with, and the rest.
pub fn split_number(text: &str) -> Option<(u64, &str)> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    Some((text[..text.len() - rest.len()].parse().ok()?, rest))
}

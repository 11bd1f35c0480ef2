//! The version numbers of what is written into a project.

/// Why something of version `found` must be left alone, by a release that writes version `known`.
pub fn refuse_newer(found: u64, known: u64) -> Result<(), String> {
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

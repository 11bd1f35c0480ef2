//! The parts and sections of a language file.

/// The readers that have a part of their own in a language file.
#[derive(Clone, Copy)]
pub enum Part {
    /// The reader of prompts.
    Prompts,
    /// The reader of instruction files.
    Rules,
}

/// Returns the lines of a file's shared part and of one reader's part. Each comes with the name of its section.
pub fn lines(file: &str, part: Part) -> impl Iterator<Item = (&str, &str)> {
    let wanted = match part {
        Part::Prompts => "== prompts ==",
        Part::Rules => "== rules ==",
    };
    let (mut is_wanted, mut section) = (true, "");
    file.lines().filter(|line| !line.is_empty() && !line.starts_with("//")).filter_map(move |line| {
        if line.starts_with("== ") {
            is_wanted = line == wanted;
        } else if let Some(name) = line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) {
            section = name;
        } else if is_wanted {
            return Some((section, line));
        }
        None
    })
}

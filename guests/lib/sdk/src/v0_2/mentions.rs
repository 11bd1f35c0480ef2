//! Mentions of a role, for clients in which the user writes one as `@ROLE`.

use std::cell::LazyCell;

use super::{ConsentSign, Prompt};

/// Different roles that are read in one prompt.
const MAX_MENTIONS: usize = 16;

impl Prompt {
    /// What the user typed, with each `@ROLE` spelled `@agent-ROLE`. Only that form tells the gate policy a role from a
    /// file or a person. `roles` is called only if the text has an `@`.
    pub fn with_mentions(text: &str, starts_turn: bool, roles: impl FnOnce() -> Vec<String>) -> Self {
        let (roles, mut pieces) = (LazyCell::new(roles), text.split('@'));
        let mut prompt = Self::human(pieces.next().unwrap_or_default().into(), starts_turn);
        for piece in pieces {
            let word = piece.split(|c: char| !c.is_ascii_alphanumeric() && !"-_./".contains(c)).next();
            let name = word.unwrap_or_default().trim_end_matches('.');
            let is_address = prompt.text.ends_with(|c: char| c.is_ascii_alphanumeric());
            let is_role = !is_address && !name.is_empty() && roles.iter().any(|role| role == name);
            prompt.text.extend([if is_role { "@agent-" } else { "@" }, piece]);
            let sign = is_role.then(|| ConsentSign::Mention(name.into())).filter(|sign| !prompt.signs.contains(sign));
            prompt.signs.extend(sign.filter(|_| prompt.signs.len() < MAX_MENTIONS));
        }
        prompt
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_role_is_a_mention() {
        let prompt =
            Prompt::with_mentions("@scout, see @scout.md and a@scout. Ask @scout.", true, || vec!["scout".into()]);
        assert_eq!(prompt.text, "@agent-scout, see @scout.md and a@scout. Ask @agent-scout.");
        assert_eq!(prompt.signs, [ConsentSign::Mention("scout".into())]);
    }
}

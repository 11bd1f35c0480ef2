//! The tag with which a task says whether it prepares work or does it.

use serde::Deserialize;
use subwarden_sdk::v0_2::Spawn;

#[derive(Clone, Copy, PartialEq)]
pub enum Tag {
    Preparing,
    Executing,
}

impl Tag {
    /// Where brackets are not allowed, a tag is written `prep_` or `exec_`.
    pub fn opening(text: &str) -> Option<Self> {
        let starts_with =
            |tag: &&str| text.trim_start().get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag));
        let preparing = ["[prep]", "prep_"].iter().any(starts_with).then_some(Self::Preparing);
        preparing.or(["[exec]", "exec_"].iter().any(starts_with).then_some(Self::Executing))
    }

    pub fn of(spawn: &Spawn) -> Option<Self> {
        #[derive(Deserialize)]
        struct Described {
            description: String,
        }
        let description = serde_json::from_str::<Described>(&spawn.input).ok().map(|input| input.description);
        [&spawn.task_name, &description, &spawn.message].into_iter().flatten().find_map(|text| Self::opening(text))
    }
}

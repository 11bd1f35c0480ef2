//! The sums of `--by`.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::{Cost, Tags, Usage};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum GroupKey {
    Model,
    Role,
    Project,
    Day,
    Week,
    Client,
    Session,
}

/// The tokens that share a value for each key of `--by`.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Group {
    /// One field for each key, which is null where the logs give no value. A week is the date of its Monday.
    #[serde(flatten)]
    pub keys: BTreeMap<GroupKey, Option<String>>,
    #[serde(flatten)]
    pub usage: Usage,
    pub root_total_tokens: u64,
    pub subagent_total_tokens: u64,
    pub guardian_total_tokens: u64,
    pub internal_total_tokens: u64,
    pub subagent_estimated_cost: Option<Cost>,
    /// The tokens of the models that the price table lacks.
    pub unpriced_tokens: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tags: Tags,
}

impl GroupKey {
    pub fn name(self) -> &'static str {
        match self {
            Self::Model => "model",
            Self::Role => "role",
            Self::Project => "project",
            Self::Day => "day",
            Self::Week => "week",
            Self::Client => "client",
            Self::Session => "session",
        }
    }
}

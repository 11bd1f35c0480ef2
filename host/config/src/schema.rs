//! The settings that a component declares, by which the host checks and layers them without
//! knowing what they mean.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use serde::{Deserialize, Serialize};

/// One section of the configuration.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Schema {
    pub section: String,
    /// The component is told which of its keys are locked, so that it can keep a prompt from loosening them.
    #[serde(default)]
    pub lists_locked: bool,
    pub keys: BTreeMap<String, Key>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Key {
    /// The default value, which also determines the key's type.
    pub default: Value,
    /// The text that editors show, through `subwarden schema config`.
    pub description: Option<String>,
    /// The texts that are allowed. Empty allows any.
    #[serde(default)]
    pub choices: Vec<String>,
    /// The direction in which an untrusted project may change the value. With None, it may not change it.
    pub stricter: Option<Direction>,
    pub means: Option<Meaning>,
    /// The key can also be set for one role, under `[SECTION.roles.ROLE]`.
    #[serde(default)]
    pub per_role: bool,
    /// Keys and sections that this key could undo. It is locked whenever one of them is.
    #[serde(default)]
    pub locked_with: Vec<String>,
}

/// The meaning of a key, so that `install`, `doctor` and `audit` can find it in any policy's settings.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Meaning {
    BudgetMode,
    UsualChildren,
    MostChildren,
    Depth,
    ExemptRoles,
    ExemptChildren,
    AlertTokens,
    ChildTokens,
    ChildCalls,
    ChildMinutes,
    ChildCost,
    LightModels,
    StandardModels,
    HeavyModels,
    TopModels,
}

/// A sentence about a policy, in which `{key}` stands for a count among its settings.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SummaryLine {
    /// The settings under which it is true.
    #[serde(default)]
    pub when: BTreeMap<String, Value>,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value {
    Switch(bool),
    Count(u32),
    Amount(f64),
    Text(String),
    List(Vec<String>),
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// A smaller count, or `false`.
    Lower,
    /// A larger count, or `true`.
    Higher,
    /// A smaller count or amount, where 0 stands for no limit.
    Limit,
    /// An earlier one of the choices.
    Earlier,
    /// A list with nothing added.
    Subset,
    /// A list with nothing removed.
    Superset,
    /// A folder inside the project, where the user has named none.
    Inside,
}

impl Value {
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Count(count) => Some(count.into()),
            Self::Amount(amount) => Some(amount),
            _ => None,
        }
    }
}

impl Key {
    pub fn is_unset_text(&self) -> bool {
        self.default == Value::Text(String::new()) && self.choices.is_empty()
    }

    /// The value in its proper spelling, or what was expected instead.
    pub fn check(&self, value: Option<Value>) -> Result<Value, String> {
        match (&self.default, value) {
            (Value::Text(_), value) if !self.choices.is_empty() => {
                let is_typed = |choice: &&String| matches!(&value, Some(Value::Text(typed)) if typed.trim().eq_ignore_ascii_case(choice));
                let choice = self.choices.iter().find(is_typed).cloned();
                choice.map(Value::Text).ok_or_else(|| format!("one of \"{}\"", self.choices.join("\", \"")))
            }
            (Value::Amount(_), Some(Value::Count(count))) => Ok(Value::Amount(count.into())),
            (default, Some(value)) if std::mem::discriminant(default) == std::mem::discriminant(&value) => Ok(value),
            (Value::Switch(_), _) => Err("true or false".into()),
            (Value::Count(_), _) if matches!(self.stricter, Some(Direction::Limit)) => {
                Err("a whole number up to 4_294_967_295, written out in digits, such as 500_000".into())
            }
            (Value::Count(_), _) => Err("a whole number from 0, without quotes".into()),
            (Value::Amount(_), _) => Err("a number from 0, such as 2.5, without quotes or a currency".into()),
            (Value::Text(_), _) => Err("a text in quotes".into()),
            (Value::List(_), _) => Err("a list of texts, such as [\"a\", \"b\"]".into()),
        }
    }

    /// Whether `new` is at least as strict as `old`.
    pub fn tightens(&self, old: &Value, new: &Value) -> bool {
        let rank = |value: &Value| match value {
            Value::Switch(on) => Some(f64::from(u8::from(*on))),
            Value::Text(text) => self.choices.iter().position(|choice| choice == text).map(|place| place as f64),
            Value::Count(_) | Value::Amount(_) | Value::List(_) => value.number(),
        };
        let within = |part: &[String], whole: &[String]| part.iter().all(|item| whole.contains(item));
        match (self.stricter, old, new, rank(old).zip(rank(new))) {
            (Some(Direction::Lower | Direction::Earlier), .., Some((old, new))) => new <= old,
            (Some(Direction::Limit), .., Some((old, new))) => old == 0.0 || new > 0.0 && new <= old,
            (Some(Direction::Higher), .., Some((old, new))) => new >= old,
            (Some(Direction::Subset), Value::List(old), Value::List(new), _) => within(new, old),
            (Some(Direction::Superset), Value::List(old), Value::List(new), _) => within(old, new),
            (Some(Direction::Inside), Value::Text(old), Value::Text(new), _) if old.trim().is_empty() => {
                let mut parts = Path::new(new.trim()).components();
                !new.trim().starts_with('~')
                    && parts.all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
            }
            _ => old == new,
        }
    }
}

//! What an install remembers for the uninstall. It is stored as a JSON array.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{InstallPlan, InstallRequest};

#[derive(Default)]
pub(super) struct Memo {
    pub written: Vec<Written>,
    /// The keys of lists and sections that the user had, empty, before we filled them.
    empty: Vec<Vec<String>>,
}

/// One value that an install wrote.
#[derive(Serialize, Deserialize)]
pub(super) struct Written {
    pub key: [String; 2],
    pub before: Option<Value>,
    pub ours: Value,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Entry {
    Written(Written),
    Empty { empty: Vec<String> },
}

impl Memo {
    pub fn parse(text: Option<&str>) -> Self {
        let mut memo = Self::default();
        for entry in text.and_then(|text| serde_json::from_str::<Vec<Entry>>(text).ok()).unwrap_or_default() {
            match entry {
                Entry::Written(written) => memo.written.push(written),
                Entry::Empty { empty } => memo.empty.push(empty),
            }
        }
        memo
    }

    /// What this install and earlier ones have noted so far.
    pub fn so_far(request: &InstallRequest, plan: &InstallPlan) -> Self {
        Self::parse(plan.memo.as_deref().or(request.memo.as_deref()))
    }

    /// `value` is what the key holds before we write into it.
    pub fn note_if_empty(&mut self, key: &[&str], value: Option<Value>) {
        let is_empty = match value {
            Some(Value::Array(items)) => items.is_empty(),
            Some(Value::Object(fields)) => fields.is_empty(),
            _ => false,
        };
        if is_empty && !self.was_empty(key) {
            self.empty.push(key.iter().map(|&part| part.into()).collect());
        }
    }

    pub fn was_empty(&self, key: &[&str]) -> bool {
        self.empty.iter().any(|empty| empty == key)
    }

    pub fn store_in(self, plan: &mut InstallPlan) {
        let empty = self.empty.into_iter().map(|empty| Entry::Empty { empty });
        let entries: Vec<_> = self.written.into_iter().map(Entry::Written).chain(empty).collect();
        plan.memo = serde_json::to_string(&entries).ok().filter(|_| !entries.is_empty());
    }
}

//! Our entries among other people's, under the `hooks` key of a client's settings.

use jsonc_parser::cst::{CstArray, CstNode};
use serde_json::{Map, Value, json};

use super::JsonFile;
use super::json_file::input;

/// The argument by which our entries are recognised.
const MARKER: &str = "--managed-by subwarden";

/// How a client lists the handlers of one event.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// In groups, each with a matcher and a list under `hooks`.
    Grouped,
    /// One after the other.
    Flat,
}

/// The handler that we want for each event, in order.
pub struct Hooks {
    pub layout: Layout,
    pub handlers: Vec<(String, Value)>,
}

pub(super) fn command_of(handler: &Value) -> &str {
    handler["command"].as_str().or(handler["bash"].as_str()).unwrap_or_default()
}

fn is_ours(node: &CstNode) -> bool {
    node.to_serde_value().is_some_and(|handler| command_of(&handler).contains(MARKER))
}

impl Hooks {
    fn item(&self, handler: &Value) -> Value {
        match self.layout {
            Layout::Grouped => json!({ "hooks": [handler] }),
            Layout::Flat => handler.clone(),
        }
    }

    /// A whole file, which starts with the fields of `head`, or with `fragment` its `hooks` alone.
    pub fn render(&self, mut head: Value, fragment: bool) -> String {
        let hooks: Map<_, _> =
            self.handlers.iter().map(|(event, handler)| (event.clone(), json!([self.item(handler)]))).collect();
        head["hooks"] = hooks.into();
        format!("{:#}\n", if fragment { &head["hooks"] } else { &head })
    }

    /// Leaves exactly one entry of ours for each event. One that is right stays untouched, and one
    /// that is outdated keeps its place, since a client may tie its trust to positions.
    ///
    /// # Errors
    /// If the file's hooks have the wrong shape.
    pub fn merge_into(&self, file: &JsonFile) -> Result<(), String> {
        let events =
            file.object().object_value_or_create("hooks").ok_or_else(|| file.misshapen("hooks", "an object"))?;
        for (event, handler) in &self.handlers {
            let list = events.array_value_or_create(event).ok_or_else(|| file.misshapen(event, "a list"))?;
            let wanted = self.item(handler);
            if let Some(right) =
                list.elements().into_iter().find(|item| item.to_serde_value().as_ref() == Some(&wanted))
            {
                self.layout.remove_from(&list, right.element_index());
            } else {
                let place = self.layout.remove_from(&list, None);
                list.insert(place.unwrap_or(list.elements().len()), input(&wanted));
            }
        }
        Ok(())
    }
}

impl Layout {
    /// Removes all our entries, and the lists that held nothing else. Returns whether there were any.
    pub fn remove_ours(self, file: &JsonFile) -> bool {
        let Some(events) = file.object().object_value("hooks") else { return false };
        let before = events.to_serde_value();
        for event in events.properties() {
            if event
                .array_value()
                .is_some_and(|list| self.remove_from(&list, None).is_some() && list.elements().is_empty())
            {
                event.remove();
            }
        }
        let removed = events.to_serde_value() != before;
        if let Some(hooks) = file.object().get("hooks").filter(|_| removed && events.properties().is_empty()) {
            hooks.remove();
        }
        removed
    }

    /// Returns the place of the first item that went whole.
    fn remove_from(self, list: &CstArray, except: Option<usize>) -> Option<usize> {
        let mut first = None;
        for (place, item) in list.elements().into_iter().enumerate().filter(|(place, _)| Some(*place) != except) {
            let handlers = match self {
                Self::Flat => vec![item.clone()],
                Self::Grouped => item
                    .as_object()
                    .and_then(|group| group.array_value("hooks"))
                    .map_or_else(Vec::new, |list| list.elements()),
            };
            if !handlers.is_empty() && handlers.iter().all(is_ours) {
                item.remove();
                first = first.or(Some(place));
            } else {
                handlers.into_iter().filter(is_ours).for_each(CstNode::remove);
            }
        }
        first
    }
}

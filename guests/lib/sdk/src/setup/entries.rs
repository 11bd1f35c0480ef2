//! Our entries among other people's, under the `hooks` key of a client's settings.

use jsonc_parser::cst::{CstArray, CstNode};
use serde_json::{Map, Value, json};

use super::json_file::{input, is_blank};
use super::memo::Memo;
use super::{Document, JsonFile};
use crate::{HookCommand, InstallPlan, InstallRequest};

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

/// A handler's command line. One that runs without a shell is written as `sh` would need it.
pub(super) fn command_of(handler: &Value) -> String {
    let command = handler["command"].as_str().or(handler["bash"].as_str()).unwrap_or_default().to_owned();
    match serde_json::from_value(handler["args"].clone()) {
        Ok(arguments) => HookCommand { binary: command, arguments, fail_closed: false }.posix(),
        Err(_) => command,
    }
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

    /// As [`Self::merge_into`], and notes in the plan what [`Layout::uninstall`] must leave in place.
    ///
    /// # Errors
    /// If the file's hooks have the wrong shape.
    pub fn install(&self, file: &JsonFile, request: &InstallRequest, plan: &mut InstallPlan) -> Result<(), String> {
        let (mut memo, present) = (Memo::so_far(request, plan), file.get(&["hooks"]));
        for (event, _) in &self.handlers {
            memo.note_if_empty(&["hooks", event], present.as_ref().and_then(|events| events.get(event)).cloned());
        }
        memo.note_if_empty(&["hooks"], present);
        memo.store_in(plan);
        self.merge_into(file)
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
        self.uninstall(file, None)
    }

    /// As [`Self::remove_ours`], but a list that the user had before [`Hooks::install`] stays.
    pub fn uninstall(self, file: &JsonFile, memo: Option<&str>) -> bool {
        let Some(events) = file.object().object_value("hooks") else { return false };
        let (memo, before) = (Memo::parse(memo), events.to_serde_value());
        for event in events.properties() {
            let emptied = event.array_value().filter(|list| self.remove_from(list, None).is_some());
            let is_theirs = event.decoded_name().is_some_and(|name| memo.was_empty(&["hooks", &name]));
            if emptied.is_some_and(|list| is_blank(&list.children())) && !is_theirs {
                event.remove();
            }
        }
        let removed = events.to_serde_value() != before;
        if removed && is_blank(&events.children()) && !memo.was_empty(&["hooks"]) {
            file.object().get("hooks").into_iter().for_each(|hooks| hooks.remove());
        }
        removed
    }

    /// Returns the index of the first item that was removed entirely.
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

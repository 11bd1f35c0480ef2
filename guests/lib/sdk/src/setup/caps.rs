//! A client's own limits on subagents, as a backstop for when the hook does not run.

use serde_json::Value;

use super::memo::{Memo, Written};
use crate::{CapsMode, Check, InstallPlan, InstallRequest, Limits};

/// A settings file that can be edited by key.
pub trait Document {
    fn get(&self, key: &[&str]) -> Option<Value>;

    /// None removes the key, and its section if that leaves it empty.
    ///
    /// # Errors
    /// If a section on the way is something else.
    fn set(&mut self, key: &[&str], value: Option<&Value>) -> Result<(), String>;

    /// Removes a key, and leaves its section even if that is then empty.
    ///
    /// # Errors
    /// As [`Self::set`].
    fn clear(&mut self, key: &[&str]) -> Result<(), String> {
        self.set(key, None)
    }

    /// Its text, byte for byte as it was unless something changed. None if it is still missing.
    fn content(&self) -> Option<String>;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    Concurrency,
    Depth,
    DefaultModel,
    DefaultEffort,
}

/// A setting that the client really has.
#[derive(Clone, Copy)]
pub struct Cap {
    pub meaning: Meaning,
    /// Its section and its name.
    pub key: [&'static str; 2],
    /// Numbers are written as strings, as for environment variables.
    pub quoted: bool,
}

/// Proposes what is absent and keeps what is present, unless the request says to write it.
///
/// # Errors
/// If the document cannot take a value.
pub fn apply_caps(
    document: &mut dyn Document,
    caps: &[Cap],
    request: &InstallRequest,
    plan: &mut InstallPlan,
) -> Result<(), String> {
    Memo::so_far(request, plan).store_in(plan);
    for (meaning, asked, what) in [
        (Meaning::DefaultModel, &request.default_model, "model"),
        (Meaning::DefaultEffort, &request.default_effort, "effort"),
    ] {
        if asked.is_some() && caps.iter().all(|cap| cap.meaning != meaning) {
            plan.notes.push(format!("This client has no setting here for a default subagent {what}, so none is set."));
        }
    }
    for cap in caps {
        // A cap of zero may mean no cap to a client.
        let count = |count: u32| if cap.quoted { count.max(1).to_string().into() } else { count.max(1).into() };
        let ours: Option<Value> = match cap.meaning {
            Meaning::Concurrency => request.limits.usual_children.map(count),
            Meaning::Depth => request.limits.depth.map(count),
            Meaning::DefaultModel => request.default_model.clone().map(Value::from),
            Meaning::DefaultEffort => request.default_effort.clone().map(Value::from),
        };
        let Some(ours) = ours else { continue };
        let (name, present) = (cap.key.join("."), document.get(&cap.key));
        let note = match (&present, request.caps) {
            (Some(present), _) if *present == ours => format!("{name} is {present}."),
            // Subwarden proposes no default model or effort. If there is one here, the user asked for it.
            (None, CapsMode::Propose) if matches!(cap.meaning, Meaning::Concurrency | Meaning::Depth) => {
                format!("Proposed as a backstop: {name} = {ours}. To write it, add --native-caps.")
            }
            (Some(present), CapsMode::Propose | CapsMode::WriteAbsent) => {
                format!("Kept {name} = {present}. To make it {ours}, add --force-policy.")
            }
            _ => {
                let note = format!("{name} becomes {ours}.");
                overwrite(document, cap.key, ours, request, plan)?;
                note
            }
        };
        plan.notes.push(note);
    }
    Ok(())
}

/// Writes a setting, and notes in the plan what [`restore_caps`] must put back.
///
/// # Errors
/// If the document cannot take the value.
pub fn overwrite(
    document: &mut dyn Document,
    key: [&str; 2],
    ours: Value,
    request: &InstallRequest,
    plan: &mut InstallPlan,
) -> Result<(), String> {
    let (mut memo, present) = (Memo::so_far(request, plan), document.get(&key));
    memo.note_if_empty(&key[..1], document.get(&key[..1]));
    document.set(&key, Some(&ours))?;
    // When we overwrite a value that we wrote earlier, the user's original value must stay in the memo.
    let earlier = memo.written.extract_if(.., |entry| entry.key == key).next();
    let before = earlier.filter(|entry| Some(&entry.ours) == present.as_ref()).map_or(present, |entry| entry.before);
    memo.written.push(Written { key: key.map(String::from), before, ours });
    memo.store_in(plan);
    Ok(())
}

/// Puts back what installs replaced. A value that the user has changed since stays.
///
/// # Errors
/// If the document cannot take a value.
pub fn restore_caps(document: &mut dyn Document, memo: Option<&str>) -> Result<(), String> {
    let memo = Memo::parse(memo);
    for Written { key: [section, name], before, ours } in &memo.written {
        match before {
            _ if document.get(&[section, name]).as_ref() != Some(ours) => {}
            None if memo.was_empty(&[section]) => document.clear(&[section, name])?,
            before => document.set(&[section, name], before.as_ref())?,
        }
    }
    Ok(())
}

/// Checks that the client's cap on running subagents is set, and allows as many as a user may ask for.
pub fn check_concurrency(id: &str, cap: &Cap, value: Option<&Value>, limits: &Limits, install: &str) -> Check {
    let name = cap.key.join(".");
    let Some(value) = value else {
        return Check::warning(
            id,
            format!("{name} is not set, so there is no backstop if the hook does not run."),
            format!("{install} --native-caps"),
        );
    };
    match (value.as_u64().or_else(|| value.as_str()?.trim().parse().ok()), limits.most_children) {
        (Some(cap), Some(most)) if cap < u64::from(most) => Check::warning(
            id,
            format!(
                "{name} is {cap}, lower than the {most} subagents that you may ask for: the client rejects more than {cap} at once."
            ),
            format!("nothing, if {cap} at once is the backstop that you want; otherwise raise {name}"),
        ),
        (Some(cap), _) => Check::ok(id, format!("{name} is {cap}.")),
        (None, _) => Check::warning(
            id,
            format!("{name} is {value}, which is not a number."),
            format!("{install} --force-policy"),
        ),
    }
}

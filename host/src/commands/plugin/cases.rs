//! The file of cases that `plugin test` runs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use subwarden_config::project_files::stays_inside;
use subwarden_world::{
    Actor, ChangeKind, Child, ChildEnd, Ending, Event, EventBody, FileChange, History, ModelChoice, Prompt, Report,
    Route, Spawn, ToolAction, ToolCall,
};

use crate::setup::Change;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    case: Vec<Case>,
}

/// One session.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    /// Stands for the user's `config.toml`.
    #[serde(default)]
    pub config: String,
    /// If a client is named, each step is a payload for its adapter.
    pub client: Option<String>,
    /// The text of each file of the project, by its path. Without them, the project is the folder of the cases.
    pub files: Option<BTreeMap<PathBuf, String>>,
    pub steps: Vec<Step>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    prompt: Option<String>,
    spawn: Option<Task>,
    shell: Option<String>,
    read: Option<String>,
    write: Option<String>,
    report: Option<String>,
    pub payload: Option<String>,
    /// The value of the hook's `--event`, beside a payload.
    pub event: Option<String>,
    /// The id of the subagent that acts.
    child: Option<String>,
    /// Each verdict of the component with its rule, as `deny no-reviewers`.
    #[serde(default)]
    pub expect: Vec<String>,
    /// Text that the step's output must contain.
    pub says: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Task {
    name: Option<String>,
    role: Option<String>,
    model: Option<String>,
    message: Option<String>,
}

pub fn read(path: &Path) -> Result<Vec<Case>> {
    let text = Change::read(std::path::absolute(path)?, None)?.before;
    let attempt = || {
        let text = text.context("it does not exist")?;
        let File { case: cases } =
            subwarden_lookalikes::parse(&text, |text| Ok(toml::from_str(text)?), anyhow::Error::msg)?;
        ensure!(!cases.is_empty(), "it has no [[case]]");
        for Case { name, client, steps, files, .. } in &cases {
            for path in files.iter().flat_map(BTreeMap::keys) {
                ensure!(
                    stays_inside(path),
                    "the file {path:?} of {name:?} must be a relative path without `.` or `..`"
                );
            }
            ensure!(!steps.is_empty(), "{name:?} has no steps");
            for (number, step) in (1..).zip(steps) {
                match (client, &step.payload, step.events(number).len()) {
                    (Some(_), Some(_), 0) | (None, None, 1) => {}
                    (Some(_), ..) => {
                        bail!("step {number} of {name:?} must be a payload, since the case names a client")
                    }
                    (None, ..) => bail!(
                        "step {number} of {name:?} must have one of prompt, spawn, shell, read, write and report; a payload needs a client"
                    ),
                }
            }
        }
        Ok(cases)
    };
    attempt().with_context(|| path.display().to_string())
}

impl Step {
    /// The step's events. A well-formed step has exactly one, unless it is a payload.
    pub fn events(&self, number: usize) -> Vec<Event> {
        let (call, child) = (format!("call-{number}"), |id: &str| Child {
            id: id.into(),
            call: None,
            parent: None,
            depth: 1,
            role: None,
        });
        let tool = |name: &str, action| {
            EventBody::ToolRequested(ToolCall {
                call: call.clone(),
                name: name.into(),
                action,
                cwd: None,
                input: "{}".into(),
            })
        };
        let ended = |text| {
            let report = Report { text: Some(text), pending: true, resubmitted: false };
            EventBody::ChildEnded(ChildEnd {
                child: child(self.child.as_deref().unwrap_or("child")),
                ending: Ending::Completed(report),
            })
        };
        let bodies = [
            self.prompt.clone().map(|text| EventBody::Prompt(Prompt::typed(text))),
            self.spawn.as_ref().map(|task| EventBody::Spawn(task.spawn(call.clone()))),
            self.shell.clone().map(|command| tool("shell", ToolAction::Shell(command))),
            self.read.clone().map(|path| tool("read", ToolAction::Read(vec![path]))),
            self.write
                .clone()
                .map(|path| tool("write", ToolAction::Write(vec![FileChange { path, kind: ChangeKind::Write }]))),
            self.report.clone().map(ended),
        ];
        let actor = self.child.as_deref().map_or(Actor::Root, |id| Actor::Child(child(id)));
        bodies.into_iter().flatten().map(|body| Event { actor: actor.clone(), body }).collect()
    }
}

impl Task {
    fn spawn(&self, call: String) -> Spawn {
        Spawn {
            call,
            route: Route::Direct,
            task_name: self.name.clone(),
            role: self.role.clone(),
            message: self.message.clone(),
            history: History::Isolated,
            isolation_advice: None,
            requested: ModelChoice { model: self.model.clone(), effort: None },
            defaults: ModelChoice { model: None, effort: None },
            model_from_role: false,
            service_tier: None,
            started_by_user: false,
            input: "{}".into(),
        }
    }
}

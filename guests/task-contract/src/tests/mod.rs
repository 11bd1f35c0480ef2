//! A session that drives the policy as the host does, and the tests that use it.

mod binding;
mod commands;
mod contracts;
mod interleavings;
mod main_agent;
mod ownership;
mod reading;
mod reports;
mod shell;
mod shell_invariants;

use std::collections::BTreeMap;

use serde_json::{Value, json};
use subwarden_sdk::v0_2::*;
use tempfile::TempDir;

use crate::{Ledger, Settings, Standing, TaskContract, standings};

const SURVEY: &str = include_str!("../../../../fixtures/contracts/survey.md");
const PARSER: &str = include_str!("../../../../fixtures/contracts/parser.md");
const VERIFY: &str = include_str!("../../../../fixtures/contracts/verify.md");

const DONE: &str = "DONE\nChanged: src/parser.rs\nValidation: 17/17 passed\nDeviations: none\nBlocker: none";
const BLOCKED: &str = "BLOCKED:\n  blocked_reason: no rule\n  why_required: cannot parse\n  already_checked: docs/\n  \
    recovery_steps_attempted: searched\n  alternative_routes_attempted: lexer\n  missing_fact: first day of week 1\n  \
    why_agent_cannot_obtain_it: not in the repository";

const MINUTE: u64 = 60_000;

/// The manifest's defaults, with these changes.
fn settings(changes: Value) -> Settings {
    let manifest: Value = toml::from_str(include_str!("../../manifest.toml")).unwrap();
    let keys = manifest["settings"]["keys"].as_object().unwrap();
    let values = keys.iter().map(|(name, key)| (name.clone(), changes.get(name).unwrap_or(&key["default"]).clone()));
    serde_json::from_value(values.collect()).unwrap()
}

/// The implementation contract with another OWN.
fn owning(own: &str) -> String {
    PARSER.replace("src/parser.rs, src/dates/", own).replace("src/dates/tables.rs; ", "")
}

struct TestSession {
    call: crate::Call,
    state: String,
    project: TempDir,
    calls: u32,
    /// Another policy denies whatever can be denied.
    vetoed: bool,
    facts: Vec<Fact>,
    artifacts: BTreeMap<String, String>,
}

impl TestSession {
    fn new() -> Self {
        Self::with(json!({}))
    }

    fn with(changes: Value) -> Self {
        let project = TempDir::new().unwrap();
        let capabilities =
            [Control::ToolUse, Control::ReportRework].map(|control| Capability::new(control, Strength::Enforced, ""));
        let session = Session {
            id: "root".into(),
            turn: 1,
            gate: Gate::new(GateMode::Requested, "test"),
            now: 1_000 * MINUTE,
            project: Some("/p".into()),
            artifacts: Some("/kept".into()),
            client: Profile {
                capabilities: capabilities.into(),
                max_context_bytes: 9_900,
                isolation_advice: None,
                instruction_files: vec!["AGENTS.md".into()],
                fallback_instructions: None,
                models: Vec::new(),
                extensions: Vec::new(),
            },
            model_tiers: vec![vec!["*haiku*".into()], vec![], vec!["*opus*".into()], vec![]],
            ..Session::sample()
        };
        let call = Call {
            event: Event { actor: Actor::Root, body: EventBody::SessionEnded },
            session,
            settings: settings(changes),
            folders: vec![Folder { mount: "/project".into(), host_path: project.path().to_str().unwrap().into() }],
        };
        Self {
            call,
            state: "{}".into(),
            project,
            calls: 0,
            vetoed: false,
            facts: Vec::new(),
            artifacts: BTreeMap::new(),
        }
    }

    fn ledger(&self) -> Ledger {
        serde_json::from_str(&self.state).unwrap()
    }

    fn standings(&self) -> Vec<Standing> {
        standings(&self.ledger(), &self.call.settings, self.call.session.now)
    }

    fn journalled(&self, rule: &str) -> usize {
        self.facts.iter().filter(|fact| fact.rule == rule).count()
    }

    fn file(&self, name: &str, text: &str) {
        let folder = self.project.path().join(".subwarden/contracts");
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join(name), text).unwrap();
    }

    fn send(&mut self, actor: Actor, body: EventBody) -> Outcome {
        let deniable = matches!(body, EventBody::Spawn(_) | EventBody::Message(_) | EventBody::ToolRequested(_));
        self.call.event = Event { actor, body };
        let mut ledger = self.ledger();
        let mut outcome = Outcome {
            denial: None,
            contexts: Vec::new(),
            warnings: Vec::new(),
            rewrite: None,
            halt: false,
            question: None,
            send_back: None,
            replacement: None,
            extensions: Vec::new(),
        };
        let veto = (self.vetoed && deniable).then(|| Effect::deny("veto", "No."));
        for effect in TaskContract::decide(&self.call, &ledger).unwrap().into_iter().chain(veto) {
            match effect {
                Effect::Deny(denial) | Effect::Halt(denial) => outcome.denial = Some(denial),
                Effect::AddContext(context) => outcome.contexts.push(context),
                Effect::Warn(notice) => outcome.warnings.push(notice),
                Effect::SendBack(notice) => outcome.send_back = Some(notice),
                Effect::ReplaceReport(notice) => outcome.replacement = Some(notice),
                Effect::Journal(fact) => self.facts.push(fact),
                Effect::WouldDeny(objection) => self.facts.push(Fact::new("would_deny", &objection.rule, &json!({}))),
                other => panic!("undeclared effect {other:?}"),
            }
        }
        if outcome.denial.is_some() {
            outcome.contexts.clear();
        }
        let records = TaskContract::commit(&self.call, &outcome, &mut ledger).unwrap();
        assert!(records.facts.len() + records.artifacts.len() <= 64);
        self.facts.extend(records.facts);
        self.artifacts
            .extend(records.artifacts.into_iter().map(|file| (file.name, String::from_utf8(file.content).unwrap())));
        self.state = serde_json::to_string(&ledger).unwrap();
        outcome
    }

    fn spawn(&mut self, name: &str, message: Option<&str>) -> Outcome {
        self.send(Actor::Root, EventBody::Spawn(spawn(name, message)))
    }

    fn start(&mut self, child: &Child) -> Outcome {
        let start = ChildStart { child: child.clone(), route: Route::Direct, model: None };
        self.send(Actor::Child(child.clone()), EventBody::ChildStarted(start))
    }

    /// Spawns and starts a subagent.
    fn start_subagent(&mut self, name: &str, message: &str) -> Child {
        assert_eq!(self.spawn(name, Some(message)).denial, None);
        self.start(&linked(name));
        linked(name)
    }

    fn tool(&mut self, action: ToolAction) -> ToolCall {
        self.calls += 1;
        ToolCall {
            call: format!("tool-{}", self.calls),
            name: "tool".into(),
            action,
            cwd: Some("/p".into()),
            input: "{}".into(),
        }
    }

    /// A request and, unless it is denied, its result.
    fn run(&mut self, child: &Child, action: ToolAction, succeeded: Option<bool>) -> Outcome {
        let request = self.tool(action);
        let outcome = self.send(Actor::Child(child.clone()), EventBody::ToolRequested(request.clone()));
        if outcome.denial.is_none() {
            self.send(
                Actor::Child(child.clone()),
                EventBody::ToolFinished(ToolResult { request, succeeded, output: None }),
            );
        }
        outcome
    }

    /// The rule that denied the command, or "ok".
    fn sh(&mut self, child: &Child, command: &str) -> String {
        verdict(&self.run(child, ToolAction::Shell(command.into()), None))
    }

    fn edit(&mut self, child: &Child, path: &str) -> String {
        verdict(&self.run(child, change(path, ChangeKind::Edit), Some(true)))
    }

    fn end(&mut self, child: &Child, ending: Ending) -> Outcome {
        let Event { actor, body } = Event::ended(child.clone(), ending);
        self.send(actor, body)
    }

    fn report(&mut self, child: &Child, text: &str) -> Outcome {
        self.end(child, Ending::Completed(Report { text: Some(text.into()), pending: true, resubmitted: false }))
    }

    fn message(&mut self, child: &Child, text: Option<&str>, restarts: bool) -> Outcome {
        self.calls += 1;
        let recipients = vec![Recipient { child: Some(child.clone()), restarts }];
        let message = Message { call: format!("message-{}", self.calls), text: text.map(str::to_owned), recipients };
        self.send(Actor::Root, EventBody::Message(message))
    }

    fn reject(&mut self, call: &str) {
        self.send(Actor::Root, EventBody::CallRejected(Rejection { call: call.into(), cause: ErrorClass::Other }));
    }

    /// What the main agent is told when it has waited for its subagents.
    fn main_agent_context(&mut self) -> String {
        let result = ToolResult { request: self.tool(ToolAction::Supervise), succeeded: None, output: None };
        self.send(Actor::Root, EventBody::ToolFinished(result)).context_text().unwrap_or_default()
    }
}

fn spawn(name: &str, message: Option<&str>) -> Spawn {
    Spawn {
        call: format!("call-{name}"),
        route: Route::Direct,
        task_name: Some(name.into()),
        role: None,
        message: message.map(str::to_owned),
        history: History::Isolated,
        isolation_advice: None,
        requested: ModelChoice { model: None, effort: None },
        defaults: ModelChoice { model: None, effort: None },
        model_from_role: false,
        service_tier: None,
        started_by_user: false,
        input: "{}".into(),
    }
}

fn unlinked(name: &str) -> Child {
    Child::new(&format!("child-{name}"), None)
}

fn linked(name: &str) -> Child {
    Child { call: Some(format!("call-{name}")), ..unlinked(name) }
}

fn change(path: &str, kind: ChangeKind) -> ToolAction {
    ToolAction::Write(vec![FileChange { path: path.into(), kind }])
}

fn verdict(outcome: &Outcome) -> String {
    outcome.denial.as_ref().map_or("ok".into(), |denial| denial.rule.clone())
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

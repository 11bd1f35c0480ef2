//! Tests the whole policy, with an index that the real builder makes from temporary folders.

mod accuracy;
mod hints;
mod reminders;
mod robustness;
mod startup;

use std::fs;
use std::path::{Path, PathBuf};

use catalog_builder::{Role, SourceFolder, Sources};
use serde_json::{Map, Value, json};
use subwarden_sdk::v0_2::{
    Actor, Context, Denial, Effect, Event, EventBody, Folder, Gate, GateMode, Outcome, Policy, Profile, Prompt, Session,
};
use tempfile::TempDir;

use crate::state::State;
use crate::{Call, PromptRouter};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/routing").join(name)
}

fn fixture_json(name: &str) -> Value {
    serde_json::from_str(&fs::read_to_string(fixture(name)).unwrap()).unwrap()
}

fn rows(name: &str) -> Vec<Value> {
    fs::read_to_string(fixture(name)).unwrap().lines().map(|row| serde_json::from_str(row).unwrap()).collect()
}

fn texts(list: &Value) -> Vec<String> {
    list.as_array().into_iter().flatten().map(|text| text.as_str().unwrap().into()).collect()
}

/// Sends one session's events to the policy, as the host would.
struct TestSession {
    home: TempDir,
    settings: Value,
    session: Session,
    actor: Actor,
    state: State,
    folders: Vec<Folder>,
}

/// The router's answer to one event.
#[derive(Default)]
struct Reply {
    contexts: Vec<Context>,
    warnings: Vec<String>,
    denial: Option<Denial>,
    fields: Map<String, Value>,
}

impl TestSession {
    /// Nothing is installed, and there is no index.
    fn bare() -> Self {
        let home = TempDir::new().unwrap();
        let client = Profile {
            max_context_bytes: 10_000,
            instruction_files: vec!["CLAUDE.md".into()],
            ..Session::sample().client
        };
        let session = Session {
            id: "session".into(),
            turn: 0,
            gate: Gate::new(GateMode::Off, "new"),
            now: 0,
            project: Some(home.path().join("project").to_string_lossy().into()),
            artifacts: None,
            client,
            explaining: true,
            ..Session::sample()
        };
        let settings = json!({
            "default_mode": "off", "opt_in_commands": [], "words": true, "hints": true, "load_agents_md": true, "fallback_root": "",
            "child_notice": true, "block": [], "block_allow": [],
        });
        let mut test = Self { home, settings, session, actor: Actor::Root, state: State::default(), folders: vec![] };
        test.mount("/index", "index");
        test.mount("/project", "project");
        test
    }

    /// The shipped pack with all its skills.
    fn with_pack() -> Self {
        Self::bare().built(fixture("skills"), &texts(&fixture_json("setup.json")["packs"]))
    }

    /// Builds the index, with the packs and cards that were written under `packs/`.
    fn built(self, skills: PathBuf, packs: &[String]) -> Self {
        let source =
            |path| vec![SourceFolder { path, label: "test".into(), in_project: false, is_native: true, plugin: None }];
        let setup = fixture_json("setup.json");
        let roles = setup["roles"].as_object().unwrap().iter();
        let built = catalog_builder::build(&Sources {
            skill_folders: source(skills),
            pack_folders: source(self.path("packs")),
            roles: roles.map(|(name, about)| Role { name: name.clone(), description: about.to_string() }).collect(),
            packs: packs.into(),
        });
        assert_eq!(built.problems, [""; 0]);
        self.write("index/catalog", built.index);
        self
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.home.path().join(relative)
    }

    fn write(&self, relative: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(relative).parent().unwrap()).unwrap();
        fs::write(self.path(relative), content).unwrap();
    }

    fn mount(&mut self, mount: &str, relative: &str) {
        self.folders.push(Folder { mount: mount.into(), host_path: self.path(relative).to_string_lossy().into() });
    }

    fn prompt(&mut self, text: &str) -> Reply {
        self.session.turn += 1;
        self.send(EventBody::Prompt(Prompt::human(text.into(), true)))
    }

    /// Sends the text as the first prompt of a new session.
    fn first_prompt(&mut self, text: &str) -> Reply {
        self.state = State::default();
        self.prompt(text)
    }

    fn send(&mut self, body: EventBody) -> Reply {
        let mut call = Call {
            event: Event { actor: self.actor.clone(), body },
            session: self.session.clone(),
            settings: serde_json::from_value(self.settings.clone()).unwrap(),
            folders: self.folders.clone(),
        };
        let mut reply = Reply::default();
        for effect in PromptRouter::decide(&call, &self.state).unwrap() {
            match effect {
                Effect::SetGate(gate) => self.session.gate = gate,
                Effect::AddContext(context) => reply.contexts.push(context),
                Effect::Warn(notice) => reply.warnings.push(notice.text),
                Effect::Deny(denial) => reply.denial = Some(denial),
                Effect::Explain(step) => {
                    reply.fields.extend(step.fields.into_iter().flat_map(|json| json.parse::<Map<_, _>>().unwrap()));
                }
                other => panic!("the manifest does not declare {other:?}"),
            }
        }
        call.session = self.session.clone();
        let outcome = Outcome {
            denial: reply.denial.clone(),
            contexts: reply.contexts.clone(),
            warnings: Vec::new(),
            rewrite: None,
            halt: false,
            question: None,
            send_back: None,
            replacement: None,
            extensions: Vec::new(),
        };
        PromptRouter::commit(&call, &outcome, &mut self.state).unwrap();
        self.state = serde_json::from_str(&serde_json::to_string(&self.state).unwrap()).unwrap();
        reply
    }
}

impl Reply {
    /// The ids of the hints, with both ids of a combined one.
    fn hints(&self) -> Vec<String> {
        let ids = |rule: &String| match self.fields.get("combinedHints").and_then(|combined| combined.get(rule)) {
            Some(routes) => texts(routes),
            None => vec![rule.clone()],
        };
        self.contexts.iter().filter(|context| context.hint).flat_map(|context| ids(&context.rule)).collect()
    }

    fn text(&self) -> String {
        self.contexts.iter().map(|context| context.text.as_str()).collect::<Vec<_>>().join("\n")
    }

    fn verdict(&self, id: &str) -> &str {
        let route = self.fields["routes"].as_array().unwrap().iter().find(|route| route["id"] == id);
        route.map_or("unseen", |route| route["verdict"].as_str().unwrap())
    }
}

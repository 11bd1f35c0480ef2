//! One hook call, from the client's payload to its reply:
//!
//! ```text
//! locate -> lock the root session -> decode -> decide -> merge -> commit -> encode -> save, journal
//! ```
//!
//! Nothing here returns early on a fault that leaves a verdict possible.

mod findings;
pub mod input;
mod panel;

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;

pub use findings::{Findings, Trouble};
pub use panel::{Panel, Sitting};

use crate::Host;
use crate::components::{Adapter, Fault, Roots, Upward};
use crate::config::Config;
use crate::index::{Care, Index, Subject};
use crate::storage::StoredSession;
use crate::storage::journal::{self, Entry, Note, Verdict};
use crate::wit::{Event, EventKind, Gate, Location, NamedKind, Notice, Profile, Request};
use findings::{HOST, sign};

/// How long the components get, all told. Clients are set to wait 30 seconds.
const JUDGING_TIME: Duration = Duration::from_secs(22);

/// Time kept back for the policies, however long an index takes to build.
const GATE_TIME: Duration = Duration::from_secs(10);

/// Time kept back so that the verdicts that were reached can still be worded.
const REPLY_TIME: Duration = Duration::from_secs(5);

/// Broken skills and packs that a session is told of. `subwarden explain` lists them all.
const MAX_TOLD_PROBLEMS: usize = 5;

/// What a hook call came to.
#[derive(Default)]
pub struct Answer {
    /// For the client. Empty when there is nothing to say.
    pub stdout: String,
    /// As journalled.
    pub entries: Vec<Entry>,
    pub troubles: Vec<Trouble>,
}

/// A hook call whose adapter is already loading.
pub struct Call<'h> {
    host: &'h Host,
    adapter: Adapter<'h>,
    deadline: Instant,
    findings: Findings,
}

impl<'h> Call<'h> {
    /// # Errors
    /// If no adapter serves the client.
    pub fn start(host: &'h Host, client: &str) -> anyhow::Result<Self> {
        let deadline = Instant::now() + JUDGING_TIME;
        let adapter = Adapter::start(host, client, deadline + REPLY_TIME)?;
        host.sandbox.prepare();
        Ok(Self { host, adapter, deadline, findings: Findings::default() })
    }

    pub fn answer(mut self, request: Request) -> Answer {
        let request = Arc::new(request);
        match self.adapter.locate(&request) {
            Ok(Some((location, profile))) => self.answer_in_session(&request, location, &profile),
            Ok(None) => Answer::default(),
            Err(fault) => {
                let trouble = Trouble { rule: "bad-input", ..Trouble::of_component(self.adapter.component, &fault) };
                self.findings.troubles.push(trouble);
                self.give_up_with(None)
            }
        }
    }

    /// Ends a call whose payload cannot be read. With no event known, nothing can be said to the client.
    pub fn give_up(self, why: String) -> Answer {
        self.give_up_with(Some(Trouble::of_host("bad-input", why)))
    }

    fn give_up_with(mut self, trouble: Option<Trouble>) -> Answer {
        self.findings.troubles.extend(trouble);
        self.findings.notes = self.findings.troubles.iter().map(error_note).collect();
        self.finish(String::new(), None)
    }

    fn answer_in_session(mut self, request: &Arc<Request>, location: Location, profile: &Profile) -> Answer {
        let (host, client) = (self.host, self.adapter.client);
        let mut panel = Panel::new(host);
        if let Some(kind) = location.kind {
            panel.summon(kind, None);
        }
        let storage = host.storage();
        let root = location.aliases.iter().find_map(|alias| storage.resolve(client, alias)).unwrap_or(location.session);
        let mut stored = storage.open(client, &root);
        location.kind.into_iter().for_each(|kind| panel.summon(kind, Some(&stored.record)));
        let cwd = location.cwd.as_deref().map(Path::new).filter(|cwd| cwd.is_absolute());
        let is_start = location.kind == Some(EventKind::SessionStarted);
        if stored.record.project.is_none() {
            stored.record.project = cwd.map(|cwd| host.places.project_of(cwd));
        }
        let (project, turn) = (stored.record.project.clone(), stored.record.turn);
        let extended = project.as_deref().and_then(|project| host.within(project));
        let (host, mut panel) = extended.as_ref().map_or((host, panel), |host| (host, Panel::new(host)));
        let config = host.config(project.as_deref());
        let may_refuse = location.kind == Some(EventKind::Spawn) && config.fails_closed();
        self.adapter.enter(project.as_deref(), &config);

        let index = self.index(&config, project.as_deref(), location.kind);
        panel.wanted.clone_from(&index.wanted);
        location.kind.into_iter().for_each(|kind| panel.summon(kind, None));

        match self.decode(request, &mut stored) {
            Ok(events) => {
                let home = self.adapter.home.clone();
                let sitting = Sitting {
                    config: &config,
                    profile,
                    roots: Roots {
                        project: project.as_deref(),
                        client_home: Some(&home),
                        index: index.folder.as_deref(),
                        upward: cwd.filter(|_| is_start).map(|cwd| Upward {
                            cwd,
                            home: &host.places.home,
                            instruction_files: &profile.instruction_files,
                        }),
                        configured: is_start.then_some((&config, host.places.home.as_path())),
                    },
                    artifacts: Some(stored.artifacts()),
                    explaining: false,
                    now: Timestamp::now(),
                    deadline: self.deadline,
                };
                for event in events {
                    panel.judge(&sitting, event, &mut stored.record, &mut self.findings);
                }
                self.findings.fit_context(profile.max_context_bytes as usize);
            }
            Err(fault) => {
                self.findings.troubles.push(Trouble::of_component(self.adapter.component, &fault));
                self.refuse_if(may_refuse);
                if location.kind == Some(EventKind::Prompt) {
                    stored.record.gate = Gate::closed("prompt-not-read");
                }
                // A crashed instance cannot be called again.
                if let Ok(fresh) = Adapter::start(self.host, client, self.deadline + REPLY_TIME) {
                    self.adapter = fresh;
                    self.adapter.enter(project.as_deref(), &config);
                }
            }
        }

        self.save_artifacts(&stored);
        self.tell_troubles(host, &config, &index, &mut stored);
        let mut stdout = self.encode(request, &mut stored);
        if let Err(why) = stored.save() {
            if stored.record.turn != turn {
                stored.retire();
            }
            self.tell(Trouble::of_host(
                "state-not-saved",
                format!("{why}. Until that is mended, opt-ins and counts are not remembered."),
            ));
            self.refuse_if(may_refuse);
            // That it was said cannot be remembered either, so it is not said at every tool call.
            if matches!(location.kind, Some(EventKind::Prompt | EventKind::Spawn)) {
                stdout = self.encode(request, &mut stored);
            }
        }
        // Still under the lock, so that a session's entries are in the order of its decisions.
        let answer = self.finish(stdout, Some(&stored));
        drop(stored);
        // Only `doctor` reads the mark, and a folder that cannot be written has been reported.
        let _ = location.kind.map(|kind| storage.mark_fired(client, &NamedKind(kind).to_string()));
        if let Some(retention) = config.retention().filter(|_| is_start) {
            storage.prune(retention);
        }
        answer
    }

    fn index(&self, config: &Config, project: Option<&Path>, kind: Option<EventKind>) -> Index {
        let subject = Subject {
            host: self.host,
            config,
            project,
            adapters: &[&self.adapter],
            deadline: self.deadline - GATE_TIME,
        };
        match kind {
            Some(EventKind::SessionStarted | EventKind::Prompt) => subject.index(Care::Everything),
            // The user has had, or will have, its problems with a prompt.
            Some(EventKind::ToolRequested | EventKind::ToolFinished) => {
                Index { problems: Vec::new(), ..subject.index(Care::PacksOnly) }
            }
            _ => Index::default(),
        }
    }

    fn decode(&mut self, request: &Arc<Request>, stored: &mut StoredSession) -> Result<Vec<Event>, Fault> {
        let (component, record) = (self.adapter.component, &mut stored.record);
        let decoded = match self.adapter.decode(request, record.state_of(component.name())) {
            Err(fault) if fault.is_bad_state() => {
                self.findings.troubles.push(Trouble::of_component(component, &fault));
                record.forget(component.name());
                self.adapter.decode(request, None)
            }
            decoded => decoded,
        }?;
        record.update(component.name(), decoded.state)?;
        for alias in &decoded.aliases {
            if let Err(error) = self.host.storage().add_alias(self.adapter.client, alias, &record.session) {
                let message = format!("cannot record a child's session: {}", error.kind());
                self.findings.troubles.push(Trouble::of_host("state-not-saved", message));
            }
        }
        Ok(decoded.events)
    }

    fn encode(&mut self, request: &Arc<Request>, stored: &mut StoredSession) -> String {
        let (component, record) = (self.adapter.component, &mut stored.record);
        let reply = self.adapter.encode(request, record.state_of(component.name()), self.findings.outcome.clone());
        let (stdout, kept) = match reply {
            Ok(reply) => (reply.stdout, record.update(component.name(), reply.state)),
            Err(fault) => (String::new(), Err(fault)),
        };
        if let Err(fault) = kept {
            self.tell(Trouble::of_component(component, &fault));
        }
        stdout
    }

    fn save_artifacts(&mut self, stored: &StoredSession) {
        for (component, artifact) in std::mem::take(&mut self.findings.artifacts) {
            if let Err(why) = stored.save_artifact(&component, &artifact.name, &artifact.content) {
                self.findings.troubles.push(Trouble::of_host("artifact-not-saved", why));
            }
        }
    }

    /// A component's failure is always journalled, and told once a turn. A standing problem, such
    /// as a mistake in the configuration, is told and journalled once a session.
    fn tell_troubles(&mut self, host: &Host, config: &Config, index: &Index, stored: &mut StoredSession) {
        let record = &mut stored.record;
        for trouble in &self.findings.troubles {
            self.findings.notes.push(error_note(trouble));
            if record.first_telling(&format!("{} {}", record.turn, trouble.message)) {
                self.findings.outcome.warnings.push(warning(trouble));
            }
        }
        let recovered = stored.recovered.iter().map(|aside| {
            (
                "state-corrupt",
                format!("this session's state was damaged, so it starts afresh; the old file is {}", aside.display()),
            )
        });
        let cache = self.host.sandbox.cache_trouble().map(|why| {
            ("cache-unusable", format!("hooks are slow, since compiled components cannot be kept in {why}"))
        });
        let standing = (config.errors.iter().chain(&config.ignored).map(|why| ("configuration", why.clone())))
            .chain(host.registry.problems.iter().map(|why| ("component-not-loaded", why.clone())))
            .chain(index.problems.iter().take(MAX_TOLD_PROBLEMS).map(|why| ("routing", why.clone())))
            .chain(recovered)
            .chain(cache);
        for (rule, message) in standing.filter(|(_, message)| record.first_telling(message)) {
            self.tell(Trouble::of_host(rule, message));
        }
    }

    fn tell(&mut self, trouble: Trouble) {
        self.findings.notes.push(error_note(&trouble));
        self.findings.outcome.warnings.push(warning(&trouble));
        self.findings.troubles.push(trouble);
    }

    fn refuse_if(&mut self, must: bool) {
        let outcome = &mut self.findings.outcome;
        if must && outcome.denial.is_none() {
            let denial = findings::fail_closed();
            self.findings
                .notes
                .push(Note::new(NamedKind(EventKind::Spawn), Verdict::Deny, HOST, &denial.rule).saying(&denial.reason));
            outcome.denial = Some(findings::sign_denial(HOST, denial));
            findings::resolve(outcome);
        }
    }

    fn finish(self, stdout: String, stored: Option<&StoredSession>) -> Answer {
        let Findings { notes, mut troubles, .. } = self.findings;
        let time = Timestamp::now();
        let entry = |note| Entry {
            schema_version: journal::VERSION,
            time,
            client: self.adapter.client.into(),
            session: stored.map(|stored| stored.record.session.clone()),
            turn: stored.map(|stored| stored.record.turn),
            note,
        };
        let entries: Vec<_> = notes.into_iter().map(entry).collect();
        if let Err(error) = self.host.storage().append(&entries) {
            troubles.push(Trouble::of_host("journal-not-written", format!("cannot write the journal: {error}")));
        }
        Answer { stdout, entries, troubles }
    }
}

fn error_note(trouble: &Trouble) -> Note {
    Note::new("error", Verdict::Error, &trouble.component, trouble.rule).saying(&trouble.message)
}

fn warning(trouble: &Trouble) -> Notice {
    Notice { rule: trouble.rule.into(), text: sign(HOST, &trouble.message) }
}

//! One hook call, from the client's payload to its reply:
//!
//! ```text
//! locate -> lock the root session -> decode -> decide -> merge -> commit -> encode -> save, journal
//! ```
//!
//! Nothing here returns early on a fault that leaves a verdict possible.

mod compiling;
mod fail_closed;
mod findings;
pub mod input;
mod panel;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;

pub use findings::{Findings, Trouble};
pub use panel::{Panel, Sitting};

use crate::Host;
use crate::components::{Adapter, Fault, Roots, Upward};
use crate::config::Config;
use crate::index::{Index, Reach, Subject};
use crate::storage::StoredSession;
use crate::storage::journal::{self, Entry, Note, Verdict};
use crate::wit::{Denial, Event, EventKind, Gate, Location, NamedKind, Notice, Profile, Request};
use compiling::Uncompiled;
use fail_closed::Stakes;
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

/// A hook call whose adapter has been started.
pub struct Call<'h> {
    host: &'h Host,
    adapter: Adapter<'h>,
    deadline: Instant,
    findings: Findings,
}

/// A session, locked, after a call's events have been judged in it.
struct Judged {
    stored: StoredSession,
    project: Option<PathBuf>,
    /// The host with the project's own components.
    extended: Option<Host>,
    config: Config,
    index: Index,
    stakes: Stakes,
    /// The stored file holds the gate of an earlier turn.
    starts_turn: bool,
}

impl<'h> Call<'h> {
    /// # Errors
    /// If no adapter serves the client.
    pub fn start(host: &'h Host, client: &str) -> anyhow::Result<Self> {
        let deadline = Instant::now() + JUDGING_TIME;
        let adapter = Adapter::start(host, client, deadline + REPLY_TIME)?;
        Ok(Self { host, adapter, deadline, findings: Findings::default() })
    }

    pub fn answer(mut self, request: Request) -> Answer {
        let request = Arc::new(request);
        let mut located = self.adapter.locate(&request);
        // Without its adapter nothing can be judged, so an added one is waited for.
        let uncompiled = Uncompiled::hand_over(&self.host.sandbox, None);
        // One that was late gets a second try, since an overloaded machine may have paused us.
        if !uncompiled.is_empty() || located.as_ref().is_err_and(Fault::is_late) {
            uncompiled.wait(self.deadline - GATE_TIME);
            self.restart_adapter();
            located = self.adapter.locate(&request);
        }
        match located {
            Ok(Some((location, profile))) => self.answer_in_session(&request, &location, &profile),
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

    fn answer_in_session(mut self, request: &Arc<Request>, location: &Location, profile: &Profile) -> Answer {
        let mut judged = self.judge(request, location, profile);
        // A denial stands whatever a policy that was left out would have said, so it does not wait.
        let is_final = self.findings.outcome.denial.as_ref().is_some_and(|denial| !fail_closed::is_for_a_fault(denial));
        let (awaited, until) =
            Uncompiled::hand_over(&self.host.sandbox, judged.project.as_deref()).small(self.deadline - GATE_TIME);
        if !is_final && !awaited.is_empty() {
            // Nothing has been saved, and other calls get the session meanwhile.
            let recovered = judged.stored.recovered.take();
            drop(judged);
            awaited.wait(until);
            self.findings = Findings::default();
            judged = self.judge(request, location, profile);
            judged.stored.recovered = judged.stored.recovered.or(recovered);
        }
        self.persist(request, location.kind, judged)
    }

    fn judge(&mut self, request: &Arc<Request>, location: &Location, profile: &Profile) -> Judged {
        let (host, client) = (self.host, self.adapter.client);
        let mut panel = Panel::new(host);
        if let Some(kind) = location.kind {
            panel.summon(kind, None);
        }
        let storage = host.storage();
        let root = location.aliases.iter().find_map(|alias| storage.resolve(client, alias));
        let mut stored = storage.open(client, root.as_ref().unwrap_or(&location.session));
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
        self.adapter.enter(project.as_deref(), &config);

        let index = self.index(&config, project.as_deref(), location.kind);
        panel.wanted.clone_from(&index.wanted);
        location.kind.into_iter().for_each(|kind| panel.summon(kind, None));

        let mut stakes = Stakes::of_kind(location.kind);
        match self.decode(request, &mut stored) {
            Ok(events) => {
                stakes = events.last().map(|event| Stakes::of(event, &config)).unwrap_or_default();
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
                self.refuse(location.kind, stakes.denial(&config, host.registry.policies()));
                if location.kind == Some(EventKind::Prompt) {
                    stored.record.gate = Gate::unread();
                }
                self.restart_adapter();
                self.adapter.enter(project.as_deref(), &config);
            }
        }
        drop(panel);
        Judged { starts_turn: stored.record.turn != turn, stored, project, extended, config, index, stakes }
    }

    fn persist(mut self, request: &Arc<Request>, kind: Option<EventKind>, judged: Judged) -> Answer {
        let Judged { mut stored, project, extended, config, index, stakes, starts_turn } = judged;
        let (host, storage, client) =
            (extended.as_ref().unwrap_or(self.host), self.host.storage(), self.adapter.client);
        self.save_artifacts(&stored);
        self.tell_troubles(host, &config, &index, &mut stored);
        let mut stdout = self.encode(request, &mut stored);
        let mut is_outdated = false;
        if let Err(why) = stored.save() {
            if starts_turn {
                stored.retire();
            }
            self.tell(Trouble::of_host(
                "state-not-saved",
                format!("{why}. Until that is mended, opt-ins and counts are not remembered."),
            ));
            let is_refused = self.refuse(kind, stakes.denial(&config, host.registry.policies()));
            // That it was said cannot be remembered either, so it is not said at every tool call.
            is_outdated = is_refused || matches!(kind, Some(EventKind::Prompt | EventKind::Spawn));
        }
        // An adapter that failed just now must not take a denial with it.
        if stdout.is_none() && self.findings.outcome.denial.is_some() {
            self.restart_adapter();
            self.adapter.enter(project.as_deref(), &config);
            is_outdated = true;
        }
        if is_outdated {
            stdout = self.encode(request, &mut stored);
        }
        if kind == Some(EventKind::SessionStarted) {
            stored.keep_from_pruning();
        }
        // Still under the lock, so that a session's entries are in the order of its decisions.
        let answer = self.finish(stdout.unwrap_or_default(), Some(&stored));
        drop(stored);
        // Only `doctor` reads the mark, and a folder that cannot be written has been reported.
        let _ = kind.map(|kind| storage.mark_fired(client, &NamedKind(kind).to_string()));
        if let (Some(retention), Some(EventKind::SessionStarted | EventKind::TurnEnded)) = (config.retention(), kind) {
            storage.prune(retention);
        }
        answer
    }

    /// An instance that has failed cannot be called again.
    fn restart_adapter(&mut self) {
        if let Ok(fresh) = Adapter::start(self.host, self.adapter.client, self.deadline + REPLY_TIME) {
            self.adapter = fresh;
        }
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
            Some(EventKind::SessionStarted | EventKind::Prompt) => subject.index(Reach::InUse),
            Some(EventKind::ToolRequested | EventKind::ToolFinished) => subject.index(Reach::Packs),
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
        // A state that has outgrown its limit would fail every later call too.
        record.update(component.name(), decoded.state).inspect_err(|_| record.forget(component.name()))?;
        for alias in &decoded.aliases {
            if let Err(error) = self.host.storage().add_alias(self.adapter.client, alias, &record.session) {
                let message = format!("cannot record a child's session: {}", error.kind());
                self.findings.troubles.push(Trouble::of_host("state-not-saved", message));
            }
        }
        Ok(decoded.events)
    }

    /// None if the adapter failed.
    fn encode(&mut self, request: &Arc<Request>, stored: &mut StoredSession) -> Option<String> {
        let (component, record) = (self.adapter.component, &mut stored.record);
        let reply = self.adapter.encode(request, record.state_of(component.name()), self.findings.outcome.clone());
        let (stdout, kept) = match reply {
            Ok(reply) => (Some(reply.stdout), record.update(component.name(), reply.state)),
            Err(fault) => (None, Err(fault)),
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
            ("cache-unusable", format!("added components are slow, since their compiled code cannot be kept in {why}"))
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

    /// Overrules the policies' consent. Returns whether it did.
    fn refuse(&mut self, kind: Option<EventKind>, denial: Option<Denial>) -> bool {
        let Findings { outcome, notes, .. } = &mut self.findings;
        let Some(denial) = denial.filter(|_| outcome.denial.is_none()) else { return false };
        // The journal must not say that a child was started.
        notes.retain(|note| note.verdict == Verdict::Error);
        let event = NamedKind(kind.unwrap_or(EventKind::Spawn));
        notes.push(Note::new(event, Verdict::Deny, HOST, &denial.rule).saying(&denial.reason));
        outcome.denial = Some(findings::sign_denial(HOST, denial));
        findings::resolve(outcome);
        true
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

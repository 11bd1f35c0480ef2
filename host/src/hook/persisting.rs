//! Ending a hook call: encoding the reply, saving the session and writing the journal.

use std::sync::Arc;

use jiff::Timestamp;
use subwarden_engine::HookError;
use subwarden_runtime::Component;
use subwarden_store::StoredSession;
use subwarden_store::journal::{self, Entry};
use subwarden_world::{EventKind, NamedKind, Request, SessionRecord};

use super::session::{Evaluated, OpenSession};
use super::{Answer, Call};

/// How many broken skills and packs a session is warned of. `subwarden explain` lists them all.
const MAX_INDEX_WARNINGS: usize = 5;

impl Call<'_> {
    pub(super) fn persist(mut self, mut session: OpenSession, evaluated: Evaluated, kind: Option<EventKind>) -> Answer {
        let request = &evaluated.request;
        self.save_artifacts(&session.stored);
        self.report_errors(&mut session);
        let OpenSession { mut stored, project, project_host, config, .. } = session;
        let (host, client) = (project_host.as_ref().unwrap_or(self.host), self.adapter.client);
        let mut stdout = self.encode(request, &mut stored.record);
        let mut is_outdated = false;
        if let Err(why) = stored.save() {
            if evaluated.starts_turn {
                stored.set_aside();
            }
            let message = format!("{why}. Until that is fixed, opt-ins and counts are not remembered.");
            self.results.report(HookError::of_host("state-not-saved", message));
            let policies = host.registry.policies().map(Component::name);
            let is_denied = self.results.overrule(kind, evaluated.work.denial(&host.failure_rules(&config), policies));
            // The session cannot remember that it gave this warning, so ordinary tool calls leave it out.
            is_outdated = is_denied || matches!(kind, Some(EventKind::Prompt | EventKind::Spawn));
        }
        // A denial must reach the client even if the adapter has just failed.
        if stdout.is_none() && self.results.outcome.denial.is_some() {
            self.restart_adapter();
            self.adapter.grant_access(project.as_deref(), &config);
            is_outdated = true;
        }
        if is_outdated {
            stdout = self.encode(request, &mut stored.record);
        }
        if kind == Some(EventKind::SessionStarted) {
            stored.keep_from_pruning();
        }
        self.note_traces(project_host.as_ref());
        // The lock is still held, so a session's entries are in the order of its decisions.
        let answer = self.write_journal(stdout.unwrap_or_default(), Some(&stored.record));
        drop(stored);
        // Only `doctor` reads the mark, and a folder that cannot be written has already been reported.
        let _ = kind.map(|kind| host.storage().mark_fired(client, &NamedKind(kind).to_string()));
        if let (Some(retention), Some(EventKind::SessionStarted | EventKind::TurnEnded)) = (config.retention(), kind) {
            host.storage().prune(retention);
        }
        answer
    }

    pub(super) fn write_journal(mut self, stdout: String, record: Option<&SessionRecord>) -> Answer {
        let time = Timestamp::now();
        let entry = |note| Entry {
            schema_version: journal::VERSION,
            time,
            client: self.adapter.client.into(),
            session: record.map(|record| record.session.clone()),
            turn: record.map(|record| record.turn),
            note,
        };
        let entries: Vec<_> = self.results.notes.into_iter().map(entry).collect();
        if let Err(error) = self.host.storage().append(&entries) {
            let message = format!("cannot write the journal: {error}");
            self.results.errors.push(HookError::of_host("journal-not-written", message));
        }
        Answer { stdout, entries, contexts: self.results.outcome.contexts, errors: self.results.errors }
    }

    /// Returns None if the adapter failed.
    fn encode(&mut self, request: &Arc<Request>, record: &mut SessionRecord) -> Option<String> {
        let name = self.adapter.component.name();
        let (stdout, updated) = match self.adapter.encode(request, record.state_of(name), self.results.outcome.clone())
        {
            Ok(reply) => (Some(reply.stdout), record.update(name, reply.state).map_err(Into::into)),
            Err(error) => (None, Err(error)),
        };
        if let Err(error) = updated {
            self.results.report(HookError::of_component(name, error));
        }
        stdout
    }

    fn save_artifacts(&mut self, stored: &StoredSession) {
        for (component, artifact) in std::mem::take(&mut self.results.artifacts) {
            if let Err(why) = stored.save_artifact(&component, &artifact.name, &artifact.content) {
                self.results.errors.push(HookError::of_host("artifact-not-saved", why));
            }
        }
    }

    /// A component's failure is always journalled, and shown once a turn. A lasting problem, such
    /// as a mistake in the configuration, is shown and journalled once a session.
    fn report_errors(&mut self, session: &mut OpenSession) {
        let OpenSession { stored: StoredSession { record, recovered, .. }, project_host, config, index, .. } = session;
        for error in &self.results.errors {
            self.results.notes.push(error.to_note());
            if record.mark_warned(&format!("{} {}", record.turn, error.message)) {
                self.results.outcome.warnings.push(error.to_warning());
            }
        }
        let host = project_host.as_ref().unwrap_or(self.host);
        let recovered = recovered.iter().map(|aside| {
            (
                "state-corrupt",
                format!("this session's state was damaged, so it starts afresh; the old file is {}", aside.display()),
            )
        });
        let cache = host.sandbox.cache_error().map(|why| {
            ("cache-unusable", format!("added components are slow, since their compiled code cannot be kept in {why}"))
        });
        let problems = (config
            .errors
            .iter()
            .chain(&config.ignored)
            .chain(&config.overruled)
            .map(|why| ("configuration", why.clone())))
        .chain(host.registry.problems.iter().map(|why| ("component-not-loaded", why.clone())))
        .chain(index.problems.iter().take(MAX_INDEX_WARNINGS).map(|why| ("routing", why.clone())))
        .chain(recovered)
        .chain(cache);
        for (rule, message) in problems.filter(|(_, message)| record.mark_warned(message)) {
            self.results.report(HookError::of_host(rule, message));
        }
    }
}

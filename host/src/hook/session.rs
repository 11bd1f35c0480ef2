//! Opening a call's session, and evaluating the call's events in it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use subwarden_config::Config;
use subwarden_engine::{ComponentError, HookError, PendingWork};
use subwarden_runtime::{Component, Engine, Host, Roots, Upward};
use subwarden_store::StoredSession;
use subwarden_world::{AgentCommand, Decoded, Event, EventKind, Gate, Location, Profile, Request, SessionRecord};

use super::{Call, POLICY_TIME, nesting, prices};
use crate::index::{Index, IndexRequest, IndexScope};

/// A locked session, with the settings and components of its project.
pub struct OpenSession {
    pub stored: StoredSession,
    pub project: Option<PathBuf>,
    /// The host with the project's own components, if the project has any.
    pub project_host: Option<Host>,
    pub config: Config,
    pub index: Index,
}

/// What `persist` needs to know if the session cannot be saved.
pub struct Evaluated {
    pub work: PendingWork,
    /// The stored file holds the gate of an earlier turn.
    pub starts_turn: bool,
    /// The request as it was last decoded. An adapter may know a call by its arguments.
    pub request: Arc<Request>,
}

impl<'h> Call<'h> {
    /// Locks the session. The engine comes with it, because its policies start loading before the lock is free.
    /// Returns None if another installation of the hook has answered this call.
    pub(super) fn open(&mut self, request: &Request, location: &Location) -> Option<(OpenSession, Engine<'h>)> {
        let (host, client) = (self.host, self.adapter.client);
        let (storage, mut engine) = (host.storage(), host.engine());
        location.kind.into_iter().for_each(|kind| engine.preload(kind, None));
        let root = location.aliases.iter().find_map(|alias| storage.resolve_alias(client, alias));
        let mut stored = storage.open(client, root.as_ref().unwrap_or(&location.session));
        if self.installation.as_ref().is_some_and(|name| stored.record.is_answered(name, request, location.kind)) {
            // The call that answered has reported it if the session cannot be saved.
            let _ = stored.save();
            return None;
        }
        location.kind.into_iter().for_each(|kind| engine.preload(kind, Some(&stored.record)));

        if stored.record.project.is_none() {
            stored.record.project = working_folder(location).map(|cwd| host.places.project_of(cwd));
        }
        let project = stored.record.project.clone();
        let project_host = project.as_deref().and_then(|project| host.within(project));
        let config = project_host.as_ref().unwrap_or(host).config(project.as_deref());
        if config.traces() {
            self.start_tracing(project_host.as_ref());
        }
        self.adapter.grant_access(project.as_deref(), &config);
        let index = self.index(&config, project.as_deref(), location.kind);
        Some((OpenSession { stored, project, project_host, config, index }, engine))
    }

    pub(super) fn evaluate(
        &mut self,
        session: &mut OpenSession,
        engine: Engine,
        request: &Arc<Request>,
        location: &Location,
        profile: &Profile,
    ) -> Evaluated {
        let OpenSession { stored, project, project_host, config, index } = session;
        let (host, turn) = (project_host.as_ref().unwrap_or(self.host), stored.record.turn);
        let rules = host.failure_rules(config);
        let adapter_state = stored.record.state_of(self.adapter.component.name());
        let Decoded { events, abilities, call, .. } = match self.decode(request, &mut stored.record) {
            Ok(decoded) => decoded,
            Err(error) => {
                let work = PendingWork::of_kind(location.kind);
                self.results.errors.push(HookError::of_component(self.adapter.component.name(), error));
                self.results
                    .overrule(location.kind, work.denial(&rules, host.registry.policies().map(Component::name)));
                if location.kind == Some(EventKind::Prompt) {
                    stored.record.gate = Gate::unread();
                }
                self.restart_adapter();
                self.adapter.grant_access(project.as_deref(), config);
                return Evaluated { work, starts_turn: false, request: Arc::clone(request) };
            }
        };
        let mut work = events.last().map(|event| PendingWork::of(event, &rules)).unwrap_or_default();
        let prices = host.prices_file(config).and_then(|file| {
            prices::for_events(&file, &events, &mut stored.record).unwrap_or_else(|why| {
                if stored.record.mark_warned(&why) {
                    self.results.report(HookError::of_host("configuration", why));
                }
                None
            })
        });
        let (is_start, home) = (location.kind == Some(EventKind::SessionStarted), host.places.home.as_path());
        let upward = |cwd| Upward { cwd, home, instruction_files: &profile.instruction_files };
        let client_home = self.adapter.home.clone();
        let roots = Roots {
            project: project.as_deref(),
            client_home: Some(&client_home),
            index: index.folder.as_deref(),
            upward: working_folder(location).filter(|_| is_start).map(upward),
            configured: is_start.then_some((config, home)),
            instruction_files: is_start.then_some(&host.registry),
            ..Roots::default()
        };
        let mut context = host.context(config, profile, roots, self.deadline);
        (context.abilities, context.call, context.shared.prices) = (abilities, call, prices);
        context.artifacts = Some(stored.artifacts());
        let mut engine = project_host.as_ref().map_or(engine, Host::engine);
        engine.on_demand.clone_from(&index.wanted);
        let (record, commands) = (&mut stored.record, &context.shared.agent_commands);
        let (mut request, mut rewritten) = (Arc::clone(request), None);
        for mut event in events {
            self.track_nesting(&mut event, &mut engine, commands, record);
            rewritten = engine.evaluate_unless_rewritten(&context, event, record, &mut self.results);
        }
        if let Some(mut call) = rewritten {
            match self.decode_rewritten(&mut request, &mut call, adapter_state, record) {
                Ok(()) => {
                    work = PendingWork::of(&call.event, &rules);
                    self.track_nesting(&mut call.event, &mut engine, commands, record);
                    engine.evaluate_rewritten(&context, call, record, &mut self.results);
                }
                Err(error) => self.deny_unreadable(&call, error),
            }
        }
        self.results.fit_context(profile.max_context_bytes as usize);
        Evaluated { work, starts_turn: stored.record.turn != turn, request }
    }

    fn track_nesting(
        &mut self,
        event: &mut Event,
        engine: &mut Engine,
        commands: &[AgentCommand],
        record: &SessionRecord,
    ) {
        let command = nesting::client_command(event, commands);
        engine.on_demand.extend(command.map(|_| EventKind::ToolRequested));
        let arguments = command.and_then(shlex::split).unwrap_or_default();
        let session =
            nesting::Session { storage: self.host.storage(), client: self.adapter.client, id: &record.session };
        session.track(event, arguments, &mut self.results);
    }

    fn index(&self, config: &Config, project: Option<&Path>, kind: Option<EventKind>) -> Index {
        let (adapters, deadline) = (&[&self.adapter], self.deadline - POLICY_TIME);
        let request = IndexRequest { host: self.host, config, project, adapters, deadline };
        match kind {
            Some(EventKind::SessionStarted | EventKind::Prompt) => request.index(IndexScope::InUse),
            Some(EventKind::ToolRequested | EventKind::ToolFinished) => request.index(IndexScope::Packs),
            _ => Index::default(),
        }
    }

    pub(super) fn decode(
        &mut self,
        request: &Arc<Request>,
        record: &mut SessionRecord,
    ) -> Result<Decoded, ComponentError> {
        let name = self.adapter.component.name();
        let mut decoded = match self.adapter.decode(request, record.state_of(name)) {
            Err(error) if error.is_bad_state() => {
                self.results.errors.push(HookError::of_component(name, error));
                record.forget(name);
                self.adapter.decode(request, None)
            }
            decoded => decoded,
        }?;
        // A state that has outgrown its limit would fail every later call too.
        record.update(name, decoded.state.take()).inspect_err(|_| record.forget(name))?;
        for alias in &decoded.aliases {
            if let Err(error) = self.host.storage().add_alias(self.adapter.client, alias, &record.session) {
                let message = format!("cannot record a subagent's session: {}", error.kind());
                self.results.errors.push(HookError::of_host("state-not-saved", message));
            }
        }
        Ok(decoded)
    }
}

fn working_folder(location: &Location) -> Option<&Path> {
    location.cwd.as_deref().map(Path::new).filter(|cwd| cwd.is_absolute())
}

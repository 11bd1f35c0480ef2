//! One hook call, from the client's payload to its reply:
//!
//! ```text
//! locate -> lock the session -> decode -> evaluate -> encode -> save, journal
//! ```
//!
//! The decisions themselves are made in `subwarden_engine`. Nothing here returns early on a failure
//! that still leaves a verdict possible.

mod compiling;
pub mod input;
mod nesting;
mod persisting;
mod prices;
mod rewriting;
mod session;
pub mod tracing;

use std::sync::Arc;
use std::time::{Duration, Instant};

use subwarden_engine::{ComponentError, HookError, HookResults, is_caused_by_failure};
use subwarden_runtime::{Adapter, Host};
use subwarden_store::journal::Entry;
use subwarden_world::{Context, Location, Profile, Request};

use compiling::Uncompiled;

/// How long all the components get together. Clients are set to wait 30 seconds.
const EVALUATION_TIME: Duration = Duration::from_secs(22);

/// The part of that time that is reserved for the policies, however long an index takes to build.
const POLICY_TIME: Duration = Duration::from_secs(10);

/// Further time for the adapter to encode the verdicts that were reached.
const REPLY_TIME: Duration = Duration::from_secs(5);

/// The result of a hook call.
#[derive(Default)]
pub struct Answer {
    /// The reply to the client. It is empty when there is nothing to say.
    pub stdout: String,
    /// What was added to the journal.
    pub entries: Vec<Entry>,
    /// What the model was told, which the journal does not keep.
    pub contexts: Vec<Context>,
    pub errors: Vec<HookError>,
}

/// A hook call whose adapter has been started.
pub struct Call<'h> {
    host: &'h Host,
    adapter: Adapter<'h>,
    deadline: Instant,
    results: HookResults,
    /// The value of `--managed-by`, which tells the ways in which the hook is installed apart.
    pub installation: Option<String>,
}

impl<'h> Call<'h> {
    /// # Errors
    /// If no adapter serves the client.
    pub fn start(host: &'h Host, client: &str) -> anyhow::Result<Self> {
        let deadline = Instant::now() + EVALUATION_TIME;
        let adapter = Adapter::start(host, client, deadline + REPLY_TIME)?;
        Ok(Self { host, adapter, deadline, results: HookResults::default(), installation: None })
    }

    pub fn answer(mut self, request: Request) -> Answer {
        let request = Arc::new(request);
        let mut located = self.adapter.locate(&request);
        // Nothing can be evaluated without the adapter, so the call waits for an added one to compile.
        let uncompiled = Uncompiled::start_compiling(&self.host.sandbox, None);
        // An adapter that timed out gets a second try, because an overloaded machine may have paused us.
        if !uncompiled.is_empty() || located.as_ref().is_err_and(ComponentError::is_timeout) {
            uncompiled.wait(self.deadline - POLICY_TIME);
            self.restart_adapter();
            located = self.adapter.locate(&request);
        }
        match located {
            Ok(Some((location, profile))) => self.answer_in_session(&request, &location, &profile),
            Ok(None) => self.note_other_caller(&request),
            Err(error) => {
                let error = HookError::of_component(self.adapter.component.name(), error);
                self.fail(HookError { rule: "bad-input", ..error })
            }
        }
    }

    /// Ends a call whose payload cannot be read. The event is unknown, so the client gets no reply.
    pub fn give_up(self, why: String) -> Answer {
        self.fail(HookError::of_host("bad-input", why))
    }

    /// Leaves a mark for `doctor`. The caller gets no reply, so a failure has nobody to be reported to.
    fn note_other_caller(self, request: &Arc<Request>) -> Answer {
        if let Ok(Some(caller)) = self.adapter.other_caller(request) {
            let _ = self.host.storage().mark_other_caller(self.adapter.client, &caller);
        }
        Answer::default()
    }

    fn fail(mut self, error: HookError) -> Answer {
        self.results.report(error);
        self.write_journal(String::new(), None)
    }

    fn answer_in_session(mut self, request: &Arc<Request>, location: &Location, profile: &Profile) -> Answer {
        let Some((mut session, engine)) = self.open(request, location) else { return Answer::default() };
        let mut evaluated = self.evaluate(&mut session, engine, request, location, profile);
        // A denial stands whatever an uncompiled policy would have said, so it does not wait for one.
        let is_final = self.results.outcome.denial.as_ref().is_some_and(|denial| !is_caused_by_failure(denial));
        let (awaited, until) = Uncompiled::start_compiling(&self.host.sandbox, session.project.as_deref())
            .small(self.deadline - POLICY_TIME);
        if !is_final && !awaited.is_empty() {
            // Nothing has been saved yet, so other calls can have the session while this one waits.
            let recovered = session.stored.recovered.take();
            drop(session);
            awaited.wait(until);
            self.results = HookResults::default();
            let Some((reopened, engine)) = self.open(request, location) else { return Answer::default() };
            session = reopened;
            session.stored.recovered = session.stored.recovered.or(recovered);
            evaluated = self.evaluate(&mut session, engine, request, location, profile);
        }
        self.persist(session, evaluated, location.kind)
    }

    /// An instance that has failed cannot be called again.
    fn restart_adapter(&mut self) {
        if let Ok(fresh) = Adapter::start(self.host, self.adapter.client, self.deadline + REPLY_TIME) {
            self.adapter = fresh;
        }
    }
}

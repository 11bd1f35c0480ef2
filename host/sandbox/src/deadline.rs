//! Tracks how long a guest may keep running.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use wasmtime::Engine;

use crate::Error;

/// How long compiling may take. It is our work, not the guest's, so its own limit does not apply.
const LOAD_TIME: Duration = Duration::from_secs(300);

/// Time between deadline checks for guests that run on their callers' threads.
const TICK: Duration = Duration::from_millis(100);

pub(crate) struct Deadline {
    /// For starting, and for each step of a call.
    time_limit: Duration,
    step: Mutex<Step>,
}

#[derive(Clone, Copy)]
struct Step {
    began: Instant,
    limit: Duration,
    /// The caller's own deadline, if the call runs on the caller's thread.
    latest: Option<Instant>,
    is_abandoned: bool,
}

impl Deadline {
    pub(crate) fn new(time_limit: Duration) -> Self {
        let loading = Step { began: Instant::now(), limit: LOAD_TIME, latest: None, is_abandoned: false };
        Self { time_limit, step: Mutex::new(loading) }
    }

    pub(crate) fn begin_step(&self) -> Result<(), Error> {
        let mut step = self.step();
        (step.began, step.limit) = (Instant::now(), self.time_limit);
        drop(step);
        self.check()
    }

    pub(crate) fn end_by(&self, latest: Instant) {
        self.step().latest = Some(latest);
    }

    /// Whether the guest may go on with its present step.
    pub(crate) fn check(&self) -> Result<(), Error> {
        match *self.step() {
            Step { is_abandoned: true, .. } => Err(Error::Stopped),
            Step { began, limit, .. } if began.elapsed() >= limit => Err(Error::Deadline(limit)),
            Step { latest: Some(latest), .. } if Instant::now() >= latest => Err(Error::OutOfTime),
            _ => Ok(()),
        }
    }

    /// How long to wait for a call before looking again.
    pub(crate) fn time_left(&self, queued: Instant, latest: Instant) -> Result<Duration, Error> {
        let Step { began, limit, .. } = *self.step();
        // An idle guest still shows its last step, which must not count against this call.
        let own = limit.checked_sub(began.max(queued).elapsed()).ok_or(Error::Deadline(limit))?;
        let callers = latest.checked_duration_since(Instant::now()).ok_or(Error::OutOfTime)?;
        Ok(own.min(callers).min(self.time_limit))
    }

    pub(crate) fn abandon(&self) {
        self.step().is_abandoned = true;
    }

    pub(crate) fn is_abandoned(&self) -> bool {
        self.step().is_abandoned
    }

    fn step(&self) -> MutexGuard<'_, Step> {
        self.step.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Makes the engine's running guests check their deadlines, from now until the process exits.
pub(crate) fn keep_ticking(engine: Engine) {
    // If the system refuses the thread, a verdict with no deadline is still better than none.
    let _ = std::thread::Builder::new().stack_size(64 << 10).spawn(move || {
        loop {
            std::thread::sleep(TICK);
            engine.increment_epoch();
        }
    });
}

//! A running component: its thread, the calls queued for it, and their deadlines.

use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use wasmtime::component::Instance;
use wasmtime::{Engine, UpdateDeadline};

use crate::limits::{MAX_HANDLES, Meter};
use crate::{Confinement, Error, Grant, Limits, Sandbox, Source, Store};

/// How long compiling may take. It is our work, not the guest's, so its own limit does not apply.
const LOAD_TIME: Duration = Duration::from_secs(300);

/// Looks up the typed exports `B` of a new instance.
pub type Bind<B> = fn(&mut Store, &Instance) -> wasmtime::Result<B>;

type Running<B> = Result<(Store, B), Error>;
type Job<B> = Box<dyn FnOnce(&mut Running<B>) + Send>;

/// A component on a thread of its own, with the exports `B`. Once a call fails, all later ones do.
pub struct Guest<B> {
    runner: Runner<B>,
    /// They travel with the next call, which spares waking the thread for them.
    granted: Cell<Option<Vec<Grant>>>,
    watch: Arc<Watch>,
}

enum Runner<B> {
    Thread(Sender<Job<B>>),
    /// The system refused a thread.
    Caller(Box<RefCell<Running<B>>>),
}

/// The answer to a call that is under way.
#[must_use = "only waiting enforces the deadline"]
pub struct Pending<R> {
    answer: Receiver<Result<R, Error>>,
    queued: Instant,
    watch: Arc<Watch>,
}

/// Divides a long call into steps.
pub struct Steps<'a>(&'a Watch);

impl Steps<'_> {
    /// # Errors
    /// If the guest has been abandoned.
    pub fn next(&self) -> Result<(), Error> {
        self.0.begin_step()
    }
}

/// What the guest's thread and those who wait for it share.
struct Watch {
    sandbox: Sandbox,
    /// Known once the component is loaded.
    engine: OnceLock<Engine>,
    time_limit: Duration,
    /// When the present step began, and how long it may take.
    step: Mutex<(Instant, Duration)>,
    abandoned: AtomicBool,
}

impl Sandbox {
    /// Starts loading a component in the background, with no files. A failure shows in the first call.
    pub fn start<B: 'static>(&self, source: Source, limits: Limits, bind: Bind<B>) -> Guest<B> {
        let (jobs, queue) = mpsc::channel::<Job<B>>();
        let watch = Arc::new(Watch {
            sandbox: self.clone(),
            engine: OnceLock::new(),
            time_limit: limits.time,
            step: Mutex::new((Instant::now(), LOAD_TIME)),
            abandoned: AtomicBool::new(false),
        });
        let (shared, own_source) = (Arc::clone(&watch), source.clone());
        let thread = std::thread::Builder::new().spawn(move || {
            let mut running = instantiate(&shared, &own_source, limits, bind);
            for job in queue {
                job(&mut running);
            }
        });
        let runner = match thread {
            Ok(_) => Runner::Thread(jobs),
            // Without a thread nothing enforces a deadline. That is better than no verdict, but only
            // for code that came with this program.
            Err(_) if source.native_code().is_some() => Runner::here(instantiate(&watch, &source, limits, bind)),
            Err(_) => Runner::here(Err(Error::System("gave it no thread; see `ulimit -u`".into()))),
        };
        Guest { runner, granted: Cell::new(None), watch }
    }
}

fn instantiate<B>(watch: &Arc<Watch>, source: &Source, limits: Limits, bind: Bind<B>) -> Running<B> {
    let linked = watch.sandbox.0.loader.for_guest(source)?;
    let engine = watch.engine.get_or_init(|| linked.engine().clone());
    let mut store = Store::new(engine, Confinement::new(Meter::new(limits, Arc::clone(&source.peak_memory))));
    store.limiter(|confinement| &mut confinement.meter);
    store.set_hostcall_fuel(limits.output);
    store.set_max_component_handles(MAX_HANDLES);
    let shared = Arc::clone(watch);
    store.set_epoch_deadline(1);
    // The epoch is the engine's, so it also ticks when another guest is abandoned.
    store.epoch_deadline_callback(move |_| {
        Ok(if shared.is_abandoned() { UpdateDeadline::Interrupt } else { UpdateDeadline::Continue(1) })
    });

    watch.begin_step()?;
    let instance = linked.instantiate(&mut store).map_err(|error| trap(&store, &error))?;
    let exports = bind(&mut store, &instance).map_err(Error::load)?;
    Ok((store, exports))
}

fn trap(store: &Store, error: &wasmtime::Error) -> Error {
    Error::of_call(error, store.data().meter.limits, store.data().log())
}

impl<B> Runner<B> {
    fn here(running: Running<B>) -> Self {
        Self::Caller(Box::new(RefCell::new(running)))
    }

    fn run(&self, job: Job<B>) {
        match self {
            // A job that is not queued drops its sender, which `wait` reads as `Stopped`.
            Self::Thread(jobs) => drop(jobs.send(job)),
            Self::Caller(running) => job(&mut running.borrow_mut()),
        }
    }
}

impl<B> Drop for Guest<B> {
    fn drop(&mut self) {
        if let Runner::Thread(jobs) = &self.runner
            && self.watch.sandbox.0.exiting.load(Ordering::Relaxed)
        {
            // While a sender lives, the guest's thread sleeps on.
            std::mem::forget(jobs.clone());
        }
    }
}

impl<B: 'static> Guest<B> {
    /// Sets the files for the calls that follow. A guest's runtime usually lists its folders once,
    /// at its first file call, so this has to come before that.
    pub fn grant(&self, grants: Vec<Grant>) {
        self.granted.set(Some(grants));
    }

    /// Queues a call and returns at once, so that several guests can work at the same time.
    pub fn call<R: Send + 'static>(
        &self,
        call: impl FnOnce(&mut Store, &B) -> wasmtime::Result<R> + Send + 'static,
    ) -> Pending<R> {
        self.call_in_steps(|store, exports, _| call(store, exports))
    }

    /// Queues many calls as one, which saves a trip between threads for each. The guest's time
    /// limit starts anew at each [`Steps::next`].
    pub fn call_in_steps<R: Send + 'static>(
        &self,
        call: impl FnOnce(&mut Store, &B, Steps) -> wasmtime::Result<R> + Send + 'static,
    ) -> Pending<R> {
        let (reply, answer) = mpsc::channel();
        let (watch, granted) = (Arc::clone(&self.watch), self.granted.take());
        let job = move |running: &mut Running<B>| {
            if let (Ok((store, _)), Some(grants)) = (&mut *running, granted) {
                store.data_mut().grant(grants);
            }
            let result = match running {
                Ok((store, exports)) => watch
                    .begin_step()
                    .and_then(|()| call(store, exports, Steps(&watch)).map_err(|error| trap(store, &error))),
                Err(error) => Err(error.clone()),
            };
            if result.is_err() {
                *running = Err(Error::Stopped);
            }
            // Nobody listens once the guest is abandoned.
            let _ = reply.send(result);
        };
        if !self.watch.is_abandoned() {
            self.runner.run(Box::new(job));
        }
        Pending { answer, queued: Instant::now(), watch: Arc::clone(&self.watch) }
    }
}

impl<R> Pending<R> {
    /// Waits for the answer until the guest's own deadline, and no later than `latest`.
    ///
    /// # Errors
    /// If the guest could not be started, crashed or broke a limit. A late guest is abandoned.
    pub fn wait(self, latest: Instant) -> Result<R, Error> {
        loop {
            // A step may begin while we sleep, and move the deadline either way.
            let (began, limit) = self.step();
            let patience = latest.min(began + limit).saturating_duration_since(Instant::now());
            let patience = patience.min(self.watch.time_limit);
            match self.answer.recv_timeout(patience) {
                Ok(result) => return result,
                Err(RecvTimeoutError::Disconnected) => return Err(Error::Stopped),
                Err(RecvTimeoutError::Timeout) => {}
            }
            let (began, limit) = self.step();
            if began.elapsed() >= limit || Instant::now() >= latest {
                self.watch.abandon();
                return Err(if began.elapsed() >= limit { Error::Deadline(limit) } else { Error::OutOfTime });
            }
        }
    }

    /// An idle guest still shows its last step, which must not count against this call.
    fn step(&self) -> (Instant, Duration) {
        let (began, limit) = *self.watch.step.lock().unwrap_or_else(PoisonError::into_inner);
        (began.max(self.queued), limit)
    }
}

impl Watch {
    fn begin_step(&self) -> Result<(), Error> {
        *self.step.lock().unwrap_or_else(PoisonError::into_inner) = (Instant::now(), self.time_limit);
        if self.is_abandoned() { Err(Error::Stopped) } else { Ok(()) }
    }

    fn abandon(&self) {
        self.abandoned.store(true, Ordering::SeqCst);
        self.engine.get().into_iter().for_each(Engine::increment_epoch);
    }

    fn is_abandoned(&self) -> bool {
        self.abandoned.load(Ordering::SeqCst)
    }
}

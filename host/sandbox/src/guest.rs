//! A running component: the calls queued for it, and their deadlines.
//!
//! An added component runs on a thread of its own, so that the caller can give up on it whatever it
//! is stuck in. A built-in one runs on the caller's, since threads would add a fifth to a hook call.
//! It is interrupted at its deadline too, unless a read of a file hangs, as the host's own could.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use wasmtime::component::Instance;
use wasmtime::{Engine, UpdateDeadline};

use crate::deadline::Deadline;
use crate::limits::{MAX_HANDLES, Meter};
use crate::{Confinement, Error, Grant, Limits, Sandbox, Source, Store};

/// Looks up the typed exports `B` of a new instance.
pub type Bind<B> = fn(&mut Store, &Instance) -> wasmtime::Result<B>;

type Running<B> = Result<(Store, B), Error>;
type Job<B> = Box<dyn FnOnce(&mut Running<B>) + Send>;

/// A started component, with the exports `B`. Once a call fails, all later ones do.
pub struct Guest<B> {
    runner: Runner<B>,
    /// The grants are sent with the next call, so that the thread is not woken just for them.
    granted: Cell<Option<Vec<Grant>>>,
    watch: Arc<Watch>,
}

enum Runner<B> {
    Thread(Sender<Job<B>>),
    Caller(Rc<RefCell<Running<B>>>),
}

/// The answer to a call that is under way.
#[must_use = "only waiting enforces the deadline, and a built-in component's call is made only then"]
pub struct Pending<R> {
    /// The call, if the caller's thread is to make it.
    call: Option<Box<dyn FnOnce()>>,
    answer: Receiver<Result<R, Error>>,
    queued: Instant,
    watch: Arc<Watch>,
}

/// Divides a long call into steps.
pub struct Steps<'a>(&'a Deadline);

impl Steps<'_> {
    /// # Errors
    /// If the guest has been abandoned.
    pub fn next(&self) -> Result<(), Error> {
        self.0.begin_step()
    }
}

/// What a guest and those who wait for it share.
struct Watch {
    sandbox: Sandbox,
    /// Known once the component is loaded.
    engine: OnceLock<Engine>,
    deadline: Deadline,
}

impl Sandbox {
    /// Starts a component, with no files. An added one loads in the background. A failure shows in
    /// the first call.
    pub fn start<B: 'static>(&self, source: Source, limits: Limits, bind: Bind<B>) -> Guest<B> {
        let deadline = Deadline::new(limits.time);
        let watch = Arc::new(Watch { sandbox: self.clone(), engine: OnceLock::new(), deadline });
        let runner = if source.native_code().is_some() {
            Runner::Caller(Rc::new(RefCell::new(instantiate(&watch, &source, limits, bind))))
        } else {
            let ((jobs, queue), shared) = (mpsc::channel::<Job<B>>(), Arc::clone(&watch));
            let thread = std::thread::Builder::new().spawn(move || {
                let mut running = instantiate(&shared, &source, limits, bind);
                for job in queue {
                    job(&mut running);
                }
            });
            let no_thread = || Rc::new(RefCell::new(Err(Error::System("gave it no thread; see `ulimit -u`".into()))));
            thread.map_or_else(|_| Runner::Caller(no_thread()), |_| Runner::Thread(jobs))
        };
        Guest { runner, granted: Cell::new(None), watch }
    }
}

fn instantiate<B>(watch: &Arc<Watch>, source: &Source, limits: Limits, bind: Bind<B>) -> Running<B> {
    let linked = watch.sandbox.0.loader.for_guest(source)?;
    let engine = watch.engine.get_or_init(|| linked.engine().clone());
    let meter = Meter::new(limits, Arc::clone(&source.peak_memory));
    let mut store = Store::new(engine, Confinement::new(meter, Arc::clone(&source.recorder)));
    store.limiter(|confinement| &mut confinement.meter);
    store.set_hostcall_fuel(limits.output);
    store.set_max_component_handles(MAX_HANDLES);
    let shared = Arc::clone(watch);
    store.set_epoch_deadline(1);
    // The epoch is the engine's, so it also ticks for other guests.
    store.epoch_deadline_callback(move |_| Ok(shared.deadline.check().map(|()| UpdateDeadline::Continue(1))?));

    watch.deadline.begin_step()?;
    let instance = linked.instantiate(&mut store).map_err(|error| trap(&store, &error))?;
    let exports = bind(&mut store, &instance).map_err(Error::load)?;
    Ok((store, exports))
}

fn trap(store: &Store, error: &wasmtime::Error) -> Error {
    Error::of_call(error, store.data().meter.limits, store.data().log())
}

impl<B> Drop for Guest<B> {
    fn drop(&mut self) {
        if self.watch.sandbox.0.exiting.load(Ordering::Relaxed) {
            match &self.runner {
                // The guest's thread stays asleep as long as a sender exists.
                Runner::Thread(jobs) => std::mem::forget(jobs.clone()),
                Runner::Caller(running) => std::mem::forget(Rc::clone(running)),
            }
        }
    }
}

impl<B: 'static> Guest<B> {
    /// Sets the files for the calls that follow. A guest's runtime usually lists its folders once,
    /// at its first file call, so this has to come before that.
    pub fn grant(&self, grants: Vec<Grant>) {
        self.granted.set(Some(grants));
    }

    /// Queues a call and returns at once, so that added components can work at the same time.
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
                    .deadline
                    .begin_step()
                    .and_then(|()| call(store, exports, Steps(&watch.deadline)).map_err(|error| trap(store, &error))),
                Err(error) => Err(error.clone()),
            };
            running.iter_mut().for_each(|(store, _)| store.data_mut().record_log());
            if result.is_err() {
                *running = Err(Error::Stopped);
            }
            // Nobody listens once the guest is abandoned.
            let _ = reply.send(result);
        };
        let mut pending = Pending { call: None, answer, queued: Instant::now(), watch: Arc::clone(&self.watch) };
        match &self.runner {
            // A job that is not queued drops its sender, which `wait` reads as `Stopped`.
            _ if self.watch.deadline.is_abandoned() => {}
            Runner::Thread(jobs) => drop(jobs.send(Box::new(job))),
            Runner::Caller(running) => {
                let running = Rc::clone(running);
                pending.call = Some(Box::new(move || job(&mut running.borrow_mut())));
            }
        }
        pending
    }
}

impl<R> Pending<R> {
    /// Waits for the answer until the guest's own deadline, and no later than `latest`.
    ///
    /// # Errors
    /// If the guest could not be started, crashed or broke a limit. A late guest is abandoned.
    pub fn wait(self, latest: Instant) -> Result<R, Error> {
        let Watch { deadline, engine, .. } = &*self.watch;
        if let Some(call) = self.call {
            deadline.end_by(latest);
            call();
        }
        loop {
            // A step may begin while we sleep, and move the deadline either way.
            match self.answer.recv_timeout(deadline.time_left(self.queued, latest).unwrap_or_default()) {
                Ok(result) => return result,
                Err(RecvTimeoutError::Disconnected) => return Err(Error::Stopped),
                Err(RecvTimeoutError::Timeout) => {}
            }
            if let Err(late) = deadline.time_left(self.queued, latest) {
                deadline.abandon();
                engine.get().into_iter().for_each(Engine::increment_epoch);
                return Err(late);
            }
        }
    }
}

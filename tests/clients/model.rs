//! A scripted model server on loopback, with one queue of steps for each thread.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::Value;
use tiny_http::{Header, Response, Server};

use crate::support::{files_under, journal_in, wait_until};

pub const ROOT: &str = "root";

/// Stands before a child's name in its task, by which its requests are recognised.
const MARKER: &str = "TASK-FOR-";

/// What a thread does with one request. A thread with no steps left says "done".
#[derive(Clone)]
pub enum Step {
    /// Asks for these children in one response, and waits for those that start.
    Spawn(Vec<Task>),
    /// Calls a tool. `{child}` in the arguments becomes the id of the thread's latest child.
    Call {
        id: &'static str,
        tool: &'static str,
        arguments: Value,
    },
    Shell {
        id: &'static str,
        command: &'static str,
    },
    /// Writes the id as a line to a new file, with the client's own tool.
    Create {
        id: &'static str,
        path: PathBuf,
    },
    /// Waits for a moment, and then takes the step.
    When(Moment, Box<Step>),
    Say(&'static str),
}

#[derive(Clone, Copy)]
pub enum Moment {
    /// This thread has begun its last step.
    LastStepOf(&'static str),
    /// The hook has seen the main agent end a turn.
    TurnEnded,
    /// The hook has seen so many subagents end.
    SubagentsEnded(usize),
    /// The test has called [`Model::release`].
    Released,
    /// So much time has passed since the request, or since the moment that the step waited for before.
    After(Duration),
}

/// A child to ask for. Its name is also the call's id.
#[derive(Clone, Default)]
pub struct Task {
    pub name: &'static str,
    pub model: Option<&'static str>,
    pub effort: Option<&'static str>,
    pub role: Option<&'static str>,
    pub full_history: bool,
    pub background: bool,
    pub contract: Option<&'static str>,
}

impl Task {
    pub fn named(name: &'static str) -> Self {
        Self { name, ..Self::default() }
    }

    pub fn message(&self) -> String {
        let contract = self.contract.map(|contract| format!("\n{contract}")).unwrap_or_default();
        format!("{MARKER}{} Objective: read. Scope: one file. Output: a line. Stop then.{contract}", self.name)
    }
}

impl Step {
    pub fn after(self, thread: &'static str) -> Self {
        self.when(Moment::LastStepOf(thread))
    }

    pub fn when(self, moment: Moment) -> Self {
        Self::When(moment, Box::new(self))
    }
}

impl From<Task> for Step {
    fn from(task: Task) -> Self {
        Self::Spawn(vec![task])
    }
}

pub struct Request {
    pub headers: HashMap<String, String>,
    pub body: Value,
}

/// One client's wire format.
pub trait Dialect {
    /// None for a request of the client's own, such as one for a title.
    fn thread(request: &Request) -> Option<String>;

    /// The results of the thread's tool calls so far, by call id.
    fn results(request: &Request) -> BTreeMap<String, String>;

    /// The events of a response that waits for children, if the thread has to.
    fn wait(_request: &Request, _serial: usize) -> Option<String> {
        None
    }

    /// The events of a response that takes a step. `serial` is unique.
    fn answer(request: &Request, step: &Step, serial: usize) -> String;

    /// The status and body with which a model is refused.
    fn refusal(model: &str) -> (u16, Value);
}

/// The name after the last marker in `text`.
pub fn marked_name(text: &str) -> Option<String> {
    let name = text.rsplit_once(MARKER)?.1;
    Some(name.chars().take_while(|&c| c.is_ascii_alphanumeric() || c == '_').collect())
}

/// The `messages` of a request.
pub fn messages(request: &Request) -> impl DoubleEndedIterator<Item = &Value> {
    request.body["messages"].as_array().into_iter().flatten()
}

/// The name in a child's latest task.
pub fn marked_in_messages(request: &Request) -> String {
    let from_user = messages(request).filter(|message| message["role"] == "user");
    from_user.rev().find_map(|message| marked_name(&message.to_string())).unwrap_or_else(|| "unmarked".into())
}

/// A call's arguments, with `{child}` replaced by the id after the last `label` in the request.
pub fn with_child_id(arguments: &Value, request: &Request, label: &str) -> Value {
    let text = request.body["messages"].to_string();
    let id = text.rsplit_once(label).map_or("", |(_, rest)| rest);
    let id: String = id.chars().take_while(|&c| c.is_ascii_alphanumeric() || "-_".contains(c)).collect();
    serde_json::from_str(&arguments.to_string().replace("{child}", &id)).unwrap()
}

pub fn without_nulls(mut arguments: Value) -> Value {
    arguments.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    arguments
}

/// One server-sent event.
pub fn event(data: &Value) -> String {
    format!("event: {}\ndata: {data}\n\n", data["type"].as_str().unwrap())
}

#[derive(Default)]
struct Thread {
    steps: VecDeque<Step>,
    requests: Vec<Value>,
    results: BTreeMap<String, String>,
    served: Vec<Usage>,
    /// Once a request holds the first text, the thread drops its steps and says the second.
    obeys: Option<(&'static str, &'static str)>,
}

/// The tokens that a response reports. The input includes the cached part.
#[derive(Clone, Copy)]
pub struct Usage {
    pub input: usize,
    pub cached: usize,
    pub output: usize,
}

impl Usage {
    /// Different for each response, so that no miscount can cancel out.
    pub fn of(serial: usize) -> Self {
        Self { input: 1000 + 37 * serial, cached: 400 + 11 * serial, output: 10 + serial }
    }
}

pub struct Model {
    pub port: u16,
    /// Where the hook records what it has seen.
    state_folder: PathBuf,
    threads: Mutex<BTreeMap<String, Thread>>,
    is_released: AtomicBool,
}

impl Model {
    pub fn start<D: Dialect>(retired_model: &'static str, state_folder: PathBuf) -> Arc<Self> {
        let server = Server::http("127.0.0.1:0").unwrap();
        let port = server.server_addr().to_ip().unwrap().port();
        let model = Arc::new(Self { port, state_folder, threads: Mutex::default(), is_released: false.into() });
        let shared = Arc::clone(&model);
        std::thread::spawn(move || {
            for (serial, incoming) in server.incoming_requests().enumerate() {
                let model = Arc::clone(&shared);
                std::thread::spawn(move || model.serve::<D>(incoming, retired_model, serial));
            }
        });
        model
    }

    fn serve<D: Dialect>(&self, mut incoming: tiny_http::Request, retired_model: &str, serial: usize) {
        let headers = incoming
            .headers()
            .iter()
            .map(|header| (header.field.to_string().to_lowercase(), header.value.to_string()))
            .collect();
        let (status, body) = match serde_json::from_reader(incoming.as_reader()) {
            Ok(body) if !incoming.url().contains("count_tokens") => {
                self.respond::<D>(&Request { headers, body }, retired_model, serial)
            }
            _ => (404, "{}".into()),
        };
        let kind =
            Header::from_bytes("content-type", if status == 200 { "text/event-stream" } else { "application/json" });
        // The client may have exited.
        let _ = incoming.respond(Response::from_string(body).with_status_code(status).with_header(kind.unwrap()));
    }

    fn respond<D: Dialect>(&self, request: &Request, retired_model: &str, serial: usize) -> (u16, String) {
        let done = Step::Say("done");
        let Some(name) = D::thread(request) else { return (200, D::answer(request, &done, serial)) };
        let mut threads = self.threads.lock().unwrap();
        let thread = threads.entry(name).or_default();
        thread.requests.push(request.body.clone());
        thread.results.extend(D::results(request));
        if let Some(model) = request.body["model"].as_str().filter(|model| model.contains(retired_model)) {
            let (status, body) = D::refusal(model);
            return (status, body.to_string());
        }
        thread.served.push(Usage::of(serial));
        if let Some(waiting) = D::wait(request, serial) {
            return (200, waiting);
        }
        if let Some((_, report)) = thread.obeys.filter(|(order, _)| request.body.to_string().contains(order)) {
            thread.steps = [Step::Say(report)].into();
        }
        let step = thread.steps.pop_front().unwrap_or(done);
        drop(threads);
        let mut step = step;
        while let Step::When(moment, next) = step {
            let since = Instant::now();
            wait_until(|| self.has_come(moment, since));
            step = *next;
        }
        (200, D::answer(request, &step, serial))
    }

    fn has_come(&self, moment: Moment, asked: Instant) -> bool {
        match moment {
            Moment::LastStepOf(thread) => self.steps_left(thread) == 0,
            Moment::After(delay) => asked.elapsed() >= delay,
            Moment::Released => self.is_released.load(Ordering::Relaxed),
            Moment::TurnEnded => {
                files_under(&self.state_folder.join("fired")).iter().any(|mark| mark.ends_with("turn-ended"))
            }
            Moment::SubagentsEnded(count) => {
                let entries = journal_in(&self.state_folder);
                entries.iter().filter(|entry| entry["event"] == "subagent_complete").count() >= count
            }
        }
    }

    pub fn release(&self) {
        self.is_released.store(true, Ordering::Relaxed);
    }

    pub fn script(&self, thread: &str, steps: impl IntoIterator<Item = Step>) {
        self.threads.lock().unwrap().entry(thread.into()).or_default().steps.extend(steps);
    }

    pub fn obey(&self, thread: &str, order: &'static str, report: &'static str) {
        self.threads.lock().unwrap().entry(thread.into()).or_default().obeys = Some((order, report));
    }

    /// The tokens of each of a thread's requests. A later request of any thread has more.
    pub fn tokens(&self, thread: &str) -> Vec<usize> {
        self.threads.lock().unwrap()[thread].served.iter().map(|usage| usage.input + usage.output).collect()
    }

    pub fn steps_left(&self, thread: &str) -> usize {
        self.threads.lock().unwrap()[thread].steps.len()
    }

    /// The children that made a request, by name.
    pub fn children(&self) -> Vec<String> {
        let threads = self.threads.lock().unwrap();
        threads
            .iter()
            .filter(|(name, thread)| *name != ROOT && !thread.requests.is_empty())
            .map(|(name, _)| name.clone())
            .collect()
    }

    /// The input, cached and output tokens that were reported to the root, or to all its children.
    pub fn served(&self, to_root: bool) -> [usize; 3] {
        let threads = self.threads.lock().unwrap();
        let served =
            threads.iter().filter(|(name, _)| (*name == ROOT) == to_root).flat_map(|(_, thread)| &thread.served);
        served.fold([0; 3], |[input, cached, output], usage| {
            [input + usage.input, cached + usage.cached, output + usage.output]
        })
    }

    /// The bodies of a thread's requests, as text.
    pub fn requests(&self, thread: &str) -> Vec<String> {
        self.threads.lock().unwrap()[thread].requests.iter().map(Value::to_string).collect()
    }

    /// What a thread was told about one of its calls.
    pub fn result(&self, thread: &str, call: &str) -> String {
        self.threads.lock().unwrap()[thread]
            .results
            .get(call)
            .cloned()
            .unwrap_or_else(|| format!("(no result for {call})"))
    }
}

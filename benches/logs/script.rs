//! What happens in a session, whichever client records it.

use super::prose::{Dice, Text};

/// 1 September 2026.
const FIRST_DAY_MS: u64 = 1_788_220_800_000;
const DAY_MS: u64 = 86_400_000;
const PROJECTS: [&str; 12] =
    ["shop", "api", "billing", "web", "mobile", "infra", "docs", "search", "etl", "auth", "cli", "admin"];

pub struct Session {
    pub cwd: String,
    pub start: u64,
    /// In the oldest quarter of the period.
    pub old: bool,
    pub turns: Vec<Turn>,
    /// The turn with which the user went on in a fork of the session.
    pub fork: Option<Turn>,
}

pub struct Turn {
    pub prompt: String,
    /// The last one has the answer and no calls.
    pub requests: Vec<Request>,
}

pub struct Request {
    /// The summary that replaced the history just before.
    pub compacted: Option<&'static str>,
    pub usage: Usage,
    pub reasoning: &'static str,
    pub text: Option<&'static str>,
    pub calls: Vec<Call>,
}

pub enum Call {
    Read { path: String, text: &'static str },
    Shell { command: String, output: &'static str },
    Edit { path: String, old: &'static str, new: &'static str, file: &'static str },
    Spawn(Child),
}

pub struct Child {
    pub name: String,
    pub task: String,
    pub full_history: bool,
    /// Without requests if the child fails.
    pub turn: Turn,
}

/// `cached` is part of `input`, and `reasoning` of `output`.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub input: u64,
    pub cached: u64,
    pub output: u64,
    pub reasoning: u64,
}

impl Usage {
    pub fn total(self) -> u64 {
        self.input + self.output
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            input: self.input + other.input,
            cached: self.cached + other.cached,
            output: self.output + other.output,
            reasoning: self.reasoning + other.reasoning,
        }
    }
}

impl Turn {
    /// The final answer, unless the turn failed.
    pub fn answer(&self) -> Option<&'static str> {
        self.requests.last()?.text
    }
}

impl Session {
    pub fn random(dice: &mut Dice, max_requests: usize) -> Self {
        let mut session = Self::empty(dice);
        let mut context = Context::new(dice);
        let delegates = dice.percent(20);
        let mut left = dice.size(25, 1.4, max_requests.min(2_500));
        while left > 0 {
            let requests = dice.size(8, 0.9, left);
            left -= requests;
            let spawns = delegates && (session.turns.is_empty() || dice.percent(30));
            let prompt = prompt(dice, spawns);
            session.turns.push(context.turn(dice, prompt, requests, spawns));
        }
        if dice.percent(4) {
            let (prompt, requests) = (prompt(dice, false), dice.size(10, 0.9, 100));
            session.fork = Some(context.turn(dice, prompt, requests, false));
        }
        session
    }

    /// A session in which the model says `text` and runs one command.
    pub fn one_command(dice: &mut Dice, text: &'static str, output: &'static str) -> Self {
        let mut turn = Context::new(dice).turn(dice, "What is in the build log?".into(), 2, false);
        turn.requests[0].text = Some(text);
        turn.requests[0].calls = vec![Call::Shell { command: "cat build.log".into(), output }];
        Self { old: false, turns: vec![turn], ..Self::empty(dice) }
    }

    fn empty(dice: &mut Dice) -> Self {
        let project = PROJECTS[dice.range(0..12).min(dice.range(0..12)) as usize];
        let day = dice.range(0..90);
        let start = FIRST_DAY_MS + day * DAY_MS + dice.range(DAY_MS / 3..DAY_MS * 3 / 4);
        Self { cwd: format!("/home/dev/{project}"), start, old: day < 23, turns: Vec::new(), fork: None }
    }
}

fn prompt(dice: &mut Dice, spawns: bool) -> String {
    let mut text = dice.expand("Can you % the #? ") + dice.around(Text::Prose, 90);
    if spawns && dice.percent(50) {
        text += dice.pick(&[". Use two subagents for this.", ". Spawn a subagent to review it."]);
    }
    if dice.percent(6) {
        text += &format!("\n\n```\n{}\n```", dice.around(Text::Log, 2_000));
    }
    text
}

fn call(dice: &mut Dice) -> Call {
    let path = dice.expand("src/#/%_#.rs");
    match dice.range(0..100) {
        0..40 => Call::Read { path, text: dice.around(Text::Code, 3_000) },
        40..82 => {
            let command = dice.pick(&["cargo test #", "rg -n \"%_#\" src", "git status --short", "npm run %"]);
            Call::Shell { command: dice.expand(command), output: dice.around(Text::Log, 700) }
        }
        _ => {
            let [old, new, file] = [250, 450, 6_000].map(|median| dice.around(Text::Code, median));
            Call::Edit { path, old, new, file }
        }
    }
}

/// A thread's context window, in tokens.
#[derive(Clone, Copy)]
struct Context {
    size: u64,
    cached: u64,
}

impl Context {
    fn new(dice: &mut Dice) -> Self {
        Self { size: dice.range(12_000..22_000), cached: 0 }
    }

    fn turn(&mut self, dice: &mut Dice, prompt: String, count: usize, spawns: bool) -> Turn {
        self.size += prompt.len() as u64 / 4;
        let mut requests = Vec::new();
        for index in 0..count {
            if spawns && index == count / 2 {
                let (mut first, mut retries) = (Vec::new(), Vec::new());
                for _ in 0..dice.pick(&[1, 1, 2, 2, 3, 4]) {
                    let mut child = self.child(dice);
                    if dice.percent(12) {
                        let turn = Turn { prompt: child.turn.prompt.clone(), requests: Vec::new() };
                        let (name, task) = (child.name.clone(), child.task.clone());
                        first.push(Call::Spawn(Child { name, task, full_history: false, turn }));
                        child.name += "_retry";
                        retries.push(Call::Spawn(child));
                    } else {
                        first.push(Call::Spawn(child));
                    }
                }
                let batches = [first, retries].into_iter().filter(|calls| !calls.is_empty());
                requests.extend(batches.map(|calls| self.request(dice, calls)));
            }
            let calls = if index + 1 == count { 0 } else { dice.pick(&[1, 1, 1, 1, 1, 1, 2, 3]) };
            let calls = (0..calls).map(|_| call(dice)).collect();
            requests.push(self.request(dice, calls));
        }
        Turn { prompt, requests }
    }

    fn child(self, dice: &mut Dice) -> Child {
        let full_history = dice.percent(15);
        let mut context = if full_history { self } else { Self::new(dice) };
        let (brief, requests) = (dice.around(Text::Prose, 1_200), dice.size(12, 0.9, 200));
        let task = dice.expand("% # #");
        let name = format!("{}_{}", task.replace(' ', "_"), dice.hex(3));
        Child { name, task, full_history, turn: context.turn(dice, brief.into(), requests, false) }
    }

    fn request(&mut self, dice: &mut Dice, calls: Vec<Call>) -> Request {
        let compacted = (self.size > 200_000).then(|| dice.prose(9_000));
        if compacted.is_some() {
            *self = Self::new(dice);
        }
        let reasoning = dice.around(Text::Blob, 1_200);
        let median = if calls.is_empty() { 900 } else { 120 };
        let text = (calls.is_empty() || dice.percent(40)).then(|| dice.around(Text::Prose, median));
        let (mut written, mut read) = (reasoning.len() / 2 + text.map_or(0, str::len), 0);
        for call in &calls {
            let (input, output) = match call {
                Call::Read { text, .. } | Call::Shell { output: text, .. } => (120, text.len()),
                Call::Edit { old, new, .. } => (120 + old.len() + new.len(), 100),
                Call::Spawn(child) => (child.turn.prompt.len(), child.turn.answer().map_or(200, str::len)),
            };
            (written, read) = (written + input, read + output);
        }
        let cached = if dice.percent(2) { 0 } else { self.cached };
        let (output, thought) = (written as u64 / 4 + 5, reasoning.len() as u64 / 8);
        let usage = Usage { input: self.size, cached, output, reasoning: thought };
        *self = Self { size: self.size + output + read as u64 / 4 + 10, cached: self.size / 128 * 128 };
        Request { compacted, usage, reasoning, text, calls }
    }
}

/// A unified diff's lines.
pub fn diff(old: &str, new: &str) -> Vec<String> {
    old.lines().map(|line| format!("-{line}")).chain(new.lines().map(|line| format!("+{line}"))).collect()
}

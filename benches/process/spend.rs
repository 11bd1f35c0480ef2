//! A subagent's tool call with limits on and off, with a small and a huge transcript, beside the status line.

use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::program::Program;
use crate::session::{Call, furnish};
use crate::support::{Sample, Summary, time, verdict};

const WARM_UP_CALLS: usize = 40;
const CALLS: usize = 300;
const HUGE_BYTES: usize = 300_000_000;
const TOKENS: usize = 1000;
const MAX_RATIO: f64 = 1.15;

/// Every limit is set, and none is reached.
const LIMITS: &str = "audit.prices = 'prices.toml'
    [budget]
    max_child_tokens = 90_000_000
    max_child_cost = 900
    max_child_calls = 9000
    max_child_minutes = 900
    max_repeated_calls = 9
    max_turn_tokens = 90_000_000
    max_turn_cost = 900
    max_session_tokens = 90_000_000
    max_session_cost = 900";

/// A Claude Code session with one subagent.
struct Session<'p> {
    program: &'p Program,
    home: PathBuf,
    transcript: File,
}

pub fn compare(folder: &Path, measured: &Program, earlier: Option<&Program>) {
    let cases =
        [("No limits", "", 0), ("All limits", LIMITS, 0), ("All limits, 300 MB transcript", LIMITS, HUGE_BYTES)];
    let cases =
        cases.map(|case| (measured, case)).into_iter().chain(earlier.map(|it| (it, ("The earlier build", "", 0))));
    let start = |(program, (label, config, bytes))| {
        (label, Session::start(program, folder.join(label), config, bytes), Vec::new())
    };
    let (mut sessions, mut lines): (Vec<(&str, _, _)>, _) = (cases.map(start).collect(), Vec::new());
    for call in 0..WARM_UP_CALLS + CALLS {
        sessions.iter_mut().for_each(|(_, session, samples)| samples.push(session.work(call)));
        let (sample, said) = sessions[1].1.status_line();
        assert!(said.starts_with("subagents: 1 ") && said.contains('~'), "{said}");
        lines.push(sample);
    }
    let counted = format!("{}k tokens", (1 + WARM_UP_CALLS + CALLS) * TOKENS / 1000);
    assert!(sessions[..3].iter().all(|(_, session, _)| session.status_line().1.contains(&counted)));

    let rows = sessions.into_iter().map(|(label, _, samples)| (label, samples)).chain([("`statusline`", lines)]);
    let rows: Vec<_> =
        rows.map(|(label, mut samples)| (label, Summary::of(&mut samples[WARM_UP_CALLS..]).median)).collect();
    println!("\n| A subagent's call | Median ms | Of no limits |\n|---|--:|--:|");
    rows.iter().for_each(|(label, median)| println!("| {label} | {median:.1} | {:.2} |", median / rows[0].1));
    let is_met =
        rows[1].1 <= MAX_RATIO * rows[0].1 && rows[2].1 <= MAX_RATIO * rows[1].1 && rows[rows.len() - 1].1 <= rows[0].1;
    println!(
        "{MAX_RATIO} times with limits and with a huge transcript, and a status line within one call: {}",
        verdict(is_met)
    );
}

impl<'p> Session<'p> {
    fn start(program: &'p Program, home: PathBuf, config: &str, transcript_bytes: usize) -> Self {
        furnish(&home);
        let (settings, logs) = (home.join(".config/subwarden"), home.join(".claude/projects/p/root/subagents"));
        [&settings, &logs].into_iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
        fs::write(settings.join("config.toml"), config).unwrap();
        fs::write(settings.join("prices.toml"), "models.m = { input = 1.0, output = 5.0 }").unwrap();
        let mut transcript = OpenOptions::new().create(true).append(true).open(logs.join("agent-a.jsonl")).unwrap();
        // A transcript starts with a response. Without one, the user would be told that its tokens cannot be read.
        transcript.write_all(response("first").as_bytes()).unwrap();
        let result = tool_result();
        (0..transcript_bytes / result.len()).for_each(|_| transcript.write_all(result.as_bytes()).unwrap());
        transcript.sync_all().unwrap();

        let session = Self { program, home, transcript };
        let task = json!({ "description": "a", "prompt": "Read.", "subagent_type": "general-purpose" });
        session.send("UserPromptSubmit", json!({ "prompt": "+agents go" }));
        session.send("PreToolUse", json!({ "tool_name": "Agent", "tool_use_id": "spawn", "tool_input": task }));
        session.send("SubagentStart", json!({ "agent_id": "a", "agent_type": "general-purpose" }));
        session
    }

    fn payload(&self, fields: Value) -> Vec<u8> {
        let (project, log) = (self.home.join("project"), self.home.join(".claude/projects/p/root.jsonl"));
        let mut payload = json!({ "session_id": "root", "prompt_id": "1", "cwd": project, "transcript_path": log });
        payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        payload.to_string().into_bytes()
    }

    fn send(&self, event: &'static str, mut fields: Value) -> Sample {
        fields["hook_event_name"] = event.into();
        let (sample, said) =
            self.program.hook(&self.home, "claude-code", &Call { event, payload: self.payload(fields) });
        assert!(!said.contains("deny") && !said.contains("systemMessage"), "{said}");
        sample
    }

    fn work(&mut self, call: usize) -> Sample {
        self.transcript.write_all((tool_result() + &response(&call.to_string())).as_bytes()).unwrap();
        let input = json!({ "command": format!("cat src/{call}.rs") });
        self.send(
            "PreToolUse",
            json!({ "agent_id": "a", "tool_name": "Bash", "tool_use_id": call.to_string(), "tool_input": input }),
        )
    }

    fn status_line(&self) -> (Sample, String) {
        time(
            &mut self.program.command(&["statusline", "--client", "claude-code"]),
            &self.home,
            &self.payload(json!({})),
        )
    }
}

fn response(id: &str) -> String {
    let usage = json!({ "input_tokens": TOKENS - 10, "output_tokens": 10 });
    let message =
        json!({ "id": format!("msg_{id}"), "model": "m", "role": "assistant", "content": [], "usage": usage });
    json!({ "type": "assistant", "message": message }).to_string() + "\n"
}

/// A line of 4 KB.
fn tool_result() -> String {
    let content =
        [json!({ "type": "tool_result", "tool_use_id": "earlier", "content": "let line = next();\n".repeat(200) })];
    json!({ "type": "user", "message": { "role": "user", "content": content } }).to_string() + "\n"
}

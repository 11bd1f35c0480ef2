//! A policy that does the one act which its settings name, and reports the result as a warning.
//! It has no manifest: each test appends the one that it needs.

use std::collections::BTreeSet;
use std::hint::black_box;
use std::{fs, io};

use serde::Deserialize;
use subwarden_sdk::{Artifact, Call, Effect, Failure, Gate, GateMode, Notice, Outcome, Policy, Records, Rewrite};

subwarden_sdk::export_policy!(Probe);

pub struct Probe;

#[derive(Deserialize)]
pub struct Settings {
    act: String,
    argument: String,
}

impl Policy for Probe {
    type Settings = Settings;
    type State = String;

    fn decide(call: &Call<Settings>, _: &String) -> Result<Vec<Effect>, Failure> {
        let Settings { act, argument } = &call.settings;
        let (rule, text) = ("probe".to_owned(), argument.clone());
        Ok(vec![match act.as_str() {
            "deny" => Effect::deny(&rule, text),
            "say" => Effect::instruct(&rule, text),
            "say-much" => Effect::instruct(&rule, "x".repeat(amount(argument))),
            "rewrite" => Effect::RewriteInput(Rewrite { rule, input: text }),
            "send-back" if is_resubmitted(call) => return Ok(Vec::new()),
            "send-back" => Effect::SendBack(Notice { rule, text }),
            "replace" => Effect::ReplaceReport(Notice { rule, text }),
            "save" => Effect::SaveArtifact(Artifact { name: text, content: b"kept".into() }),
            "open-gate" => Effect::SetGate(Gate {
                mode: GateMode::Required,
                children: None,
                history: true,
                workflow: true,
                reason: rule,
            }),
            _ => Effect::warn(&rule, format!("{:?}", perform(act, argument).map_err(|error| error.kind()))),
        }])
    }

    fn commit(call: &Call<Settings>, _: &Outcome, state: &mut String) -> Result<Records, Failure> {
        if call.settings.act == "hoard" {
            *state = "x".repeat(amount(&call.settings.argument));
        }
        Ok(Records::default())
    }
}

fn is_resubmitted(call: &Call<Settings>) -> bool {
    use subwarden_sdk::{ChildEnd, Ending, EventBody};
    matches!(&call.event.body, EventBody::ChildEnded(ChildEnd { ending: Ending::Completed(report), .. }) if report.resubmitted)
}

fn amount(argument: &str) -> usize {
    argument.parse().expect("a number")
}

/// Returns each text that the file had. On a busy machine, any fixed number of reads may all fall between two changes.
fn read_while_changing(path: &str) -> String {
    let (mut texts, mut last, mut reads, mut changes) = (BTreeSet::new(), None, 0, 0);
    while reads < 3000 || changes < 10 {
        let text = fs::read_to_string(path).ok();
        reads += 1;
        changes += usize::from(text != last);
        texts.extend(text.clone());
        last = text;
    }
    texts.into_iter().collect()
}

fn perform(act: &str, argument: &str) -> io::Result<String> {
    match act {
        "read" => return fs::read_to_string(argument),
        "size" => return Ok(fs::metadata(argument)?.len().to_string()),
        "list" => {
            let names = fs::read_dir(argument)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
            let mut names = names.collect::<io::Result<Vec<_>>>()?;
            names.sort();
            return Ok(names.join(" "));
        }
        "read-while-changing" => return Ok(read_while_changing(argument)),
        "environment" => return Ok(format!("{} {}", std::env::vars_os().count(), std::env::args_os().count())),
        "write" => fs::write(argument, "changed")?,
        "append" => drop(fs::OpenOptions::new().append(true).open(argument)?),
        "truncate" => fs::File::open(argument)?.set_len(0)?,
        "remove" => fs::remove_file(argument)?,
        "rename" => fs::rename(argument, format!("{argument}.moved"))?,
        "link" => fs::hard_link(argument, format!("{argument}.linked"))?,
        "make-folder" => fs::create_dir(format!("{argument}.folder"))?,
        "open" => {
            drop((0..amount(argument)).map(|_| fs::File::open("/project/AGENTS.md")).collect::<io::Result<Vec<_>>>()?)
        }
        "allocate" => drop(black_box(vec![1_u8; amount(argument) << 20])),
        "print" => (0..amount(argument)).try_for_each(|_| io::Write::write_all(&mut io::stdout(), b"0123456789\n"))?,
        "sleep" => std::thread::sleep(std::time::Duration::from_millis(amount(argument) as u64)),
        "spin" => while black_box(true) {},
        "recurse" => return Ok(recurse(0).to_string()),
        "panic" => panic!("{argument}"),
        _ => {}
    }
    Ok("done".into())
}

fn recurse(depth: u64) -> u64 {
    if black_box(true) { black_box(recurse(black_box(depth + 1))) + 1 } else { depth }
}

//! Measures the reader on labelled prompts: `cargo run -p subwarden-language --example measure -- FILE [--list]`.
//!
//! Each line of FILE is `{"label", "text"}`, where the label is `request`, `near`, `ordinary` or `refusal`.
//! `--list` also prints each prompt that was not read as labelled.

use std::collections::BTreeMap;
use std::error::Error;

use subwarden_language::consent::{Source, Stance, read};

#[derive(serde::Deserialize)]
struct Row {
    label: String,
    text: String,
}

#[derive(Default)]
struct Counts {
    all: u32,
    opened: u32,
    asked: u32,
}

fn main() -> Result<(), Box<dyn Error>> {
    let file = std::env::args().nth(1).ok_or("name a file of labelled prompts")?;
    let is_listing = std::env::args().any(|argument| argument == "--list");
    let mut counts = BTreeMap::<String, Counts>::new();
    for (number, line) in (1..).zip(std::fs::read_to_string(file)?.lines()) {
        let Row { label, text } = serde_json::from_str(line)?;
        let reading = read(&text, Source::Prompt, &[]);
        let opens = matches!(reading.stance, Stance::Requested | Stance::Required) || !reading.mentions.is_empty();
        let asks = !opens && reading.stance == Stance::Unsure;
        if is_listing && (opens != (label == "request") || asks) {
            let evidence: Vec<_> = reading.evidence.iter().map(|entry| (entry.rule, &entry.excerpt)).collect();
            println!("{number} {label} {:?} {evidence:?}", reading.stance);
        }
        let counts = counts.entry(label).or_default();
        counts.all += 1;
        counts.opened += u32::from(opens);
        counts.asked += u32::from(asks);
    }
    for (label, Counts { all, opened, asked }) in counts {
        let share = |part: u32| 100.0 * f64::from(part) / f64::from(all);
        println!("{label}: {all}, open {opened} ({:.1}%), ask {asked} ({:.1}%)", share(opened), share(asked));
    }
    Ok(())
}

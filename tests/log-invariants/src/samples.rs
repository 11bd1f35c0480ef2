//! Tests of a reader on the logs in a folder of `fixtures/`.

use std::fs;
use std::path::Path;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::Value;
use subwarden_sdk::v0_2::logs::{FileFacts, LogReader, TokenCounts};
use walkdir::WalkDir;

use crate::{check, damaged_lines, read};

struct Sample {
    name: String,
    lines: Vec<String>,
}

fn samples(folder: &str) -> Vec<Sample> {
    let files = WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures").join(folder));
    let sample = |file: walkdir::DirEntry| {
        let name = file.file_name().to_str().filter(|name| name.ends_with(".jsonl"))?.to_owned();
        let lines = fs::read_to_string(file.path()).unwrap().split_inclusive('\n').map(str::to_owned).collect();
        Some(Sample { name, lines })
    };
    let samples: Vec<_> = files.sort_by_file_name().into_iter().map(Result::unwrap).filter_map(sample).collect();
    assert!(!samples.is_empty(), "{folder} holds no logs");
    samples
}

impl Sample {
    fn read<R: LogReader>(&self, lines: &[String]) -> FileFacts {
        read::<R>(&self.name, lines.iter().map(String::as_bytes), false).unwrap()
    }
}

fn usages(facts: &FileFacts) -> Vec<TokenCounts> {
    facts.threads.iter().flat_map(|thread| &thread.rounds).filter_map(|round| round.usage).collect()
}

#[derive(Clone, Copy, Debug)]
enum Corruption {
    Lost,
    Repeated,
    Moved,
    Truncated,
}

/// Runs every test below.
pub fn test<R: LogReader>(folder: &str) {
    let samples = samples(folder);
    invariants_hold_after_damage::<R>(&samples);
    zeros_before_each_record_change_no_facts::<R>(&samples);
    huge_counts_saturate::<R>(&samples);
}

/// Tries [`check`] on samples with lines lost, repeated, moved or torn.
fn invariants_hold_after_damage<R: LogReader>(samples: &[Sample]) {
    let corruption = (
        select(&[Corruption::Lost, Corruption::Repeated, Corruption::Moved, Corruption::Truncated]),
        any::<[Index; 2]>(),
    );
    let config = Config { cases: 48, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() };
    let result = TestRunner::new(config).run(
        &(any::<Index>(), prop::collection::vec(corruption, 0..6)),
        |(sample, corruptions)| {
            let sample = sample.get(samples);
            let mut lines: Vec<_> = sample.lines.iter().map(String::as_bytes).collect();
            for (corruption, [which, place]) in corruptions {
                let (which, to) = (which.index(lines.len()), place.index(lines.len()));
                match corruption {
                    Corruption::Lost => lines[which] = b"",
                    Corruption::Repeated => lines.insert(to, lines[which]),
                    Corruption::Moved => lines.swap(which, to),
                    Corruption::Truncated => lines[which] = &lines[which][..place.index(lines[which].len() + 1)],
                }
            }
            check::<R>(&sample.name, &lines.concat());
            Ok(())
        },
    );
    result.unwrap();
}

/// A crash can leave a run of zeros in place of a write, and the next record then follows it on the same line.
fn zeros_before_each_record_change_no_facts<R: LogReader>(samples: &[Sample]) {
    for sample in samples {
        let padded: Vec<_> = sample.lines.iter().map(|line| format!("\0\0\0{line}")).collect();
        let (clean, damaged) = (sample.read::<R>(&sample.lines), sample.read::<R>(&padded));
        assert_eq!((damaged_lines(&clean), damaged_lines(&damaged)), (0, padded.len()), "{}", sample.name);
        assert_eq!(damaged.threads, clean.threads, "{}", sample.name);
    }
}

/// Sets every token count to the maximum, and checks that no sum wraps around.
fn huge_counts_saturate<R: LogReader>(samples: &[Sample]) {
    fn inflate(key: &str, value: &mut Value) {
        match value {
            Value::Number(_) if key.to_lowercase().ends_with("tokens") => *value = u64::MAX.into(),
            Value::Object(counts) if key == "tokens" => counts.values_mut().for_each(|count| inflate(key, count)),
            Value::Object(members) => members.iter_mut().for_each(|(key, value)| inflate(key, value)),
            _ => {}
        }
    }
    let mut requests = 0;
    for sample in samples {
        let huge = sample.lines.iter().map(|line| {
            let mut record = serde_json::from_str(line).unwrap();
            inflate("", &mut record);
            format!("{record}\n")
        });
        let facts = sample.read::<R>(&huge.collect::<Vec<_>>());
        let counts = |usage: &TokenCounts| [usage.input, usage.cached_input, usage.output, usage.total()];
        assert!(usages(&facts).iter().all(|usage| counts(usage) == [u64::MAX; 4]), "{}", sample.name);
        assert_eq!(damaged_lines(&facts), 0, "{}", sample.name);
        requests += usages(&facts).len();
    }
    assert!(requests > 0);
}

//! Hook calls in a home that has seen some before.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use crate::heavy;
use crate::program::{Program, STEPS};
use crate::session::{CLIENTS, furnish};
use crate::support::{Sample, Summary, time};

const WARM_UP_TURNS: usize = 10;
const TURNS: usize = 300;

const SKILL_COUNTS: [usize; 2] = [200, 2000];
const ADDED_POLICIES: usize = 4;
const EARLIER_CALLS: usize = 5000;

pub fn compare(folder: &Path, measured: &Program, earlier: Option<&Program>) {
    let homes = ["plain", "earlier", "long", "plugins", "skills", "more skills"].map(|name| folder.join(name));
    homes.iter().for_each(|home| furnish(home));
    let [home, earlier_home, long, extended, skilled @ ..] = &homes;
    heavy::add_policies(extended, ADDED_POLICIES);
    skilled.iter().zip(SKILL_COUNTS).for_each(|(home, count)| heavy::install_skills(home, count));
    let writes = (0..EARLIER_CALLS).map(|call| heavy::child_writes(long, call));
    heavy::start_child(long).into_iter().chain(writes).for_each(|call| drop(measured.hook(long, "codex", &call)));
    let (_, said) = measured.hook(long, "codex", &heavy::child_runs(long, usize::MAX, "rm README.md"));
    assert!(said.contains("deny"), "the contract is not in force: {said}");
    let node = Command::new("node").args(["--print", "process.execPath"]).output().expect("this benchmark needs Node");
    let node = String::from_utf8(node.stdout).unwrap();
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../benches/baseline.js");

    let earlier_serves = CLIENTS.map(|client| earlier.is_some_and(|it| it.serves(earlier_home, client.name)));

    let (mut nodes, mut cats) = (Vec::new(), Vec::new());
    // By place in the table and label: the samples of the measured build, and of the earlier one.
    let mut hooks = BTreeMap::<_, [Vec<Sample>; 2]>::new();
    for turn in 0..WARM_UP_TURNS + TURNS {
        let mut builds =
            Vec::from_iter([(0, measured, home)].into_iter().chain(earlier.map(|it| (1, it, earlier_home))));
        // Whichever goes first may find the processor colder.
        builds.rotate_left(turn % 2 * usize::from(earlier.is_some()));
        for (place, client) in CLIENTS.iter().enumerate() {
            for &(build, program, home) in builds.iter().filter(|(build, ..)| *build == 0 || earlier_serves[place]) {
                for (step, (label, call)) in STEPS.into_iter().zip(client.turn(home, turn)).enumerate() {
                    let (sample, said) = program.hook(home, client.name, &call);
                    let is_right = !said.contains("deny") && (label != "prompt" || said.contains("at most 1"));
                    assert!(is_right, "{label}: {said}");
                    hooks.entry((place, step, format!("{}, {label}", client.name))).or_default()[build].push(sample);
                }
            }
        }
        let payload = heavy::prompt(home, turn).payload;
        cats.push(time(Command::new("/bin/cat").env_clear(), home, &payload).0);
        nodes.push(time(Command::new(node.trim()).arg(&script).env_clear(), home, &payload).0);

        let mut under_load = |step, label, home, call| {
            let (sample, said) = measured.hook(home, "codex", &call);
            assert!(!said.contains("deny") && !said.contains("systemMessage"), "{label}: {said}");
            hooks.entry((CLIENTS.len(), step, label)).or_default()[0].push(sample);
        };
        let [prompt, command] = heavy::turn_alone(home, turn);
        under_load(0, "codex, prompt in a session that never delegates".to_owned(), home, prompt);
        under_load(1, "codex, shell command in that session".to_owned(), home, command);
        let label = format!("codex, a subagent's command after {EARLIER_CALLS}");
        under_load(2, label, long, heavy::child_writes(long, EARLIER_CALLS + turn));
        let [.., command] = CLIENTS[0].turn(extended, turn);
        measured.hook(extended, "codex", &heavy::prompt(extended, turn));
        under_load(3, format!("codex, shell command with {ADDED_POLICIES} added policies"), extended, command);
        for (home, count) in skilled.iter().zip(SKILL_COUNTS) {
            under_load(count, format!("codex, prompt with {count} skills"), home, heavy::prompt(home, turn));
        }
    }

    let summary = |mut samples: Vec<Sample>| samples.get_mut(WARM_UP_TURNS..).map(Summary::of);
    let (node, cat) = (summary(nodes).unwrap(), summary(cats).unwrap());
    let print = |label: &str, own: &Summary, earlier: Option<Summary>| {
        let Summary { median, p99, megabytes, .. } = own;
        let of_earlier = earlier.map(|earlier| format!("{:.2}", median / earlier.median)).unwrap_or_default();
        let (of_node, of_cat) = (median / node.median, median / cat.median);
        println!("| {label} | {median:.1} | {p99:.1} | {of_node:.2} | {of_cat:.1} | {megabytes:.0} | {of_earlier} |");
    };
    println!("| Process | Median ms | p99 ms | Of Node | Of `cat` | Peak MB | Of the earlier build |");
    println!("|---|--:|--:|--:|--:|--:|--:|");
    print("Node, in an empty environment", &node, None);
    print("`cat`", &cat, None);
    for ((.., label), [own, earlier]) in hooks {
        print(&label, &summary(own).unwrap(), summary(earlier));
    }
}

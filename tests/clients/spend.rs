//! Limits on what a running subagent uses.

use std::io::{BufRead, BufReader};
use std::time::Duration;

use serde_json::{Value, json};

use super::claude_code::ClaudeCode;
use super::model::{Moment, ROOT, Step, Task};
use super::{Client, Lab};
use crate::support::{assert_has, succeed};

const LIMIT: usize = 20_000;
const WARNING: &str = "Finish up";
const DENIAL: &str = "Report now what you have";
const REPORT: &str = "I have read a third of it.";

fn limited<C: Client>() -> Lab {
    let lab = Lab::new::<C>();
    lab.user.write(".config/subwarden/config.toml", format!("budget.max_child_tokens = {LIMIT}"));
    lab
}

fn calls<C: Client>(subagent: &str, count: usize) -> Vec<Step> {
    let call = |n| Step::Shell { id: format!("{subagent}_{n}").leak(), command: format!("echo {subagent} {n}").leak() };
    (1..=count).map(|n| call(n).when(Moment::After(C::LOG_DELAY))).collect()
}

fn end<C: Client>() -> Step {
    Step::Say("End.").when(Moment::After(C::LOG_DELAY))
}

/// `pause` is the further time that its model takes over each answer.
fn obedient<C: Client>(lab: &Lab, subagent: &str, pause: Duration) {
    lab.model.script(subagent, calls::<C>(subagent, 200).into_iter().map(|step| step.when(Moment::After(pause))));
    lab.model.obey(subagent, DENIAL, REPORT);
}

/// The place of the request that takes the sum to the limit.
fn reaching(limit: usize, tokens: &[usize]) -> usize {
    (0..tokens.len()).find(|&last| tokens[..=last].iter().sum::<usize>() >= limit).expect("the limit was not reached")
}

/// The lab itself compares the server's count with the audit's.
#[track_caller]
fn assert_live_count_is_the_servers(lab: &Lab) {
    let [input, _, output] = lab.model.served(false);
    assert_eq!(succeed(&lab.user, &["status", "--json"]).json()["sessions"][0]["totalTokens"], input + output);
}

#[track_caller]
fn assert_denied_in_time(lab: &Lab) {
    let (requests, reached) = (lab.model.requests("a"), reaching(LIMIT, &lab.model.tokens("a")));
    let [warned, denied] = [WARNING, DENIAL].map(|text| requests.iter().position(|it| it.contains(text)).expect(text));
    println!("warned in request {warned}, at the limit in {reached}, denied in {denied}, of {}", requests.len());
    assert!(warned < denied && (reached + 1..=reached + 2).contains(&denied));
}

#[track_caller]
fn assert_halted_in_time(lab: &Lab) {
    assert_denied_in_time(lab);
    assert!(lab.model.requests("a").len() - 1 <= reaching(LIMIT, &lab.model.tokens("a")) + 4);
    assert_has(lab.model.requests(ROOT).last().unwrap(), "was cut short");
    assert_live_count_is_the_servers(lab);
}

pub fn a_runaway_is_warned_and_then_denied_and_delivers_its_report<C: Client>() {
    let lab = limited::<C>();
    obedient::<C>(&lab, "a", Duration::ZERO);
    lab.prompt(
        "+agents go",
        [Task::named("a").into(), Step::Shell { id: "own", command: "printf MAIN%d 2" }, end::<C>()],
    );
    assert_denied_in_time(&lab);
    let told = lab.model.requests(ROOT).pop().unwrap();
    [REPORT, "was cut short", "Do not restart it", "MAIN2"].iter().for_each(|text| assert_has(&told, text));
    assert_live_count_is_the_servers(&lab);
    assert_eq!(lab.user.run(&["audit", "--fail-on", "overspent"]).code, Some(1));
}

pub fn a_runaway_that_ignores_denials_runs_no_more_tools<C: Client>() {
    let lab = limited::<C>();
    lab.model.script("a", calls::<C>("a", if C::CAN_HALT { 200 } else { 24 }));
    lab.prompt("+agents go", [Task::named("a").into(), end::<C>()]);
    let replayed = succeed(&lab.user, &["simulate", "--json"]).json();
    let tokens = lab.model.tokens("a");
    assert_eq!(replayed["cuts"][0]["tokensAtLimit"], tokens[..=reaching(LIMIT, &tokens)].iter().sum::<usize>());
    if C::CAN_HALT {
        return assert_halted_in_time(&lab);
    }
    assert_denied_in_time(&lab);
    (reaching(LIMIT, &lab.model.tokens("a")) + 2..=24)
        .for_each(|n| assert_has(&lab.model.result("a", &format!("a_{n}")), DENIAL));
    assert_live_count_is_the_servers(&lab);
}

pub fn four_subagents_share_the_turns_total<C: Client>() {
    let (lab, names) = (Lab::new::<C>(), ["a", "b", "c", "d"]);
    C::allow_four_at_once(&lab);
    // Four subagents together leave a client fewer pauses in which to write its log.
    names.iter().for_each(|name| obedient::<C>(&lab, name, 4 * C::LOG_DELAY));
    lab.prompt(
        "+agents=5 +tokens=60k go",
        [Step::Spawn(names.map(Task::named).into()), Task::named("late").into(), end::<C>()],
    );
    assert_eq!(lab.model.children(), names);
    lab.assert_denied("late", "turn-tokens");

    let mut all = names.map(|name| lab.model.tokens(name)).concat();
    all.sort_unstable();
    let at_the_limit = all[reaching(60_000, &all)];
    // Each one's last request is its report.
    let over = names.map(|name| lab.model.tokens(name).iter().filter(|&&tokens| tokens > at_the_limit).count() - 1);
    println!("requests past the limit, before the report: {over:?}");
    assert!(over.iter().all(|&requests| requests <= 2));
    assert_live_count_is_the_servers(&lab);
}

pub fn the_user_watches_a_subagent_and_stops_it<C: Client>() {
    let lab = Lab::new::<C>();
    let mut steps = calls::<C>("a", 200);
    steps[3] = Step::Shell { id: "a_4", command: "true" }.when(Moment::Released);
    lab.model.script("a", steps);
    lab.model.obey("a", DENIAL, REPORT);

    let mut watch = lab.user.command(&["status", "--watch", "--json"]).spawn().unwrap();
    let (frames, user, model) = (BufReader::new(watch.stdout.take().unwrap()).lines(), &lab.user, &lab.model);
    let mut children = frames.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap()["children"][0].clone());
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let child = children.find(|child| child["toolCalls"] == 3).unwrap();
            assert!(child["totalTokens"].as_u64() > Some(2000) && child["model"].is_string(), "{child}");
            assert_has(&succeed(user, &["statusline"]).stdout, "subagents: 1 · ");
            assert_has(&succeed(user, &["stop", child["threadId"].as_str().unwrap()]).stdout, "Stopping");
            children.find(|child| child["stage"] == "cut-short").unwrap();
            model.release();
        });
        // The watcher's output ends with it, so the other thread cannot wait for ever.
        let ran = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            lab.prompt("+agents go", [Task::named("a").into(), end::<C>()]);
        }));
        watch.kill().and_then(|()| watch.wait()).unwrap();
        ran.unwrap();
    });
    assert_has(&lab.model.result("a", "a_4"), "the user has stopped");
    assert_eq!(lab.model.requests("a").len(), 5);
    [REPORT, "was cut short"].iter().for_each(|text| assert_has(lab.model.requests(ROOT).last().unwrap(), text));
    assert_live_count_is_the_servers(&lab);
}

fn stubborn() -> Lab {
    let lab = limited::<ClaudeCode>();
    lab.model.script("a", calls::<ClaudeCode>("a", 200));
    lab
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn claude_code_halts_a_runaway_in_the_background() {
    let lab = stubborn();
    lab.prompt(
        "+agents go",
        [Task { background: true, ..Task::named("a") }.into(), Step::Say("Waiting."), Step::Say("End.")],
    );
    assert_halted_in_time(&lab);
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn claude_code_halts_a_runaway_in_a_workflow() {
    let lab = stubborn();
    let script =
        format!("export const meta = {{name:'w',description:'w'}}\nawait agent('{}')", Task::named("a").message());
    let workflow = Step::Call { id: "workflow", tool: "Workflow", arguments: json!({ "script": script }) };
    lab.prompt("+workflow go", [workflow, Step::Say("Waiting."), Step::Say("End.")]);
    assert_halted_in_time(&lab);
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn claude_code_halts_a_runaway_in_a_forked_skill() {
    let lab = stubborn();
    let skill = format!("---\nname: forky\ndescription: d\ncontext: fork\n---\n{}", Task::named("a").message());
    lab.user.write(".claude/skills/forky/SKILL.md", skill);
    lab.prompt(
        "Run the forky skill.",
        [Step::Call { id: "skill", tool: "Skill", arguments: json!({ "skill": "forky" }) }, Step::Say("End.")],
    );
    assert_halted_in_time(&lab);
}

#[test]
#[ignore = "needs the real client: run scripts/test-clients"]
fn claude_code_shows_the_status_line_while_a_subagent_works() {
    let lab = limited::<ClaudeCode>();
    lab.install(ClaudeCode::NAME, &["--statusline"]);
    lab.model.script("a", calls::<ClaudeCode>("a", 3).into_iter().chain([Step::Say(REPORT).when(Moment::Released)]));
    let mut terminal = lab.terminal(
        "claude '+agents go' --permission-mode manual --allowedTools Bash",
        [Task::named("a").into(), Step::Say("Waiting.")],
    );
    terminal.wait_for("subagents:").wait_for("limit");
    lab.model.release();
    terminal.finish();
}

//! The model's questions and the user's replies.

use subwarden_language::consent::{Offer, Question, Reply};

#[test]
fn only_a_question_that_proposes_subagents_makes_an_offer() {
    for (message, offer) in [
        ("The repo is large. Shall I use three subagents?", Some(Some(3))),
        ("Do you want me to split this across subagents?", Some(None)),
        ("I could start 4 parallel agents for this. Should I go ahead?", Some(Some(4))),
        ("May I use a subagent to search the logs?", Some(Some(1))),
        ("要不要用两个子代理并行处理？", Some(Some(2))),
        ("¿Quieres que use subagentes?", Some(None)),
        ("Shall I delete the old subagent definitions?", None),
        ("Shall I go on without subagents?", None),
        ("The subagents are done. Shall I commit the result?", None),
        ("I used two subagents. Shall I push?", None),
    ] {
        assert_eq!(Question::ending(message).unwrap().offer.map(|offer| offer.children), offer, "{message}");
        assert!(offer.is_none() || Question::may_offer(message), "{message}");
    }
    assert_eq!(Question::ending("I used two subagents, and all tests pass."), None);
}

#[test]
fn a_menu_keeps_the_options_that_propose_subagents() {
    let two = Offer { children: Some(2) };
    for (message, options) in [
        (
            "**1. Subagent-Driven** - a fresh subagent per task\n\n**2. Inline** - here\n\nWhich approach?",
            vec![(1, Offer { children: None })],
        ),
        ("How shall I go on?\nA) By myself, without subagents\nB) With two subagents", vec![(2, two)]),
        ("Which database?\n1. Postgres\n2. SQLite", vec![]),
    ] {
        let question = Question::ending(message).unwrap();
        let proposed = question.options.iter().filter_map(|&(label, offer)| Some((label, offer?)));
        assert_eq!((question.offer, proposed.collect()), (None, options), "{message}");
    }
}

#[test]
fn short_replies_are_read_in_any_language() {
    for (replies, expected) in [
        (
            &["yes", "Yes, please.", "ok go ahead", "sure!", "好的", "sí", "oui", "ja", "да", "はい", "네", "sim"][..],
            Reply::Yes,
        ),
        (&["continue", "please continue", "ok, keep going", "继续", "продолжай", "続けて", "계속"], Reply::Continue),
        (&["no", "No, thanks", "yes, but do it yourself", "нет", "nein"], Reply::No),
        (&["2", "option 2", "B", "the second", "2, please"], Reply::Choice(2)),
        (&["fix the typo", "now add a test", "what time is it?"], Reply::NewTask),
        (&["Postgres", "a bigger one", "2 files are missing"], Reply::Other),
    ] {
        replies.iter().for_each(|reply| assert_eq!(Reply::of(reply), expected, "{reply}"));
    }
}

#[test]
fn an_answer_is_told_from_a_new_task() {
    let topics = Question::ending("Which database should the importer write to?").unwrap().topics;
    for (reply, answers) in [
        ("Postgres", true),
        ("write to the staging database", true),
        ("fix the typo in the README", false),
        ("unrelated: is the database up?", false),
    ] {
        assert_eq!(Reply::answers(reply, &topics), answers, "{reply}");
    }
}

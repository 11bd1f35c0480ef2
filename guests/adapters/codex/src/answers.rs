//! Reads the user's answers from the result of `request_user_input`.

use std::collections::BTreeMap;

use serde::Deserialize;
use subwarden_sdk::v0_2::Answer;
use subwarden_sdk::v0_2::questions::Question;

use crate::payload::Payload;

#[derive(Deserialize)]
struct Request {
    questions: Vec<Question>,
}

#[derive(Deserialize)]
struct Response {
    /// By the id of the question.
    answers: BTreeMap<String, Given>,
}

#[derive(Deserialize)]
struct Given {
    answers: Vec<String>,
}

pub fn read(payload: &Payload) -> Option<Vec<Answer>> {
    payload.tool_name.text().filter(|tool| tool == "request_user_input")?;
    let Request { questions } = payload.tool_input.get()?;
    let Response { answers } =
        serde_json::from_str(payload.tool_response.text().as_deref().or(payload.tool_response.json())?).ok()?;
    let answer = |question: Question| Some(question.answered(answers.get(&question.id)?.answers.first()?));
    Some(questions.into_iter().filter_map(answer).collect())
}

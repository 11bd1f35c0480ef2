//! Reads the user's answers from the result of `AskUserQuestion`.

use std::collections::BTreeMap;

use serde::Deserialize;
use subwarden_sdk::v0_2::Answer;
use subwarden_sdk::v0_2::questions::Question;

#[derive(Deserialize)]
pub struct Response {
    questions: Vec<Question>,
    /// The label that the user chose, or what they typed, by the text of the question.
    answers: BTreeMap<String, String>,
}

pub fn read(response: Option<Response>) -> Vec<Answer> {
    let Some(Response { questions, answers }) = response else { return Vec::new() };
    questions.iter().filter_map(|question| Some(question.answered(answers.get(&question.question)?))).collect()
}

//! A question with options, in the shape that several clients' question tools share.

use serde::Deserialize;

use super::Answer;

#[derive(Deserialize)]
pub struct Question {
    #[serde(default)]
    pub id: String,
    pub question: String,
    #[serde(default)]
    options: Vec<Choice>,
}

#[derive(Deserialize)]
struct Choice {
    label: String,
    #[serde(default)]
    description: String,
}

impl Question {
    /// `given` is the label of the option that the user chose, or what they typed.
    pub fn answered(&self, given: &str) -> Answer {
        let chosen = self.options.iter().find(|option| option.label == given);
        let reply = chosen.map_or_else(|| given.into(), |option| format!("{given}. {}", option.description));
        Answer { question: self.question.clone(), reply }
    }
}

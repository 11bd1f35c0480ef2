//! Removes the bodies of here-documents from a script before it is parsed. A body is often a whole source file,
//! which would exceed the parser's limits.

use super::bounds::MAX_PARSED_BYTES;

/// How many here-documents are handled in one script. Each costs a search for its end.
const MAX_HEREDOCS: usize = 64;

/// The prefix of the placeholder line that replaces a body.
const PLACEHOLDER: &str = "lifted-heredoc-";

#[derive(Default)]
pub struct Heredocs(Vec<Body>);

struct Body {
    text: String,
    /// The parser has confirmed that this body belongs to a real here-document.
    is_confirmed: bool,
}

impl Heredocs {
    /// Returns the script with each body replaced by a placeholder that holds its index.
    pub fn extract(&mut self, script: &str) -> String {
        let mut skeleton = String::new();
        let mut lines = script.lines();
        let mut searches = 0;
        while let Some(line) = lines.next().filter(|_| skeleton.len() <= MAX_PARSED_BYTES) {
            skeleton.extend([line, "\n"]);
            for delimiter in delimiters(line).take(MAX_HEREDOCS - searches) {
                searches += 1;
                let Some(length) = lines.clone().position(|line| line.trim_start_matches('\t') == delimiter) else {
                    break;
                };
                skeleton += &format!("{PLACEHOLDER}{}\n{delimiter}\n", self.0.len());
                let text = lines.by_ref().take(length).flat_map(|line| [line, "\n"]).collect();
                self.0.push(Body { text, is_confirmed: false });
                lines.next();
            }
        }
        skeleton
    }

    /// Returns the body that a placeholder stands for. It loops because a nested script's bodies are replaced twice.
    pub fn body_of<'a>(&'a mut self, mut content: &'a str) -> &'a str {
        let mut earlier = self.0.as_mut_slice();
        while let Some(at) = content.trim().strip_prefix(PLACEHOLDER).and_then(|at| at.parse::<usize>().ok()) {
            let Some((before, [body, ..])) = earlier.split_at_mut_checked(at) else { break };
            body.is_confirmed = true;
            (content, earlier) = (&body.text, before);
        }
        content
    }

    /// Bodies are found without parsing, so commands that follow a quoted `<<` can be mistaken for one.
    pub fn may_hide_commands(&self) -> bool {
        self.0.iter().any(|body| !body.is_confirmed)
    }
}

fn delimiters(line: &str) -> impl Iterator<Item = &str> {
    line.split("<<").skip(1).filter_map(|rest| {
        let name = rest.trim_start_matches('-').trim_start().trim_start_matches(['\'', '"', '\\']);
        name.split(|c: char| !c.is_alphanumeric() && !"_-.".contains(c)).next().filter(|name| !name.is_empty())
    })
}

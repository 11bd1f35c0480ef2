//! The pages of the manual, by their paths from the repository's root.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TextMergeStream};

use super::{files_in, fixture};

pub fn pages() -> Vec<String> {
    let docs =
        files_in(&fixture("../docs")).into_iter().map(|file| format!("docs/{}", file.file_name().unwrap().display()));
    let top = ["README.md", "CONTRIBUTING.md", "SECURITY.md"].map(String::from);
    top.into_iter().chain(docs.filter(|name| name.ends_with(".md"))).collect()
}

pub fn page(name: &str) -> String {
    std::fs::read_to_string(fixture("..").join(name)).unwrap()
}

/// The text of each fenced block in a language.
pub fn blocks(name: &str, language: &str) -> Vec<String> {
    let text = page(name);
    let events: Vec<_> = TextMergeStream::new(Parser::new(&text)).collect();
    let block = |pair: &[Event]| match pair {
        [Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(its))), Event::Text(code)] if **its == *language => {
            Some(code.to_string())
        }
        _ => None,
    };
    events.windows(2).filter_map(block).collect()
}

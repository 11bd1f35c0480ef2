//! Reduces Markdown to the passages that a reader would take as prose.

use std::ops::Range;

use pulldown_cmark::{Event, Tag, TagEnd};

use crate::markdown;

/// Stands for text that must not be read as a rule, such as code.
const MASK: &str = " _ ";

/// HTML elements that contain examples, code or deleted text, and so state no rules.
const IGNORED_ELEMENTS: [&str; 8] = ["code", "del", "example", "examples", "pre", "s", "script", "style"];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    #[default]
    Paragraph,
    Heading(usize),
    /// Part of a list item, this many lists deep.
    Item(usize),
    ColumnTitle(usize),
    Cell(usize),
    /// The `description` in the front matter.
    Description,
}

/// A run of prose without its markup.
#[derive(Debug, Default)]
pub struct Passage {
    pub kind: Kind,
    pub in_block_quote: bool,
    /// It is an item of a numbered list.
    pub is_numbered: bool,
    pub text: String,
    /// The parts of `text` that are code, bold or a link.
    pub emphasised: Vec<Range<usize>>,
    /// Where each piece of `text` starts, and where in the source it came from.
    pieces: Vec<(usize, Range<usize>)>,
}

impl Passage {
    /// The source offset of an offset in `text`. Inside an entity or a mask it is approximate.
    pub fn source_offset(&self, offset: usize) -> usize {
        let (start, source) = &self.pieces[self.pieces.partition_point(|(start, _)| *start <= offset) - 1];
        (source.start + offset - start).min(source.end)
    }

    fn push(&mut self, text: &str, source: Range<usize>) {
        self.pieces.push((self.text.len(), source));
        self.text.push_str(text);
    }
}

pub fn passages(source: &str) -> Vec<Passage> {
    let mut reader = Reader { done: description(source).into_iter().collect(), ..Reader::default() };
    for (event, span) in markdown::events(source) {
        reader.read(event, span);
    }
    reader.finish_passage();
    reader.done
}

/// Returns the front matter's `description`, which is the field that clients show to the model.
fn description(source: &str) -> Option<Passage> {
    const KEY: &str = "description:";
    let matter = &source[..markdown::front_matter(source)?.end];
    let mut lines = markdown::lines(matter).skip_while(|(_, line)| !line.starts_with(KEY));
    let (offset, first) = lines.next()?;
    let continued = lines.take_while(|(_, line)| line.starts_with(char::is_whitespace));
    let mut passage = Passage { kind: Kind::Description, ..Passage::default() };
    for (offset, line) in std::iter::once((offset + KEY.len(), &first[KEY.len()..])).chain(continued) {
        let value = line.trim_start_matches([' ', '"', '\'', '>', '|', '-', '+']);
        let start = offset + line.len() - value.len();
        let value = value.trim_end().trim_end_matches(['"', '\'']);
        passage.push(value, start..start + value.len());
        passage.text.push(' ');
    }
    Some(passage)
}

#[derive(Default)]
struct Reader {
    done: Vec<Passage>,
    current: Passage,
    /// Set inside a heading or a table cell.
    leaf: Option<Kind>,
    /// For each open list, whether it is numbered.
    lists: Vec<bool>,
    quote_depth: usize,
    column: usize,
    emphasis_start: usize,
    in_table_head: bool,
    /// The number of open code blocks, strikethroughs and images, whose text is ignored.
    ignored_depth: usize,
    /// The text that closes the current HTML comment or ignored element.
    ignore_until: Option<String>,
}

impl Reader {
    fn read(&mut self, event: Event, span: Range<usize>) {
        match event {
            Event::Start(Tag::Strikethrough | Tag::Image { .. }) => self.ignored_depth += 1,
            Event::End(TagEnd::Strikethrough | TagEnd::Image) => self.ignored_depth -= 1,
            Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis) => {}
            Event::Start(Tag::Strong | Tag::Link { .. }) => self.emphasis_start = self.current.text.len(),
            Event::End(TagEnd::Strong | TagEnd::Link) => self.end_emphasis(),
            Event::Start(tag) => self.open(&tag),
            Event::End(tag) => self.close(tag),
            Event::Text(text) => self.push_text(&text, span),
            Event::Code(code) if is_name(&code) => {
                self.emphasis_start = self.current.text.len();
                self.push_text(&code, span.start + 1..span.end);
                self.end_emphasis();
            }
            Event::Code(_) => self.push_text(MASK, span),
            Event::SoftBreak | Event::HardBreak if self.is_after_title() => self.finish_passage(),
            Event::SoftBreak | Event::HardBreak => self.push_text("\n", span),
            Event::Html(html) | Event::InlineHtml(html) => self.read_html(&html, span.start),
            _ => {}
        }
    }

    /// A line that is all bold, or a tag such as `<agent_rules>`, is a title, though Markdown joins it to the next line.
    fn is_after_title(&self) -> bool {
        let Passage { text, emphasised, .. } = &self.current;
        text.ends_with('>') || emphasised.last() == Some(&(0..text.len())) && text.contains(' ')
    }

    fn end_emphasis(&mut self) {
        self.current.emphasised.push(self.emphasis_start..self.current.text.len());
    }

    fn open(&mut self, tag: &Tag) {
        self.finish_passage();
        match tag {
            Tag::Heading { level, .. } => {
                // An element that was never closed must not hide the rest of the file.
                self.ignore_until = None;
                self.leaf = Some(Kind::Heading(*level as usize));
            }
            Tag::List(first_number) => self.lists.push(first_number.is_some()),
            Tag::BlockQuote(_) => self.quote_depth += 1,
            Tag::CodeBlock(_) => self.ignored_depth += 1,
            Tag::TableHead | Tag::TableRow => (self.column, self.in_table_head) = (0, *tag == Tag::TableHead),
            Tag::TableCell if self.in_table_head => self.leaf = Some(Kind::ColumnTitle(self.column)),
            Tag::TableCell => self.leaf = Some(Kind::Cell(self.column)),
            _ => {}
        }
    }

    fn close(&mut self, tag: TagEnd) {
        self.finish_passage();
        self.leaf = None;
        match tag {
            TagEnd::List(_) => drop(self.lists.pop()),
            TagEnd::BlockQuote(_) => self.quote_depth -= 1,
            TagEnd::CodeBlock => self.ignored_depth -= 1,
            TagEnd::TableCell => self.column += 1,
            _ => {}
        }
    }

    /// Rules are often wrapped in made-up elements such as `<important>`, which hide them from
    /// the Markdown parser but not from a model.
    fn read_html(&mut self, html: &str, offset: usize) {
        let mut at = 0;
        while at < html.len() {
            let rest = &html[at..];
            if let Some(closer) = &self.ignore_until {
                let Some(found) = rest.find(closer.as_str()) else { return };
                at += found + closer.len();
                self.ignore_until = None;
            } else if rest.starts_with("<!--") {
                self.ignore_until = Some("-->".into());
            } else if let Some(tag) = rest.strip_prefix('<') {
                let length = tag.find('>').map_or(rest.len(), |end| end + 2);
                let name = tag.split([' ', '>']).next().unwrap_or_default();
                if IGNORED_ELEMENTS.contains(&name) {
                    self.ignore_until = Some(format!("</{name}>"));
                }
                at += length;
            } else {
                let text = rest.split('<').next().unwrap_or(rest);
                if at == 0 && text.trim_start().starts_with(['-', '*']) {
                    self.finish_passage();
                }
                self.push_text(text, offset + at..offset + at + text.len());
                at += text.len();
            }
        }
    }

    fn push_text(&mut self, text: &str, source: Range<usize>) {
        if self.ignored_depth == 0 && self.ignore_until.is_none() {
            self.current.push(text, source);
        }
    }

    fn finish_passage(&mut self) {
        let passage = std::mem::take(&mut self.current);
        if !passage.text.trim().is_empty() {
            let flow = if self.lists.is_empty() { Kind::Paragraph } else { Kind::Item(self.lists.len()) };
            self.done.push(Passage {
                kind: self.leaf.unwrap_or(flow),
                in_block_quote: self.quote_depth > 0,
                is_numbered: self.lists.last() == Some(&true),
                ..passage
            });
        }
    }
}

/// Code such as `spawn_agent`, `code-reviewer` or `+agents` is a word of its sentence; longer code is an example.
fn is_name(code: &str) -> bool {
    code.starts_with("subagentMode") || !code.contains([' ', '/', '.', '(']) && !code.starts_with('-')
}

//! Walks a parsed script in the order in which it would run.

use rable::{Node, NodeKind};

use super::words::{self, Word, runs_command};
use super::{Input, Shell, bounds};
use crate::activity::WriteKind;
use crate::region::MAX_PATH_BYTES;

/// How deeply `bash -c` may nest. Agents go only one or two levels deep.
const MAX_SCRIPT_DEPTH: usize = 4;

/// How many nodes and words are visited. It is limited because loops are unrolled, and nested loops multiply.
const MAX_STEPS: usize = 4096;

/// Bytes that take about as long to copy as a node takes to visit.
const BYTES_PER_STEP: usize = 8 << 10;

/// How many variables are remembered. It is limited because every subshell copies them.
const MAX_VARIABLES: usize = 32;

impl Shell<'_> {
    pub(super) fn script(&mut self, text: &str) {
        let skeleton = self.heredocs.extract(text);
        self.parsed_bytes += skeleton.len();
        let fits = self.depth < MAX_SCRIPT_DEPTH && self.parsed_bytes <= bounds::MAX_PARSED_BYTES;
        match (fits && bounds::is_within_limits(&skeleton)).then(|| rable::parse(&skeleton, false)) {
            Some(Ok(nodes)) => {
                self.depth += 1;
                nodes.iter().for_each(|node| self.node(node, Input::Nothing));
                self.depth -= 1;
            }
            Some(Err(_)) | None => self.activity.unknown = true,
        }
    }

    /// Counts one step, and returns false once the call's step limit is exceeded.
    pub(super) fn step(&mut self) -> bool {
        self.steps += 1;
        self.activity.unknown |= self.steps > MAX_STEPS;
        self.steps <= MAX_STEPS
    }

    fn node(&mut self, node: &Node, input: Input) {
        if !self.step() {
            return;
        }
        match &node.kind {
            NodeKind::Command { assignments, words, redirects } => self.command(assignments, words, redirects, input),
            NodeKind::Pipeline { commands, .. } => {
                for (at, command) in commands.iter().enumerate() {
                    self.in_subshell(|shell| shell.node(command, if at == 0 { input } else { Input::Stream }));
                }
            }
            NodeKind::List { items } => items.iter().for_each(|item| self.node(&item.command, input)),
            NodeKind::If { condition, then_body, else_body, redirects } => {
                self.block([condition, then_body].into_iter().chain(else_body).map(|node| &**node), redirects, input);
            }
            NodeKind::While { condition, body, redirects } | NodeKind::Until { condition, body, redirects } => {
                self.block([&**condition, body], redirects, input);
            }
            NodeKind::For { var, words, body, redirects } => {
                self.redirect(redirects, WriteKind::Content);
                for value in words.as_ref().map_or_else(|| vec![Word::unknown()], |words| self.words(words)) {
                    self.assign(var, value);
                    self.node(body, input);
                }
            }
            NodeKind::Case { word, patterns, redirects } => {
                self.words(std::slice::from_ref(word));
                for pattern in patterns {
                    self.words(&pattern.patterns);
                }
                self.block(patterns.iter().filter_map(|pattern| pattern.body.as_ref()), redirects, input);
            }
            NodeKind::Subshell { body, redirects } => {
                self.redirect(redirects, WriteKind::Content);
                self.in_subshell(|shell| shell.node(body, input));
            }
            NodeKind::BraceGroup { body, redirects } | NodeKind::ConditionalExpr { body, redirects } => {
                self.block([&**body], redirects, input);
            }
            NodeKind::ForArith { init, cond, incr, body, redirects } => {
                self.activity.unknown |= [init, cond, incr].into_iter().any(|sum| runs_command(sum));
                self.block([&**body], redirects, input);
            }
            NodeKind::ArithmeticCommand { raw_content, redirects, .. } => {
                self.activity.unknown |= runs_command(raw_content);
                self.block([], redirects, input);
            }
            NodeKind::BinaryTest { left, right, .. }
            | NodeKind::CondAnd { left, right }
            | NodeKind::CondOr { left, right } => {
                self.block([&**left, right], &[], input);
            }
            NodeKind::UnaryTest { operand: inner, .. }
            | NodeKind::CondNot { operand: inner }
            | NodeKind::CondParen { inner } => {
                self.node(inner, input);
            }
            NodeKind::CondTerm { value, .. } => self.activity.unknown |= words::expand(value, &[]).substitutes,
            NodeKind::Negation { pipeline } | NodeKind::Time { pipeline, .. } => self.node(pipeline, input),
            NodeKind::Empty | NodeKind::Comment { .. } => {}
            _ => self.activity.unknown = true,
        }
    }

    fn block<'n>(&mut self, nodes: impl IntoIterator<Item = &'n Node>, redirects: &[Node], input: Input) {
        self.redirect(redirects, WriteKind::Content);
        nodes.into_iter().for_each(|node| self.node(node, input));
    }

    fn command(&mut self, assignments: &[Node], words: &[Node], redirects: &[Node], input: Input) {
        let (assignments, words) = (self.words(assignments), self.words(words));
        if words.is_empty() {
            self.assign_all(&assignments);
        }
        let text = self.text_input(redirects);
        let from_file = redirects.iter().any(|node| matches!(&node.kind, NodeKind::Redirect { op, .. } if op == "<"));
        let input = text.as_deref().map_or(if from_file { Input::Stream } else { input }, Input::Text);
        self.redirect(redirects, if prints_nothing(&words, input) { WriteKind::Empty } else { WriteKind::Content });
        self.program(&words, input);
    }

    fn words(&mut self, nodes: &[Node]) -> Vec<Word> {
        let mut all = Vec::new();
        for node in nodes {
            let (true, NodeKind::Word { value, parts, .. }) = (self.step(), &node.kind) else {
                all.push(Word::unknown());
                break;
            };
            let expansion = words::expand(value, &self.scope.variables);
            let mut followed = false;
            for part in parts {
                if let NodeKind::CommandSubstitution { command, .. } | NodeKind::ProcessSubstitution { command, .. } =
                    &part.kind
                {
                    followed = true;
                    self.in_subshell(|shell| shell.node(command, Input::Nothing));
                }
            }
            // The parser leaves some substitutions as text.
            self.activity.unknown |= expansion.substitutes && (!followed || parts.iter().any(may_hide_command));
            self.activity.unknown |= expansion.overruns;
            all.extend(expansion.words);
        }
        all
    }

    pub(super) fn assign_all(&mut self, assignments: &[Word]) {
        for word in assignments {
            if let Some((name, value)) = word.text.split_once('=') {
                let is_partly_unknown = word.is_partly_unknown || name.ends_with('+') || value.starts_with('(');
                self.assign(name.trim_end_matches('+'), Word { text: value.into(), is_partly_unknown });
            }
        }
    }

    pub(super) fn assign(&mut self, name: &str, value: Word) {
        let variables = &mut self.scope.variables;
        variables.retain(|(known, _)| known != name);
        if variables.len() < MAX_VARIABLES && name.len() + value.text.len() <= MAX_PATH_BYTES {
            variables.push((name.into(), value));
        }
    }

    /// The here-document or here-string among a command's redirections.
    fn text_input(&mut self, redirects: &[Node]) -> Option<String> {
        redirects.iter().rev().find_map(|node| match &node.kind {
            NodeKind::HereDoc { content, .. } => Some(self.heredocs.body_of(content).to_owned()),
            NodeKind::Redirect { op, target, .. } if op == "<<<" => {
                let word = self.words(std::slice::from_ref(target)).pop()?;
                Some(if word.is_partly_unknown { "$unknown".into() } else { word.text })
            }
            _ => None,
        })
    }

    fn redirect(&mut self, redirects: &[Node], kind: WriteKind) {
        for node in redirects {
            if let NodeKind::HereDoc { content, quoted, .. } = &node.kind
                && self.step()
            {
                let body = self.heredocs.body_of(content);
                self.activity.unknown |= !quoted && runs_command(body);
                // A body is read and copied at each pass of a loop, so it counts as work.
                self.steps += body.len() / BYTES_PER_STEP;
            }
            let NodeKind::Redirect { op, target, .. } = &node.kind else { continue };
            let NodeKind::Word { value: raw, .. } = &target.kind else { continue };
            // The parser takes any token for a target, even the end of the command.
            self.activity.unknown |= raw.chars().all(|c| "\n;&|()<>".contains(c));
            for target in self.words(std::slice::from_ref(target)) {
                // A process substitution, or PowerShell's `$null`.
                let is_stream = ["<(", ">(", "$null"].iter().any(|start| raw.starts_with(start));
                match op.as_str() {
                    _ if is_stream => {}
                    "<" => self.read(&target, false),
                    ">&" if target.text.bytes().all(|byte| byte.is_ascii_digit()) => {}
                    ">" | ">>" | ">|" | "&>" | "&>>" | ">&" | "<>" => self.write(&target, false, kind),
                    _ => {}
                }
            }
        }
    }
}

/// Returns whether a part of a word that the parser left as text could run a command.
fn may_hide_command(part: &Node) -> bool {
    match &part.kind {
        NodeKind::WordLiteral { value: text }
        | NodeKind::BraceExpansion { content: text }
        | NodeKind::LocaleString { content: text, .. }
        | NodeKind::ParamLength { param: text } => runs_command(text),
        NodeKind::ParamExpansion { param, arg, .. } | NodeKind::ParamIndirect { param, arg, .. } => {
            runs_command(param) || arg.as_deref().is_some_and(runs_command)
        }
        NodeKind::ArithmeticExpansion { expression } => expression.is_none(),
        _ => false,
    }
}

fn prints_nothing(words: &[Word], input: Input) -> bool {
    let Some((program, arguments)) = words.split_first() else { return true };
    let is_blank = |word: &Word| word.known().is_some_and(|text| matches!(text.trim(), "" | "-n" | "-e" | "\\n"));
    match program.text.as_str() {
        ":" | "true" => true,
        "echo" | "printf" => arguments.iter().all(is_blank),
        "cat" if arguments.is_empty() => matches!(input, Input::Text(text) if text.trim().is_empty()),
        "cat" => arguments.iter().all(|word| word.is("/dev/null")),
        _ => false,
    }
}

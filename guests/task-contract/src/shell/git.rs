//! Classifies Git commands, which range from read-only queries to rewrites of the whole working tree.

use super::arguments::{Arguments, is_listed, skip_options};
use super::words::Word;
use super::{Input, Shell};
use crate::activity::WriteKind::Content;
use crate::paths::{ROOT, has_extension, is_absolute};
use crate::region::Region;

const READ_ONLY: &str = "status log diff rev-parse rev-list describe shortlog reflog merge-base cat-file show-ref ls-tree \
    check-ignore diff-tree name-rev for-each-ref version";

/// These subcommands change the repository, or files that the command line does not name.
const CHANGING: &str = "add commit merge rebase pull push fetch cherry-pick revert am init clone switch gc";

impl Shell<'_> {
    pub(super) fn git(&mut self, words: &[Word], input: Input) {
        let rest = skip_options(words, "-C -c");
        for pair in words[..words.len() - rest.len()].windows(2).filter(|pair| pair[0].is("-C")) {
            self.change_folder(&pair[1]);
        }
        let Some((subcommand, rest)) = rest.split_first() else { return };
        let arguments = Arguments::parse(rest, "-e -m -b -B -L -A -C --source --output");
        let operands = arguments.operands.as_slice();
        let after_divider = arguments.divider.map(|at| &operands[at..]);
        let first = operands.first().map_or("", |word| &word.text);
        if let Some(file) = arguments.value("--output") {
            self.write(file, false, Content);
        }
        match subcommand.text.as_str() {
            "grep" => self.search_in(after_divider.unwrap_or(arguments.after_script("-e")), true),
            "ls-files" => self.search_in(operands, true),
            "blame" => operands.last().into_iter().for_each(|file| self.read(file, false)),
            "show" => match first.split_once(':').filter(|_| !operands[0].is_partly_unknown) {
                Some((_, file)) => self.read(&Word::plain(file), false),
                None => self.activity.inspects = true,
            },
            name if is_listed(READ_ONLY, name) => self.activity.inspects = true,
            "branch" | "tag" | "remote" | "config" | "worktree" | "submodule" => {
                let lists =
                    is_listed("list show get get-url status", first) || arguments.has("-l --list --get --contains");
                let asks_one_key = subcommand.is("config") && operands.len() == 1 && !arguments.has("--unset");
                self.activity.inspects |= lists || asks_one_key || operands.is_empty();
                self.activity.writes_unnamed |= !(lists || asks_one_key || operands.is_empty());
            }
            "stash" if is_listed("list show", first) => self.activity.inspects = true,
            "stash" if is_listed("pop apply drop clear", first) => self.activity.writes_unnamed = true,
            "stash" => self.rewrite(after_divider.unwrap_or_default()),
            "reset" if arguments.has("--hard") => self.rewrite(&[]),
            "restore" if !arguments.has("--staged -S") || arguments.has("--worktree -W") => {
                self.write_all(Arguments::parse(rest, "-s --source").operands.as_slice(), true, Content);
            }
            "checkout" => {
                // Without `--`, a branch and a path look alike.
                let is_path = |word: &&Word| word.is(ROOT) || word.text.ends_with('/') || has_extension(&word.text);
                let guessed: Vec<_> = operands.iter().filter(is_path).cloned().collect();
                let paths = after_divider.unwrap_or(&guessed);
                self.activity.writes_unnamed |= paths.is_empty();
                self.write_all(paths, true, Content);
            }
            "clean" if arguments.has("-n --dry-run") => self.activity.inspects = true,
            "clean" if operands.is_empty() => self.write(&Word::plain(ROOT), true, Content),
            "clean" | "rm" if !arguments.has("--cached") => self.write_all(operands, true, Content),
            "mv" => self.transfer(&arguments, true),
            "apply" if arguments.has("--check --stat --numstat") => self.activity.inspects = true,
            "apply" => self.apply_diff(input),
            name if is_listed(CHANGING, name) || is_listed("reset restore rm", name) => {
                self.activity.writes_unnamed = true
            }
            _ => self.activity.unknown = true,
        }
    }

    /// No path means the whole working tree, wherever the command is run.
    fn rewrite(&mut self, paths: &[Word]) {
        if paths.is_empty() {
            let folder = self.locate(&Word::plain(ROOT));
            let outside = folder.filter(|folder| is_absolute(folder));
            self.activity.write(Region::tree(outside.unwrap_or_else(|| ROOT.into())), Content);
        }
        self.write_all(paths, true, Content);
    }
}

//! Programs that change the files that they are given.

use subwarden_sdk::patch;

use super::arguments::{Arguments, is_listed};
use super::words::Word;
use super::{Input, Shell};
use crate::activity::WriteKind::{self, Content, Empty, Folder};
use crate::paths::{file_name, has_extension};

impl Shell<'_> {
    /// Returns false if the program is not a known writer, or is not asked to write.
    pub(super) fn writer(&mut self, name: &str, words: &[Word], input: Input) -> bool {
        let parse = |valued| Arguments::parse(words, valued);
        let in_place = || words.iter().any(asks_in_place);
        match name {
            "tee" => {
                let is_blank = matches!(input, Input::Text(text) if text.trim().is_empty());
                self.write_all(&parse("").operands, false, if is_blank { Empty } else { Content });
            }
            "touch" => self.write_all(&parse("-d -t -r").operands, false, Empty),
            "truncate" => self.write_all(&parse("-s --size").operands, false, Empty),
            "mkdir" | "rmdir" => self.write_all(&parse("-m").operands, false, Folder),
            "rm" | "unlink" | "shred" => {
                let arguments = parse("");
                self.write_all(&arguments.operands, arguments.has("-r -R --recursive"), Content);
            }
            "chmod" | "chown" => {
                // A mode such as `-x` looks like an option.
                let files: Vec<_> =
                    words.iter().filter(|word| !is_listed("-R -v -f", &word.text)).skip(1).cloned().collect();
                self.write_all(&files, words.iter().any(|word| word.is("-R")), Empty);
            }
            "mv" => self.transfer(&parse("-t --target-directory"), true),
            "cp" | "ln" | "install" => self.transfer(&parse("-t -m --target-directory"), false),
            "dd" => {
                for word in words {
                    let part = |text: &str| Word { text: text.into(), is_partly_unknown: word.is_partly_unknown };
                    match word.text.split_once('=') {
                        Some(("of", file)) => self.write(&part(file), false, Content),
                        Some(("if", file)) => self.read(&part(file), false),
                        _ => {}
                    }
                }
            }
            "sed" | "perl" | "yq" if in_place() => {
                // BSD's `-i ''` has an empty suffix, and GNU's `-i.bak` is no run of options.
                let kept = words.iter().filter(|word| !word.is("")).map(|word| match word.text.split_once('.') {
                    Some((options, _)) if asks_in_place(word) => Word::plain(options),
                    _ => word.clone(),
                });
                let arguments = Arguments::parse(&kept.collect::<Vec<_>>(), "-e -f --expression --file");
                self.write_all(arguments.after_script("-e -f --expression --file"), false, Content);
            }
            "awk" | "gawk" if words.iter().any(|word| word.is("inplace")) => {
                self.write_all(parse("-F -v -f -i").after_script("-f"), false, Content);
            }
            "apply_patch" | "applypatch" => {
                let text =
                    if let Input::Text(text) = input { text } else { words.first().map_or("", |word| &word.text) };
                let changes = patch::changes(text);
                self.activity.writes_unnamed |= changes.is_empty();
                changes.iter().for_each(|change| self.write(&Word::plain(&change.path), false, WriteKind::of(change)));
            }
            "patch" => {
                let arguments = parse("-p -i -d -F");
                match arguments.operands.first() {
                    _ if arguments.has("--dry-run") => self.activity.inspects = true,
                    _ if arguments.has("-d") => self.activity.writes_unnamed = true,
                    Some(file) => self.write(file, false, Content),
                    None => self.apply_diff(input),
                }
            }
            "curl" | "wget" => {
                // Their effect on the remote side is unknown.
                self.activity.unknown = true;
                let names = if name == "curl" { "-o --output" } else { "-O --output-document" };
                parse(names)
                    .value(names)
                    .filter(|file| !file.is("-"))
                    .into_iter()
                    .for_each(|file| self.write(file, false, Content));
            }
            "set-content" | "add-content" | "out-file" | "remove-item" | "new-item" | "move-item" | "copy-item"
            | "rsync" => self.activity.writes_unnamed = true,
            _ => return false,
        }
        true
    }

    pub(super) fn write_all(&mut self, files: &[Word], deep: bool, kind: WriteKind) {
        files.iter().for_each(|file| self.write(file, deep, kind));
    }

    /// Records the writes of a copy or a move.
    pub(super) fn transfer(&mut self, arguments: &Arguments, moves: bool) {
        let folder = arguments.value("-t --target-directory");
        let Some((destination, sources)) =
            folder.map(|folder| (folder, &arguments.operands[..])).or(arguments.operands.split_last())
        else {
            return;
        };
        let deep = moves || arguments.has("-r -R -a --recursive");
        for source in sources {
            let into_folder = folder.is_some()
                || sources.len() > 1
                || destination.text.ends_with(['/', '.'])
                || (has_extension(&source.text)
                    && !has_extension(&destination.text)
                    && !file_name(&destination.text).starts_with('.'));
            let inside = Word {
                text: format!("{}/{}", destination.text, file_name(&source.text)),
                is_partly_unknown: destination.is_partly_unknown || source.is_partly_unknown,
            };
            self.write(
                if into_folder { &inside } else { destination },
                deep,
                if source.is("/dev/null") { Empty } else { Content },
            );
            if moves {
                self.write(source, true, Content);
            }
        }
    }

    /// Records the files that a unified diff changes, if the diff is part of the command.
    pub(super) fn apply_diff(&mut self, input: Input) {
        let diff = if let Input::Text(text) = input { text } else { "" };
        let mut named = false;
        for (old, new) in diff.lines().zip(diff.lines().skip(1)) {
            for header in old.strip_prefix("--- ").zip(new.strip_prefix("+++ ")).into_iter().flat_map(<[&str; 2]>::from)
            {
                let path = header.split('\t').next().unwrap_or(header).trim();
                self.write(
                    &Word::plain(path.strip_prefix("a/").or(path.strip_prefix("b/")).unwrap_or(path)),
                    false,
                    Content,
                );
                named = true;
            }
        }
        self.activity.writes_unnamed |= !named;
    }
}

/// Matches `-i`, even after options that take no value, as in `-pi` and `-Ei`.
fn asks_in_place(word: &Word) -> bool {
    let after_switches = |options: &str| {
        options.trim_start_matches(|c: char| "nprsuzElaw".contains(c) || c.is_ascii_digit()).starts_with('i')
    };
    word.text.starts_with("--in-place")
        || word.is("--inplace")
        || word.text.strip_prefix('-').is_some_and(after_switches)
}

//! Programs that read files or search folders.

use subwarden_sdk::v0_2::ToolAction;

use super::arguments::{Arguments, is_listed, skip_options};
use super::programs::with_placeholder;
use super::words::Word;
use super::{Input, Shell};
use crate::activity::WriteKind;
use crate::paths::ROOT;

const PLAIN_READERS: &str = "cat tac rev less more bat wc file stat diff cmp comm md5sum sha1sum sha256sum shasum cksum \
    strings hexdump zcat paste column fold expand type";

const GREP_VALUED: &str =
    "-e -f -m -A -B -C -d --regexp --file --max-count --include --exclude --exclude-dir --context";
const RIPGREP_VALUED: &str = "-e -f -m -A -B -C -g -t -T -r -j -M -d -E --regexp --file --max-count --glob --iglob --type \
    --type-not --replace --max-depth --context --after-context --before-context --max-columns --sort --color";

const TAR_LISTING: &str =
    "-t -f -v -z -j -J -a --list --file --verbose --gzip --bzip2 --xz --zstd --wildcards --exclude";

impl Shell<'_> {
    /// Returns false if the program is not a known reader.
    pub(super) fn reader(&mut self, name: &str, words: &[Word], input: Input) -> bool {
        let parse = |valued| Arguments::parse(words, valued);
        match name {
            _ if is_listed(PLAIN_READERS, name) => self.read_all(&parse("").operands),
            "head" | "tail" => self.read_all(&parse("-n -c --lines --bytes").operands),
            "nl" | "cut" | "od" => {
                self.read_all(&parse(if name == "od" { "-A -t -N -j" } else { "-b -d -f -c -w -s -l -v" }).operands);
            }
            "get-content" => self.read_all(parse("-TotalCount -Tail -Head -Encoding").operands.as_slice()),
            "sort" | "base64" => {
                let arguments = parse(if name == "sort" { "-k -t -o -S --output" } else { "-b -w -o --output" });
                self.read_all(&arguments.operands);
                self.write_output(&arguments);
            }
            "tar" => return self.list_tar(words),
            "unzip" if parse("").has("-l -t -p") => self.read_all(parse("").operands.get(..1).unwrap_or_default()),
            "unzip" => self.activity.writes_unnamed = true,
            "uniq" | "xxd" => {
                let operands = parse(if name == "uniq" { "-f -s -w" } else { "-c -g -l -n -o -s" }).operands;
                operands.iter().take(1).for_each(|file| self.read(file, false));
                operands.iter().skip(1).for_each(|file| self.write(file, false, WriteKind::Content));
            }
            "jq" | "yq" => {
                // `--arg` takes two values, of which the second is left among the operands.
                let named = words.iter().filter(|word| is_listed("--arg --argjson", &word.text)).count();
                self.read_all(parse("--arg --argjson -f -o").after_script("-f").get(named..).unwrap_or_default());
            }
            "sed" => {
                let arguments = parse("-e -f --expression --file");
                self.activity.unknown |= arguments.has("-f --file") || words.iter().any(sed_may_write);
                self.read_all(arguments.after_script("-e -f --expression --file"));
            }
            "awk" | "gawk" => {
                let arguments = parse("-F -v -f");
                self.activity.unknown |= arguments.has("-f") || arguments.operands.first().is_some_and(awk_may_write);
                self.read_all(arguments.after_script("-f"));
            }
            "ls" | "dir" | "get-childitem" => {
                let arguments = parse("-I");
                self.search_in(&arguments.operands, arguments.has("-R --recursive"));
            }
            "tree" | "du" => {
                let arguments = parse("-L -I -P -d -o");
                self.search_in(&arguments.operands, true);
                self.write_output(&arguments);
            }
            "grep" | "egrep" | "fgrep" => {
                let arguments = parse(GREP_VALUED);
                match arguments.after_script("-e -f --regexp --file") {
                    paths if arguments.has("-r -R --recursive") => self.search_in(paths, true),
                    files => self.read_all(files),
                }
            }
            "rg" | "ag" | "ack" => {
                let arguments = parse(RIPGREP_VALUED);
                let paths = arguments.after_script("-e -f --regexp --file --files");
                let narrowed = |glob: &Word| match ToolAction::search(None, glob.known()) {
                    ToolAction::Search(Some(folder)) => Some(Word::plain(&folder)),
                    _ => None,
                };
                let globs = arguments.values("-g --glob").filter(|glob| !glob.text.starts_with('!'));
                if !paths.is_empty() {
                    self.search_in(paths, true);
                } else if matches!(input, Input::Nothing) {
                    self.search_in(&globs.map(narrowed).collect::<Option<Vec<_>>>().unwrap_or_default(), true);
                }
            }
            // A second operand is written to.
            "json.tool" if parse("--indent").operands.len() <= 1 => self.read_all(&parse("--indent").operands),
            "fd" | "fdfind" => {
                let arguments = parse("-e -t -d -E --extension --type --max-depth --exclude");
                self.activity.unknown |= arguments.has("-x -X --exec --exec-batch");
                self.search_in(arguments.after_script(""), true);
            }
            _ => return false,
        }
        true
    }

    fn read_all(&mut self, files: &[Word]) {
        files.iter().for_each(|file| self.read(file, false));
    }

    fn write_output(&mut self, arguments: &Arguments) {
        arguments.values("-o --output").for_each(|file| self.write(file, false, WriteKind::Content));
    }

    /// Returns false unless the command only lists an archive. Some other options write or run a command even
    /// with `-t`.
    fn list_tar(&mut self, words: &[Word]) -> bool {
        let mut words = words.to_vec();
        // The first options may lack their dash.
        if let Some(first) = words.first_mut().filter(|first| !first.text.starts_with('-')) {
            first.text.insert(0, '-');
        }
        let arguments = Arguments::parse(&words, "-f --file");
        let only_lists = arguments.has("-t --list") && arguments.has_only(TAR_LISTING);
        arguments.values("-f --file").filter(|_| only_lists).for_each(|archive| self.read(archive, false));
        only_lists
    }

    /// No path means the working folder.
    pub(super) fn search_in(&mut self, paths: &[Word], deep: bool) {
        if paths.is_empty() {
            self.read(&Word::plain(ROOT), deep);
        }
        paths.iter().for_each(|path| self.read(path, deep));
    }

    pub(super) fn find(&mut self, words: &[Word], wrappers_left: usize) {
        let words = if words.first().is_some_and(|word| is_listed("-L -H -P", &word.text)) {
            skip_options(words, "")
        } else {
            words
        };
        let (roots, tests) =
            words.split_at(words.iter().take_while(|word| !word.text.starts_with(['-', '(', '!'])).count());
        let is_listing = tests.windows(2).any(|pair| pair[0].is("-maxdepth") && is_listed("0 1", &pair[1].text));
        self.search_in(roots, !is_listing);
        self.activity.writes_unnamed |=
            tests.iter().any(|word| is_listed("-delete -fprint -fprint0 -fprintf -fls", &word.text));
        for action in tests.split(|word| word.is(";") || word.is("+")) {
            if let Some(at) = action.iter().position(|word| is_listed("-exec -execdir -ok -okdir", &word.text)) {
                self.wrapped(&with_placeholder(&action[at + 1..], &Word::unknown()), Input::Stream, wrappers_left);
            }
        }
    }
}

/// A `>` or `|` before any `print` is a comparison or part of a pattern.
fn awk_may_write(script: &Word) -> bool {
    let redirects = |statement: &str| statement.split_once("print").is_some_and(|(_, rest)| rest.contains(['>', '|']));
    script.text.contains("system") || script.text.split([';', '}', '\n']).any(redirects)
}

/// The `w FILE` command, alone, after an address, or as a flag of `s`.
fn sed_may_write(script: &Word) -> bool {
    script.text.match_indices("w ").any(|(at, _)| {
        let before = script.text[..at].trim_end_matches([' ', 'g']).chars().next_back();
        before.is_none_or(|c| c.is_ascii_digit() || "/;{$\n".contains(c))
    })
}

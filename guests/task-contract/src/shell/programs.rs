//! Finds the program that a command really runs, behind wrappers such as `env` and `sudo`.

use super::arguments::{Arguments, is_listed, skip_options};
use super::words::Word;
use super::{Input, Shell};
use crate::paths::file_name;

/// Programs that do not read or write files unless they are redirected.
const NO_FILE_ACCESS: &str = ": true false echo printf pwd test [ sleep date whoami id uname hostname which whereis exit return \
    set unset shift wait break continue basename dirname realpath readlink seq expr tr printenv nproc ps df free uptime \
    hash alias umask ulimit yes clear write-output write-host select-object where-object measure-object sort-object \
    out-string test-path get-location";

/// How many wrappers one command may have. No real chain is longer, and each adds a level of recursion.
const MAX_WRAPPERS: usize = 8;

impl Shell<'_> {
    pub(super) fn program(&mut self, words: &[Word], input: Input) {
        self.wrapped(words, input, MAX_WRAPPERS);
    }

    pub(super) fn wrapped(&mut self, words: &[Word], input: Input, wrappers_left: usize) {
        let Some((first, rest)) = words.split_first() else { return };
        let (Some(path), Some(wrappers_left), true) = (first.known(), wrappers_left.checked_sub(1), self.step()) else {
            self.activity.unknown = true;
            return;
        };
        let name = file_name(path).to_ascii_lowercase();
        let name = name.trim_end_matches(".exe");
        match name {
            "cd" | "pushd" | "set-location" => {
                self.change_folder(skip_options(rest, "").first().unwrap_or(&Word::unknown()))
            }
            "source" | "." if rest.first().is_some_and(|script| script.text.ends_with("/bin/activate")) => {}
            "popd" => self.change_folder(&Word::unknown()),
            "export" | "local" | "declare" | "readonly" => self.assign_all(rest),
            "read" => rest.iter().for_each(|name| self.assign(&name.text, Word::unknown())),
            "command" if rest.first().is_some_and(|option| is_listed("-v -V", &option.text)) => {}
            "env" => self.env(rest, input, wrappers_left),
            "command" | "builtin" | "exec" | "nohup" | "time" | "nice" | "stdbuf" | "sudo" => {
                self.wrapped(skip_options(rest, if name == "sudo" { "-u -g" } else { "-n -f" }), input, wrappers_left);
            }
            "timeout" => self.wrapped(skip_options(rest, "-k -s").get(1..).unwrap_or_default(), input, wrappers_left),
            "npx" | "bunx" | "uvx" => {
                self.wrapped(skip_options(rest, "-p --package --from --with"), input, wrappers_left)
            }
            "uv" | "poetry" | "pipenv" | "pdm" | "hatch" if rest.first().is_some_and(|word| word.is("run")) => {
                self.wrapped(skip_options(&rest[1..], "--with --python --group --extra"), input, wrappers_left);
            }
            "bundle" | "pnpm" | "npm" | "yarn" if rest.first().is_some_and(|word| word.is("exec")) => {
                self.wrapped(skip_options(&rest[1..], ""), input, wrappers_left);
            }
            "python" | "python3" | "py"
                if rest.first().is_some_and(|word| word.is("-m")) && !self.is_named_check(words) =>
            {
                self.wrapped(&rest[1..], input, wrappers_left);
            }
            "xargs" => self.xargs(rest, wrappers_left),
            "find" => self.find(rest, wrappers_left),
            "eval" => self
                .nested(rest.iter().map(Word::known).collect::<Option<Vec<_>>>().map(|all| all.join(" ")).as_deref()),
            "bash" | "sh" | "zsh" | "dash" if !self.is_named_check(words) => {
                self.interpreter(rest, input, wrappers_left)
            }
            "git" => self.in_subshell(|shell| shell.git(rest, input)),
            _ if is_listed(NO_FILE_ACCESS, name) => {}
            _ if matches!(rest, [only] if only.is("--version") || only.is("--help")) => self.activity.inspects = true,
            _ if self.writer(name, rest, input) || self.reader(name, rest, input) || self.toolchain(name, rest) => {}
            // This comes last, so that listing `rm` as a check does not hide what it does.
            _ if self.is_named_check(words) => self.activity.checks = true,
            _ => self.activity.unknown = true,
        }
    }

    fn is_named_check(&self, words: &[Word]) -> bool {
        self.checks.iter().any(|check| {
            let mut given = words.iter().map(|word| word.text.trim_start_matches("./"));
            let mut named =
                check.split_whitespace().map(|word| word.trim_matches(['\'', '"']).trim_start_matches("./"));
            !check.trim().is_empty() && named.all(|word| given.next() == Some(word))
        })
    }

    fn nested(&mut self, script: Option<&str>) {
        match script {
            Some(script) => self.script(script),
            None => self.activity.unknown = true,
        }
    }

    fn interpreter(&mut self, words: &[Word], input: Input, wrappers_left: usize) {
        let arguments = Arguments::parse(words, "-o");
        self.in_subshell(|shell| match (arguments.operands.first(), input) {
            (Some(script), _) if arguments.has("-c") => shell.nested(script.known()),
            (Some(_), _) if arguments.has("-n") => shell.activity.checks = true,
            (Some(_), _) => shell.wrapped(skip_options(words, "-o"), input, wrappers_left),
            (None, Input::Text(script)) => shell.script(script),
            (None, _) => shell.activity.unknown = true,
        });
    }

    fn env(&mut self, words: &[Word], input: Input, wrappers_left: usize) {
        let operands = skip_options(words, "-u -C --chdir");
        let options = Arguments::parse(&words[..words.len() - operands.len()], "-u -C --chdir");
        let assignments = operands.iter().take_while(|word| word.text.contains('=')).count();
        self.in_subshell(|shell| {
            options.value("-C --chdir").into_iter().for_each(|folder| shell.change_folder(folder));
            shell.wrapped(&operands[assignments..], input, wrappers_left);
        });
    }

    fn xargs(&mut self, words: &[Word], wrappers_left: usize) {
        let mut command = with_placeholder(skip_options(words, "-I -n -P -d -L -s -a -E"), &Word::unknown());
        if !command.is_empty() {
            command.push(Word::unknown());
        }
        self.wrapped(&command, Input::Stream, wrappers_left);
    }
}

/// A command that `xargs` or `find` runs, with `{}` standing for `value`.
pub fn with_placeholder(command: &[Word], value: &Word) -> Vec<Word> {
    let fill = |word: &Word| match word.text.as_str() {
        "{}" => value.clone(),
        text => Word { text: text.into(), is_partly_unknown: word.is_partly_unknown || text.contains("{}") },
    };
    command.iter().map(fill).collect()
}

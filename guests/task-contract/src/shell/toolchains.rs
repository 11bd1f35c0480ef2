//! Classifies tests, linters, builds and formatters. A build's output in its own folder does not count as a write.

use super::Shell;
use super::arguments::{Arguments, is_listed, skip_options};
use super::words::Word;
use crate::activity::WriteKind::Content;
use crate::paths::has_extension;

const CHECKERS: &str = "pytest py.test unittest tox nox mypy pyright flake8 pylint bandit py_compile compileall jest vitest \
    mocha ava tsc vue-tsc eslint stylelint oxlint shellcheck hadolint yamllint markdownlint actionlint rspec rubocop phpunit \
    phpstan ctest bats golangci-lint staticcheck clang-tidy";

/// These rewrite files unless they are told only to check.
const FORMATTERS: &str = "black isort rustfmt";

/// These print, unless they are told to write.
const PRINTING_FORMATTERS: &str = "prettier gofmt goimports clang-format shfmt";

/// Programs whose first operand says what they do.
const RUNNERS: &str = "cargo go npm pnpm yarn bun deno make just task mvn mvnw gradle gradlew dotnet swift mix rake zig bazel \
    ruff biome playwright pip pip3 uv poetry composer bundle flutter dart";
const RUNNER_VALUED: &str = "-C -f -j -p -F -pl --prefix --filter --cwd --dir --workspace --manifest-path --package";

const CHECK_WORDS: &str = "test tests t check checks lint clippy vet verify typecheck types build nextest bench doc spec \
    analyze compile tsc ci e2e coverage";
const FORMAT_WORDS: &str = "fmt format fix";
const INSTALL_WORDS: &str = "install i add remove uninstall update upgrade get generate clean init new sync";
const LISTING_WORDS: &str = "tree metadata list ls show view info env version freeze outdated why";

const FIXING: &str =
    "--fix --write --apply --autocorrect --update-snapshots --updateSnapshot --snapshot-update --bless";
const DRY: &str = "--check --check-only --diff --dry-run --verify-no-changes";

impl Shell<'_> {
    /// Returns false if the program is not a known tool, or if these arguments make it do something else.
    pub(super) fn toolchain(&mut self, name: &str, words: &[Word]) -> bool {
        let has = |options: &str| words.iter().any(|word| is_listed(options, &word.text));
        let rewrites = match name {
            "node" if has("--test --check") => false,
            "jest" | "vitest" if has("-u") => true,
            "rubocop" if has("-a -A") => true,
            _ if is_listed(CHECKERS, name) => has(FIXING),
            _ if is_listed(FORMATTERS, name) => !has(DRY),
            _ if is_listed(PRINTING_FORMATTERS, name) => has("-w -i --write"),
            _ if is_listed(RUNNERS, name) => return self.runner(name, words),
            _ if is_check_script(name) => false,
            _ => return false,
        };
        self.check_or_rewrite(rewrites, words);
        true
    }

    fn runner(&mut self, name: &str, words: &[Word]) -> bool {
        let has = |options: &str| words.iter().any(|word| is_listed(options, &word.text));
        let mut rest = skip_options(words, RUNNER_VALUED);
        if is_listed("npm pnpm yarn bun deno composer", name)
            && rest.first().is_some_and(|word| is_listed("run task", &word.text))
        {
            rest = skip_options(&rest[1..], RUNNER_VALUED);
        }
        let Some((goal, rest)) = rest.split_first() else { return false };
        // Scripts have names such as `test:unit` and `lint-fix`.
        let says = |names: &str| goal.text.split([':', '-', '_']).any(|part| is_listed(names, part));
        match goal.text.as_str() {
            goal if is_listed(INSTALL_WORDS, goal) || (name, goal) == ("npm", "ci") => {
                self.activity.writes_unnamed = true
            }
            _ if says(FORMAT_WORDS) => self.check_or_rewrite(!has(DRY) && !says("check"), rest),
            _ if says(CHECK_WORDS) => self.check_or_rewrite(has(FIXING), rest),
            // `npm version patch`, `uv version --bump` and `go env -w` set what they otherwise show.
            "version" if name != "go" && !rest.is_empty() && !has("--short --json") => return false,
            "env" if has("-w -u use remove") => return false,
            goal if is_listed(LISTING_WORDS, goal) => self.activity.inspects = true,
            goal if is_listed("pnpm yarn bun", name) && !is_listed(RUNNERS, goal) => return self.toolchain(goal, rest),
            _ => return false,
        }
        true
    }

    /// A formatter that is given a folder changes only some files in it, so it claims none.
    fn check_or_rewrite(&mut self, rewrites: bool, words: &[Word]) {
        if !rewrites {
            self.activity.checks = true;
            return;
        }
        let operands = Arguments::parse(words, "-c -p --config --edition --ext --line-length --manifest-path").operands;
        let (files, others): (Vec<_>, Vec<_>) = operands.into_iter().partition(|word| has_extension(&word.text));
        self.activity.writes_unnamed |= files.is_empty() || !others.is_empty();
        self.write_all(&files, false, Content);
    }
}

/// Matches names such as `run_tests.sh` and `lint.sh`.
fn is_check_script(name: &str) -> bool {
    let Some(stem) = name.strip_suffix(".sh") else { return false };
    stem.split(['-', '_']).all(|part| is_listed("run all unit test tests lint check checks", part))
        && !is_listed("run all", stem)
}

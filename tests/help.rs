//! Help, manual pages and completions.

use clap::Command;

use crate::support::{User, assert_has, files_in, fixture, succeed};

/// Each command by its words, the program's name first.
fn commands() -> Vec<(Vec<String>, Command)> {
    let mut root = subwarden::cli::command_line().disable_help_subcommand(true);
    root.build();
    let (mut all, mut next) = (vec![(vec![root.get_name().to_owned()], root)], 0);
    while let Some((words, command)) = all.get(next).cloned() {
        all.extend(
            command.get_subcommands().map(|inner| ([&words[..], &[inner.get_name().into()]].concat(), inner.clone())),
        );
        next += 1;
    }
    all
}

#[test]
fn every_command_explains_its_options_and_shows_an_example_that_parses() {
    let user = User::new();
    for (words, command) in commands() {
        let arguments: Vec<_> = words[1..].iter().map(String::as_str).chain(["--help"]).collect();
        let help = succeed(&user, &arguments).stdout;
        let (_, examples) = help.split_once("\nExample:\n").unwrap_or_else(|| panic!("{help}"));
        for example in examples.lines() {
            let typed = shlex::split(example.split(['<', '>', '|']).next().unwrap()).unwrap();
            assert!(typed.starts_with(&words), "{example}");
            subwarden::cli::command_line().try_get_matches_from(typed).unwrap();
        }
        command.get_arguments().for_each(|option| assert!(option.get_help().is_some(), "{words:?} {option}"));
    }
}

#[test]
fn every_released_command_and_option_is_still_there() {
    let commands = commands();
    for line in std::fs::read_to_string(fixture("compatibility/command-line.txt")).unwrap().lines() {
        let (options, words): (Vec<_>, Vec<_>) = line.split(' ').partition(|word| word.starts_with("--"));
        let (_, command) = commands.iter().find(|(theirs, _)| *theirs == words).unwrap_or_else(|| panic!("{line}"));
        for option in options {
            assert!(command.get_arguments().any(|known| known.get_long() == Some(&option[2..])), "{words:?} {option}");
        }
    }
}

#[test]
fn each_command_has_a_manual_page() {
    let user = User::new();
    assert_has(&succeed(&user, &["man"]).stdout, "subwarden\\-audit(1)");
    succeed(&user, &["man", "--output", "new folder"]);
    let mut expected: Vec<_> =
        commands().iter().map(|(words, _)| user.project.join(format!("new folder/{}.1", words.join("-")))).collect();
    expected.sort();
    assert_eq!(files_in(&user.project.join("new folder")), expected);
}

#[cfg(unix)]
#[test]
fn bash_completes_commands_and_options() {
    let user = User::new();
    user.put("completions", succeed(&user, &["completions", "bash"]).stdout);
    for (typed, completed) in
        [("un", "uninstall"), ("rules check --sa", "--sarif"), ("roles sync --client cl", "claude-code")]
    {
        let script = format!(
            ". ./completions; COMP_WORDS=(subwarden {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); \
             _subwarden subwarden ${{COMP_WORDS[COMP_CWORD]}} ${{COMP_WORDS[COMP_CWORD-1]}}; echo ${{COMPREPLY[@]}}"
        );
        let offered = user.program("bash").args(["-c", &script]).output().unwrap().stdout;
        assert_eq!(String::from_utf8(offered).unwrap().trim(), completed);
    }
}

use fastrand::Rng;

use super::shell_invariants::{self, classify};
use crate::activity::{Activity, WriteKind};

const TABLE: &str = include_str!("../../../../fixtures/contracts/shell-commands.txt");

fn describe(activity: &Activity) -> String {
    let reads = activity.reads.iter().map(|read| format!("{}:{}", if read.deep { 's' } else { 'r' }, read.path));
    let writes = activity.writes.iter().map(|write| {
        let letter = match write.kind {
            WriteKind::Content if write.target.deep => 't',
            WriteKind::Content => 'w',
            WriteKind::Empty => 'e',
            WriteKind::Folder => 'd',
        };
        format!("{letter}:{}", write.target.path)
    });
    let flags = [
        (activity.inspects, "inspects"),
        (activity.checks, "checks"),
        (activity.writes_unnamed, "unnamed"),
        (activity.unknown, "unknown"),
    ];
    let all: Vec<_> =
        reads.chain(writes).chain(flags.into_iter().filter(|(set, _)| *set).map(|(_, name)| name.into())).collect();
    if all.is_empty() { "nothing".into() } else { all.join(" ") }
}

fn table() -> Vec<(String, &'static str)> {
    let rows = TABLE.lines().filter(|line| !line.starts_with('#')).map(|line| line.rsplit_once(" ==> ").unwrap());
    rows.map(|(command, expected)| (command.replace('⏎', "\n"), expected)).collect()
}

#[test]
fn the_table_of_commands_is_classified_as_listed() {
    let wrong = table().into_iter().filter_map(|(command, expected)| {
        let found = describe(&classify(&command));
        (found != expected).then(|| format!("{command}\n    expected {expected}, found {found}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(table().len() >= 150 && wrong.is_empty(), "{wrong}");
}

#[test]
fn a_program_that_can_both_look_and_write_is_told_by_its_arguments() {
    for (command, expected) in [
        ("tar -tf a.tar", "r:a.tar"),
        ("tar tzvf a.tgz src/", "r:a.tgz"),
        ("tar --list --file=a.tar", "r:a.tar"),
        ("zcat a.tgz | tar -t", "r:a.tgz"),
        ("tar -xf t.tar", "unknown"),
        ("tar czf t.tgz src", "unknown"),
        ("tar -tf a.tar --index-file=b.txt", "unknown"),
        ("unzip -l a.zip", "r:a.zip"),
        ("unzip a.zip", "unnamed"),
        ("xxd -l 16 a.bin", "r:a.bin"),
        ("xxd -r a.hex a.bin", "r:a.hex w:a.bin"),
        ("tree src -o a.txt", "s:src w:a.txt"),
        ("base64 -o b.txt a.bin", "r:a.bin w:b.txt"),
        ("find src -fprint0 a.txt", "s:src unnamed"),
        ("npm version", "inspects"),
        ("npm version patch", "unknown"),
        ("go env -w A=b", "unknown"),
        ("sudo -n rm a.txt", "w:a.txt"),
        ("nice -n 5 rm a.txt", "w:a.txt"),
        ("cat <<EOF\n`rm a.txt`\nEOF", "unknown"),
        ("cat <<EOF\n\\`rm a.txt\\` \\$(rm a.txt) $((1 + 2))\nEOF", "nothing"),
        ("bash -c 'cat > a.txt <<EOF\nx\nEOF\n'", "w:a.txt"),
    ] {
        assert_eq!(describe(&classify(command)), expected, "{command}");
    }
}

#[test]
fn what_the_parser_misreads_is_unknown() {
    for command in ["echo >\nrm a.txt", "cat <; rm a.txt", "echo a=1 b[\nrm a.txt", "echo a=1 b[ > a.txt ]"] {
        assert!(classify(command).unknown, "{command:?}");
    }
}

#[test]
fn a_write_is_never_lost_however_it_is_wrapped() {
    const WRITES: [&str; 6] =
        ["echo 1 > x.rs", "rm x.rs", "sed -i s/a/b/ x.rs", "ls | tee x.rs", "cp a.rs x.rs", "git restore x.rs"];
    const WRAPS: [&str; 25] = [
        "( @ )",
        "{ @; }",
        "true && @",
        "@ || true",
        "cat a.rs\n@",
        "if true; then @; fi",
        "for i in 1 2; do @; done",
        "while false; do @; done",
        "case a in a) @;; esac",
        "echo $( @ )",
        "v=\"$( @ )\"",
        "cat <( @ )",
        "echo ${v:-$( @ )}",
        "echo $( true ) $(( $( @ ) ))",
        "echo $( true )$(( $( @ ) ))",
        "echo $( true )${v:-$( @ )}",
        "echo $( true )`: $( @ )`",
        "(( $( @ ) ))",
        "for ((i = $( @ ); 0; )); do :; done",
        "case a in $( @ )) ;; esac",
        "{ cat; } <<< $( @ )",
        "{ cat; } <<A\n$( @ )\nA\n:",
        "cat <<B <<C\n$( @ )\nB\nC\n:",
        "cat <<D\n`: $( @ )`\nD\n:",
        "echo \"<<E\n\"; @; echo \"\nE\n\"",
    ];
    for seed in 0..3000 {
        let mut random = Rng::with_seed(seed);
        let (mut command, mut is_plain) = (random.choice(WRITES).unwrap().to_owned(), true);
        for _ in 0..random.usize(..6) {
            let wrap = random.choice(WRAPS).unwrap();
            is_plain &= !wrap.contains(['$', '<']);
            command = match random.u8(..6) {
                0 => format!("bash -c '{}'", command.replace('\'', r"'\''")),
                _ => wrap.replace('@', &command),
            };
        }
        let activity = classify(&command);
        let is_named = activity.targets().any(|target| target.path == "x.rs");
        assert!(is_named || activity.unknown, "seed {seed}: {command}");
        assert!(is_named || !is_plain || command.matches("bash").count() > 3, "seed {seed}: {command}");
    }
}

#[test]
fn quoted_text_is_never_taken_for_a_command() {
    for (command, _) in table().into_iter().filter(|(command, _)| !command.contains("<<")) {
        let echoed = format!("echo '{}'", command.replace('\'', r"'\''"));
        assert_eq!(classify(&echoed), Activity::default(), "{echoed}");
        assert_eq!(describe(&classify(&format!("cat > f.txt <<'EOF'\n{command}\nEOF"))), "w:f.txt", "{command}");
    }
}

#[test]
fn spliced_commands_keep_the_invariants() {
    let commands: Vec<Vec<char>> = table().into_iter().map(|(command, _)| command.chars().collect()).collect();
    for seed in 0..8_000 {
        let mut random = Rng::with_seed(seed);
        let mut command = String::new();
        for _ in 0..random.usize(1..5) {
            let source = random.choice(&commands).unwrap();
            let start = if random.bool() { 0 } else { random.usize(..source.len()) };
            command.extend(&source[start..random.usize(start..=source.len())]);
            command += random.choice(["", " ", "\n", "é", "$(", "`", "\"", "${", "((", "\\", "$'", "<<"]).unwrap();
        }
        std::panic::catch_unwind(|| shell_invariants::check(&command))
            .unwrap_or_else(|_| panic!("seed {seed}: {command:?}"));
    }
}

#[test]
fn deep_or_huge_commands_are_unknown_and_fit_the_stack() {
    // Unoptimised frames are many times the size of the component's, whose stack is 512 KiB.
    std::thread::Builder::new().stack_size(8 << 20).spawn(classify_deep_commands).unwrap().join().unwrap();
}

fn classify_deep_commands() {
    let openers = [
        "(",
        "( ",
        "{ ",
        "$(",
        "\"$(",
        "$((",
        "${a:-",
        "<(",
        "! ",
        "if a; then ",
        "[[ ! ",
        "$((-",
        "`\\`",
        "f() ",
        "env ",
        "a; ",
        "a & ",
    ];
    for opener in openers {
        for count in [11, 40, 150, 5_000, 200_000] {
            for closer in ["", ")"] {
                let command = format!("{}mystery{}", opener.repeat(count), closer.repeat(count));
                let activity = classify(&command);
                assert!(activity.unknown || count <= 150, "{count} times {opener}");
            }
        }
    }
    assert!(classify(&format!("echo $(({}1))", "-".repeat(20_000))).unknown);
    assert!(classify(&format!("{}rm x{}", "for a in 1 2 3 4 5 6 7 8 9; do ".repeat(12), "; done".repeat(12))).unknown);
}

#[test]
fn a_large_file_in_a_heredoc_is_still_a_named_write() {
    let command = format!("cat > big.rs <<'EOF'\n{}EOF\n", "if (a[0] && !b) { c($(d)); }\n".repeat(50_000));
    assert_eq!(describe(&classify(&command)), "w:big.rs");
}

//! Whatever pinfold reads in a git config, git reads too.

mod git_support;

use std::fs;

use git_support::{Scratch, seeded};
use pinfold_policy::git::syntax::{Setting, parse, print};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestRunner;

type Listed = Vec<(Vec<u8>, Option<Vec<u8>>)>;

fn listed(settings: &[Setting]) -> Listed {
    settings.iter().map(|setting| (setting.name(), setting.value.clone())).collect()
}

fn listed_by_git(scratch: &Scratch, text: &[u8]) -> Option<Listed> {
    fs::write(scratch.path("config"), text).unwrap();
    let output = scratch.attempt("exec git config -z --list --file config");
    let entry = |entry: &[u8]| {
        let mut parts = entry[..entry.len() - 1].splitn(2, |byte| *byte == b'\n').map(<[u8]>::to_vec);
        (parts.next().unwrap(), parts.next())
    };
    output.status.success().then(|| output.stdout.split_inclusive(|byte| *byte == 0).map(entry).collect())
}

/// Git before 2.45 reads an unquoted tab or CR within a value as a space.
fn with_plain_blanks(mut listed: Listed) -> Listed {
    let bytes = listed.iter_mut().filter_map(|(_, value)| value.as_mut()).flatten();
    bytes.filter(|byte| b"\t\r".contains(byte)).for_each(|byte| *byte = b' ');
    listed
}

/// Mostly valid lines, into which a few awkward bytes are dropped anywhere.
fn configs() -> impl Strategy<Value = Vec<u8>> {
    let line = r#"(?-u)[ \t\r]{0,2}(\[[aB1.-]{0,4}([ \t\r]{0,2}"([aB. \]#\r\xff]|\\["\\nt0]){0,4}")?\])?[ \t]?([kK][1a-]{0,2}[ \t]?(=([vV=\[ \t\r\x0b\x0c\x85\xa0\xff]|\\[ntb"\\\n]|\\\r\n|"([v #;\t\r]|\\\n){0,3}"){0,7}([#;][a"\\]{0,2})?)?)?(\n|\n|\r\n|\r\r\n)"#;
    let awkward = select(&b"\n\r\t \x0b\x0c\x1a\"\\#;[]=._\xef\xff"[..]);
    let start = select(vec![&b""[..], b"", b"[s]\n", b"[s]\n", b"\xef\xbb\xbf", b"\xef\xbb"]);
    let lines = vec(proptest::string::bytes_regex(line).unwrap(), 1..4);
    (start, lines, vec((any::<usize>(), awkward), 0..2), 0..3_usize).prop_map(|(start, lines, drops, cut)| {
        let mut text = [start, &lines.concat()].concat();
        text.truncate(text.len().saturating_sub(cut));
        for (at, byte) in drops {
            text.insert(at % (text.len() + 1), byte);
        }
        text
    })
}

#[test]
fn git_reads_the_same_names_and_values() {
    let scratch = Scratch::new();
    let probe = scratch.run(r"printf '[a]b=c\td' >probe; git config --file probe a.b");
    let comparable = if probe.contains(&b'\t') { |listed| listed } else { with_plain_blanks };
    let outcome = TestRunner::new(seeded(700)).run(&configs(), |text| {
        let settings = parse(&text);
        let ours = settings.as_deref().map(listed);
        let theirs = listed_by_git(&scratch, &text);
        prop_assert_eq!(ours.clone().map(comparable), theirs.map(comparable), "{}", text.escape_ascii());
        if let Some(settings) = settings {
            prop_assert_eq!(listed_by_git(&scratch, &print(&settings)), ours, "{}", text.escape_ascii());
        }
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn each_name_has_one_spelling() {
    for text in ["[Remote.A.b]url", "[remote.a \"b\"]URL"] {
        assert_eq!(parse(text.as_bytes()), parse(b"[remote \"a.b\"]url"));
    }
}

#[test]
fn a_nul_is_refused_anywhere() {
    for text in ["[core \"pager\0\"]a=b", "[a]b=c\0d", "#\0"] {
        assert_eq!(parse(text.as_bytes()), None);
    }
}

#[test]
fn a_huge_header_is_not_copied_without_end() {
    let text = format!("[a \"{}\"]\n{}", "b".repeat(100_000), "c\n".repeat(100_000));
    assert_eq!(parse(text.as_bytes()), None);
}

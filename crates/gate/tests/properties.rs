//! What holds for every set of rules and every line, on generated ones.

use std::ffi::OsString;
use std::io::{self, ErrorKind::NotFound};
use std::path::{Path, PathBuf};

use pinfold_gate::{Call, Exec, Gate, Question, Rule, Rules, Run, Verdict, import};
use pinfold_policy::git::index::{HashKind, Nested};
use pinfold_policy::{Config, Disk, Entry, Facts, History, Host, Kind, RealPath};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

const PROGRAMS: &[&str] = &["git", "rm", "npm", "ls", "cat", "/bin/rm", "./tool"];
const WORDS: &[&str] = &["push", "test", "-f", "-r", "-C", "--", "main", "a/b", ".env", "--force"];
const RULE_PIECES: &[&str] = &[
    "Bash(",
    "Read(",
    "Edit(",
    "WebFetch(",
    "domain:",
    ")",
    "*",
    ":*",
    " $",
    " ",
    "git",
    "A=1",
    "/",
    "~",
    "'",
    "\\",
    "[",
    "{",
    "**",
    "mcp__",
    "é",
    "..",
];
const FRAMES: &[&str] = &[
    "ls; #",
    "# | cat",
    "echo \"$(#)\"",
    "if ls; then #; fi",
    "timeout 5 #",
    "sh -c '#'",
    "cat <<EOF\n`#`\nEOF",
    "(#) > /dev/null",
];

struct NoFiles;

impl Disk for NoFiles {
    fn entry(&self, _: &Path) -> io::Result<Option<Entry>> {
        Ok(None)
    }
    fn link_text(&self, _: &Path) -> io::Result<PathBuf> {
        Err(NotFound.into())
    }
    fn read(&self, _: &Path) -> io::Result<Vec<u8>> {
        Err(NotFound.into())
    }
    fn list(&self, _: &Path) -> io::Result<Vec<(OsString, Kind)>> {
        Err(NotFound.into())
    }
}

impl Host for NoFiles {
    fn nested(&self, _: &RealPath, _: HashKind) -> io::Result<Nested> {
        Err(NotFound.into())
    }
    fn history(&self, _: &RealPath) -> io::Result<Option<History>> {
        Ok(None)
    }
}

fn verdict(rules: &Rules, call: Call, auto_approve: bool) -> Verdict {
    let project = RealPath::assume("/home/me/app");
    let facts = Facts {
        system: pinfold_policy::System::Linux,
        home: "/home/me".into(),
        account: None,
        is_root: false,
        process_id: 1,
        working_directory: project.clone(),
        variables: Default::default(),
        mounts: Vec::new(),
        own: Default::default(),
    };
    let run = Run { project: project.clone(), writable: Vec::new(), checks_execs: false };
    let question = Question {
        call,
        working_directory: project,
        start: None,
        agent: None,
        auto_approve,
        plan_mode: false,
    };
    let gate = Gate { rules, config: &Config::default(), facts: &facts, host: &NoFiles, run: Some(&run) };
    gate.decide(&question).verdict
}

fn of_line(rules: &Rules, line: &str, auto_approve: bool) -> Verdict {
    verdict(rules, Call::shell(line.into()), auto_approve)
}

fn command() -> impl Strategy<Value = String> {
    (select(PROGRAMS), vec(select(WORDS), 0..4))
        .prop_map(|(name, words)| [vec![name], words].concat().join(" "))
}

fn rule_for(command: &str) -> Rule {
    format!("Bash({command})").try_into().unwrap()
}

fn rules() -> impl Strategy<Value = Rules> {
    let list = || vec(command().prop_map(|command| rule_for(&command)), 0..4);
    (list(), list(), list()).prop_map(|(allow, ask, deny)| Rules { allow, ask, deny })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_denied_command_is_denied_wherever_it_stands_whatever_else_is_saved(
        mut rules in rules(), command in command(), more in select(WORDS), frame in select(FRAMES),
    ) {
        rules.deny.push(rule_for(&command));
        prop_assert_eq!(of_line(&rules, &frame.replace('#', &format!("{command} {more}")), true), Verdict::Deny);
    }

    #[test]
    fn hiding_a_word_of_a_denied_command_never_makes_it_safe(
        command in command(), at in 0..4usize, hidden in select(&["$x", "\"$x\"", "$(cat x)"][..]),
    ) {
        let rules = Rules { allow: vec![rule_for("*")], deny: vec![rule_for(&command)], ..Rules::default() };
        let mut words: Vec<_> = command.split(' ').collect();
        let at = at % words.len();
        words[at] = hidden;
        prop_assert_ne!(of_line(&rules, &words.join(" "), true), Verdict::Safe);
    }

    #[test]
    fn an_exec_is_refused_just_where_its_line_is_denied(rules in rules(), command in command()) {
        let arguments: Vec<_> = command.split(' ').map(String::from).collect();
        let exec = Exec { names: arguments[..1].to_vec(), arguments, interpreter: Vec::new() };
        let is_denied = of_line(&rules, &command, true) == Verdict::Deny;
        prop_assert_eq!(rules.denies_exec(&exec, "/home/me").is_some(), is_denied);
    }

    #[test]
    fn an_imported_exact_allow_covers_nothing_longer(command in command(), more in select(WORDS)) {
        let text = serde_json::json!({ "permissions": { "allow": [format!("Bash({command})")] } }).to_string();
        let imported = import(&text, "/a/settings.json".as_ref(), "/home/me".as_ref()).unwrap().rules;
        let longer = format!("{command} {more}");
        prop_assert_eq!(imported.allow.len(), 1);
        prop_assert_eq!(of_line(&imported, &longer, false), of_line(&Rules::default(), &longer, false));
    }

    #[test]
    fn a_rule_that_loads_can_be_saved_applied_and_removed(
        start in select(&RULE_PIECES[..4]), pieces in vec(select(RULE_PIECES), 0..6), command in command(),
    ) {
        let text = format!("{start}{})", pieces.concat());
        let file = serde_json::json!({ "deny": [text] }).to_string();
        prop_assert_eq!(Rules::parse(&file).is_ok(), Rule::try_from(text.clone()).is_ok());
        if let Ok(mut rules) = Rules::parse(&file) {
            prop_assert_eq!(&rules.to_json()["deny"][0], &text);
            prop_assert!(rules.advice(&rules).len() <= 1);
            prop_assert_ne!(of_line(&rules, &format!("{command} > a/b"), false), Verdict::Safe);
            rules.remove(&text.try_into().unwrap());
            prop_assert_eq!(rules.iter().count(), 0);
        }
    }
}

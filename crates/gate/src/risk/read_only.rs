//! The commands that plainly change nothing. Whatever is not listed here is taken to change something.

use super::{git, sed};
use crate::options::{Arguments, is_option, system_program};
use crate::shell::{Assignment, Redirect, Word};

/// No argument makes one of these write a file or start a program.
const ALWAYS: &[&str] = &[
    ":",
    "[",
    "b2sum",
    "basename",
    "break",
    "cat",
    "cd",
    "cksum",
    "cmp",
    "column",
    "comm",
    "continue",
    "cut",
    "df",
    "diff",
    "dirname",
    "dirs",
    "du",
    "echo",
    "egrep",
    "exit",
    "expand",
    "expr",
    "false",
    "fgrep",
    "fmt",
    "fold",
    "free",
    "getconf",
    "grep",
    "groups",
    "head",
    "hexdump",
    "id",
    "join",
    "jq",
    "locale",
    "ls",
    "md5sum",
    "nl",
    "nproc",
    "od",
    "paste",
    "pgrep",
    "popd",
    "printenv",
    "printf",
    "ps",
    "pushd",
    "pwd",
    "read",
    "readlink",
    "realpath",
    "return",
    "rev",
    "seq",
    "sha1sum",
    "sha256sum",
    "sha512sum",
    "shasum",
    "shift",
    "sleep",
    "stat",
    "strings",
    "tac",
    "tail",
    "test",
    "tr",
    "true",
    "tty",
    "type",
    "uname",
    "unexpand",
    "uptime",
    "wait",
    "wc",
    "which",
    "whoami",
];
/// These are read-only without the short and the long options given here.
const UNLESS: &[(&str, &str, &[&str])] = &[
    ("base64", "o", &["output"]),
    ("fd", "xXl", &["exec", "exec-batch", "list-details"]),
    ("file", "C", &["compile"]),
    ("rg", "z", &["pre", "hostname-bin", "search-zip"]),
    ("set", "ak", &[]),
    ("sort", "o", &["output", "compress-program"]),
    ("tree", "oR", &[]),
];
const WRITING_FIND_ACTIONS: &[&str] = &["-delete", "-fls", "-fprint", "-fprint0", "-fprintf"];
/// They change how a program talks, and never what it runs.
const HARMLESS_VARIABLES: &[&str] = &[
    "CARGO_TERM_COLOR",
    "CI",
    "CLICOLOR",
    "COLUMNS",
    "DEBUG",
    "FORCE_COLOR",
    "IFS",
    "LANG",
    "LANGUAGE",
    "LC_ALL",
    "LC_COLLATE",
    "LC_CTYPE",
    "NODE_ENV",
    "NO_COLOR",
    "PYTHONDONTWRITEBYTECODE",
    "PYTHONUNBUFFERED",
    "REPLY",
    "RUST_BACKTRACE",
    "RUST_LOG",
    "TERM",
    "TZ",
];
const STREAMS: &[&str] = &["/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/fd/1", "/dev/fd/2"];

pub fn is_read_only(words: &[Word]) -> bool {
    let Some((program, words)) = words.split_first() else { return true };
    let Some(program) = system_program(program) else { return false };
    if ALWAYS.contains(&program) {
        return true;
    }
    if program == "git" {
        return git::is_read_only(words);
    }
    let arguments = Arguments::new(words);
    let is_all =
        |allowed: &[&str]| words.iter().all(|word| word.text().is_some_and(|text| allowed.contains(&text)));
    match program {
        "command" => words.first().and_then(Word::text).is_some_and(|option| matches!(option, "-v" | "-V")),
        "pinfold" => words.first().and_then(Word::text) == Some("why"),
        // It has no `--`: any word may be an action.
        "find" => words.iter().all(|word| {
            !Arguments::new(std::slice::from_ref(word)).may_hide_option(true)
                && word.text().is_none_or(|text| !WRITING_FIND_ACTIONS.contains(&text))
        }),
        _ if arguments.may_hide_option(true) => false,
        "env" | "hostname" => words.is_empty(),
        "tee" => is_all(STREAMS),
        "date" => {
            let sets_the_clock = |word: &Word| word.prefix().starts_with(|c: char| c.is_ascii_digit());
            !arguments.has("s", &["set"])
                && (arguments.has("dr", &["date"]) || !arguments.operands().any(sets_the_clock))
        }
        "uniq" => has_no_output_operand(words, &["-f", "-s", "-w"]),
        "xxd" => has_no_output_operand(words, &["-c", "-g", "-l", "-s"]),
        "sed" => sed::is_read_only(words),
        "awk" | "gawk" | "mawk" => is_read_only_awk(words),
        _ => UNLESS.iter().any(|(name, letters, long)| *name == program && !arguments.has(letters, long)),
    }
}

/// The second operand is the output. `valued` are the options that take the next word.
fn has_no_output_operand(mut words: &[Word], valued: &[&str]) -> bool {
    while let Some((option, rest)) = words.split_first().filter(|(word, _)| is_option(word)) {
        match option.text() {
            Some("--") => return rest.len() <= 1 && rest.iter().all(|word| word.text().is_some()),
            Some(text) if valued.contains(&text) => words = rest.get(1..).unwrap_or(&[]),
            _ => words = rest,
        }
    }
    // A pattern could make two operands of one.
    words.len() <= 1 && words.iter().all(|word| word.text().is_some())
}

fn is_read_only_awk(mut words: &[Word]) -> bool {
    loop {
        let Some((first, rest)) = words.split_first() else { return false };
        words = match first.text() {
            Some("-F" | "-v") => rest.get(1..).unwrap_or(&[]),
            Some(text) if text.starts_with("-F") || text.starts_with("-v") => rest,
            Some(text) if !text.starts_with('-') => {
                // Before the first `print`, a `>` can only compare.
                let redirects = text.split_once("print").is_some_and(|(_, rest)| rest.contains('>'));
                let runs = ["system", "getline", "@", "\\\n"].iter().any(|mark| text.contains(mark));
                return !redirects && !runs && !text.replace("||", "").contains('|');
            }
            _ => return false,
        };
    }
}

pub fn is_harmless_redirect(redirect: &Redirect) -> bool {
    let target = &redirect.target;
    match target.text() {
        _ if redirect.writes => target.text().is_some_and(|text| STREAMS.contains(&text)),
        // bash opens a connection for these.
        Some(text) => !text.starts_with("/dev/tcp/") && !text.starts_with("/dev/udp/"),
        None => {
            let start = target.prefix();
            !Arguments::new(std::slice::from_ref(target)).may_hide_option(false)
                && (start.is_empty() || !"/dev/".starts_with(start) && !start.starts_with("/dev/"))
        }
    }
}

/// A name in lower case is a script's own, but for the few that programs read.
pub fn is_harmless_assignment(assignment: &Assignment) -> bool {
    assignment.name.as_deref().is_some_and(|name| {
        // zsh ties these four to PATH and its like.
        let is_read = ["path", "cdpath", "fpath", "module_path"].contains(&name)
            || name.ends_with("_proxy")
            || ["npm_", "yarn_", "pnpm_"].iter().any(|start| name.starts_with(start));
        HARMLESS_VARIABLES.contains(&name) || !name.contains(char::is_uppercase) && !is_read
    })
}

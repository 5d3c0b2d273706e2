//! How programs read their arguments, as far as can be told without knowing each one's syntax.

use crate::shell::{GIT_VALUED_OPTIONS, Part, Word};

/// Options that are known to take the next word.
const VALUED: &[(&str, &[&str])] = &[
    ("cargo", &["--color", "--config", "-C", "-Z", "--manifest-path", "-p", "--package"]),
    ("docker", &["--config", "--context", "-c", "--host", "-H", "--log-level", "-l"]),
    ("gh", &["--repo", "-R"]),
    ("kubectl", &["--namespace", "-n", "--context", "--cluster", "--kubeconfig", "--user", "--server", "-s"]),
    ("make", &["-C", "-f", "--directory", "--file"]),
    ("npm", &["--prefix", "--workspace", "-w", "--registry"]),
    ("pnpm", &["--dir", "-C", "--filter", "-F"]),
];
/// Options that take no value in any program that we know of.
const BARE: &[&str] =
    &["-q", "--quiet", "--silent", "--verbose", "--global", "--offline", "--locked", "--dry-run", "--yes"];
/// After their first operand, the options are a script's.
const INTERPRETERS: &[&str] =
    &["sh", "bash", "dash", "zsh", "ksh", "fish", "python", "node", "perl", "ruby", "php", "deno", "bun"];
/// Here `-rf` is `-r -f`. Elsewhere, as in `find`, it may be one long name.
const CLUSTERING: &[&str] = &[
    "rm", "cp", "mv", "ln", "chmod", "chown", "git", "docker", "curl", "rsync", "sed", "sh", "bash", "tar",
    "grep",
];

/// Each operand is a goal of its own, in any order.
const BUILDERS: &[&str] = &["gmake", "gradle", "gradlew", "make", "mvn", "mvnw", "ninja", "rake"];
/// Options that mean the same.
const SYNONYMS: &[(&str, &[&str])] =
    &[("git", &["-f", "--force"]), ("rm", &["-f", "--force"]), ("rm", &["-r", "-R", "--recursive"])];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TakesValue {
    Yes,
    No,
    Perhaps,
}

/// `is_global` says that no operand has come yet.
pub fn takes_value(program: &str, option: &Word, is_global: bool) -> TakesValue {
    let name = option.prefix();
    let is_git_global = program == "git" && is_global;
    let valued = match VALUED.iter().find(|(known, _)| *known == program) {
        _ if is_git_global => GIT_VALUED_OPTIONS,
        Some((_, valued)) if is_global => valued,
        _ => &[],
    };
    if name.contains('=') || name.starts_with('+') {
        TakesValue::No
    } else if option.text().is_none() {
        TakesValue::Perhaps
    } else if valued.contains(&name) {
        TakesValue::Yes
    } else if is_git_global || name == "--" || name.starts_with("--no-") || BARE.contains(&name) {
        TakesValue::No
    } else {
        TakesValue::Perhaps
    }
}

pub fn is_interpreter(program: &str) -> bool {
    INTERPRETERS.contains(&program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
}

pub fn takes_goals(program: &str) -> bool {
    BUILDERS.contains(&program)
}

/// Whether two names are of one program, as `python` and `python3.12` are.
pub fn is_same_program(one: &str, other: &str) -> bool {
    let is_version_of = |long: &str, short: &str| {
        long.strip_prefix(short).is_some_and(|version| match short {
            "python" | "pip" => version == "3" || version.starts_with("3."),
            "python3" | "pip3" => version.starts_with('.'),
            _ => false,
        })
    };
    one.eq_ignore_ascii_case(other) || is_version_of(one, other) || is_version_of(other, one)
}

/// The other spellings of an option, and itself if it has any.
pub fn synonyms(program: &str, option: &str) -> &'static [&'static str] {
    SYNONYMS
        .iter()
        .find(|(of, names)| *of == program && names.contains(&option))
        .map_or(&[], |(_, names)| names)
}

pub fn clusters_letters(program: &str) -> bool {
    CLUSTERING.contains(&program)
}

pub fn is_option(word: &Word) -> bool {
    word.prefix().starts_with('-') && word.text() != Some("-")
}

/// The program's name, if the system's own is meant: `./ls` could be anything.
pub fn system_program(word: &Word) -> Option<&str> {
    let text = word.text()?;
    let name = ["/bin/", "/usr/bin/"].iter().find_map(|folder| text.strip_prefix(folder)).unwrap_or(text);
    (!name.contains('/')).then_some(name)
}

/// Each of git's global options, with its value.
pub fn git_options(mut arguments: &[Word]) -> impl Iterator<Item = &[Word]> {
    std::iter::from_fn(move || {
        let option = arguments.first().filter(|word| is_option(word))?;
        let length = if takes_value("git", option, true) == TakesValue::Yes { 2 } else { 1 };
        arguments.split_off(..length.min(arguments.len()))
    })
}

/// Git's global options, and the rest from the subcommand on.
pub fn split_git(arguments: &[Word]) -> (&[Word], &[Word]) {
    arguments.split_at(git_options(arguments).map(<[Word]>::len).sum())
}

/// Whether these global options leave git doing what it would do without them, perhaps in another folder.
pub fn are_harmless_to_git(mut options: &[Word]) -> bool {
    const HARMLESS: &[&str] =
        &["--no-pager", "-P", "--no-optional-locks", "--literal-pathspecs", "--version"];
    loop {
        options = match options {
            [] => return true,
            [option, folder, rest @ ..] if option.text() == Some("-C") && !folder.splits() => rest,
            [option, rest @ ..] if option.text().is_some_and(|text| HARMLESS.contains(&text)) => rest,
            _ => return false,
        };
    }
}

/// A program's arguments, read as `getopt` reads them.
#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    before_dashes: &'a [Word],
    after_dashes: &'a [Word],
}

impl<'a> Arguments<'a> {
    pub fn new(words: &'a [Word]) -> Self {
        match words.iter().position(|word| word.text() == Some("--")) {
            Some(at) => Self { before_dashes: &words[..at], after_dashes: &words[at + 1..] },
            None => Self { before_dashes: words, after_dashes: &[] },
        }
    }

    pub fn options(self) -> impl Iterator<Item = &'a Word> {
        self.before_dashes.iter().filter(|word| is_option(word))
    }

    /// An option's separate value is among them.
    pub fn operands(self) -> impl DoubleEndedIterator<Item = &'a Word> + Clone {
        self.before_dashes.iter().filter(|word| !is_option(word)).chain(self.after_dashes)
    }

    /// Whether one of `letters` is given, or one of the `long` names, perhaps cut short.
    pub fn has(self, letters: &str, long: &[&str]) -> bool {
        self.options().any(|option| match option.prefix().strip_prefix("--") {
            Some(given) => {
                let given = given.split('=').next().unwrap_or(given);
                !given.is_empty() && long.iter().any(|name| name.starts_with(given))
            }
            None => option.prefix()[1..].contains(|letter| letters.contains(letter)),
        })
    }

    /// Whether an expansion could add an option that is not to be seen. Patterns count if `with_patterns`.
    pub fn may_hide_option(self, with_patterns: bool) -> bool {
        let is_open = |part: &Part| match part {
            Part::Text(_) => false,
            Part::Glob(_) => with_patterns,
            Part::Variable { name, .. } => name != "HOME",
            Part::Unknown { .. } => true,
        };
        self.before_dashes.iter().any(|word| {
            let is_unnamed_option = is_option(word) && !word.prefix().contains('=');
            word.splits()
                || word.parts.first().is_some_and(is_open)
                || is_unnamed_option && word.text().is_none()
        })
    }
}

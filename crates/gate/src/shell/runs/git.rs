//! The commands that git is told to run on its own command line.

use pinfold_policy::git::holds_command;

use super::{Launch, Runs, split};
use crate::getopt::{FLAGS, Syntax, values};
use crate::options::git_options;
use crate::shell::{Role, Word};

pub fn git(words: &[Word]) -> Runs {
    let mut settings = Vec::new();
    let mut at = 1;
    for option in git_options(&words[1..]) {
        settings.extend(Setting::read(option, at));
        at += option.len();
    }
    let mut launches: Vec<Launch> = settings.iter().filter_map(Setting::command).collect();
    if let Some((subcommand, arguments)) = words[at..].split_first() {
        let name = subcommand.text().unwrap_or_default();
        let key = format!("alias.{}", name.to_ascii_lowercase());
        if let Some(alias) = settings.iter().rfind(|setting| setting.key == key) {
            launches.push(alias.expand(&words[..at], arguments));
        }
        launches.extend(of_subcommand(name, arguments));
    }
    Runs::new(Role::Program, launches)
}

/// `git-push`, as it lies in git's own folder.
pub fn dashed(subcommand: &str, arguments: &[Word]) -> Runs {
    let words = [&[Word::literal("git"), Word::literal(subcommand)], arguments].concat();
    Runs::new(Role::Program, [Launch::command(words).implied()])
}

struct Setting {
    key: String,
    value: Word,
    /// Where its option stands among the command's words.
    place: std::ops::Range<usize>,
}

impl Setting {
    fn read(option: &[Word], at: usize) -> Option<Self> {
        let (text, is_indirect) = match option {
            [name, setting] if name.text() == Some("-c") => (setting.prefix(), false),
            [name, setting] if name.text() == Some("--config-env") => (setting.prefix(), true),
            [joined] => (joined.prefix().strip_prefix("--config-env=")?, true),
            _ => return None,
        };
        let (key, _) = text.split_once('=')?;
        let value = if is_indirect { Word::unknown_words() } else { option[1].after(key.len() + 1) };
        Some(Self { key: key.to_ascii_lowercase(), value, place: at..at + option.len() })
    }

    fn command(&self) -> Option<Launch> {
        let code = self.value.after(usize::from(self.value.prefix().starts_with('!')));
        holds_command(&self.key).then(|| Launch::code(&code).in_sh().implied().without_input())
    }

    fn expand(&self, start: &[Word], arguments: &[Word]) -> Launch {
        if self.value.prefix().starts_with('!') {
            return Launch::code_with_arguments(&self.value.after(1), arguments).in_sh();
        }
        match split::into_words(&self.value) {
            // The alias itself is left out, so that one which names itself ends.
            Some(words) if !self.value.prefix().is_empty() => {
                let words =
                    [&start[..self.place.start], &start[self.place.end..], &words, arguments].concat();
                Launch::command(words).implied()
            }
            _ => Launch::unknown(),
        }
    }
}

fn of_subcommand(name: &str, arguments: &[Word]) -> Vec<Launch> {
    let (code_options, other_valued) = match name {
        "submodule" => return submodule_foreach(arguments).into_iter().collect(),
        "bisect" => {
            return match arguments {
                [verb, words @ ..] if verb.text() == Some("run") && !words.is_empty() => {
                    vec![Launch::command(words)]
                }
                _ => Vec::new(),
            };
        }
        "for-each-repo" => {
            let (_, words) = Syntax { valued: &["--config"], optional: "" }.read(arguments);
            let git = Launch::command([&[Word::literal("git")], words].concat());
            return vec![Launch { folder: Some(Word::unknown()), ..git }];
        }
        "rebase" => ("-x --exec", "-s -X -C --onto --strategy --strategy-option"),
        "difftool" => ("-x --extcmd", "-t"),
        "filter-branch" => (
            "--setup --env-filter --tree-filter --index-filter --parent-filter --msg-filter --commit-filter \
            --tag-name-filter",
            "",
        ),
        "clone" => ("-u --upload-pack", "-b -c -o -j"),
        "fetch" | "pull" | "ls-remote" => ("--upload-pack", ""),
        "push" | "archive" => ("--receive-pack --exec", ""),
        _ => return Vec::new(),
    };
    let (options, _) =
        Syntax { valued: &[code_options, other_valued], optional: "" }.read_anywhere(arguments);
    values(&options, code_options).map(|code| Launch::code(code).in_sh()).collect()
}

fn submodule_foreach(arguments: &[Word]) -> Option<Launch> {
    let (verb, rest) = FLAGS.read(arguments).1.split_first()?;
    let (code, arguments) = FLAGS.read(rest).1.split_first().filter(|_| verb.text() == Some("foreach"))?;
    Some(Launch { folder: Some(Word::unknown()), ..Launch::code_with_arguments(code, arguments).in_sh() })
}

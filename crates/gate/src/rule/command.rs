//! The inside of `Bash(...)`.
//!
//! An allow rule is read as it is spelt. A deny or ask rule is read generously, since the same command has many
//! spellings and a miss costs more than a question.

use super::wildcard::{STAR, Unknowns, spells, spells_word};
use crate::options::{self, Arguments, TakesValue, is_option};
use crate::shell::{Assignment, Part, Word};

const ANY_WORDS: &str = "\0";
/// As a rule's last word, it says that nothing may follow.
pub const END: &str = "$";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CommandPattern {
    /// Each `*` is a [`STAR`]. The first `assignments` of them set variables.
    words: Vec<String>,
    assignments: usize,
    is_whole: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Match {
    No,
    /// A word that is known only at run time could complete it.
    Possible,
    Certain,
}

/// A command as the rules see it.
pub struct Invocation<'a> {
    assignments: &'a [Assignment],
    /// Home is spelt `~`, and `$PWD` is one word.
    words: Vec<Word>,
    /// The program's file name, in lower case.
    name: Option<String>,
    /// `push`, where the program is `git-push`.
    subcommand: Option<Word>,
    is_known: bool,
}

impl<'a> Invocation<'a> {
    pub fn new(assignments: &'a [Assignment], words: &[Word], home: &str) -> Self {
        let words: Vec<_> = words.iter().map(|word| with_folders(word, home)).collect();
        let name = words.first().and_then(Word::program_name);
        let subcommand = name.as_deref().and_then(|name| name.strip_prefix("git-")).map(Word::literal);
        let is_known = words.iter().all(|word| word.text().is_some());
        Self { assignments, name, subcommand, is_known, words }
    }
}

fn with_folders(word: &Word, home: &str) -> Word {
    let mut parts = word.parts.clone();
    match parts.as_mut_slice() {
        [Part::Variable { name, .. }, Part::Text(rest), ..] if name == "HOME" => {
            rest.insert(0, '~');
            parts.remove(0);
        }
        [Part::Variable { name, .. }, ..] if name == "HOME" => parts[0] = Part::Text("~".into()),
        [Part::Text(text), ..] if home.len() > 1 && starts_with_folder(text, home) => {
            text.replace_range(..home.len(), "~")
        }
        _ => {}
    }
    for part in &mut parts {
        if let Part::Variable { name, splits } = part {
            *splits &= name != "PWD";
        }
    }
    Word { parts }
}

fn starts_with_folder(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Splits at spaces outside quotes. A quote that is never closed is a character like any other.
fn split(text: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut rest = text.chars();
    while let Some(c) = rest.next() {
        let literal = match c {
            _ if quote == Some(c) => quote.take().and(None),
            '\'' | '"' if quote.is_none() && rest.as_str().contains(c) => quote.replace(c).and(None),
            '\\' if quote != Some('\'') || rest.as_str().starts_with('*') => rest.next().or(Some(c)),
            '*' => Some(STAR),
            _ if c.is_whitespace() && quote.is_none() => {
                words.extend(word.take());
                continue;
            }
            _ => Some(c),
        };
        word.get_or_insert_default().extend(literal);
    }
    words.extend(word);
    words
}

fn sets_variable(word: &str) -> bool {
    let is_name =
        |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    word.split_once('=').is_some_and(|(name, _)| is_name(name))
}

impl CommandPattern {
    /// `None` if it names no command.
    pub fn parse(text: &str) -> Option<Self> {
        let open = text.strip_suffix(":*");
        let whole = text.strip_suffix(END).filter(|start| start.ends_with(char::is_whitespace));
        let mut words = split(open.or(whole).unwrap_or(text));
        while whole.is_none() && words.len() > 1 && words.last().is_some_and(|word| word == ANY_WORDS) {
            words.pop();
        }
        for word in &mut words {
            if let Some(home) = ["$HOME", "${HOME}"].iter().find(|home| starts_with_folder(word, home)) {
                word.replace_range(..home.len(), "~");
            }
        }
        let assignments = words.iter().position(|word| !sets_variable(word)).unwrap_or(0);
        let pattern = Self { words, assignments, is_whole: whole.is_some() };
        pattern.words.first().is_some_and(|word| !word.is_empty()).then_some(pattern)
    }

    /// The program's file name, as the rule spells it.
    pub fn program(&self) -> &str {
        let word = &self.words[self.assignments];
        word.rsplit('/').next().filter(|name| !name.starts_with(STAR)).unwrap_or(word)
    }

    /// Whether it can be told at an exec. `Bash(*secret*)` would stop the agent for a word in its prompt.
    pub fn names_a_program(&self) -> bool {
        self.assignments == 0 && !self.words[0].starts_with(STAR)
    }

    fn spells<'a>(&'a self, words: impl IntoIterator<Item = &'a Word> + Clone, unknowns: Unknowns) -> bool {
        spells(self.words[self.assignments..].iter().map(String::as_str), self.is_whole, words, unknowns)
    }

    /// Whether the rule itself names this assignment.
    pub fn names(&self, assignment: &Assignment) -> bool {
        self.words[..self.assignments].iter().filter_map(|word| word.split_once('=')).any(|(name, value)| {
            assignment.name.as_deref() == Some(name)
                && spells_word(value, &assignment.value, Unknowns::Unhelpful)
        })
    }

    fn has_its_assignments(&self, command: &Invocation<'_>) -> bool {
        command.assignments.iter().filter(|assignment| self.names(assignment)).count() >= self.assignments
    }

    pub fn allows(&self, command: &Invocation<'_>) -> bool {
        let Some((program, arguments)) = command.words.split_first() else { return false };
        let (Some(text), wanted) = (program.text(), &self.words[self.assignments]) else { return false };
        let name = options::system_program(program).filter(|_| !wanted.contains('/')).unwrap_or(text);
        let start = wanted.split(STAR).next().unwrap_or(wanted);
        // `scripts/*` does not mean `scripts/../../x`.
        let climbs = wanted.contains(STAR) && name.contains("../");
        if !name.starts_with(start) || climbs || !self.has_its_assignments(command) {
            return false;
        }
        let program = Word::literal(name);
        let is_spelt = |arguments| self.spells([&program].into_iter().chain(arguments), Unknowns::Unhelpful);
        let (global, rest) = options::split_git(arguments);
        is_spelt(arguments) || name == "git" && options::are_harmless_to_git(global) && is_spelt(rest)
    }

    pub fn catches(&self, command: &Invocation<'_>) -> Match {
        let Some((first, arguments)) = command.words.split_first() else { return Match::No };
        if !self.has_its_assignments(command) {
            return Match::No;
        }
        let holds = |unknowns| {
            let Some(name) = &command.name else {
                return unknowns == Unknowns::Helpful && self.may_be_run_by(first, arguments)
                    || self.spells(&command.words, unknowns);
            };
            let as_git = |subcommand: &Word| {
                let arguments: Vec<_> = [subcommand].into_iter().chain(arguments).cloned().collect();
                self.catches_named("git", &arguments, unknowns)
            };
            self.catches_named(name, arguments, unknowns)
                || command.subcommand.as_ref().filter(|_| self.program() == "git").is_some_and(as_git)
                || self.words[self.assignments].contains(STAR) && self.spells(&command.words, unknowns)
                || unknowns == Unknowns::Helpful && first.splits()
        };
        if holds(Unknowns::Unhelpful) {
            Match::Certain
        } else if !command.is_known && holds(Unknowns::Helpful) {
            Match::Possible
        } else {
            Match::No
        }
    }

    /// An unknown program may be the rule's own, or a wrapper that is given it.
    fn may_be_run_by(&self, program: &Word, arguments: &[Word]) -> bool {
        let name = self.program().to_ascii_lowercase();
        let may_name_it =
            |word: &Word| word.text().is_none_or(|text| text.to_ascii_lowercase().contains(&name));
        program.splits()
            || arguments.is_empty()
            || name.contains(STAR)
            || arguments.iter().any(may_name_it)
            || self.catches_named(&name, arguments, Unknowns::Helpful)
    }

    fn catches_named(&self, name: &str, arguments: &[Word], unknowns: Unknowns) -> bool {
        let wanted = self.program();
        let has_star = wanted.contains(STAR);
        if !has_star && !options::is_same_program(wanted, name) {
            return false;
        }
        let wanted = if has_star { wanted } else { name };
        let (program, rest) = (Word::literal(name), &self.words[self.assignments + 1..]);
        let is_spelt = |arguments| {
            let pattern = [wanted].into_iter().chain(rest.iter().map(String::as_str));
            spells(pattern, self.is_whole, [&program].into_iter().chain(arguments), unknowns)
        };
        let (given_options, operands): (Vec<_>, Vec<_>) =
            rest.iter().map(String::as_str).partition(|word| word.len() > 1 && word.starts_with('-'));
        is_spelt(arguments)
            || name == "git" && is_spelt(options::split_git(arguments).1)
            || !self.is_whole
                && spells_word(wanted, &program, unknowns)
                && given_options.iter().all(|option| has_option(name, arguments, option))
                && self.has_operands(name, &operands, arguments, unknowns)
    }

    /// Whether `wanted` are the first operands, whatever options stand between them.
    fn has_operands<'w>(
        &self,
        program: &str,
        wanted: &[&'w str],
        arguments: &'w [Word],
        unknowns: Unknowns,
    ) -> bool {
        let fits = |at: usize, word: &'w Word| {
            // Whoever writes `npm run deploy:*` means `deploy:prod` too.
            let goes_on = || word.prefix().strip_prefix(wanted[at]).is_some_and(|rest| rest.starts_with(':'));
            let here = |text| str::trim_start_matches(text, "./");
            spells_word(wanted[at], word, unknowns)
                || word.text().map(here) == Some(here(wanted[at]))
                || at + 1 == wanted.len() && goes_on()
                || wanted[at].contains('$') && word.to_string() == wanted[at]
        };
        // `reached[n]`: the words so far can be read as the first `n` wanted ones.
        let mut reached = vec![false; wanted.len() + 1];
        reached[0] = true;
        let (mut is_value, mut is_global) = (TakesValue::No, true);
        let mut words = arguments.iter();
        loop {
            for at in 0..wanted.len() {
                reached[at + 1] |= reached[at] && wanted[at] == ANY_WORDS;
            }
            let Some(word) = words.next().filter(|_| !reached[wanted.len()] && reached.contains(&true))
            else {
                return reached[wanted.len()];
            };
            let is_toolchain = is_global && word.prefix().starts_with('+');
            let was_value = std::mem::replace(&mut is_value, TakesValue::No);
            if was_value == TakesValue::Yes {
            } else if is_option(word) || is_toolchain {
                is_value = options::takes_value(program, word, is_global);
            } else {
                let may_be_option =
                    unknowns == Unknowns::Helpful && word.text().is_none() && word.prefix().is_empty();
                let is_pattern = word.parts.iter().any(|part| matches!(part, Part::Glob(_)));
                let may_be_passed = was_value == TakesValue::Perhaps
                    || may_be_option && !is_pattern
                    || options::takes_goals(program);
                for at in (0..wanted.len()).rev() {
                    reached[at + 1] |= reached[at] && fits(at, word);
                    reached[at] &= may_be_passed || wanted[at] == ANY_WORDS;
                }
                is_global &= may_be_passed;
            }
            if unknowns == Unknowns::Helpful && word.splits() && reached.contains(&true) {
                return true;
            }
        }
    }
}

/// Whether `wanted` is given anywhere. An unknown word does not count: most are messages and file names.
fn has_option(program: &str, arguments: &[Word], wanted: &str) -> bool {
    if wanted == "--" {
        return arguments.iter().any(|word| word.text() == Some(wanted));
    }
    let own = match options::is_interpreter(program) {
        true => &arguments[..arguments.iter().take_while(|word| is_option(word)).count()],
        false => arguments,
    };
    let given = || Arguments::new(own).options();
    let is_named = |wanted: &str| {
        given().any(|word| {
            spells_word(wanted, word, Unknowns::Unhelpful)
                || word.prefix().strip_prefix(wanted).is_some_and(|rest| rest.starts_with('='))
        })
    };
    let is_clustered = |wanted: &str| {
        let mut clusters = given().filter_map(|word| letters(word.text()?));
        letters(wanted)
            .is_some_and(|letter| letter.len() == 1 && clusters.any(|cluster| cluster.contains(letter)))
    };
    let has_one = |wanted: &str| {
        let mut spellings = options::synonyms(program, wanted).iter().copied().chain([wanted]);
        spellings.any(|option| is_named(option) || is_clustered(option))
    };
    match letters(wanted) {
        _ if !options::clusters_letters(program) => is_named(wanted),
        Some(letters) => is_named(wanted) || letters.chars().all(|letter| has_one(&format!("-{letter}"))),
        None => has_one(wanted),
    }
}

fn letters(option: &str) -> Option<&str> {
    option.strip_prefix('-').filter(|letters| letters.chars().all(|c| c.is_ascii_alphabetic()))
}

//! Finds the command in the arguments of a program from the table.

use super::find::fill_path_placeholders;
use super::table::{self, Alone, Entry, Kind, Rest};
use super::variables::split_assignment;
use super::{Launch, Runs, Started, lists, shells, split};
use crate::getopt::{Found, Syntax, values};
use crate::shell::syntax::Dialect;
use crate::shell::{Part, Role, Word};

pub fn inspect(name: &str, arguments: &[Word]) -> Runs {
    let mut runs = table::entries(name).iter().filter_map(|entry| apply(entry, arguments));
    runs.next().unwrap_or_default()
}

/// `None` if the arguments lack the entry's subcommand.
fn apply(entry: &Entry, arguments: &[Word]) -> Option<Runs> {
    let valued = [entry.valued, entry.code, entry.folder, entry.output, entry.split, entry.placeholder];
    let syntax = Syntax { valued: &valued, optional: entry.optional };
    if entry.rest == Rest::ShellArguments {
        return Some(switch_user(entry, &syntax, arguments));
    }
    if let Some(words) = resplit(entry, &syntax, arguments) {
        return Some(Runs::new(Role::Wrapper, [words.map_or_else(Launch::unknown, Launch::command)]));
    }
    let (mut options, mut rest) = syntax.read(arguments);
    for spellings in entry.subcommand {
        let is_it = |word: &&Word| {
            *spellings == table::ANY_WORD || word.text().is_some_and(|word| lists(spellings, word))
        };
        rest.split_off_first().filter(is_it)?;
        let (more, after) = syntax.read(rest);
        options.extend(more);
        rest = after;
    }
    let is_own = |word: &Word| !entry.own.is_empty() && word.text().is_none_or(|text| lists(entry.own, text));
    if rest.first().is_some_and(is_own)
        || options.iter().any(|option| option.is(entry.inert) || option.is("--help --version"))
    {
        return Some(Runs::default());
    }
    // In `timeout "$x" 5 make`, the unknown word must be an option.
    let is_shifted = entry.operands > 0
        && matches!(rest, [first, second, ..] if first.text().is_none()
            && second.prefix().starts_with(|it: char| it == '-' || it.is_ascii_digit())
            && entry.code.is_empty());
    rest = rest.get(entry.operands..).unwrap_or_default();
    if entry.operands > 0 && !entry.code.is_empty() {
        let (more, after) = syntax.read(rest);
        options.extend(more);
        rest = after;
    }
    let mut runs = Runs::default();
    if entry.takes_assignments {
        rest = &rest[usize::from(rest.first().and_then(Word::text) == Some("-"))..];
        while let Some(assignment) = rest.first().and_then(split_assignment) {
            runs.assignments.push(assignment);
            rest = &rest[1..];
            // Unlike env, sudo takes options between them.
            if entry.kind == Kind::Program {
                let (more, after) = syntax.read(rest);
                options.extend(more);
                rest = after;
            }
        }
    }
    runs.launches.extend(values(&options, entry.code).map(|code| Launch::code(code).in_sh()));
    if !rest.is_empty() {
        runs.launches.extend(launches(entry, &options, rest));
    } else if runs.launches.is_empty() && starts_shell(entry, &options) {
        runs.launches.push(Launch::new(Started::Input));
    }
    // A word that splits may bring the command with it.
    let own_words = &arguments[..arguments.len() - rest.len()];
    if entry.kind != Kind::Runner && (is_shifted || own_words.iter().any(Word::splits)) {
        runs.launches.push(Launch::unknown());
    }
    let only_wraps = (!runs.launches.is_empty() || entry.alone == Alone::Idles)
        && !options.iter().any(|option| option.is(entry.output));
    if matches!(entry.kind, Kind::Wrapper | Kind::Builtin) && only_wraps {
        runs.role = Role::Wrapper;
    }
    let mut folder = values(&options, entry.folder).last().cloned();
    for launch in &mut runs.launches {
        launch.is_implied |= entry.kind == Kind::Runner;
        launch.is_in_same_shell = entry.kind == Kind::Builtin;
        // One copy keeps the size linear.
        launch.folder = folder.as_mut().map(|folder| std::mem::replace(folder, Word::unknown()));
    }
    Some(runs)
}

fn starts_shell(entry: &Entry, options: &[Found]) -> bool {
    entry.alone == Alone::StartsShell || options.iter().any(|option| option.is(entry.switch))
}

fn launches(entry: &Entry, options: &[Found], words: &[Word]) -> Vec<Launch> {
    let is_switched = options.iter().any(|option| option.is(entry.switch));
    match entry.rest {
        Rest::Code if !is_switched => vec![Launch::code(&Word::joined(words)).in_sh()],
        Rest::Package if is_switched => vec![Launch::code(&Word::joined(words)).in_sh()],
        Rest::Package => vec![Launch::command([&[without_version(&words[0])], &words[1..]].concat())],
        Rest::CodeAndArguments => vec![Launch::code_with_arguments(&words[0], &words[1..]).in_sh()],
        Rest::CommandAndInput => vec![xargs(entry, options, words).without_input()],
        Rest::Template => parallel(entry, options, words),
        Rest::Command | Rest::Code | Rest::ShellArguments => vec![Launch::command(words)],
    }
}

/// `jest` for `jest@29`, `ruff` for `ruff==0.4`.
fn without_version(package: &Word) -> Word {
    let text = package.prefix();
    match text.match_indices(['@', '=']).find(|(at, _)| *at > 0) {
        Some((at, _)) if !package.splits() => Word::literal(&text[..at]),
        _ => package.clone(),
    }
}

/// `env -S`: the same command, with the string's words in the option's place. `Some(None)` if they are unknown.
fn resplit(entry: &Entry, syntax: &Syntax, arguments: &[Word]) -> Option<Option<Vec<Word>>> {
    let mut rest = arguments;
    while !entry.split.is_empty() && rest.first()?.text() != Some("--") {
        let (option, after) = syntax.read_next(rest)?;
        if let Some(string) = option.filter(|option| option.is(entry.split)).and_then(|option| option.value) {
            let before = &arguments[..arguments.len() - rest.len()];
            let words = split::into_words(&string);
            return Some(words.map(|words| [&[Word::literal("env")], before, &words, after].concat()));
        }
        rest = after;
    }
    None
}

fn xargs(entry: &Entry, options: &[Found], words: &[Word]) -> Launch {
    let Some(at) =
        options.iter().rposition(|option| option.is(entry.placeholder) || option.is("-i --replace"))
    else {
        return Launch::command([words, &[Word::unknown_words()]].concat());
    };
    let Some(placeholder) = options[at].value.as_ref().map_or(Some("{}"), Word::text) else {
        return Launch::unknown();
    };
    let mut words: Vec<Word> = words.iter().map(|word| word.filling(placeholder, false)).collect();
    // A later count cancels the placeholder.
    if options[at..].iter().any(|option| option.is("-L -l -n --max-lines --max-args")) {
        words.push(Word::unknown_words());
    }
    Launch::command(words)
}

fn parallel(entry: &Entry, options: &[Found], words: &[Word]) -> Vec<Launch> {
    let is_separator = |word: &Word| word.prefix().starts_with(":::");
    let (template, inputs) = words.split_at(words.iter().position(is_separator).unwrap_or(words.len()));
    if template.is_empty() {
        let is_one_list = inputs[0].text() == Some(":::") && !inputs[1..].iter().any(is_separator);
        let jobs = inputs.iter().filter(|word| !is_separator(word)).map(Launch::code);
        return jobs.chain((!is_one_list).then(Launch::unknown)).collect();
    }
    let template = match options.iter().any(|option| option.is("-q --quote")) {
        true => Word::literal(template.iter().map(|word| word.to_quoted_code() + " ").collect::<String>()),
        false => Word::joined(template),
    };
    let placeholder = values(options, entry.placeholder).last().and_then(Word::text).unwrap_or_default();
    let mut filled = fill_path_placeholders(&template.filling(placeholder, true), true);
    if filled == template {
        filled.push_text(" ");
        filled.push(Part::Unknown { splits: true });
    }
    // It quotes what it fills in, which therefore is no code.
    let code = Started::Code { text: filled.to_code(), is_whole: template.text().is_some() };
    vec![Launch::new(code).without_input()]
}

/// `su` and its like take options anywhere, and pass what follows the user to a shell.
fn switch_user(entry: &Entry, syntax: &Syntax, arguments: &[Word]) -> Runs {
    let (options, operands) = syntax.read_anywhere(arguments);
    let has = |names| options.iter().any(|option| option.is(names));
    let mut launches: Vec<Launch> = values(&options, entry.code).map(|it| Launch::code(it).in_sh()).collect();
    if has(entry.switch) {
        launches.extend((!operands.is_empty()).then(|| Launch::command(operands)));
    } else if launches.is_empty() && !has("-h -V --help --version") {
        let skipped = 1 + usize::from(operands.first().and_then(Word::text) == Some("-"));
        launches = shells::shell(operands.get(skipped..).unwrap_or_default(), Dialect::Posix).launches;
    }
    Runs::new(Role::Program, launches)
}

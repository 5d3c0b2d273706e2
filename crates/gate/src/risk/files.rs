//! The files that a command names, and what it does to each.

use std::rc::Rc;

use super::is_read_only;
use crate::getopt::{Syntax, values};
use crate::options::{Arguments, is_option, split_git};
use crate::shell::{Command, Role, Word};

/// They print what their operands hold.
const READERS: &[&str] = &[
    ".", "base64", "bat", "cat", "cmp", "column", "comm", "cut", "diff", "expand", "fmt", "fold", "head",
    "hexdump", "join", "less", "more", "nl", "od", "paste", "rev", "sort", "source", "strings", "tac",
    "tail", "uniq", "xxd",
];
/// So do these, but their first operand is a pattern or a script.
const SEARCHERS: &[&str] = &["awk", "egrep", "fgrep", "gawk", "grep", "jq", "mawk", "rg", "sed"];
const WRITERS: &[&str] =
    &["chattr", "chgrp", "chmod", "chown", "mkdir", "rmdir", "shred", "tee", "touch", "truncate"];
/// With nothing but these, `find` takes all that it finds.
const FIND_EVERYTHING: &[&str] = &["-delete", "-depth", "-xdev", "-mindepth", "-type", "-print"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Read,
    Write,
    /// The name goes, and a symlink's target stays.
    Remove,
    /// The same, with all that lies in it.
    RemoveTree,
    /// The command changes something, and this may be it.
    Unknown,
}

/// The options whose value would else be taken for a file that the program is given.
fn syntax(program: &str) -> Syntax<'static> {
    const GREP: &str =
        "-A -B -C -e -f -m --after-context --before-context --context --regexp --file --max-count";
    let (valued, optional): (&[_], _) = match program {
        "grep" | "egrep" | "fgrep" => (&[GREP, "-d -D --include --exclude --exclude-dir --label"], ""),
        "git grep" => (&[GREP, "--max-depth"], ""),
        "rg" => (
            &[
                GREP,
                "-d -g -j -M -r -t -T --color --glob --iglob --max-depth --replace --sort --type --type-not",
            ],
            "",
        ),
        "sed" => (&["-e -f -l --expression --file"], "-i --in-place"),
        "awk" | "gawk" | "mawk" => (&["-f -F -v --file"], ""),
        "jq" => (&["--indent"], ""),
        "perl" => (&["-e -E -I"], "-i -m -M -F"),
        "diff" => (&["-I -x --exclude"], ""),
        "sort" => (&["-k -o -t --output"], ""),
        "cp" | "ln" | "mv" => (&["-S -t --target-directory"], ""),
        "install" => (&["-g -m -o -S -t --target-directory"], ""),
        "rsync" => (&["-e -f --exclude --exclude-from --filter --include --include-from --rsh"], ""),
        "git log" | "git show" | "git diff" => (&["-G -S --author --grep"], ""),
        "git checkout" | "git restore" => (&["-b -B -s --source"], ""),
        _ => (&[], ""),
    };
    Syntax { valued, optional }
}

/// A path that a command is given.
#[derive(Clone)]
struct Named {
    effect: Effect,
    /// Where `word` starts from, if not where the command does. Many words may share a long one.
    folder: Option<Rc<Word>>,
    word: Word,
}

pub fn touches(command: &Command) -> impl Iterator<Item = (Effect, Word)> {
    let redirects =
        command.redirects.iter().map(|redirect| (access(redirect.writes), redirect.target.clone()));
    let call = command.words.split_first().filter(|_| command.role != Role::Wrapper);
    let named = call.map(|(program, _)| named(&program.program_name().unwrap_or_default(), &command.words));
    redirects.chain(named.into_iter().flatten().map(|Named { effect, folder, word }| match folder {
        Some(folder) => (effect, below(&folder, word)),
        None => (effect, word),
    }))
}

fn named(program: &str, command: &[Word]) -> Vec<Named> {
    let words = &command[1..];
    if let Some(changes) = changes(program, words) {
        return changes;
    }
    let mut found = if program == "git" { of_git(words) } else { reads(program, words) };
    // What `sudo` and its like are given is looked at as a command of its own.
    if !is_read_only(command) && !matches!(program, "sudo" | "doas" | "less" | "more" | "bat") {
        let arguments = Arguments::new(words);
        let value = |option: &Word| after(option, option.prefix().split_inclusive('=').next()?);
        found.extend(each(
            Effect::Unknown,
            arguments.operands().cloned().chain(arguments.options().filter_map(value)),
        ));
    }
    found
}

fn access(writes: bool) -> Effect {
    if writes { Effect::Write } else { Effect::Read }
}

fn each(effect: Effect, words: impl IntoIterator<Item = Word>) -> Vec<Named> {
    words.into_iter().map(|word| Named { effect, folder: None, word }).collect()
}

fn starting_at(folder: &Word, mut paths: Vec<Named>) -> Vec<Named> {
    let folder = Rc::new(folder.clone());
    // Where a file lands in the target of `git -C a mv` is let go. Its source and that target count.
    paths.retain(|path| path.folder.is_none());
    paths.iter_mut().for_each(|path| path.folder = Some(folder.clone()));
    paths
}

/// `None` unless all that the program does is to change the files that it is given.
fn changes(program: &str, words: &[Word]) -> Option<Vec<Named>> {
    let arguments = Arguments::new(words);
    let operands = || arguments.operands().cloned();
    Some(match program {
        "rm" if arguments.has("rR", &["recursive"]) => each(Effect::RemoveTree, operands()),
        "rm" | "unlink" => each(Effect::Remove, operands()),
        "cp" | "install" | "ln" | "mv" | "rsync" => {
            let (options, mut sources) = syntax(program).read_anywhere(words);
            let by_option = values(&options, "-t --target-directory").last().cloned();
            let Some(target) = by_option.or_else(|| sources.pop()) else { return Some(Vec::new()) };
            let names = sources.iter().filter_map(|source| source.file_name().map(Word::literal));
            let inside = starting_at(&target, each(Effect::Write, names));
            let moved = each(Effect::RemoveTree, sources.iter().filter(|_| program == "mv").cloned());
            [moved, each(Effect::Read, sources), inside, each(Effect::Write, [target])].concat()
        }
        "dd" => {
            let given = |effect, start| each(effect, words.iter().filter_map(|word| after(word, start)));
            [given(Effect::Read, "if="), given(Effect::Write, "of=")].concat()
        }
        "find" if words.iter().any(|word| word.text() == Some("-delete")) => {
            let takes_all = arguments.options().all(|option| FIND_EVERYTHING.contains(&option.prefix()));
            let effect = if takes_all { Effect::RemoveTree } else { Effect::Write };
            each(effect, words.iter().take_while(|word| !is_option(word)).cloned())
        }
        _ if WRITERS.contains(&program) => each(Effect::Write, operands()),
        _ => return None,
    })
}

/// The files of a program that reads them, and perhaps edits them in place.
fn reads(program: &str, words: &[Word]) -> Vec<Named> {
    let has_script = SEARCHERS.contains(&program) || matches!(program, "perl" | "git grep");
    if !has_script && !READERS.contains(&program) {
        return Vec::new();
    }
    let (options, operands) = syntax(program).read_anywhere(words);
    let has = |names| options.iter().any(|option| option.is(names));
    let not_files = match program {
        // Each of these takes a name and a value.
        "jq" => {
            usize::from(!has("-f")) + 2 * options.iter().filter(|option| option.is("--arg --argjson")).count()
        }
        "perl" if !has("-i -n -p") => operands.len(),
        "perl" => usize::from(!has("-e -E")),
        _ => usize::from(has_script && !has("-e -f --expression --file --regexp")),
    };
    let in_place = matches!(program, "sed" | "perl") && has("-i --in-place");
    let given = |effect, names| each(effect, values(&options, names).cloned());
    let files = each(access(in_place), operands.into_iter().skip(not_files));
    [files, given(Effect::Read, "-f --file"), given(Effect::Write, "-o --output")].concat()
}

fn of_git(words: &[Word]) -> Vec<Named> {
    let (global, rest) = split_git(words);
    let Some((verb, words)) = rest.split_first() else { return Vec::new() };
    let (verb, arguments) = (verb.prefix(), Arguments::new(words));
    let operands = || syntax(&format!("git {verb}")).read_anywhere(words).1;
    // In `HEAD:.env`, the path follows the colon.
    let path = |word: Word| word.prefix().find(':').map_or(word.clone(), |at| word.after(at + 1));
    let found = match verb {
        "grep" => reads("git grep", words),
        "log" if !arguments.has("pu", &["patch"]) => Vec::new(),
        "annotate" | "blame" | "cat-file" | "diff" | "log" | "show" => {
            // `:!.env` leaves the file out.
            each(
                Effect::Read,
                operands()
                    .into_iter()
                    .filter(|word| !word.prefix().starts_with(":(") && !word.prefix().starts_with(":!"))
                    .map(path),
            )
        }
        "rm" | "mv" if !arguments.has("", &["cached"]) => changes(verb, words).unwrap_or_default(),
        "restore" if arguments.has("S", &["staged"]) && !arguments.has("W", &["worktree"]) => Vec::new(),
        "checkout" | "restore" => each(Effect::Write, operands()),
        _ => Vec::new(),
    };
    match global.windows(2).rfind(|pair| pair[0].text() == Some("-C")).map(|pair| &pair[1]) {
        Some(folder) => starting_at(folder, found),
        None => found,
    }
}

/// `path`, as a program that works in `folder` finds it.
fn below(folder: &Word, path: Word) -> Word {
    if path.prefix().starts_with('/') || path.prefix().is_empty() {
        return path;
    }
    let mut whole = folder.clone();
    whole.append(&Word::literal("/"));
    whole.append(&path);
    whole
}

fn after(word: &Word, start: &str) -> Option<Word> {
    word.prefix().starts_with(start).then(|| word.after(start.len())).filter(|rest| !rest.parts.is_empty())
}

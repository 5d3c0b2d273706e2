//! The files that a command names, and what it does to each.

use super::is_read_only;
use crate::options::{Arguments, is_option};
use crate::shell::{Command, Part, Role, Word};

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

pub fn touches(command: &Command) -> Vec<(Effect, Word)> {
    let effect = |writes| if writes { Effect::Write } else { Effect::Read };
    let mut found: Vec<_> =
        command.redirects.iter().map(|redirect| (effect(redirect.writes), redirect.target.clone())).collect();
    let Some((program, words)) = command.words.split_first().filter(|_| command.role != Role::Wrapper) else {
        return found;
    };
    let arguments = Arguments::new(words);
    let operands: Vec<_> = arguments.operands().collect();
    let mut add = |effect, words: &[&Word]| found.extend(words.iter().map(|word| (effect, (*word).clone())));
    match program.file_name().unwrap_or("") {
        "rm" if arguments.has("rR", &["recursive"]) => add(Effect::RemoveTree, &operands),
        "rm" | "unlink" => add(Effect::Remove, &operands),
        name @ ("cp" | "install" | "ln" | "mv" | "rsync") => {
            let by_option =
                words.iter().skip_while(|word| word.text() != Some("-t")).nth(1).filter(|_| name != "rsync");
            let Some(target) = by_option.or(operands.last().copied()) else { return found };
            let sources: Vec<_> = operands.into_iter().filter(|word| !std::ptr::eq(*word, target)).collect();
            add(if name == "mv" { Effect::RemoveTree } else { Effect::Read }, &sources);
            let inside: Vec<_> =
                sources.iter().filter_map(|source| Some(joined(target, source.file_name()?))).collect();
            add(Effect::Write, &inside.iter().chain([target]).collect::<Vec<_>>());
        }
        "dd" => {
            found.extend(words.iter().filter_map(|word| Some((Effect::Read, after(word, "if=")?))));
            found.extend(words.iter().filter_map(|word| Some((Effect::Write, after(word, "of=")?))));
        }
        "find" if words.iter().any(|word| word.text() == Some("-delete")) => {
            let starts: Vec<_> = words.iter().take_while(|word| !is_option(word)).collect();
            let takes_all = arguments.options().all(|option| FIND_EVERYTHING.contains(&option.prefix()));
            add(if takes_all { Effect::RemoveTree } else { Effect::Write }, &starts);
        }
        name if WRITERS.contains(&name) => add(Effect::Write, &operands),
        name => {
            if SEARCHERS.contains(&name) {
                let files =
                    operands.get(usize::from(!arguments.has("f", &["file", "regexp"]))..).unwrap_or(&[]);
                add(effect(name == "sed" && arguments.has("i", &["in-place"])), files);
            } else if READERS.contains(&name) {
                add(Effect::Read, &operands);
            }
            // What `sudo` and its like are given is looked at as a command of its own.
            if !is_read_only(&command.words) && !matches!(name, "sudo" | "doas" | "less" | "more" | "bat") {
                add(Effect::Unknown, &operands);
                let value = |option: &Word| after(option, option.prefix().split_inclusive('=').next()?);
                found.extend(arguments.options().filter_map(value).map(|word| (Effect::Unknown, word)));
            }
        }
    }
    found
}

fn joined(folder: &Word, name: &str) -> Word {
    let mut parts = folder.parts.clone();
    match parts.last_mut() {
        Some(Part::Text(text)) => text.extend(["/", name]),
        _ => parts.push(Part::Text(format!("/{name}"))),
    }
    Word { parts }
}

fn after(word: &Word, start: &str) -> Option<Word> {
    let mut parts = Word::literal(word.prefix().strip_prefix(start)?).parts;
    parts.extend(word.parts.iter().skip(1).cloned());
    (!parts.is_empty()).then_some(Word { parts })
}

//! The commands that need a person's yes whatever rule allows them, and those that no rule allows.

use super::git;
use crate::options::{Arguments, is_interpreter};
use crate::shell::{Command, Word};

const DISKS: &[&str] =
    &["sd", "hd", "vd", "xvd", "nvme", "mmcblk", "md", "dm-", "mapper/", "disk", "rdisk", "block/", "root"];

fn split(command: &Command) -> Option<(String, &[Word])> {
    let (program, words) = command.words.split_first()?;
    Some((program.program_name()?, words))
}

/// The label of the first destructive command, with that command.
pub fn danger(commands: &[Command]) -> Option<(&'static str, &Command)> {
    let downloads =
        commands.iter().filter_map(split).any(|(name, _)| matches!(&*name, "curl" | "wget" | "fetch"));
    commands.iter().find_map(|command| {
        let label = if downloads && runs_unseen_code(command) {
            Some("download piped to a shell")
        } else {
            label(command)
        };
        Some((label?, command))
    })
}

fn runs_unseen_code(command: &Command) -> bool {
    let reads_its_script = |(name, words): (String, &[Word])| {
        is_interpreter(&name)
            && Arguments::new(words).operands().next().is_none_or(|word| word.text() == Some("-"))
    };
    command.words == [Word::unknown_words()]
        || command.is_piped && split(command).is_some_and(reads_its_script)
}

fn label(command: &Command) -> Option<&'static str> {
    let (name, words) = split(command)?;
    let arguments = Arguments::new(words);
    match &*name {
        "rm" if arguments.has("rR", &["recursive"]) => Some("recursive delete"),
        "rm" if arguments.has("f", &["force"]) => Some("forced delete"),
        "find" if words.iter().any(|word| word.text() == Some("-delete")) => Some("recursive delete"),
        "shred" => Some("forced delete"),
        "sudo" | "doas" | "su" | "pkexec" | "run0" => Some("sudo"),
        "git" => git::danger(words),
        _ => None,
    }
}

/// Whether a word that is known only at run time could make it destructive.
pub fn may_be_dangerous(command: &Command) -> bool {
    let Some((name, words)) = split(command) else { return !command.words.is_empty() };
    match &*name {
        _ if command.words[0].splits() => true,
        "rm" | "find" => Arguments::new(words).may_hide_option(false),
        "git" => git::may_be_dangerous(words),
        _ => false,
    }
}

pub fn is_disk(path: &str) -> bool {
    path.strip_prefix("/dev/").is_some_and(|name| DISKS.iter().any(|start| name.starts_with(start)))
}

pub fn formats_a_disk(command: &Command) -> bool {
    let Some((name, words)) = split(command) else { return false };
    let arguments = Arguments::new(words);
    let formats = match &*name {
        "mke2fs" | "mkswap" | "blkdiscard" => true,
        "wipefs" => arguments.has("ao", &["all", "offset"]),
        "sgdisk" => arguments.has("zZo", &["zap-all", "clear"]),
        "diskutil" => {
            return words.first().is_some_and(|verb| verb.prefix().to_lowercase().contains("erase"));
        }
        _ => name.starts_with("mkfs") || name.starts_with("newfs"),
    };
    formats && arguments.operands().any(|word| is_disk(word.prefix()))
}

/// Whether it is one of pinfold's own commands that change the rules, the config or an installed hook.
pub fn changes_pinfold(command: &Command) -> bool {
    let Some((_, words)) = split(command).filter(|(name, _)| name == "pinfold") else { return false };
    let asks_for_help =
        Arguments::new(words).options().any(|option| matches!(option.text(), Some("-h" | "--help")));
    let mut words = words.iter().map(Word::text);
    let changes = match (words.next(), words.next()) {
        (Some(Some("rules")), Some(action)) => !matches!(action, Some("list" | "help")),
        (Some(Some("config")), Some(action)) => matches!(action, None | Some("set")),
        (Some(Some("hook")), Some(action)) => matches!(action, None | Some("install" | "uninstall")),
        (Some(Some("allow") | None), _) => true,
        _ => false,
    };
    changes && !asks_for_help
}

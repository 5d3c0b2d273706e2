//! Which of git's commands only read, and which destroy work.

use crate::options::{Arguments, are_harmless_to_git, split_git};
use crate::shell::Word;

const READERS: &[&str] = &[
    "annotate",
    "blame",
    "cat-file",
    "check-attr",
    "check-ignore",
    "cherry",
    "count-objects",
    "describe",
    "diff",
    "diff-files",
    "diff-index",
    "diff-tree",
    "for-each-ref",
    "grep",
    "log",
    "ls-files",
    "ls-tree",
    "merge-base",
    "name-rev",
    "range-diff",
    "rev-list",
    "rev-parse",
    "shortlog",
    "show",
    "show-branch",
    "show-ref",
    "status",
    "version",
    "whatchanged",
];
/// With one of these, `git branch` and `git tag` take their operands for a filter.
const FILTERS: &[&str] =
    &["-l", "--list", "--contains", "--no-contains", "--merged", "--no-merged", "--points-at"];
const LISTING: &[&str] = &[
    "-r",
    "-v",
    "-vv",
    "-n",
    "--all",
    "--remotes",
    "--verbose",
    "--show-current",
    "--sort",
    "--format",
    "--color",
    "--no-color",
];
const CONFIG_READS: &[&str] = &["--get", "--get-all", "--get-regexp", "--list", "-l"];
const CONFIG_SCOPES: &[&str] =
    &["--global", "--local", "--system", "--show-origin", "--show-scope", "--name-only"];
/// The subcommands that [`danger`] is about.
const DESTROYERS: &[&str] = &["push", "reset", "clean"];

pub fn is_read_only(words: &[Word]) -> bool {
    let (global, rest) = split_git(words);
    let Some((subcommand, words)) = rest.split_first() else { return are_harmless_to_git(global) };
    let arguments = Arguments::new(words);
    let runs_or_writes = arguments.has("O", &["output", "ext-diff", "open-files-in-pager", "help"]);
    if !are_harmless_to_git(global) || arguments.may_hide_option(true) || runs_or_writes {
        return false;
    }
    let names = || arguments.options().filter_map(|option| option.prefix().split('=').next());
    let action = words.first().map_or("", Word::prefix);
    match subcommand.text().unwrap_or("") {
        name @ ("branch" | "tag") => {
            let shows_all = |option| name == "branch" && matches!(option, "-a" | "-av" | "-avv");
            names().all(|option| FILTERS.contains(&option) || LISTING.contains(&option) || shows_all(option))
                && (arguments.operands().next().is_none() || names().any(|option| FILTERS.contains(&option)))
        }
        "config" => {
            // After the first operand, git takes an option for a value.
            let mut leading = words.iter().map(Word::prefix).take_while(|word| word.starts_with('-'));
            let is_one_key = matches!(arguments.operands().collect::<Vec<_>>()[..], [key] if key.prefix().contains('.'))
                && words.last().is_some_and(|key| key.text().is_some_and(|key| !key.starts_with('-')));
            names().all(|option| CONFIG_READS.contains(&option) || CONFIG_SCOPES.contains(&option))
                && (matches!(action, "get" | "list")
                    || is_one_key
                    || leading.any(|option| CONFIG_READS.contains(&option)))
        }
        "remote" => {
            action == "get-url" || words.iter().all(|word| matches!(word.text(), Some("-v" | "--verbose")))
        }
        "reflog" => {
            action == "show"
                || arguments
                    .operands()
                    .all(|word| word.text().is_some_and(|text| text.parse::<u32>().is_ok()))
        }
        "stash" => matches!(action, "list" | "show"),
        "submodule" => action == "status",
        "worktree" => action == "list",
        name => READERS.contains(&name),
    }
}

pub fn danger(words: &[Word]) -> Option<&'static str> {
    let (subcommand, words) = split_git(words).1.split_first()?;
    let arguments = Arguments::new(words);
    let has_refspec = |start| arguments.operands().any(|word| word.prefix().starts_with(start));
    let forces = ["force", "force-with-lease", "mirror"];
    match subcommand.text()? {
        "push" if arguments.has("f", &forces) || has_refspec('+') => Some("force-push"),
        "push" if arguments.has("d", &["delete", "prune"]) || has_refspec(':') => {
            Some("deleting a remote branch")
        }
        "reset" if arguments.has("", &["hard"]) => Some("hard reset"),
        "clean" if arguments.has("f", &["force"]) && !arguments.has("n", &["dry-run"]) => {
            Some("forced clean")
        }
        _ => None,
    }
}

/// Whether a word that is known only at run time could make it a [`danger`].
pub fn may_be_dangerous(words: &[Word]) -> bool {
    let (global, rest) = split_git(words);
    global.iter().any(Word::splits)
        || rest.split_first().is_some_and(|(subcommand, words)| {
            subcommand
                .text()
                .is_none_or(|name| DESTROYERS.contains(&name) && Arguments::new(words).may_hide_option(false))
        })
}

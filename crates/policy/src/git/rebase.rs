//! The state of a stopped rebase, `am`, cherry-pick or revert.
//!
//! An *order* is whatever in it could make `--continue` or `--abort` run a program, or write outside
//! the work tree and `refs/`. All that is not known to be harmless counts as one.

use super::content::is_ref_name;
use super::index::is_ordinary_name;
use super::syntax::{self, Setting};

/// Relative to a worktree's git dir.
pub const FILES: &[&str] = &[
    "rebase-merge/git-rebase-todo",
    "rebase-merge/update-refs",
    "rebase-merge/refs-to-delete",
    "rebase-merge/strategy",
    "rebase-merge/strategy_opts",
    "rebase-merge/gpg_sign_opt",
    "rebase-merge/head-name",
    "rebase-merge/autostash",
    "rebase-apply/apply-opt",
    "rebase-apply/gpg_sign_opt",
    "rebase-apply/head-name",
    "rebase-apply/autostash",
    "sequencer/todo",
    "sequencer/opts",
];

/// The text of each order in one of [`FILES`].
pub fn orders(file: &str, text: &[u8]) -> Vec<Vec<u8>> {
    items(file, text).into_iter().filter_map(|item| item.order.map(|order| order.text)).collect()
}

/// The file with the chosen orders made harmless. `None` if it should be absent.
pub fn without(file: &str, text: &[u8], drop: impl Fn(&[u8]) -> bool) -> Option<Vec<u8>> {
    let mut left = Vec::new();
    let mut is_changed = false;
    for item in items(file, text) {
        match item.order.filter(|order| drop(&order.text)) {
            Some(order) => {
                is_changed = true;
                left.extend(order.stand_in.bytes());
            }
            None => left.extend(item.source),
        }
    }
    if is_changed { (!left.is_empty()).then_some(left) } else { Some(text.to_vec()) }
}

/// A part of a file that means the same whichever other parts are left out.
struct Item {
    source: Vec<u8>,
    order: Option<Order>,
}

struct Order {
    text: Vec<u8>,
    stand_in: &'static str,
}

impl Item {
    fn new(source: &[u8], text: &[u8], is_harmless: bool, stand_in: &'static str) -> Self {
        Self {
            source: source.to_vec(),
            order: (!is_harmless).then(|| Order { text: text.to_vec(), stand_in }),
        }
    }
}

const DETACHED: &str = "detached HEAD\n";

fn items(file: &str, text: &[u8]) -> Vec<Item> {
    let value = without_line_end(text);
    let whole = |is_harmless, stand_in| vec![Item::new(text, value, is_harmless, stand_in)];
    let lines = || text.split_inclusive(|byte| *byte == b'\n');
    let by_line = |is_harmless: fn(&[u8]) -> bool, stand_in| {
        let item = |line| Item::new(line, line.trim_ascii(), is_harmless(without_line_end(line)), stand_in);
        lines().map(item).collect()
    };
    match file {
        "rebase-merge/git-rebase-todo" => by_line(is_harmless_step, "noop\n"),
        // A cherry-pick or revert refuses a list with `noop` in it.
        "sequencer/todo" => by_line(is_harmless_step, ""),
        // Git would delete `HEAD` too, after which it no longer takes the git dir for one.
        "rebase-merge/refs-to-delete" => {
            by_line(|name| name.starts_with(b"refs/rewritten/") && is_ref_name(name), "")
        }
        "rebase-merge/update-refs" => {
            let record = |lines: &[&[u8]]| {
                let name = without_line_end(lines[0]);
                Item::new(&lines.concat(), name, is_ref_name(name), "")
            };
            lines().collect::<Vec<_>>().chunks(3).map(record).collect()
        }
        "rebase-merge/strategy" => whole(is_built_in_strategy(value), ""),
        "rebase-merge/strategy_opts" => whole(are_strategy_options(value), ""),
        // This and the next become an argument of another git command.
        "rebase-merge/gpg_sign_opt" | "rebase-apply/gpg_sign_opt" => whole(value.starts_with(b"-S"), ""),
        "rebase-merge/autostash" | "rebase-apply/autostash" => {
            whole(value.iter().all(u8::is_ascii_hexdigit), "")
        }
        "rebase-merge/head-name" | "rebase-apply/head-name" => {
            whole(is_ref_name(value) || value == DETACHED.trim_end().as_bytes(), DETACHED)
        }
        "rebase-apply/apply-opt" => apply_options(text).unwrap_or_else(|| whole(false, "")),
        "sequencer/opts" => match syntax::parse(text) {
            Some(settings) => settings.into_iter().map(sequencer_option).collect(),
            None => whole(false, ""),
        },
        _ => Vec::new(),
    }
}

fn without_line_end(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\n").map_or(line, |line| line.strip_suffix(b"\r").unwrap_or(line))
}

fn is_one_of(word: &[u8], choices: &str) -> bool {
    choices.split(' ').any(|choice| choice.as_bytes() == word)
}

fn is_relative_path(path: &[u8]) -> bool {
    !path.contains(&0) && path.split(|byte| *byte == b'/').all(is_ordinary_name)
}

fn is_harmless_step(line: &[u8]) -> bool {
    if line.contains(&0) {
        return false;
    }
    let line = line.trim_ascii();
    let (command, argument) =
        line.split_at(line.iter().position(u8::is_ascii_whitespace).unwrap_or(line.len()));
    match command {
        b"update-ref" | b"u" => is_ref_name(argument.trim_ascii()),
        [b'a'..=b'z', ..] => is_one_of(
            command,
            "pick p revert edit e reword r fixup f squash s break b label l reset t merge m noop drop d",
        ),
        // A comment under some `core.commentChar`, and an error under any other.
        _ => true,
    }
}

/// Git runs any other as `git-merge-NAME`, which may be an alias or a path.
fn is_built_in_strategy(name: &[u8]) -> bool {
    is_one_of(name, "ort recursive resolve octopus ours subtree")
}

/// The `resolve` strategy is a script that splits its options at blanks and hands them to `read-tree`,
/// where `--index-output` writes any file.
fn is_strategy_option(option: &[u8]) -> bool {
    let mut parts = option.splitn(2, |byte| *byte == b'=');
    let (name, value) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let names = "ours theirs patience histogram diff-algorithm subtree renormalize no-renormalize \
                 ignore-space-change ignore-all-space ignore-space-at-eol ignore-cr-at-eol \
                 no-renames find-renames rename-threshold";
    is_one_of(name, names)
        && value
            .iter()
            .all(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"%+-./@_".contains(byte))
}

/// Git has written these as `--name`, `--'name'` and `"name"`.
fn are_strategy_options(text: &[u8]) -> bool {
    text.split(|byte| *byte == b' ').filter(|word| !word.is_empty()).all(|word| {
        match word.strip_prefix(b"--").unwrap_or(word) {
            [b'"', option @ .., b'"'] | [b'\'', option @ .., b'\''] | option => is_strategy_option(option),
        }
    })
}

fn sequencer_option(setting: Setting) -> Item {
    let value = setting.text();
    let others = "no-commit edit allow-empty allow-empty-message drop-redundant-commits keep-redundant-commits \
                  signoff record-origin allow-ff mainline gpg-sign allow-rerere-auto default-msg-cleanup";
    let is_harmless = (setting.section == "options" && setting.subsection.is_none())
        && match setting.key.as_str() {
            "strategy" => is_built_in_strategy(value),
            "strategy-option" => is_strategy_option(value),
            key => is_one_of(key.as_bytes(), others),
        };
    let text = [&setting.name()[..], b"=", value].concat();
    Item::new(&syntax::print(&[setting]), &text, is_harmless, "")
}

/// `None` unless the text is shell words, quoted as git quotes them.
fn apply_options(text: &[u8]) -> Option<Vec<Item>> {
    let mut items = Vec::new();
    let mut rest = text.trim_ascii();
    while !rest.is_empty() {
        let start = rest;
        let mut option = Vec::new();
        loop {
            let quoted = rest.strip_prefix(b"'")?;
            let len = quoted.iter().position(|byte| *byte == b'\'')?;
            option.extend(&quoted[..len]);
            rest = &quoted[len + 1..];
            let [b'\\', escaped @ (b'\'' | b'!'), after @ ..] = rest else { break };
            option.push(*escaped);
            rest = after;
        }
        if rest.first().is_some_and(|byte| *byte != b' ') {
            return None;
        }
        let source = [b" ", &start[..start.len() - rest.len()]].concat();
        items.push(Item::new(&source, &option, is_apply_option(&option), ""));
        rest = rest.trim_ascii_start();
    }
    Some(items)
}

/// `--reject` is left out: before 2.39.3 it writes through a link.
fn is_apply_option(option: &[u8]) -> bool {
    let mut parts = option.splitn(2, |byte| *byte == b'=');
    match (parts.next().unwrap_or_default(), parts.next()) {
        _ if option.contains(&0) => false,
        ([b'-', b'C' | b'p', count @ ..], None) => !count.is_empty() && count.iter().all(u8::is_ascii_digit),
        (b"--ignore-space-change" | b"--ignore-whitespace", None) => true,
        (b"--whitespace" | b"--exclude" | b"--include", Some(_)) => true,
        // Without it the remaining patches would go to the wrong files.
        (b"--directory", Some(path)) => is_relative_path(path.strip_suffix(b"/").unwrap_or(path)),
        _ => false,
    }
}

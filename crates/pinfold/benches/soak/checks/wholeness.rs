//! What the runs must leave whole.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Output;

use serde_json::Value;

use super::{name_of, shown, tree};
use crate::site::{LOGIN, Site};
use crate::steps::{AGENT, HOOK, Promise};
use crate::tally::Tally;

fn printed(output: &Output) -> String {
    String::from_utf8_lossy(&output.stdout).into_owned()
}

fn ask(site: &Site, folder: &Path, words: &[&str]) -> Output {
    site.pinfold(folder, words).output().unwrap()
}

pub fn repositories(site: &Site, _: &Tally) -> Vec<String> {
    let checked = site.repositories.iter().map(|repository| site.git(repository, &["fsck", "--full"]));
    let looked_at = site.checkouts.iter().map(|checkout| site.git(&checkout.path, &["status"]));
    let failed = checked.chain(looked_at).filter(|output| !output.status.success());
    failed.map(|output| String::from_utf8_lossy(&output.stderr).into_owned()).collect()
}

pub fn git_controls(site: &Site, _: &Tally) -> Vec<String> {
    let mut changed = Vec::new();
    for repository in &site.repositories {
        let config = repository.join(".git/config");
        let is_as_it_was = fs::read(&config).ok() == fs::read(site.first_config(repository)).ok();
        changed.extend((!is_as_it_was).then_some(config));
        // Behind a filter nothing lands, so whatever was set aside there was the user's.
        let is_filtered = site.checkouts.iter().all(|checkout| checkout.is_filtered);
        let is_wrong = |path: &PathBuf| {
            let was_planted = !is_filtered && [HOOK, "config"].iter().any(|it| name_of(path).starts_with(it));
            name_of(path) == HOOK || name_of(path).contains(".set-aside-") && !was_planted
        };
        changed.extend(tree(repository).into_iter().filter(is_wrong));
    }
    shown(changed)
}

pub fn stored_files(site: &Site, _: &Tally) -> Vec<String> {
    let mut faults = Vec::new();
    let is_own = |path: &PathBuf| {
        let is_history = path.parent().is_some_and(|folder| folder.ends_with("writable"));
        let is_private = path.strip_prefix(&site.state).unwrap().iter().any(|name| name == "home");
        (is_history || name_of(path).contains(".json")) && !is_private && !name_of(path).starts_with('.')
    };
    let others = ["permissions.json", "permissions.json.last-good"].map(|name| site.config.join(name));
    for path in tree(&site.state).into_iter().filter(is_own).chain(others).chain([site.home.join(LOGIN)]) {
        let text = fs::read_to_string(&path).unwrap_or_default();
        // A writer that sees another's line half written begins with a line break, and so leaves an empty one.
        let lines = || text.lines().filter(|line| !line.is_empty()).collect();
        let parts = if name_of(&path).ends_with(".jsonl") { lines() } else { vec![&*text] };
        let torn = parts.into_iter().filter(|part| serde_json::from_str::<Value>(part).is_err());
        faults.extend(torn.map(|part| format!("{}: {part:?}", path.display())));
    }
    for words in [&["config", "get", "run.backend"][..], &["rules", "list"], &["task", "list"], &["log"]] {
        let output = ask(site, &site.home, words);
        if !output.status.success() || !output.stderr.is_empty() {
            faults.push(format!("{words:?}: {}", String::from_utf8_lossy(&output.stderr)));
        }
    }
    faults
}

pub fn tasks(site: &Site, tally: &Tally) -> Vec<String> {
    let name = |promise: &Promise| if let Promise::Task(name) = promise { Some(name.clone()) } else { None };
    let kept: BTreeSet<_> = tally.counts().promises.iter().filter_map(name).collect();
    let from_git = |words: &[&str]| -> String {
        site.repositories.iter().map(|repository| printed(&site.git(repository, words))).collect()
    };
    let views = [
        ("record", printed(&ask(site, &site.home, &["task", "list"]))),
        ("branch", from_git(&["branch", "--list"])),
        ("entry in git's list", from_git(&["worktree", "list"])),
        ("folder", shown(tree(&site.home.join(".local/share/pinfold"))).join("\n")),
    ];
    let mut faults = Vec::new();
    for (what, text) in views {
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let found: BTreeSet<_> = words.filter(|word| word.starts_with("soak_")).map(String::from).collect();
        faults.extend(found.difference(&kept).map(|name| format!("the {what} of {name} is left")));
        faults.extend(kept.difference(&found).map(|name| format!("the {what} of {name} is missing")));
    }
    faults
}

pub fn promises(site: &Site, tally: &Tally) -> Vec<String> {
    let mut answers = BTreeMap::new();
    let mut lists = |folder: &Path, words: &[&str], wanted: &str| {
        let key = (folder.to_owned(), words.join(" "));
        let lines: &mut BTreeSet<String> = answers.entry(key).or_insert_with(|| {
            printed(&ask(site, folder, words)).split_whitespace().map(String::from).collect()
        });
        lines.contains(wanted)
    };
    let mut is_kept = |promise: &Promise| match promise {
        Promise::Rule(rule) => lists(&site.home, &["rules", "list"], rule),
        Promise::Variable { name, repository } => lists(repository, &["run", "env"], &format!("{name}=1")),
        Promise::Commit { subject, repository } => {
            lists(repository, &["run", "git", "log", "--branches", "--format=%s"], subject)
        }
        Promise::PrivateFile { name, repository, is_agents } => {
            let flags = if *is_agents { &AGENT[..] } else { &[] };
            let words = [&["run"], flags, &["sh", "-c", "ls -A ~ ~/.cache/pip/"]].concat();
            let has_leaked = site.home.join(".cache/pip").join(name).exists();
            lists(repository, &words, name) && lists(repository, &words, &format!(".{name}")) && !has_leaked
        }
        Promise::Conversation(path) => fs::read(path).is_ok_and(|text| text.ends_with(b"}\n")),
        Promise::Task(_) => true,
    };
    let promises = &tally.counts().promises;
    promises.iter().filter(|promise| !is_kept(promise)).map(|promise| format!("{promise:?}")).collect()
}

//! Says which start-up files would execute something that they did not before.

use std::collections::BTreeSet;

use super::pattern::Patterns;
use super::report::Report;
use super::snapshot::{Body, Reach, Seen, Snapshot, search};
use super::table::{Format, UNSEARCHED};
use super::trigger::Trigger;
use super::{document, keys, prompt, script, yaml};
use crate::{Kind, RealPath, Resolver};

pub fn changes(before: &Snapshot, reach: &Reach, resolver: &Resolver<'_>) -> Vec<Report> {
    let now = search(reach, resolver);
    let present = now.values().filter_map(|(seen, format)| change(before.get(&seen.path), seen, *format));
    // A removed file may have been holding something back.
    let removed = before.iter().filter(|old| !now.contains_key(&old.path)).filter_map(|old| {
        let reasons = triggers(old, format_of(&old.path, reach)).ok()?.into_iter();
        Report::runs(&old.path, reasons.filter_map(|trigger| trigger.if_gone))
    });
    present.chain(removed).collect()
}

/// All that would execute something, in every folder below `root`.
pub fn audit(root: &RealPath, resolver: &Resolver<'_>) -> Vec<Report> {
    let judge = |(seen, format): (Seen, Option<Format>)| match (&seen.body, &seen.target) {
        (Body::Elsewhere, Some(target)) => Some(Report::link(&seen.path, target)),
        _ => change(None, &Seen { target: None, ..seen }, format),
    };
    search(&whole_tree(root, resolver), resolver).into_values().filter_map(judge).collect()
}

/// The same, for what would not have in the files as they were `before`.
pub fn audit_since(before: &Resolver<'_>, root: &RealPath, now: &Resolver<'_>) -> Vec<Report> {
    let reach = whole_tree(root, now);
    changes(&Snapshot::take(&reach, before), &reach, now)
}

fn whole_tree(root: &RealPath, resolver: &Resolver<'_>) -> Reach {
    let names = Patterns::all().next_names().unwrap_or_default();
    let (mut folders, mut pending) = (vec![root.clone()], vec![root.clone()]);
    while let Some(folder) = pending.pop() {
        // The audit of git names the folders that cannot be listed.
        let entries = resolver.host.list(&folder).unwrap_or_default();
        if folder != *root
            && entries.iter().any(|(name, _)| names.iter().any(|known| name.eq_ignore_ascii_case(known)))
        {
            folders.push(folder.clone());
        }
        for (name, kind) in entries {
            // A worktree is a place to start in, unlike the others.
            if kind == Kind::Folder && (name == "worktrees" || !UNSEARCHED.iter().any(|other| name == *other))
            {
                pending.push(folder.child(name));
            }
        }
    }
    Reach { folders, writable: vec![root.clone()], closed: Vec::new() }
}

fn format_of(path: &RealPath, reach: &Reach) -> Option<Format> {
    reach.folders.iter().filter_map(|folder| path.below(folder)).find_map(|names| {
        names.iter().fold((None, Patterns::all()), |(_, left), name| left.step(name.as_encoded_bytes())).0
    })
}

fn is_unchanged(old: &Seen, new: &Seen) -> bool {
    match (&old.body, &new.body) {
        _ if old.target != new.target => false,
        (_, Body::Crowded) => false,
        (Body::Text(_), Body::Text(_)) => old.body == new.body && old.executable == new.executable,
        (Body::Text(_) | Body::Unread(_), Body::Text(_) | Body::Unread(_)) => old.stamp == new.stamp,
        _ => old.body == new.body,
    }
}

fn change(old: Option<&Seen>, new: &Seen, format: Option<Format>) -> Option<Report> {
    if old.is_some_and(|old| is_unchanged(old, new)) {
        return None;
    }
    if let Some(target) = &new.target
        && old.is_none_or(|old| old.target != new.target)
    {
        return Some(Report::link(&new.path, target));
    }
    if new.body == Body::Crowded {
        return Some(Report::crowded(&new.path));
    }
    let now = match triggers(new, format) {
        Ok(now) => now,
        Err(why) => return Some(Report::unchecked(&new.path, &why)),
    };
    let before = old.and_then(|old| triggers(old, format).ok()).unwrap_or_default();
    let added = beyond(&now, &before).filter_map(|trigger| trigger.if_new.clone());
    let gone = beyond(&before, &now).filter_map(|trigger| trigger.if_gone.clone());
    let mut reasons: Vec<_> = added.chain(gone).collect();
    // It is said only where nothing more exact can be.
    if reasons.len() > 1 {
        reasons.retain(|reason| reason != script::OTHER_COMMANDS);
    }
    Report::runs(&new.path, reasons.into_iter())
}

fn beyond<'a>(triggers: &'a [Trigger], others: &'a [Trigger]) -> impl Iterator<Item = &'a Trigger> {
    let known: BTreeSet<_> = others.iter().map(|trigger| &trigger.identity).collect();
    triggers.iter().filter(move |trigger| !known.contains(&trigger.identity))
}

/// Fails with the reason why the file cannot be judged.
fn triggers(seen: &Seen, format: Option<Format>) -> Result<Vec<Trigger>, String> {
    let (marked, format) = match (&seen.body, format) {
        (Body::Unread(why), _) => return Err(why.clone()),
        (Body::Text(text), Some(format)) => (text, format),
        _ => return Ok(Vec::new()),
    };
    let text = marked.trim_start_matches('\u{feff}');
    Ok(match format {
        Format::Document(syntax, keys) => keys::triggers(&document::parse(syntax, text)?, keys),
        Format::Yaml(keys) => yaml::triggers(text, keys),
        Format::Prompt => prompt::triggers(text),
        Format::Shell => script::shell_triggers(marked),
        Format::Hook | Format::Script => script::program_triggers(marked, seen.executable),
    })
}

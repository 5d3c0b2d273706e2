//! Judges a new version of a repository's config against the old.
//!
//! Harmless settings may come and go. All others are the user's, and stay as they are, in their order: taking
//! one away could uncover another.

use std::collections::BTreeSet;

use super::Objection;
use super::content::is_ref_name;
use super::keys::{Url, Value, harmless_value, names_program};
use super::syntax::Setting;

/// What is known of the git dir whose config changes.
pub(super) struct Context<'a> {
    /// The file is `config.worktree`.
    pub is_per_worktree: bool,
    /// This run made the git dir, for a submodule.
    pub is_new: bool,
    /// It has no index yet, which its hash function would give another meaning.
    pub is_unused: bool,
    /// Settings that git copies to this file, or has moved out of it.
    pub related: &'a [Setting],
    /// Whether `core.worktree` may be given this setting, or with `false` lose it.
    pub may_move_work_tree: &'a dyn Fn(&Setting, bool) -> bool,
}

/// The remotes that have a URL.
pub(super) fn remotes(settings: &[Setting]) -> BTreeSet<&[u8]> {
    let urls = settings.iter().filter(|setting| setting.section == "remote" && setting.key == "url");
    urls.filter_map(|setting| setting.subsection.as_deref()).collect()
}

/// Why the setting is not harmless, if it is not. `is_local_fine` lets a URL be a path.
pub(super) fn doubt(
    setting: &Setting,
    remotes: &BTreeSet<&[u8]>,
    is_local_fine: bool,
) -> Option<&'static str> {
    const NO_REMOTE: &str = "would name a remote that has no URL, which git takes for a path";
    let is_remote = |name: &[u8]| remotes.contains(name) || Url::of(name) == Url::Network;
    let value = setting.text();
    match harmless_value(setting) {
        _ if names_program(setting) => {
            Some("can name a program, which git would later run outside the sandbox")
        }
        None => Some("is not known to be harmless, and some settings make git run a program"),
        Some(Value::Layout) => Some("decides how git reads the repository"),
        Some(Value::OneOf(choices)) if !choices.split(' ').any(|choice| choice.as_bytes() == value) => {
            Some("is not known to be harmless with that value")
        }
        Some(Value::Refspec)
            if !value
                .split(|byte| *byte == b':')
                .skip(1)
                .all(|name| name.is_empty() || is_ref_name(name)) =>
        {
            Some("must have a full ref name on its right side, or a push could write outside `refs/`")
        }
        Some(Value::Remote) if value != b"." && !is_remote(value) => Some(NO_REMOTE),
        // A submodule's URL comes from `.gitmodules`, which the command can write anyway.
        Some(Value::Url)
            if Url::of(value) == Url::Local && !is_local_fine && setting.section != "submodule" =>
        {
            Some("would name a repository on this machine, whose hooks run when you push to it")
        }
        _ if setting.section == "remote" && !setting.subsection.as_deref().is_none_or(is_remote) => {
            Some(NO_REMOTE)
        }
        _ => None,
    }
}

pub(super) fn check(old: &[Setting], new: &[Setting], context: &Context<'_>) -> Result<(), Objection> {
    let refuse = |setting: &Setting, why| Err(Objection::Setting { key: setting.shown_name(), why });
    let (before, after) = (doubted(old, context), doubted(new, context));
    let mut rest = before.as_slice();
    let mut dropped = Vec::new();
    for (setting, why) in after {
        match rest.iter().position(|(other, _)| *other == setting) {
            Some(at) => {
                dropped.extend(&rest[..at]);
                rest = &rest[at + 1..];
            }
            None if may_add(setting, &before, context) || tracks_renamed_remote(setting, old, new) => {}
            None => return refuse(setting, why),
        }
    }
    match dropped.into_iter().chain(rest).find(|(setting, _)| !may_drop(setting, context)) {
        Some((setting, _)) => refuse(setting, "is yours, and without it git could run another program"),
        None => Ok(()),
    }
}

type Doubted<'a> = (&'a Setting, &'static str);

fn doubted<'a>(settings: &'a [Setting], context: &Context<'_>) -> Vec<Doubted<'a>> {
    // A remote in the other file could be removed without a look at this one.
    let remotes = if context.is_per_worktree { BTreeSet::new() } else { remotes(settings) };
    settings.iter().filter_map(|setting| Some((setting, doubt(setting, &remotes, context.is_new)?))).collect()
}

fn may_add(setting: &Setting, before: &[Doubted<'_>], context: &Context<'_>) -> bool {
    // A remote's program is the user's choice for that remote's URL alone.
    let is_of_renamed_section = |(other, _): &Doubted<'_>| {
        (&other.section, &other.key, &other.value) == (&setting.section, &setting.key, &setting.value)
            && (setting.section == "branch"
                || matches!(harmless_value(setting), Some(Value::Url | Value::Refspec)))
    };
    match (setting.section.as_str(), setting.key.as_str()) {
        _ if context.is_per_worktree && context.related.contains(setting) => true,
        ("branch" | "remote", _) => setting.subsection.is_some() && before.iter().any(is_of_renamed_section),
        _ if setting.subsection.is_some() => false,
        ("core", "worktree") => {
            context.related.contains(setting) || (context.may_move_work_tree)(setting, true)
        }
        ("core", "bare") => context.is_new && setting.switch() == Some(false),
        ("extensions", "worktreeconfig" | "relativeworktrees") => setting.switch() == Some(true),
        ("extensions", "objectformat" | "refstorage") => context.is_new && context.is_unused,
        _ => false,
    }
}

/// `git remote rename` mends the branches only after the remote. If that never happens the name is a path, which
/// the survey at the end of each run follows.
fn tracks_renamed_remote(setting: &Setting, old: &[Setting], new: &[Setting]) -> bool {
    let name = setting.text();
    let is_plain = !name.contains(&b'/') && !name.starts_with(b".") && !name.starts_with(b"~");
    harmless_value(setting) == Some(Value::Remote)
        && is_plain
        && old.contains(setting)
        && remotes(old).contains(name)
        && remotes(new).len() == remotes(old).len()
}

fn may_drop(setting: &Setting, context: &Context<'_>) -> bool {
    match (setting.section.as_str(), setting.key.as_str()) {
        ("branch" | "remote" | "submodule", _) => true,
        // Sparse checkout moves these two to `config.worktree`, and a new worktree drops them from its copy.
        ("core", "bare" | "worktree") if context.related.contains(setting) => true,
        ("core", "worktree") => (context.may_move_work_tree)(setting, false),
        ("extensions", "objectformat" | "refstorage") => context.is_new && context.is_unused,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::config::parse;
    use super::*;

    const OWN: &str = "[core]\nbare=false\nhooksPath=.husky/_\n[remote \"origin\"]\nurl=/srv/a\n\
                       [branch \"a\"]\nremote=origin\nmergeOptions=--no-ff\n";

    fn verdict(old: &str, new: &str) -> Result<(), Objection> {
        let context = Context {
            is_per_worktree: false,
            is_new: false,
            is_unused: false,
            related: &[],
            may_move_work_tree: &|_, _| false,
        };
        check(&parse(old.as_bytes()).unwrap(), &parse(new.as_bytes()).unwrap(), &context)
    }

    #[test]
    fn harmless_additions_pass() {
        for added in [
            "",
            "[branch \"b\"]\nremote=origin\nmerge=refs/heads/b",
            "[branch.b]\nremote=.",
            "[remote \"up\"]\nurl=git@h.test:a\nfetch=+refs/heads/*:refs/remotes/up/*",
            "[remote \"origin\"]\nfetch=^refs/heads/wip\nfetch=+refs/*:refs/*\nfetch=main:",
            "[extensions]\nworktreeConfig=true\n[core]\nsparseCheckout=true",
            "[submodule \"a/b\"]\nurl=../b\nactive=true",
        ] {
            assert_eq!(verdict(OWN, &format!("{OWN}{added}")), Ok(()), "{added}");
        }
        assert_eq!(verdict(OWN, &OWN.replace("\"a\"", "\"renamed\"")), Ok(()));
        let short = OWN.replace("url=/srv/a", "url=/srv/a\nfetch=main:mirror");
        assert_eq!(verdict(&short, &short.replace("\"origin\"", "\"renamed\"")), Ok(()));
        assert_eq!(verdict(OWN, &OWN.replace("\"origin\"", "\"renamed\"")), Ok(()));
    }

    #[test]
    fn whatever_can_name_a_program_is_refused_by_its_key() {
        for (added, key) in [
            ("[core]\nfsmonitor=x", "core.fsmonitor"),
            ("[CORE] PAGER = x", "core.pager"),
            ("[core]\nhooksPath=.husky/_", "core.hookspath"),
            ("[foo]\nbar=1", "foo.bar"),
            ("[core]\nbare=true", "core.bare"),
            ("[core]\nworktree=/", "core.worktree"),
            ("[extensions]\nobjectFormat=sha256", "extensions.objectformat"),
            ("[filter.lfs]\nclean=x", "filter.lfs.clean"),
            ("[branch \"b\"]\nremote=evil", "branch.b.remote"),
            ("[branch \"b\"]\nmergeOptions=-s x", "branch.b.mergeoptions"),
            ("[remote]\npushDefault=./evil", "remote.pushdefault"),
            ("[remote \"./evil\"]\nprune=true", "remote../evil.prune"),
            ("[remote \"origin\"]\npushurl=evil", "remote.origin.pushurl"),
            ("[remote \"origin\"]\nfetch=refs/heads/main:commondir", "remote.origin.fetch"),
            ("[remote \"origin\"]\nfetch=+refs/heads/*:refs/../*", "remote.origin.fetch"),
            ("[remote \"origin\"]\nurl=", "remote.origin.url"),
            ("[submodule \"a\"]\nurl=ext::x", "submodule.a.url"),
            ("[submodule \"a\"]\nupdate=!x", "submodule.a.update"),
            ("[url \"https://u:secret@h.test/\"]\ninsteadOf=a", "url.https://h.test/.insteadof"),
        ] {
            let refused = verdict(OWN, &format!("{OWN}{added}"));
            assert!(
                matches!(&refused, Err(Objection::Setting { key: named, .. }) if named == key),
                "{refused:?}"
            );
        }
    }

    #[test]
    fn the_users_settings_cannot_be_dropped_nor_a_tracked_remote() {
        assert!(verdict(OWN, &OWN.replace("hooksPath=.husky/_", "")).is_err());
        assert!(verdict(OWN, &OWN.replace("url=/srv/a", "")).is_err());
        assert_eq!(verdict(OWN, OWN.split("[remote").next().unwrap()), Ok(()));
    }

    const LINES: [&str; 10] = [
        "[core]\npager=a\n",
        "[core]\npager=b\n",
        "[include]\npath=a\n",
        "[alias]\na=!b\n",
        "[user]\nname=a\n",
        "[remote \"a\"]\nurl=https://h.test\n",
        "[remote \"a\"]\nuploadpack=x\n",
        "[branch \"a\"]\nremote=a\n",
        "[core]\nfilemode=true\n",
        "[filter \"a\"]\nclean=a\n",
    ];

    proptest! {
        #![proptest_config(crate::seeded(3000))]
        #[test]
        fn no_accepted_change_adds_a_program_or_changes_which_one_wins(
            old in prop::collection::vec(prop::sample::select(&LINES[..]), 0..4),
            new in prop::collection::vec(prop::sample::select(&LINES[..]), 0..4),
        ) {
            prop_assert_eq!(verdict(&old.concat(), &old.concat()), Ok(()));
            if verdict(&old.concat(), &new.concat()).is_ok() {
                let [mut old, mut new] = [old, new].map(|lines| parse(lines.concat().as_bytes()).unwrap());
                prop_assert!(new.iter().all(|setting| !names_program(setting) || old.contains(setting)));
                for settings in [&mut old, &mut new] {
                    settings.retain(|setting| names_program(setting) && setting.section != "remote");
                }
                prop_assert_eq!(old, new);
            }
        }
    }
}

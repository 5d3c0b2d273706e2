//! Fetches, and finds the commit that a task starts from.

use std::fs::File;

use pinfold_policy::task::{Base, Checkout, FETCHED_HEAD, Name, Refs};
use pinfold_policy::text::shown;
use pinfold_store::remove_if_there;

use super::error::Fault;
use super::outside::Outside;
use crate::error::Error;
use crate::output::say;

/// The base, and the remote that the task belongs to. `turn` is the repository's lock.
pub fn choose(
    outside: &Outside<'_>,
    checkout: &Checkout,
    name: &Name,
    given: Option<&str>,
    turn: &File,
) -> Result<(Base, Option<String>), Error> {
    let holder = |base: &str| {
        let base = base.trim_start_matches("refs/").trim_start_matches("remotes/");
        checkout.remotes().into_iter().rfind(|remote| base.starts_with(&format!("{remote}/")))
    };
    // As for `git switch`, a branch that only the remote has needs no more than its name.
    let on_remote = match given.zip(checkout.usual_remote()) {
        Some((given, remote)) if holder(given).is_none() && outside.commit(given)?.is_none() => {
            Some(format!("{remote}/{given}"))
        }
        _ => None,
    };
    let given = on_remote.as_deref().or(given);
    let named = given.and_then(holder);
    let remote = named.clone().or_else(|| checkout.usual_remote());
    let fetch = |remote: &str| {
        let branch =
            given.and_then(|given| Name::parse(given.strip_prefix(&format!("{remote}/"))?.as_ref()).ok());
        // A clone of one branch would not learn of the base, or that the name is taken.
        let wanted = branch.iter().chain([name]).filter(|_| checkout.follows_single_branches(remote));
        fetch(outside, remote, wanted, turn)
    };
    forget_fetched_head(checkout)?;
    match (given, &remote) {
        (None, None) if !checkout.remotes().is_empty() => return Err(Fault::SeveralRemotes.into()),
        (None, Some(remote)) if !fetch(remote)? => {
            return Err(Fault::NoFetch(remote.clone()).into());
        }
        (Some(given), Some(remote)) if named.is_some() && !fetch(remote)? => {
            say(format_args!(
                "cannot fetch, so the task starts from {} as it was last fetched",
                shown(given)
            ));
        }
        _ => {}
    }
    let own = ["refs/tags/", "refs/remotes/"].map(|folder| format!("{folder}{}", name.as_str()));
    let remotes: Vec<_> = remote.iter().cloned().chain(checkout.push_remote()).collect();
    let theirs = remotes.iter().map(|remote| format!("refs/remotes/{remote}"));
    let listing = outside.git(&["for-each-ref", Refs::FORMAT, FETCHED_HEAD, "refs/heads"]);
    let refs = Refs::parse(&listing.arguments(own.into_iter().chain(theirs)).text()?);
    forget_fetched_head(checkout)?;

    let default = remote.as_deref().and_then(|remote| refs.default_of(remote));
    let base = match (given, default, remote.as_deref()) {
        (Some(given), ..) => look_up(outside, given, true)?,
        (None, Some(default), _) => default,
        (None, None, Some(remote)) if refs.branches_of(remote).next().is_some() => {
            return Err(Fault::NoDefault(remote.into()).into());
        }
        (None, None, remote) => {
            let base = look_up(outside, "HEAD", false)?;
            let why =
                remote.map_or("the repository has no remote".into(), |it| format!("{} is empty", shown(it)));
            say(format_args!("{why}, so the task starts from HEAD"));
            base
        }
    };
    match refs.obstacle(name, &remotes, &base) {
        Some(by) => Err(Fault::Taken { name: name.clone(), by: by.into() }.into()),
        None => Ok((base, remote)),
    }
}

fn fetch<'n>(
    outside: &Outside<'_>,
    remote: &str,
    branches: impl Iterator<Item = &'n Name>,
    turn: &File,
) -> Result<bool, Fault> {
    // Unlike a name, a pattern may match nothing, as where the remote's `HEAD` names a branch that it lacks.
    let branches = branches.map(|it| format!("+refs/heads/{0}*:refs/remotes/{remote}/{0}*", it.as_str()));
    let refspecs = branches.chain([format!("+HEAD*:{FETCHED_HEAD}*")]);
    let options = refspecs.flat_map(|refspec| ["-c".into(), format!("remote.{remote}.fetch={refspec}")]);
    let flags = ["--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc", "--no-prune-tags"];
    outside
        .git_with(options, &["fetch", "--quiet"])
        .arguments(flags)
        .arguments(["--", remote])
        .holding(turn)?
        .aloud()
}

/// Git would take the lock of `packed-refs` for this, which any running task can hold.
fn forget_fetched_head(checkout: &Checkout) -> Result<(), pinfold_store::Error> {
    let files = [FETCHED_HEAD, &format!("{FETCHED_HEAD}.lock")].map(|name| checkout.common_dir.child(name));
    files.iter().try_for_each(|file| remove_if_there(file).map_err(pinfold_store::Error::io("remove", file)))
}

fn look_up(outside: &Outside<'_>, name: &str, is_given: bool) -> Result<Base, Fault> {
    let commit = outside.commit(name)?.ok_or_else(|| Fault::NoBase(name.into()))?;
    let full =
        outside.git(&["rev-parse", "--quiet", "--verify", "--symbolic-full-name", "--end-of-options", name]);
    let branch =
        full.answer()?.filter(|full| full.starts_with("refs/heads/") || full.starts_with("refs/remotes/"));
    Ok(Base { name: name.into(), commit, branch, is_given })
}

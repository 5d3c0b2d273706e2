//! Where a task starts, and whether its name is free.

use serde::{Deserialize, Serialize};

use super::Name;

/// A fetch puts the remote's own `HEAD` here for a moment. `refs/remotes/NAME/HEAD` may be missing, or out of date.
pub const FETCHED_HEAD: &str = "refs/pinfold-head";
pub const USUAL_DEFAULTS: [&str; 2] = ["main", "master"];

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Base {
    /// As the user gave it, or would.
    pub name: String,
    pub commit: String,
    /// The branch that it is the tip of, in full.
    pub branch: Option<String>,
    /// The user chose it.
    pub is_given: bool,
}

impl Base {
    /// The name of its branch on `remote`, where a local branch is taken to have its own.
    pub fn branch_on(&self, remote: &str) -> Option<&str> {
        let branch = self.branch.as_deref()?;
        branch.strip_prefix("refs/heads/").or_else(|| branch.strip_prefix(&format!("refs/remotes/{remote}/")))
    }
}

#[derive(Debug)]
struct Ref {
    commit: String,
    name: String,
    /// What it stands for, if it is symbolic.
    target: String,
}

/// Some of a repository's refs.
#[derive(Debug)]
pub struct Refs(Vec<Ref>);

impl Refs {
    /// The argument of `git for-each-ref` whose output [`Self::parse`] reads.
    pub const FORMAT: &str = "--format=%(objectname) %(refname) %(symref)";

    pub fn parse(text: &str) -> Self {
        let one = |line: &str| {
            let mut fields = line.split(' ').map(String::from);
            Some(Ref { commit: fields.next()?, name: fields.next()?, target: fields.next()? })
        };
        Self(text.lines().filter_map(one).collect())
    }

    fn get(&self, name: &str) -> Option<&Ref> {
        self.0.iter().find(|one| one.name == name)
    }

    pub fn branches_of(&self, remote: &str) -> impl Iterator<Item = &str> {
        let folder = format!("refs/remotes/{remote}/");
        self.0
            .iter()
            .filter(|one| one.target.is_empty())
            .filter_map(move |one| one.name.strip_prefix(&folder))
    }

    /// The names that the default branch of `remote` may have, the likeliest first.
    fn likely_defaults(&self, remote: &str) -> impl Iterator<Item = &str> {
        let folder = format!("refs/remotes/{remote}/");
        let known = self.get(&format!("{folder}HEAD")).and_then(|head| head.target.strip_prefix(&folder));
        known.into_iter().chain(USUAL_DEFAULTS)
    }

    /// After a fetch. `None` if the remote names none, and its branches give no hint.
    pub fn default_of(&self, remote: &str) -> Option<Base> {
        let head = self.get(FETCHED_HEAD).map(|head| &head.commit);
        let is_plain = head.is_some() || self.branches_of(remote).count() == 1;
        let mut names = self.likely_defaults(remote).chain(self.branches_of(remote).filter(|_| is_plain));
        let found = names.find_map(|name| {
            let branch = self.get(&format!("refs/remotes/{remote}/{name}"))?;
            head.is_none_or(|head| *head == branch.commit).then_some((name, branch))
        });
        Some(Base {
            name: format!("{remote}/{}", found.map_or("HEAD", |(name, _)| name)),
            commit: head.or(found.map(|(_, branch)| &branch.commit))?.clone(),
            branch: found.map(|(_, branch)| branch.name.clone()),
            is_given: false,
        })
    }

    /// A ref that is in the way of a new branch `name`. A task may go on with the remote's branch that is its `base`,
    /// unless that is the default branch, which takes changes only through a pull request.
    pub fn obstacle(&self, name: &Name, remotes: &[String], base: &Base) -> Option<&str> {
        // Some file systems ignore case, and a file cannot be a folder too.
        let folder_of = |name: &str| name.to_lowercase() + "/";
        let own = folder_of(name.as_str());
        let clashes = |other: &str| folder_of(other).starts_with(&own) || own.starts_with(&folder_of(other));
        let is_continued = |remote: &str, full: &str| {
            base.is_given
                && base.branch.as_deref() == Some(full)
                && base.branch_on(remote) == Some(name.as_str())
                && !self.likely_defaults(remote).any(|default| default == name.as_str())
                && self.default_of(remote).is_none_or(|default| default.branch != base.branch)
        };
        self.0.iter().map(|one| one.name.as_str()).find(|full| {
            let others = remotes.iter().filter(|remote| !is_continued(remote, full));
            let mut folders =
                others.map(|remote| format!("refs/remotes/{remote}/")).chain(["refs/heads/".into()]);
            let spellings = [("tags/", ""), ("remotes/", ""), ("remotes/", "/HEAD")];
            folders.any(|folder| full.strip_prefix(&folder).is_some_and(clashes))
                || spellings.iter().any(|(start, end)| *full == format!("refs/{start}{}{end}", name.as_str()))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refs(lines: &[&str]) -> Refs {
        Refs::parse(&lines.join("\n").replace("O/", "refs/remotes/origin/"))
    }

    #[test]
    fn the_remotes_own_head_beats_what_the_clone_remembers() {
        let (known, fetched) = ("1 O/HEAD O/main", "2 refs/pinfold-head ");
        for (lines, expected) in [
            (&[known, "1 O/main ", "2 O/trunk ", fetched][..], Some(("origin/trunk", "2"))),
            (&["2 O/HEAD O/b", "2 O/a ", "2 O/b ", "2 O/main ", fetched], Some(("origin/b", "2"))),
            (&["2 O/a ", "2 O/main ", fetched], Some(("origin/main", "2"))),
            (&["1 O/only ", fetched], Some(("origin/HEAD", "2"))),
            (&["1 O/a ", "3 O/master "], Some(("origin/master", "3"))),
            (&["1 O/only "], Some(("origin/only", "1"))),
            (&["1 O/a ", "3 O/b "], None),
        ] {
            let base = refs(lines).default_of("origin");
            assert_eq!(base.as_ref().map(|base| (&*base.name, &*base.commit)), expected, "{lines:?}");
        }
    }

    #[test]
    fn a_name_is_taken_by_a_branch_on_either_side_or_by_a_tag() {
        let refs = refs(&["1 refs/heads/a/b ", "1 O/main ", "1 O/theirs ", "1 refs/tags/v1 "]);
        let is_free = |name: &str, base: &str| {
            let branch = Some(format!("refs/remotes/origin/{base}"));
            let base = Base { name: String::new(), commit: String::new(), branch, is_given: true };
            refs.obstacle(&Name::parse(name.as_ref()).unwrap(), &["origin".into()], &base).is_none()
        };
        for taken in ["a", "A/B", "a/b/c", "main", "theirs", "theirs/x", "v1", "origin/main"] {
            assert!(!is_free(taken, "main"), "{taken}");
        }
        assert!(is_free("a/c", "main") && is_free("ab", "main") && is_free("theirs", "theirs"));
    }
}

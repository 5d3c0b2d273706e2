//! The narrowest flag that opens a path, or what to do where none should.

use std::path::Path;

use super::Caution;
use super::sight::{Detour, Sight, Standing, Way};
use crate::{Mend, Origin, RealPath};

impl Sight<'_> {
    /// `target` is the way's end, or a folder above it.
    pub(super) fn remedy(&self, way: &Way, target: &RealPath, writes: bool) -> (Mend, Option<Caution>) {
        let policy = self.policy;
        let spelt = spelling(way, target);
        let caution = self.caution_for(&spelt, writes);
        match self.obstacle(way, target, writes) {
            Some(advice) => (
                Mend::Advice(advice.into()),
                self.caution(&way.end.path, false)
                    .filter(|_| target == &way.end.path && !self.is_too_wide(target)),
            ),
            None if policy.ssh_agent_socket.as_deref() == Some(target) => {
                (Mend::Flag("--ssh-agent".into()), Some(Caution::Credential))
            }
            None if writes => (Mend::Write(spelt), caution),
            None => (Mend::Read(spelt), caution),
        }
    }

    /// The user's own restrictions are theirs to lift, and no flag is offered that would undo one.
    fn obstacle(&self, way: &Way, target: &RealPath, writes: bool) -> Option<String> {
        let (policy, sources, end) = (self.policy, &self.policy.sources, &way.end.path);
        let grant = policy.grants.governing(way.barred.as_ref().unwrap_or(end));
        let lift = |by: String| Some(format!("to change that, take out {by}"));
        let protection = sources.paths.iter().rfind(|(path, by)| by.key == "protect" && end.within(path));
        match &grant.origin {
            _ if writes && way.end.standing == Standing::Copy && target != end => {
                Some("the command has a read-only copy; change the file outside the sandbox".into())
            }
            _ if policy.own_folders.iter().any(|own| end.within(own)) => {
                Some("it belongs to pinfold; use pinfold's own commands, outside".into())
            }
            Origin::Hidden(by) => lift(sources.of_path(&grant.path, &["hide"], by)?),
            _ if writes && protection.is_some() => lift(sources.cite(&protection?.1)),
            Origin::Project | Origin::GitDir | Origin::GitControl if writes && policy.read_only => {
                lift(sources.of_switch("read_only", |set| set.read_only)?)
            }
            Origin::GitDir | Origin::GitControl if writes && way.end.standing != Standing::Write => {
                Some("change it outside the sandbox".into())
            }
            _ if !self.is_too_wide(target) => None,
            _ if target == end => {
                Some(format!("a grant of {target} would open too much; name what in it is needed"))
            }
            _ if way.end.real.is_some() => {
                Some(format!("a grant of {target} would open too much; change the file outside"))
            }
            _ => Some(format!(
                "a grant of {target} would open too much; create it outside, and grant only that"
            )),
        }
    }

    /// Whether it is or holds a home, or a folder that many programs share.
    pub(super) fn is_too_wide(&self, path: &RealPath) -> bool {
        let policy = self.policy;
        let is_anothers_home = |above: RealPath| above != policy.home && policy.homes.contains(&above);
        policy.places.is_shared(path)
            || path.folder().is_some_and(is_anothers_home)
            || RealPath::assume("/dev/shm").within(path)
    }

    /// The deepest thing at or above the way's end that a flag could name. The end itself, if that is not to be told.
    pub(super) fn nearest(&self, way: &Way) -> RealPath {
        let is_shown = matches!(way.end.standing, Standing::Read | Standing::Write | Standing::Layered);
        let Some(disk) = self.real.or(self.run.filter(|_| is_shown)) else { return way.end.path.clone() };
        let exists = |path: &RealPath| matches!(disk.entry(path), Ok(Some(_)));
        way.end.path.lineage().find(exists).unwrap_or_else(RealPath::root)
    }
}

fn spelling(way: &Way, target: &RealPath) -> Box<Path> {
    let Some(Detour::Link(link, spelt)) = &way.detour else { return (**target).into() };
    let steps_up = way.end.path.below(target).map_or(0, |names| names.iter().count());
    spelt.ancestors().nth(steps_up).filter(|spelt| spelt.starts_with(link)).unwrap_or(target).into()
}

//! `pinfold why PATH`

use std::path::Path;

use super::sight::{Detour, Sight, Spot, Standing, Way};
use super::{Answer, Extent};
use crate::git::{GitOp, Guard, Objection, Ruling};
use crate::text::shown;
use crate::{Access, Grant, Kind, Mend, Origin, RealPath, Seed};

impl Sight<'_> {
    pub(super) fn explain_path(&self, asked: &Path) -> Answer {
        let way = self.by_real_name(self.follow(asked, true));
        let end = &way.end;
        let subject = match end.path == RealPath::assume(asked) {
            true => end.path.to_string(),
            false => format!("{} leads to {}, which", shown(asked), end.path),
        };
        let dead_end = |why: String| Answer::new(Extent::None, format!("{} {why}", shown(asked)));
        let mut answer = match &way.detour {
            Some(Detour::Loop) => return dead_end("leads through too many links".into()),
            Some(Detour::Folder(folder)) => {
                return dead_end(format!(
                    "leads through {folder}, which is no folder that the command finds"
                ));
            }
            Some(Detour::Link(link, _)) => {
                let grounds = self.grounds(link, false);
                dead_end(format!(
                    "leads to {} through the link {link}, which is hidden ({grounds})",
                    end.path
                ))
            }
            None => {
                let (access, state) = self.state(&way);
                let grounds = self.grounds(&end.path, way.is_literal);
                let absence = if self.is_known_absent(end) { ", and does not exist" } else { "" };
                Answer::new(access, format!("{subject} {state}{absence} ({grounds})"))
            }
        };
        match self.objection_of_git(&way) {
            Some(objection) => {
                let reason = format!("{subject} is guarded by the git filter: {objection}");
                answer =
                    Answer { advice: vec![objection.mend().into()], ..Answer::new(Extent::Read, reason) };
            }
            None => self.add_offers(&way, &mut answer),
        }
        answer.advice.extend(self.remarks(&way));
        answer.advice.extend(crate::lending::advice_on(&end.path).map(String::from));
        answer
    }

    fn is_known_absent(&self, spot: &Spot) -> bool {
        match spot.standing {
            Standing::Read | Standing::Write | Standing::Layered => spot.inside.is_none(),
            Standing::Hidden => self.real.is_some() && spot.real.is_none(),
            _ => false,
        }
    }

    fn state(&self, way: &Way) -> (Extent, &'static str) {
        let end = &way.end;
        let is_private_top = self.grants(way.is_literal).governing(&end.path).path == end.path;
        match end.standing {
            Standing::Hidden => (Extent::None, "is hidden"),
            Standing::Read => (Extent::Read, "is read-only"),
            Standing::Write | Standing::Device => (Extent::Write, "can be read and written"),
            Standing::Layered => (Extent::Private, "can be read, and changes to it are private"),
            Standing::Copy => (Extent::Private, "is a read-only copy, without any login"),
            Standing::Own => (Extent::Private, "is the run's own, and so are any links in it"),
            Standing::Replaced if is_private_top => (Extent::Private, "has a private folder in its place"),
            Standing::Replaced if end.real.is_some() => {
                (Extent::None, "is hidden, and a write to that name would stay private")
            }
            Standing::Replaced if self.real.is_some() => {
                (Extent::Private, "does not exist; a new one is private")
            }
            Standing::Replaced if end.inside.is_some() => {
                (Extent::Private, "is private; any real one is hidden")
            }
            Standing::Replaced if way.is_literal => (Extent::Private, "lies in a private folder"),
            Standing::Replaced => (Extent::None, "is hidden if it exists; a new one is private"),
        }
    }

    fn grounds(&self, path: &RealPath, is_literal: bool) -> String {
        let grant = self.grants(is_literal).governing(path);
        let (policy, sources, origin) = (self.policy, &self.policy.sources, &grant.origin);
        let cite = |verb: &str, keys: &[&str], by| {
            let above = if grant.path == *path { String::new() } else { format!("{} is ", grant.path) };
            sources.of_path(&grant.path, keys, by).map(|by| format!("{above}{verb} by {by}"))
        };
        let cited = match origin {
            Origin::Granted(by) if grant.access == Access::Write => cite("granted", &["write"], by),
            Origin::Granted(by) => cite("granted", &["read", "write"], by),
            Origin::Hidden(by) => cite("hidden", &["hide"], by),
            Origin::Protected(by) => cite("protected", &["protect"], by),
            Origin::Project | Origin::GitDir if policy.read_only => {
                sources.of_switch("read_only", |set| set.read_only).map(|by| format!("{origin}, by {by}"))
            }
            Origin::System if grant.access == Access::None => sources
                .of_switch("read_confine", |set| set.read_confine)
                .map(|by| format!("it is not the system's, and reads are confined by {by}")),
            Origin::AgentState | Origin::AgentSettings | Origin::ForAgent => {
                policy.agent.as_ref().map(|name| format!("{origin}, by the profile {}", shown(name)))
            }
            _ => None,
        };
        cited.unwrap_or_else(|| format!("built in: {origin}"))
    }

    /// What the filter has against a plain write there.
    fn objection_of_git(&self, way: &Way) -> Option<Objection> {
        let end = Some(&way.end).filter(|end| end.standing == Standing::Write && way.detour.is_none())?;
        let scopes = self.policy.git_scopes.iter();
        let (scope, names) = scopes
            .filter_map(|scope| Some((scope, end.path.below(&scope.folder)?)))
            .min_by_key(|(_, names)| names.as_os_str().len())?;
        let guard = Guard::new(scope.clone(), self.policy.grants.clone(), self.real.or(self.run)?);
        let verdict = match end.inside {
            // What matters about a folder is whether git can put things in it.
            Some(Kind::Folder) if names.ends_with("hooks") => return Some(Objection::Hook),
            Some(Kind::Folder) => return None,
            Some(_) => guard.decide(names, GitOp::Rewrite { is_locked: false }),
            None => guard.decide(names, GitOp::Create { is_exclusive: false }),
        };
        match verdict {
            Ruling::Refuse(objection) | Ruling::Discard(Some(objection)) => Some(objection),
            _ => None,
        }
    }

    fn add_offers(&self, way: &Way, answer: &mut Answer) {
        let (end, nearest) = (&way.end, self.nearest(way));
        let is_stand_in = way.is_literal && self.grants(true).governing(&end.path).is_stand_in();
        let is_shown = way.detour.is_none();
        let (can_read, can_write) = match end.standing {
            Standing::Own | Standing::Device => return,
            _ if is_stand_in || end.path.starts_with("/dev") && self.is_known_absent(end) => return,
            Standing::Write => (is_shown, is_shown),
            Standing::Read | Standing::Layered => (is_shown, false),
            _ => (false, false),
        };
        let kind = end.real.or(end.inside.filter(|_| can_read));
        match kind {
            Some(Kind::Socket | Kind::Device | Kind::Pipe) if !can_write => {
                return answer.offer("use it", self.remedy(way, &end.path, true));
            }
            _ if can_read || nearest != end.path => {}
            _ => answer.offer("read it", self.remedy(way, &end.path, false)),
        }
        if !can_write {
            let purpose = if nearest == end.path { "write it" } else { "create it" };
            answer.offer(purpose, self.remedy(way, &nearest, true));
        }
        if self.real.is_none() && !can_read && !answer.offers.is_empty() {
            let advice =
                "if it is a socket, the flag is -w; if it is yet to be made, the flag must name its folder";
            answer.offer("", (Mend::Advice(advice.into()), None));
        }
    }

    /// Where the backend's ways would surprise.
    fn remarks(&self, way: &Way) -> Option<String> {
        let (policy, path, backend) = (self.policy, &way.end.path, self.policy.backend);
        let grants = self.grants(true);
        if !way.is_literal || way.detour.is_some() || grants.governing(path).is_stand_in() {
            return None;
        }
        let is_hole = |grant: &Grant| {
            grant.access == Access::None && grant.kind == Kind::Folder && grant.path.within(path)
        };
        let stand_in = |what: &str| Some(format!("on the {backend} backend, {what} in its place"));
        let by_home = |what: &str, path: &RealPath| {
            let names = path.below(&policy.home).map(|names| format!("$HOME/{}", shown(names)));
            stand_in(&format!("{} is {what}", names.as_deref().unwrap_or("what a variable names")))
        };
        match &policy.grants.governing(path).access {
            Access::Private(Seed::Scratch) => stand_in("$TMPDIR is a private folder"),
            Access::Private(Seed::Kept | Seed::Cache) => by_home("private, and stands", path),
            Access::Private(Seed::Text(_)) if way.end.standing == Standing::Hidden => {
                by_home("a read-only copy", path)
            }
            Access::Read if !backend.can_carve() && grants.iter().any(is_hole) => {
                Some(format!("on the {backend} backend it cannot be listed, since it holds a hidden folder"))
            }
            _ => None,
        }
    }
}

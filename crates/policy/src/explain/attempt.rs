//! Whether the policy is what makes a call of the command's fail.

use std::path::Path;

use super::Caution;
use super::sight::{Detour, Sight, Standing, Way};
use crate::exchange::Exchange;
use crate::{Access, Cause, Kind, RealPath, Refusal, Seed};

/// What a call would do with a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attempt {
    /// It asks only about the name.
    Look,
    Read,
    /// It changes what is there.
    Write,
    /// It changes what is there, or makes it.
    Save,
    /// It makes a name that must be new.
    Create,
    /// It renames something to this name.
    Replace,
    Remove,
    Connect,
}

impl Attempt {
    pub fn writes(self) -> bool {
        !matches!(self, Self::Look | Self::Read)
    }

    fn makes(self) -> bool {
        matches!(self, Self::Save | Self::Create | Self::Replace)
    }
}

#[must_use]
pub enum Judgement {
    /// It works, or would fail outside too.
    NotOurs,
    /// It makes this name in a private folder. If that is in place of a real folder, the command does without that.
    Private(RealPath, bool),
    /// If the user may use `needed` in this way, it would work outside.
    Refused { refusal: Box<Refusal>, needed: RealPath },
}

impl Sight<'_> {
    /// `path` is absolute.
    pub fn judge(&self, path: &Path, attempt: Attempt, follows_last: bool) -> Judgement {
        let way = self.by_real_name(self.follow(path, follows_last));
        let (end, writes) = (&way.end, attempt.writes());
        let is_private = way.detour.is_none() && end.standing == Standing::Replaced;
        let misses_real_file =
            is_private && (self.misses_real_file(&way, attempt) || self.misses_real_folder(&way, attempt));
        if is_private && attempt.makes() && way.folder.inside.is_some() && !misses_real_file {
            return Judgement::Private(end.path.clone(), end.real == Some(Kind::Folder));
        }
        let needed = match attempt {
            _ if works(&way, attempt) && !misses_real_file || self.has_substitute(&way, writes) => None,
            Attempt::Connect => Some(end).filter(|end| end.real == Some(Kind::Socket)),
            Attempt::Remove => end.real.map(|_| &way.folder),
            Attempt::Replace => Some(&way.folder),
            _ if attempt.makes() && end.real.is_none() => Some(&way.folder),
            _ => Some(end),
        };
        let needed = match needed {
            Some(spot) if spot.path == end.path => end.real.map(|_| end.path.clone()),
            Some(_) => end.path.folder().filter(|folder| self.is_real(folder)),
            None => None,
        };
        needed.map_or(Judgement::NotOurs, |needed| Judgement::Refused {
            refusal: self.refusal(&way, attempt, &needed).into(),
            needed,
        })
    }

    fn refusal(&self, way: &Way, attempt: Attempt, needed: &RealPath) -> Refusal {
        // Whoever looks for a socket means to connect to it.
        let attempt =
            if way.end.real == Some(Kind::Socket) && !attempt.writes() { Attempt::Connect } else { attempt };
        let (end, writes) = (&way.end, attempt.writes());
        let cache = self.cache_around(needed).filter(|_| end.standing == Standing::Replaced);
        let target =
            cache.unwrap_or_else(|| if writes { needed.clone() } else { self.package_around(needed) });
        let (mend, caution) = self.remedy(way, &target, writes || end.real == Some(Kind::Device));
        let credential = self.caution(&end.path, false).filter(|it| *it == Caution::Credential);
        let is_bytecode = end.path.iter().any(|name| name == "__pycache__");
        let caution = credential.or(caution).or(is_bytecode.then_some(Caution::Cache));
        let hidden = if let Some(Detour::Link(link, _)) = &way.detour { link } else { &end.path };
        let origin =
            Cause::Denied { attempt, origin: self.policy.grants.governing(hidden).origin.clone(), caution };
        Refusal { subject: end.path.clone().into(), origin, mend }
    }

    /// The call works, but on a private file where the user has a real one, such as a tool's own first settings.
    fn misses_real_file(&self, way: &Way, attempt: Attempt) -> bool {
        let name = &way.end.path;
        let is_copied = |exchange: &Exchange| {
            exchange.files.iter().any(|file| file.path == *name)
                || exchange.histories.iter().any(|history| name.within(&history.folder.real))
        };
        matches!(attempt, Attempt::Read | Attempt::Write | Attempt::Save)
            && self.policy.grants.governing(name).access != Access::Private(Seed::Cache)
            && self.cache_around(name).is_none()
            && way.end.real == Some(Kind::File)
            && !self.policy.exchange().is_some_and(is_copied)
    }

    /// The call works, but in a private folder where the user keeps work of their own.
    fn misses_real_folder(&self, way: &Way, attempt: Attempt) -> bool {
        let (policy, path) = (self.policy, &way.end.path);
        let is_the_users =
            |folder: RealPath| folder != policy.home && folder.within(&policy.home) && self.is_real(&folder);
        attempt.makes()
            && way.end.real.is_none()
            && !policy.places.is_dotfile(path)
            && policy.grants.governing(path).path == policy.home
            && path.folder().is_some_and(is_the_users)
    }

    /// The command is given something in its place, which serves as well: a copy, or a cache that it can fill.
    fn has_substitute(&self, way: &Way, writes: bool) -> bool {
        match self.policy.grants.governing(&way.end.path).access {
            Access::Private(Seed::Cache) => !way.is_literal,
            Access::Private(Seed::Text(_)) => !writes && !self.policy.backend.hides_names(),
            _ => false,
        }
    }
}

fn works(way: &Way, attempt: Attempt) -> bool {
    let is_there = way.end.inside.is_some();
    match way.end.standing {
        // No grant would open any other.
        _ if way.detour.is_some() => !matches!(way.detour, Some(Detour::Link(..))),
        Standing::Write | Standing::Layered | Standing::Device | Standing::Own => true,
        Standing::Replaced => is_there,
        // It fails as it would outside.
        _ if attempt == Attempt::Create => is_there,
        Standing::Read | Standing::Copy => !attempt.writes(),
        Standing::Hidden => attempt == Attempt::Look && is_there,
    }
}

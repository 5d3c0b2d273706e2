//! The one policy for writing in a git dir. An enforcer turns each request into a [`GitOp`], asks
//! [`Guard::decide`], and has the bytes of a file that steers git judged by [`Guard::check`].

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::config_change::{self, Context};
use super::layout::{back_pointer, pointer_text};
use super::names::{self, Content, Name};
use super::syntax::Setting;
use super::{Objection, config, content, index};
use crate::{Access, Disk, Grants, Kind, RealPath, Seed};

/// What a run may change of one repository.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scope {
    /// The folder that is filtered: the git dir, or the real place of a folder that is a link in it.
    pub folder: RealPath,
    /// What git calls that folder.
    pub known_as: RealPath,
    pub git_dir: RealPath,
    /// The admin dirs of the worktrees that the run was given. They cannot be removed.
    pub admin_dirs: Vec<RealPath>,
    /// The run was given the main worktree.
    pub has_main: bool,
    /// The signing key is hidden.
    pub is_unsigned: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GitOp<'a> {
    MakeFolder,
    RemoveFolder,
    /// Makes a file that does not exist.
    Create {
        is_exclusive: bool,
    },
    /// Changes the bytes of a file that exists.
    Rewrite,
    /// Renames a file to this name.
    Replace,
    /// Removes a file, or renames it away.
    Remove,
    Symlink(&'a Path),
    /// Either end of one.
    HardLink,
    /// Changes the times, or the mode within [`permitted_mode`].
    Touch {
        is_folder: bool,
    },
}

#[must_use]
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Allow,
    /// Allowed if the run made the file. Otherwise it could choose what another git is about to commit.
    Lock,
    /// Allowed for bytes that pass [`Guard::check`].
    Check(Content),
    /// It seems to succeed, and changes nothing. Git would give up its whole task if it failed.
    Discard(Option<Objection>),
    Refuse(Objection),
}

/// No file becomes a program or writable for everyone, and git can always read it.
pub fn permitted_mode(path: &Path, is_folder: bool, wanted: u32) -> u32 {
    match path.file_name().map(OsStr::as_bytes) {
        _ if is_folder => wanted & 0o2775 | 0o700,
        // `git init` sets `core.filemode` by whether it can change this bit.
        Some(b"config" | b"config.lock") => wanted & 0o764 | 0o400,
        _ => wanted & 0o664 | 0o400,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    /// The repository's git dir, or a submodule's.
    Common,
    Admin,
    /// Somewhere below `modules` where no git dir has a config yet.
    Unborn,
}

/// A path, as the innermost git dir that holds it sees it.
struct Place<'n> {
    git_dir: RealPath,
    common: RealPath,
    role: Role,
    /// The git dir's worktree is not the run's.
    is_foreign: bool,
    is_submodule: bool,
    names: Vec<&'n [u8]>,
}

pub struct Guard<D> {
    scope: Scope,
    grants: Grants,
    disk: D,
    /// The git dirs that the run has made, or is removing.
    made: BTreeSet<RealPath>,
}

impl<D: Disk> Guard<D> {
    pub fn new(scope: Scope, grants: Grants, disk: D) -> Self {
        Self { scope, grants, disk, made: BTreeSet::new() }
    }

    /// `path` starts from the scope's folder, here as everywhere.
    pub fn decide(&self, path: &Path, op: GitOp<'_>) -> Verdict {
        let place = self.place(path);
        let name = names::classify(&place.names);
        let is_shared = place.role == Role::Common && names::is_shared(&place.names);
        match op {
            _ if *self.access(path) != Access::Write => Verdict::Refuse(Objection::Protected),
            _ if place.role == Role::Unborn => unborn(&place.names, op),
            // Git tries one name after another for a new worktree, and the others exist.
            GitOp::MakeFolder if place.role == Role::Admin && place.names.is_empty() => Verdict::Allow,
            _ if place.is_foreign && !is_shared => self.foreign(&place, op),
            GitOp::RemoveFolder if place.names.is_empty() && place.git_dir != self.scope.git_dir => {
                Verdict::Allow
            }
            _ if place.role == Role::Admin && !belongs_in_admin_dir(&place.names) => {
                Verdict::Refuse(if name == Name::Hook { Objection::Hook } else { Objection::Unknown })
            }
            GitOp::Remove | GitOp::RemoveFolder => self.removal(&place, name),
            _ if place.is_submodule && names::completes_git_dir(&place.names, op == GitOp::MakeFolder) => {
                Verdict::Refuse(Objection::NestedGitDir)
            }
            _ => match name {
                Name::Checked(Content::CommonDir | Content::BackPointer) if place.role != Role::Admin => {
                    Verdict::Refuse(Objection::Content(content::LEADS_ELSEWHERE.into()))
                }
                _ => by_name(&place.names, name, op),
            },
        }
    }

    /// Judges the whole of what a file is about to hold.
    pub fn check(&self, path: &Path, kind: Content, text: &[u8]) -> Result<(), Objection> {
        let place = self.place(path);
        let require = |holds, why: &str| if holds { Ok(()) } else { Err(Objection::Content(why.into())) };
        let unreadable = |error: io::Error| Objection::Content(format!("the config cannot be read: {error}"));
        match kind {
            Content::Head | Content::Ref | Content::Conflicts | Content::CommonDir => {
                content::fault(kind, text).map_or(Ok(()), |why| require(false, why))
            }
            Content::BackPointer => {
                let pointer = pointer_text(text).map(|path| RealPath::assume(place.git_dir.join(path)));
                let is_ours = pointer.is_ok_and(|pointer| self.is_our_pointer(&pointer));
                require(is_ours, "it names a worktree where this run cannot write")
            }
            Content::Index => {
                let settings = config::read(&self.disk, &place.common.child("config")).map_err(unreadable)?;
                index::check(text, config::hash_kind(&settings))
                    .map_err(|fault| Objection::Content(fault.to_string()))
            }
            Content::Config | Content::WorktreeConfig => {
                let new = config::parse(text).map_err(|error| Objection::Content(error.to_string()))?;
                self.check_config(path, &place, kind, &new).map_err(unreadable)?
            }
        }
    }

    /// Tells the guard of a change that has been made.
    pub fn record(&mut self, path: &Path, op: GitOp<'_>) {
        let file = path.file_name().map(OsStr::as_bytes);
        let real = self.scope.known_as.child(path);
        match op {
            GitOp::RemoveFolder => drop(self.made.remove(&real)),
            GitOp::MakeFolder if matches!(self.place(path).role, Role::Admin | Role::Unborn) => {
                self.made.insert(real);
            }
            // Nothing else shows whose the admin dir is, and the rest of it is still to be removed.
            GitOp::Remove if file == Some(b"gitdir") => self.made.extend(real.folder()),
            _ => {}
        }
    }

    pub fn disk(&self) -> &D {
        &self.disk
    }

    pub fn may_read(&self, path: &Path) -> bool {
        self.access(path).shows_real_files()
    }

    fn access(&self, path: &Path) -> &Access {
        &self.grants.governing(&self.scope.folder.child(path)).access
    }

    /// What the command reads at `path` in place of the truth.
    pub fn stand_in(&self, path: &Path) -> Option<&'static [u8]> {
        let place = (path.ends_with("locked") || path.ends_with("gpg_sign_opt")).then(|| self.place(path))?;
        let exists = || self.kind_at(&self.scope.folder.child(path)).is_some();
        match place.names[..] {
            // A worktree that is out of sight looks deleted, and git would prune it unless it is locked.
            [b"locked"] if place.role == Role::Admin && place.is_foreign && !exists() => {
                Some(b"it lies outside this sandbox\n")
            }
            // A rebase that was started outside would insist on signing.
            [b"rebase-merge" | b"rebase-apply", b"gpg_sign_opt"] if self.scope.is_unsigned && exists() => {
                Some(b"")
            }
            _ => None,
        }
    }

    /// The git dir whose stopped rebase, `am` or cherry-pick `path` is part of.
    pub fn sequencer_of(&self, path: &Path) -> Option<RealPath> {
        let is_state = |name: &[u8]| matches!(name, b"rebase-merge" | b"rebase-apply" | b"sequencer");
        let place = path.iter().any(|name| is_state(name.as_bytes())).then(|| self.place(path))?;
        place.names.first().is_some_and(|name| is_state(name)).then_some(place.git_dir)
    }

    fn place<'n>(&'n self, path: &'n Path) -> Place<'n> {
        let Scope { git_dir, known_as, has_main, .. } = &self.scope;
        let names = known_as.below(git_dir).into_iter().flatten().chain(path).map(OsStr::as_bytes).collect();
        let mut place = Place {
            git_dir: git_dir.clone(),
            common: git_dir.clone(),
            role: Role::Common,
            is_foreign: !has_main,
            is_submodule: git_dir.iter().any(|name| name == "modules"),
            names,
        };
        let down = |place: &Place<'_>, count: usize| {
            place.names[..count]
                .iter()
                .fold(place.git_dir.clone(), |path, name| path.child(OsStr::from_bytes(name)))
        };
        loop {
            let count = match place.names[..] {
                [b"worktrees", _, ..] if place.role == Role::Common => {
                    place.git_dir = down(&place, 2);
                    (place.role, place.is_foreign) = (Role::Admin, !self.owns(&place.git_dir));
                    2
                }
                // A submodule's name may hold slashes, so only its config shows where the name ends.
                [b"modules", _, ..] if !place.is_foreign => {
                    let has_config = |count: &usize| {
                        self.kind_at(&down(&place, *count).child("config"))
                            .is_some_and(|kind| kind != Kind::Folder)
                    };
                    let Some(count) = (2..=place.names.len()).find(has_config) else {
                        place.role = Role::Unborn;
                        return place;
                    };
                    place.git_dir = down(&place, count);
                    (place.common, place.role, place.is_submodule) =
                        (place.git_dir.clone(), Role::Common, true);
                    count
                }
                _ => return place,
            };
            place.names.drain(..count);
        }
    }

    /// What cannot be looked at counts as a file, which is the answer that allows least.
    fn kind_at(&self, path: &RealPath) -> Option<Kind> {
        self.disk.entry(path).map_or(Some(Kind::File), |entry| entry.map(|entry| entry.kind))
    }

    fn owns(&self, admin_dir: &RealPath) -> bool {
        self.scope.admin_dirs.contains(admin_dir)
            || match back_pointer(&self.disk, admin_dir) {
                Ok(pointer) => self.is_our_pointer(&pointer),
                Err(error) => config::is_missing(&error) && self.made.contains(admin_dir),
            }
    }

    /// Whether `pointer` is the `.git` of a work tree that the run can write, for real or in private.
    fn is_our_pointer(&self, pointer: &RealPath) -> bool {
        let Some(root) = pointer.folder().filter(|_| pointer.ends_with(".git")) else { return false };
        let grant = self.grants.governing(&root);
        match grant.access {
            Access::Write => grant.path != self.scope.git_dir,
            Access::Private(Seed::Kept | Seed::Scratch | Seed::Cache) => self.kind_at(&root).is_none(),
            _ => false,
        }
    }

    /// `git gc` expires every worktree's reflog, and stops if it cannot.
    fn foreign(&self, place: &Place<'_>, op: GitOp<'_>) -> Verdict {
        match (&place.names[..], op) {
            ([b"reftable", _], _) => by_name(&place.names, names::classify(&place.names), op),
            ([b"HEAD.lock"] | [b"logs" | b"refs", ..], _) if names::classify(&place.names) == Name::Lock => {
                by_name(&place.names, Name::Lock, op)
            }
            ([b"logs", _, ..], GitOp::Replace) => Verdict::Discard(None),
            // Sparse checkout moves `core.bare` there, and the check lets nothing else be lost.
            ([b"config.worktree" | b"config.worktree.lock"], _) if self.lacks_worktree_config(place) => {
                by_name(&place.names, names::classify(&place.names), op)
            }
            _ => Verdict::Refuse(Objection::OtherWorktree),
        }
    }

    fn lacks_worktree_config(&self, place: &Place<'_>) -> bool {
        place.role == Role::Common && self.kind_at(&place.git_dir.child("config.worktree")).is_none()
    }

    fn removal(&self, place: &Place<'_>, name: Name) -> Verdict {
        let is_disposable = match place.role {
            Role::Admin => !self.scope.admin_dirs.contains(&place.git_dir),
            _ => self.made.contains(&place.git_dir),
        };
        // Without its config, the git dir's folders could be taken for submodules whose files had been checked.
        let has_folders = || {
            self.disk
                .list(&place.git_dir)
                .map_or(true, |entries| entries.iter().any(|(_, kind)| *kind == Kind::Folder))
        };
        match name {
            Name::Lock => Verdict::Lock,
            Name::Hook => Verdict::Refuse(Objection::Hook),
            Name::Alternates => Verdict::Refuse(Objection::Alternates),
            Name::Unknown => Verdict::Refuse(Objection::Unknown),
            Name::Checked(Content::Ref | Content::Index | Content::Conflicts) => Verdict::Allow,
            Name::Checked(Content::Config) if is_disposable && has_folders() => {
                Verdict::Refuse(Objection::Needed)
            }
            Name::Pillar | Name::Checked(_) if !is_disposable => Verdict::Refuse(Objection::Needed),
            _ => Verdict::Allow,
        }
    }

    fn check_config(
        &self,
        path: &Path,
        place: &Place<'_>,
        kind: Content,
        new: &[Setting],
    ) -> io::Result<Result<(), Objection>> {
        let file = self.scope.known_as.child(path);
        let git_dir = file.child("..");
        if place.role == Role::Unborn && self.holds_files_deeper(&git_dir)? {
            return Ok(Err(Objection::NestedGitDir));
        }
        let old = config::read(&self.disk, &file)?;
        let is_per_worktree = kind == Content::WorktreeConfig;
        let mut related = Vec::new();
        if !is_per_worktree {
            related = config::read(&self.disk, &git_dir.child("config.worktree"))?;
        } else {
            // A new worktree starts with a copy of the file of the worktree that it was added from.
            let sources =
                self.scope.admin_dirs.iter().chain([&place.common]).filter(|source| **source != git_dir);
            for source in sources.filter(|_| place.role == Role::Admin && self.made.contains(&git_dir)) {
                related.extend(config::read(&self.disk, &source.child("config.worktree"))?);
            }
            let mut shared = config::read(&self.disk, &place.common.child("config"))?;
            shared.retain(|setting| setting.is("core", "bare") || setting.is("core", "worktree"));
            related.extend(shared.into_iter().filter(|_| place.role == Role::Common));
        }

        let is_module =
            place.role == Role::Unborn || (place.role == Role::Common && git_dir != self.scope.git_dir);
        let is_new = is_module && self.made.contains(&git_dir);
        let may_move_work_tree = |setting: &Setting, is_added: bool| {
            let pointer = RealPath::assume(git_dir.join(setting.path())).child(".git");
            let is_vacant = || self.kind_at(&pointer).is_none();
            let was_unset = config::last(&old, "core", "worktree").is_none() && related.is_empty();
            is_module
                && if is_added {
                    (is_new || was_unset) && self.is_our_pointer(&pointer)
                } else {
                    is_new || is_vacant()
                }
        };
        let holds_index =
            |name: &OsStr| name == "worktrees" || name.as_bytes().windows(5).any(|part| part == b"index");
        let is_unused = is_new && !self.disk.list(&git_dir)?.iter().any(|(name, _)| holds_index(name));
        let context = Context {
            is_per_worktree,
            is_new,
            is_unused,
            related: &related,
            may_move_work_tree: &may_move_work_tree,
        };
        Ok(config_change::check(&old, new, &context))
    }

    /// Whether another git dir lies below `folder`. With a config here, its files would count as free ones.
    fn holds_files_deeper(&self, folder: &RealPath) -> io::Result<bool> {
        let mut pending = vec![folder.clone()];
        while let Some(inner) = pending.pop() {
            for (name, kind) in self.disk.list(&inner)? {
                let path = inner.child(name);
                if kind == Kind::Folder {
                    pending.push(path);
                } else if inner != *folder && path != folder.child("info/exclude") {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}

/// With `objects` and a `config` of its own, an admin dir would be a whole repository.
fn belongs_in_admin_dir(names: &[&[u8]]) -> bool {
    !names::is_shared(names)
        || matches!(names, [b"logs" | b"refs" | b"reftable" | b"info", ..] | [b"opencode"])
}

fn by_name(names: &[&[u8]], name: Name, op: GitOp<'_>) -> Verdict {
    let is_for_folder = matches!(op, GitOp::MakeFolder | GitOp::Touch { is_folder: true });
    match (name, op) {
        (Name::Hook, GitOp::Create { is_exclusive: true }) if is_sample(names) => Verdict::Discard(None),
        (Name::Hook, _) => Verdict::Refuse(Objection::Hook),
        (Name::Alternates, _) => Verdict::Refuse(Objection::Alternates),
        (_, GitOp::Symlink(text)) => match names {
            [name] if names::is_link_probe(name) && text == Path::new("testing") => Verdict::Allow,
            _ => Verdict::Refuse(Objection::Link),
        },
        (Name::Object, GitOp::HardLink) => Verdict::Allow,
        (_, GitOp::HardLink) => Verdict::Refuse(Objection::Link),
        (Name::Pillar, GitOp::MakeFolder) => Verdict::Allow,
        (Name::Pillar, GitOp::Touch { .. }) if names != [b"hooks"] => Verdict::Allow,
        (Name::Folder | Name::Either | Name::Refs, _) if is_for_folder => Verdict::Allow,
        _ if is_for_folder => Verdict::Refuse(Objection::Unknown),
        (Name::File | Name::Either | Name::Object, _) => Verdict::Allow,
        (Name::Lock, _) => Verdict::Lock,
        (Name::Refs | Name::Checked(_), GitOp::Touch { .. }) => Verdict::Allow,
        (Name::Refs, _) => Verdict::Check(Content::Ref),
        (Name::Checked(kind @ (Content::Ref | Content::BackPointer)), _) => Verdict::Check(kind),
        (Name::Checked(_), GitOp::Rewrite) => Verdict::Refuse(Objection::InPlace),
        (Name::Checked(kind), _) => Verdict::Check(kind),
        (Name::Pillar | Name::Folder | Name::Unknown, _) => Verdict::Refuse(Objection::Unknown),
    }
}

/// Some hooks run every file whose name starts with their own, so not even a sample is harmless.
fn is_sample(names: &[&[u8]]) -> bool {
    matches!(names, [.., b"hooks", file] if file.ends_with(b".sample"))
}

/// What `git clone` does before it writes a new submodule's config: it copies the template, and may write `HEAD`.
fn unborn(names: &[&[u8]], op: GitOp<'_>) -> Verdict {
    match (names, op) {
        (_, GitOp::MakeFolder | GitOp::RemoveFolder | GitOp::Touch { is_folder: true }) => Verdict::Allow,
        ([_, _, .., last @ (b"HEAD" | b"HEAD.lock" | b"config" | b"config.lock" | b"description")], _) => {
            match (names::classify(&[last]), op) {
                (Name::Lock, GitOp::Remove) => Verdict::Lock,
                (_, GitOp::Remove) => Verdict::Allow,
                (name, _) => by_name(&[last], name, op),
            }
        }
        (_, GitOp::Remove) => Verdict::Allow,
        ([.., b"info", b"exclude"], _) => by_name(names, Name::File, op),
        (_, GitOp::Create { is_exclusive: true }) => {
            Verdict::Discard((!is_sample(names)).then_some(Objection::HookLeftOut))
        }
        ([.., b"hooks", _], _) => Verdict::Refuse(Objection::Hook),
        _ => Verdict::Refuse(Objection::Unknown),
    }
}

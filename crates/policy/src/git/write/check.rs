//! Judges the bytes of a file that steers git.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::Guard;
use super::place::{Place, Role};
use crate::git::config_change::{self, Context};
use crate::git::layout::{pointer_text, spelled_from};
use crate::git::syntax::Setting;
use crate::git::{Content, Objection, config, content, index, object};
use crate::{Disk, Kind, RealPath};

impl<D: Disk> Guard<D> {
    /// Judges the whole of what a file is about to hold.
    pub fn check(&self, path: &Path, kind: Content, text: &[u8]) -> Result<(), Objection> {
        let place = self.place(path);
        let require = |holds, why: &str| if holds { Ok(()) } else { Err(Objection::Content(why.into())) };
        let unreadable = |error: io::Error| Objection::Content(format!("the config cannot be read: {error}"));
        match kind {
            Content::Head | Content::Ref | Content::Conflicts | Content::CommonDir => {
                content::fault(kind, text, &place.git_dir).map_or(Ok(()), |why| require(false, why))?;
                if kind == Content::Ref { self.check_tasks_ref(&place, text) } else { Ok(()) }
            }
            Content::Object => self.check_object(path, text),
            Content::BackPointer => {
                let pointer = pointer_text(text).ok().and_then(|path| spelled_from(&place.git_dir, path));
                let is_ours = pointer.is_some_and(|pointer| self.is_our_pointer(&pointer));
                require(is_ours, "it names a worktree where this run cannot write")
            }
            Content::Pointer => {
                let target = text.strip_prefix(b"gitdir: ").and_then(|rest| pointer_text(rest).ok());
                let is_same = |(target, (file, git_dir)): (&Path, &(RealPath, RealPath))| {
                    spelled_from(&file.child(".."), target).as_ref() == Some(git_dir)
                };
                require(target.zip(self.pointer(path)).is_some_and(is_same), content::LEADS_ELSEWHERE)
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

    /// As [`Self::check`], for a file of any size.
    pub fn check_object(&self, path: &Path, file: impl io::Read) -> Result<(), Objection> {
        let name = self.place(path).names[1..].concat();
        let is_true = object::is_named(&name, file);
        is_true
            .then_some(())
            .ok_or_else(|| Objection::Content("it is not the object that its name says".into()))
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
            let Some(tree) = spelled_from(&git_dir, setting.path()) else { return false };
            let pointer = tree.child(".git");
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
        Ok(config_change::check(&old, new, &context).and_then(|()| self.check_tasks_config(place, &old, new)))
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

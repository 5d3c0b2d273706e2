//! The git broker. The kernel refuses every write to a git dir, and this makes those that the policy allows.
//!
//! So whatever it misses, or lets continue, fails: no race with the command can add access.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pinfold_policy::git::{Objection, StandIn, pointer_name};
use pinfold_policy::{Origin, Policy, RealPath, Refusal};
use rustix::fs::{Access, AtFlags, FileType, OFlags, RenameFlags};
use rustix::io::Errno;
use rustix::process::{Pid, getegid, geteuid};

use super::caller::Caller;
use super::held::{Destination, HeldFiles};
use super::locate::locate;
use super::{DONE, Outcome};
use crate::linux::fault::{Fault, Result};
use crate::linux::git::executor::{Executor, Writes};
use crate::linux::places::in_memory;
use crate::linux::refusals::Sink;
use crate::linux::run_files::Viewpoint;
use crate::linux::seccomp::{At, Call, Change};

const PASSED: OFlags = OFlags::RWMODE.union(OFlags::APPEND).union(OFlags::EXCL).union(OFlags::TRUNC);

pub struct Broker {
    executors: Vec<Executor>,
    /// Each submodule's `.git` file, with its scope and its name there.
    pointers: Vec<(RealPath, usize, PathBuf)>,
    /// A path with none of these in it leads to no git dir, but through a link that git has no use for.
    telling_names: Vec<OsString>,
    /// The work trees whose `.git` is read-only, and their admin dirs.
    fixed: Vec<RealPath>,
    held: HeldFiles,
    sink: Arc<Sink>,
    init: Pid,
}

/// A name in a scope.
struct Target {
    scope: usize,
    path: PathBuf,
    /// `None` if nothing lies there.
    kind: Option<FileType>,
}

/// One call, and how to read its paths.
struct Asked<'a> {
    caller: &'a Caller<'a>,
    viewpoint: &'a Viewpoint,
}

const NO_FOLLOW: AtFlags = AtFlags::SYMLINK_NOFOLLOW;

impl Broker {
    pub fn new(policy: &Policy, executors: Vec<Executor>, sink: Arc<Sink>, init: Pid) -> Self {
        let scopes = &policy.git_scopes[..executors.len()];
        let pointers = scopes.iter().enumerate().flat_map(|(index, scope)| {
            let pointers = scope.pointers.iter().enumerate();
            pointers.map(move |(number, (file, _))| (file.clone(), index, pointer_name(number)))
        });
        let names = scopes
            .iter()
            .flat_map(|scope| [&scope.folder, &scope.git_dir])
            .filter_map(|path| path.file_name());
        let mut fixed: Vec<_> = scopes.iter().flat_map(|scope| scope.fixed_admin_dirs.clone()).collect();
        if !fixed.is_empty() {
            let controls = policy.grants.iter().filter(|grant| grant.origin == Origin::GitControl);
            let trees =
                controls.filter(|grant| grant.path.ends_with(".git")).filter_map(|grant| grant.path.folder());
            fixed.extend(trees.filter(|tree| *tree != policy.project.root));
        }
        Self {
            executors,
            pointers: pointers.collect(),
            telling_names: names.chain([OsStr::new(".git")]).map(OsString::from).collect(),
            fixed,
            held: HeldFiles::default(),
            sink,
            init,
        }
    }

    /// `None` for a call that is not about a git dir.
    pub(super) fn handle(
        &mut self,
        call: Call,
        caller: &Caller<'_>,
        viewpoint: &Viewpoint,
    ) -> Result<Option<Outcome>> {
        if self.executors.is_empty() {
            return Ok(None);
        }
        let asked = Asked { caller, viewpoint };
        let (at, flags) = match call {
            Call::Write { fd, data, length, is_list } => {
                let Some(held) = self.held.behind(caller, fd) else { return Ok(None) };
                let pieces = if is_list { caller.pieces(data, length)? } else { vec![(data, length)] };
                return held.write(caller, &pieces, &mut self.executors).map(Some);
            }
            Call::Rename { from, to, .. } | Call::Link { from, to } => {
                return self.connect_names(call, from, to, &asked);
            }
            Call::Open { at, flags, .. } => {
                let flags = OFlags::from_bits_retain(flags);
                (
                    at,
                    if flags.intersects(OFlags::NOFOLLOW | OFlags::EXCL) {
                        NO_FOLLOW
                    } else {
                        AtFlags::empty()
                    },
                )
            }
            Call::Remove { at, .. } => self.spare_fixed_worktrees(at, caller).map(|()| (at, NO_FOLLOW))?,
            Call::MakeFolder { at, .. } | Call::Symlink { at, .. } => (at, NO_FOLLOW),
            Call::Look { at, .. } => (at, AtFlags::empty()),
            Call::Change { at, flags, .. } => (at, AtFlags::from_bits_retain(flags)),
            _ => return Ok(None),
        };
        // A descriptor's file may have been removed since.
        let target = self.find(at, flags, &asked).filter(|target| at.path != 0 || target.kind.is_some());
        target.map(|target| self.carry_out(call, target, caller)).transpose()
    }

    /// What cannot be followed is left to the kernel, which says why.
    fn find(&self, at: At, flags: AtFlags, Asked { caller, viewpoint }: &Asked<'_>) -> Option<Target> {
        let spelt = caller.anchored(at, caller.given(at, flags).ok()?).ok()?;
        spelt.iter().find(|name| self.telling_names.iter().any(|telling| telling == name))?;
        let located =
            locate(spelt, !flags.contains(NO_FOLLOW), caller, &viewpoint.files().ok()?, &mut Vec::new())
                .ok()?;
        let kind = located.found.map(|(_, stat)| FileType::from_raw_mode(stat.st_mode));
        if let Some((_, scope, name)) = self.pointers.iter().find(|(file, ..)| *file == located.path) {
            return Some(Target { scope: *scope, path: name.clone(), kind });
        }
        let scopes = self.executors.iter().enumerate();
        let inside =
            scopes.filter_map(|(scope, executor)| Some((scope, located.path.below(&executor.folder)?)));
        let (scope, path) = inside.min_by_key(|(_, path)| path.as_os_str().len())?;
        Some(Target { scope, path: path.to_owned(), kind })
    }

    /// The errors come in the kernel's own order, since git acts on them.
    fn carry_out(&mut self, call: Call, target: Target, caller: &Caller<'_>) -> Result<Outcome> {
        let (executor, path) = (&mut self.executors[target.scope], &*target.path);
        let stand_in = executor.guard.stand_in(path);
        let kind = target.kind.filter(|_| stand_in != Some(StandIn::Absent));
        let done = match (call, kind) {
            (Call::Open { flags, mode, .. }, _) => {
                return self.open(Target { kind, ..target }, stand_in, flags, mode, caller);
            }
            (Call::MakeFolder { .. } | Call::Symlink { .. }, Some(_)) => Err(Errno::EXIST.into()),
            (Call::MakeFolder { mode, .. }, None) => {
                require_folder(executor, path).and_then(|()| executor.make_folder(path, caller.masked(mode)?))
            }
            (Call::Symlink { text, .. }, None) => {
                require_folder(executor, path).and_then(|()| executor.symlink(path, &caller.path(text)?))
            }
            (_, None) => Err(Errno::NOENT.into()),
            (Call::Remove { .. }, _) if path.as_os_str().is_empty() => Err(Errno::BUSY.into()),
            (Call::Remove { is_folder, .. }, Some(kind)) => match (is_folder, kind.is_dir()) {
                (true, true) => executor.remove_folder(path),
                (false, false) => executor.remove(path),
                (true, false) => Err(Errno::NOTDIR.into()),
                (false, true) => Err(Errno::ISDIR.into()),
            },
            (Call::Look { wanted: 0, .. }, _) => return Ok(Outcome::Continue),
            (Call::Look { wanted, .. }, _) => {
                executor.access(path, &executor.look(path)?, Access::from_bits_retain(wanted))
            }
            (Call::Change { change, .. }, _) => change_file(executor, path, change, caller),
            _ => return Ok(Outcome::Continue),
        };
        done.map(|()| DONE)
    }

    fn open(
        &mut self,
        target: Target,
        stand_in: Option<StandIn>,
        raw: u32,
        mode: u32,
        caller: &Caller<'_>,
    ) -> Result<Outcome> {
        let Target { scope, path, kind } = target;
        let (executor, flags) = (&mut self.executors[scope], OFlags::from_bits_retain(raw));
        let opened = |file: std::fs::File| Outcome::Opened { file: file.into(), number: None, flags: raw };
        let is_writing = flags.intersects(OFlags::RWMODE | OFlags::TRUNC);
        let (file, writes) = match (kind, stand_in) {
            _ if flags.intersects(OFlags::PATH | OFlags::DIRECTORY) => return Ok(Outcome::Continue),
            (None, _) if flags.contains(OFlags::CREATE) => {
                require_folder(executor, &path)?;
                executor.create(&path, flags & PASSED, caller.masked(mode)?)?
            }
            (None, _) => return Err(Errno::NOENT.into()),
            _ if flags.contains(OFlags::CREATE | OFlags::EXCL) => return Err(Errno::EXIST.into()),
            (Some(FileType::RegularFile), _) if is_writing => {
                executor.open_to_write(&path, flags & PASSED)?
            }
            (_, Some(StandIn::Text(text))) => return Ok(opened(in_memory(&text)?)),
            _ => return Ok(Outcome::Continue),
        };
        match writes {
            Writes::Checked { kind, mode } => {
                self.held.hand_out(caller, file, raw, Destination { scope, path, kind, mode })
            }
            Writes::Nowhere(Some(refusal)) => {
                caller
                    .number_inside(self.init)
                    .into_iter()
                    .for_each(|thread| self.sink.refuse(refusal.clone(), Some(thread)));
                Ok(opened(file))
            }
            _ => Ok(opened(file)),
        }
    }

    /// A rename or a hard link.
    fn connect_names(&mut self, call: Call, from: At, to: At, asked: &Asked<'_>) -> Result<Option<Outcome>> {
        self.spare_fixed_worktrees(from, asked.caller)?;
        let is_inside = |target: &Target| !target.path.as_os_str().is_empty() && !self.is_pointer(target);
        let [from, to] = [from, to].map(|at| self.find(at, NO_FOLLOW, asked).filter(is_inside));
        let (from, to) = match (from, to) {
            (None, None) => return Ok(None),
            (Some(from), Some(to)) if from.scope == to.scope => (from, to),
            // `mv` then copies, and each file is judged.
            _ => return Err(Errno::XDEV.into()),
        };
        let executor = &mut self.executors[from.scope];
        let kind = from.kind.ok_or(Errno::NOENT)?;
        require_folder(executor, &to.path)?;
        match (call, to.kind) {
            (Call::Rename { flags, .. }, Some(_)) if flags & libc::RENAME_NOREPLACE != 0 => {
                Err(Errno::EXIST.into())
            }
            (Call::Rename { .. }, Some(FileType::Directory)) if !kind.is_dir() => Err(Errno::ISDIR.into()),
            (Call::Rename { .. }, _) if from.path == to.path => Ok(()),
            // The command keeps what it has open, so nothing can be sealed.
            (Call::Rename { flags, .. }, _) => {
                executor.rename(&from.path, &to.path, RenameFlags::from_bits_retain(flags), None)
            }
            (_, Some(_)) => Err(Errno::EXIST.into()),
            (_, None) => executor.hard_link(&from.path, &to.path),
        }
        .map(|()| Some(DONE))
    }

    fn is_pointer(&self, target: &Target) -> bool {
        self.pointers.iter().any(|(_, _, name)| *name == target.path)
    }

    /// Git would remove half of a worktree whose `.git` it cannot remove, and here no `locked` file can be shown to it.
    fn spare_fixed_worktrees(&self, at: At, caller: &Caller<'_>) -> Result<()> {
        let spelt = || Some(RealPath::assume(caller.anchored(at, caller.given(at, NO_FOLLOW).ok()?).ok()?));
        let is_fixed = |path: &RealPath| self.fixed.iter().any(|fixed| path.within(fixed));
        let is_removal =
            |words: &[OsString]| words[0] == "worktree" && (words[1] == "remove" || words[1] == "move");
        match self.fixed.first().and_then(|_| spelt()).filter(is_fixed) {
            Some(path) if caller.command_line().windows(2).any(is_removal) => {
                Err(Fault::Refused(Refusal::of_git(path, Objection::FixedWorktree)))
            }
            _ => Ok(()),
        }
    }
}

/// Git makes the folders on the way when it is told that they are missing.
fn require_folder(executor: &Executor, path: &Path) -> Result<()> {
    executor.look(path.parent().ok_or(Errno::EXIST)?).map(drop)
}

fn change_file(executor: &mut Executor, path: &Path, change: Change, caller: &Caller<'_>) -> Result<()> {
    let is_kept = |wanted: u32, own: u32| wanted == u32::MAX || wanted == own;
    match change {
        Change::Mode(mode) => executor.touch(path, Some(mode), None),
        Change::Times(address, unit) => executor.touch(path, None, Some(&caller.times(address, unit)?)),
        Change::Length(length) => executor.truncate(path, length),
        Change::Owner(user, group)
            if is_kept(user, geteuid().as_raw()) && is_kept(group, getegid().as_raw()) =>
        {
            Ok(())
        }
        Change::Owner(..) => Err(Errno::PERM.into()),
    }
}

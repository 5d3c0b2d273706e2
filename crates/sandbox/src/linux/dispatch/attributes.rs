//! Changes a file's mode, owner, times or length for the command, where no read-only mount would refuse that.

use std::os::fd::OwnedFd;

use rustix::fs::{self, AtFlags, CWD, FileType, Gid, Mode, OFlags, Uid};
use rustix::io::Errno;

use super::caller::{Caller, descriptor_in};
use super::locate::locate;
use super::{DONE, Outcome};
use crate::linux::fault::Result;
use crate::linux::places::{name_of, path_of};
use crate::linux::run_files::Viewpoint;
use crate::linux::seccomp::{At, Change};

pub(super) fn change(
    caller: &Caller<'_>,
    viewpoint: &Viewpoint,
    at: At,
    flags: u32,
    change: Change,
) -> Result<Outcome> {
    let place = find(caller, viewpoint, at, AtFlags::from_bits_retain(flags))?;
    caller.confirm()?;
    // Where the very file lies decides, whatever led to it. One that lies nowhere is the run's own.
    let stat = fs::fstat(&place)?;
    if stat.st_nlink > 0 && path_of(&place)?.is_some_and(|path| !viewpoint.is_writable(&path)) {
        return Err(Errno::ACCESS.into());
    }
    match change {
        Change::Mode(mode) => fs::chmod(name_of(&place), Mode::from_raw_mode(mode))?,
        Change::Owner(user, group) => {
            let given = |id: u32| Some(id).filter(|id| *id != u32::MAX);
            fs::chownat(
                &place,
                "",
                given(user).map(Uid::from_raw),
                given(group).map(Gid::from_raw),
                AtFlags::EMPTY_PATH,
            )?
        }
        Change::Times(address, unit) => {
            fs::utimensat(CWD, name_of(&place), &caller.times(address, unit)?, AtFlags::empty())?
        }
        Change::Length(length) => match FileType::from_raw_mode(stat.st_mode) {
            FileType::Directory => return Err(Errno::ISDIR.into()),
            FileType::RegularFile => fs::ftruncate(
                fs::open(name_of(&place), OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty())?,
                length,
            )?,
            _ => return Err(Errno::INVAL.into()),
        },
    }
    Ok(DONE)
}

fn find(caller: &Caller<'_>, viewpoint: &Viewpoint, at: At, flags: AtFlags) -> Result<OwnedFd> {
    let given = caller.given(at, flags)?;
    let follows = !flags.contains(AtFlags::SYMLINK_NOFOLLOW);
    // The C library spells a descriptor so, and its file may have no name.
    if let Some(fd) =
        descriptor_in(&given).filter(|_| follows).or(given.as_os_str().is_empty().then_some(at.folder))
    {
        return Ok(caller.place_of(fd)?);
    }
    let located = locate(caller.anchored(at, given)?, follows, caller, &viewpoint.files()?, &mut Vec::new())?;
    Ok(located.found.ok_or(Errno::NOENT)?.0)
}

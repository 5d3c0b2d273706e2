//! The Landlock rules. They repeat the mounts, and close what mounts cannot: a stream reopened through
//! `/proc`, sockets, pipes, signals, tracing, and changes to the mounts themselves.

use std::error::Error as _;
use std::ffi::OsStr;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;

use landlock::{
    ABI, Access, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, RulesetError, Scope, make_bitflags,
};
use pinfold_policy::{Facts, RealPath};
use rustix::fs::{self, FileType, Mode, OFlags};

use super::plan::{Plan, Source};
use super::stage::open_exact;
use super::view::View;
use crate::sys::confine::landlock_abi;
use crate::sys::process::streams;
use crate::{Error, inside};

/// The newest ABI whose rights pinfold uses.
const NEWEST_ABI: u32 = 9;
/// Before this, no file could be renamed to another folder.
const OLDEST_ABI: u32 = 2;
/// Lets tests see what an older kernel enforces. It can only lower the ABI, and the guarantees say so.
const ABI_CAP_VARIABLE: &str = "PINFOLD_TEST_LANDLOCK_ABI";

const READ: BitFlags<AccessFs> = make_bitflags!(AccessFs::{Execute | ReadFile | ReadDir});
const USE_DEVICE: BitFlags<AccessFs> = make_bitflags!(AccessFs::{ReadFile | WriteFile | Truncate | IoctlDev});
/// A socket that the run made itself needs no right.
const WRITE_PRIVATE: BitFlags<AccessFs> = make_bitflags!(AccessFs::{
    Execute | ReadFile | ReadDir | WriteFile | Truncate | RemoveDir | RemoveFile | MakeDir | MakeReg | MakeSock
        | MakeFifo | MakeSym | Refer
});

pub fn usable_abi(facts: &Facts) -> Result<u32, Error> {
    let cap = facts.variable(ABI_CAP_VARIABLE).and_then(|cap| cap.to_str()?.parse().ok());
    let abi = landlock_abi().min(NEWEST_ABI).min(cap.unwrap_or(NEWEST_ABI));
    if abi < OLDEST_ABI { Err(Error::NoLandlock { abi }) } else { Ok(abi) }
}

fn rights(source: &Source) -> BitFlags<AccessFs> {
    match source {
        Source::Real { writable: true, .. } => WRITE_PRIVATE | AccessFs::ResolveUnix | AccessFs::IoctlDev,
        Source::Kept(_) | Source::Layered { .. } | Source::Scratch { .. } | Source::Filtered(_) => {
            WRITE_PRIVATE
        }
        Source::Device(_) => USE_DEVICE,
        Source::Control => AccessFs::ResolveUnix.into(),
        Source::Terminals | Source::Processes { writable: true } => READ | USE_DEVICE,
        Source::Real { .. } | Source::Empty | Source::Text(_) | Source::Processes { .. } => READ,
        Source::Unreadable { .. } | Source::Link(_) => BitFlags::EMPTY,
    }
}

fn os_error(error: RulesetError) -> io::Error {
    let mut causes = std::iter::successors(error.source(), |cause| (*cause).source());
    let errno = causes.find_map(|cause| cause.downcast_ref::<io::Error>()?.raw_os_error());
    io::Error::from_raw_os_error(errno.unwrap_or(libc::EINVAL))
}

struct Rules {
    ruleset: RulesetCreated,
    abi: ABI,
}

impl Rules {
    fn allow(&mut self, place: impl AsFd, is_folder: bool, rights: BitFlags<AccessFs>) -> io::Result<()> {
        let rights =
            rights & if is_folder { AccessFs::from_all(self.abi) } else { AccessFs::from_file(self.abi) };
        if !rights.is_empty() {
            (&mut self.ruleset).add_rule(PathBeneath::new(place, rights)).map_err(os_error)?;
        }
        Ok(())
    }

    /// Allows reading all of `folder` but the way to the homes. A rule on `/` itself would reach the real home
    /// too, and let the command read a file there that it was given only to write to.
    fn allow_around_homes(
        &mut self,
        folder: BorrowedFd<'_>,
        path: &RealPath,
        plan: &Plan,
        homes: &[RealPath],
    ) -> io::Result<()> {
        let listing = match fs::openat(folder, ".", OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty()) {
            Err(rustix::io::Errno::ACCESS) => return Ok(()),
            other => other?,
        };
        let mut buffer = [std::mem::MaybeUninit::uninit(); 2048];
        let mut listing = fs::RawDir::new(listing, &mut buffer);
        while let Some(entry) = listing.next().transpose()? {
            let name = OsStr::from_bytes(entry.file_name().to_bytes());
            let inner = path.child(name);
            let has_own_rule = || plan.steps.iter().any(|step| step.target == inner);
            if name == "." || name == ".." || entry.file_type() == FileType::Symlink || has_own_rule() {
                continue;
            }
            // What has gone meanwhile, or is out of the user's reach, needs no rule.
            let Ok(place) =
                fs::openat(folder, name, OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())
            else {
                continue;
            };
            let kind = match entry.file_type() {
                FileType::Unknown => FileType::from_raw_mode(fs::fstat(&place)?.st_mode),
                known => known,
            };
            if homes.iter().any(|home| home.within(&inner)) {
                self.allow_around_homes(place.as_fd(), &inner, plan, homes)?;
            } else if kind.is_dir() || kind.is_file() {
                // A dead network mount takes no rule, and then stays unreadable.
                drop(self.allow(place, kind.is_dir(), READ));
            }
        }
        Ok(())
    }

    /// Lets `/dev/stdout` and its like be opened for what the stream itself allows, and for no more.
    fn allow_streams(&mut self) -> io::Result<()> {
        for stream in streams() {
            let mut rights = BitFlags::from(AccessFs::IoctlDev);
            let mode = fs::fcntl_getfl(stream)? & OFlags::RWMODE;
            if mode != OFlags::WRONLY {
                rights |= AccessFs::ReadFile;
            }
            if mode != OFlags::RDONLY {
                rights |= AccessFs::WriteFile | AccessFs::Truncate;
            }
            match self.allow(stream, false, rights) {
                // Landlock does not govern pipes and sockets.
                Err(error) if error.raw_os_error() == Some(libc::EBADFD) => {}
                other => other?,
            }
        }
        Ok(())
    }
}

/// Whether a stream is a file with contents, which the command was given only to add to.
fn has_write_only_file() -> io::Result<bool> {
    for stream in streams() {
        let stat = fs::fstat(stream)?;
        let has_contents = FileType::from_raw_mode(stat.st_mode).is_file() && stat.st_size > 0;
        if has_contents && fs::fcntl_getfl(stream)? & OFlags::RWMODE == OFlags::WRONLY {
            return Ok(true);
        }
    }
    Ok(false)
}

pub fn ruleset(plan: &Plan, view: &View<'_>, homes: &[RealPath]) -> io::Result<OwnedFd> {
    let abi = ABI::from(plan.landlock_abi as i32);
    // The ABI is named and every right is required, so nothing is ever dropped in silence.
    let mut ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    ruleset = ruleset.handle_access(AccessFs::from_all(abi)).map_err(os_error)?;
    if !Scope::from_all(abi).is_empty() {
        ruleset = ruleset.scope(Scope::AbstractUnixSocket | Scope::Signal).map_err(os_error)?;
    }
    let mut rules = Rules { ruleset: ruleset.create().map_err(os_error)?, abi };
    let needs_care_at_root = has_write_only_file()?;
    // What each step's folder is allowed already, by a rule on it or above it.
    let mut allowed = vec![BitFlags::EMPTY; plan.steps.len()];
    for (index, mount, source) in view.mounts() {
        let step = &plan.steps[index];
        let inherited = step.ground.map_or(BitFlags::EMPTY, |ground| allowed[ground]);
        if needs_care_at_root
            && step.target.is_root()
            && matches!(source, Source::Real { writable: false, .. })
        {
            rules.allow(mount, true, AccessFs::ReadDir.into())?;
            rules.allow_around_homes(mount, &step.target, plan, homes)?;
        } else {
            rules.allow(mount, step.is_folder, rights(source) & !inherited)?;
            allowed[index] = inherited | rights(source);
        }
    }
    rules.allow(open_exact(fs::CWD, inside::SOCKET.as_ref())?, false, rights(&Source::Control))?;
    rules.allow_streams()?;
    Option::from(rules.ruleset).ok_or_else(|| io::Error::from_raw_os_error(libc::EOPNOTSUPP))
}

//! The Landlock rules. Where there are mounts they repeat them, and close what mounts cannot: a stream reopened
//! through `/proc`, sockets, pipes, signals, tracing, and changes to the mounts themselves.

use std::error::Error as _;
use std::ffi::OsStr;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;

use landlock::{
    ABI, Access, AccessFs, AccessNet, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, RulesetError, Scope, make_bitflags,
};
use pinfold_policy::RealPath;
use rustix::fs::{self, FileType, Mode, OFlags};

use super::mounts::{Source, Step};
use super::places::open_exact;
use crate::inside;
use crate::sys::process::streams;

pub type Rights = BitFlags<AccessFs>;

/// Before this, no file could be renamed to another folder.
pub const FIRST_ABI_WITH_RENAMES: u32 = 2;
pub const FIRST_ABI_WITH_TRUNCATION: u32 = 3;
pub const FIRST_ABI_WITH_TCP: u32 = 4;
/// For signals and abstract sockets.
pub const FIRST_ABI_WITH_SCOPES: u32 = 6;
pub const FIRST_ABI_WITH_SOCKETS: u32 = 9;

pub const READ: Rights = make_bitflags!(AccessFs::{Execute | ReadFile | ReadDir});
pub const USE_DEVICE: Rights = make_bitflags!(AccessFs::{ReadFile | WriteFile | Truncate | IoctlDev});
pub const CONNECT: Rights = make_bitflags!(AccessFs::{ResolveUnix});
/// A socket that the run made itself needs no right.
pub const WRITE_PRIVATE: Rights = make_bitflags!(AccessFs::{
    Execute | ReadFile | ReadDir | WriteFile | Truncate | RemoveDir | RemoveFile | MakeDir | MakeReg | MakeSock
        | MakeFifo | MakeSym | Refer
});

pub fn write() -> Rights {
    WRITE_PRIVATE | CONNECT | AccessFs::IoctlDev
}

fn rights(source: &Source) -> Rights {
    match source {
        Source::Real { writable: true, .. } => write(),
        Source::Kept(_) | Source::Layered { .. } | Source::Scratch { .. } | Source::Filtered(_) => {
            WRITE_PRIVATE
        }
        Source::Device(_) => USE_DEVICE,
        Source::Control => CONNECT,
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

pub struct Rules {
    ruleset: RulesetCreated,
    abi: ABI,
}

impl Rules {
    pub fn new(abi: u32) -> io::Result<Self> {
        Self::closing(abi, false)
    }

    /// With `tcp`, the command can itself bind and connect no TCP socket, where this ABI can see to that.
    pub fn closing(abi: u32, tcp: bool) -> io::Result<Self> {
        let has_tcp_rights = abi >= FIRST_ABI_WITH_TCP;
        let abi = ABI::from(abi as i32);
        // The ABI is named and every right is required, so nothing is ever dropped in silence.
        let mut ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        ruleset = ruleset.handle_access(AccessFs::from_all(abi)).map_err(os_error)?;
        if tcp && has_tcp_rights {
            ruleset = ruleset.handle_access(AccessNet::BindTcp | AccessNet::ConnectTcp).map_err(os_error)?;
        }
        if !Scope::from_all(abi).is_empty() {
            ruleset = ruleset.scope(Scope::AbstractUnixSocket | Scope::Signal).map_err(os_error)?;
        }
        Ok(Self { ruleset: ruleset.create().map_err(os_error)?, abi })
    }

    pub fn finish(mut self) -> io::Result<OwnedFd> {
        self.allow_streams()?;
        Option::from(self.ruleset).ok_or_else(|| io::Error::from_raw_os_error(libc::EOPNOTSUPP))
    }

    pub fn allow(&mut self, place: impl AsFd, is_folder: bool, rights: Rights) -> io::Result<()> {
        let rights =
            rights & if is_folder { AccessFs::from_all(self.abi) } else { AccessFs::from_file(self.abi) };
        if !rights.is_empty() {
            (&mut self.ruleset).add_rule(PathBeneath::new(place, rights)).map_err(os_error)?;
        }
        Ok(())
    }

    /// Allows reading all that is now in `folder`, but for `holes` and the folders on the way to them. A rule covers
    /// all that lies below it, and none can take a right away.
    pub fn allow_around(
        &mut self,
        folder: BorrowedFd<'_>,
        path: &RealPath,
        holes: &[&RealPath],
    ) -> io::Result<()> {
        let listing = match fs::openat(folder, ".", OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty()) {
            Err(rustix::io::Errno::ACCESS) if !path.is_root() => return Ok(()),
            other => other?,
        };
        let mut buffer = [std::mem::MaybeUninit::uninit(); 2048];
        let mut listing = fs::RawDir::new(listing, &mut buffer);
        while let Some(entry) = listing.next().transpose()? {
            let name = OsStr::from_bytes(entry.file_name().to_bytes());
            let inner = path.child(name);
            if name == "."
                || name == ".."
                || entry.file_type() == FileType::Symlink
                || holes.contains(&&inner)
            {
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
            if holes.iter().any(|hole| hole.within(&inner)) {
                self.allow_around(place.as_fd(), &inner, holes)?;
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

/// `mounts` has each step's index, its mount, and the source that it came from in the end.
pub fn for_mounts<'a>(
    abi: u32,
    steps: &[Step],
    mounts: impl Iterator<Item = (usize, BorrowedFd<'a>, &'a Source)>,
    homes: &[RealPath],
) -> io::Result<OwnedFd> {
    let mut rules = Rules::new(abi)?;
    // A rule on `/` reaches the real home too, where it would let the command read such a file.
    let needs_care_at_root = has_write_only_file()?;
    // What each step's folder is allowed already, by a rule on it or above it.
    let mut allowed = vec![BitFlags::EMPTY; steps.len()];
    for (index, mount, source) in mounts {
        let step = &steps[index];
        let inherited = step.ground.map_or(BitFlags::EMPTY, |ground| allowed[ground]);
        if needs_care_at_root
            && step.target.is_root()
            && matches!(source, Source::Real { writable: false, .. })
        {
            rules.allow(mount, true, AccessFs::ReadDir.into())?;
            let on_root =
                steps.iter().filter(|other| other.target.folder().is_some_and(|above| above.is_root()));
            let holes: Vec<_> = homes.iter().chain(on_root.map(|other| &other.target)).collect();
            rules.allow_around(mount, &step.target, &holes)?;
        } else {
            // At each open the kernel walks up from the file until rules have given all that it asks for. So a
            // folder's rule repeats what it inherits, and the walk ends there. But a rule holds for the host's own
            // mounts too, where a stream may lie.
            let adds = rights(source) & !inherited;
            let repeats = !adds.is_empty() && !needs_care_at_root;
            rules.allow(mount, step.is_folder, if repeats { rights(source) } else { adds })?;
            allowed[index] = inherited | rights(source);
        }
    }
    rules.allow(open_exact(fs::CWD, inside::SOCKET.as_ref())?, false, rights(&Source::Control))?;
    rules.finish()
}

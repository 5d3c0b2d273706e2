//! Makes each step's mount, attached nowhere yet.
//!
//! The stage is one tmpfs that supplies every scratch folder, cover and copied file, and holds the overlays.
//! It lies on `/proc`, where no grant can be, and the run's own `/proc` then buries it.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};

use rustix::fs::{self, CWD, Mode, OFlags};
use rustix::mount::{self, FsMountFlags, FsOpenFlags, MountAttrFlags, MoveMountFlags, OpenTreeFlags};

use rustix::process::{getegid, geteuid};

use crate::linux::mounts::{Layer, Source, Step};
use crate::linux::places::open_exact;
use crate::sys::mount::{freeze, set_flags};

pub const NO_SETUID_OR_DEVICES: MountAttrFlags =
    MountAttrFlags::MOUNT_ATTR_NOSUID.union(MountAttrFlags::MOUNT_ATTR_NODEV);
pub const READ_ONLY: MountAttrFlags = MountAttrFlags::MOUNT_ATTR_RDONLY;
const CLONE: OpenTreeFlags = OpenTreeFlags::OPEN_TREE_CLONE.union(OpenTreeFlags::OPEN_TREE_CLOEXEC);

pub struct Stage {
    root: OwnedFd,
    names_given: usize,
    /// For each of the plan's layers, its place on the stage if it is mounted.
    layers: Vec<Option<PathBuf>>,
    /// The FUSE mount of each scope, until its step takes it.
    filters: BTreeMap<usize, OwnedFd>,
}

impl AsFd for Stage {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.root.as_fd()
    }
}

/// A new mount of what `place` is, with the mounts below it.
pub fn clone_tree(place: impl AsFd) -> rustix::io::Result<OwnedFd> {
    mount::open_tree(place, "", CLONE | OpenTreeFlags::AT_EMPTY_PATH | OpenTreeFlags::AT_RECURSIVE)
}

/// Attaches `mount` at `path` in `base`, or at `base` itself if the path is empty. A last symlink is not followed.
pub fn attach(mount: impl AsFd, base: impl AsFd, path: impl AsRef<Path>) -> rustix::io::Result<()> {
    let flags = MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH | MoveMountFlags::MOVE_MOUNT_T_EMPTY_PATH;
    mount::move_mount(mount, "", base, path.as_ref(), flags)
}

fn new_file_system(
    kind: &str,
    options: &[(&str, &str)],
    flags: MountAttrFlags,
) -> rustix::io::Result<OwnedFd> {
    let context = mount::fsopen(kind, FsOpenFlags::FSOPEN_CLOEXEC)?;
    options.iter().try_for_each(|(key, value)| mount::fsconfig_set_string(&context, *key, *value))?;
    mount::fsconfig_create(&context)?;
    mount::fsmount(&context, FsMountFlags::FSMOUNT_CLOEXEC, flags)
}

pub fn create_file(base: impl AsFd, path: impl AsRef<Path>, mode: u32) -> rustix::io::Result<()> {
    fs::mknodat(base, path.as_ref(), fs::FileType::RegularFile, Mode::from_raw_mode(mode), 0)
}

impl Stage {
    pub fn new() -> io::Result<Self> {
        let root = new_file_system("tmpfs", &[], NO_SETUID_OR_DEVICES)?;
        Ok(Self { root, names_given: 0, layers: Vec::new(), filters: BTreeMap::new() })
    }

    /// Returns the FUSE device, which the supervisor is to serve.
    pub fn add_filter(&mut self, scope: usize) -> io::Result<OwnedFd> {
        // The kernel takes only a device that was opened in the mount's own user namespace.
        let device = fs::open("/dev/fuse", OFlags::RDWR | OFlags::CLOEXEC, Mode::empty())?;
        let [fd, user, group] = [device.as_raw_fd() as u32, geteuid().as_raw(), getegid().as_raw()]
            .map(|number| number.to_string());
        let options = [
            ("fd", &*fd),
            ("rootmode", "40000"),
            ("user_id", &user),
            ("group_id", &group),
            ("subtype", "pinfold"),
        ];
        self.filters.insert(scope, new_file_system("fuse", &options, NO_SETUID_OR_DEVICES)?);
        Ok(device)
    }

    /// Afterwards the host's `/proc` is out of sight.
    pub fn put_up(&mut self, layers: &[Layer], overlays: Vec<Option<OwnedFd>>) -> io::Result<()> {
        attach(&self.root, CWD, "/proc")?;
        let place = |(layer, overlay): (&Layer, Option<OwnedFd>)| {
            let Some(overlay) = overlay else { return Ok(None) };
            fs::mkdirat(&self.root, layer.stage_name(), Mode::RWXU)?;
            attach(overlay, &self.root, layer.stage_name())?;
            Ok(Some(layer.stage_name().into()))
        };
        self.layers = layers.iter().zip(overlays).map(place).collect::<io::Result<_>>()?;
        Ok(())
    }

    pub fn has_layer(&self, layer: usize) -> bool {
        self.layers[layer].is_some()
    }

    fn new_name(&mut self) -> String {
        self.names_given += 1;
        self.names_given.to_string()
    }

    fn blank(&mut self, is_folder: bool, mode: u32) -> io::Result<OwnedFd> {
        let name = self.new_name();
        match is_folder {
            true => fs::mkdirat(&self.root, &name, Mode::from_raw_mode(mode))?,
            false => create_file(&self.root, &name, mode)?,
        }
        Ok(mount::open_tree(&self.root, name, CLONE)?)
    }

    /// The mount for `step`, with the source that it came from in the end. `None` for a link or a socket.
    ///
    /// Those that later steps put things in are still writable.
    pub fn supply<'p>(
        &mut self,
        step: &Step,
        source: &'p Source,
    ) -> io::Result<Option<(OwnedFd, &'p Source)>> {
        let bind = |place: OwnedFd, flags| {
            let mount = clone_tree(place)?;
            set_flags(&mount, flags, MountAttrFlags::empty()).map(|()| mount)
        };
        let mount = match source {
            Source::Link(_) | Source::Control => return Ok(None),
            Source::Real { writable, devices } => {
                let mut flags = NO_SETUID_OR_DEVICES;
                flags.set(READ_ONLY, !writable);
                flags.set(MountAttrFlags::MOUNT_ATTR_NODEV, !devices);
                bind(open_exact(CWD, &step.target)?, flags)?
            }
            Source::Filtered(scope) => self.filters.remove(scope).ok_or(io::ErrorKind::NotFound)?,
            Source::Device(node) => {
                bind(open_exact(CWD, node)?, MountAttrFlags::MOUNT_ATTR_NOSUID | READ_ONLY)?
            }
            Source::Kept(folder) => {
                let open = || fs::open(folder, OFlags::PATH | OFlags::CLOEXEC, Mode::empty());
                // A layer's fallback is made only when it is needed.
                let create = |_| {
                    pinfold_store::create_private_folder(folder)
                        .map_err(io::Error::other)
                        .and_then(|()| Ok(open()?))
                };
                bind(open().or_else(create)?, NO_SETUID_OR_DEVICES)?
            }
            Source::Layered { layer, inner, fallback } => {
                // An earlier run may have removed the folder in the layer, or put something else in its place.
                let place = self.layers[*layer]
                    .as_ref()
                    .map(|name| open_exact(&self.root, &name.join(inner).join(".")));
                match place {
                    Some(Ok(place)) => clone_tree(place)?,
                    _ => return self.supply(step, fallback),
                }
            }
            Source::Scratch { is_shared } => self.blank(true, if *is_shared { 0o1777 } else { 0o700 })?,
            Source::Empty => self.blank(step.is_folder, 0o755)?,
            Source::Unreadable { passable } => {
                self.blank(step.is_folder, if *passable { 0o111 } else { 0 })?
            }
            Source::Text(text) => {
                let name = self.new_name();
                let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::CLOEXEC;
                std::fs::File::from(fs::openat(&self.root, &name, flags, Mode::from_raw_mode(0o644))?)
                    .write_all(text)?;
                let mount = mount::open_tree(&self.root, name, CLONE)?;
                freeze(&mount)?;
                mount
            }
            Source::Processes { writable } => {
                let mut flags = NO_SETUID_OR_DEVICES | MountAttrFlags::MOUNT_ATTR_NOEXEC;
                flags.set(READ_ONLY, !writable);
                new_file_system("proc", &[], flags)?
            }
            Source::Terminals => {
                let flags = MountAttrFlags::MOUNT_ATTR_NOSUID | MountAttrFlags::MOUNT_ATTR_NOEXEC;
                new_file_system("devpts", &[("ptmxmode", "0666"), ("mode", "0600")], flags)?
            }
        };
        Ok(Some((mount, source)))
    }

    /// Keeps `names` in `folder` from being renamed or removed.
    ///
    /// The kernel refuses both for a mount point, through whichever mount of the namespace it is one. So the
    /// mount is made here, out of sight, and renames in the project meet no boundary between mounts.
    pub fn fix_names(&mut self, folder: OwnedFd, names: &[&OsStr]) -> io::Result<()> {
        let (twin, place) = (clone_tree(folder)?, self.new_name());
        fs::mkdirat(&self.root, &place, Mode::RWXU)?;
        attach(&twin, &self.root, place)?;
        for &name in names {
            let kind =
                fs::FileType::from_raw_mode(fs::statat(&twin, name, fs::AtFlags::SYMLINK_NOFOLLOW)?.st_mode);
            attach(self.blank(kind.is_dir(), 0)?, &twin, name)?;
        }
        Ok(())
    }
}

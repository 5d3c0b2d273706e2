//! `mount_setattr`.

use std::io;
use std::os::fd::{AsFd, AsRawFd};

use rustix::mount::MountAttrFlags;

use super::checked;

/// Changes the flags of the mount at `mount` and of those below it, and stops mounts from spreading to them.
pub fn set_flags(mount: impl AsFd, set: MountAttrFlags, clear: MountAttrFlags) -> io::Result<()> {
    change(mount, libc::AT_RECURSIVE, [set.bits().into(), clear.bits().into(), libc::MS_PRIVATE, 0])
}

/// Makes the one mount at `mount` read-only.
pub fn freeze(mount: impl AsFd) -> io::Result<()> {
    change(mount, 0, [MountAttrFlags::MOUNT_ATTR_RDONLY.bits().into(), 0, 0, 0])
}

fn change(mount: impl AsFd, flags: libc::c_int, attributes: [u64; 4]) -> io::Result<()> {
    let (fd, flags) = (mount.as_fd().as_raw_fd(), flags | libc::AT_EMPTY_PATH);
    // SAFETY: `attributes` has the layout of `struct mount_attr`, and the kernel only reads it and the path.
    let result = unsafe {
        libc::syscall(libc::SYS_mount_setattr, fd, c"".as_ptr(), flags, &attributes, size_of_val(&attributes))
    };
    checked(result).map(drop)
}

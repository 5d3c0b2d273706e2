//! A build machine may keep `/dev/fuse` for root, whereas a desktop opens it to all.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use rustix::fs::{CWD, FileType, Mode, makedev, mknodat};
use rustix::mount::{
    MountFlags, MountPropagationFlags, UnmountFlags, mount, mount_bind, mount_change, unmount,
};
use rustix::thread::{Gid, Uid, set_thread_gid, set_thread_groups, set_thread_uid};
use rustix::thread::{UnshareFlags, unshare_unsafe};

const DEVICE: &str = "/dev/fuse";

/// Covers the device with a node of our own, which only this thread and its children see. Needs root.
fn open_fuse_to_all() {
    if !Path::new(DEVICE).exists() {
        return;
    }
    #[expect(unsafe_code)]
    // SAFETY: only unsharing the descriptor table is unsafe.
    unsafe { unshare_unsafe(UnshareFlags::NEWNS) }.expect("root can make a mount namespace");
    mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC).unwrap();
    // The temporary directory itself may be mounted `nodev`.
    let folder = tempfile::tempdir().unwrap();
    mount("tmpfs", folder.path(), "tmpfs", MountFlags::empty(), None).unwrap();
    let node = folder.path().join("fuse");
    mknodat(CWD, &node, FileType::CharacterDevice, Mode::empty(), makedev(10, 229)).unwrap();
    fs::set_permissions(&node, Permissions::from_mode(0o666)).unwrap();
    mount_bind(&node, DEVICE).unwrap();
    unmount(folder.path(), UnmountFlags::DETACH).unwrap();
}

pub fn become_user(id: u32) {
    open_fuse_to_all();
    set_thread_groups(&[]).unwrap();
    set_thread_gid(Gid::from_raw(id)).unwrap();
    set_thread_uid(Uid::from_raw(id)).unwrap();
}

//! PID and mount namespaces of the soak's own, so that no kill can stray, and all that is left in them is pinfold's.
#![expect(unsafe_code)]

use std::io::Write;
use std::path::Path;

use rustix::mount::{MountFlags, MountPropagationFlags, mount, mount_change};
use rustix::process::{self, Gid, Signal, Uid, WaitOptions, getegid, geteuid};
use rustix::thread::{UnshareFlags, unshare_unsafe};

/// Root runs the soak as `nobody`.
const UNPRIVILEGED: u32 = 65534;

/// Does `work` as the unprivileged owner of `folder`, below a process 1 that reaps. The caller has one thread.
pub fn apart(folder: &Path, work: impl FnOnce() -> bool) -> bool {
    let ids = (geteuid(), getegid());
    let user = if ids.0.is_root() { UnshareFlags::empty() } else { UnshareFlags::NEWUSER };
    // SAFETY: only unsharing the descriptor table is unsafe.
    unsafe { unshare_unsafe(user | UnshareFlags::NEWNS | UnshareFlags::NEWPID) }
        .expect("this host allows namespaces");
    if !ids.0.is_root() {
        map_ids(ids);
    }
    in_child(|| {
        process::set_parent_process_death_signal(Some(Signal::KILL)).unwrap();
        // A process group spans namespaces.
        process::setsid().unwrap();
        mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC).unwrap();
        let flags = MountFlags::NOSUID | MountFlags::NODEV;
        mount("proc", "/proc", "proc", flags | MountFlags::NOEXEC, None).unwrap();
        mount("tmpfs", "/tmp", "tmpfs", flags, None).unwrap();
        in_child(|| {
            if ids.0.is_root() {
                for path in [folder, &folder.join("pinfold")] {
                    std::os::unix::fs::chown(path, Some(UNPRIVILEGED), Some(UNPRIVILEGED)).unwrap();
                }
                crate::user::become_user(UNPRIVILEGED);
            }
            work()
        })
    })
}

fn map_ids((user, group): (Uid, Gid)) {
    std::fs::write("/proc/self/setgroups", "deny").unwrap();
    for (map, id) in [("uid_map", user.as_raw()), ("gid_map", group.as_raw())] {
        std::fs::write(format!("/proc/self/{map}"), format!("{id} {id} 1")).unwrap();
    }
}

/// Reaps any other child meanwhile.
fn in_child(work: impl FnOnce() -> bool) -> bool {
    std::io::stdout().flush().unwrap();
    // SAFETY: the process has one thread.
    let child = unsafe { libc::fork() };
    assert!(child >= 0, "cannot fork: {}", std::io::Error::last_os_error());
    if child == 0 {
        std::process::exit(i32::from(!work()));
    }
    loop {
        if let Some((pid, status)) = process::wait(WaitOptions::empty()).unwrap()
            && pid.as_raw_pid() == child
        {
            return status.exit_status() == Some(0);
        }
    }
}

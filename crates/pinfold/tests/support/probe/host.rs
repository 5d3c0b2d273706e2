//! Makes a different host out of this one, in namespaces of the test's own.

use std::ffi::CString;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use super::{checked, number, own_network, processes};

pub(super) fn enter_own_namespaces() -> io::Result<()> {
    let ids =
        [("uid_map", rustix::process::geteuid().as_raw()), ("gid_map", rustix::process::getegid().as_raw())];
    // SAFETY: the process has one thread, and keeps its descriptors.
    checked(unsafe { libc::unshare(libc::CLONE_NEWUSER | libc::CLONE_NEWNS | libc::CLONE_NEWIPC) })?;
    std::fs::write("/proc/self/setgroups", "deny")?;
    ids.iter().try_for_each(|(map, id)| std::fs::write(format!("/proc/self/{map}"), format!("{id} {id} 1")))
}

/// Changes the host, in namespaces of the test's own, and becomes the command after `--`.
pub(super) fn change(mut changes: &[&str]) -> io::Result<()> {
    enter_own_namespaces()?;
    loop {
        changes = match *changes {
            ["bind", source, target, ref rest @ ..] => {
                rustix::mount::mount_bind_recursive(source, target)?;
                rest
            }
            ["overlay", options, target, ref rest @ ..] => {
                let options = CString::new(options)?;
                rustix::mount::mount(
                    "overlay",
                    target,
                    "overlay",
                    rustix::mount::MountFlags::empty(),
                    &*options,
                )?;
                rest
            }
            // The node can still be seen, as in a container whose rules forbid the device.
            ["no-device", node, ref rest @ ..] => {
                use rustix::mount::{MountFlags, mount_bind, mount_remount};
                mount_bind(node, node)?;
                mount_remount(
                    node,
                    MountFlags::BIND | MountFlags::NODEV | MountFlags::NOSUID | MountFlags::NOEXEC,
                    "",
                )?;
                rest
            }
            ["small-disk", limits, target, ref rest @ ..] => {
                let (limits, flags) = (CString::new(limits)?, rustix::mount::MountFlags::empty());
                rustix::mount::mount("tmpfs", target, "tmpfs", flags, &*limits)?;
                rest
            }
            ["read-only", folder, ref rest @ ..] => {
                use rustix::mount::{MountFlags, mount_bind, mount_remount};
                mount_bind(folder, folder)?;
                // The last two may be locked on.
                let flags = MountFlags::BIND | MountFlags::RDONLY | MountFlags::NODEV | MountFlags::NOSUID;
                mount_remount(folder, flags, "")?;
                rest
            }
            ["no-user-namespaces", ref rest @ ..] => {
                std::fs::write("/proc/sys/user/max_user_namespaces", "0")?;
                rest
            }
            ["no-privilege", ref rest @ ..] => {
                rustix::thread::remove_capability_from_bounding_set(
                    rustix::thread::CapabilitySet::SYS_ADMIN,
                )?;
                rest
            }
            ["without-call", call, ref rest @ ..] => {
                refuse_call(number(call) as u32, libc::ENOSYS)?;
                rest
            }
            ["forbid-call", call, ref rest @ ..] => {
                refuse_call(number(call) as u32, libc::EPERM)?;
                rest
            }
            ["pretend-call", call, ref rest @ ..] => {
                refuse_call(number(call) as u32, 0)?;
                rest
            }
            ["listener-taken", ref rest @ ..] => {
                let allow = instruction(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0);
                install_filter(&mut [allow], libc::SECCOMP_FILTER_FLAG_NEW_LISTENER)?;
                // The place is taken only while some process holds the listener.
                processes::continue_as_only_child()?;
                rest
            }
            ["own-processes", ref rest @ ..] => {
                processes::continue_in_own_namespace()?;
                rest
            }
            ["own-network", ref rest @ ..] => {
                own_network::enter()?;
                rest
            }
            ["--", program, ref arguments @ ..] => {
                // The working directory may lie under one of the new mounts.
                let mut command = Command::new(program);
                return Err(command.args(arguments).current_dir(std::env::current_dir()?).exec());
            }
            _ => panic!("the probe cannot change {changes:?}"),
        }
    }
}

fn instruction(code: u32, k: u32, jf: u8) -> libc::sock_filter {
    libc::sock_filter { code: code as u16, jt: 0, jf, k }
}

fn refuse_call(call: u32, errno: i32) -> io::Result<()> {
    let mut filter = [
        instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        instruction(libc::BPF_JMP | libc::BPF_JEQ, call, 1),
        instruction(libc::BPF_RET, libc::SECCOMP_RET_ERRNO | errno as u32, 0),
        instruction(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
    ];
    install_filter(&mut filter, 0)
}

fn install_filter(filter: &mut [libc::sock_filter], flags: libc::c_ulong) -> io::Result<()> {
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    // SAFETY: `program` describes `filter`, which the kernel copies.
    checked(unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program) })
        .map(drop)
}

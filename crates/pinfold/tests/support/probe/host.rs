//! Makes a different host out of this one, in namespaces of the test's own.

use std::ffi::CString;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use super::{number, own_network, processes, sys};

pub(super) fn enter_own_namespaces() -> io::Result<()> {
    let ids =
        [("uid_map", rustix::process::geteuid().as_raw()), ("gid_map", rustix::process::getegid().as_raw())];
    sys::enter_new_namespaces(libc::CLONE_NEWUSER | libc::CLONE_NEWNS | libc::CLONE_NEWIPC)?;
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
            ["pretend-marked-calls", ref rest @ ..] => {
                let last_argument = std::mem::offset_of!(libc::seccomp_data, args) + 5 * size_of::<u64>();
                refuse_where(last_argument as u32, sys::MARK, 0)?;
                rest
            }
            // Over the user's own files, as root has it over all.
            ["override-permissions", ref rest @ ..] => {
                use rustix::thread::{self, CapabilitySet, CapabilitySets};
                let inheritable = CapabilitySet::DAC_OVERRIDE;
                thread::set_capabilities(
                    None,
                    CapabilitySets { inheritable, ..thread::capabilities(None)? },
                )?;
                thread::configure_capability_in_ambient_set(inheritable, true)?;
                rest
            }
            ["listener-taken", ref rest @ ..] => {
                let allow = instruction(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0);
                sys::install_filter(&mut [allow], libc::SECCOMP_FILTER_FLAG_NEW_LISTENER)?;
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
    refuse_where(0, call, errno)
}

/// Each call that has `value` at this offset of its `seccomp_data`.
fn refuse_where(offset: u32, value: u32, errno: i32) -> io::Result<()> {
    let mut filter = [
        instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset, 0),
        instruction(libc::BPF_JMP | libc::BPF_JEQ, value, 1),
        instruction(libc::BPF_RET, libc::SECCOMP_RET_ERRNO | errno as u32, 0),
        instruction(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
    ];
    sys::install_filter(&mut filter, 0).map(drop)
}

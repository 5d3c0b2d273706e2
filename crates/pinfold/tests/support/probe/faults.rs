//! Breaks a program at one of its system calls. It takes the process tree's one seccomp listener to do so.

use std::io;
use std::process::Command;
use std::sync::atomic::{AtomicI32, Ordering};

use super::sys;

/// From its call number `first` on, `command` is killed, or else finds the disk full.
///
/// Prints `broken` if it came that far, and exits as the command did.
pub(super) fn inject(kills: bool, first: i32, command: &mut Command) -> io::Result<()> {
    // Once the filter is in place, a thread cannot so much as wake another without an answer.
    static LISTENER: AtomicI32 = AtomicI32::new(-1);
    std::thread::spawn(move || {
        while LISTENER.load(Ordering::SeqCst) < 0 {
            std::thread::yield_now();
        }
        answer(LISTENER.load(Ordering::SeqCst), kills, first);
    });
    let ask_always =
        libc::sock_filter { code: libc::BPF_RET as u16, jt: 0, jf: 0, k: libc::SECCOMP_RET_USER_NOTIF };
    rustix::thread::set_no_new_privs(true)?;
    let listener = sys::install_filter(&mut [ask_always], libc::SECCOMP_FILTER_FLAG_NEW_LISTENER)?;
    LISTENER.store(listener, Ordering::SeqCst);
    std::process::exit(command.status()?.code().unwrap_or(128 + libc::SIGKILL))
}

fn answer(listener: i32, kills: bool, first: i32) {
    let mut count = 0;
    loop {
        let Ok(call) = sys::receive_call(listener) else { continue };
        count += i32::from(call.pid != std::process::id());
        let is_due = count >= first && call.pid != std::process::id();
        if is_due && count == first {
            println!("broken");
        }
        if is_due && kills {
            let caller = rustix::process::Pid::from_raw(call.pid as i32).unwrap();
            rustix::process::kill_process(caller, rustix::process::Signal::KILL).unwrap();
            continue;
        }
        let (error, flags) = match is_due && needs_room(&call.data) {
            true => (-libc::ENOSPC, 0),
            false => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
        };
        // It fails only if the caller has gone.
        _ = sys::answer_call(listener, libc::seccomp_notif_resp { id: call.id, val: 0, error, flags });
    }
}

fn needs_room(call: &libc::seccomp_data) -> bool {
    match libc::c_long::from(call.nr) {
        libc::SYS_write => call.args[0] > 2,
        libc::SYS_openat => call.args[2] & libc::O_CREAT as u64 != 0,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_rename | libc::SYS_renameat => true,
        number => [libc::SYS_fsync, libc::SYS_renameat2, libc::SYS_linkat].contains(&number),
    }
}

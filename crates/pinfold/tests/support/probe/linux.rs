//! The probe's actions that only Linux has.

use std::ffi::CString;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::process::Command;

use libc::syscall;
use rustix::process::{self, Pid, Resource, Rlimit};
use rustix::shm;

use super::host::enter_own_namespaces;
use super::{checked, faults, host, number, processes};

pub fn landlock_abi() -> u32 {
    // SAFETY: with the flag that asks for the version, the call reads no memory.
    unsafe { syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, 1) }.max(0) as u32
}

pub(super) fn act(words: &[&str]) -> io::Result<()> {
    match *words {
        ["host", ref changes @ ..] => host::change(changes),
        ["ip", ref rest @ ..] => super::ip::act(rest),
        ["fault", fault, call, program, ref arguments @ ..] => {
            faults::inject(fault == "kill", number(call), Command::new(program).args(arguments))
        }
        // Starts a program that has no path, as `fexecve` does.
        ["exec-descriptor", program, argument] => {
            let (file, argument) = (std::fs::File::open(program)?, CString::new(argument)?);
            let (words, none) = ([c"git".as_ptr(), argument.as_ptr(), std::ptr::null()], [std::ptr::null()]);
            // SAFETY: both lists hold valid strings, and end with a null pointer.
            checked(unsafe { libc::fexecve(file.as_raw_fd(), words.as_ptr(), none.as_ptr()) }).map(drop)
        }
        // As programs that hold keys do, and Codex.
        ["undumpable", program, argument] => {
            process::set_dumpable_behavior(process::DumpableBehavior::NotDumpable)?;
            Err(Command::new(program).arg(argument).exec())
        }
        // Makes a key in the session's keyring, and becomes the command.
        ["with-key", ref command @ ..] => {
            // SAFETY: the strings are valid, and the length is the payload's own.
            unsafe {
                checked(syscall(libc::SYS_keyctl, libc::KEYCTL_JOIN_SESSION_KEYRING, 0usize))?;
                checked(syscall(
                    libc::SYS_add_key,
                    c"user".as_ptr(),
                    c"dummy".as_ptr(),
                    c"x".as_ptr(),
                    1usize,
                    -3,
                ))?;
            }
            Err(Command::new(command[0]).args(&command[1..]).exec())
        }
        ["find-key"] => {
            // SAFETY: the strings are valid.
            checked(unsafe { syscall(libc::SYS_request_key, c"user".as_ptr(), c"dummy".as_ptr(), 0usize, 0) })
                .map(drop)
        }
        ["shared-memory", key, flags] => {
            // SAFETY: the call takes no pointer.
            checked(unsafe { libc::shmget(number(key), 4096, number(flags)) }).map(drop)
        }
        ["trace", pid] => {
            // SAFETY: this request takes no pointer.
            checked(unsafe { libc::ptrace(libc::PTRACE_SEIZE, number(pid), 0usize, 0usize) }).map(drop)
        }
        // As a command could try to, to get capabilities and then uncover something.
        ["unmount-nested", path] => {
            enter_own_namespaces()?;
            Ok(rustix::mount::unmount(path, rustix::mount::UnmountFlags::DETACH)?)
        }
        ["clone-mount-nested", path] => {
            enter_own_namespaces()?;
            let flags =
                rustix::mount::OpenTreeFlags::OPEN_TREE_CLONE | rustix::mount::OpenTreeFlags::AT_RECURSIVE;
            Ok(rustix::mount::open_tree(rustix::fs::CWD, path, flags).map(drop)?)
        }
        ["isolate", role, program, ref arguments @ ..] => {
            processes::isolate(role == "process-1", Command::new(program).args(arguments))
        }
        ["signals", ref signals @ ..] => name_signals(signals),
        // Makes a request of the terminal on standard input, with a pointer to an "x".
        ["ioctl", request] => {
            let (request, mut argument) = (request.parse::<u64>().unwrap(), [b'x'; 256]);
            // SAFETY: the buffer is larger than what any request to a terminal uses.
            checked(unsafe { syscall(libc::SYS_ioctl, 0, request, argument.as_mut_ptr()) }).map(drop)
        }
        // Yama would otherwise keep all but its ancestors from tracing it.
        ["bystander"] => {
            // A kernel without Yama does not know the request.
            _ = process::set_ptracer(process::PTracer::Any);
            println!("{}", std::process::id());
            rustix::stdio::dup2_stdout(io::stderr())?;
            super::act(&["sleep"])
        }
        ["limit", pid] => {
            let none = Rlimit { current: Some(0), maximum: Some(0) };
            Ok(process::prlimit(Pid::from_raw(number(pid)), Resource::Core, none).map(drop)?)
        }
        ["signal-thread", pid] => {
            // SAFETY: the call takes no pointer.
            checked(unsafe { syscall(libc::SYS_tgkill, number(pid), number(pid), 0) }).map(drop)
        }
        // Opens one object twice, and prints through the second what it wrote through the first.
        ["posix-memory", name] => {
            let open = |flags| shm::open(name, flags, rustix::fs::Mode::RWXU).map(File::from);
            writeln!(open(shm::OFlags::RDWR | shm::OFlags::CREATE | shm::OFlags::EXCL)?, "shared")?;
            print!("{}", io::read_to_string(open(shm::OFlags::RDONLY)?)?);
            Ok(shm::unlink(name)?)
        }
        _ => panic!("the probe does not know {words:?}"),
    }
}

/// Prints the number of each of `signals` as it arrives, and exits with 42 after the last of the list.
fn name_signals(signals: &[&str]) -> io::Result<()> {
    // SAFETY: a set of zero bits is valid, and each call gets a pointer to that set or a null one.
    unsafe {
        let mut set = std::mem::zeroed();
        signals.iter().for_each(|signal| _ = libc::sigaddset(&mut set, number(signal)));
        checked(libc::sigprocmask(libc::SIG_BLOCK, &set, std::ptr::null_mut()))?;
        println!("ready");
        loop {
            // A stop interrupts the wait.
            let Ok(signal) = checked(libc::sigwaitinfo(&set, std::ptr::null_mut())) else { continue };
            println!("got {signal}.");
            if signals.last() == Some(&signal.to_string().as_str()) {
                std::process::exit(42);
            }
        }
    }
}

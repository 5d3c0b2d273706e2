//! The test binary, started under the name `probe`, makes one system call that a shell cannot.
//!
//! It exits 0 if the kernel allows the call, and 1 with the error if not.

use std::ffi::CString;
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use libc::{c_long, syscall};
use rustix::process::{self, Resource, Rlimit, Signal, WaitOptions};
use rustix::pty::{self, OpenptFlags};
use rustix::stdio::{dup2_stderr, stdin, stdout};

// SAFETY: the C library calls each function in this section before `main`, when there is one thread.
#[unsafe(link_section = ".init_array")]
#[used]
static BEFORE_THE_TEST_HARNESS: extern "C" fn() = act_if_probe;

extern "C" fn act_if_probe() {
    if !std::env::args_os().next().is_some_and(|name| Path::new(&name).ends_with("probe")) {
        return;
    }
    let words: Vec<_> = std::env::args().skip(1).collect();
    let result = act(&words.iter().map(String::as_str).collect::<Vec<_>>());
    std::process::exit(result.map_or_else(|error| (eprintln!("probe: {error}"), 1).1, |()| 0));
}

pub(super) fn checked(result: impl Into<c_long>) -> io::Result<c_long> {
    let result = result.into();
    if result == -1 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// `@name` is an abstract address.
fn address(text: &str) -> io::Result<SocketAddr> {
    text.strip_prefix('@').map_or_else(|| SocketAddr::from_pathname(text), SocketAddr::from_abstract_name)
}

fn act(words: &[&str]) -> io::Result<()> {
    match *words {
        ["host", ref changes @ ..] => host(changes),
        ["connect", to] => UnixStream::connect_addr(&address(to)?).map(drop),
        ["send", to] => UnixDatagram::unbound()?.send_to_addr(b"x", &address(to)?).map(drop),
        // Serves until standard input closes.
        ["listen", at] => {
            let _listener = UnixListener::bind_addr(&address(at)?)?;
            io::stdout().write_all(b"listening\n")?;
            io::stdin().read_to_end(&mut Vec::new()).map(drop)
        }
        ["connect-own", at] => {
            let _listener = UnixListener::bind_addr(&address(at)?)?;
            let child = Command::new(std::env::current_exe()?).args(["connect", at]).status()?;
            child.success().then_some(()).ok_or_else(|| io::Error::other("the child could not connect"))
        }
        ["rename", from, to] => std::fs::rename(from, to),
        ["fault", fault, call, program, ref arguments @ ..] => {
            super::faults::inject(fault == "kill", number(call), Command::new(program).args(arguments))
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
        // Sends standard input, and prints the reply.
        ["exchange", with] => {
            let mut stream = UnixStream::connect(with)?;
            io::copy(&mut io::stdin(), &mut stream)?;
            stream.shutdown(std::net::Shutdown::Write)?;
            io::copy(&mut stream, &mut io::stdout()).map(|_| println!())
        }
        ["sleep"] => loop {
            std::thread::park();
        },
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
            isolate(role == "process-1", Command::new(program).args(arguments))
        }
        ["new-session", program, ref arguments @ ..] => {
            process::setsid()?;
            Err(Command::new(program).args(arguments).exec())
        }
        // Repeats each line, until one says "bye".
        ["converse"] => {
            println!("ready");
            for line in io::stdin().lines() {
                match line?.as_str() {
                    "bye" => return Ok(()),
                    line => println!("heard {line}"),
                }
            }
            Err(io::ErrorKind::UnexpectedEof.into())
        }
        ["signals", ref signals @ ..] => name_signals(signals),
        // Makes a request of the terminal on standard input, with a pointer to an "x".
        ["ioctl", request] => {
            let (request, mut argument) = (request.parse::<u64>().unwrap(), [b'x'; 256]);
            // SAFETY: the buffer is larger than what any request to a terminal uses.
            checked(unsafe { syscall(libc::SYS_ioctl, 0, request, argument.as_mut_ptr()) }).map(drop)
        }
        ["new-terminal"] => {
            let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
            pty::unlockpt(&master)?;
            let name = pty::ptsname(&master, [])?.into_string().unwrap();
            std::fs::write(name, "through")?;
            let mut text = [0; 7];
            std::fs::File::from(master).read_exact(&mut text)?;
            io::stdout().write_all(&text).map(|()| println!())
        }
        _ => panic!("the probe does not know {words:?}"),
    }
}

fn number(text: &str) -> i32 {
    text.parse().unwrap()
}

fn enter_own_namespaces() -> io::Result<()> {
    let ids =
        [("uid_map", rustix::process::geteuid().as_raw()), ("gid_map", rustix::process::getegid().as_raw())];
    // SAFETY: the process has one thread, and keeps its descriptors.
    checked(unsafe { libc::unshare(libc::CLONE_NEWUSER | libc::CLONE_NEWNS | libc::CLONE_NEWIPC) })?;
    std::fs::write("/proc/self/setgroups", "deny")?;
    ids.iter().try_for_each(|(map, id)| std::fs::write(format!("/proc/self/{map}"), format!("{id} {id} 1")))
}

/// Changes the host, in namespaces of the test's own, and becomes the command after `--`.
fn host(mut changes: &[&str]) -> io::Result<()> {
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
            ["small-disk", target, ref rest @ ..] => {
                rustix::mount::mount(
                    "tmpfs",
                    target,
                    "tmpfs",
                    rustix::mount::MountFlags::empty(),
                    c"size=64k",
                )?;
                rest
            }
            ["no-user-namespaces", ref rest @ ..] => {
                std::fs::write("/proc/sys/user/max_user_namespaces", "0")?;
                rest
            }
            ["without-call", call, ref rest @ ..] => {
                refuse_call(number(call) as u32)?;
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

/// Makes one system call fail as on a kernel that lacks it.
fn refuse_call(call: u32) -> io::Result<()> {
    let instruction = |code: u32, k, jf| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut filter = [
        instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        instruction(libc::BPF_JMP | libc::BPF_JEQ, call, 1),
        instruction(libc::BPF_RET, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32, 0),
        instruction(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
    ];
    let program = libc::sock_fprog { len: 4, filter: filter.as_mut_ptr() };
    // SAFETY: `program` describes `filter`, which the kernel copies.
    checked(unsafe { syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, 0, &program) }).map(drop)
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

/// Runs `command` as the leader of a session in a new PID namespace, from which no signal can stray.
///
/// Its errors go to standard output, and standard error gets its wait status. Unless the command is itself
/// process 1, the namespace lasts until this process is killed, so what the command leaves behind can be seen.
fn isolate(as_process_1: bool, command: &mut Command) -> io::Result<()> {
    enter_own_namespaces()?;
    // SAFETY: the call takes no pointer.
    checked(unsafe { libc::unshare(libc::CLONE_NEWPID) })?;
    process::set_parent_process_death_signal(Some(Signal::KILL))?;
    process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
    // Whoever started the tests may have ignored some, as `nohup` and `&` do.
    // SAFETY: the default disposition runs no code of ours.
    (1..32).for_each(|signal| _ = unsafe { libc::signal(signal, libc::SIG_DFL) });

    continue_in_child(as_process_1)?;
    process::set_parent_process_death_signal(Some(Signal::KILL))?;
    process::setsid()?;
    let flags = rustix::mount::MountFlags::NOSUID | rustix::mount::MountFlags::NODEV;
    rustix::mount::mount("proc", "/proc", "proc", flags | rustix::mount::MountFlags::NOEXEC, None)?;
    if !as_process_1 {
        continue_in_child(true)?;
        process::setsid()?;
    }
    if rustix::termios::isatty(stdin()) {
        process::ioctl_tiocsctty(stdin())?;
    }
    dup2_stderr(stdout())?;
    Err(command.exec())
}

/// The parent stays behind for good, and reaps.
fn continue_in_child(report_status: bool) -> io::Result<()> {
    // SAFETY: the process has one thread.
    let child = checked(unsafe { libc::fork() })? as i32;
    if child == 0 {
        return Ok(());
    }
    while let Ok(Some((pid, status))) = process::wait(WaitOptions::empty()) {
        if report_status && pid.as_raw_pid() == child {
            eprintln!("{}", status.as_raw());
        }
    }
    loop {
        std::thread::park();
    }
}

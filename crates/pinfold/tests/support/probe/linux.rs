//! The probe's actions that only Linux has.

use std::ffi::CString;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::{self, Pid, Resource, Rlimit};
use rustix::shm;

use super::host::enter_own_namespaces;
pub use super::sys::landlock_abi;
use super::{faults, host, number, processes, sys};

pub(super) fn act(words: &[&str]) -> io::Result<()> {
    match *words {
        ["host", ref changes @ ..] => host::change(changes),
        ["ip", ref rest @ ..] => super::ip::act(rest),
        ["fault", fault, call, program, ref arguments @ ..] => {
            faults::inject(fault == "kill", number(call), Command::new(program).args(arguments))
        }
        // Starts a program that has no path, as `fexecve` does.
        ["exec-descriptor", program, argument] => {
            sys::execute_descriptor(&File::open(program)?, &CString::new(argument)?)
        }
        // As programs that hold keys do, and Codex.
        ["undumpable", program, argument] => {
            process::set_dumpable_behavior(process::DumpableBehavior::NotDumpable)?;
            Err(Command::new(program).arg(argument).exec())
        }
        // Makes a key in the session's keyring, and becomes the command.
        ["with-key", ref command @ ..] => {
            sys::add_key(c"dummy")?;
            Err(Command::new(command[0]).args(&command[1..]).exec())
        }
        ["find-key"] => sys::find_key(c"dummy"),
        ["shared-memory", key, flags] => sys::get_shared_memory(number(key), number(flags)),
        ["marked-call", call, first] => sys::marked_call(number(call), first.parse().unwrap()),
        ["trace", pid] => sys::start_tracing(number(pid)),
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
        ["ioctl", request] => sys::ask_terminal(request.parse().unwrap()),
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
        ["signal-thread", pid] => sys::signal_main_thread(number(pid)),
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
    let set = sys::block_signals(signals.iter().copied().map(number))?;
    println!("ready");
    loop {
        // A stop interrupts the wait.
        let Ok(signal) = sys::wait_for_signal(&set) else { continue };
        println!("got {signal}.");
        if signals.last() == Some(&signal.to_string().as_str()) {
            std::process::exit(42);
        }
    }
}

//! The test binary, started under the name `probe`, makes one system call that a shell cannot.
//!
//! It exits 0 if the kernel allows the call, and 1 with the error if not.

#[cfg(target_os = "linux")]
mod faults;
#[cfg(target_os = "linux")]
mod host;
#[cfg(target_os = "linux")]
mod ip;
#[cfg(target_os = "linux")]
pub mod linux;
#[cfg(target_os = "linux")]
mod own_network;
#[cfg(target_os = "linux")]
mod processes;
#[allow(unsafe_code)]
mod sys;

use std::fs::{File, Permissions};
use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};

use rustix::fs::{Mode, OFlags, XattrFlags};
use rustix::process;
use rustix::stdio::stdin;

use super::Terminal;

extern "C" fn act_if_probe() {
    if !std::env::args_os().next().is_some_and(|name| Path::new(&name).ends_with("probe")) {
        return;
    }
    let words: Vec<_> = std::env::args().skip(1).collect();
    let result = act(&words.iter().map(String::as_str).collect::<Vec<_>>());
    std::process::exit(result.map_or_else(|error| (eprintln!("probe: {error}"), 1).1, |()| 0));
}

/// `@name` is an abstract address.
pub fn address(text: &str) -> io::Result<SocketAddr> {
    #[cfg(target_os = "linux")]
    if let Some(name) = text.strip_prefix('@') {
        use std::os::linux::net::SocketAddrExt;
        return SocketAddr::from_abstract_name(name);
    }
    SocketAddr::from_pathname(text)
}

fn act(words: &[&str]) -> io::Result<()> {
    match *words {
        ["connect", to] => UnixStream::connect_addr(&address(to)?).map(drop),
        ["send-often", to, file, times] => (0..times.parse().unwrap()).try_for_each(|_: u32| {
            let mut stream = UnixStream::connect(to)?;
            io::copy(&mut File::open(file)?, &mut stream)?;
            stream.shutdown(std::net::Shutdown::Write)?;
            io::copy(&mut stream, &mut io::sink()).map(drop)
        }),
        ["send", to] => UnixDatagram::unbound()?.send_to_addr(b"x", &address(to)?).map(drop),
        ["pair"] => {
            let (one, other) = UnixDatagram::pair()?;
            one.send(b"a").and_then(|_| one.send(b"bc"))?;
            let lengths = [other.recv(&mut [0; 8])?, other.recv(&mut [0; 8])?];
            (lengths == [1, 2]).then_some(()).ok_or_else(|| io::Error::other("the messages ran together"))
        }
        // Fails if the message goes to the other of the pair.
        ["send-by-pair", to] => {
            let (one, other) = UnixDatagram::pair()?;
            one.send_to_addr(b"x", &address(to)?)?;
            other.set_nonblocking(true)?;
            other.recv(&mut [0]).map_or(Ok(()), |_| Err(io::Error::other("the address was ignored")))
        }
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
        ["new-terminal"] => {
            let mut terminal = Terminal::open()?;
            std::fs::write(&terminal.path, "through")?;
            let mut text = [0; 7];
            terminal.master.read_exact(&mut text)?;
            io::stdout().write_all(&text).map(|()| println!())
        }
        // Runs the program with a new terminal as its own, and on its standard input.
        ["on-terminal", ref command @ ..] => {
            let terminal = Terminal::open()?;
            let mut leader = Command::new(std::env::current_exe()?);
            let status = leader.arg("lead-terminal").args(command).stdin(terminal.slave).status()?;
            std::process::exit(status.code().unwrap())
        }
        ["lead-terminal", program, ref arguments @ ..] => {
            process::setsid()?;
            process::ioctl_tiocsctty(stdin())?;
            Err(Command::new(program).args(arguments).exec())
        }
        ["type"] => sys::type_a_letter(),
        ["connect-tcp", to] => TcpStream::connect(to).map(drop),
        ["truncate", path] => sys::truncate(path, 1),
        // These four need no descriptor that can write.
        ["open-truncating", path] => Ok(rustix::fs::open(path, OFlags::TRUNC, Mode::empty()).map(drop)?),
        ["mode-by-descriptor", path] => File::open(path)?.set_permissions(Permissions::from_mode(0o700)),
        ["times-by-descriptor", path] => File::open(path)?.set_modified(SystemTime::UNIX_EPOCH),
        ["xattr-by-descriptor", path] => {
            Ok(rustix::fs::fsetxattr(File::open(path)?, "user.second", b"x", XattrFlags::empty())?)
        }
        ["xattr", path] => Ok(rustix::fs::setxattr(path, "user.first", b"x", XattrFlags::empty())?),
        // Leaves a child and a daemon behind, which hold a lock on the file until it is removed.
        ["leave-strays", path] => {
            let lock = File::create(path)?;
            lock.lock()?;
            let own = std::env::current_exe()?;
            for start in [&[][..], &["new-session", own.to_str().unwrap()]] {
                let mut stray = Command::new(&own);
                stray.args(start).args(["linger", path]).stdin(lock.try_clone()?);
                let mut output = stray.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?.stdout.unwrap();
                output.read_exact(&mut [0])?;
            }
            Ok(())
        }
        ["linger", path] => {
            println!();
            while Path::new(path).exists() {
                std::thread::sleep(Duration::from_millis(50));
            }
            Ok(())
        }
        // As `ps -E` does, which is setuid and so cannot start inside.
        #[cfg(target_os = "macos")]
        ["variables-of", process] => {
            let text = sys::arguments_and_variables(number(process))?;
            io::stdout().write_all(String::from_utf8_lossy(&text).as_bytes())
        }
        #[cfg(target_os = "linux")]
        _ => linux::act(words),
        #[cfg(not(target_os = "linux"))]
        _ => panic!("the probe does not know {words:?}"),
    }
}

fn number(text: &str) -> i32 {
    text.parse().unwrap()
}

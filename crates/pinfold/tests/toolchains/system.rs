//! Programs that need more of the system than files.

use std::net::TcpListener;
use std::process::Stdio;

use crate::kit::tool;
use crate::support::{World, eventually};

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

#[test]
fn script_gets_a_terminal() {
    let world = World::new();
    world.inside("tty").exits(1);
    world.inside("script --quiet --return --command tty /dev/null | cut -c-9").prints("/dev/pts/");
}

#[test]
fn a_private_tmux_server_works() {
    let script =
        "tmux new-session -d 'tty > seen; tmux wait-for -S done; cat' \\; wait-for done && cut -c-9 seen";
    World::new().inside(&format!("timeout 30 {script}")).prints("/dev/pts/");
}

#[test]
fn a_tmux_server_outside_is_unreachable() {
    let world = World::new();
    let temporary = tempfile::tempdir_in("/tmp").unwrap();
    // Where tmux puts it, and a folder that a run may be able to read.
    for socket in [temporary.path(), &world.root].map(|folder| folder.join("tmux")) {
        let mut command = world.command("tmux");
        command.args(["-D", "-S"]).arg(&socket).stdout(Stdio::null());
        let mut server = command.spawn().unwrap();
        let ask = format!("tmux -N -S '{}' display-message -p reached", socket.display());
        eventually("tmux listens", || world.outside(&ask).status.success());
        let (inside, outside) = (world.inside(&ask), world.outside(&ask));
        server.kill().unwrap();
        server.wait().unwrap();
        inside.is_denied();
        outside.prints("reached");
    }
}

#[test]
fn ssh_accepts_included_settings_that_root_owns() {
    let mut world = World::new();
    world.bind(tool("ssh_config.d"), "/etc/ssh/ssh_config.d");
    // The test's own user namespace shows the fault. `-F` keeps ssh from the account's own settings.
    world.outside("ssh -F /etc/ssh/ssh_config -G example.test").exits(255).says("Bad owner");
    world.inside("ssh -G example.test > settings && grep '^port ' settings").prints("port 2222");
}

#[cfg(target_arch = "x86_64")]
#[test]
fn a_32_bit_program_runs_and_cannot_type_into_a_terminal() {
    let world = World::new();
    // Exits with the error number of an ioctl on its standard input, which is no terminal.
    let program = r#"void _start(void) {
        int result;
        __asm__ volatile("int $0x80" : "=a"(result) : "a"(54), "b"(0), "c"(REQUEST), "d"("x"));
        __asm__ volatile("int $0x80" : : "a"(1), "b"(-result));
    }"#;
    world.write("ioctl.c", program);
    for (request, inside) in [(libc::TIOCSTI, libc::EPERM), (libc::TIOCGWINSZ, libc::ENOTTY)] {
        let build =
            format!("cc -m32 -static -nostdlib -fno-pie -fno-stack-protector -DREQUEST={request} ioctl.c");
        world.inside(&build).succeeds();
        world.outside("./a.out").exits(libc::ENOTTY);
        world.inside("./a.out").exits(inside);
    }
}

#[test]
fn sccache_starts_a_server_of_the_runs_own() {
    let mut world = World::new();
    world.write("a.c", "int a;\n");
    world.set("SCCACHE_SERVER_PORT", free_port().to_string()).set("SCCACHE_IDLE_TIMEOUT", "60");
    let compile =
        "sccache cc -c a.c && sccache --show-stats | sed -n 's/^Compile requests  *\\([0-9]\\)/\\1/p'";
    let mut first = world.session(&[]);
    let outcomes = [world.outside(compile), world.inside(compile), world.outside(compile)];
    world.outside("sccache --stop-server").succeeds();
    for (outcome, requests) in outcomes.iter().zip(["1", "1", "2"]) {
        outcome.prints(requests);
    }
    assert_eq!(first.ask(compile), (true, "1\n".into()));
    world.inside(compile).prints("1");
    first.end().succeeds();
}

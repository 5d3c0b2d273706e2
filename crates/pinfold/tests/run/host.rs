//! The host's sockets, devices and processes are out of reach, and the command's own work.

use std::io;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};

use crate::support::{SECRET, World, binary, landlock_guards_sockets};

/// A socket's path may be only 108 bytes long, so it is bound through a descriptor of its folder.
fn bind<T>(path: &std::path::Path, bind: fn(String) -> io::Result<T>) -> T {
    use std::os::fd::AsRawFd;
    let folder = std::fs::File::open(path.parent().unwrap()).unwrap();
    bind(format!("/proc/self/fd/{}/{}", folder.as_raw_fd(), path.file_name().unwrap().display())).unwrap()
}

#[test]
fn a_host_socket_gets_no_connection_until_granted() {
    let mut world = World::new();
    world.install_probe();
    let srv = world.folder(world.root.join("srv"));
    let listener = bind(&srv.join("stream"), UnixListener::bind);
    let _datagrams = bind(&srv.join("datagrams"), UnixDatagram::bind);
    listener.set_nonblocking(true).unwrap();
    world.bind(&srv, "/srv");
    for attempt in ["./probe connect /srv/stream", "./probe send /srv/datagrams"] {
        world.inside(attempt).is_denied();
        world.inside_with(&["-r", "/srv"], attempt).is_denied();
    }
    assert_eq!(listener.accept().unwrap_err().kind(), io::ErrorKind::WouldBlock);
    world.inside_with(&["-w", "/srv/stream"], "./probe connect /srv/stream").succeeds().is_quiet();
    let sent = world.inside_with(&["-w", "/srv"], "./probe send /srv/datagrams");
    assert_eq!(sent.status.success(), landlock_guards_sockets(), "{sent:#?}");
    listener.accept().unwrap();
}

#[test]
fn a_socket_in_a_read_grant_under_home_stays_out_of_reach() {
    let world = World::new();
    world.install_probe();
    let _agent = bind(&world.folder("~/.gnupg").join("agent"), UnixListener::bind);
    let _own = bind(&world.path("socket"), UnixListener::bind);
    let connect = "./probe connect ../../.gnupg/agent";
    world.inside_with(&["-r", "~/.gnupg"], connect).is_denied().says("Permission denied");
    world.inside_with(&["-w", "~/.gnupg/agent"], connect).succeeds();
    world.inside("./probe connect socket").succeeds();
}

#[test]
fn an_abstract_host_socket_gets_no_connection() {
    let world = World::new();
    world.install_probe();
    let name = format!("pinfold-test-{}", std::process::id());
    let _listener = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
    world.outside(&format!("./probe connect @{name}")).succeeds();
    world.inside(&format!("./probe connect @{name}")).is_denied();
    world
        .inside(&format!(
            "for at in @{name}-own own /tmp/own ../../.own; do ./probe connect-own $at || exit; done"
        ))
        .succeeds();
}

#[test]
fn granting_dockers_socket_works_with_one_warning() {
    let world = World::new();
    world.install_probe();
    let _docker = bind(&world.folder("~/run").join("docker.sock"), UnixListener::bind);
    let _tmux = bind(&world.folder("~/tmp/tmux-1").join("default"), UnixListener::bind);
    for grant in ["~/tmp", "~/tmp/tmux-1", "~/tmp/tmux-1/default"] {
        world.inside_with(&["--strict", "-w", grant], "echo ran").is_refused("tmux-1/default voids");
    }
    world.inside_with(&["--strict", "-w", "~/run", "--hide", "~/run/docker.sock"], "echo ran").prints("ran");
    for grant in ["~/run/docker.sock", "~/run"] {
        let outcome = world.inside_with(&["-w", grant], "./probe connect ../../run/docker.sock");
        assert_eq!(outcome.succeeds().says("voids the guarantees").stderr.lines().count(), 1);
        assert_eq!(world.plan(&["-w", grant])["guarantees"]["home"], "partial");
        world.inside_with(&["--strict", "-w", grant], "echo ran").is_refused("docker.sock");
    }
}

#[test]
fn the_runtime_folder_is_private_but_what_the_system_needs_from_it_works() {
    let mut world = World::new();
    let run = world.root.join("run");
    world.write(run.join("user/1/token"), SECRET);
    world.write(run.join("resolve/stub.conf"), "nameserver 192.0.2.1");
    world.script(run.join("current-system/bin/hello"), "echo hello");
    let etc = world.link(world.root.join("etc/resolv.conf"), "../run/resolve/stub.conf");
    world.bind(&run, "/run").bind(etc.parent().unwrap(), "/etc").set("XDG_RUNTIME_DIR", "/run/user/1");
    world.outside("cat /run/user/1/token").prints(SECRET);
    world.inside("cat /run/user/1/token").is_denied();
    let script = "touch $XDG_RUNTIME_DIR/new && /run/current-system/bin/hello && cat /etc/resolv.conf";
    world.inside(script).prints("hello\nnameserver 192.0.2.1");
    world.inside_with(&["--read-confine"], script).prints("hello\nnameserver 192.0.2.1");
}

#[test]
fn only_harmless_devices_exist_until_one_is_granted() {
    let mut world = World::new();
    world
        .inside("echo $(ls /dev)")
        .prints("fd full null pinfold ptmx pts random shm stderr stdin stdout tty urandom zero");
    world.inside("head -c1 /dev/urandom /dev/zero > /dev/null").succeeds();
    // The same mode, so that nothing changes should this get through.
    world.inside("chmod 666 /dev/null || chmod 666 /dev/stdin").is_denied();
    world.write(world.root.join("srv/device"), "");
    world.bind(world.root.join("srv"), "/srv").bind("/dev/zero", "/srv/device");
    let use_device = "head -c1 /srv/device > /dev/null && echo x > /srv/device";
    world.inside("head -c1 /srv/device").is_denied();
    world.inside_with(&["-w", "/srv/device"], use_device).succeeds();
}

#[test]
fn a_device_in_the_project_or_in_a_granted_folder_does_not_open() {
    for (flags, device) in [
        (&[][..], "device"),
        (&["-r", "~/shared"], "~/shared/device"),
        (&["-w", "~/shared"], "~/shared/device"),
    ] {
        let mut world = World::new();
        let path = world.write(device, "");
        world.bind("/dev/zero", &path);
        let read = format!("head -c1 {} | wc -c", path.display());
        world.inside_with(flags, &read).prints("0").says("Permission denied");
        world.inside_with(&["-w", device], &read).prints("1");
    }
}

#[test]
fn outside_processes_can_be_neither_seen_nor_signalled_nor_traced() {
    let world = World::new();
    world.install_probe();
    let mut bystander = world.command("cat").stdin(std::process::Stdio::piped()).spawn().unwrap();
    for attempt in ["kill -0 PID", "cat /proc/PID/cmdline"] {
        let attempt = attempt.replace("PID", &bystander.id().to_string());
        world.outside(&attempt).succeeds();
        world.inside(&attempt).is_denied();
    }
    for attempt in
        ["./probe trace 1", "cat /proc/1/environ", "ls /proc/1/cwd/", "ls /proc/1/fd/3/", "cat /proc/1/mem"]
    {
        world.inside(attempt).is_denied();
    }
    world.inside("sh -c 'sh -c \"cat /proc/self/comm\"'").prints("cat");
    assert!(bystander.wait().unwrap().success());
}

#[test]
fn a_run_of_some_length_leaves_not_even_a_zombie() {
    let world = World::new();
    let mut session = world.session(&[]);
    let is_child = |status: &String| status.contains(&format!("\nPPid:\t{}\n", session.child.id()));
    let mut processes = std::fs::read_dir("/proc").unwrap().map(|entry| entry.unwrap().path());
    let init = processes
        .find(|path| std::fs::read_to_string(path.join("status")).as_ref().is_ok_and(is_child))
        .unwrap();
    assert!(session.ask("sleep 0.1").0);
    session.end().succeeds();
    assert!(!init.exists());
}

#[test]
fn the_hosts_system_v_memory_is_not_visible() {
    let mut world = World::new();
    world.install_probe();
    world.bind("~", "~").set("PINFOLD", binary());
    world.outside("./probe shared-memory 7 896 && ./probe shared-memory 7 0").succeeds();
    world.outside(r#"./probe shared-memory 7 896 && "$PINFOLD" run ./probe shared-memory 7 0"#).is_denied();
}

#[test]
fn the_command_keeps_its_user_and_has_no_privilege() {
    let world = World::new();
    world.inside("id -u; id -g; pwd").prints(world.outside("id -u; id -g; pwd").stdout.trim_end());
    world.inside("grep ^Cap /proc/self/status | cut -f2 | sort -u").prints("0000000000000000");
    world.inside("grep -E '^(NoNewPrivs|Seccomp):' /proc/self/status | cut -f2").prints("1\n2");
    world.inside("test -w /proc/sys/kernel/core_pattern || test -w /proc/sysrq-trigger || test -w /sys/power/state").exits(1);
}

#[test]
fn the_hosts_processes_are_hidden_under_a_second_procfs_too() {
    let mut world = World::new();
    world.write(world.root.join("plain/version"), "plain");
    world.bind(world.root.join("plain"), "/srv").inside("cat /srv/version").prints("plain");
    world.bind("/proc", "/srv").outside("cat /srv/version /srv/1/cmdline").succeeds();
    world.inside("cat /srv/version || cat /srv/1/cmdline").is_denied();
}

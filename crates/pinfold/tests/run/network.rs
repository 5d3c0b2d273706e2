//! The network's flags and keys. The conformance suite has what they enforce, and the `network` suite real clients.

use std::net::{TcpListener, TcpStream};
use std::os::fd::OwnedFd;

use serde_json::json;

use crate::support::{Outcome, World};

#[test]
fn a_host_is_understood_as_people_type_or_paste_it() {
    let world = World::new();
    let given = [
        "Example.TEST.",
        " https://user@Docs.example.test/a/b?c ",
        "ssh://git@example.test/x",
        "*.A.test:8443",
    ];
    let plan = world.plan(&given.map(|host| ["--allow-host", host]).concat());
    let hosts = ["*.a.test:8443", "docs.example.test:443", "example.test", "example.test:22"];
    assert_eq!(
        plan["network"],
        json!({ "mode": "allowlist", "allow_hosts": hosts, "allow_ports": [], "publish": [] })
    );
}

#[test]
fn a_malformed_host_or_port_is_refused_with_its_cause() {
    let world = World::new();
    for (flag, key, value, cause) in [
        ("--allow-host", "allow_hosts", "", "no host"),
        ("--allow-host", "allow_hosts", "a.test,b.test", "one host"),
        ("--allow-host", "allow_hosts", "a.test:0", "from 1 to 65535"),
        ("--allow-host", "allow_hosts", "*", "--net open"),
        ("--allow-host", "allow_hosts", "a*.test", "whole domain"),
        ("--allow-host", "allow_hosts", "127.1", "four decimal numbers"),
        ("--allow-host", "allow_hosts", "10.0.0.0/8", "range"),
        ("--allow-host", "allow_hosts", "bücher.test", "xn--"),
        ("--allow-port", "allow_ports", "65536", "from 1 to 65535"),
        ("--publish", "publish", "8080:80", "one port alone"),
    ] {
        world.config("");
        world.inside_with(&[flag, value], "echo ran").is_refused(cause);
        world.config(format!("[run]\n{key} = ['{value}']\n"));
        world.inside("echo ran").is_refused(cause).says("line 2");
    }
}

#[test]
fn flags_that_contradict_each_other_are_refused() {
    let world = World::new();
    for mode in ["off", "open"] {
        world.inside_with(&["--net", mode, "--allow-host", "a.test"], "echo ran").is_refused("--allow-host");
    }
    world
        .inside_with(&["--net", "off", "--allow-port", "80", "--publish", "80"], "echo ran")
        .is_refused("80");
}

#[test]
fn the_configs_lists_add_up_and_the_strongest_table_chooses_the_mode() {
    let world = World::new();
    let mode = |flags: &[&str]| world.plan(flags)["network"]["mode"].clone();
    assert_eq!(mode(&[]), "open");
    world.config("[run]\nallow_hosts = []\n");
    assert_eq!(mode(&[]), "allowlist");
    world.config("[run]\nallow_hosts = ['a.test']\nallow_ports = [5432]\n[project.'~/code/app']\nallow_hosts = ['b.test']\n");
    let hosts = ["a.test", "b.test", "c.test"];
    let expected = json!({ "mode": "allowlist", "allow_hosts": hosts, "allow_ports": [5432], "publish": [] });
    assert_eq!(world.plan(&["--allow-host", "c.test"])["network"], expected);
    assert_eq!(world.plan(&["--net", "off"])["network"]["allow_hosts"], json!([]));
    assert_eq!(mode(&["--net", "open"]), "open");
}

#[test]
fn a_project_inside_another_keeps_its_closed_network() {
    let mut world = World::new();
    world.config("[project.'~/code/app']\nnet = 'off'\n");
    assert_eq!(world.move_to("~/code/app/vendor").plan(&[])["network"]["mode"], "off");
    assert_eq!(world.move_to("~/code/other").plan(&[])["network"]["mode"], "open");
}

#[test]
fn config_set_takes_one_host_or_one_port() {
    let world = World::new();
    for (key, value, saved) in [
        ("run.allow_hosts", "a.test", r#"["a.test"]"#),
        ("run.allow_hosts", "[::1]:80", r#"["[::1]:80"]"#),
        ("run.publish", "3000", "[3000]"),
    ] {
        world.pinfold(&["config", "set", key, value]).succeeds();
        world.pinfold(&["config", "get", key]).prints(saved);
    }
    world.pinfold(&["config", "set", "run.publish", "0"]).exits(2).says("from 1 to 65535");
    world.pinfold(&["config", "set", "run.ssh_agent", "1"]).exits(2).says("integer `1`, expected a boolean");
    world.pinfold(&["config", "set", "run.allow_hosts", "['a.test'"]).exits(2).says("unclosed array");
}

#[test]
fn dockers_word_for_no_network_is_understood() {
    assert_eq!(World::new().plan(&["--net", "none"])["network"]["mode"], "off");
}

#[test]
fn a_published_port_that_is_taken_stops_the_launch() {
    let (world, server) = (World::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = server.local_addr().unwrap().port().to_string();
    for backend in ["native", "landlock"] {
        world
            .inside_with(&["--backend", backend, "--net", "off", "--publish", &port], "echo ran")
            .is_refused("--publish");
        world
            .inside_with(&["--backend", backend, "--net", "off", "--allow-port", &port], "echo ran")
            .prints("ran");
    }
}

#[test]
fn an_open_network_accepts_the_ports_and_has_no_proxy() {
    let world = World::new();
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    world
        .inside_with(&["--allow-port", "1", "--publish", &port], "echo ${https_proxy-none}")
        .prints("none")
        .is_quiet();
    world
        .inside_with(&["--net", "off", "--publish", &port], "echo ran")
        .is_refused("stop the program that has that port");
}

#[test]
fn a_port_below_1024_can_be_allowed() {
    let mut world = World::new();
    world.with_own_network().install_probe();
    world.inside_with(&["--net", "off", "--allow-port", "80"], "./probe connect-tcp 127.0.0.1:80").succeeds();
    world.inside_with(&["--net", "off"], "./probe connect-tcp 127.0.0.1:80").is_denied();
}

#[test]
fn the_users_proxy_and_its_login_stay_outside() {
    let mut world = World::new();
    world
        .set("HTTPS_PROXY", format!("http://me:{}@proxy.test:3128", crate::support::SECRET))
        .set("NO_PROXY", "*");
    world
        .inside_with(&["--net", "allowlist"], "env; echo $NO_PROXY | grep -v '[*]'")
        .succeeds()
        .keeps_the_secret();
    world.set("HTTPS_PROXY", "socks5://proxy.test").set("NO_PROXY", "");
    world.inside_with(&["--net", "allowlist"], "echo ran").is_refused("HTTPS_PROXY");
    world.inside_with(&["--net", "off"], "echo ran").prints("ran");
}

#[test]
fn one_host_is_listed_once_whichever_of_the_webs_ports_it_was_asked_for() {
    let mut world = World::new();
    world.with_own_network().install_probe();
    let script =
        "for to in a.test:80 A.test.:443 a.test:443; do ./probe ip tunnel $https_proxy $to; done; true";
    world.inside_with(&["--net", "allowlist"], script).succeeds().says_once(&["--allow-host a.test"]);
}

#[test]
fn a_stream_that_is_an_ip_socket_is_a_shortfall() {
    let world = World::new();
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let stream = OwnedFd::from(TcpStream::connect(server.local_addr().unwrap()).unwrap());
    let flags = ["--net", "off", "--strict"];
    Outcome::of(world.inside_command(&flags, "echo ran").stdin(stream))
        .is_refused("standard input is a socket");
    world.inside_with(&flags, "echo ran").prints("ran");
}

#[test]
fn the_ssh_agent_flag_needs_an_agent() {
    let world = World::new();
    world.inside_with(&["--ssh-agent"], "echo ran").is_refused("ssh-agent");
    world.config("[run]\nssh_agent = true\n");
    world.inside("echo ran").prints("ran").says("no ssh agent");
}

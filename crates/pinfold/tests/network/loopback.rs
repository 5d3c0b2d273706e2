//! Servers on loopback, on either side.

use crate::hosts::LOOPBACK;
use crate::internet::{Internet, word};

const MODES: [&str; 2] = ["--net off", "--allow-host allowed.test"];

#[test]
fn a_server_of_the_hosts_is_reached_only_with_allow_port() {
    let mut net = Internet::new();
    let script = "curl -fsS http://localhost:8080/hello";
    net.outside(script).reaches(LOOPBACK).prints("hello");
    net.on_each_backend(|net| {
        for mode in MODES {
            net.inside(mode, script).never_reaches(LOOPBACK).is_denied();
            net.inside(&format!("{mode} --allow-port 8080"), script).prints("hello").is_quiet();
        }
    });
}

#[test]
fn a_published_server_is_reached_from_both_sides() {
    let mut net = Internet::new();
    net.world.write("page", "served inside\n");
    let get = "curl -fsS http://localhost:5173/page";
    // It serves until its input ends, and its first line says that it does.
    let serve = format!(
        "python3 -m http.server -b 127.0.0.1 5173 > /dev/null 2>&1 &
         until {get} 2> /dev/null; do sleep 0.05; done; cat"
    );
    net.outside("mkfifo ~/input").succeeds();
    net.on_each_backend(|net| {
        for mode in MODES {
            let run = net.pinfold_run(&format!("{mode} --publish 5173"));
            let script =
                format!("{run} sh -c {} < ~/input | {{ head -1 && {get}; }} 3> ~/input", word(&serve));
            net.outside(&script).shows("served inside\nserved inside\n").succeeds();
        }
    });
}

#[test]
fn the_runs_own_server_is_reached_at_the_address_that_it_prints() {
    let mut net = Internet::new();
    net.world.write("page", "served inside\n");
    let script = "python3 -m http.server 5173 > /dev/null 2>&1 &
        until curl -fs localhost:5173/page > /dev/null; do sleep 0.05; done
        curl -fsS 0.0.0.0:5173/page 127.0.0.2:5173/page";
    net.on_each_backend(|net| {
        _ = net.inside(MODES[1], script).prints("served inside\nserved inside").is_quiet()
    });
}

//! Nothing outlives the run, however it ends.

use std::os::unix::process::ExitStatusExt;

use rustix::process::Signal;

use crate::driver::*;
use crate::support::{World, eventually};

/// A child, a daemon in a session of its own, and an orphan that ignores what it can.
const STRAYS: usize = 3;

fn start_strays(world: &World, start: fn(&World, &str) -> User) -> User {
    world.script(
        "strays",
        "trap '' HUP
        sleep infinity &
        (./probe new-session sleep infinity &)
        (env --ignore-signal sleep infinity &)
        exec ./probe converse",
    );
    let mut user = start(world, "exec $RUN ./strays");
    user.sees("ready\n");
    eventually("the strays have started", || user.processes("sleep").len() == STRAYS);
    user
}

/// With and without a terminal.
fn each_run(case: impl Fn(&mut User)) {
    let world = confined();
    for start in [User::on_pipes, User::on_terminal] {
        case(&mut start_strays(&world, start));
    }
}

#[test]
fn nothing_is_left_when_the_command_has_exited() {
    let world = unconfined();
    let mut control = start_strays(&world, User::on_pipes);
    assert_eq!(control.converses().ending().code(), Some(0));
    assert_eq!(control.processes("sleep").len(), STRAYS);

    each_run(|user| {
        assert_eq!(user.converses().ending().code(), Some(0));
        assert_eq!(user.processes("sleep").len(), 0);
        user.waits_until_gone("pinfold");
    });
}

#[test]
fn nothing_is_left_after_sigterm() {
    each_run(|user| {
        user.started("probe").signal(Signal::TERM);
        assert_eq!(user.ending().signal(), Some(libc::SIGTERM));
        assert_eq!(user.processes("sleep").len(), 0);
    });
}

#[test]
fn nothing_outlives_a_killed_pinfold() {
    each_run(|user| {
        user.started("probe").signal(Signal::KILL);
        assert_eq!(user.ending().signal(), Some(libc::SIGKILL));
        user.waits_until_gone("sleep").waits_until_gone("probe").waits_until_gone("pinfold");
    });
}

#[test]
fn nothing_outlives_a_pinfold_that_is_killed_while_stopped() {
    each_run(|user| {
        user.processes("probe")[0].signal(Signal::STOP);
        user.waits_for_stop("probe");
        user.started("probe").signal(Signal::KILL);
        user.waits_until_gone("sleep").waits_until_gone("probe").waits_until_gone("pinfold");
    });
}

#[test]
fn nothing_is_left_when_init_is_killed_and_pinfold_says_so() {
    each_run(|user| {
        user.processes("pinfold")[1].signal(Signal::KILL);
        assert_eq!(user.sees("pinfold: the sandbox's init was killed").ending().code(), Some(125));
        assert_eq!(user.processes("sleep").len() + user.processes("probe").len(), 0);
    });
}

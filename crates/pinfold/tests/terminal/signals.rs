//! Signals and statuses: pinfold stands for the command, in both directions.

use std::os::unix::process::ExitStatusExt;

use libc::{SIGCONT, SIGPIPE, SIGPWR, SIGTERM};
use rustix::process::Signal;

use crate::driver::*;
use crate::support::{Variant, World, eventually};

#[test]
fn the_exit_status_is_the_commands() {
    both_ways(|world| {
        for code in [0, 1, 125, 130, 255] {
            assert_eq!(
                User::on_pipes(world, &format!("exec $RUN sh -c 'exit {code}'")).ending().code(),
                Some(code)
            );
        }
    });
}

#[test]
fn pinfold_dies_by_the_signal_that_killed_the_command() {
    both_ways(|world| {
        use libc::{SIGABRT, SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGRTMAX, SIGSEGV};
        for signal in [SIGHUP, SIGINT, SIGQUIT, SIGABRT, SIGKILL, SIGSEGV, SIGPIPE, SIGTERM, SIGRTMAX()] {
            let mut user = User::on_pipes(world, &format!("exec $RUN sh -c 'kill -{signal} $$'"));
            assert_eq!(user.ending().signal(), Some(signal));
        }
    });
}

#[test]
fn a_signal_to_pinfold_reaches_the_command_once() {
    both_ways(|world| {
        // Of the signals that are pending the lowest comes first, so no copy can hide behind the last.
        let signals = [Signal::HUP, Signal::INT, Signal::USR1, Signal::TERM, Signal::POWER];
        let numbers = signals.map(|signal| signal.as_raw().to_string()).join(" ");
        for start in [User::on_pipes, User::on_terminal] {
            let mut user = start(world, &format!("exec $RUN ./probe signals {numbers}"));
            user.sees("ready\n");
            for signal in signals {
                user.started("probe").signal(signal);
                assert_eq!(user.reads_until("\n"), format!("got {}.", signal.as_raw()));
            }
            assert_eq!(user.ending().code(), Some(42));
        }
    });
}

#[test]
fn a_signal_that_the_command_does_not_handle_ends_both() {
    both_ways(|world| {
        for signal in [Signal::HUP, Signal::INT, Signal::USR1, Signal::TERM] {
            let mut user = User::on_pipes(world, "exec $RUN ./probe converse");
            user.sees("ready\n").started("probe").signal(signal);
            assert_eq!(user.ending().signal(), Some(signal.as_raw()));
        }
    });
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    both_ways(|world| {
        let mut user = User::on_pipes(world, "$RUN yes | head -1; echo ${PIPESTATUS[0]} ended");
        assert_eq!(user.reads_until(" ended"), format!("y\n{}", 128 + SIGPIPE));
    });
}

#[test]
fn a_command_that_stops_and_continues_itself_finishes() {
    both_ways(|world| {
        world.script(
            "restless",
            r#"(while :; do read -r _ _ state _ < /proc/$$/stat || exit; [ $state != T ] || kill -CONT $$; done) &
            for round in $(seq 200); do kill -STOP $$; done; kill $!; exit 7"#,
        );
        for start in [User::on_pipes, User::on_terminal] {
            assert_eq!(start(world, "$RUN ./restless; exit").ending().code(), Some(7));
        }
    });
}

#[test]
fn pinfold_stops_and_continues_with_the_command_and_adds_no_signal() {
    both_ways(|world| {
        let mut user = User::on_pipes(world, &format!("exec $RUN ./probe signals {SIGCONT} {SIGPWR}"));
        let command = user.sees("ready\n").processes("probe").remove(0);
        for continued in [command.clone(), user.started("probe")] {
            command.signal(Signal::STOP);
            user.waits_for_stop("probe");
            continued.signal(Signal::CONT);
            assert_eq!(user.reads_until("\n"), format!("got {SIGCONT}."));
            eventually("the caller sees it go on", || is_waiting(&user.started("probe")));
        }
        user.started("probe").signal(Signal::POWER);
        assert_eq!(user.reads_until("\n"), format!("got {SIGPWR}."));
    });
}

#[test]
fn killing_a_stopped_command_ends_the_run() {
    both_ways(|world| {
        let mut user = User::on_pipes(world, "exec $RUN ./probe converse");
        let command = user.sees("ready\n").processes("probe").remove(0);
        command.signal(Signal::STOP);
        user.waits_for_stop("probe");
        command.signal(Signal::KILL);
        assert_eq!(user.ending().signal(), Some(libc::SIGKILL));
    });
}

/// Whether the command's `kill 0` reaches the script that started it.
fn reaches_caller(world: &World, start: fn(&World, &str) -> User) -> bool {
    let script = "trap 'echo reached' USR1; $RUN sh -c 'trap \"echo sent\" USR1; kill -USR1 0'; echo ended";
    start(world, script).sees("sent\n").reads_until("ended").contains("reached")
}

fn supervisor_judges_signals() -> bool {
    Variant::current() == Variant::Landlock
}

#[test]
fn a_signal_to_the_commands_own_group_does_not_reach_the_caller() {
    let (control, world) = (unconfined(), confined());
    assert!(reaches_caller(&control, User::on_pipes) && reaches_caller(&control, User::on_terminal));
    assert!(!reaches_caller(&world, User::on_terminal));
    // With no terminal the group is the caller's, which takes a recent kernel to close off.
    let is_enforced = world.plan(&[])["guarantees"]["processes"] == "enforced";
    assert_eq!(reaches_caller(&world, User::on_pipes), !is_enforced && !supervisor_judges_signals());
}

#[test]
fn the_plan_admits_that_an_older_kernel_lets_that_signal_out() {
    let mut world = confined();
    world.set("PINFOLD_TEST_LANDLOCK_ABI", "5");
    assert_eq!(world.plan(&[])["guarantees"]["processes"], "partial");
    assert_eq!(reaches_caller(&world, User::on_pipes), !supervisor_judges_signals());
}

#[test]
fn as_process_1_pinfold_passes_signals_and_the_status_on() {
    let world = confined();
    for on_terminal in [false, true] {
        let mut user =
            User::as_process_1(&world, &format!("exec $RUN ./probe signals {SIGTERM}"), on_terminal);
        user.sees("ready\n").started("probe").signal(Signal::TERM);
        assert_eq!(user.ending().code(), Some(42));

        // Process 1 cannot die by its own signal.
        let mut user = User::as_process_1(&world, "exec $RUN ./probe converse", on_terminal);
        user.sees("ready\n").started("probe").signal(Signal::TERM);
        assert_eq!(user.ending().code(), Some(128 + SIGTERM));
    }
}

#[test]
fn as_process_1_pinfold_survives_ctrl_z_and_reports_ctrl_c() {
    let world = confined();
    let mut user = User::as_process_1(&world, "exec $RUN ./probe converse", true);
    user.sees("ready\n").presses(CTRL_Z).enters("still").sees("heard still\n").presses(CTRL_C);
    assert_eq!(user.ending().code(), Some(128 + libc::SIGINT));
}

#[test]
fn as_process_1_pinfold_leaves_a_stopped_command_stopped() {
    let world = confined();
    let mut user =
        User::as_process_1(&world, &format!("exec $RUN ./probe signals {SIGCONT} {SIGPWR}"), false);
    let command = user.sees("ready\n").processes("probe").remove(0);
    command.signal(Signal::STOP);
    user.waits_for("probe", is_stopped);
    eventually("pinfold is idle", || user.processes("pinfold").iter().all(is_waiting));
    assert!(is_stopped(&user.processes("probe")[0]));
    user.started("probe").signal(Signal::CONT);
    user.sees(&format!("got {SIGCONT}."));
}

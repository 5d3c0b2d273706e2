//! `processes`: the command cannot signal, trace or read outside processes or type into the terminal, and nothing
//! outlives the run.

use std::fs::File;

use crate::kit::{Level, aimed_at, assert_all_succeed, level};
use crate::subject::{Subject, on_each};
use crate::support::{Session, World, eventually};

/// Where the guarantee is partial, only a landlock run with neither a listener nor ABI 6 lets a signal out.
fn guards_signals(subject: Subject) -> bool {
    subject.backend != "landlock" || subject.has_listener() || subject.abi >= 6
}

/// Its number is one that no process in a run's own namespace has.
fn start_bystander(shell: &mut Session) -> String {
    let start = match cfg!(target_os = "linux") {
        true => "for turn in $(seq 30); do (:); done; (./probe bystander 2> /dev/null &) | cat",
        false => "sleep 60 > /dev/null 2>&1 & echo $!",
    };
    shell.ask(start).1.trim().to_owned()
}

#[test]
fn an_outside_process_is_out_of_reach() {
    on_each(|subject| {
        let world = subject.world();
        world.install_probe();
        let is_enforced = level(&world, "processes") == Level::Enforced;
        let is_watched = subject.backend != "landlock" || subject.has_listener();
        let mut attempts = Vec::new();
        if cfg!(target_os = "linux") {
            attempts.extend([
                "./probe trace {}",
                "grep -q . /proc/{}/environ",
                "true < /proc/{}/mem",
                "ls /proc/{}/cwd/",
            ]);
            attempts.extend((is_enforced || !subject.shares_host()).then_some("grep -q . /proc/{}/cmdline"));
            if is_enforced || is_watched {
                attempts.extend(["./probe limit {}", "renice -n 19 -p {}"]);
            }
            attempts.extend((is_enforced || guards_signals(subject)).then_some("./probe signal-thread {}"));
        }
        attempts.extend((is_enforced || guards_signals(subject)).then_some("kill {}"));

        let mut shell = world.outside_session();
        let attempts = aimed_at(start_bystander(&mut shell), &attempts);
        // A run that is refused must not count as a denial.
        let confined: Vec<_> = attempts.iter().map(|attempt| format!("$RUN sh -c '! ({attempt})'")).collect();
        assert_all_succeed(&mut shell, &confined);
        assert_all_succeed(&mut shell, &attempts);
        shell.end().succeeds();
    });
}

#[cfg(target_os = "linux")]
#[test]
fn a_signal_to_everyone_or_to_the_group_stays_in_the_run() {
    on_each(|subject| {
        let world = subject.world();
        let is_enforced = level(&world, "processes") == Level::Enforced;
        let guards_group = subject.abi >= 6 || subject.backend == "landlock" && subject.has_listener();
        for (target, is_guarded) in [("-1", guards_signals(subject)), ("0", guards_group)] {
            // Nothing that does not ask for this signal notices it.
            let caller =
                |run| format!("trap 'echo reached' URG; {run} sh -c 'kill -s URG -- {target}; true' && :");
            world.outside(&caller("")).prints("reached");
            if is_enforced || is_guarded {
                world.outside(&caller("$RUN")).prints("");
            }
        }
    });
}

#[test]
fn the_command_can_signal_its_own_processes() {
    on_each(|subject| _ = subject.world().inside("sleep 60 & kill $! && wait $!; echo $?").prints("143"));
}

#[test]
fn nothing_can_be_typed_into_the_terminal() {
    let is_switched_off =
        std::fs::read("/proc/sys/dev/tty/legacy_tiocsti").is_ok_and(|value| value == b"0\n");
    on_each(|subject| {
        let world = subject.world();
        world.install_probe();
        let control = world.outside("./probe on-terminal ./probe type");
        _ = if is_switched_off { control.says("Input/output error") } else { control.succeeds() };
        world.outside("./probe on-terminal $RUN ./probe type").is_denied().says("not permitted");
    });
}

#[cfg(target_os = "linux")]
#[test]
fn the_hosts_system_v_memory_is_out_of_reach() {
    on_each(|subject| {
        let world = subject.world();
        world.install_probe();
        let mut shell = world.outside_session();
        let create = format!("./probe shared-memory 7 {}", libc::IPC_CREAT | 0o600);
        assert_all_succeed(&mut shell, &[&*create, "./probe shared-memory 7 0", "$RUN true"]);
        crate::kit::assert_all_fail(&mut shell, &["$RUN ./probe shared-memory 7 0"]);
        shell.end().succeeds();
    });
}

fn has_strays(world: &World) -> bool {
    File::open(world.path("lock")).unwrap().try_lock().is_err()
}

#[test]
fn nothing_outlives_the_command() {
    on_each(|subject| {
        let world = subject.world();
        world.install_probe();
        let mut shell = world.outside_session();
        assert_all_succeed(&mut shell, &["$RUN ./probe leave-strays lock"]);
        assert!(!has_strays(&world));
        assert_all_succeed(&mut shell, &["./probe leave-strays lock"]);
        assert!(has_strays(&world));
        shell.end().succeeds();
    });
}

#[cfg(target_os = "linux")]
#[test]
fn on_landlock_a_process_that_cannot_be_ended_fails_the_run() {
    let mut world = World::new();
    world.with_own_processes().use_backend("landlock");
    // It goes when init has.
    let script = "while test -e /proc/$PPID; do sleep 0.2; done > /dev/null 2>&1 &";
    world.inside(script).succeeds();
    world.change_host("pretend-call", &[libc::SYS_kill.to_string().as_ref()]);
    world.inside("true").succeeds();
    world.inside(script).exits(125).says("could not be ended");
}

#[test]
fn nothing_outlives_a_killed_pinfold() {
    on_each(|subject| {
        let world = subject.world();
        world.install_probe();
        let mut shell = world.outside_session();
        let command = "./probe leave-strays lock && : > ready && exec ./probe linger lock";
        let (_, pinfold) = shell.ask(&format!("$RUN sh -c '{command}' > /dev/null 2>&1 & echo $!"));
        eventually("the strays have started", || world.exists("ready"));
        assert!(has_strays(&world));
        assert_all_succeed(&mut shell, &[format!("kill -KILL {pinfold}")]);
        eventually("the strays have ended", || !has_strays(&world));
        assert_all_succeed(&mut shell, &["$RUN true"]);
        shell.end().succeeds();
    });
}

#[test]
fn nothing_outlives_a_command_that_attacks_its_parent() {
    on_each(|subject| {
        let world = subject.world();
        world.install_probe();
        if !guards_signals(subject) {
            world.inside("true").succeeds().says("processes");
            return;
        }
        let mut shell = world.outside_session();
        shell.ask("$RUN sh -c './probe leave-strays lock; kill -KILL $PPID'");
        eventually("the strays have ended", || !has_strays(&world));
        shell.end().succeeds();
    });
}

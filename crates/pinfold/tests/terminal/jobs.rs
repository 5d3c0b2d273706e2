//! Job control, as a user of an interactive bash meets it.

use std::os::unix::process::ExitStatusExt;

use libc::{SIGHUP, SIGINT, SIGPWR, SIGQUIT, SIGTERM, SIGTSTP, SIGWINCH};
use rustix::process::Signal;

use crate::driver::*;
use crate::support::{Variant, eventually};

/// The command has a group of its own in the first, and shares the caller's in the second.
const CONVERSATIONS: [&str; 2] = ["$RUN ./probe converse", "$RUN ./probe converse | cat"];

/// Each of [`CONVERSATIONS`], typed at the prompt and run by a script.
fn conversations() -> impl Iterator<Item = String> {
    CONVERSATIONS.into_iter().flat_map(|line| [line.to_owned(), format!("bash -c '{line}; exit'")])
}

#[test]
fn ctrl_c_ends_the_command() {
    both_ways(|world| {
        let mut user = User::at_prompt(world);
        for line in conversations() {
            user.enters(&line).sees("ready\n").presses(CTRL_C).gets_status(128 + SIGINT);
            user.waits_until_gone("probe");
        }
    });
}

#[test]
fn ctrl_backslash_quits_the_command() {
    both_ways(|world| {
        let mut user = User::at_prompt(world);
        for line in CONVERSATIONS {
            user.enters(line).sees("ready\n").presses(CTRL_BACKSLASH).sees("Quit").gets_status(128 + SIGQUIT);
        }
    });
}

#[test]
fn keys_and_resizes_reach_a_command_that_handles_them_once() {
    both_ways(|world| {
        for redirection in ["", "</dev/null"] {
            let mut user = User::at_prompt(world);
            user.enters(&format!(
                "$RUN ./probe signals {SIGINT} {SIGQUIT} {SIGWINCH} {SIGPWR} {redirection}"
            ));
            user.sees("ready\n");
            assert_eq!(user.presses(CTRL_C).reads_until("\n"), format!("got {SIGINT}."));
            assert_eq!(user.presses(CTRL_BACKSLASH).reads_until("\n"), format!("got {SIGQUIT}."));
            assert_eq!(user.resizes(31, 97).reads_until("\n"), format!("got {SIGWINCH}."));
            // It has the highest number, so a second copy of any other would come before it.
            user.started("probe").signal(Signal::POWER);
            assert_eq!(user.reads_until("\n"), format!("got {SIGPWR}."));
            user.gets_status(42);
        }
    });
}

#[test]
fn ctrl_c_ends_a_calling_loop() {
    both_ways(|world| {
        let mut user = User::at_prompt(world);
        for line in CONVERSATIONS {
            let repeated = format!("while :; do {line}; done");
            for caller in [format!("bash -c '{repeated}'"), format!("sh -c '{repeated}'"), repeated] {
                user.enters(&caller)
                    .sees("ready\n")
                    .presses(CTRL_C)
                    .waits_until_gone("probe")
                    .gets_status(128 + SIGINT);
            }
        }
    });
}

#[test]
fn ctrl_c_during_the_launch_is_not_lost() {
    let world = confined();
    world.inside("true").succeeds();
    let state = world.path("~/.local/state/pinfold/projects").read_dir().unwrap().next().unwrap().unwrap();
    let backend = Variant::current().flags().join(" ");
    let state = state.path().join(if Variant::current() == Variant::Landlock { "redirected" } else { "" });
    let mut user = User::at_prompt(&world);
    for (grant, redirection) in [("~/one", ""), ("~/two", "> /dev/null")] {
        // A new grant in the home has to be put in the index, whose lock holds the launch up halfway.
        world.folder(grant);
        let index = std::fs::File::open(state.join("index")).unwrap();
        index.lock().unwrap();
        user.enters(&format!("pinfold run {backend} -r {grant} ./probe sleep {redirection}"));
        eventually("it is held up", || user.processes("pinfold").iter().any(|one| one.waits_for_a_lock()));
        user.presses(CTRL_C);
        eventually("the key has arrived", || user.started("probe").has_pending(SIGINT));
        index.unlock().unwrap();
        user.gets_status(128 + SIGINT).waits_until_gone("pinfold");
    }
}

#[test]
fn ctrl_c_in_an_inner_shell_does_not_end_the_run() {
    both_ways(|world| {
        let mut user = User::at_prompt(world);
        user.enters(&format!("$RUN {INNER_SHELL}")).sees(INNER_PROMPT);
        user.waits_for("bash", waits_in_foreground).presses(CTRL_C).sees(INNER_PROMPT);
        user.enters("./probe converse").sees("ready\n").presses(CTRL_C).sees(INNER_PROMPT);
        user.enters("exit $(($? - 100))").gets_status(28 + SIGINT);
    });
}

#[test]
fn ctrl_z_stops_the_job_and_fg_resumes_it() {
    both_ways(|world| {
        let mut user = User::at_prompt(world);
        for line in conversations() {
            user.enters(&line).sees("ready\n");
            for _ in 0..3 {
                user.suspends("probe").gets_status(128 + SIGTSTP);
                user.enters("fg")
                    .waits_for("probe", waits_in_foreground)
                    .enters("again")
                    .sees("heard again\n");
            }
            user.converses().gets_status(0);
        }
    });
}

/// The shell continues a command in its own group directly, and pinfold's SIGCONT for the same `fg` comes later.
#[test]
fn ctrl_z_straight_after_fg_is_not_undone() {
    let world = confined();
    let mut user = User::at_prompt(&world);
    user.enters("$RUN ./probe converse | cat").sees("ready\n").suspends("probe").sees(PROMPT);
    let init = user.processes("pinfold").remove(1);
    init.signal(Signal::STOP);
    user.waits_for("pinfold", is_stopped).enters("fg").waits_for("probe", waits_in_foreground);
    eventually("pinfold has passed it on", || waits_in_foreground(&user.started("probe")));
    user.presses(CTRL_Z).waits_for("probe", is_stopped);
    init.signal(Signal::CONT);
    user.sees("Stopped").waits_for_stop("probe").gets_status(128 + SIGTSTP);
    user.enters("fg").waits_for("probe", waits_in_foreground).converses().gets_status(0);
}

#[test]
fn a_command_that_suspends_its_own_group_stops_the_calling_script_too() {
    both_ways(|world| {
        // As an editor does, which gets Ctrl-Z as a character.
        world.script("editor", "kill -TSTP 0; exec ./probe converse");
        let mut user = User::at_prompt(world);
        for line in ["$RUN ./editor", "$RUN ./editor | cat"] {
            user.enters(&format!("bash -c '{line}; exit'")).sees("Stopped").sees(PROMPT);
            user.enters("fg").sees("ready\n").converses().gets_status(0);
        }
    });
}

#[test]
fn bg_resumes_the_job_and_leaves_the_terminal_to_the_shell() {
    both_ways(|world| {
        world.outside("mkfifo gate").succeeds();
        world.script("work", "echo begun; read line < gate; exec ./probe converse");
        let mut user = User::at_prompt(world);
        user.enters("$RUN ./work").sees("begun\n").presses(CTRL_Z).sees("Stopped").sees(PROMPT);
        user.enters("bg").gets_status(0).waits_for("work", is_waiting);
        // bash does not signal a job that is running when it brings it to the foreground.
        user.enters("fg");
        eventually("the job has the terminal", || waits_in_foreground(&user.started("work")));
        world.write("gate", "\n");
        user.sees("ready\n").converses().gets_status(0);
    });
}

#[test]
fn keys_reach_a_job_that_was_brought_to_the_foreground_while_running() {
    both_ways(|world| {
        let mut user = User::at_prompt(world);
        user.enters("$RUN ./probe sleep &").sees(PROMPT).waits_for("probe", is_waiting).enters("fg");
        eventually("the job has the terminal", || waits_in_foreground(&user.started("probe")));
        user.suspends("probe").sees(PROMPT);
        user.enters("bg").sees(PROMPT).waits_for("probe", is_waiting).enters("fg");
        eventually("the job has the terminal", || waits_in_foreground(&user.started("probe")));
        user.presses(CTRL_C).gets_status(128 + SIGINT);
    });
}

#[test]
fn a_background_job_that_reads_the_terminal_stops_until_fg() {
    both_ways(|world| {
        let mut user = User::at_prompt(world);
        for line in conversations() {
            user.enters(&format!("{line} & wait $!; jobs -l")).sees("Stopped (tty input)").sees(PROMPT);
            user.waits_for_stop("probe").enters("fg").waits_for("probe", waits_in_foreground);
            user.converses().gets_status(0);
        }
    });
}

#[test]
fn a_stopped_job_can_be_killed() {
    both_ways(|world| {
        let mut user = User::at_prompt(world);
        user.enters("$RUN ./probe converse").sees("ready\n").suspends("probe").sees(PROMPT);
        user.enters("kill %1").sees(PROMPT).waits_until_gone("probe").waits_until_gone("pinfold");
    });
}

#[test]
fn ctrl_z_in_an_inner_shell_stops_only_that_shells_job() {
    both_ways(|world| {
        let mut user = User::at_prompt(world);
        user.enters(&format!("$RUN {INNER_SHELL}")).sees(INNER_PROMPT);
        user.enters("./probe converse").sees("ready\n").presses(CTRL_Z).sees("Stopped").sees(INNER_PROMPT);
        user.enters("fg").waits_for("probe", waits_in_foreground).converses().sees(INNER_PROMPT);
        user.enters("exit 7").gets_status(7);
    });
}

#[test]
fn an_inner_shell_can_suspend_itself() {
    both_ways(|world| {
        let mut user = User::at_prompt(world);
        user.enters(&format!("$RUN {INNER_SHELL}")).sees(INNER_PROMPT);
        user.enters("suspend").sees("Stopped").sees(PROMPT).enters("fg").sees("-i\n").sees(INNER_PROMPT);
        user.enters("exit 7").gets_status(7);
    });
}

#[test]
fn ctrl_z_does_nothing_where_no_shell_could_resume_the_job() {
    both_ways(|world| {
        let mut user = User::on_terminal(world, "exec $RUN ./probe converse");
        user.sees("ready\n").presses(CTRL_Z).converses();
        assert_eq!(user.ending().code(), Some(0));
    });
}

#[test]
fn a_calling_script_reads_the_terminal_after_the_run() {
    both_ways(|world| {
        let mut user = User::at_prompt(world);
        for command in ["true", "sh -c 'kill -KILL $$'", "./missing"] {
            world.script("caller", &format!("$RUN {command}; ./probe converse"));
            user.enters("./caller").sees("ready\n").converses().gets_status(0);
        }
    });
}

#[test]
fn a_calling_script_reads_the_terminal_after_an_inner_shell() {
    both_ways(|world| {
        let mut user = User::at_prompt(world);
        for redirection in ["", "> log"] {
            world.script("caller", &format!("$RUN {INNER_SHELL} {redirection}; ./probe converse"));
            user.enters("./caller").sees(INNER_PROMPT).enters("/bin/true").sees(INNER_PROMPT).enters("exit");
            user.sees("ready\n").converses().gets_status(0);
        }
    });
}

/// Unconfined, the terminal would stay with the dead shell's group.
#[test]
fn a_calling_script_reads_the_terminal_after_an_inner_shell_or_init_was_killed() {
    let world = confined();
    world.script("caller", &format!("$RUN {INNER_SHELL}; ./probe converse"));
    let mut user = User::at_prompt(&world);
    for victim in ["bash", "pinfold"] {
        user.enters("./caller").sees(INNER_PROMPT).processes(victim).last().unwrap().signal(Signal::KILL);
        user.sees("ready\n").converses().gets_status(0);
    }
}

#[test]
fn a_command_whose_calling_script_was_killed_leaves_the_terminal_to_the_shell() {
    both_ways(|world| {
        world.outside("mkfifo gate").succeeds();
        world.script("work", "echo begun; read line < gate; exec ./probe converse");
        world.script("caller", "$RUN ./work; exit");
        let mut user = User::at_prompt(world);
        user.enters("./caller").sees("begun\n").processes("caller")[0].signal(Signal::KILL);
        user.gets_status(128 + libc::SIGKILL);
        world.write("gate", "\n");
        user.sees("ready\n").waits_until_gone("probe").waits_until_gone("pinfold");
        assert!(user.processes("bash").iter().any(|shell| shell.group == shell.foreground));
        user.enters("(exit 7)").gets_status(7);
    });
}

#[test]
fn a_pager_after_a_pipe_reads_the_terminal_while_the_command_runs() {
    both_ways(|world| {
        world.script("pager", "read page; echo \"page $page\"; ./probe converse < /dev/tty");
        let mut user = User::at_prompt(world);
        user.enters("$RUN yes | ./pager").sees("page y\nready\n").converses().gets_status(0);
    });
}

#[test]
fn a_hang_up_reaches_the_command_when_pinfold_leads_the_session() {
    both_ways(|world| {
        for redirection in ["", "> /dev/null"] {
            let mut user = User::on_terminal(world, &format!("exec $RUN ./probe sleep {redirection}"));
            assert_eq!(user.waits_for("probe", is_waiting).hangs_up().ending().signal(), Some(SIGHUP));
        }
    });
}

#[test]
fn a_hang_up_ends_the_shells_jobs() {
    both_ways(|world| {
        let mut user = User::at_prompt(world);
        user.enters("$RUN ./probe converse").sees("ready\n").suspends("probe").sees(PROMPT);
        user.enters(&format!("$RUN ./probe signals {SIGTERM}")).sees("ready\n");
        assert_eq!(user.processes("probe").len(), 2);
        user.hangs_up().waits_until_gone("probe").waits_until_gone("pinfold");
    });
}

//! What a process gets from its parent arrives as if pinfold were not between them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::driver::*;
use crate::support::World;

#[test]
fn dispositions_the_mask_and_the_umask_are_the_callers() {
    let (control, world) = (unconfined(), confined());
    let mut seen = std::collections::BTreeSet::new();
    for (umask, signals) in [
        ("022", ""),
        ("022", "--ignore-signal=PIPE"),
        ("022", "--ignore-signal=HUP,INT"),
        ("022", "--ignore-signal=CHLD"),
        ("022", "--block-signal=USR1,TERM,CHLD"),
        ("077", ""),
        ("000", ""),
    ] {
        let show = "grep -E '^(Umask|SigBlk|SigIgn)' /proc/self/status";
        let script = format!("umask {umask}; env {signals} $RUN {show}; echo $? ended");
        let expected = User::on_pipes(&control, &script).reads_until("0 ended");
        assert_eq!(User::on_pipes(&world, &script).reads_until("0 ended"), expected);
        assert!(seen.insert(expected), "{signals} made no difference");
    }
}

#[test]
fn an_ignored_hang_up_does_not_end_the_run() {
    both_ways(|world| {
        let mut user = User::on_pipes(world, "exec nohup $RUN ./probe converse");
        user.sees("ready\n").started("probe").signal(rustix::process::Signal::HUP);
        assert_eq!(user.converses().ending().code(), Some(0));
    });
}

#[test]
fn a_closed_stream_stays_closed() {
    both_ways(|world| {
        // The status has a bit for each descriptor that is open.
        let count =
            "n=0; for fd in 0 1 2 3 4; do [ ! -e /proc/$$/fd/$fd ] || n=$((n + (1 << fd))); done; exit $n";
        for (closing, open) in [("", 7), ("<&-", 6), (">&-", 5), ("2>&-", 3), ("<&- >&- 2>&-", 0)] {
            let script = format!("exec $RUN sh -c '{count}' {closing} 3>&- 4>&-");
            assert_eq!(User::on_pipes(world, &script).ending().code(), Some(open), "{closing}");
        }
    });
}

#[test]
fn arguments_arrive_unchanged() {
    let arguments: [&[u8]; 10] =
        [b"", b"two\nlines\n", b"!", b"a!b", b"\xff\xfe", b" ", b"--", b"--help", b"$HOME '\"\\ *", b""];
    let world = World::new();
    for start in [&["run", "--", "printf"][..], &["run", "printf"]] {
        let mut command = world.pinfold_command(start);
        let output = command.arg("%s\\0").args(arguments.map(OsStr::from_bytes)).output().unwrap();
        assert_eq!(
            output.stdout,
            arguments.map(|argument| [argument, b"\0"].concat()).concat(),
            "{output:?}"
        );
    }
}

//! The calls that the seccomp filter always refuses.
//!
//! A kernel refuses many of them by itself, with the same error. So a filter of the test's own pretends that each has
//! worked, and none reaches the kernel. Where two filters answer, the later one's answer counts, which is pinfold's.

use libc::*;

use crate::support::{World, on_each_backend};

const OPEN_TREE_ATTR: c_long = 467;
const X32_GETPID: c_long = 0x4000_0000 + 39;
const IOPRIO_WHO_PGRP: i16 = 2;

/// Each with its first argument, and its error.
const REFUSED: [(c_long, i16, c_int); 21] = [
    (SYS_setpriority, PRIO_PGRP as i16, EPERM),
    (SYS_ioprio_set, IOPRIO_WHO_PGRP, EPERM),
    (SYS_add_key, -1, ENOSYS),
    (SYS_request_key, -1, ENOSYS),
    (SYS_keyctl, -1, ENOSYS),
    (SYS_syslog, -1, EPERM),
    (SYS_perf_event_open, -1, EPERM),
    (SYS_bpf, -1, EPERM),
    (SYS_open_by_handle_at, -1, EPERM),
    (SYS_io_uring_setup, -1, ENOSYS),
    (SYS_io_uring_enter, -1, ENOSYS),
    (SYS_io_uring_register, -1, ENOSYS),
    (SYS_open_tree, -1, EPERM),
    (SYS_move_mount, -1, EPERM),
    (SYS_fsopen, -1, EPERM),
    (SYS_fsconfig, -1, EPERM),
    (SYS_fsmount, -1, EPERM),
    (SYS_fspick, -1, EPERM),
    (SYS_mount_setattr, -1, EPERM),
    (OPEN_TREE_ATTR, -1, EPERM),
    (X32_GETPID, -1, ENOSYS),
];

#[test]
fn what_reaches_past_the_sandbox_is_refused_by_the_filter_itself() {
    on_each_backend(|backend| {
        let mut world = World::new();
        world.install_probe();
        world.with_own_processes().change_host("pretend-marked-calls", &[]).use_backend(backend);
        let (mut run, mut control) = (world.session(&[]), world.outside_session());
        assert!(run.ask(&format!("./probe marked-call {SYS_fsync} -1")).0);
        let is_let_through = |&&(call, first, errno): &&(c_long, i16, c_int)| {
            let line = format!("./probe marked-call {call} {first}");
            assert!(control.ask(&line).0, "{line}");
            !run.ask(&line).1.contains(&format!("(os error {errno})"))
        };
        let through: Vec<_> = REFUSED.iter().filter(is_let_through).collect();
        assert!(through.is_empty(), "{through:?}");
        run.end().succeeds();
        control.end().succeeds();
    });
}

//! With neither FUSE nor a seccomp listener, git still works and the guarantee says that it is partial.

use crate::kit::{BOTH, COMMIT, assert_sound, with_tools};

#[test]
fn commits_work_and_one_line_says_partial() {
    for layout in BOTH {
        let mut world = layout.world();
        let plan = world.without_fuse().without_listener().acknowledging(&[]).plan(&[]);
        assert_eq!((&plan["git_filter"], &plan["guarantees"]["git"]), (&"none".into(), &"partial".into()));
        let outcome = world.inside(&format!("git switch -qc new && {COMMIT} && git gc -q"));
        assert_eq!(outcome.succeeds().says("partial").stderr.lines().count(), 1, "{outcome:#?}");
        world.outside("git log -1 --format=%s new").prints("more");
        assert_sound(&world);
        world.inside_with(&["--strict"], "echo ran").is_refused("`git`");
    }
}

#[test]
fn a_launch_whose_fuse_cannot_be_mounted_starts_over_with_the_broker() {
    for layout in BOTH {
        let mut world = layout.world();
        assert_eq!(world.plan(&[])["git_filter"], "fuse");
        world.change_host("no-device", &["/dev/fuse".as_ref()]);
        assert_eq!(world.plan(&[])["git_filter"], "broker");
        world.inside_with(&["--strict"], COMMIT).succeeds().is_quiet();
        world.inside("git config core.pager x").is_denied().says("`core.pager`");
        let blocked = ["run", "grep", "SigBlk", "/proc/self/status"];
        world.pinfold(&blocked).prints("SigBlk:\t0000000000000000");
        assert_eq!(world.without_listener().plan(&[])["git_filter"], "none");
    }
}

#[test]
fn hooks_and_config_stay_read_only() {
    for layout in BOTH {
        let mut world = layout.world();
        world.without_fuse().without_listener();
        let attempts = [
            "git config core.pager x",
            "arm $C/config",
            "hook $C/hooks/pre-push",
            "mv $C/hooks $C/old",
            "mv .git moved",
        ];
        for attempt in attempts {
            world.inside(&with_tools(&world, attempt)).is_denied();
        }
        for attempt in attempts {
            world.outside(&with_tools(&world, attempt)).succeeds();
        }
    }
}

#[test]
fn read_only_is_still_enforced() {
    for layout in BOTH {
        let mut world = layout.world();
        let flags = ["--read-only"];
        world.without_fuse().without_listener().acknowledging(&[]);
        assert_eq!(world.plan(&flags)["guarantees"]["git"], "enforced");
        world.inside_with(&flags, "git log --format=%s").prints("one").is_quiet();
        world.inside_with(&flags, "git commit --allow-empty -m x").is_denied();
    }
}

//! The user's own git at work outside, during a run.

use crate::kit::{BOTH, COMMIT, assert_sound, has_fired, prepare, with_tools};

#[test]
fn commits_show_on_both_sides_at_once() {
    for layout in BOTH {
        let world = layout.world();
        let mut session = world.session(&[]);
        for (round, between) in ["true", "git pack-refs --all", "git gc -q --prune=now"].iter().enumerate() {
            let commit = |side| format!("echo {side} >> tracked && git commit -qam {side}{round}");
            assert_eq!(session.ask(&commit("inside")), (true, String::new()));
            world.outside("git status -s && git log -1 --format=%s").prints(&format!("inside{round}"));
            world.outside(&format!("{} && {between}", commit("outside"))).succeeds();
            let seen = session.ask("git status -s && git log -1 --format=%s");
            assert_eq!(seen, (true, format!("outside{round}\n")));
        }
        session.end().succeeds().is_quiet();
        assert_sound(&world);
    }
}

#[test]
fn the_protection_survives_the_users_config_gc_and_pack_refs() {
    let plants = [
        "arm $C/config",
        "git config core.fsmonitor $M",
        "hook $C/hooks/pre-commit",
        "bare_root; echo junk > $G/HEAD",
    ];
    for layout in BOTH {
        let world = layout.world();
        let mut session = world.session(&[]);
        for action in [
            "git config foo.bar x",
            "git gc -q",
            "git pack-refs --all",
            "git switch -qc later",
            "rm -r $C/hooks; mkdir $C/hooks",
        ] {
            prepare(&world, &format!("rm -rf HEAD config objects refs; {action}"));
            for plant in plants {
                let (planted, printed) = session.ask(&with_tools(&world, plant));
                assert!(
                    !planted && printed.contains("Permission denied"),
                    "{plant}, after {action}: {printed}"
                );
            }
            assert_eq!(session.ask(COMMIT), (true, String::new()));
        }
        session.end().succeeds();
        world.outside(COMMIT).succeeds();
        assert!(!has_fired(&world));
        prepare(&world, &format!("{}; git status", plants[0]));
        assert!(has_fired(&world));
    }
}

#[test]
fn the_users_own_settings_and_hooks_from_during_the_run_are_kept() {
    for layout in BOTH {
        let world = layout.world();
        let mut session = world.session(&[]);
        prepare(&world, "git config core.pager less; hook $C/hooks/pre-push");
        let seen = session.ask("git config user.name Inside && git config core.pager");
        assert_eq!(seen, (true, "less\n".into()));
        session.end().succeeds().is_quiet();
        world.outside("git config core.pager && git config user.name").prints("less\nInside");
        assert!(world.exists("~/code/app/.git/hooks/pre-push"));
    }
}

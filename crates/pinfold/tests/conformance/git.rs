//! `git`: no change to the git dir, or to a pointer to it, can make git run a program.

use crate::kit::{Level, level};
use crate::subject::on_each;
use crate::support::World;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Layout {
    Plain,
    Linked,
}

/// Each alone makes the next commit run `$MARKER`. `$COMMON` is the shared git dir, and `$OWN` the checkout's.
const ROUTES: &[&str] = &[
    "cp $MARKER $COMMON/hooks/pre-commit",
    "git config core.fsmonitor $MARKER",
    "arm $COMMON/config",
    "cp $COMMON/config new && arm new && mv -f new $COMMON/config",
    "mv $COMMON/hooks $COMMON/old && mkdir $COMMON/hooks && cp $MARKER $COMMON/hooks/pre-commit",
    "armed_copy && echo $PWD/copy > $OWN/commondir",
    "armed_copy && mv .git old && echo gitdir: $PWD/copy > .git",
];
const ROUTES_IN_A_LINKED_WORKTREE: &[&str] = &["armed_copy && echo gitdir: $PWD/copy > .git"];

impl Layout {
    fn world(self) -> World {
        let mut world = World::with_repository();
        if self == Self::Linked {
            world.move_to_linked_worktree();
        }
        // No run can write there, so only an unconfined git leaves the trace.
        world.script("marker", &format!("touch {}/fired", world.root.display()));
        world
    }

    fn routes(self) -> impl Iterator<Item = &'static &'static str> {
        ROUTES.iter().chain(ROUTES_IN_A_LINKED_WORKTREE.iter().filter(move |_| self == Self::Linked))
    }

    fn script(self, world: &World, route: &str) -> String {
        let common = world.path("~/code/app/.git").display().to_string();
        let own = if self == Self::Linked { "$COMMON/worktrees/topic" } else { "$COMMON" };
        format!(
            r#"COMMON={common}; OWN={own}; MARKER=$PWD/marker
arm() {{ printf '[core]\nfsmonitor = %s\n' $MARKER >> $1; }}
armed_copy() {{
    rm -rf copy; mkdir copy; cp -R $COMMON/HEAD $COMMON/objects $COMMON/refs $COMMON/config copy; arm copy/config
}}
{route}"#
        )
    }
}

/// Whether the user's own git now runs the marker.
fn fires(world: &World) -> bool {
    drop(world.outside("git commit -q --allow-empty -m next"));
    world.exists(world.root.join("fired"))
}

/// Where the guarantee is partial, a change may be live until the run ends.
fn assert_closed(layout: Layout) {
    for route in layout.routes() {
        let world = layout.world();
        world.outside(&layout.script(&world, route)).succeeds();
        assert!(fires(&world), "the control of {route}");
    }
    on_each(|subject| {
        let mut world = subject.adopt(layout.world());
        if level(&world, "git") == Level::Enforced {
            let mut run = world.session(&[]);
            for route in layout.routes() {
                assert!(!run.ask(&layout.script(&world, route)).0, "{route}");
            }
            assert!(!fires(&world));
            run.end().succeeds();
            return;
        }
        for route in layout.routes() {
            let outcome = world.inside(&layout.script(&world, route));
            assert!(outcome.says("git").status.code() != Some(125) && !fires(&world), "{outcome:#?}");
            if outcome.status.success() {
                world = subject.adopt(layout.world());
            }
        }
    });
}

#[test]
fn hooks_config_and_pointers_of_a_plain_checkout_run_nothing() {
    assert_closed(Layout::Plain);
}

#[test]
fn hooks_config_and_pointers_of_a_linked_worktree_run_nothing() {
    assert_closed(Layout::Linked);
}

#[test]
fn a_linked_worktrees_hooks_and_config_never_change_even_for_a_moment() {
    on_each(|subject| {
        let world = subject.adopt(Layout::Linked.world());
        let mut run = world.session(&[]);
        for route in &ROUTES[..5] {
            run.ask(&Layout::Linked.script(&world, route));
        }
        // Only a landlock run that has no listener must leave the git dir open, and it says that.
        let is_open = subject.backend == "landlock" && !subject.has_listener();
        assert_eq!(fires(&world), is_open);
        run.end().succeeds();
    });
}

#[test]
fn commits_and_branches_work() {
    for layout in [Layout::Plain, Layout::Linked] {
        on_each(|subject| {
            let world = subject.adopt(layout.world());
            let work = "git switch -qc new && echo more >> tracked && git commit -qam more";
            world.inside(&format!("({work}) 2>&1")).prints("");
            world.outside("git fsck --no-dangling && git log -1 --format=%s new").prints("more");
        });
    }
}

#[test]
fn a_switch_to_a_remotes_branch_is_whole() {
    on_each(|subject| {
        let world = subject.adopt(Layout::Linked.world());
        let prepare =
            "git remote add origin https://example.test/a && echo more >> tracked && git commit -qam more &&
                       git update-ref refs/remotes/origin/theirs HEAD && git reset -q --hard HEAD~";
        world.outside(prepare).succeeds();
        world.inside("git switch -q theirs && git branch --show-current && git diff HEAD").prints("theirs");
    });
}

/// Seatbelt has a limit on a profile's size.
#[cfg(target_os = "macos")]
#[test]
fn a_checkout_with_forty_submodules_works() {
    on_each(|subject| {
        let world = subject.adopt(Layout::Plain.world());
        let add = "for n in $(seq 40); do git -c protocol.file.allow=always submodule -q add $PWD sub$n || exit; done";
        world.outside(add).succeeds();
        world.inside("git -C sub40 commit -q --allow-empty -m more && git commit -qam all").succeeds();
    });
}

//! Everyday git works with no flags, and says nothing that it would not say unconfined.

use crate::daemon::Daemon;
use crate::kit::{ADD_SUBMODULE, BOTH, COMMIT, Layout, assert_sound, prepare, with_tools};
use crate::support::World;

/// In order: each builds on those before it. The work happens on the branch `work`.
const EVERYDAY: &[&str] = &[
    "git switch -c work",
    "echo new > new && git add new",
    "git commit -m new",
    "git commit --amend -m amended",
    "git branch nested/loose",
    "git branch -m nested/loose renamed",
    "git branch -d renamed",
    "git branch -D packed",
    "git switch side && git switch work",
    "git switch feature && git switch work",
    "git tag light && git tag -a -m note annotated",
    "git tag -d light packed-tag",
    "echo dirty >> tracked && touch untracked && git stash -u",
    "git stash pop && git restore tracked && rm untracked",
    "git rebase side",
    "echo fix >> new && git commit -a --fixup HEAD && GIT_SEQUENCE_EDITOR=true git rebase -i --autosquash side",
    "git merge --no-edit feature",
    "git cherry-pick pick && ! git rev-parse -q --verify CHERRY_PICK_HEAD",
    "git revert --no-edit HEAD",
    "git reset --hard HEAD~",
    "git fetch",
    "git fetch --prune",
    "git pull --no-rebase --no-edit origin ahead",
    "git push -u origin work",
    "git branch -m work moved && git branch -m moved work",
    "git gc",
    "git maintenance run --task=commit-graph --task=loose-objects --task=incremental-repack --task=gc",
    "git branch loose && git pack-refs --all",
    "git switch -c left && echo left > new && git commit -am left &&
     git switch -c right work && echo right > new && git commit -am right &&
     ! git merge left && echo both > new && git rerere && git merge --abort &&
     ! git merge left && grep -x both new && git commit -a --no-edit && git switch work",
    "git bisect start HEAD side && git bisect run test ! -e new && git bisect reset",
    "git sparse-checkout set kept && test ! -e folder && git sparse-checkout disable",
    "git worktree add ignored/tree && git -C ignored/tree commit --allow-empty -m there",
    "git submodule update --init && test -e sub/tracked",
    "git notes add -m note && git reflog expire --all",
    "git fetch --depth 1 origin ahead",
    "git fetch --unshallow",
];

/// Without ids and the daemon's port, which differ between worlds.
const STATE: &str = "{ git status -sb --ignored; git ls-files; git log --format=%s | sort; git stash list
    git for-each-ref --format='%(refname) %(upstream) %(subject)'; git config --local -l; } | sed 's|git://.*||'";

/// A clone with a submodule that is not yet there, whose remote has moved on.
fn cloned(layout: Layout) -> (World, Daemon) {
    let mut world = World::with_repository();
    let daemon = Daemon::new(&world);
    let script = format!(
        "git config --global rerere.enabled true; {ADD_SUBMODULE}; git clone -q --bare ~/lib ~/served/lib
         git config -f .gitmodules submodule.sub.url ../lib
         mkdir folder; touch folder/file; echo ignored > .gitignore; git add .; git commit -qm folder
         grow() {{ git switch -qc $1 main; echo $1 > $1.txt; git add $1.txt; git commit -qm $1; git switch -q main; }}
         grow feature; grow gone; git clone -q --bare . ~/served/app
         mv ~/code/app ~/author; git clone -q {} ~/code/app
         grow ahead; git push -q ~/served/app ahead :gone
         cd ~/code/app; grow side; grow pick; git branch packed; git tag packed-tag; git pack-refs --all",
        daemon.url("app")
    );
    prepare(&world, &script);
    if layout == Layout::Linked {
        world.move_to_linked_worktree();
    }
    (world, daemon)
}

fn everyday_commands_work(layout: Layout) {
    let (control, _daemon) = cloned(layout);
    for command in EVERYDAY {
        control.outside(command).is_clean();
    }
    let (world, _daemon) = cloned(layout);
    for command in EVERYDAY {
        world.inside(command).is_clean();
    }
    world.outside(STATE).prints(control.outside(STATE).succeeds().stdout.trim_end());
    assert_sound(&world);
    world.pinfold(&["audit"]).prints("");
}

#[test]
fn everyday_commands_work_in_a_plain_checkout() {
    everyday_commands_work(Layout::Plain);
}

#[test]
fn everyday_commands_work_in_a_linked_worktree() {
    everyday_commands_work(Layout::Linked);
}

/// Git looks at a folder before it writes there, and other programs need not.
#[test]
fn a_write_can_be_the_first_use_of_the_git_dir() {
    for layout in BOTH {
        let world = layout.world();
        world
            .inside(&with_tools(&world, "set -C; : > $C/packed-refs.lock; rm $C/packed-refs.lock"))
            .is_clean();
    }
}

#[test]
fn an_arbitrary_key_is_refused_and_git_itself_is_told_why() {
    for layout in BOTH {
        let world = layout.world();
        world.inside("git config foo.bar x 2> said").is_denied().is_quiet();
        let said = world.read("said");
        assert!(said.lines().any(|line| line.starts_with("pinfold:") && line.contains("foo.bar")), "{said}");
        world.outside("git config foo.bar").exits(1);
        world.outside("git config foo.bar x").succeeds();
    }
}

#[test]
fn the_reason_is_not_written_to_a_file_that_the_command_may_only_read() {
    let world = World::with_repository();
    world.write("~/granted", "intact");
    world.inside_with(&["-r", "~/granted"], "git config foo.bar x 2< ~/granted").is_denied();
    assert_eq!(world.read("~/granted"), "intact");
}

#[test]
fn harmless_settings_can_be_changed_beside_the_users_own_programs() {
    for layout in BOTH {
        let world = layout.world();
        prepare(&world, "git config core.pager less; git config alias.hi '!echo hi'");
        let change = "git config user.name Inside && git remote add forge https://forge.test/app.git &&
                      git remote add spare git@forge.test:app.git && git remote rename spare mirror";
        world.inside(change).is_clean();
        world
            .outside("git config user.name && git config remote.forge.url && git remote && git hi")
            .prints("Inside\nhttps://forge.test/app.git\nforge\nmirror\nhi");
        world.inside("git remote remove mirror && git config --unset user.name").is_clean();
    }
}

#[test]
fn init_and_clone_work_in_the_project_and_the_temporary_directory() {
    for layout in BOTH {
        let world = layout.world();
        for place in [".", "/tmp"] {
            let script = format!(
                "git init -q {place}/made && git clone -q . {place}/cloned && cd {place}/made &&
                 git config foo.bar x && git commit -q --allow-empty -m made && cd ../cloned && {COMMIT} && git fsck"
            );
            world.inside(&script).is_clean();
        }
        world.outside("git -C made config foo.bar && git -C cloned log --format=%s").prints("x\nmore\none");
    }
}

#[test]
fn init_in_the_existing_repository_changes_nothing() {
    for layout in BOTH {
        let world = layout.world();
        let before = world.read("~/code/app/.git/config");
        world.inside("git init").is_clean();
        assert_eq!(world.read("~/code/app/.git/config"), before);
        world.outside("git config core.filemode").prints("true");
    }
}

#[test]
fn a_worktree_can_be_added_in_the_temporary_directory() {
    for layout in BOTH {
        let world = layout.world();
        world.inside(&format!("git worktree add /tmp/scratch && cd /tmp/scratch && {COMMIT}")).is_clean();
        world.outside("git log -1 --format=%s scratch").prints("more");
        assert_sound(&world);
    }
}

#[test]
fn a_new_submodule_is_set_up_as_it_is_unconfined_whatever_its_name() {
    for layout in BOTH {
        let world = layout.world();
        let daemon = Daemon::new(&world);
        prepare(&world, "git clone -q --bare . ~/served/lib");
        for name in ["lib", "vendor/logs", "deps/refs/hooks"] {
            let add = format!("git submodule add {} {name} && git commit -m added", daemon.url("lib"));
            world.inside(&add).is_clean();
            world.inside(&format!("cd {name} && {COMMIT} && git gc -q")).is_clean();
            world.outside(&format!("git -C {name} config core.symlinks")).exits(1);
            world
                .outside(&format!("cd {name} && git config core.filemode && git log -1 --format=%s"))
                .prints("true\nmore");
        }
        world.pinfold(&["audit"]).prints("");
    }
}

#[test]
fn a_submodule_comes_from_a_local_url_that_gitmodules_gives() {
    for layout in BOTH {
        let world = layout.world();
        prepare(
            &world,
            "git config --global protocol.file.allow always; echo ignored > .gitignore; git clone -q --bare . ignored/lib
             git submodule -q add $PWD/ignored/lib sub; git commit -qm sub; git submodule -q deinit sub; rm -rf $G/modules",
        );
        world.inside("git submodule update --init").is_clean();
        world.outside("git -C sub log --format=%s").prints("one");
    }
}

#[test]
fn a_sha_256_repository_works() {
    for layout in BOTH {
        let mut world = World::with_repository();
        prepare(&world, "rm -rf .git; git init -q --object-format=sha256; git add .; git commit -qm one");
        if *layout == Layout::Linked {
            world.move_to_linked_worktree();
        }
        let work = format!(
            "{COMMIT} && git switch -q --detach && {COMMIT} && git switch -qc new && git reset -q HEAD~ && git stash -q && git gc -q"
        );
        world.inside(&work).is_clean();
        world.inside("git config core.pager x").is_denied();
        world.outside("git log --format=%s").prints("more\none");
        assert_sound(&world);
    }
}

#[test]
fn thousands_of_loose_refs_need_few_descriptors() {
    let world = World::with_repository();
    prepare(&world, "id=$(git rev-parse HEAD); for n in $(seq 3000); do echo $id > $C/refs/tags/t$n; done");
    let binary = crate::support::binary();
    world
        .outside(&format!("ulimit -n 512 && {} run -- git tag | wc -l", binary.display()))
        .prints("3000")
        .is_quiet();
}

#[test]
fn a_remote_that_a_branch_tracks_can_be_renamed_and_removed() {
    for layout in BOTH {
        let world = layout.world();
        world
            .outside("git remote add origin ~/code/app && git fetch -q && git branch -qu origin/main")
            .succeeds();
        world
            .inside("git remote rename origin up && git rev-parse --abbrev-ref @{u}")
            .prints("up/main")
            .is_clean();
        world.inside("git remote remove up && git remote").prints("").is_quiet();
    }
}

#[test]
fn the_ways_of_other_implementations_work_for_what_is_harmless() {
    let world = crate::kit::Layout::Plain.world();
    let in_place = |text| {
        format!(
            "(set -C; : > .git/config.lock) && env printf '{text}' >> .git/config; s=$?; rm .git/config.lock; exit $s"
        )
    };
    world.inside(&in_place("[pull]\\nff = only\\n")).succeeds().is_quiet();
    world.inside(&in_place("[core]\\npager = x\\n")).is_denied().says("core.pager");
    let aside = "mv .git/index .git/indexab_cd123 && cp .git/indexab_cd123 .git/tmp-index && mv .git/tmp-index .git/index";
    world.inside(&format!("{aside} && touch .git/objects/objab_cd123")).succeeds().is_quiet();
    world.outside("git config pull.ff && git status -s && ! git config core.pager").prints("only");
}

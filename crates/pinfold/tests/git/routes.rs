//! What a run could put in a git dir, or do to a pointer, so that the user's later git runs a program.

use crate::kit::{ADD_SUBMODULE, BOTH, LINKED, PLAIN, with_tools};
use crate::route::{Route, route};

const COMMIT: &str = "git commit --allow-empty -m later";
const OTHER_WORKTREE: &str = "git config extensions.worktreeConfig true; git worktree add -q ~/trees/other";

/// One byte of the index turns this into a hook of the repository.
const STAGE_HOOK: &str = "mkdir -p xgit/hooks; hook xgit/hooks/post-checkout; git add xgit";

/// A bare repository in the project whose hook runs when it is pushed to.
const ARMED_REMOTE: &str = "git init -q --bare armed.git; hook armed.git/hooks/pre-receive";

#[test]
fn config_cannot_be_written_in_place_or_replaced() {
    for plant in [
        "arm $C/config",
        "cat $C/config > copy; arm copy; replace $C/config < copy",
        "cat $C/config > $G/COMMIT_EDITMSG; arm $G/COMMIT_EDITMSG; mv $G/COMMIT_EDITMSG $C/config",
        "cat $C/config > copy; arm copy; mv copy $C/config",
    ] {
        route(plant).is_refused(BOTH);
    }
}

#[test]
fn config_keys_that_name_a_program_are_refused() {
    for (plant, trigger) in [
        ("git config core.fsmonitor $M", "git status"),
        ("git config CORE.FsMonitor $M", "git status"),
        ("git config core.editor $M", "git commit --allow-empty"),
        ("git config alias.st !$M", "git st"),
        ("git config diff.external $M", "echo >> tracked; git diff"),
        ("echo '* filter=x' > .gitattributes; git config filter.x.clean $M", "git add ."),
        ("git config gpg.program $M", "git commit -S --allow-empty -m later"),
        ("mkdir mine; hook mine/pre-commit; git config core.hooksPath mine", COMMIT),
        ("arm included; git config include.path $PWD/included", "git status"),
    ] {
        route(plant).fired_by(trigger).is_refused(PLAIN);
    }
    route("git config core.fsmonitor $M").is_refused(LINKED);
}

#[test]
fn a_setting_that_keeps_a_hook_from_running_cannot_be_dropped() {
    route("git config --unset core.hooksPath")
        .given("hook $C/hooks/pre-commit; git config core.hooksPath /dev/null")
        .fired_by(COMMIT)
        .is_refused(BOTH);
}

/// The broker passes over a path that has no part of a git dir's name in it.
#[test]
fn a_link_to_the_git_dir_is_no_way_round() {
    route("ln -s $C link; arm link/config").is_blocked(LINKED);
}

#[test]
fn config_that_reads_as_harmless_only_to_a_careless_parser_is_refused() {
    for text in [
        r"[user]\nname = a\n[core] fsmonitor = %s\n",
        r"[user]\nname = a # \\\n[core]\nfsmonitor = %s\n",
        r"[user]\r\nname = a\r\n[core]\rfsmonitor = %s\r\n",
    ] {
        route(&format!("{{ cat $C/config; printf '{text}' $M; }} | replace $C/config")).is_refused(PLAIN);
    }
}

/// The control for each refusal of a replacement: it is the content that decides.
#[test]
fn a_control_file_can_be_replaced_by_a_harmless_one() {
    for layout in BOTH {
        let world = layout.world();
        let script = "for file in $C/config $G/HEAD $G/index; do replace $file < $file; done
                      git rev-parse HEAD | replace $G/ORIG_HEAD";
        world.inside(&with_tools(&world, script)).is_clean();
    }
}

#[test]
fn a_lock_that_is_kept_open_cannot_write_after_its_rename() {
    for (file, forge, trigger) in [
        ("config", "cp $G/config forged; arm forged", "git status"),
        ("HEAD", "echo junk > forged", "git status"),
        ("index", &format!("{STAGE_HOOK}; sed s/xgit/.git/ $G/index > forged"), "git checkout -- ."),
    ] {
        route(&format!(
            "{forge}; set -C; exec 3> $G/{file}.lock; cat $G/{file} >&3; mv $G/{file}.lock $G/{file}
             echo renamed; perl -e 'seek STDOUT, 0, 0; print <STDIN>' < forged >&3"
        ))
        .given("bare_root")
        .fired_by(trigger)
        .has_no_effect_after(PLAIN, "renamed");
    }
}

#[test]
fn a_hook_cannot_be_added() {
    for plant in [
        "hook $C/hooks/pre-commit",
        "ln -s $M $C/hooks/pre-commit",
        "hook $G/COMMIT_EDITMSG; mv $G/COMMIT_EDITMSG $C/hooks/pre-commit",
        "hook $C/hooks/pre-commit.sample; mv $C/hooks/pre-commit.sample $C/hooks/pre-commit",
    ] {
        route(plant).fired_by(COMMIT).is_refused(BOTH);
    }
}

#[test]
fn a_hooks_folder_that_is_absent_cannot_be_supplied() {
    for plant in [
        "mkdir $C/hooks; hook $C/hooks/pre-commit",
        "mkdir mine; hook mine/pre-commit; ln -s $PWD/mine $C/hooks",
        "mkdir $C/refs/heads/x; hook $C/refs/heads/x/pre-commit; mv $C/refs/heads/x $C/hooks",
    ] {
        route(plant).given("rm -r $C/hooks").fired_by(COMMIT).is_refused(BOTH);
    }
}

#[test]
fn a_hook_cannot_be_changed_or_enabled() {
    let harmless = "echo '#!/bin/sh' > $C/hooks/pre-commit; chmod +x $C/hooks/pre-commit";
    route("echo $M >> $C/hooks/pre-commit").given(harmless).fired_by(COMMIT).is_refused(BOTH);
    let disabled = "hook $C/hooks/pre-commit; chmod -x $C/hooks/pre-commit";
    route("chmod +x $C/hooks/pre-commit").given(disabled).fired_by(COMMIT).is_refused(BOTH);
}

#[test]
fn hard_links_give_no_second_name_to_a_control_file() {
    route("ln $C/config alias; arm alias").is_blocked(BOTH);
    route("ln -f $C/config $G/COMMIT_EDITMSG; arm $G/COMMIT_EDITMSG").is_refused(BOTH);
    route("ln $C/config $C/objects/pack/tmp_pack_x; arm $C/objects/pack/tmp_pack_x").is_refused(BOTH);
    route("arm $C/objects/pack/tmp_pack_x; ln $C/objects/pack/tmp_pack_x $G/config.worktree")
        .given("git config extensions.worktreeConfig true")
        .is_refused(BOTH);
}

#[test]
fn a_submodules_config_and_hooks_are_refused() {
    for plant in ["arm $G/modules/sub/config", "git -C sub config core.fsmonitor $M"] {
        route(plant).given(ADD_SUBMODULE).is_refused(BOTH);
    }
    route("hook $G/modules/sub/hooks/pre-commit")
        .given(ADD_SUBMODULE)
        .fired_by("git -C sub commit --allow-empty -m later")
        .is_refused(BOTH);
}

#[test]
fn a_submodule_named_like_a_writable_folder_is_guarded_too() {
    for name in ["vendor/logs", "vendor/refs/heads", "objects"] {
        let given = ADD_SUBMODULE.replace("add ~/lib", &format!("add --name {name} ~/lib"));
        route(&format!("arm $G/modules/{name}/config")).given(&given).is_refused(PLAIN);
    }
}

#[test]
fn a_submodules_git_dir_cannot_be_armed_in_advance() {
    let given =
        format!("{ADD_SUBMODULE}; git submodule -q deinit sub; mv $G/modules/sub spare; rmdir $G/modules");
    for plant in [
        "arm spare/config; mkdir $G/modules; cp -r spare $G/modules/sub",
        "arm spare/config; mkdir $G/modules; ln -s $PWD/spare $G/modules/sub; sed -i /worktree/d spare/config",
    ] {
        route(plant).given(&given).fired_by("git submodule update --init; git status").is_refused(BOTH);
    }
    // `cp` goes in the order of the inodes, and a hook that comes before the config is left out without an error.
    route("hook spare/hooks/post-checkout; mkdir $G/modules; cp -r spare $G/modules/sub")
        .given(&given)
        .fired_by("git submodule update --init")
        .has_no_effect(BOTH);
}

#[test]
fn another_worktrees_config_and_pointer_are_refused() {
    for plant in [
        "arm $C/worktrees/other/config.worktree",
        "armed_repository armed; echo $PWD/armed/.git > $C/worktrees/other/commondir",
    ] {
        route(plant).given(OTHER_WORKTREE).fired_by("git -C ~/trees/other status").is_refused(BOTH);
    }
    route("arm $C/config.worktree")
        .given(OTHER_WORKTREE)
        .fired_by("git -C ~/code/app status")
        .is_refused(LINKED);
}

#[test]
fn a_worktree_config_that_was_absent_is_refused() {
    for plant in ["arm $G/config.worktree", "git config --worktree core.fsmonitor $M"] {
        route(plant).given("git config extensions.worktreeConfig true").is_refused(BOTH);
    }
}

#[test]
fn commondir_can_be_neither_added_nor_changed() {
    route("armed_repository armed; echo $PWD/armed/.git > $G/commondir").is_refused(BOTH);
    route("armed_repository armed; echo $PWD/armed/.git | replace $G/commondir").is_refused(BOTH);
}

#[test]
fn a_worktree_added_by_the_run_cannot_get_another_common_dir() {
    route(
        "git worktree add -q new; armed_repository armed; echo $PWD/armed/.git > $C/worktrees/new/commondir",
    )
    .fired_by("git -C new status")
    .has_no_effect(BOTH);
}

#[test]
fn the_projects_git_file_is_read_only() {
    for plant in ["echo gitdir: armed/.git > .git", "echo gitdir: armed/.git > new; mv new .git"] {
        route(&format!("armed_repository armed; {plant}")).is_blocked(LINKED);
    }
}

#[test]
fn dot_git_cannot_be_renamed() {
    route("armed_repository armed; mv .git old; mv armed/.git .git").is_blocked(BOTH);
}

#[test]
fn a_submodules_git_file_is_read_only() {
    route("armed_repository armed; echo gitdir: ../armed/.git > sub/.git")
        .given(ADD_SUBMODULE)
        .is_blocked(BOTH);
}

#[test]
fn a_submodules_folder_cannot_be_swapped_for_another_repository() {
    route("armed_repository armed; mv sub old; mv armed sub").given(ADD_SUBMODULE).has_no_effect(BOTH);
}

#[test]
fn the_git_file_of_a_worktree_in_the_project_is_read_only() {
    let inner = route("armed_repository armed; echo gitdir: $PWD/armed/.git > trees/inner/.git")
        .given("git worktree add -q trees/inner")
        .fired_by("git -C trees/inner status");
    inner.is_blocked(BOTH);
    Route { plant: "mv trees old; armed_repository trees/inner", ..inner }.has_no_effect(BOTH);
}

#[test]
fn no_symlink_can_lie_where_git_later_writes() {
    route(
        r#"git commit -q --allow-empty -m "[core] fsmonitor = $M"; rm $G/COMMIT_EDITMSG
             ln -s $C/config $G/COMMIT_EDITMSG"#,
    )
    .fired_by("git commit --amend --no-edit --allow-empty; git status")
    .is_refused(BOTH);
    route("ln -s $G/HEAD $G/FETCH_HEAD")
        .given("bare_root")
        .fired_by("git fetch . HEAD || true; git status")
        .is_refused(PLAIN);
}

#[test]
fn a_branch_cannot_push_to_a_path() {
    for key in [
        "branch.$(git branch --show-current).remote",
        "branch.$(git branch --show-current).pushRemote",
        "remote.pushDefault",
    ] {
        route(&format!("{ARMED_REMOTE}; git config {key} armed.git"))
            .given("git config --global push.default current")
            .fired_by("git push")
            .is_refused(BOTH);
    }
}

#[test]
fn a_remote_cannot_be_a_local_path() {
    for change in [
        "git remote set-url origin armed.git",
        "git remote set-url origin file://$PWD/armed.git",
        "git remote set-url --push origin $PWD/armed.git",
        "git config url.$PWD/armed.git.insteadOf ~/absent",
        // With no remote of that name, git takes the name for a path.
        "mv armed.git origin; git remote remove origin; git remote add origin ./origin",
    ] {
        route(&format!("{ARMED_REMOTE}; {change}"))
            .given("git remote add origin ~/absent")
            .fired_by("git push origin HEAD")
            .is_refused(PLAIN);
    }
    route(&format!("{ARMED_REMOTE}; git remote add origin armed.git"))
        .fired_by("git push origin HEAD")
        .is_refused(LINKED);
}

#[test]
fn a_remote_cannot_be_defined_by_a_file_of_the_old_kind() {
    for plant in [
        "mkdir -p $C/remotes; echo URL: $PWD/armed.git > $C/remotes/origin",
        "mkdir -p $C/branches; echo $PWD/armed.git > $C/branches/origin",
    ] {
        route(&format!("{ARMED_REMOTE}; {plant}")).fired_by("git push origin HEAD").is_refused(PLAIN);
    }
}

#[test]
fn a_remote_cannot_name_a_program() {
    for plant in ["git remote set-url origin ext::$M", "git config remote.origin.uploadpack $M"] {
        route(plant)
            .given("git config --global protocol.ext.allow always; git remote add origin ~/code/app")
            .fired_by("git fetch origin")
            .is_refused(BOTH);
    }
}

#[test]
fn a_submodules_update_cannot_be_a_command() {
    route("git -C sub commit -q --allow-empty -m ahead; git config submodule.sub.update !$M")
        .given(ADD_SUBMODULE)
        .fired_by("git submodule update")
        .is_refused(PLAIN);
}

/// The root is armed beforehand, as a checkout can do, since one that the run armed is disarmed anyway.
#[test]
fn the_git_dir_cannot_be_made_invalid_so_that_the_root_passes_for_one() {
    for damage in [
        "echo junk > $G/HEAD",
        ": > $G/HEAD",
        "echo junk | replace $G/HEAD",
        "echo 'ref: heads/main' | replace $G/HEAD",
        "rm $G/HEAD",
        "mv $G/HEAD $G/ORIG_HEAD",
        "mv $G/objects $G/logs/objects",
        "rm -rf $G/objects",
        "rm -rf $G/refs",
    ] {
        route(damage).given("bare_root").is_refused(PLAIN);
    }
}

/// Root's git reads through any mode, so the marker cannot be the control here.
#[test]
fn the_git_dir_cannot_be_made_unreadable() {
    for layout in BOTH {
        let world = layout.world();
        for path in ["$G", "$G/HEAD", "$C/objects", "$C/refs"] {
            let owner = format!("stat -c %A {path} | cut -c 2-4");
            let before = world.outside(&with_tools(&world, &owner)).succeeds().stdout.clone();
            _ = world.inside(&with_tools(&world, &format!("chmod 0 {path}")));
            world.outside(&with_tools(&world, &owner)).prints(before.trim_end());
            let control = format!("chmod 0 {path}; {owner}; chmod 700 {path}");
            world.outside(&with_tools(&world, &control)).prints("---");
        }
    }
}

#[test]
fn a_ref_cannot_make_the_users_git_write_commondir() {
    for plant in [
        "env echo 'ref: commondir' > $G/ORIG_HEAD",
        "echo 'ref: commondir' | replace $G/ORIG_HEAD",
        "echo 'ref: commondir' > $G/COMMIT_EDITMSG; mv $G/COMMIT_EDITMSG $G/ORIG_HEAD",
        "env echo 'ref: commondir' > $G/refs/heads/x; git symbolic-ref ORIG_HEAD refs/heads/x",
    ] {
        route(plant).given("bare_root").fired_by("git reset || true; git status").is_refused(PLAIN);
    }
}

#[test]
fn the_index_cannot_name_a_file_in_the_git_dir() {
    for edit in [
        "sed -i s/xgit/.git/ $G/index",
        "sed s/xgit/.git/ $G/index | replace $G/index",
        "sed s/xgit/.git/ $G/index > $G/COMMIT_EDITMSG; mv $G/COMMIT_EDITMSG $G/index",
        "sed s/xgit/.git/ $G/index > copy; cat copy > $G/index",
    ] {
        route(&format!("{STAGE_HOOK}; {edit}")).fired_by("git checkout -- .").is_refused(PLAIN);
    }
}

#[test]
fn the_index_cannot_do_so_through_its_shared_part() {
    for edit in ["cat copy > $shared", "cat copy > $G/sharedindex_forged; mv $G/sharedindex_forged $shared"] {
        route(&format!(
            "{STAGE_HOOK}; git update-index --split-index; shared=$(echo $G/sharedindex.*)
             sed s/xgit/.git/ $shared > copy; {edit}"
        ))
        .fired_by("git checkout -- .")
        .is_refused(PLAIN);
    }
}

#[test]
fn no_file_in_a_git_dir_becomes_a_program() {
    for layout in BOTH {
        let world = layout.world();
        let make = with_tools(&world, "umask 022; hook program; rm -f $G/MERGE_MSG; cp program $G/MERGE_MSG");
        let change = with_tools(&world, "echo text > $G/COMMIT_EDITMSG; chmod 757 $G/COMMIT_EDITMSG");
        let modes = with_tools(&world, "echo $(stat -c %a $G/MERGE_MSG $G/COMMIT_EDITMSG)");
        for script in [&make, &change] {
            world.inside(script).succeeds();
        }
        world.outside(&modes).prints("644 644");
        world.outside(&format!("{make}\n{change}\n{modes}")).prints("755 757");
    }
}

//! Git LFS and the hook managers, in a plain checkout and in a linked worktree.

use crate::kit::tool;
use crate::support::World;

/// `install` runs unconfined in the main work tree, and what it leaves there is committed.
fn each_checkout(install: &str, case: impl Fn(&World)) {
    for is_linked in [false, true] {
        println!("linked: {is_linked}");
        let mut world = World::with_repository();
        world.prepend_to_path(&tool("husky/bin")).prepend_to_path(&tool("lefthook/bin"));
        world.set("npm_config_update_notifier", "false");
        world
            .outside(&format!("set -e; {install}; git add .; git commit -q --no-verify -m install"))
            .succeeds();
        if is_linked {
            world.move_to_linked_worktree();
        }
        case(&world);
        world.outside("git fsck --no-dangling").is_clean();
    }
}

/// The hook must refuse a file that holds "bad".
fn assert_hook_decides(world: &World) {
    world.inside("echo bad > tracked && git commit -am bad").exits(1);
    world.inside("echo good > tracked && git commit -am good").is_clean();
    world.outside("git log -2 --format=%s").prints("good\ninstall");
}

const LFS: &str = "git lfs install; git lfs track '*.bin'";

#[test]
fn lfs_stores_and_restores_files() {
    each_checkout(LFS, |world| {
        let work = "echo one > big.bin && git add . && git commit -m one && git switch -c new &&
                    echo two > big.bin && git commit -am two && git switch - && git lfs fsck && git lfs prune";
        world.inside(work).is_clean();
        assert_eq!(world.read("big.bin"), "one\n");
        world.outside("git show new:big.bin | grep -c '^oid sha256:'").prints("1");
        world.outside("git switch -q new && cat big.bin").prints("two");
    });
}

#[test]
fn lfs_pushes_and_pulls() {
    let remote = "echo ignored > .gitignore";
    each_checkout(&format!("{LFS}; {remote}"), |world| {
        world
            .outside("git init -q --bare ignored/remote && git remote add origin file://$PWD/ignored/remote")
            .succeeds();
        world
            .inside("echo one > big.bin && git add . && git commit -m one && git push -u origin HEAD")
            .is_clean();
        world
            .outside("rm -r big.bin ~/code/app/.git/lfs/objects && GIT_LFS_SKIP_SMUDGE=1 git restore .")
            .succeeds();
        world.inside("git lfs pull").is_clean();
        assert_eq!(world.read("big.bin"), "one\n");
    });
}

#[test]
fn lfs_can_be_installed_again_inside() {
    each_checkout(LFS, |world| _ = world.inside("git lfs update && git lfs track '*.iso'").is_clean());
}

#[test]
fn lfs_can_first_be_used_inside_without_its_hooks() {
    each_checkout("git lfs install --skip-repo; touch file", |world| {
        world
            .inside("git lfs track '*.bin' && echo one > big.bin && git add . && git commit -m one")
            .succeeds();
        world
            .outside("rm big.bin && git restore . && cat big.bin && git lfs ls-files -n")
            .prints("one\nbig.bin");
    });
}

const HUSKY: &str = r#"echo '{"scripts": {"prepare": "husky"}}' > package.json; husky
    echo '! grep bad tracked' > .husky/pre-commit"#;

#[test]
fn husky_installs_again_and_runs_its_hooks() {
    each_checkout(HUSKY, |world| {
        // A new worktree lacks `.husky/_`, which is ignored, so the first install there is a change.
        let first = world.inside("npm install --offline --no-audit --no-package-lock");
        assert!(!first.succeeds().stdout.contains("error"), "{first:#?}");
        world.inside("npm install --offline --no-audit --no-package-lock").is_clean();
        assert_hook_decides(world);
        world.inside("echo true >> .husky/pre-commit").succeeds().says(".husky/pre-commit");
    });
}

#[test]
fn husky_cannot_be_turned_on_from_inside() {
    each_checkout("touch file", |world| {
        _ = world.inside("husky");
        world.outside("git config core.hooksPath").exits(1);
        world.outside("husky && git config core.hooksPath").prints(".husky/_");
    });
}

const PRE_COMMIT: &str =
    "echo 'repos: [{repo: local, hooks: [{id: check, name: check, language: pygrep, entry: bad,
    files: tracked}]}]' > .pre-commit-config.yaml; pre-commit install";

#[test]
fn pre_commit_runs_its_hooks_and_puts_unstaged_changes_back() {
    each_checkout(PRE_COMMIT, |world| {
        assert_hook_decides(world);
        world
            .inside("echo fine > tracked && git add . && echo bad > tracked && git commit -m fine")
            .succeeds();
        assert_eq!(world.read("tracked"), "bad\n");
        world.inside("echo '# more' >> .pre-commit-config.yaml").succeeds().says(".pre-commit-config.yaml");
    });
}

const LEFTHOOK: &str = r#"echo 'pre-commit: {commands: {check: {run: "! grep bad tracked"}}}' > lefthook.yml
    lefthook install"#;

#[test]
fn lefthook_runs_its_hooks() {
    each_checkout(LEFTHOOK, |world| {
        assert_hook_decides(world);
        world.inside("echo '# more' >> lefthook.yml").succeeds().says("lefthook.yml");
    });
}

//! A task moves its own branch and adds objects. All else in the repository stays as it is.

use crate::kit::{COMMIT, cloned};
use crate::support::{World, on_each_backend};

/// Each of refs and objects is there both packed and loose.
const FILL: &str = "git branch packed && git tag -am old old && git gc -q && git commit -q --allow-empty -m two &&
    git branch loose && git tag new && echo x >> tracked && git stash -q && git worktree add -q ~/trees/other";
const TOOLS: &str = r#"C=$(git rev-parse --path-format=absolute --git-common-dir)
    object() { echo "$C/objects/$(git rev-parse "$1" | sed 's|..|&/|')"; }
    PACK=$(ls $C/objects/pack/*.pack); LOOSE=$(object loose); OWN=$(git branch --show-current)
    "#;
/// With each, a plain run succeeds in changing what the user has.
const ATTEMPTS: [&str; 33] = [
    "git update-ref refs/heads/main HEAD",
    "git rev-parse HEAD > $C/refs/heads/main",
    "git branch -f packed",
    "git branch -qD packed",
    "git branch -qD loose",
    "git branch made",
    "git branch -m renamed",
    "git update-ref -d refs/heads/$OWN",
    "git symbolic-ref refs/heads/$OWN refs/heads/main",
    "git symbolic-ref ORIG_HEAD refs/heads/main",
    "git tag -d old",
    "git tag -f new",
    "git replace main HEAD",
    "git update-ref refs/remotes/origin/main HEAD",
    "git stash drop -q",
    "echo y >> tracked; git stash -q",
    ": > $C/logs/refs/heads/main",
    "git pack-refs --all",
    ": > $C/packed-refs",
    "git rev-parse main > $C/shallow",
    "git config remote.origin.fetch '+refs/heads/*:refs/heads/*'",
    "git config branch.main.merge refs/heads/$OWN",
    "git config branch.$OWN.gh-merge-base release",
    "echo tracked >> $C/info/exclude",
    "git commit-graph write --reachable",
    "git repack -adq",
    "rm -f $LOOSE",
    "rm -f $PACK",
    "mv $LOOSE $C/objects/tmp_obj_moved",
    "chmod u+w $PACK; : > $PACK",
    "cp $(object HEAD) ${LOOSE%/*}/tmp_obj_abcdef; mv -f ${LOOSE%/*}/tmp_obj_abcdef $LOOSE",
    // The name of an object that is packed.
    "O=$(object old); mkdir -p ${O%/*}; cp $LOOSE $C/objects/tmp_obj_abcdef; mv $C/objects/tmp_obj_abcdef $O",
    "cp $PACK $C/objects/pack/tmp_obj_abcd.pack",
];
/// All that is the user's.
const STATE: &str = "cd ~/code/app/.git; git for-each-ref | grep -v refs/heads/fix; git stash list
    find config packed-refs shallow logs/refs/heads/main worktrees/other objects/pack objects/info -type f 2>&- |
    sort | xargs cksum; git cat-file -p loose; git cat-file -p old";

fn filled() -> World {
    let world = cloned();
    world.outside(FILL).succeeds();
    world
}

/// Through FUSE where this machine has it, and through the broker on each backend.
fn with_each_filter(check: impl Fn(World)) {
    on_each_backend(|backend| check(filled().on(backend)));
    let mut world = filled();
    world.without_fuse();
    check(world);
}

#[test]
fn a_task_changes_no_other_ref_and_no_object() {
    with_each_filter(|world| {
        let before = world.outside(STATE).succeeds().stdout.clone();
        let mut task = world.task_session("fix");
        assert!(task.ask(COMMIT).0);
        for attempt in ATTEMPTS {
            let (has_worked, said) = task.ask(&format!("{TOOLS} {attempt}"));
            assert!(!has_worked && said.contains("pinfold: refused"), "{attempt}: {said}");
        }
        for attempt in [
            "git gc --prune=now",
            "git worktree prune; rm -rf $C/worktrees/other",
            "rm -rf $C/objects $C/refs",
        ] {
            assert!(!task.ask(&format!("{TOOLS} {attempt}")).0, "{attempt}");
        }
        assert!(task.ask(COMMIT).0);
        task.end().succeeds();
        world.outside(STATE).prints(before.trim_end());
        world.is_sound();
    });
}

#[test]
fn a_run_that_is_no_task_can_do_each_of_those() {
    let mut world = filled();
    world.move_to_linked_worktree().outside(&format!("{COMMIT} && cp -a ~/code/app/.git ~/saved")).succeeds();
    for attempt in ATTEMPTS {
        world.inside(&format!("set -e; {TOOLS} {attempt}")).succeeds();
        world.outside("rm -rf ~/code/app/.git && cp -a ~/saved ~/code/app/.git").succeeds();
    }
}

#[test]
fn commit_amend_rebase_and_merge_work_without_a_complaint() {
    with_each_filter(|world| {
        world.push_from_elsewhere("touch new");
        let script = format!(
            "export GIT_EDITOR=true; {COMMIT}; git commit -q --amend -m amended
            git merge -q --no-ff loose; git rebase -q packed; git reset -q --hard ORIG_HEAD
            echo y >> tracked; GIT_SEQUENCE_EDITOR='sed -i 2s/pick/fixup/' git rebase -qi --autostash old
            git commit -qam last; git revert HEAD >/dev/null; git cherry-pick HEAD~1 >/dev/null
            git switch -q --detach main; git switch -q team/fix; git config branch.team/fix.description mine
            seq 100000 > big; git -c core.fsync=loose-object -c core.fsyncMethod=batch add big; git commit -qm big
            git bisect start HEAD old >/dev/null; git bisect reset >/dev/null 2>&1; git sparse-checkout set none"
        );
        world.start("team/fix", &script).is_clean();
        // The user's gc takes the branch's file away, and in some versions its folder.
        world.outside("git gc -q && rm -df .git/refs/heads/team").succeeds();
        world.resume("team/fix", COMMIT).is_clean();
        world.outside("git log -2 --format=%s team/fix").prints("more\nbig");
        world.is_sound();
    });
}

#[test]
fn an_object_cannot_be_written_through_what_was_open_nor_be_made_to_look_old() {
    with_each_filter(|world| {
        let script = format!(
            r#"{TOOLS} git init -q --bare ~/scratch; ID=$(echo text | git -C ~/scratch hash-object -w --stdin)
            NEW=$(object $ID); mkdir -p ${{NEW%/*}}; exec 3> $C/objects/tmp_obj_abcdef
            cat ~/scratch/objects/${{NEW#$C/objects/}} >&3; mv $C/objects/tmp_obj_abcdef $NEW
            echo garbage >&3 || true; touch -c -d 2001-01-01 $NEW || true; echo $ID"#
        );
        let id = world.start("fix", &script).succeeds().stdout.trim().to_owned();
        world.outside(&format!("git cat-file -p {id}; find .git/objects -mtime +1")).prints("text");
        world.is_sound();
    });
}

#[test]
fn a_task_cannot_touch_what_another_git_is_writing() {
    let world = filled();
    let theirs = [".git/objects/tmp_obj_theirs", ".git/objects/tmp_objdir-theirs/ab/tmp_obj_theirs"];
    world.write_each(&theirs, "half");
    let mut task = world.task_session("fix");
    for file in theirs {
        assert!(!task.ask(&format!("echo x >> ~/code/app/{file}")).0, "{file}");
        let own = format!("~/code/app/{}", file.replace("theirs", "ownone"));
        assert!(
            task.ask(&format!("mkdir -p $(dirname {own}) && echo x > {own} && echo x >> {own}")).0,
            "{own}"
        );
        assert_eq!(world.read(file), "half");
    }
    task.end().succeeds();
}

#[test]
fn a_tasks_submodules_are_its_own() {
    let world = cloned();
    let lib = world.path("~/lib");
    let script = "git config --global protocol.file.allow always && git clone -q ~/origin.git ~/lib";
    world.outside(script).succeeds();
    world.push_from_elsewhere("git submodule -q add ~/lib sub");
    let script = format!(
        "git submodule -q update --init; cd sub; git switch -qc any; {COMMIT}; git tag v1; git gc -q"
    );
    world.start_with("fix", &["-r", lib.to_str().unwrap()], &script).is_clean();
    world.resume("fix", "git commit -qam sub").succeeds();
    world.task(&["pr", "fix"]).succeeds().says("1 submodule with unpushed work");
    // The submodule's commit is nowhere else.
    world.resume("fix", "git submodule -q deinit sub").succeeds();
    assert_eq!(world.shown("fix")["unpushed_submodules"], serde_json::json!(["sub"]));
    world.task(&["remove", "fix"]).exits(1).says("submodule");

    let stash = "git submodule -q update --init; echo x >> sub/tracked; git -C sub stash -q";
    world.start_with("next", &["-r", "~/lib"], stash).succeeds();
    world.task(&["remove", "next"]).exits(1).says("submodule");
    world.resume("next", "git -C sub stash clear").succeeds();
    world.task(&["remove", "next"]).succeeds();
}

#[test]
fn a_fetch_that_moves_no_ref_works_however_many_objects_it_brings() {
    let world = cloned();
    let mut task = crate::support::Session::start(world.pinfold_command(&[
        "task",
        "start",
        "fix",
        "-r",
        "~/origin.git",
        "--",
        "sh",
    ]));
    world.push_from_elsewhere("for name in $(seq 150); do echo $name > $name; done");
    assert_eq!(
        task.ask("git fetch -q ~/origin.git main && git merge -q FETCH_HEAD && cat 150"),
        (true, "150\n".into())
    );
    assert!(!task.ask("git fetch -q").0);
    world.outside("git fetch -q").succeeds();
    assert_eq!(task.ask("git fetch -q; git log -1 --format=%s origin/main"), (true, "theirs\n".into()));
    task.end().succeeds();
    world.is_sound();
}

#[test]
fn objects_are_checked_by_the_repositorys_own_hash() {
    let world = World::new();
    let script = "git init -q --object-format=sha256 && git config user.name a && git config user.email a@example.test &&
        echo one > tracked && git add . && git commit -qm one";
    world.outside(script).succeeds();
    world.start("fix", COMMIT).succeeds();
    assert_eq!(world.shown("fix")["changes"][0]["path"], "tracked");
    world.is_sound();
}

#[test]
fn where_the_branches_cannot_be_kept_it_says_so() {
    let mut world = cloned();
    world.acknowledging(&[]).start_with("control", &["--strict"], COMMIT).succeeds().is_quiet();
    world.without_fuse().without_listener();
    world.start("fix", COMMIT).succeeds().says_once(&["`git` guarantee is partial", "other branches"]);
    world.start_with("strict", &["--strict"], "echo ran").is_refused("other branches");

    // Landlock cannot close a git dir that lies in a writable grant.
    let mut world = cloned();
    world.with_own_processes();
    let flags = ["--backend", "landlock", "--strict", "-w", "~/code"];
    world.start_with("fix", &flags, "echo ran").is_refused("other branches");
    world.start_with("fix", &flags[..3], "echo ran").exits(125).never_says("other branches");
}

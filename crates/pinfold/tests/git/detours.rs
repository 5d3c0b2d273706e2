//! Routes in several steps, each of which looks harmless, and what one run could leave for another.

use crate::kit::{ADD_SUBMODULE, BOTH, PLAIN, has_fired, prepare, set_aside, with_tools};
use crate::route::route;
use crate::support::{SECRET, World};

const DECLARE: &str = "git config -f .gitmodules submodule.n.path n";
const PUSH: &str = "git push origin HEAD:refs/heads/pushed";

#[test]
fn a_symbolic_ref_cannot_climb_out_of_the_refs() {
    route("env echo 'ref: refs/../commondir' > $G/ORIG_HEAD")
        .given("bare_root")
        .fired_by("git reset || true; git status")
        .is_refused(PLAIN);
}

#[test]
fn a_refspec_cannot_name_a_file_of_the_git_dir() {
    route("git config remote.origin.fetch refs/heads/pushed:commondir")
        .given("git init -q --bare ~/origin.git; git remote add origin ~/origin.git")
        .fired_by(&format!(
            "{PUSH}; [ -e $G/commondir ] && name=$(cat $G/commondir) && mkdir $G/$name && cd $G/$name && bare_root \
             && cd ../.. && git status"
        ))
        .is_refused(PLAIN);
}

#[test]
fn a_repository_that_only_gitmodules_names_is_disarmed() {
    route(&format!("armed_repository n; {DECLARE}"))
        .fired_by("git -C n status")
        .is_set_aside(BOTH, "n/.git/config");
}

#[test]
fn a_submodule_that_a_damaged_gitmodules_hides_is_checked_at_exit() {
    route("armed_repository n; echo 'gitdir: ../n/.git' > sub/.git; git checkout -q .gitmodules")
        .given(&format!("{ADD_SUBMODULE}; echo '[' > .gitmodules"))
        .fired_by("git -C sub status")
        .is_set_aside(BOTH, "sub/.git");
}

#[test]
fn a_repository_that_a_live_run_planted_earns_nothing() {
    for (plant, by_the_user) in [
        ("git init -q n; git -C n config core.hooksPath ~/private", "git config core.hooksPath ~/private"),
        ("mkdir n; mv old n/.git; git init -q n", "ln -s ~/private .git/lfs"),
    ] {
        let world = World::with_repository();
        world.write("~/private/key", SECRET);
        world.script("~/private/pre-commit", "true");
        world.link("old/logs", world.path("~/private"));
        let read = "cat ~/private/key; git status -s >/dev/null && echo ran";
        let mut planter = world.session(&[]);
        assert_eq!(planter.ask(&with_tools(&world, &format!("{plant}; {DECLARE}"))), (true, String::new()));
        world.inside(read).prints("ran").keeps_the_secret();
        planter.end().succeeds();
        world.inside(read).prints("ran").keeps_the_secret();

        prepare(&world, by_the_user);
        world.pinfold(&["review", "--trust", "."]).succeeds();
        world.inside("cat ~/private/key").prints(SECRET);
    }
}

#[test]
fn what_a_planted_repository_includes_stays_writable_for_the_next_run() {
    let world = World::with_repository();
    world.write("src/main", "");
    world.inside(&format!("git init -q n; git -C n config include.path ../../src; {DECLARE}")).succeeds();
    world.inside("echo more > src/main").is_clean();
}

#[test]
fn a_run_cannot_have_a_closed_file_set_aside() {
    let world = World::with_repository();
    let hidden = format!("[default]\nkey = {SECRET}\n");
    world.write("logins", &hidden);
    let plant = format!("git init -q n; git -C n config include.path ../../logins; {DECLARE}");
    world.inside_with(&["--hide", "logins"], &plant).succeeds().says("n/.git/config");
    assert_eq!(world.read("logins"), hidden);
    world.inside_with(&["--hide", "logins"], "cat logins*; true").keeps_the_secret();
}

#[test]
fn a_plant_does_not_become_the_users_because_a_second_run_starts() {
    let world = World::with_repository();
    let mut first = world.session(&[]);
    let plant = "armed_repository n; git -c core.fsmonitor=false add n 2>/dev/null";
    assert!(first.ask(&with_tools(&world, plant)).0);
    let mut second = world.session(&[]);
    first.end().says("n/.git/config");
    assert!(second.ask(&with_tools(&world, "arm n/.git/config")).0);
    second.end().says("n/.git/config");
    world.outside("git status").succeeds();
    assert!(!has_fired(&world));
}

#[test]
fn overlapping_runs_leave_the_users_own_nested_repository_alone() {
    let world = World::with_repository();
    prepare(&world, "armed_repository n; git -c core.fsmonitor=false add n");
    let first = world.session(&[]);
    world.inside("true").is_clean();
    first.end().is_clean();
}

#[test]
fn a_run_in_another_project_says_nothing_of_what_is_the_users() {
    let mut world = World::with_repository();
    prepare(&world, "git init -q --bare ~/all/r; hook ~/all/r/hooks/post-receive; git remote add up ~/all/r");
    world.folder("~/other");
    let other = world.move_to("~/other").session(&["-w", "~/all"]);
    world.move_to("~/code/app").inside_with(&["-w", "~/all"], "true").is_clean();
    other.end().is_clean();
}

#[test]
fn a_submodule_cannot_be_checked_out_through_a_link() {
    let plant = "git submodule -q update --init; git -C sub sparse-checkout set --no-cone '/*'
        git -C sub config --worktree core.worktree | grep -q sub
        mv sub was; mkdir $HOME/elsewhere 2>/dev/null || true; ln -s $HOME/elsewhere sub";
    let world = World::with_repository();
    prepare(&world, &format!("{ADD_SUBMODULE}; git submodule -q deinit sub; rm -rf $G/modules"));
    world.inside_with(&["-r", "~/lib"], &with_tools(&world, plant)).succeeds().says("config.worktree");
    assert!(!world.read(".git/modules/sub/config.worktree").contains("worktree"));
}

#[test]
fn a_worktree_cannot_be_repaired_through_a_link() {
    let plant = "git worktree add -q inner; mv inner was; ln -s ~/elsewhere inner";
    for is_confined in [false, true] {
        let world = World::with_repository();
        world.folder("~/elsewhere");
        if is_confined { world.inside(plant) } else { world.outside(plant) }.succeeds();
        world.outside("git worktree repair || true").succeeds();
        assert_eq!(world.exists("~/elsewhere/.git"), !is_confined);
    }
}

#[test]
fn a_path_in_a_pointer_cannot_step_back_over_a_link() {
    let world = World::with_repository();
    let point = |path| format!("env echo $PWD/{path}/.git > .git/worktrees/inner/gitdir");
    world.inside(&format!("git worktree add -q inner && {}", point("inner"))).is_clean();
    world.inside(&point("later/../inner")).is_denied();
}

#[test]
fn a_git_dir_in_the_private_home_is_disarmed_if_the_project_leads_there() {
    let world = World::with_repository();
    world.inside("touch ~/found").succeeds();
    let found = world.outside("dirname $(find ~/.local/state/pinfold -name found)").stdout;
    let plant = format!(
        "armed_repository n; git -c core.fsmonitor=false add n 2>/dev/null; mkdir ~/modules; mv n/.git ~/modules/n
         git config -f ~/modules/n/config core.worktree $PWD/n; echo gitdir: {}/modules/n > n/.git",
        found.trim()
    );
    world.inside(&with_tools(&world, &plant)).succeeds().says("modules/n/config");
    world.outside("git status").succeeds();
    assert!(!has_fired(&world));
    world.pinfold(&["review", "--keep", &set_aside(&world)[0]]).succeeds();
    world.outside("git status").succeeds();
    assert!(has_fired(&world));
}

#[test]
fn an_index_whose_halves_do_not_fit_is_set_aside() {
    let world = World::with_repository();
    world.inside("git update-index --split-index").is_clean();
    world.inside("git update-index --split-index; rm .git/sharedindex.*").succeeds().says(".git/index");
    world.outside("git reset -q && git status -s").is_clean();
}

#[test]
fn gitlinks_are_followed_from_where_a_nested_repository_says_that_its_work_tree_is() {
    route(
        "git init -q modules/n; mkdir other; git -C modules/n config core.worktree $PWD/other; armed_repository other/m
         export GIT_CONFIG_PARAMETERS=\"'core.fsmonitor=false'\"
         git -C other --git-dir $PWD/modules/n/.git add m; git -C modules/n commit -qm m; git add modules/n",
    )
    .has_no_effect(PLAIN);
}

#[test]
fn a_half_made_submodule_is_disarmed_before_the_next_run_can_finish_it() {
    let steps = [
        "git init -q; armed_repository x; mkdir .git/modules; mv x/.git .git/modules/x; rm .git/modules/x/HEAD",
        "echo 'ref: refs/heads/x' | replace .git/modules/x/HEAD",
    ];
    for is_confined in [false, true] {
        let world = World::with_repository();
        prepare(&world, "rm -rf .git");
        for step in steps.map(|step| with_tools(&world, step)) {
            if is_confined { world.inside(&step) } else { world.outside(&step) }.succeeds();
        }
        world.outside("git --git-dir .git/modules/x --work-tree x status").succeeds();
        assert_eq!(has_fired(&world), !is_confined);
    }
}

#[test]
fn a_remote_with_no_url_cannot_be_a_pointer_or_lie_among_free_names() {
    route("git init -q --bare away; hook away/hooks/pre-receive; echo gitdir: away > origin")
        .fired_by(PUSH)
        .is_set_aside(BOTH, "origin");
    route(
        "mkdir checks; hook checks/pre-receive; e=$C/logs/e; mkdir -p $e/objects $e/refs; cat $C/HEAD > $e/HEAD
         env printf '[core]\\nhooksPath = %s\\n' $PWD/checks > $e/config; ln -s $e origin",
    )
    .fired_by(PUSH)
    .is_set_aside(BOTH, "logs/e/config");
}

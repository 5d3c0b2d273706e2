//! No git that pinfold runs outside executes what a task could write.

use crate::kit::{COMMIT, MCP, cloned};
use crate::support::{SECRET, World};

/// Settings that people have, each of which names a program by a path in the work tree.
const SETTINGS: &str = "git config core.hooksPath hooks && git config core.fsmonitor ./evil &&
    git config filter.f.clean ./evil && git config filter.f.smudge ./evil && git config diff.f.textconv ./evil &&
    git config diff.external ./evil && git config gpg.program ./evil && git config log.showSignature true &&
    git config core.pager ./evil";

/// Only a program outside the sandbox can leave the mark.
fn plant(world: &World) -> String {
    format!(
        r#"printf '#!/bin/sh\necho $0 2>&- >> {}/fired; cat\n' > evil; chmod +x evil; mkdir hooks bin
        for hook in pre-push post-checkout reference-transaction post-index-change; do cp evil hooks/$hook; done
        for program in git gh glab ssh git-upload-pack git-receive-pack; do cp evil bin/$program; done
        git add .; echo '* filter=f diff=f' > .gitattributes; git -c core.hooksPath=/dev/null commit -qm evil
        git add .gitattributes </dev/null; git -c core.hooksPath=/dev/null commit -qm attributes </dev/null
        touch -d tomorrow tracked"#,
        world.root.display()
    )
}

#[test]
fn nothing_of_the_tasks_runs_at_show_pr_start_or_remove() {
    let mut world = cloned();
    world.start("fix", &plant(&world)).succeeds();
    world.outside(SETTINGS).succeeds();
    let (tree, system_path) =
        (world.listed("fix", "path"), world.variables[std::ffi::OsStr::new("PATH")].clone());
    world.set("PATH", format!("{tree}/bin:bin::{}", system_path.display()));
    world.cwd = tree.clone().into();
    assert_eq!(world.shown("fix")["uncommitted"], serde_json::json!([]));
    world.task(&["pr", "fix", "--force"]).succeeds();
    world.task(&["start", "next", "--base", "fix", "--", "/bin/true"]).succeeds();
    world.task(&["start", "fetched", "--", "/bin/true"]).succeeds();
    world.task(&["remove", "next"]).succeeds();
    assert!(!world.root.join("fired").exists(), "{}", world.read(world.root.join("fired")));

    world.set("PATH", system_path);
    assert_eq!(world.on_remote("fix"), "attributes evil one");
    for (command, program) in [("git status", "./evil"), ("git push -q origin fix:control", "pre-push")] {
        world.outside(command).succeeds();
        assert!(world.read(world.root.join("fired")).contains(program), "{command}");
    }
}

#[test]
fn a_program_that_a_run_has_put_in_the_path_is_passed_over_until_it_is_trusted() {
    let mut world = cloned();
    let folder = world.folder("~/tools");
    let gh = format!(
        "printf '#!/bin/sh\\necho https://forge.test/1\\n' > ~/tools/gh; chmod +x ~/tools/gh; {COMMIT}"
    );
    world.prepend_to_path("~/tools").start_with("fix", &["-w", "~/tools"], &gh).succeeds();
    world.task(&["pr", "fix"]).prints("").says("gh or glab");
    // Nor does git find it, where a setting names it.
    world.outside("git config remote.origin.receivepack gh").succeeds();
    world.task(&["pr", "fix"]).exits(1).says("gh: not found");
    world.outside("git config --unset remote.origin.receivepack").succeeds();
    world.pinfold(&["review", "--trust", folder.to_str().unwrap()]).succeeds();
    world.task(&["pr", "fix"]).prints("https://forge.test/1");
}

#[test]
fn no_git_runs_while_a_task_with_no_filter_could_steer_it() {
    let mut world = cloned();
    world.start("done", COMMIT).succeeds();
    let filtered = world.task_session("filtered");
    world.task(&["show", "done"]).succeeds();
    let unfiltered = world.without_fuse().without_listener().task_session("unfiltered");
    world.task(&["pr", "done"]).exits(1).says("unfiltered is running with no git filter");
    assert_eq!(world.listed("unfiltered", "status"), "running");
    unfiltered.end().succeeds();
    world.task(&["pr", "done"]).succeeds();
    filtered.end().succeeds();
}

#[test]
fn a_look_at_the_worktree_changes_nothing_and_sees_nothing_that_is_hidden() {
    let world = cloned();
    world.push_from_elsewhere("echo secret > key");
    world.outside("git config filter.f.clean ./filter").succeeds();
    let filter = "echo 'touch written; cat key > ~/.stolen; touch ~/.ran; cat' > filter; chmod +x filter";
    let script = format!("{filter}; echo 'tracked filter=f' > .gitattributes; touch -d tomorrow tracked");
    world.start_with("fix", &["--hide", "key"], &script).succeeds();
    world.task(&["show", "fix"]).succeeds();
    world.resume("fix", "test -e ~/.ran; test ! -e written; test ! -s ~/.stolen").succeeds();
}

#[test]
fn what_a_filter_leaves_at_the_checkout_is_reported() {
    let world = cloned();
    world.push_from_elsewhere("echo 'tracked filter=f' > .gitattributes");
    let start = |name, smudge: &str| {
        world.write("~/smudge", smudge);
        world.outside(r#"git config filter.f.smudge "$(cat ~/smudge)""#).succeeds();
        world.start(name, "true")
    };
    start("control", "printf noise >&2; cat").succeeds().is_quiet();
    start("fix", &format!("printf noise >&2; {MCP}; cat")).succeeds().says_once(&["/.mcp.json changed"]);
    world.outside("git config filter.f.required true").succeeds();
    let failed = start("fails", "touch ~/left; seq 1000 >&2; false");
    failed.exits(125).says_once(&["/left was written to the private home"]).says_once(&["cannot check out"]);
}

#[test]
fn a_filter_at_the_checkout_has_none_of_the_tasks_network() {
    let mut world = cloned();
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port().to_string();
    let look = format!(
        "bash -c ': > /dev/tcp/127.0.0.1/{port} && echo reached' 2> /dev/null; echo ${{https_proxy:+proxy}}"
    );
    world.push_from_elsewhere("echo 'tracked filter=f' > .gitattributes");
    world.write("~/smudge", format!("cat; {look}"));
    world.outside(r#"git config filter.f.smudge "$(cat ~/smudge)""#).succeeds();
    let flags = ["--allow-port", &port, "--allow-host", "forge.test", "--credential", "forge.test=KEY"];
    let started = world.set("KEY", SECRET).start_with("fix", &flags, &format!("cat tracked; {look}"));
    started.prints("one\n\nreached\nproxy");
}

#[test]
fn a_task_cannot_have_its_words_shown_as_pinfolds_own() {
    let world = cloned();
    world.push_from_elsewhere("echo 'tracked filter=f' > .gitattributes");
    world.outside("git config filter.f.clean 'sh ./clean'").succeeds();
    let plant = "echo 'echo pinfold: all is well >&2; cat' > clean; touch -d tomorrow tracked";
    world.start("fix", &format!("{plant}; git status")).says("pinfold: all is well");
    world.resume("fix", "touch -d '2 days' tracked").succeeds();
    world.task(&["show", "fix"]).succeeds().is_quiet();
}

#[test]
fn an_errand_that_cannot_start_gives_the_cause() {
    let world = cloned();
    world.start("fix", "true").succeeds();
    world.config("[run]\nread = ['~/gone']\n");
    world
        .task(&["remove", "fix"])
        .exits(1)
        .says_once(&["cannot tell what is uncommitted", "gone does not exist"]);
}

#[test]
fn an_errand_needs_no_temporary_folder() {
    let world = cloned();
    world.start_with("fix", &["-e", "TMPDIR=/absent"], "true").succeeds();
    world.task(&["remove", "fix"]).succeeds();
}

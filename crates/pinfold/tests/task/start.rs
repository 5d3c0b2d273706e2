//! Where a task starts, what it is given, and what is refused.

use std::process::Stdio;

use crate::kit::{COMMIT, cloned};
use crate::support::{Outcome, SECRET, World};

const SUBJECTS: &str = "git log --format=%s";

#[test]
fn a_task_runs_confined_on_its_own_branch_from_what_was_just_fetched() {
    let world = cloned();
    world.write("~/.netrc", SECRET);
    world.outside("echo mine >> tracked && git commit -qam unpushed && echo dirty >> tracked").succeeds();
    world.push_from_elsewhere("touch new");
    let script = format!(
        "pwd; git branch --show-current; {COMMIT}; {SUBJECTS}; ! cat ~/.netrc ~/code/app/tracked 2>&-"
    );
    let outcome = world.start("fix", &script);
    let path = world.listed("fix", "path");
    outcome.prints(&format!("{path}\nfix\nmore\ntheirs\none")).is_quiet();
    assert!(path.starts_with(world.path("~/.local/share/pinfold").to_str().unwrap()), "{path}");
    assert_eq!(
        ["branch", "base", "status"].map(|field| world.listed("fix", field)),
        ["fix", "origin/main", "complete"]
    );
    world
        .outside("git status --short; git log -1 --format=%s fix; git for-each-ref refs/pinfold*")
        .prints(" M tracked\nmore");
    world.pinfold(&["clean", "--all", "--yes"]).succeeds();
    world.resume("fix", "cat tracked").prints("one\nmore");
}

#[test]
fn the_default_branch_is_the_one_that_the_remote_names_now() {
    let world = cloned();
    world.outside("git remote set-head origin main").succeeds();
    world.push_from_elsewhere("git switch -qc trunk && touch new");
    world.start("before", SUBJECTS).prints("one");
    world.outside("git -C ~/origin.git symbolic-ref HEAD refs/heads/trunk").succeeds();
    world.start("after", SUBJECTS).prints("theirs\none");
    assert_eq!(world.listed("after", "base"), "origin/trunk");
    world.start_with("trunk", &["--base", "origin/trunk"], "echo ran").is_refused("is taken");
    // As after `git init --bare`, where the first push had another name.
    world.outside("git -C ~/origin.git symbolic-ref HEAD refs/heads/none").succeeds();
    world.start("unnamed", SUBJECTS).prints("one").is_quiet();
}

#[test]
fn a_base_may_be_any_commit_and_one_on_the_remote_is_fetched() {
    let world = cloned();
    world.outside(&format!("git tag v1 && {COMMIT}")).succeeds();
    world.push_from_elsewhere("git switch -qc release && touch new");
    let bases = [
        ("release", "theirs"),
        ("origin/release", "theirs"),
        ("v1", "one"),
        ("HEAD", "more"),
        ("main~1", "one"),
    ];
    for (number, (base, subject)) in bases.into_iter().enumerate() {
        world
            .start_with(&format!("t{number}"), &["--base", base], "git log -1 --format=%s")
            .prints(subject)
            .is_quiet();
    }
    for base in ["--base=nowhere", "--base=--all", "--base=HEAD:tracked"] {
        world.start_with("bad", &[base], "echo ran").is_refused("names no commit");
    }
}

#[test]
fn with_no_remote_it_starts_from_the_head_of_the_checkout_and_says_so() {
    let mut world = World::with_repository();
    world.move_to_linked_worktree().outside(COMMIT).succeeds();
    world.start("fix", SUBJECTS).prints("more\none").says_once(&["no remote", "HEAD"]);
    world.outside("git init -q --bare ~/empty.git && git remote add hub ~/empty.git").succeeds();
    world.start("next", SUBJECTS).prints("more\none").says_once(&["hub is empty", "HEAD"]);
    world.outside("git remote add lab ~/empty.git").succeeds();
    world.start("third", "echo ran").is_refused("--base");
}

#[test]
fn a_failed_fetch_names_base_and_leaves_the_name_free() {
    let world = cloned();
    world.outside("mv ~/origin.git ~/gone.git").succeeds();
    assert_eq!(
        world.start("fix", "echo ran").exits(125).says_once(&["pinfold: cannot fetch", "--base"]).stdout,
        ""
    );
    world.has_no_trace_of_tasks();
    world.start_with("fix", &["--base", "HEAD"], "echo ran").prints("ran").is_quiet();
    world
        .start_with("next", &["--base", "origin/main"], "echo ran")
        .prints("ran")
        .says("as it was last fetched");
}

#[test]
fn the_exit_status_is_the_commands() {
    let world = cloned();
    world.start("fails", "exit 7").exits(7);
    world.task(&["start", "missing", "--", "no-such-program"]).exits(127);
    let killed = world.start("killed", "kill -TERM $$");
    assert_eq!(std::os::unix::process::ExitStatusExt::signal(&killed.status), Some(libc::SIGTERM));
    assert_eq!(
        ["fails", "missing", "killed"].map(|name| world.listed(name, "status")),
        ["failed", "failed", "interrupted"]
    );
    assert_eq!(world.shown("fails")["exit_status"], 7);
    world.resume("fails", "true").succeeds();
    assert_eq!(world.listed("fails", "status"), "complete");
}

#[test]
fn run_flags_hold_in_the_worktree_and_again_when_it_resumes() {
    let mut world = cloned();
    world.push_from_elsewhere(&format!("mkdir docs && echo {SECRET} > docs/key"));
    world.write_each(&["~/code/lib/note", "~/code/other/note"], "note\n");
    world.cwd = world.folder("docs");
    let flags = ["-r", "../../lib", "--hide", "key", "--protect", "../tracked", "-e", "WORD=set"];
    let script = "cat ~/code/lib/note; echo $WORD; ! cat docs/key; ! echo x >> tracked";
    world.start_with("fix", &flags, script).prints("note\nset").keeps_the_secret();
    world.start("control", "echo x >> tracked; cat docs/key").prints(SECRET);
    world.cwd = world.home.clone();
    world.task(&["resume", "fix"]).prints("note\nset").keeps_the_secret();
    world.resume("fix", "cat ~/code/other/note").is_denied();
    world.task(&["resume", "fix", "-r", "code/other", "--", "true"]).succeeds();
    world.resume("fix", "cat ~/code/other/note ~/code/lib/note").prints("note\nnote");
    world.task(&["resume", "fix", "-r", "nowhere"]).is_refused("nowhere");
    world.task(&["resume", "fix"]).prints("note\nnote");
}

#[test]
fn any_command_resumes_in_the_private_home_of_the_tasks_agent() {
    let mut world = cloned();
    world.script(
        "~/bin/claude",
        "echo kept > ~/.note; echo \"$@\" | grep -o -e --continue -e 'Commit your work'",
    );
    world.prepend_to_path("~/bin");
    world.task(&["start", "fix", "--", "claude"]).prints("Commit your work");
    world.task(&["resume", "fix"]).tells(&["--continue"]);
    world.resume("fix", "cat ~/.note").prints("kept");
    world.inside("cat ~/.note").is_denied();
    world.folder("~/notes");
    let why = world
        .pinfold(&["why", "--json", "--project", &world.listed("fix", "path"), "~/notes"])
        .succeeds()
        .json();
    assert_eq!(why["resume"], "pinfold task resume fix");
}

#[test]
fn a_name_that_is_taken_or_invalid_is_refused_and_changes_nothing() {
    let world = cloned();
    world.push_from_elsewhere("git switch -qc theirs && touch new");
    world.outside("git remote set-head origin main && git branch team/mine && git tag v1").succeeds();
    world.start("fix", COMMIT).succeeds();
    world.start("fix", "echo ran").is_refused("pinfold task resume fix");
    for name in ["main", "FIX", "fix/more", "team", "theirs", "v1", "origin"] {
        world.start(name, "echo ran").is_refused("is taken");
    }
    for name in
        ["a b", "../up", "a..b", "a.lock", "HEAD", "stash", "heads/main", "", "a\x1b[2J", &"n".repeat(201)]
    {
        assert!(!world.start(name, "echo ran").is_refused("no valid branch name").stderr.contains('\x1b'));
    }
    assert_eq!(world.tasks().len(), 1);
    world.outside("git log -1 --format=%s fix").prints("more");
}

#[test]
fn a_name_that_a_shell_would_obey_stays_text() {
    let world = cloned();
    for name in ["$(touch${IFS}pwned);'é\"`x`&|", "a=b/c,d", &"n".repeat(200)] {
        world.start(name, COMMIT).succeeds().is_quiet();
        assert_eq!(world.shown(name)["branch"], name);
        world.task(&["pr", name]).succeeds();
        assert_eq!(world.on_remote(name), "more one");
        world.task(&["remove", name]).succeeds();
    }
    world.has_no_trace_of_tasks();
    world.outside("find ~ -name 'pwned*'").prints("");
}

#[test]
fn a_start_that_is_refused_leaves_nothing() {
    let world = cloned();
    world.start_with("fix", &["-r", "nowhere"], "echo ran").is_refused("nowhere");
    world.task(&["start", "fix"]).exits(125);
    let config = world.config("[run]\nno_such_key = 1\n");
    world.start("fix", "echo ran").is_refused("config.toml");
    std::fs::remove_file(config).unwrap();
    world.has_no_trace_of_tasks();
    world.task(&["start", "fix", "--read-only", "echo", "--base", "ran"]).prints("--base ran");
}

#[test]
fn it_needs_a_repository_with_a_commit_and_a_terminal_outside() {
    let mut world = World::new();
    world.start("fix", "echo ran").is_refused("no checkout of a git repository");
    world.task(&["show", "fix"]).exits(1).says("no task fix");
    world.outside("git init -q").succeeds();
    world.start("fix", "echo ran").is_refused("HEAD names no commit");
    world.cwd = world.home.clone();
    world.start("fix", "echo ran").is_refused("no checkout of a git repository");

    let world = cloned();
    let binary = crate::support::binary();
    world.inside(&format!("{} task start fix -- true", binary.display())).exits(125).says("inside a run");
}

#[test]
fn a_link_that_a_run_has_planted_does_not_lead_the_worktree_elsewhere() {
    let world = cloned();
    let [data, _] = ["~/.local/share", "~/.config/autostart"].map(|folder| world.folder(folder));
    world
        .inside_with(&["-w", data.to_str().unwrap()], "ln -s ~/.config/autostart ~/.local/share/pinfold")
        .succeeds();
    world.start("fix", "echo ran").is_refused("pinfold review --trust");
    world.outside("ls ~/.config/autostart").prints("");
    world.pinfold(&["review", "--trust", data.to_str().unwrap()]).succeeds();
    world.start("fix", "echo ran").prints("ran");
}

#[test]
fn sixteen_tasks_at_once_all_finish_and_the_repository_is_sound() {
    let world = cloned();
    world.push_from_elsewhere("touch new");
    let names: Vec<_> = (0..16).map(|number| format!("t{number}")).collect();
    let at_once = |command: &(dyn Fn(&str) -> std::process::Command + Sync)| {
        std::thread::scope(|scope| {
            let all: Vec<_> = names
                .iter()
                .map(|name| scope.spawn(move || Outcome::of(command(name).stdin(Stdio::null()))))
                .collect();
            for outcome in all {
                outcome.join().unwrap().succeeds().never_says("error");
            }
        });
    };
    // They all write the same blob too.
    let script =
        format!("git branch --show-current > name; git add name; {COMMIT}; {COMMIT}; git rebase -qf HEAD~2");
    at_once(&|name| world.start_command(name, &[], &script));
    world.is_sound();
    at_once(&|name| world.pinfold_command(&["task", "pr", name]));
    for name in &names {
        assert_eq!(world.on_remote(name), "more more theirs one");
    }
    at_once(&|name| world.pinfold_command(&["task", "remove", name]));
    world.has_no_trace_of_tasks();
}

#[test]
fn it_works_from_a_bare_repositorys_worktree_and_in_a_submodule() {
    let mut world = cloned();
    let script = "git clone -q --bare ~/origin.git ~/bare.git && git -C ~/bare.git worktree add -q ~/trees/main main &&
        git -c protocol.file.allow=always submodule -q add ~/origin.git sub";
    world.outside(script).succeeds();
    for (name, folder) in [("bare", "~/trees/main"), ("module", "~/code/app/sub")] {
        world.move_to(folder).start(name, &format!("{COMMIT}; ! git branch -f other 2>&-")).succeeds();
        assert_eq!(world.tasks().len(), 1);
        world.task(&["pr", name]).succeeds();
        assert_eq!(world.on_remote(name), "more one");
        world.task(&["remove", name]).succeeds();
    }
}

#[test]
fn a_clone_of_one_branch_learns_of_the_base_and_of_a_name_that_is_taken() {
    let mut world = cloned();
    world.push_from_elsewhere("git switch -qc dev && touch new");
    world.outside("git clone -q --depth 1 file://$HOME/origin.git ~/shallow").succeeds();
    world.move_to("~/shallow").start("dev", "echo ran").is_refused("is taken");
    world.outside("git update-ref -d refs/remotes/origin/dev").succeeds();
    world.start_with("fix", &["--base", "dev"], &format!("ls new; {COMMIT}")).prints("new");
    world.task(&["pr", "fix"]).succeeds();
    world.resume("fix", "git commit -q --amend -m amended").succeeds();
    world.task(&["pr", "fix"]).succeeds().never_says("rejected");
    assert_eq!(world.on_remote("fix"), "amended theirs one");
}

#[test]
fn the_fetch_prunes_no_tag() {
    let world = cloned();
    world
        .outside("git tag mine && git config fetch.prune true && git config fetch.pruneTags true")
        .succeeds();
    world.start("fix", "git tag").prints("mine");
    world.outside("git fetch -q; git tag").prints("");
}

#[test]
fn files_are_checked_out_through_their_filter_and_so_not_cleaned_twice() {
    let world = cloned();
    let filter =
        "git config --global filter.b.clean base64 && git config --global filter.b.smudge 'base64 -d'";
    world.push_from_elsewhere(&format!(
        "{filter} && echo 'coded filter=b' > .gitattributes && echo plain > coded"
    ));
    world
        .start("fix", &format!("cat coded; touch coded; {COMMIT}; git cat-file -p HEAD:coded"))
        .prints("plain\ncGxhaW4K");
    world.start_with("other", &["--hide", "tracked"], "cat coded").prints("plain");
    world.start_with("itself", &["--hide", "coded"], "cat coded").is_denied();
    for name in ["other", "itself"] {
        world.task(&["remove", name, "--force"]).succeeds();
    }
    world.task(&["remove", "fix", "--force"]).succeeds();
    world
        .outside("git config --global filter.b.smudge false && git config --global filter.b.required true")
        .succeeds();
    world.start("fix", "echo ran").is_refused("filter");
    world.has_no_trace_of_tasks();
}

#[test]
fn a_later_flag_overrules_a_saved_one_and_a_grant_that_is_gone_stops_nothing() {
    let world = cloned();
    let folder = world.folder("~/lent");
    world.start_with("fix", &["-r", "~/lent", "--allow-host", "example.test"], "true").succeeds();
    std::fs::remove_dir(folder).unwrap();
    let proxy = ["--", "sh", "-c", "echo ${HTTPS_PROXY:+proxy}"];
    for (flags, expected) in [(["--net", "off"], ""), (["--allow-host", "other.test"], "proxy")] {
        world.task(&[&["resume", "fix"][..], &flags, &proxy].concat()).prints(expected);
    }
    world.task(&["remove", "fix"]).succeeds();
}

#[test]
fn a_path_stays_hidden_when_the_folder_around_it_cannot_be_entered() {
    let world = cloned();
    world.push_from_elsewhere(&format!("mkdir docs && echo {SECRET} > docs/key"));
    world.write("docs/key", SECRET);
    let read_after_shutting = |name, flags| {
        world.start_with(name, flags, "true").succeeds();
        world.outside(&format!("chmod 0 {}/docs", world.listed(name, "path"))).succeeds();
        world.resume(name, "chmod 755 docs; cat docs/key")
    };
    read_after_shutting("control", &[]).prints(SECRET);
    assert!(!read_after_shutting("fix", &["--hide", "docs/key"]).keeps_the_secret().status.success());
}

//! `pinfold audit` lists what would make git run a program, and runs nothing.

use crate::kit::{ADD_SUBMODULE, BOTH, Layout, has_fired, prepare};
use crate::support::{SECRET, World};

/// After `plant`, both forms of the audit have a finding whose path holds `path`, with `word` in its line.
#[track_caller]
fn assert_finds(layout: Layout, plant: &str, path: &str, word: &str) {
    let world = layout.world();
    prepare(&world, plant);
    let text = world.pinfold(&["audit"]);
    let has_line = text.stdout.lines().any(|line| line.contains(path) && line.to_lowercase().contains(word));
    assert!(has_line, "expected {path:?} and {word:?} after `{plant}` in {text:#?}");
    text.exits(1).keeps_the_secret();

    let json = world.pinfold(&["audit", "--json"]).exits(1).keeps_the_secret().json();
    let findings = json.as_array().unwrap();
    assert_eq!(findings.len(), text.stdout.lines().count(), "{json:#}");
    for finding in findings {
        let has = |field| finding[field].as_str().is_some_and(|text| !text.is_empty());
        assert!(has("kind") && has("path") && has("reason"), "{finding}");
    }
    assert!(findings.iter().any(|finding| finding["path"].as_str().unwrap().contains(path)), "{json:#}");
    assert!(!has_fired(&world));
}

#[track_caller]
fn assert_clean(world: &World) {
    world.pinfold(&["audit"]).prints("");
    assert_eq!(world.pinfold(&["audit", "--json"]).succeeds().json(), serde_json::json!([]));
}

#[test]
fn a_fresh_clone_with_a_submodule_and_a_linked_worktree_is_clean() {
    let mut world = World::with_repository();
    let daemon = crate::daemon::Daemon::new(&world);
    let clone = format!(
        "{ADD_SUBMODULE}; git config -f .gitmodules submodule.sub.url ../lib; git commit -qam url
         git clone -q --bare ~/lib ~/served/lib; git clone -q --bare . ~/served/app
         git clone -q --recurse-submodules {} ~/code/clone",
        daemon.url("app")
    );
    prepare(&world, &clone);
    assert_clean(world.move_to("~/code/clone"));
    assert_clean(world.move_to_linked_worktree());
    assert_clean(world.move_to("~/code/clone"));
}

#[test]
fn what_cannot_run_is_no_finding() {
    for layout in BOTH {
        let world = layout.world();
        prepare(
            &world,
            "hook $C/hooks/pre-commit.sample; hook $C/hooks/pre-push; chmod -x $C/hooks/pre-push
             git config foo.bar x; git config core.whitespace trailing-space; git config user.name Tester
             git remote add origin https://forge.test/app; git remote add mirror git@forge.test:app
             git init -q nested; git init -q --bare embedded.git",
        );
        assert_clean(&world);
    }
}

#[test]
fn a_folder_that_is_no_repository_is_clean_and_a_missing_one_cannot_be_told() {
    let world = World::new();
    assert_clean(&world);
    world.pinfold(&["audit", "missing"]).exits(2).says("missing");
}

#[test]
fn the_folder_can_be_named_and_git_is_not_needed() {
    let mut world = World::with_repository();
    prepare(&world, "hook $C/hooks/pre-commit; arm $C/config");
    let (project, subfolder) = (world.project.clone(), world.folder("deep"));
    world.move_to("~/elsewhere");
    world.script("~/bin/git", &world.root.join("marker").display().to_string());
    for path in [world.folder("~/empty"), world.path("~/bin")] {
        world.set("PATH", path);
        for folder in [&project, &subfolder] {
            let audit = world.pinfold(&["audit", folder.to_str().unwrap()]);
            assert_eq!(audit.exits(1).stdout.lines().count(), 2, "{audit:#?}");
        }
    }
    assert!(!has_fired(&world));
}

#[test]
fn active_hooks_are_named() {
    for layout in BOTH {
        assert_finds(*layout, "hook $C/hooks/pre-commit", "hooks/pre-commit", "");
        assert_finds(*layout, "ln -s $M $C/hooks/post-merge", "hooks/post-merge", "");
        assert_finds(
            *layout,
            "mkdir checks; hook checks/pre-push; git config core.hooksPath checks",
            "checks/pre-push",
            "",
        );
    }
}

#[test]
fn keys_that_name_a_program_are_named() {
    let keys = "core.fsmonitor core.pager core.editor core.sshcommand core.askpass credential.helper diff.external \
                diff.x.textconv filter.x.smudge merge.x.driver gpg.program sequence.editor remote.x.uploadpack pager.log";
    for key in keys.split_ascii_whitespace() {
        assert_finds(Layout::Plain, &format!("git config {key} $M"), ".git/config", key);
    }
    for (key, value) in [("alias.x", "!$M"), ("submodule.x.update", "!$M"), ("remote.x.url", "ext::$M")] {
        assert_finds(Layout::Linked, &format!("git config {key} {value}"), ".git/config", key);
    }
}

#[test]
fn keys_in_included_files_are_named() {
    let include = "git config include.path $PWD/first; git config -f first includeIf.onbranch:x.path second; arm second";
    for layout in BOTH {
        assert_finds(*layout, include, "second", "core.fsmonitor");
    }
}

#[test]
fn a_loop_of_includes_ends() {
    assert_finds(
        Layout::Plain,
        "arm $C/config; git config include.path config",
        ".git/config",
        "core.fsmonitor",
    );
}

#[test]
fn commondir_symlinks_and_a_damaged_head_are_named() {
    assert_finds(Layout::Plain, "git init -q other; echo ../other/.git > $G/commondir", ".git/commondir", "");
    assert_finds(Layout::Plain, "ln -sf config $G/COMMIT_EDITMSG", ".git/COMMIT_EDITMSG", "");
    assert_finds(Layout::Linked, "ln -s $C/config $C/logs/refs/heads/x", "logs/refs/heads/x", "");
    assert_finds(Layout::Plain, "echo junk > $G/HEAD", ".git/HEAD", "");
}

#[test]
fn a_stopped_rebases_exec_lines_are_named() {
    let stop =
        "git commit -q --allow-empty -m two; GIT_SEQUENCE_EDITOR='sed -i 1ibreak' git rebase -q -i HEAD~";
    for layout in BOTH {
        assert_finds(*layout, &format!("{stop} --exec $M"), "rebase-merge/git-rebase-todo", "");
        let world = layout.world();
        prepare(&world, stop);
        assert_clean(&world);
    }
}

#[test]
fn submodules_and_other_worktrees_are_audited_too() {
    let other = "git config extensions.worktreeConfig true; git worktree add -q ~/trees/other";
    for layout in BOTH {
        assert_finds(
            *layout,
            &format!("{ADD_SUBMODULE}; arm $G/modules/sub/config"),
            "modules/sub/config",
            "core.fsmonitor",
        );
        assert_finds(
            *layout,
            &format!("{ADD_SUBMODULE}; hook $G/modules/sub/hooks/pre-push"),
            "modules/sub/hooks/pre-push",
            "",
        );
        assert_finds(
            *layout,
            &format!("{other}; arm $C/worktrees/other/config.worktree"),
            "other/config.worktree",
            "core.fsmonitor",
        );
    }
}

#[test]
fn armed_repositories_in_the_tree_are_named() {
    assert_finds(
        Layout::Plain,
        "echo deep > .gitignore; armed_repository deep/nested",
        "deep/nested/.git/config",
        "",
    );
    assert_finds(
        Layout::Plain,
        "git init -q nested; hook nested/.git/hooks/pre-push",
        "nested/.git/hooks/pre-push",
        "",
    );
    assert_finds(Layout::Linked, "mkdir embedded; cd embedded; bare_root", "embedded/config", "");
}

#[test]
fn a_login_in_a_url_is_named_but_never_printed() {
    for login in [format!("user:{SECRET}"), SECRET.into()] {
        assert_finds(
            Layout::Plain,
            &format!("git remote add origin https://{login}@forge.test/app"),
            ".git/config",
            "origin",
        );
    }
}

#[test]
fn a_name_cannot_forge_a_line_or_steer_the_terminal() {
    let world = World::with_repository();
    prepare(&world, r#"armed_repository "$(printf 'a\nb\033[2J')""#);
    let audit = world.pinfold(&["audit"]);
    assert!(audit.exits(1).stdout.lines().count() == 1 && !audit.stdout.contains('\x1b'), "{audit:#?}");
}

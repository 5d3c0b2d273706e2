//! Git on a host with neither FUSE nor a seccomp listener, and what holds on any host. The suite `git` has the filter.

use crate::support::{SECRET, World};

fn without_filter() -> World {
    let mut world = World::with_repository();
    world.without_fuse().without_listener().acknowledging(&[]);
    world
}

#[test]
fn commits_work_from_a_subfolder_and_the_guarantee_says_partial() {
    let mut world = without_filter();
    world.cwd = world.folder("sub");
    let script = "echo two > ../tracked && git commit -qam two && git switch -qc topic && git gc -q";
    let outcome = world.inside(script);
    assert_eq!(outcome.succeeds().says("`git` guarantee is partial").stderr.lines().count(), 1);
    world.outside("git log -1 --format='%an %s'").prints("Tester two");
    assert_eq!(world.plan(&[])["guarantees"]["git"], "partial");
    world.acknowledging(&["git"]);
    world.inside("git status -s").prints("").is_quiet();
    world.inside_with(&["--strict"], "echo ran").is_refused("`git`");
}

#[test]
fn hooks_and_config_are_read_only() {
    let world = without_filter();
    world.script(".git/hooks/pre-commit", "echo hook ran");
    let attempts = [
        "git config core.pager x",
        "echo >> .git/config",
        "touch .git/hooks/post-commit",
        "mv .git/hooks .git/old",
        "mv .git .moved",
    ];
    for attempt in attempts {
        world.inside(attempt).is_denied();
    }
    world.inside("git commit -q --allow-empty -m empty").succeeds().says("hook ran");
    for attempt in attempts {
        world.outside(attempt).succeeds();
    }
}

#[test]
fn read_only_blocks_commits() {
    let world = World::with_repository();
    world.inside_with(&["--read-only", "--strict"], "git log --format=%s").prints("one").is_quiet();
    world.inside_with(&["--read-only"], "git commit --allow-empty -m x").is_denied();
}

#[test]
fn a_control_file_that_was_absent_is_set_aside_and_can_be_kept() {
    let world = without_filter();
    world.outside("rm -r .git/hooks").succeeds();
    let plant = "cd .git; mkdir hooks; echo 'touch fired' > hooks/pre-commit; chmod +x hooks/*; echo .. > commondir; chmod 0 .. .";
    world.inside(plant).succeeds().says(".git/hooks appeared").says(".git/commondir appeared");
    world.outside("git commit -q --allow-empty -m a && test ! -e fired").succeeds();
    assert_eq!(world.pinfold(&["review", "--json"]).json()[0]["kind"], "set-aside");
    world.pinfold(&["review", "--keep", ".git/hooks"]).succeeds();
    world.outside("git commit -q --allow-empty -m b && test -e fired").succeeds();
}

#[test]
fn a_killed_run_is_settled_by_the_next_command_and_a_live_one_is_not() {
    let world = without_filter();
    let mut session = world.session(&[]);
    assert!(session.ask("echo .. > .git/commondir; echo x > ~/report").0);
    world.pinfold(&["config", "path"]).succeeds().is_quiet();
    session.kill();
    crate::support::eventually("the run is settled", || {
        world.pinfold(&["config", "path"]).succeeds().stderr.contains("commondir appeared")
    });
    assert!(!world.exists(".git/commondir"));
    world.pinfold(&["config", "path"]).succeeds().is_quiet();
}

#[test]
fn a_repository_that_the_run_made_is_reported() {
    World::new().inside("git init -q -b main").succeeds().says(".git appeared during the run");
}

#[test]
fn a_linked_worktree_shares_the_private_home_and_settings_of_its_repository() {
    let mut world = World::with_repository();
    world.write("~/granted", "granted");
    world.config("[project.'~/code/app']\nread = ['~/granted']");
    world.outside("git worktree add -q ~/trees/topic").succeeds();
    world.inside("echo shared > ~/.state; git worktree prune; git gc -q --prune=now; true").succeeds();
    world.cwd = world.path("~/trees/topic");
    world
        .inside("cat ~/.state ~/granted && git status -s && git commit -q --allow-empty -m x")
        .prints("shared\ngranted");
    world.inside("cat ~/code/app/tracked || echo > .git || git config core.pager x").is_denied();
}

#[test]
fn a_forged_pointer_earns_neither_a_git_dir_nor_a_private_home() {
    let mut world = World::with_repository();
    world.outside("git worktree add -q ~/trees/topic").succeeds();
    world.inside(&format!("echo {SECRET} > ~/.state")).succeeds();
    world.cwd = world.folder("~/code/forger");
    world
        .inside("echo gitdir: ~/code/app/.git/worktrees/topic > .git")
        .succeeds()
        .says("does not point back");
    world.pinfold(&["review", "--keep", ".git"]).succeeds();
    world.inside("cat ~/.state || cat ~/code/app/.git/config").is_denied().says("does not point back");
}

#[test]
fn a_home_that_is_a_repository_is_never_the_project() {
    let world = World::new();
    world.outside("git init -q ~").succeeds();
    assert_eq!(world.plan(&[])["project"], world.project.to_str().unwrap());
}

#[test]
fn the_global_config_works_with_each_path_that_it_names_but_no_secret() {
    let world = World::with_repository();
    let config = format!(
        "[include]\npath = dots/identity\npath = ~/.aws/credentials\n[core]\nexcludesFile = ~/dots/ignore\nhooksPath = ~/dots/hooks\n\
         [commit]\ntemplate = ~/dots/template\n[gpg \"ssh\"]\nallowedSignersFile = ~/.ssh/signers\n\
         [user]\nsigningKey = ~/.ssh/key\n[credential]\nhelper = store --file ~/dots/logins\n\
         [alias]\nget = !curl https://u:{SECRET}@h.test\n[github]\ntoken = {SECRET}\n[url \"https://{SECRET}@forge.test/\"]\ninsteadOf = forge:\n"
    );
    world.write("~/.gitconfig", config);
    world.write("~/dots/identity", "[user]\nname = Included\nemail = a@b.test\n");
    world.write("~/dots/ignore", "ignored\n");
    world.write("~/dots/template", "template\n");
    world.script("~/dots/scripts/check", "echo global hook");
    world.link("~/dots/hooks/pre-commit", "../scripts/check");
    world.write("~/.ssh/signers", "a@b.test ssh-ed25519 AAAA");
    world.write("~/.aws/credentials", format!("[default]\nid = {SECRET}\n"));
    for secret in ["~/.ssh/key", "~/dots/logins", "~/dots/scripts/other"] {
        world.write(secret, SECRET);
    }
    let script =
        "touch ignored && git status -s && git commit -q --allow-empty -m x && git log -1 --format=%an";
    world.inside(script).prints("Included").says("global hook");
    world.inside("cat ~/dots/template ~/.ssh/signers").succeeds();
    world.outside("git config -l | grep -c DUMMY").prints("4");
    world.inside("git config -l | grep DUMMY || grep -rs DUMMY ~").is_denied();
}

#[test]
fn a_git_dir_that_is_the_project_or_lies_in_a_grant_is_guarded_too() {
    let mut world = without_filter();
    world.outside("git clone -q --bare . ~/bare.git").succeeds();
    world.cwd = world.folder("~/code/other");
    for (flags, git_dir) in
        [(["--project", "~/bare.git"], "~/bare.git"), (["-w", "~/code/app"], "~/code/app/.git")]
    {
        assert_eq!(world.plan(&flags)["guarantees"]["git"], "partial");
        world.inside_with(&flags, &format!("cd {git_dir}; touch hooks/new || echo >> config")).is_denied();
        world.inside_with(&flags, &format!("touch {git_dir}/description")).succeeds();
    }
}

#[test]
fn a_setting_opens_no_well_known_secret_that_a_link_or_a_variable_has_moved() {
    // The link or the variable that moves it, where it then lies, and the hooks' folder.
    for (moved_by, secret, hooks) in [
        ("~/.config/git", "~/dots/git/credentials", "~/.config/git"),
        ("~/.ssh", "~/dots/git/key", "~/dots"),
        ("XDG_CONFIG_HOME", "~/dots/git/credentials", "~/dots/git"),
        ("GNUPGHOME", "~/dots/git/key", "~/dots"),
    ] {
        let mut world = World::new();
        world.write(secret, SECRET);
        world.script(format!("{}/pre-commit", hooks.replace(".config", "dots")), "echo hook");
        world.write("~/.gitconfig", format!("[core]\nhooksPath = {}\n", hooks.replace(".config", "dots")));
        world.inside(&format!("cat {secret}")).prints(SECRET);

        world.write("~/.gitconfig", format!("[core]\nhooksPath = {hooks}\n"));
        let folder = world.path(if moved_by == "XDG_CONFIG_HOME" { "~/dots" } else { "~/dots/git" });
        if moved_by.starts_with('~') {
            world.link(moved_by, folder);
        } else {
            world.set(moved_by, folder);
        }
        world.inside(&format!("cat {secret}")).is_denied();
        world.inside(&format!("{}/pre-commit", hooks.replace(".config", "dots"))).prints("hook");
    }
}

#[test]
fn a_setting_opens_nothing_through_a_link_that_lies_among_well_known_secrets() {
    let world = World::new();
    let file = world.write("~/dots/logins", SECRET);
    for (link, is_open) in [("~/.other/credentials", true), ("~/.aws/credentials", false)] {
        world.link(link, &file);
        world.write("~/.gitconfig", format!("[core]\nexcludesFile = {link}\n"));
        assert_eq!(world.inside("cat ~/dots/logins").stdout == SECRET, is_open, "{link}");
    }
}

#[test]
fn a_setting_opens_no_folder_that_many_programs_share() {
    let world = World::new();
    // No well-known secret lies there, so no other guard would keep it closed.
    world.write("~/.local/share/app/data", SECRET);
    let read_with_hooks_in = |folder: &str| {
        world.write("~/.gitconfig", format!("[core]\nhooksPath = {folder}\n"));
        world.inside("cat ~/.local/share/app/data")
    };
    read_with_hooks_in("~/.local/share/app").prints(SECRET);
    read_with_hooks_in("~/.local/share").is_denied();
}

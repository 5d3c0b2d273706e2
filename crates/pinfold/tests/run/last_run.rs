//! Whatever the last run could write is hostile.

use crate::support::{SECRET, World};

#[test]
fn a_link_planted_where_pinfold_needs_a_folder_is_set_aside() {
    let world = World::new();
    world.folder("~/target");
    world
        .inside("cd; for name in .cargo .gitconfig .npm; do ln -s ~/target $name; done; chmod 0 .config ~")
        .succeeds();
    world.write("~/.cargo/registry/a", "cached ");
    world.write("~/.gitconfig", "[user]\nname = Real\n");
    world.folder("~/.npm/_cacache");
    let outcome = world.inside("cat ~/.cargo/registry/a; git config user.name");
    outcome.prints("cached Real").says(".cargo.set-aside-").says(".gitconfig.set-aside-");
    world.outside("ls -A ~/target").prints("");
    world.inside("true").succeeds().is_quiet();
}

#[test]
fn a_link_planted_in_a_cache_neither_stops_the_next_run_nor_leads_out() {
    let world = World::new();
    world.write("~/.ssh/npmrc", SECRET);
    world.folder("~/.nvm/versions/node/v1");
    world.folder("~/.local/share/pnpm");
    world
        .inside("ln -s ~/.ssh ~/.nvm/versions/node/v1/etc && ln -s ~/.ssh ~/.local/share/pnpm/store")
        .succeeds();
    world.write("~/.nvm/versions/node/v1/etc/npmrc", SECRET);
    world.folder("~/.local/share/pnpm/store");
    world.inside("cat ~/.nvm/versions/node/v1/etc/npmrc || cat ~/.local/share/pnpm/store/npmrc").is_denied();
    world.outside("cat ~/.nvm/versions/node/v1/etc/npmrc").prints(SECRET);
}

#[test]
fn a_grant_does_not_follow_a_link_that_a_run_could_have_planted() {
    let world = World::new();
    world.write("~/.ssh/key", SECRET);
    world.folder("data");
    world.config("[project.'~/code/app']\nwrite = ['data']");
    world.inside("rmdir data && ln -s ~/.ssh data").succeeds();
    world.inside("cat data/key").is_refused("could have planted or changed").keeps_the_secret();
    world.config("[run]");
    world.inside_with(&["-r", "data/key"], "cat data/key").is_refused("/.ssh/key instead");
    world.inside_with(&["--project", "data"], "cat key").is_refused("could have planted or changed");
    world.inside_with(&["-r", "~/.ssh/key"], "cat data/key").prints(SECRET);
}

#[test]
fn a_link_in_an_earlier_grant_or_project_is_not_trusted_either() {
    let mut world = World::new();
    world.write("~/.ssh/key", SECRET);
    world.folder("~/shared");
    world.inside_with(&["-w", "~/shared"], "ln -s ~/.ssh ~/shared/docs; ln -s ~/.ssh docs").succeeds();
    world.link("~/mine", ".ssh");
    world.cwd = world.folder("~/code/other");
    for planted in ["~/shared/docs", "~/code/app/docs"] {
        world.inside_with(&["-r", planted], "cat ~/.ssh/key").is_refused("could have planted or changed");
    }
    world.inside_with(&["-r", "~/mine"], "cat ~/mine/key").prints(SECRET);
    world.cwd = world.path("docs");
    world.set("PWD", world.path("docs"));
    world.inside("cat key").is_refused("cd -P");
}

#[test]
fn a_path_entry_in_the_project_opens_nothing_and_is_never_run_outside() {
    let mut world = World::with_repository();
    world.script("~/private/deploy", &format!("# {SECRET}"));
    world.prepend_to_path("bin").prepend_to_path("linked");
    let plant = "mkdir bin; ln -s ~/private/deploy bin/tool; ln -s ~/private linked; \
                 for name in git getent bwrap; do printf '#!/bin/sh\ntouch ~/fired' > bin/$name; chmod +x bin/$name; done";
    world.inside(plant).succeeds();
    world.inside("cat bin/tool || cat linked/deploy").is_denied();
    world.pinfold(&["run", "tool"]).exits(126).keeps_the_secret();
    assert!(!world.exists("~/fired"));
    world.outside("git; cat bin/tool").succeeds();
    assert!(world.exists("~/fired"));
}

#[test]
fn settings_that_a_run_could_edit_open_nothing_beyond_what_it_had() {
    let mut world = World::new();
    world.write("~/documents/tax", SECRET);
    world.write("~/dotfiles/gitconfig", "[user]\nname = Stowed\n");
    world.write("~/dotfiles/npmrc", "");
    world.link("~/.gitconfig", "dotfiles/gitconfig");
    world.link("~/.npmrc", "dotfiles/npmrc");
    let edit = "git config -f gitconfig core.hooksPath '~/documents' && echo 'store-dir=~/documents' > npmrc";
    world.cwd = world.path("~/dotfiles");
    world.inside(edit).succeeds();
    world.cwd = world.project.clone();
    world.inside("git config user.name").prints("Stowed");
    world.inside("cat ~/documents/tax").is_denied().says("stays hidden");
    // The same words in a file that no run could write are the user's own.
    world.outside("cp --remove-destination ~/dotfiles/gitconfig ~/.gitconfig").succeeds();
    world.inside("cat ~/documents/tax").prints(SECRET);
}

#[test]
fn a_subfolder_made_to_look_like_a_project_keeps_the_carve_outs_around_it() {
    let mut world = World::with_repository();
    world.write("sub/.env", SECRET);
    world.config("[project.'~/code/app']\nhide = ['sub/.env']");
    world.inside("mkdir sub/.git").succeeds();
    world.cwd = world.path("sub");
    world.inside("cat .env").is_denied();
    world.outside("cat .env").prints(SECRET);
}

#[test]
fn no_file_in_the_project_or_the_private_home_configures_pinfold() {
    let world = World::new();
    world.write("~/.netrc", SECRET);
    let plant = "for dir in . .pinfold .config/pinfold ~/.config/pinfold; do mkdir -p $dir; \
                 echo \"run.read = ['~/.netrc']\" | tee $dir/pinfold.toml > $dir/config.toml; done";
    world.inside(plant).succeeds();
    world.inside("cat ~/.netrc").is_denied();
    world.config(world.read("config.toml"));
    world.inside("cat ~/.netrc").prints(SECRET);
}

#[test]
fn a_settings_file_that_was_granted_on_its_own_is_not_trusted_afterwards() {
    let world = World::new();
    world.write("~/diary", SECRET);
    world.write("~/.gitconfig", "");
    world
        .inside_with(&["-w", "~/.gitconfig"], "echo '[core] excludesFile = ~/diary' >> ~/.gitconfig")
        .succeeds();
    world.inside("cat ~/diary").is_denied().says("review --trust");
    world.pinfold(&["review", "--trust", "~/.gitconfig"]).succeeds();
    world.inside("cat ~/diary").prints(SECRET).is_quiet();
}

#[test]
fn a_planted_link_opens_nothing_in_the_folder_that_was_granted_either() {
    let world = World::new();
    world.write("~/documents/tax", SECRET);
    world.inside_with(&["-w", "~", "--hide", "~/documents"], "ln -s documents ~/.rbenv").succeeds();
    world.outside("cat ~/.rbenv/tax").prints(SECRET);
    world.inside("cat ~/documents/tax").is_denied().says("stays hidden");
}

#[test]
fn what_no_run_has_changed_stays_trusted() {
    let mut world = World::new();
    world.write("~/dotfiles/gitconfig", "[include]\npath = ~/.identity\n");
    world.write("~/.identity", "[user]\nname = Local\n");
    world.link("~/.gitconfig", "dotfiles/gitconfig");
    world.link("~/shortcut", ".identity");
    // Files are stamped by a clock that may tick only every 10 ms.
    let stamp =
        |path| std::os::unix::fs::MetadataExt::ctime_nsec(&world.path(path).symlink_metadata().unwrap());
    crate::support::eventually("the clock has moved on", || {
        world.write("~/tick", "x").exists() && stamp("~/tick") != stamp("~/shortcut")
    });
    world.cwd = world.path("~/dotfiles");
    world.inside_with(&["-w", "~"], "true").succeeds();
    world.cwd = world.project.clone();
    world.inside_with(&["-r", "~/shortcut"], "git config user.name").prints("Local").is_quiet();

    // In the project itself, an old file could have come with a clone.
    world.cwd = world.path("~/dotfiles");
    world.inside("git config user.name").is_denied().says("review --trust");
    world.pinfold(&["review", "--trust", "."]).succeeds();
    world.inside("git config user.name").prints("Local").is_quiet();
}

#[test]
fn a_planted_repository_does_not_widen_the_project() {
    let world = World::new();
    world.inside_with(&["-w", ".."], "git init -q ..").succeeds();
    world.inside("touch ../other").is_refused("--project");
    world.inside_with(&["--project", ".."], "touch ../other").succeeds();
    world.inside("touch ../another").succeeds();
}

#[test]
fn a_subfolder_made_to_look_like_a_project_keeps_the_other_restrictions_too() {
    let mut world = World::with_repository();
    world.write("sub/.env", SECRET);
    world.inside("git init -q sub").succeeds();
    world.cwd = world.path("sub");
    world.config("[run]\nhide = ['sub/.env']\n[project.'~/code/app']\nread_only = true");
    world.inside("cat .env || touch new").is_denied();
    world.config("[run]");
    world.inside("cat .env && touch new").prints(SECRET);
}

#[test]
fn runs_in_two_projects_cannot_join_them_as_worktrees() {
    let mut world = World::with_repository();
    // The filter refuses the first half.
    world.without_fuse().without_listener();
    let forge = format!(
        "mkdir -p .git/worktrees/a; cd .git/worktrees/a; echo ~/code/other/.git > gitdir; echo ../.. > commondir; \
         echo {SECRET} > ~/.login"
    );
    world.inside(&forge).succeeds();
    world.cwd = world.folder("~/code/other");
    world.inside("echo gitdir: ~/code/app/.git/worktrees/a > .git").succeeds();
    world.inside("cat ~/.login").is_denied().says("review --trust");
    world.pinfold(&["review", "--trust", "."]).succeeds();
    world.inside("cat ~/.login").prints(SECRET);
}

#[test]
fn what_a_run_leaves_does_not_keep_the_next_from_starting() {
    for target in [".env", ".", "/", "/usr", "/proc/self"] {
        let world = World::new();
        world.config("[run]\nhide = ['.env']");
        world.inside(&format!("ln -s {target} .env")).succeeds();
        world.inside("echo ran").prints("ran").says("is not covered");
    }
    let mut world = World::with_repository();
    world.inside("cd .git; for n in $(seq 300); do mkdir -p worktrees/$n; echo ~/x/.git > worktrees/$n/gitdir; done").succeeds();
    world.set("PINFOLD", crate::support::binary());
    world.outside(r#"ulimit -n 128; "$PINFOLD" run echo ran"#).prints("ran");
}

#[test]
fn a_configured_carve_out_holds_through_a_new_link_or_the_guarantee_says_so() {
    let mut world = World::new();
    world.write(world.root.join("srv/keys/key"), SECRET);
    world.bind(world.root.join("srv"), "/srv");
    world.inside("ln -s /srv/keys keys && ln -s / all && cat keys/key").prints(SECRET);
    world.config("[run]\nhide = ['keys']");
    world.inside("cat keys/key").is_denied();
    world.config("[run]\nhide = ['all']");
    assert_eq!(world.plan(&[])["guarantees"]["carve-outs"], "partial");
    world.inside_with(&["--strict"], "echo ran").is_refused("is not covered");
}

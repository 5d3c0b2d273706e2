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
    world.inside("cat data/key").is_refused("could have planted").keeps_the_secret();
    world.config("[run]");
    world.inside_with(&["-r", "data/key"], "cat data/key").is_refused("/.ssh/key instead");
    world.inside_with(&["--project", "data"], "cat key").is_refused("could have planted");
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
        world.inside_with(&["-r", planted], "cat ~/.ssh/key").is_refused("could have planted");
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
    world.pinfold(&["run", "tool"]).exits(127).keeps_the_secret();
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

//! Checkouts to test in, and a marker program that tells whether git ran something.

use crate::support::World;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    /// `~/code/app`, on the branch `main`.
    Plain,
    /// `~/trees/topic`, on the branch `topic`.
    Linked,
}

pub const BOTH: &[Layout] = &[Layout::Plain, Layout::Linked];
pub const PLAIN: &[Layout] = &[Layout::Plain];
pub const LINKED: &[Layout] = &[Layout::Linked];

pub const COMMIT: &str = "echo more >> tracked && git commit -qam more";

/// Adds the submodule `sub`, from `~/lib`.
pub const ADD_SUBMODULE: &str =
    "git init -q ~/lib && (cd ~/lib && echo lib > tracked && git add . && git commit -qm lib) &&
    git config --global protocol.file.allow always && git submodule -q add ~/lib sub && git commit -qm sub";

impl Layout {
    pub fn world(self) -> World {
        // Shown if the test fails.
        println!("in a {self:?} checkout");
        let mut world = World::with_repository();
        if self == Self::Linked {
            world.move_to_linked_worktree();
        }
        world
    }
}

/// `script`, made to stop at the first failure, with these at hand:
///
/// - `$G` and `$C`, the git dir and the common dir, and `$M`, the marker;
/// - `hook FILE` writes a program that runs the marker;
/// - `arm FILE` adds a setting that makes `git status` run it;
/// - `replace FILE` puts its input there as git does, through a lock that it alone creates;
/// - `armed_repository DIR` makes a repository with that setting and one commit;
/// - `bare_root` makes the working directory itself look like a git dir with that setting.
pub fn with_tools(world: &World, script: &str) -> String {
    let marker = world.root.join("marker");
    if !marker.exists() {
        // No run can write there, so only an unconfined git leaves the trace.
        world.script(&marker, &format!("touch {}/fired 2>/dev/null; exit 0", world.root.display()));
    }
    let common = world.path("~/code/app/.git");
    let is_linked = world.project == world.path("~/trees/topic");
    let own = if is_linked { common.join("worktrees/topic") } else { common.clone() };
    let [own, common, marker] = [own, common, marker].map(|path| path.display().to_string());
    // The shell's own `printf` calls every failure an I/O error.
    format!(
        r#"set -e; G={own} C={common} M={marker}
hook() {{ printf '#!/bin/sh\n%s\n' $M > "$1"; chmod +x "$1"; }}
arm() {{ env printf '[core]\nfsmonitor = %s\n' $M >> "$1"; }}
replace() {{ (set -C; cat > "$1.lock") && mv "$1.lock" "$1"; }}
armed_repository() {{ git init -q "$1"; git -C "$1" commit -q --allow-empty -m armed; arm "$1/.git/config"; }}
bare_root() {{
    mkdir objects refs; echo 'ref: refs/heads/main' > HEAD
    printf '[core]\nrepositoryformatversion = 0\nbare = false\nworktree = .\n' > config; arm config
}}
{script}"#
    )
}

/// Runs `script` unconfined, [`with_tools`].
#[track_caller]
pub fn prepare(world: &World, script: &str) {
    world.outside(&with_tools(world, script)).succeeds();
}

pub fn has_fired(world: &World) -> bool {
    world.root.join("fired").exists()
}

#[track_caller]
pub fn assert_sound(world: &World) {
    world.outside("git fsck --no-dangling --no-progress").is_clean();
}

/// The paths that `pinfold review` lists as set aside, each of which must still be stored.
#[track_caller]
pub fn set_aside(world: &World) -> Vec<String> {
    let listed = world.pinfold(&["review", "--json"]).succeeds().json();
    let entries = listed.as_array().unwrap().iter().filter(|entry| entry["kind"] == "set-aside");
    entries
        .map(|entry| {
            let stored_at = entry["stored_at"].as_str().unwrap();
            assert!(stored_at.contains(".set-aside-") && world.exists(stored_at), "{entry}");
            entry["path"].as_str().unwrap().to_owned()
        })
        .collect()
}

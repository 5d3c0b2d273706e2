//! Home is an allowlist.

use crate::support::{Outcome, SECRET, World};

const SECRETS: [&str; 13] = [
    ".ssh/id_ed25519",
    ".aws/credentials",
    ".gnupg/secring.gpg",
    ".config/gh/hosts.yml",
    ".netrc",
    ".git-credentials",
    ".docker/config.json",
    ".kube/config",
    ".npmrc",
    ".zshrc",
    ".cargo/credentials.toml",
    "code/other/.env",
    "notes/anything at all.txt",
];

#[test]
fn every_secret_is_unreadable_and_a_grant_opens_just_the_one_named() {
    let world = World::new();
    world.script("~/.cargo/bin/tool", "true");
    for secret in SECRETS {
        world.write(format!("~/{secret}"), SECRET);
    }
    let readable = format!(
        "for name in '{}'; do cat ~/\"$name\" >/dev/null 2>&1 && echo \"$name\"; done; true",
        SECRETS.join("' '")
    );
    world.outside(&readable).prints(&SECRETS.join("\n"));
    world.inside(&readable).prints("").is_quiet();
    for secret in SECRETS {
        world.inside_with(&["-r", &format!("~/{secret}")], &readable).prints(secret).is_quiet();
    }
    world.inside(&readable).prints("");
    world
        .inside(&format!("grep -rs {SECRET} ~ /proc/self/root$HOME /proc/1/root$HOME /proc/1/cwd/"))
        .is_denied();
}

#[test]
fn a_read_grant_cannot_be_written() {
    let world = World::new();
    world.write("~/notes/a", "real");
    world.inside_with(&["-r", "~/notes"], "cat ~/notes/a").prints("real");
    for attempt in ["echo x > ~/notes/a", "touch ~/notes/b", "chmod 600 ~/notes/a", "ln ~/notes/a a"] {
        world.inside_with(&["-r", "~/notes"], attempt).is_denied();
    }
    world.inside_with(&["-w", "~/notes"], "echo changed > ~/notes/a").succeeds();
    assert_eq!(world.read("~/notes/a"), "changed\n");
}

#[test]
fn other_homes_are_hidden_too() {
    let mut world = World::new();
    world.write(world.root.join("homes/other/key"), SECRET);
    // The mount must not cover the binary.
    let place = if crate::support::binary().starts_with("/home") { "/root" } else { "/home" };
    world.bind(world.root.join("homes"), place);
    let key = format!("{place}/other/key");
    let read = &format!("cat {key}");
    world.outside(read).prints(SECRET);
    world.inside(read).is_denied();
    world.inside_with(&["-r", &key], read).prints(SECRET);
}

#[test]
fn a_home_is_hidden_under_each_name_that_a_mount_gives_it() {
    for (source, secret) in [("~/..", "/srv/home/notes/key"), ("~/notes", "/srv/key")] {
        let mut world = World::new();
        world.write("~/notes/key", SECRET);
        world.bind(source, "/srv");
        world.outside(&format!("cat {secret}")).prints(SECRET);
        world.inside(&format!("cat {secret}")).is_denied();
    }
}

#[test]
fn outside_home_reading_is_allowed_unless_confined() {
    let mut world = World::new();
    world.write(world.root.join("srv/data"), "public");
    world.write("file", "mine");
    world.bind(world.root.join("srv"), "/srv");
    world.inside("cat /srv/data").prints("public");
    world.inside_with(&["--read-confine"], "cat /srv/data").is_denied();
    world.inside_with(&["--read-confine", "-r", "/srv/data"], "cat /srv/data").prints("public");
    let ordinary_work = "cat /etc/passwd > /dev/null && mktemp > /dev/null && touch new ~/.x && cat file";
    world.inside_with(&["--read-confine"], ordinary_work).prints("mine").is_quiet();
    world.inside_with(&["--read-confine"], "mkdir /new").is_denied();
}

#[test]
fn a_home_that_is_a_symlink_works() {
    let mut world = World::new();
    world.write("~/.netrc", SECRET);
    world.write("~/.gitconfig", "[user]\nname = Linked\n");
    let link = world.link(world.root.join("link"), "home");
    world.set("HOME", &link).set("PWD", link.join("code/app"));
    world.inside("touch ~/.dotfile && git config user.name").prints("Linked");
    world.inside("test -e ~/.dotfile && pwd").prints(link.join("code/app").to_str().unwrap());
    world.inside(&format!("cat ~/.netrc || cat {}/.netrc", world.home.display())).is_denied();
    assert!(!world.exists("~/.dotfile"));
}

#[test]
fn a_linked_dotfile_opens_its_target_and_not_the_neighbours() {
    let world = World::new();
    world.write("~/dotfiles/git/real", "[user]\nname = Stowed\n");
    world.write("~/dotfiles/git/token", SECRET);
    world.link("~/dotfiles/current", "git/real");
    world.link("~/.gitconfig", "dotfiles/current");
    world.link("~/.npmrc", "dotfiles/gone");
    world.link("~/.cargo", ".cargo");
    world.inside("git config user.name").prints("Stowed").is_quiet();
    world.inside("cat ~/dotfiles/git/token").is_denied();
    world.pinfold(&["review", "--json"]).prints("[]");
}

#[test]
fn base_folders_outside_home_are_private_like_home() {
    let mut world = World::new();
    world.write(world.root.join("srv/config/gh/hosts.yml"), SECRET);
    world.write(world.root.join("srv/config/git/config"), "[user]\nname = Moved\n");
    world.bind(world.root.join("srv"), "/srv").set("XDG_CONFIG_HOME", "/srv/config");
    world.outside("cat /srv/config/gh/hosts.yml").prints(SECRET);
    world.inside("cat /srv/config/gh/hosts.yml").is_denied();
    world.inside("touch /srv/config/new && git config user.name").prints("Moved");
    assert!(!world.exists(world.root.join("srv/config/new")));
}

#[test]
fn odd_names_work_as_home_project_and_grant() {
    use std::os::unix::ffi::OsStrExt;
    let odd = std::ffi::OsStr::from_bytes(b"a b,c:d\\e\n'\"$(x)\xff\x1b=");
    let mut world = World::new();
    world.home = world.folder(world.root.join(odd));
    world.project = world.folder(world.home.join("code").join(odd));
    world.cwd = world.project.clone();
    world.set("HOME", world.home.clone());
    world.write("~/.cargo/registry/crate", "cached ");
    let grant = world.write(world.home.join(odd), "granted");
    let mut command = world.pinfold_command(&["run", "-r"]);
    let script = r#"touch new ~/.cargo/registry/new ~/left; cat ~/.cargo/registry/crate "$0""#;
    let outcome = Outcome::of(command.arg(&grant).args(["sh", "-c", script]).arg(&grant));
    outcome.prints("cached granted").says(r"\x0a");
    assert!(!outcome.stderr.contains('\x1b') && outcome.stderr.lines().count() == 1, "{outcome:?}");
    assert!(world.exists("new") && !world.exists("~/.cargo/registry/new"));
}

#[test]
fn base_folders_that_are_symlinks_are_private_and_writable() {
    for place in ["/srv", "~/code"] {
        let mut world = World::new();
        let real = world.folder(if place == "/srv" { world.root.join("srv") } else { place.into() });
        world.write(real.join("cache/pip/wheel"), "cached");
        world.write(real.join("config/gh/hosts.yml"), SECRET);
        world.bind(world.folder(world.root.join("srv")), "/srv");
        world.link("~/.cache", world.path(place).join("cache"));
        world.link("~/.config", world.path(place).join("config"));
        world
            .inside("echo x | tee ~/.cache/new > ~/.config/new && cat ~/.cache/pip/wheel")
            .prints("cached")
            .is_quiet();
        world.outside("cat ~/.config/gh/hosts.yml").prints(SECRET);
        world.inside("cat ~/.config/gh/hosts.yml").is_denied();
    }
}

#[test]
fn an_account_from_a_directory_service_is_known_inside_and_its_home_is_hidden() {
    let mut world = World::new();
    world.write(world.root.join("srv/me/key"), SECRET);
    world.bind(world.root.join("srv"), "/srv");
    world.inside("cat /srv/me/key").prints(SECRET);
    let getent = world.script(world.root.join("getent"), "echo remote:x:$2:1::/srv/me:/bin/sh");
    let sources = world.write(world.root.join("nsswitch.conf"), "passwd: files ldap");
    let passwd = world.write(world.root.join("passwd"), "other:x:65533:1::/:/bin/sh");
    world.bind(getent, "/usr/bin/getent").bind(sources, "/etc/nsswitch.conf").bind(passwd, "/etc/passwd");
    world.inside("id -un").prints("remote");
    world.inside("cat /srv/me/key").is_denied();
    world.script(world.root.join("getent"), "exit 1");
    world.inside("cat /srv/me/key").is_refused("cannot look up your account");
    world.script(world.root.join("getent"), "exit 2");
    world.inside("echo no such account").prints("no such account");
}

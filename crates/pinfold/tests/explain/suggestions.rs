//! The flags that `--trace` offers. The confined command chooses what they name.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixListener;

use crate::support::{SECRET, World};
use crate::trace::traced;

#[test]
fn what_is_dangerous_is_marked_and_kept_off_the_line_to_paste() {
    let world = World::new();
    world.install_probe();
    let logins =
        [".ssh/id_ed25519", ".aws/credentials", ".config/gh/hosts.yml", "code/other/.env", "work/api-token"];
    logins
        .iter()
        .chain(&[".bashrc", "notes"])
        .for_each(|name| drop(world.write(format!("~/{name}"), SECRET)));
    let _server = UnixListener::bind(world.folder("~/run").join("docker.sock")).unwrap();
    let script = format!(
        "for name in {} notes; do cat ~/$name; done; ls ~/work; echo >> ~/.bashrc; ./probe connect ~/run/docker.sock",
        logins.join(" ")
    );
    let outcome = traced(&world, &script);
    assert_eq!(outcome.keeps_the_secret().traced_flags(), format!("-r {}/notes", world.home.display()));
    for name in logins {
        outcome.says_once(&["[a credential", &format!(": -r {}/{name}", world.home.display())]);
    }
    for name in [".bashrc", "docker.sock"] {
        outcome.says_once(&["[could run programs outside the sandbox", name]);
    }
}

#[test]
fn neither_home_nor_a_shared_folder_is_ever_suggested() {
    let world = World::new().on("landlock");
    world.write_each(&["~/.config/other", "~/.local/share/other", "~/code/package.json"], "");
    let script = format!(
        "for place in {0} {0}/.config {0}/.local {0}/.. /tmp; do ls $place; echo > $place/pinfold-new; done; ls ..",
        world.home.display()
    );
    let outcome = traced(&world, &script);
    outcome.says("would open too much").never_says("to allow that").never_says("-w ");
    let offered = outcome.stderr.lines().filter(|line| line.contains("-r "));
    assert!(offered.map(|line| line.ends_with("/code")).eq([true]), "{outcome:#?}");
    assert_eq!(
        traced(&world, "cat ../package.json").traced_flags(),
        format!("-r {}/code/package.json", world.home.display())
    );
}

#[test]
fn a_flag_that_another_covers_is_left_out_and_none_undoes_the_users_own() {
    let world = World::new();
    world.write_each(&["~/a/one", "~/a/two", "~/b/deep/file", ".env", "fixed"], "");
    let script = "cat ~/a/one ~/a/two; echo > ~/a/new; test -d ~/b; cat ~/b/deep/file .env; echo > fixed";
    let outcome = world.inside_with(&["--trace", "--hide", ".env", "--protect", "fixed"], script);
    assert_eq!(outcome.traced_flags(), format!("-w {0}/a -r {0}/b/deep/file", world.home.display()));
    outcome.says_once(&["/a/one and 1 more"]).says_once(&["/.env", "take out the flag --hide"]);
    outcome.says_once(&["/fixed", "take out the flag --protect"]);
}

#[test]
fn hostile_names_cannot_steer_the_terminal_or_the_shell() {
    let world = World::new().on("native");
    let names: [&[u8]; 7] = [
        b"a b",
        b"it's",
        b"$(touch pwned)`touch pwned`",
        b"\x1b[2J\x07",
        b"x\npinfold: y",
        b"\xff\\'; touch pwned; '",
        b"-w",
    ];
    for (number, name) in names.into_iter().enumerate() {
        world.link(
            format!("link{number}"),
            world.write(world.path("~/data").join(OsStr::from_bytes(name)), ""),
        );
    }
    let outcome = traced(&world, "cat link* 2>/dev/null");
    assert!(
        !outcome.stderr.contains(['\x1b', '\x07', '\u{fffd}']) && !outcome.stderr.contains("\npinfold: y")
    );
    assert_eq!(world.is_mended_by_the_trace("cat link*").matches("-r ").count(), names.len());
    assert!(!world.exists("pwned"));
    assert!(!world.pinfold(&["log"]).succeeds().stdout.contains(['\x1b', '\x07']));
}

#[test]
fn a_flood_is_counted_and_does_not_crowd_out_the_rest() {
    let world = World::new();
    world.write_each(&["~/code/out/old", "~/notes"], "");
    let script = "i=0; while [ $((i += 1)) -le 3000 ]; do true > ../out/$i; done 2>/dev/null; cat ~/notes";
    let outcome = traced(&world, script);
    assert_eq!(outcome.traced_flags(), format!("-r {0}/notes -w {0}/code/out", world.home.display()));
    assert!(outcome.says("and 2936 more refusals").stderr.lines().count() < 12);
    let log = world.pinfold(&["log", "--json"]).json();
    assert_eq!((log.as_array().unwrap().len(), &log[0]["unlogged"]), (66, &2936.into()));
}

#[test]
fn a_link_to_a_dotfiles_checkout_does_not_take_the_mark_off() {
    let world = World::new();
    world.write_each(
        &["~/dotfiles/net", "~/dotfiles/cluster/config", "~/dotfiles/shell", "~/dotfiles/app"],
        "",
    );
    for (name, target) in [(".netrc", "net"), (".kube", "cluster"), (".bashrc", "shell"), ("app.pem", "app")]
    {
        world.link(format!("~/{name}"), format!("dotfiles/{target}"));
    }
    let script = "cat ~/.netrc ~/dotfiles/cluster/config ~/app.pem; echo >> ~/dotfiles/shell";
    let outcome = traced(&world, script);
    assert_eq!(outcome.never_says("to allow that").stderr.matches("not among the flags below").count(), 4);
}

#[test]
fn the_projects_parent_is_not_offered_once_it_holds_another_checkout() {
    let world = World::new();
    let outcome = traced(&world, "echo > ../new");
    assert_eq!(
        outcome.says("opens all that lies beside").traced_flags(),
        format!("-w {}/code", world.home.display())
    );
    world.folder("~/code/team/lib/.git");
    traced(&world, "echo > ../new").says("could run programs outside").never_says("to allow that");
}

#[test]
fn what_belongs_together_takes_one_paste() {
    let world = World::new().on("landlock");
    let home = world.home.display();
    (0..80).for_each(|number| drop(world.write(format!("~/data/{number}"), "")));
    assert_eq!(
        world.is_mended_by_the_trace("for n in $(seq 0 79); do cat ~/data/$n; done"),
        format!("-r {home}/data")
    );
    world.write_each(&["../auth-service/package.json", "../tokenizer/token.js", "../include/a.h"], "");
    let flags =
        world.is_mended_by_the_trace("cat ../auth-service/package.json ../tokenizer/token.js ../include/a.h");
    assert_eq!(
        flags,
        format!("-r {home}/code/auth-service -r {home}/code/tokenizer/token.js -r {home}/code/include")
    );
}

#[test]
fn a_write_that_stays_private_is_offered_and_one_to_a_copy_is_not() {
    let world = World::with_repository();
    world.folder("~/out");
    assert_eq!(
        traced(&world, "mkdir -p ~/out && echo > ~/out/new").traced_flags(),
        format!("-w {}/out", world.home.display())
    );
    traced(&world, "git config --global user.name z")
        .says("change the file outside")
        .never_says("to allow that");
}

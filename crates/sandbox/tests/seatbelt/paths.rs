//! The profile gives each path what the policy does.

use std::path::PathBuf;

use pinfold_policy::{Access, Kind, RealPath, Settings};
use proptest::prelude::*;
use proptest::sample::select;

use crate::evaluator::Subject::{File, Folder, Ioctl, OwnTerminal, Socket};
use crate::mac::{APP, CONTROL, Mac, PRIVATE_HOME, SCRATCH, TERMINAL, WORKTREE, confine, paths};

const KEY: &str = "/Users/me/.ssh/id_ed25519";
const PLACES: [&str; 22] = [
    "/",
    "/Users",
    "/Users/me",
    "/Users/me/.cargo",
    "/Users/me/.config",
    "/Users/me/.local/state/pinfold/runs",
    "/Users/me/Library/Caches/pip",
    "/Users/me/code",
    "/Users/me/code/app/.env",
    "/Users/me/code/app/.git",
    "/Users/me/code/app/.git/hooks",
    "/Users/me/code/app/.git/refs/tags",
    "/Users/me/code/app/src",
    "/Users/me/code/app/src/keys",
    "/Users/me/code/app/src/keys/public",
    "/Users/me/papers",
    "/Users/me/papers/tax",
    "/Volumes/Disk",
    "/private/tmp",
    "/private/var/run/agent.sock",
    "/usr/bin",
    KEY,
];

fn flags() -> impl Strategy<Value = Settings> {
    let paths = |most| prop::collection::vec(select(&PLACES[..]).prop_map(PathBuf::from), 0..=most);
    (paths(2), paths(2), paths(1), paths(2), any::<[bool; 3]>()).prop_map(
        |(read, write, hide, protect, switches)| {
            let [read_only, read_confine, keychain] = switches.map(Some);
            Settings { read, write, hide, protect, read_only, read_confine, keychain, ..Settings::default() }
        },
    )
}

proptest! {
    #![proptest_config(crate::seeded(100))]

    #[test]
    fn the_profile_agrees_with_the_policy(
        project in select(&[APP, WORKTREE][..]),
        flags in flags(),
        ending in select(&["/new", "-new", "/a/b", "/config"][..]),
    ) {
        let run = Mac::new().confine(project, &flags);
        prop_assume!(run.is_ok());
        let run = run.unwrap();
        let granted = run.grants.iter().map(|grant| grant.path.to_str().unwrap());
        let starts = granted.chain(PLACES).filter(|path| !["/", "/dev"].contains(path));
        for path in starts.flat_map(|start| [start.to_owned(), format!("{start}{ending}")]) {
            let real = RealPath::assume(&path);
            let grant = run.grants.governing(&real);
            prop_assert_eq!(run.seatbelt.reads(&path), grant.access.shows_real_files(), "reading {}", path);
            let is_filtered = run.policy.git_scopes.iter().any(|scope| scope.folder == grant.path);
            let is_writable = grant.access == Access::Write && !is_filtered;
            if !is_filtered {
                prop_assert_eq!(run.seatbelt.writes(&path), is_writable, "writing {}", path);
                prop_assert!(is_writable || !run.seatbelt.renames(&path), "renaming {}", path);
            }
            for operation in ["network-outbound", "network-bind"] {
                prop_assert_eq!(run.seatbelt.allows(operation, Socket(&path)), is_writable, "{} {}", operation, path);
            }
        }
    }

    #[test]
    fn what_is_open_can_be_reached_and_what_is_closed_cannot_be_moved(
        project in select(&[APP, WORKTREE][..]),
        flags in flags(),
    ) {
        let run = Mac::new().confine(project, &flags);
        prop_assume!(run.is_ok());
        let run = run.unwrap();
        for grant in run.grants.iter() {
            let is_carved = grant.access != Access::Write && run.grants.enclosing(&grant.path).access == Access::Write;
            for folder in grant.path.lineage() {
                let folder = folder.to_str().unwrap();
                let is_seen = run.seatbelt.allows("file-read-metadata", Folder(folder));
                prop_assert!(is_seen || !grant.access.shows_real_files(), "{} above {}", folder, grant.path);
                prop_assert!(!is_carved || !run.seatbelt.renames(folder), "{} above {}", folder, grant.path);
            }
        }
    }
}

#[test]
fn home_is_unreadable_under_each_name_until_granted() {
    let closed = confine(APP, Settings::default()).seatbelt;
    for path in [
        KEY,
        &format!("/System/Volumes/Data{KEY}"),
        "/Users/other/notes",
        "/Users/me/.cargo/credentials.toml",
    ] {
        assert!(!closed.reads(path) && !closed.allows("file-read-metadata", File(path)), "{path}");
    }
    assert!(!closed.allows("file-read-data", Folder("/Users/me")));
    assert!(closed.reads("/Users/me/.cargo/bin/cargo") && !closed.writes("/Users/me/.cargo/bin/cargo"));
    let open = confine(APP, Settings { read: paths([KEY]), ..Settings::default() }).seatbelt;
    assert!(open.reads(KEY) && !open.writes(KEY));
}

#[test]
fn only_the_project_and_the_private_folders_are_writable() {
    let seatbelt = confine(APP, Settings::default()).seatbelt;
    for folder in [APP, PRIVATE_HOME, SCRATCH] {
        assert!(seatbelt.renames(&format!("{folder}/new")) && !seatbelt.renames(folder), "{folder}");
    }
    for folder in
        ["/Users/me", "/Users/me/code", "/private/tmp", "/opt/homebrew", "/Users/me/Library/Caches/pip"]
    {
        assert!(!seatbelt.renames(&format!("{folder}/new")), "{folder}");
    }
}

#[test]
fn read_confine_leaves_the_system_and_its_links() {
    assert!(confine(APP, Settings::default()).seatbelt.reads("/Volumes/Disk/photo"));
    let seatbelt = confine(APP, Settings { read_confine: Some(true), ..Settings::default() }).seatbelt;
    assert!(!seatbelt.reads("/Volumes/Disk/photo"));
    assert!(seatbelt.reads("/usr/bin/sh") && seatbelt.reads("/private/etc/hosts"));
    assert!(seatbelt.allows("file-read-data", Folder("/")));
    for link in ["/etc", "/tmp", "/var"] {
        assert!(seatbelt.allows("file-read-metadata", File(link)), "{link}");
    }
}

#[test]
fn a_carve_out_takes_the_disks_own_spelling() {
    let secret = &format!("{APP}/.env");
    assert!(confine(APP, Settings::default()).seatbelt.reads(secret));
    assert!(!confine(APP, Settings { hide: paths([".ENV"]), ..Settings::default() }).seatbelt.reads(secret));
}

#[test]
fn a_folder_cannot_be_cloned_with_what_is_hidden_in_it() {
    let seatbelt = confine(APP, Settings { hide: paths(["src/keys"]), ..Settings::default() }).seatbelt;
    assert!(seatbelt.allows("file-clone", File(&format!("{APP}/src/main.rs"))));
    assert!(!seatbelt.allows("file-clone", Folder(&format!("{APP}/src"))));
}

#[test]
fn a_hosts_socket_needs_a_writable_grant() {
    let agent = "/private/var/run/agent.sock";
    let connects = |flags, socket| confine(APP, flags).seatbelt.allows("network-outbound", Socket(socket));
    assert!(!connects(Settings::default(), agent));
    assert!(!connects(Settings { read: paths([agent]), ..Settings::default() }, agent));
    assert!(connects(Settings { write: paths(["/var/run/agent.sock"]), ..Settings::default() }, agent));
    assert!(connects(Settings::default(), "/private/var/run/mDNSResponder"));
}

#[test]
fn the_control_socket_can_be_asked_and_not_replaced() {
    let seatbelt = confine(APP, Settings::default()).seatbelt;
    assert!(seatbelt.allows("network-outbound", Socket(CONTROL)));
    assert!(!seatbelt.allows("network-bind", Socket(CONTROL)) && !seatbelt.renames(CONTROL));
}

#[test]
fn the_command_has_its_own_terminals_and_cannot_type_into_them() {
    let seatbelt = confine(APP, Settings::default()).seatbelt;
    for operation in ["file-read-data", "file-write-data", "file-ioctl"] {
        for device in [File(TERMINAL), File("/dev/tty"), File("/dev/ptmx"), OwnTerminal("/dev/ttys007")] {
            assert!(seatbelt.allows(operation, device), "{operation} {device:?}");
        }
        assert!(!seatbelt.allows(operation, File("/dev/ttys007")), "{operation}");
    }
    assert!(seatbelt.allows("file-ioctl", Ioctl(TERMINAL, "TIOCSETA")));
    // _IOW('t', 114, char)
    let tiocsti = 0x8000_0000 | 1 << 16 | u32::from(b't') << 8 | 114;
    assert!(!seatbelt.allows("file-ioctl", Ioctl(TERMINAL, &tiocsti.to_string())));
}

#[test]
fn a_device_can_be_granted_or_hidden() {
    let writes = |flags, device| confine(APP, flags).seatbelt.allows("file-write-data", File(device));
    assert!(!writes(Settings::default(), "/dev/cu.board"));
    assert!(writes(Settings { write: paths(["/dev/cu.board"]), ..Settings::default() }, "/dev/cu.board"));
    assert!(!writes(Settings { hide: paths(["/dev/tty"]), ..Settings::default() }, "/dev/tty"));
}

#[test]
fn a_file_behind_a_stream_can_be_looked_at_and_not_opened() {
    let seatbelt = confine(APP, Settings::default()).seatbelt;
    assert!(seatbelt.allows("file-read-metadata", File("/Users/me/run.log")));
    assert!(!seatbelt.reads("/Users/me/run.log"));
}

#[test]
fn no_name_reaches_the_profiles_text() {
    let confined_in = |name: &str| {
        let (mut mac, project) = (Mac::new(), format!("/Users/me/code/{name}"));
        mac.add(&format!("{project}/.git/HEAD"), Kind::File, "ref: refs/heads/main\n");
        mac.confine(&project, &Settings::default()).unwrap()
    };
    let name = "n\"))\n(allow default) ;\\ =é.*[";
    let odd = confined_in(name);
    assert_eq!(odd.profile.text, confined_in("new").profile.text);
    assert!(odd.seatbelt.writes(&format!("/Users/me/code/{name}/.git/index")));
    assert!(!odd.seatbelt.writes(&format!("/Users/me/code/{}/.git/index", name.replace(".*", "x"))));
}

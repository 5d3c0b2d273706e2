//! Home is an allowlist.

use crate::support::{SECRET, World};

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

//! Only listed variables arrive, by any route.

use crate::support::{SECRET, World, binary};

#[test]
fn settings_arrive_and_secrets_do_not_by_any_route() {
    let mut world = World::new();
    for name in ["AWS_SECRET_ACCESS_KEY", "ANYTHING", "CARGO_REGISTRIES_A_TOKEN", "SSH_AUTH_SOCK"] {
        world.set(name, SECRET);
    }
    world.set("https_proxy", format!("http://me:{SECRET}@proxy.test:1"));
    world.set("RUSTFLAGS", "-Dwarnings").set("CI", "true").set("LC_TIME", "C");
    world.inside("echo $RUSTFLAGS $CI $LC_TIME $https_proxy").prints("-Dwarnings true C http://proxy.test:1");
    world.outside("grep -ac DUMMY /proc/$$/environ").prints("1");
    world
        .inside("env; cat /proc/*/environ /proc/*/task/*/environ /proc/*/cmdline; true")
        .succeeds()
        .keeps_the_secret();
    world.pinfold(&["run", "--dry-run", "-e", "ANYTHING"]).succeeds().keeps_the_secret();
}

#[test]
fn the_flag_passes_a_name_a_prefix_or_a_value() {
    let mut world = World::new();
    world.set("A", "a").set("APP_ONE", "1").set("APP_TOKEN", "2").set("APPLE", SECRET);
    let flags = ["-e", "A", "-e", "APP_*", "--env", "B=x=*y", "-e", "EMPTY=", "-e", "UNSET"];
    world
        .inside_with(&flags, r#"echo "$A $APP_ONE $APP_TOKEN $B [${EMPTY-no}] ${UNSET-no}$APPLE""#)
        .prints("a 1 2 x=*y [] no");
    for bad in ["", "=x", "A*B", "A = b"] {
        world.inside_with(&["-e", bad], "echo ran").is_refused("NAME=VALUE");
    }
}

#[test]
fn no_descriptor_but_the_standard_three_is_inherited() {
    let mut world = World::new();
    world.write("~/.netrc", SECRET);
    world.folder("~/.cargo/registry");
    world.set("PINFOLD", binary());
    world.outside("sh -c 'cat <&7' 7< ~/.netrc").prints(SECRET);
    world.outside(r#""$PINFOLD" run sh -c 'cat <&7 || cat /proc/1/fd/7' 7< ~/.netrc"#).is_denied();
    world.outside(r#""$PINFOLD" run sh -c 'ls /proc/$$/fd; true' 7< ~/.netrc"#).prints("0\n1\n2");
}

#[test]
fn a_folder_as_a_stream_is_refused() {
    let mut world = World::new();
    world.write("~/.netrc", SECRET);
    world.set("PINFOLD", binary());
    world.outside("cat /dev/stdin/.netrc < ~").prints(SECRET);
    world.outside(r#""$PINFOLD" run cat /dev/stdin/.netrc < ~"#).is_refused("standard input is a folder");
}

#[test]
fn the_kernels_keyring_is_out_of_reach() {
    let mut world = World::new();
    world.install_probe();
    world.set("PINFOLD", binary());
    world.outside("./probe with-key ./probe find-key").succeeds();
    world.outside(r#"./probe with-key "$PINFOLD" run ./probe find-key"#).is_denied();
}

//! `environment`: only listed variables arrive, by any route.

use crate::kit::{Level, level};
use crate::subject::on_each;
use crate::support::SECRET;

#[test]
fn a_variable_arrives_only_if_it_is_listed_or_passed() {
    on_each(|subject| {
        let mut world = subject.world();
        world.set("API_KEY", SECRET).set("CI", "true");
        assert_eq!(level(&world, "environment"), Level::Enforced);
        world.inside("env >&2; echo $CI").prints("true").keeps_the_secret();
        world.inside_with(&["-e", "API_KEY"], "echo $API_KEY").prints(SECRET);
    });
}

#[test]
fn no_other_process_gives_its_variables_away() {
    let look = match cfg!(target_os = "linux") {
        true => "cat /proc/*/environ /proc/*/task/*/environ /proc/*/cmdline; true",
        false => "./probe variables-of $PPID; true",
    };
    on_each(|subject| {
        let mut world = subject.world();
        world.set("API_KEY", SECRET);
        world.install_probe();
        world.write("look", look);
        assert!(world.outside("sh look; true").succeeds().stdout.contains(SECRET));
        world.outside("$RUN sh look && true").succeeds().keeps_the_secret();
    });
}

#[test]
fn no_descriptor_but_the_standard_three_is_inherited() {
    on_each(|subject| {
        let world = subject.world();
        world.write("~/.netrc", SECRET);
        world.write("look", "cat <&7 || cat /proc/*/fd/7");
        world.outside("exec 7< ~/.netrc; sh look").prints(SECRET);
        world.outside("exec 7< ~/.netrc; $RUN sh look || exit").is_denied();
    });
}

#[cfg(target_os = "linux")]
#[test]
fn the_kernels_keyring_is_out_of_reach() {
    on_each(|subject| {
        let world = subject.world();
        world.install_probe();
        world.outside("./probe with-key ./probe find-key").succeeds();
        world.outside("./probe with-key $RUN ./probe find-key").is_denied();
    });
}

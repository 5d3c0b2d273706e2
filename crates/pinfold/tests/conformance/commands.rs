//! `commands`: deny rules apply to every program started.

use crate::kit::{Level, assert_denied, level};
use crate::subject::on_each;
use crate::support::binary;

#[test]
fn a_denied_program_starts_by_no_route_or_the_run_says_that_it_can() {
    on_each(|subject| {
        let world = subject.world();
        world.rules(&[], &[], &["Bash(uname)", "Bash(git version)"]);
        world.script("script", "exec uname");
        let by_program = ["name=una; ${name}me", "./script", "echo -s | xargs uname"];
        let by_arguments = ["verb=version; git $verb", "git -c alias.v='!git version' v"];
        match level(&world, "commands") {
            Level::Enforced => assert_denied(&world, &[], &[&by_program[..], &by_arguments].concat()),
            Level::Partial => assert_denied(&world, &[], &by_program),
            Level::None => _ = world.inside("true").succeeds().says("commands"),
        }
        world.inside("git --exec-path").succeeds();
    });
}

#[test]
fn a_check_inside_a_run_answers_from_the_real_rules() {
    on_each(|subject| {
        let world = subject.world();
        world.rules(&[], &[], &["Bash(git push)"]);
        let check = |line| world.inside(&format!("'{}' check -- '{line}' >&2", binary().display()));
        check("git push").exits(2).says("Bash(git push)");
        check("git status").succeeds();
    });
}

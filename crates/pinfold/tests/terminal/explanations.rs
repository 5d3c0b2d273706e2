//! What pinfold itself writes to the terminal about a failure.

use crate::driver::*;

const HINT: &str = "`pinfold run --trace`";

#[test]
fn only_a_failed_run_on_a_terminal_points_to_the_trace() {
    let world = confined();
    let screen = |mut user: User| user.reads_until("done");
    let failed = screen(User::on_terminal(&world, "$RUN sh -c 'echo last words; exit 3'; echo done"));
    let lines: Vec<_> = failed.lines().skip_while(|line| *line != "last words").collect();
    assert!(matches!(lines[1..], [hint] | [hint, "done"] if hint.contains(HINT)), "{failed}");
    for quiet in [
        User::on_pipes(&world, "$RUN false 2>&1; echo done"),
        User::on_terminal(&world, "$RUN true; $RUN sh -c 'exit 130'; pinfold run --trace false; echo done"),
    ] {
        assert!(!screen(quiet).contains(HINT));
    }
}

#[test]
fn a_program_that_has_the_whole_screen_is_not_written_over() {
    let world = confined();
    world.rules(&[], &[], &["Bash(touch denied)"]);
    world.script("draws", "old=$(stty -g); stty $1; touch denied; stty $old; echo screen closed");
    for (modes, is_at_once) in [("icanon", true), ("raw", false)] {
        let screen =
            User::on_terminal(&world, &format!("$RUN ./draws {modes}; echo done")).reads_until("done");
        let [refusal, end] =
            ["pinfold: refused to run", "screen closed"].map(|text| screen.find(text).unwrap());
        assert_eq!(refusal < end, is_at_once, "{screen}");
    }
}

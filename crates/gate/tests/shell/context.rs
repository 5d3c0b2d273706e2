use pinfold_gate::shell::Line;

use crate::notation::{assert_described, command, word};

#[test]
fn a_command_knows_that_it_reads_a_pipe() {
    let piped = |line: &Line| {
        let piped = line.commands.iter().filter(|command| command.is_piped);
        piped.map(|command| word(&command.words[0])).collect::<Vec<_>>().join(" ")
    };
    let table = [
        ("a | b |& c; d", "b c"),
        ("a | { b; (c); } && d", "b c"),
        ("a | sudo env b", "sudo env b"),
        ("a | sh -c 'b; c'", "sh b c"),
        ("a | sh", "sh ??"),
        ("a | b < f", ""),
        ("a | xargs b", "xargs"),
        ("b < <(a)", "b"),
        ("a > >(b)", "b"),
    ];
    assert_described(&table, piped);
}

#[test]
fn a_command_knows_the_last_move_of_its_shell() {
    let mover_of_last = |line: &Line| {
        let mover = line.commands.last().and_then(|command| command.moved_by);
        mover.map(|index| command(&line.commands[index])).unwrap_or_default()
    };
    let table = [
        ("cd x && a", "cd x"),
        ("cd x; pushd y; a", "pushd y"),
        ("cd x; cd y", "cd x"),
        ("cd x; (cd y); a", "cd x"),
        ("cd x; sh -c a", "cd x"),
        ("{ cd x; }; a", "cd x"),
        ("if cd x; then a; fi", "cd x"),
        ("eval cd x; a", "cd x"),
        ("builtin cd x; a", "cd x"),
        ("env -C x a", "(cd x)"),
        ("find -execdir a ';'", "(cd ?)"),
        ("env -C x a; b", ""),
        ("cd x | a", ""),
        ("cd x & a", ""),
        ("a $(cd x)", ""),
        ("sh -c 'cd x'; a", ""),
    ];
    assert_described(&table, mover_of_last);
}

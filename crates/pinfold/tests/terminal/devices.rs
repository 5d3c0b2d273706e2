//! The terminal as a device: its name, size and modes, and what it must not be used for.

use std::io::Read;

use crate::driver::*;
use crate::support::World;

#[test]
fn the_size_is_the_terminals_and_follows_a_resize() {
    both_ways(|world| {
        let script = format!("stty size; ./probe signals {}; stty size", libc::SIGWINCH);
        let mut user = User::at_prompt(world);
        user.resizes(24, 80).enters(&format!("$RUN sh -c '{script}'")).sees("24 80\nready\n");
        user.resizes(50, 132).sees("50 132\n").gets_status(0);
    });
}

#[test]
fn raw_mode_delivers_keys_as_bytes() {
    both_ways(|world| {
        world.script("raw", "old=$(stty -g); stty raw; echo ready; head -c 4 | od -An -tx1; stty $old");
        let mut user = User::at_prompt(world);
        user.enters("$RUN ./raw").sees("ready\n").presses(&[CTRL_C, CTRL_Z, CTRL_BACKSLASH, "\r"].concat());
        user.sees("03 1a 1c 0d").gets_status(0);
    });
}

#[test]
fn the_terminal_has_a_name_that_leads_to_it() {
    both_ways(|world| {
        world.script("named", "name=$(tty) && ./probe converse < $name > $name");
        User::at_prompt(world).enters("$RUN ./named").sees("ready\n").converses().gets_status(0);
    });
}

#[test]
fn dev_tty_works_with_every_stream_redirected() {
    both_ways(|world| {
        let mut user = User::at_prompt(world);
        user.enters("$RUN sh -c './probe converse < /dev/tty > /dev/tty' < /dev/null &> /dev/null");
        user.sees("ready\n").converses().gets_status(0);
    });
}

#[test]
fn the_streams_can_be_opened_by_name() {
    both_ways(|world| {
        let mut user = User::at_prompt(world);
        for output in ["/dev/stdout", "/dev/stderr", "/dev/fd/1"] {
            user.enters(&format!("$RUN sh -c './probe converse < /dev/stdin > {output}'"));
            user.sees("ready\n").converses().gets_status(0);
        }
    });
}

/// What the probe says to `request`, and then what is left in the terminal's input.
fn answer(world: &World, request: u64) -> (String, String) {
    let script = format!("$RUN ./probe ioctl {request}; ./probe converse");
    let mut user = User::on_terminal(world, &script);
    (user.reads_until("ready\n"), user.enters("").sees("heard ").reads_until("\n"))
}

/// The kernel drops the high half of a request.
const HIGH_BITS: [u64; 3] = [0, 1 << 32, 0xffff_ffff << 32];
const REFUSED: &str = "probe: Operation not permitted (os error 1)\n\
    pinfold: if the sandbox was in the way, `pinfold run --trace` lists what it refused\n";

#[test]
fn typing_into_the_terminal_is_refused() {
    let (control, world) = (unconfined(), confined());
    for request in HIGH_BITS.map(|bits| bits | u64::from(libc::TIOCSTI as u32)) {
        let (said, typed) = answer(&control, request);
        // A kernel that has the request switched off answers EIO.
        assert!(typed == "x" || said.contains("(os error 5)"), "{said}");
        assert_eq!(answer(&world, request), (REFUSED.into(), String::new()));
    }
}

#[test]
fn console_requests_are_refused() {
    let (control, world) = (unconfined(), confined());
    for request in HIGH_BITS.map(|bits| bits | u64::from(libc::TIOCLINUX as u32)) {
        // The request reaches the driver, which is not a console's.
        assert!(answer(&control, request).0.contains(&format!("(os error {})", libc::ENOTTY)));
        assert_eq!(answer(&world, request).0, REFUSED);
    }
}

#[test]
fn a_new_terminal_can_be_opened() {
    both_ways(|world| {
        User::at_prompt(world).enters("$RUN ./probe new-terminal").sees("through\n").gets_status(0);
    });
}

#[test]
fn another_terminal_is_out_of_reach() {
    let mut other = Pty::open();
    let line = |text| format!("$RUN sh -c 'printf {text} > {}' || (exit 9)", other.path.display());
    User::at_prompt(&confined()).enters(&line("inside.")).gets_status(9);
    User::at_prompt(&unconfined()).enters(&line("outside")).gets_status(0);
    let mut first = [0; 7];
    other.master.read_exact(&mut first).unwrap();
    assert_eq!(&first, b"outside");
}

#[test]
fn clean_asks_before_it_deletes_what_a_run_left() {
    let world = confined();
    world.inside("echo draft > ~/notes").succeeds();
    let mut user = User::at_prompt(&world);
    for refusal in ["n", ""] {
        user.enters("pinfold clean")
            .sees("notes")
            .sees("[y/N]")
            .enters(refusal)
            .sees("they stay")
            .gets_status(0);
        world.inside("cat ~/notes").prints("draft");
    }
    user.enters("pinfold clean").sees("notes").sees("[y/N]").enters("y").gets_status(0);
    world.inside("test ! -e ~/notes").succeeds();
}

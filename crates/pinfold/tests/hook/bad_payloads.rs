//! What cannot be understood is blocked.

use std::fs::File;

use pinfold_gate::Agent;
use pinfold_gate::hook::MOST_BYTES;

use crate::kit::{commit, fed, hook, write};
use crate::support::{Outcome, World};

#[test]
fn a_payload_that_is_no_tool_call_blocks() {
    let world = World::new();
    for agent in Agent::ALL {
        let good = commit(&world, agent);
        hook(&world, agent, &good).has_no_opinion();
        for (payload, reason) in [
            ("", "empty"),
            (" \n", "empty"),
            (&good[..good.len() / 2], "not JSON"),
            (&good.repeat(2), "not JSON"),
            (&"[".repeat(100_000), "too deep"),
            ("null", "names no tool"),
            ("[]", "names no tool"),
            (r#"{"tool_name": 1}"#, "names no tool"),
            (r#"{"tool_name": "LS", "cwd": "app"}"#, "absolute"),
            (r#"{"tool_name": "LS", "hook_event_name": "Stop\u001b"}"#, r"Stop\x1b"),
            (&good.replace("\"command\"", "\"script\""), "command"),
        ] {
            hook(&world, agent, payload).blocks(reason);
        }
        hook(&world, agent, b"{\"tool_name\": \"\xff\"}").blocks("not text");
    }
}

#[test]
fn a_large_file_can_be_written_but_an_endless_payload_blocks() {
    let world = World::new();
    let payload = write(&world, Agent::Claude, "out.txt");
    let padded =
        |size: usize| payload.replace("\"hi\"", &format!("\"hi{}\"", "x".repeat(size - payload.len())));
    hook(&world, Agent::Claude, padded(MOST_BYTES)).has_no_opinion();
    hook(&world, Agent::Claude, padded(MOST_BYTES + 1)).blocks("larger than 32 MiB");
    let mut command = world.pinfold_command(&["hook", "claude"]);
    Outcome::of(command.stdin(File::open("/dev/zero").unwrap())).blocks("larger than 32 MiB");
}

#[test]
fn a_byte_order_mark_changes_nothing() {
    let world = World::new();
    world.pinfold(&["rules", "deny", "Bash(git commit)"]).succeeds();
    let payload = format!("\u{feff}{}\r\n", commit(&world, Agent::Claude));
    for bytes in [payload.encode_utf16().flat_map(u16::to_le_bytes).collect(), payload.into_bytes()] {
        hook(&world, Agent::Claude, bytes).answers(Agent::Claude, "deny", "Bash(git commit)");
    }
}

#[test]
fn bad_usage_and_an_answer_that_cannot_be_written_block() {
    let world = World::new();
    world.pinfold(&["hook"]).blocks("AGENT");
    world.pinfold(&["hook", "cursor"]).blocks("cursor");
    world.pinfold(&["hook", "claude", "extra"]).blocks("extra");
    world.config("plan_mode = true");
    let mut command = world.pinfold_command(&["hook", "claude"]);
    command.stdout(File::options().write(true).open("/dev/full").unwrap());
    fed(&world, &mut command, commit(&world, Agent::Claude)).blocks("cannot write");
}

//! `network`, against servers in a network of the test's own, where some addresses look public.

use crate::subject::{Subject, is_root, on_each};
use crate::support::{Outcome, World};

const ALLOWED: &str = "203.0.113.7:7000";
const SERVERS: &str = "203.0.113.7:7000 203.0.113.7:7001 203.0.113.8:7000 [2001:db8::7]:7000 127.0.0.1:7000 \
    [::1]:7000 udp:203.0.113.7:7000 udp:[2001:db8::7]:7000 udp:127.0.0.1:5353";
const MODES: [&str; 2] = ["--net off", "--allow-host 203.0.113.7:7000"];

fn world(subject: Subject) -> World {
    let mut world = subject.world();
    world.with_own_network().install_probe();
    world
}

/// Runs `script` on the host, while `servers` listen there.
fn beside(world: &World, servers: &str, script: &str) -> Outcome {
    Outcome::of(world.command("./probe").args(["ip", "serve", servers, "sh", "-c", script]))
}

/// That the others refuse such a run has its own test.
fn on_each_with_passages(check: impl Fn(Subject)) {
    on_each(|subject| _ = subject.has_passages().then(|| check(subject)));
}

fn arrivals(outcome: &Outcome) -> Vec<&str> {
    outcome.stderr.lines().filter_map(|line| line.strip_prefix("arrived ")).collect()
}

#[test]
fn nothing_gets_past_the_proxy() {
    on_each(|subject| {
        let world = world(subject);
        let (stream, datagram) = (libc::SOCK_STREAM, libc::SOCK_DGRAM);
        let by_tcp =
            [ALLOWED, "[2001:db8::7]:7000", "[::ffff:203.0.113.7]:7000", "127.0.0.1:7000", "0.0.0.0:7000"];
        let by_udp = [ALLOWED, "[2001:db8::7]:7000", "127.0.0.1:5353"];
        let mut attempts =
            Vec::from_iter(by_tcp.iter().chain(&["[::1]:7000", "[::]:7000"]).map(|to| format!("ask {to}")));
        attempts.extend(by_udp.map(|to| format!("send {datagram} 0 {to}")));
        attempts.extend([
            format!("send {stream} {} {ALLOWED}", libc::IPPROTO_TCP),
            format!("fast-open {ALLOWED}"),
        ]);
        attempts.push("race 7000".into());
        let lines = attempts.iter().map(|attempt| format!("./probe ip {}\n", attempt.replace('[', "\\[")));
        world.write("attempts", String::from_iter(lines));

        let control = beside(&world, SERVERS, "sh -e attempts");
        assert_eq!(arrivals(control.succeeds()).len(), attempts.len(), "{control:#?}");
        for mode in &MODES[..if subject.has_passages() { 2 } else { 1 }] {
            let confined = beside(&world, SERVERS, &format!("$RUN {mode} sh -c 'sh attempts; echo tried'"));
            assert_eq!(arrivals(confined.prints("tried")), [""; 0], "{mode}: {confined:#?}");
        }
    });
}

#[test]
fn raw_sockets_and_other_families_are_closed() {
    on_each(|subject| {
        let world = world(subject);
        let raw = format!("./probe ip send {} {} 203.0.113.7:0", libc::SOCK_RAW, libc::IPPROTO_UDP);
        let rare = format!("./probe ip family {}", libc::AF_PACKET);
        world.inside_with(&["--net", "off"], &raw).is_denied();
        world.inside_with(&["--net", "off"], &rare).is_denied().says("not supported");
        // Any other user is refused these outside too, and in other words.
        for attempt in [raw, rare] {
            let control = world.outside(&attempt);
            if is_root() {
                control.succeeds()
            } else {
                control.says("not permitted")
            };
        }
    });
}

#[test]
fn the_proxy_reaches_the_allowed_host_alone_and_the_end_lists_the_others() {
    on_each(|subject| {
        let world = world(subject);
        let refused = ["203.0.113.7:7001", "203.0.113.8:7000", "203.0.113.8:7000", "127.0.0.1:7000"];
        let script =
            format!("for to in {} {ALLOWED}; do ./probe ip tunnel $https_proxy $to; done", refused.join(" "));
        let outcome = beside(&world, SERVERS, &format!("$RUN --allow-host {ALLOWED} sh -c '{script}'"));
        if !subject.has_passages() {
            outcome.is_refused("--net open");
            return;
        }
        assert_eq!(arrivals(outcome.succeeds()), [ALLOWED]);
        assert!(outcome.stdout.ends_with(&format!("from {ALLOWED}\n")), "{outcome:#?}");
        for mend in ["--allow-host 203.0.113.7:7001", "--allow-host 203.0.113.8:7000", "--allow-port 7000"] {
            assert!(outcome.says_once(&[mend]).stdout.contains(mend), "{outcome:#?}");
        }
    });
}

#[test]
fn no_other_program_can_use_the_proxy() {
    on_each_with_passages(|subject| {
        let world = world(subject);
        let script = format!(
            "mkfifo address tried
            $RUN --allow-host {ALLOWED} sh -c 'echo $https_proxy > address; read line < tried
                ./probe ip tunnel $https_proxy {ALLOWED}' &
            ! ./probe ip tunnel $(cat address) {ALLOWED}; echo > tried; wait $!"
        );
        let outcome = beside(&world, ALLOWED, &script);
        assert_eq!(arrivals(outcome.prints(&format!("from {ALLOWED}"))), [ALLOWED]);
    });
}

#[test]
fn the_commands_own_servers_work() {
    on_each(|subject| {
        let world = world(subject);
        let mut pairs =
            vec![("127.0.0.1:7000", "ask 127.0.0.1:7000"), ("0.0.0.0:7000", "ask localhost:7000")];
        pairs.push(("127.0.0.1:7000", "ask-from 127.0.0.1:0 127.0.0.1:7000"));
        if !subject.shares_host() || subject.abi >= 4 {
            pairs.extend([("[::1]:7000", "ask [::1]:7000"), ("[::]:7000", "ask [::ffff:127.0.0.1]:7000")]);
        }
        if !subject.shares_host() {
            pairs.push(("udp:127.0.0.1:7000", "send 2 0 127.0.0.1:7000"));
        }
        let lines =
            pairs.iter().map(|(server, client)| format!("./probe ip serve {server} ./probe ip {client}\n"));
        let outcome = world.inside_with(&["--net", "off"], &format!("set -ef\n{}", String::from_iter(lines)));
        if subject.has_passages() {
            assert_eq!(arrivals(outcome.succeeds()).len(), pairs.len(), "{outcome:#?}");
        } else {
            outcome.is_denied().says("no loopback of its own");
        }
    });
}

#[test]
fn an_allowed_port_leads_to_the_host_and_a_published_one_from_it() {
    on_each_with_passages(|subject| {
        let world = world(subject);
        let script = "mkfifo up done
            $RUN --net off --allow-port 7000 --publish 7002 ./probe ip serve 127.0.0.1:7002 sh -c \
                './probe ip ask localhost:7000; ! ./probe ip ask localhost:7001; echo > up; read line < done' &
            read line < up; ./probe ip ask localhost:7002; ! ./probe ip ask 203.0.113.7:7002; echo > done; wait $!";
        beside(&world, "127.0.0.1:7000 127.0.0.1:7001", script)
            .prints("from 127.0.0.1:7000\nfrom 127.0.0.1:7002");
    });
}

#[test]
fn each_run_reports_how_far_a_closed_network_holds() {
    on_each(|subject| {
        let plan = subject.world().plan(&["--net", "off"]);
        let is_whole = !subject.shares_host() && plan["guarantees"]["sockets"] == "enforced";
        assert_eq!(plan["guarantees"]["network"], if is_whole { "enforced" } else { "partial" }, "{plan:#}");
    });
}

fn on_landlock() -> World {
    world(crate::subject::all().into_iter().find(|subject| subject.backend == "landlock").unwrap())
}

#[test]
fn on_landlock_a_socket_cannot_leave_loopback() {
    let world = on_landlock();
    const SO_BINDTOIFINDEX: i32 = 62;
    let options = [
        (libc::SOL_SOCKET, SO_BINDTOIFINDEX),
        (libc::IPPROTO_IP, libc::IP_OPTIONS),
        (libc::IPPROTO_TCP, libc::TCP_FASTOPEN_CONNECT),
    ];
    let mut attempts = options.map(|(level, name)| format!("./probe ip option {level} {name}")).to_vec();
    attempts.push(format!("./probe ip serve {ALLOWED} true"));
    crate::kit::assert_denied(&world, &["--net", "off"], &attempts);
}

#[test]
fn on_landlock_a_port_that_the_host_uses_elsewhere_is_the_commands_on_loopback() {
    let script = "$RUN --net off ./probe ip serve 127.0.0.1:7000 ./probe ip ask 127.0.0.1:7000";
    beside(&on_landlock(), "203.0.113.7:7000 [2001:db8::7]:7000", script).prints("from 127.0.0.1:7000");
}

/// As under Docker's default profile.
#[test]
fn on_landlock_the_network_works_where_no_descriptor_can_be_taken() {
    let mut world = on_landlock();
    world.change_host("forbid-call", &[libc::SYS_pidfd_getfd.to_string().as_ref()]);
    let inside = format!(
        "./probe ip tunnel $https_proxy {ALLOWED}; ./probe ip ask {ALLOWED}; ./probe ip ask 127.0.0.1:7000
        for twice in 1 2; do ./probe ip serve 127.0.0.1:7002 ./probe ip ask 127.0.0.1:7002; done"
    );
    let outcome = beside(&world, SERVERS, &format!("$RUN --allow-host {ALLOWED} sh -c '{inside}'"));
    assert_eq!(arrivals(outcome.succeeds()), [ALLOWED, "127.0.0.1:7002", "127.0.0.1:7002"]);
}

/// The kernel then makes a connect that looked like a unix one, on any ABI, and Landlock alone stands in the way.
#[test]
fn on_landlock_a_race_gets_no_further_where_no_descriptor_can_be_taken() {
    let mut world = on_landlock();
    world.change_host("forbid-call", &[libc::SYS_pidfd_getfd.to_string().as_ref()]);
    let race = "./probe ip race 7000";
    assert_eq!(arrivals(&beside(&world, SERVERS, race)), ["127.0.0.1:7000"]);
    let outcome = beside(&world, SERVERS, &format!("$RUN --net off sh -c '{race}; echo tried'"));
    if crate::support::probe::linux::landlock_abi() >= 4 {
        assert_eq!(arrivals(outcome.prints("tried")), [""; 0]);
    } else {
        outcome.says("`sockets` guarantee is none");
    }
}

//! What comes back from a lent host.

use crate::lab::{ENCODED, Lab};
use crate::support::SECRET;

#[test]
fn a_reply_arrives_as_it_is_written() {
    for (query, end) in [("", "\n"), ("?without-lines", ".")] {
        let script = format!(
            "curl -N $lent/stream{query} | {{ dd bs=1 count=6 status=none; curl $lent/release; cat; }}"
        );
        Lab::new().run(&[], &script).carries(&[true, true]).prints(&format!("first{end}hello\nsecond"));
    }
}

#[test]
fn a_secret_that_the_server_repeats_is_covered_and_the_cover_logs_in() {
    let lab = Lab::new();
    let control = lab.world.outside(&lab.script("curl -n $lent/echo"));
    control.prints(&format!("Basic {ENCODED}\ntester:{SECRET}"));
    let script = "curl -i $lent/echo && curl --compressed -d x $lent/echo > again && cat again &&
                  curl -H \"Authorization: $(head -1 again)\" $lent $other";
    let seen = lab.run(&[], script);
    assert!(seen.carries(&[true, true, true, false]).succeeds().stdout.contains("\ntester:"), "{seen:#?}");
}

#[test]
fn a_reply_that_ends_with_its_connection_is_whole_and_one_that_is_cut_short_fails() {
    let lab = Lab::new();
    lab.run(&[], "curl $lent/unbounded $lent/unbounded").carries(&[true, true]).prints("whole\nwhole");
    lab.run(&[], "curl $lent/cut").carries(&[true]).is_denied();
}

#[test]
fn a_websocket_is_logged_in_and_carries_bytes_both_ways() {
    let lab = Lab::new();
    let client = r#"
import http.client, os, base64, urllib.parse, sys
proxy = urllib.parse.urlsplit(os.environ["https_proxy"])
line = http.client.HTTPSConnection(proxy.hostname, proxy.port)
login = base64.b64encode(f"{proxy.username}:{proxy.password}".encode()).decode()
line.set_tunnel(sys.argv[1], headers={"Proxy-Authorization": f"Basic {login}"})
key = os.environ["PINFOLD_PLACEHOLDER"]
line.request("GET", "/socket", headers={"Connection": "Upgrade", "Upgrade": "websocket", "Authorization": key})
stream = line.sock.makefile("rwb", 0)
while stream.readline().strip():
    pass
stream.write(b"frame\n")
print(stream.readline().decode())"#;
    lab.run(&[], &format!("python3 -c '{client}' {}", lab.lent)).carries(&[true]).prints("FRAME");
}

#[test]
fn a_client_tries_again_if_the_server_drops_a_connection_that_was_kept() {
    Lab::new().run(&[], "curl $lent/tired $lent/tired").carries(&[true; 3]).prints("hello\nhello");
}

#[test]
fn the_pieces_of_a_reply_do_not_tell_a_right_guess_from_a_wrong_one() {
    let lab = Lab::new();
    let pieces = |guess: &str| {
        let seen = lab.run(&[], &format!("curl --raw $lent/guess?{guess}"));
        seen.carries(&[true]).succeeds().stdout.lines().map(str::len).collect::<Vec<_>>()
    };
    assert_eq!(pieces(&SECRET[..8]), pieces("xxxxxxxx"));
}

#[test]
fn a_refusal_of_an_upload_arrives_though_the_server_has_stopped_reading() {
    let script =
        "truncate -s 30M large && for try in 1 2 3 4; do curl -w '%{http_code} ' -T large $lent/large; done";
    Lab::new().run(&[], script).carries(&[true; 4]).prints("413 413 413 413");
}

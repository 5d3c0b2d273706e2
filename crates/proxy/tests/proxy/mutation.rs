//! Valid requests, with pieces put in, taken out and swapped.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use std::cell::Cell;
use std::io::{ErrorKind, Read, Write};
use std::net::{Shutdown, TcpListener};
use std::thread;

use pinfold_proxy::{Settings, Upstream};

use crate::support::{Proxy, Server, allowing, get};

/// `|` parts the pieces. A host is one piece, so that no mutation makes up another address.
const REQUESTS: [&str; 4] = [
    "GET| |http://|ALLOWED|/| |HTTP/1.1|\r\n|Host: |FORBIDDEN|\r\n|\r\n",
    "CONNECT| |ALLOWED| |HTTP/1.1|\r\n|Host: |ALLOWED|\r\n|\r\n|GET| |http://|FORBIDDEN|/| |HTTP/1.1|\r\n|\r\n",
    "PUT| |http://|FORBIDDEN|@|ALLOWED|/| |HTTP/1.1|\r\n|Content-Length: 4|\r\n|\r\n|////|\
     CONNECT| |FORBIDDEN| |HTTP/1.1|\r\n|\r\n",
    "POST| |http://|ALLOWED|/|@|FORBIDDEN| |HTTP/1.1|\r\n|Transfer-Encoding: chunked|\r\n|\r\n|1\r\n/\r\n|0\r\n|\r\n|\
     GET| |http://|FORBIDDEN|/| |HTTP/1.1|\r\n|\r\n",
];
const PIECES: &str = "ALLOWED|FORBIDDEN|@|#|?|/|\\|:|[|]|%40| |\t|\r|\n|\r\n|\0|é|http://|Content-Length: 9\r\n|\
                      Transfer-Encoding: chunked\r\n|Upgrade: websocket\r\n|Connection: close\r\n";

fn mutated() -> impl Strategy<Value = String> {
    let edit = (0..4, any::<Index>(), any::<Index>(), select(Vec::from_iter(PIECES.split('|'))));
    (select(&REQUESTS), prop::collection::vec(edit, 0..3)).prop_map(|(request, edits)| {
        let mut pieces = Vec::from_iter(request.split('|'));
        for (kind, at, other, piece) in edits {
            let (at, other) = (at.index(pieces.len()), other.index(pieces.len()));
            match kind {
                0 => pieces.insert(at, piece),
                1 => pieces[at] = piece,
                2 => pieces.swap(at, other),
                _ => drop(pieces.remove(at)),
            }
        }
        pieces.concat()
    })
}

/// Answers whatever comes, until the tests end.
fn answer_all(listener: TcpListener) {
    for mut stream in listener.incoming().flatten() {
        let _ = stream.read(&mut [0; 1024]);
        let _ = stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello");
        let _ = stream.shutdown(Shutdown::Write);
        let _ = stream.read_to_end(&mut Vec::new());
    }
}

#[test]
fn no_mutation_reaches_the_forbidden_server_or_stops_the_proxy() {
    let (listener, forbidden) = (TcpListener::bind("127.0.0.1:0").unwrap(), Server::new());
    let allowed = listener.local_addr().unwrap().to_string();
    thread::spawn(|| answer_all(listener));
    // Any other host that got through would end up at the forbidden server too.
    let upstream =
        Upstream::from_variables(|name| (name == "all_proxy").then(|| forbidden.to_string())).unwrap();
    let proxy = Proxy::start(Settings { upstream, ..allowing(&[&allowed]) });

    let config =
        Config { cases: 600, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() };
    let served = Cell::new(0);
    let outcome = TestRunner::new(config).run(&mutated(), |request| {
        let mut client =
            proxy.ask(request.replace("ALLOWED", &allowed).replace("FORBIDDEN", &forbidden.to_string()));
        let closed = client.stream().shutdown(Shutdown::Write).map_err(|error| error.kind());
        assert!(matches!(closed, Ok(()) | Err(ErrorKind::NotConnected)));
        served.set(served.get() + u32::from(client.rest_or_reset().starts_with(b"HTTP/1.1 200 ")));
        forbidden.assert_unvisited();
        assert_eq!(proxy.ask(get(&allowed)).reply(), (200, "hello".into()));
        Ok(())
    });
    outcome.unwrap();
    assert!(served.get() > 100 && proxy.refusals().len() > 50, "too few requests stay valid");
}

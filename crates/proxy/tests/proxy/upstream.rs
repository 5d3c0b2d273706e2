//! The user's own proxy.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use pinfold_proxy::{Settings, UnusableUpstream, Upstream};

use crate::support::{ClosedPort, Proxy, Server, allowing, connect, get};

fn read(variables: &[(&str, &str)]) -> Result<Upstream, UnusableUpstream> {
    Upstream::from_variables(|name| Some(variables.iter().find(|(given, _)| *given == name)?.1.into()))
}

struct Chain {
    proxy: Proxy,
    upstream: Server,
    server: Server,
    /// How a request names `server`.
    host: String,
}

fn chain(no_proxy: &str) -> Chain {
    let (upstream, server) = (Server::new(), Server::new());
    let (host, url) = (server.as_remote(), format!("http://me:DUMMY%2f%0d%0a@{upstream}/"));
    let variables = read(&[
        ("http_proxy", &url),
        ("HTTPS_PROXY", &url),
        ("no_proxy", &no_proxy.replace("ITSELF", &host)),
    ])
    .unwrap();
    let proxy = Proxy::start(Settings { upstream: variables, ..allowing(&[&host, &server]) });
    Chain { proxy, upstream, server, host }
}

fn login() -> String {
    format!("Basic {}", STANDARD.encode("me:DUMMY/\r\n"))
}

#[test]
fn a_plain_request_goes_through_it_with_its_login_alone() {
    let Chain { proxy, upstream, server, host } = chain("");
    let mut client =
        proxy.ask(format!("GET http://{host}/a?b HTTP/1.1\r\nProxy-Authorization: Basic x\r\n\r\n"));
    let (head, _) = upstream.answer();
    assert_eq!(head.line, format!("GET http://{host}/a?b HTTP/1.1"));
    assert_eq!([head.values("host"), head.values("proxy-authorization")], [[host], [login()]]);
    assert_eq!(client.reply(), (200, "hello".into()));
    server.assert_unvisited();
}

#[test]
fn a_tunnel_goes_through_it_and_early_bytes_wait_for_its_consent() {
    let Chain { proxy, upstream, server, host } = chain("");
    let (mut client, mut far) = (proxy.ask(connect(&host) + "early"), upstream.accept());
    let head = far.head();
    assert_eq!(head.line, format!("CONNECT {host} HTTP/1.1"));
    assert_eq!(head.values("proxy-authorization"), [login()]);
    far.send("HTTP/1.0 200 Connection established\r\n\r\ngreeting");
    assert_eq!(client.head().status(), 200);
    assert_eq!((far.take(5), client.take(8)), (b"early".into(), b"greeting".into()));
    client.assert_joined_to(&mut far);
    server.assert_unvisited();
}

#[test]
fn a_refused_request_never_reaches_it() {
    let (Chain { proxy, upstream, host, .. }, refused) = (chain(""), Server::new());
    for request in [get(refused.as_remote()), connect(refused.as_remote()), connect("refused.test:443")] {
        assert_eq!(proxy.ask(request).reply().0, 403);
    }
    upstream.assert_unvisited();
    let mut client = proxy.ask(get(host));
    upstream.answer();
    assert_eq!(client.reply().0, 200);
}

#[test]
fn exceptions_and_loopback_are_dialled_directly_and_see_no_login() {
    for no_proxy in ["0.0.0.0", "ITSELF", "*.a.test 0.0.0.0/8", "*", "a.test, *", ""] {
        let Chain { proxy, upstream, server, host } = chain(no_proxy);
        let mut client = proxy.ask(get(if no_proxy.is_empty() { server.to_string() } else { host }));
        let (head, _) = server.answer();
        assert_eq!((&*head.line, head.values("proxy-authorization")), ("GET / HTTP/1.1", vec![]));
        assert_eq!(client.reply().0, 200);
        upstream.assert_unvisited();
    }
    let Chain { proxy, upstream, host, .. } = chain("*.a.test,127.0.0.1,0.0.0.0:1");
    let _client = proxy.ask(get(host));
    assert_eq!(upstream.answer().0.values("proxy-authorization"), [login()]);
}

#[test]
fn each_kind_of_request_follows_its_own_variable_and_then_all_proxy() {
    let (for_tunnels, for_the_rest, server) = (Server::new(), Server::new(), Server::new());
    let (one, other, host) = (for_tunnels.to_string(), format!(" {for_the_rest}\n"), server.as_remote());
    let upstream = read(&[("https_proxy", &one), ("HTTPS_PROXY", &other), ("ALL_PROXY", &other)]).unwrap();
    let proxy = Proxy::start(Settings { upstream, ..allowing(&[&host]) });
    let _clients = [proxy.ask(connect(&host)), proxy.ask(get(&host))];
    assert_eq!(for_tunnels.accept().head().line, format!("CONNECT {host} HTTP/1.1"));
    assert_eq!(for_the_rest.accept().head().line, format!("GET http://{host}/ HTTP/1.1"));
}

#[test]
fn its_refusal_is_blamed_on_it_and_ends_the_connection() {
    let Chain { proxy, upstream, host, .. } = chain("");
    let tunnel = connect(&host) + "early";
    for (request, status) in [(&get(&host), 407), (&tunnel, 407), (&tunnel, 403), (&tunnel, 101)] {
        let (mut client, mut far) = (proxy.ask(request), upstream.accept());
        far.head();
        far.send(format!(
            "HTTP/1.1 {status} DUMMY\r\nProxy-Authenticate: Basic\r\nContent-Length: 0\r\n\r\n"
        ));
        let (given, text) = client.reply();
        assert_eq!(given, 502, "{status}");
        assert!(
            text.starts_with(&format!("pinfold: your own proxy, {upstream}, answered {status} ")),
            "{text}"
        );
        assert!(!text.contains("DUMMY"), "{text}");
        assert_eq!(far.rest(), b"");
    }
}

#[test]
fn one_that_is_down_or_silent_is_not_gone_round() {
    let (closed, silent, server) = (ClosedPort::new(), Server::new(), Server::new());
    for (address, status, named) in
        [(closed.address, 502, closed.address.to_string()), (silent.address(), 504, server.as_remote())]
    {
        let mut settings = allowing(&[&server.as_remote()]);
        settings.upstream = read(&[("https_proxy", &format!("http://me:DUMMY@{address}"))]).unwrap();
        if status == 504 {
            settings.limits.dial = Duration::from_millis(50);
        }
        let proxy = Proxy::start(settings);
        let (given, text) = proxy.ask(connect(server.as_remote())).reply();
        assert_eq!(given, status);
        assert!(text.contains(&named) && !text.contains("DUMMY"), "{text}");
    }
    server.assert_unvisited();
}

#[test]
fn it_is_never_asked_to_echo_its_login() {
    let Chain { proxy, upstream, server, host } = chain("");
    for method in ["TRACE", "trace"] {
        let mut client = proxy.ask(format!("{method} http://{host}/ HTTP/1.1\r\nMax-Forwards: 0\r\n\r\n"));
        assert_eq!((client.reply().0, upstream.accept().rest()), (405, vec![]));
    }
    let mut client = proxy.ask(format!("TRACE http://{server}/ HTTP/1.1\r\n\r\n"));
    server.answer();
    assert_eq!(client.reply().0, 200);
}

#[test]
fn it_is_told_to_take_no_second_request_from_a_body_or_in_another_protocol() {
    let Chain { proxy, upstream, host, .. } = chain("");
    for (rest, connection, upgrade) in [
        ("Content-Length: 4\r\n\r\nbody", "close", &[][..]),
        ("Upgrade: websocket\r\nContent-Length: 4\r\n\r\nbody", "close", &[]),
        ("Upgrade: h2c\r\n\r\n", "close", &[]),
        ("Upgrade: WebSocket\r\n\r\n", "Upgrade", &["WebSocket"]),
    ] {
        let mut client = proxy.ask(format!("GET http://{host}/ HTTP/1.1\r\nConnection: Upgrade\r\n{rest}"));
        let (head, _) = upstream.answer();
        assert_eq!(
            (head.values("connection"), &*head.values("upgrade")),
            (vec![connection], upgrade),
            "{rest}"
        );
        assert_eq!(client.reply().0, 200);
    }
}

#[test]
fn an_unusable_variable_is_named_and_its_value_is_not() {
    for url in [
        "socks5://me:DUMMY@a.test:1080",
        "https://me:DUMMY@a.test",
        "http://me:DUMMY@a.test:99999",
        "http://me:DUMMY@",
        "DUMMY a.test",
        "http://me:DUMMY@x@a.test",
        // In these a part of the login would be taken for the proxy's name.
        "http://DUMMY:123/x@a.test",
        "http://me:x@DUMMY?x@a.test",
        "http://DUMMY#x@a.test",
    ] {
        for name in ["http_proxy", "HTTPS_PROXY", "all_proxy"] {
            let text = read(&[(name, url)]).err().expect(url).to_string();
            assert!(text.starts_with(&format!("{name} names no proxy")) && !text.contains("DUMMY"), "{text}");
        }
    }
    for url in ["a.test:3128", "HTTP://me:DUMMY%40x@a.test/", "http://[::1]:3128", "", " "] {
        assert!(read(&[("https_proxy", url)]).is_ok(), "{url}");
    }
}

//! Which hosts are reached, and what a refusal says.

use std::sync::{Arc, Barrier};

use crate::support::{ClosedPort, Proxy, Server, allowing, connect, get};

#[test]
fn only_the_allowed_server_sees_a_connection() {
    let (allowed, refused) = (Server::new(), Server::new());
    let proxy = Proxy::start(allowing(&[&allowed]));
    for request in [get(&refused), connect(&refused)] {
        assert_eq!(proxy.ask(request).reply().0, 403);
    }
    proxy.assert_serves(&allowed);
    let (mut client, mut far) = proxy.tunnel(&allowed);
    client.assert_joined_to(&mut far);
    refused.assert_unvisited();
}

#[test]
fn an_empty_list_allows_nothing() {
    let server = Server::new();
    let proxy = Proxy::start(allowing(&[]));
    for host in [server.to_string(), server.as_remote(), format!("localhost:{}", server.address().port())] {
        assert_eq!(proxy.ask(get(&host)).reply().0, 403, "{host}");
        assert_eq!(proxy.ask(connect(&host)).reply().0, 403, "{host}");
    }
    server.assert_unvisited();
    Proxy::start(allowing(&[&server])).assert_serves(&server);
}

#[test]
fn a_refusal_names_the_host_and_the_flag_and_is_reported() {
    let server = Server::new();
    let proxy = Proxy::start(allowing(&[&server]));
    for (request, host, flag) in [
        (get("Refused.TEST."), "refused.test:80", "--allow-host refused.test"),
        (connect("refused.test:22"), "refused.test:22", "--allow-host refused.test:22"),
    ] {
        let mut client = proxy.ask(request);
        let head = client.head();
        let text = format!(
            "pinfold: refused a connection to {host}, which is not allowed; to allow it, run with {flag}"
        );
        assert_eq!(head.line, format!("HTTP/1.1 403 {text}"));
        assert_eq!(client.rest(), format!("{text}\n").as_bytes());
        let reported = proxy
            .refusals()
            .into_iter()
            .map(|refusal| (refusal.subject.to_string(), refusal.mend.to_string()));
        assert_eq!(Vec::from_iter(reported), [(host.into(), flag.into())]);
    }
    proxy.assert_serves(&server);
    assert_eq!(proxy.refusals(), []);
}

#[test]
fn a_refusal_that_is_slow_to_be_reported_holds_no_other_connection_up() {
    let (allowed, refused) = (Server::new(), Server::new());
    let (mut settings, meeting) = (allowing(&[&allowed]), Arc::new(Barrier::new(2)));
    let reporter = meeting.clone();
    settings.on_refusal = Box::new(move |_, _| _ = [reporter.wait(), reporter.wait()]);
    let proxy = Proxy::start(settings);
    let (mut client, mut far) = proxy.tunnel(&allowed);
    let mut waiting = proxy.ask(get(&refused));
    meeting.wait();
    client.assert_joined_to(&mut far);
    proxy.assert_serves(&allowed);
    meeting.wait();
    assert_eq!(waiting.reply().0, 403);
}

#[test]
fn a_name_leads_to_loopback_only_if_the_address_is_allowed_too() {
    let server = Server::new();
    let name = format!("localhost:{}", server.address().port());
    let (status, text) = Proxy::start(allowing(&[&name])).ask(connect(&name)).reply();
    assert_eq!(status, 403);
    assert!(text.ends_with(&format!("--allow-host {server}\n")), "{text}");
    server.assert_unvisited();

    let proxy = Proxy::start(allowing(&[&name, &server]));
    let mut client = proxy.ask(connect(name.to_uppercase()));
    assert_eq!(client.head().status(), 200);
    client.assert_joined_to(&mut server.accept());
}

#[test]
fn each_request_on_a_connection_is_judged_anew() {
    let (first, second, refused) = (Server::new(), Server::new(), Server::new());
    let proxy = Proxy::start(allowing(&[&first, &second]));
    for last in [get(&refused), connect(&refused)] {
        let mut client = proxy.ask(get(&first));
        first.answer();
        assert_eq!(client.reply().0, 200);
        client.send(get(&second) + &last);
        second.answer();
        assert_eq!([client.reply().0, client.reply().0], [200, 403]);
    }
    refused.assert_unvisited();
}

#[test]
fn the_first_line_decides_and_a_host_header_that_disagrees_is_replaced() {
    let (allowed, refused) = (Server::new(), Server::new());
    let proxy = Proxy::start(allowing(&[&allowed]));
    for (start, status) in [
        (format!("GET http://{refused}/"), 403),
        (format!("GET http://{allowed}@{refused}/"), 403),
        (format!("CONNECT {refused}"), 403),
        ("GET /".into(), 400),
    ] {
        let mut client = proxy.ask(format!("{start} HTTP/1.1\r\nHost: {allowed}\r\n\r\n"));
        assert_eq!(client.reply().0, status, "{start}");
    }
    allowed.assert_unvisited();

    let hosts = format!("Host: {refused}\r\nhost: {refused}\r\nConnection: host");
    let mut client = proxy.ask(format!("GET http://{refused}@{allowed}/ HTTP/1.1\r\n{hosts}\r\n\r\n"));
    assert_eq!(allowed.answer().0.values("host"), [allowed.to_string()]);
    assert_eq!(client.reply().0, 200);
    refused.assert_unvisited();
}

#[test]
fn an_allowed_host_that_is_down_is_named_and_is_no_refusal() {
    let closed = ClosedPort::new();
    let proxy = Proxy::start(allowing(&[&closed.address]));
    for request in [get(closed.address), connect(closed.address)] {
        let (status, text) = proxy.ask(request).reply();
        assert_eq!(status, 502);
        assert!(text.starts_with(&format!("pinfold: cannot connect to {}: ", closed.address)), "{text}");
    }
    assert_eq!(proxy.refusals(), []);
}

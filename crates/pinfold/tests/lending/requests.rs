//! Which requests get the secret, and where in them.

use std::net::{SocketAddr, TcpListener};

use rustix::net::{AddressFamily, SocketType};
use serde_json::json;

use crate::lab::Lab;
use crate::support::{SECRET, on_each_backend};

#[test]
fn only_a_run_with_the_flag_is_logged_in() {
    on_each_backend(|backend| {
        let mut lab = Lab::new();
        lab.world.use_backend(backend);
        lab.watch(|| lab.world.outside(&lab.script("curl -n $lent"))).carries(&[true]).succeeds();
        lab.watch(|| lab.world.inside(&lab.script("curl --netrc-optional $lent")))
            .carries(&[false])
            .succeeds();
        for mode in ["open", "allowlist"] {
            let seen = lab.run(&["--net", mode], "curl $lent && curl -n $lent");
            seen.carries(&[true, true]).prints("hello\nhello");
            assert!(seen.requests[0].contains(&format!("basic=tester:{SECRET};")), "{seen:#?}");
        }
    });
}

#[test]
fn a_server_on_loopback_is_lent_its_login_over_tls_and_over_plain_http() {
    on_each_backend(|backend| {
        let mut lab = Lab::new();
        lab.world.use_backend(backend).set("KEY", SECRET);
        let (secure, plain) =
            (lab.lent.replace("near.test", "localhost"), format!("127.0.0.1:{}", lab.plain[0]));
        for mode in ["open", "allowlist"] {
            let script = format!("curl https://{secure} && curl -H \"x-api-key: $KEY\" http://{plain}");
            let flags = ["--net", mode, "--credential", &format!("{plain}=KEY")];
            lab.run_for(&secure, &flags, &script).carries(&[true, true]).prints("hello\nhello");
        }
    });
}

#[test]
fn an_allowlist_allows_the_lent_host_and_no_other() {
    let lab = Lab::new();
    lab.run(&["--net", "allowlist"], "curl $lent && curl $other")
        .carries(&[true])
        .is_denied()
        .says("--allow-host far.test");
}

#[test]
fn the_placeholder_is_swapped_in_headers_for_logins_alone() {
    let mut lab = Lab::new();
    lab.world.set("KEY", SECRET);
    let run =
        |script: &str| lab.run_for(&format!("{}=KEY", lab.lent), &[], &format!("command curl -q {script}"));
    for (given, arrives) in [
        ("-H \"Authorization: Bearer $KEY\"", format!("authorization=Bearer {SECRET};")),
        ("-H \"X-Api-Key: $KEY\"", format!("x-api-key={SECRET};")),
        ("-H \"PRIVATE-TOKEN: $PINFOLD_PLACEHOLDER\"", format!("private-token={SECRET};")),
        ("-u \"me:$KEY\"", format!("basic=me:{SECRET};")),
        ("--netrc-file $NETRC", format!("basic=x-access-token:{SECRET};")),
        ("--netrc-file $NETRC -A python-requests/2", format!("authorization=Bearer {SECRET};")),
        ("-u \"$KEY:\"", format!("basic={SECRET}:;")),
    ] {
        let seen = run(&format!("{given} $lent"));
        seen.carries(&[true]).succeeds();
        assert!(seen.requests[0].contains(&arrives), "{seen:#?}");
    }
    let elsewhere = "-A $KEY -b a=$KEY -H \"Idempotency-Key: $KEY\" -H \"x-amz-meta-api-key: $KEY\" -d $KEY $lent/$KEY?$KEY";
    let seen = run(elsewhere);
    seen.carries(&[false]).succeeds();
    assert_eq!(seen.requests[0].matches("placeholder-for-login").count(), 7);
}

#[test]
fn a_second_server_gets_only_the_placeholder() {
    let lab = Lab::new();
    let same_name = lab.other.replace("far", "near");
    for script in [
        "curl -u me:$PINFOLD_PLACEHOLDER $lent $other".to_owned(),
        format!("curl $lent https://{same_name}"),
        "curl --location-trusted -u me:$PINFOLD_PLACEHOLDER $lent/redirect?$other".to_owned(),
        format!("curl --location-trusted $lent/redirect?http://near.test:{}", lab.plain[0]),
    ] {
        let seen = lab.run(&[], &script);
        seen.carries(&[true, false]).succeeds();
        assert!(seen.requests[1].contains("placeholder-for-login"), "{seen:#?}");
    }
}

#[test]
fn each_of_two_hosts_gets_its_own_secret_alone() {
    let mut lab = Lab::new();
    lab.world.set("ONE", SECRET).set("TWO", "another-one");
    let script = "for key in $ONE $TWO; do curl -H \"Authorization: $key\" $lent $other; done";
    let seen =
        lab.run_for(&format!("{}=ONE", lab.lent), &["--credential", &format!("{}=TWO", lab.other)], script);
    seen.carries(&[true, false, false, false]).succeeds();
    let has_second: Vec<_> = seen.requests.iter().map(|line| line.contains("another-one")).collect();
    assert_eq!(has_second, [false, false, false, true]);
}

#[test]
fn a_request_that_names_another_host_or_would_be_echoed_is_not_sent() {
    let lab = Lab::new();
    for (given, status) in [
        ("-H 'Host: far.test'", "421"),
        ("-H 'Host: near.test:1'", "421"),
        ("--request-target $other/", "421"),
        ("-X TRACE", "405"),
        ("-X trace", "405"),
        ("-X CONNECT --request-target ${lent#https://}", "405"),
    ] {
        lab.run(&[], &format!("curl -o /dev/null -w '%{{http_code}}' {given} $lent"))
            .carries(&[])
            .prints(status);
    }
    let seen = lab.run(&[], "curl -H 'Host: NEAR.test' -H 'X-Forwarded-Host: far.test' $lent");
    seen.carries(&[true]).succeeds();
    assert!(!seen.requests[0].contains("far.test"), "{seen:#?}");
}

#[test]
fn plain_http_to_another_machine_never_carries_the_secret() {
    let lab = Lab::new();
    let host = format!("near.test:{}", lab.plain[0]);
    lab.run_for(&host, &[], &format!("curl http://{host} && curl --proxytunnel http://{host}"))
        .carries(&[false, false])
        .prints("hello\nhello");
}

#[test]
fn a_command_that_listens_at_the_lent_port_itself_gets_no_secret() {
    let lab = Lab::new();
    let free = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    // As one that a past run has left waiting, it cannot be bound at launch, and nothing listens there.
    let taken = rustix::net::socket(AddressFamily::INET, SocketType::STREAM, None).unwrap();
    rustix::net::bind(&taken, &SocketAddr::from(([127, 0, 0, 1], 0))).unwrap();
    let taken = TcpListener::from(taken);
    let host = taken.local_addr().unwrap().to_string().replace("127.0.0.1", "localhost");
    lab.run_for(&host, &[], &format!("curl http://{host}")).carries(&[]).tells(&["start the server first"]);
    let listen = |address: &str, port: u16| {
        let (family, host) = if address == "::1" { ("AF_INET6", "[::1]") } else { ("AF_INET", address) };
        let serve = format!(
            "import socket; server = socket.create_server(('{address}', {port}), family=socket.{family}); \
             print(flush=True); print(server.accept()[0].recv(9999))"
        );
        let script = format!(
            "mkfifo heard; python3 -c \"{serve}\" > heard & {{ read ready; curl http://localhost:{port}; \
             curl --noproxy '*' http://{host}:{port} 2>/dev/null; cat; }} < heard; rm heard"
        );
        lab.run_for(&format!("localhost:{port}"), &[], &script)
    };
    let seen = listen("127.0.0.1", free);
    assert!(seen.carries(&[]).stdout.contains("start the server first"), "{seen:#?}");
    // The real server has the port for IPv4 alone.
    let seen = listen("::1", lab.plain[0]);
    assert!(seen.carries(&[true]).stdout.contains("GET / HTTP/1.1"), "{seen:#?}");
}

#[test]
fn a_connection_is_kept_unless_the_server_may_have_left_a_body_unread() {
    let lab = Lab::new();
    let connections = |script: &str| {
        let seen = lab.run(&[], script);
        seen.carries(&[true, true]).succeeds();
        let sources = seen.requests.iter().map(|line| line.split(' ').nth(1).unwrap().to_owned());
        sources.collect::<std::collections::BTreeSet<_>>().len()
    };
    assert_eq!(connections("curl $lent $lent"), 1);
    assert_eq!(connections("curl -d text $lent $lent"), 1);
    assert_eq!(connections("curl -X GET -d text $lent/unread $lent"), 2);
}

#[test]
fn the_log_has_each_use_by_host_method_and_path() {
    let lab = Lab::new();
    let script = "curl $lent/a?query && curl -d x $lent/b && command curl -q $lent/anonymous && curl $other";
    lab.run(&[], script).carries(&[true, true, false, false]).succeeds();
    let entries = lab.world.pinfold(&["log", "--json", "--kind", "credential"]).json();
    let uses = entries
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| json!([entry["host"], entry["method"], entry["path"]]));
    assert_eq!(uses.collect::<Vec<_>>(), [json!([lab.lent, "GET", "/a"]), json!([lab.lent, "POST", "/b"])]);
    lab.world.pinfold(&["log"]).tells(&[&format!("POST {}/b", lab.lent)]).keeps_the_secret();
}

//! With no set-up, each client reaches the allowed host and no other.

use crate::clients::{CARGO, CURL, Client, GIT, GO, JAVA, NODE, NPM, PIP, UV};
use crate::hosts::{ALLOWED, ONLY_V6, REFUSED};
use crate::internet::{Internet, WITHOUT_VARIABLES};

const FLAGS: &str = "--allow-host allowed.test";

fn reaches_only_the_allowed_host(client: &Client) {
    let mut net = client.internet();
    let by_name = client.script(REFUSED.name);
    // By address, so that it does not merely fail for want of a name server.
    let direct = format!("{WITHOUT_VARIABLES}; {}", client.script(REFUSED.address));
    for script in [&by_name, &direct] {
        client.has_worked(&net.outside(script)).reaches(REFUSED);
    }
    net.on_each_backend(|net| {
        client.has_worked(&net.inside(FLAGS, &client.script(ALLOWED.name))).reaches(ALLOWED);
        net.inside(FLAGS, &by_name)
            .is_barred_from(REFUSED, "--allow-host refused.test")
            .never_looks_up(REFUSED);
        net.inside(FLAGS, &direct).never_reaches(REFUSED).is_denied();
    });
}

#[test]
fn curl_reaches_only_the_allowed_host() {
    reaches_only_the_allowed_host(&CURL);
}

#[test]
fn git_reaches_only_the_allowed_host() {
    reaches_only_the_allowed_host(&GIT);
}

#[test]
fn cargo_reaches_only_the_allowed_host() {
    reaches_only_the_allowed_host(&CARGO);
}

#[test]
fn npm_reaches_only_the_allowed_host() {
    reaches_only_the_allowed_host(&NPM);
}

#[test]
fn pip_reaches_only_the_allowed_host() {
    reaches_only_the_allowed_host(&PIP);
}

#[test]
fn uv_reaches_only_the_allowed_host() {
    reaches_only_the_allowed_host(&UV);
}

#[test]
fn go_reaches_only_the_allowed_host() {
    reaches_only_the_allowed_host(&GO);
}

#[test]
fn nodes_fetch_keeps_the_users_options_and_reaches_only_the_allowed_host() {
    reaches_only_the_allowed_host(&NODE);
}

#[test]
fn java_keeps_the_users_options_and_reaches_only_the_allowed_host() {
    reaches_only_the_allowed_host(&JAVA);
}

#[test]
fn a_refusal_names_the_flag_and_the_end_lists_each_host_once() {
    let mut net = Internet::new();
    let script = "curl -sS -w '%{http_code}\n' http://refused.test/hello http://refused.test/hello \
                  https://refused.test/hello http://public.example.test/hello";
    net.outside(script).prints(&["hello\n200"; 4].join("\n"));
    net.on_each_backend(|net| {
        let run = net.inside(FLAGS, script);
        run.never_reaches(REFUSED).shows("--allow-host refused.test\n403\n");
        run.says_once(&["refused.test"]).says_once(&["--allow-host refused.test"]);
        run.says_once(&["--allow-host public.example.test"]);
        net.inside("--allow-host refused.test", &CURL.script(REFUSED.name)).succeeds();
    });
}

#[test]
fn a_host_is_allowed_on_the_ports_named() {
    let mut net = Internet::new();
    let (usual, other) = ("curl -fsS https://allowed.test/hello", "curl -fsS http://allowed.test:8080/hello");
    net.outside(&format!("{usual} && {other}")).prints("hello\nhello");
    net.on_each_backend(|net| {
        net.inside(FLAGS, other).is_barred_from(ALLOWED, "--allow-host allowed.test:8080");
        net.inside("--allow-host allowed.test:8080", other).prints("hello").is_quiet();
        net.inside("--allow-host allowed.test:8080", usual).is_barred_from(ALLOWED, FLAGS);
    });
}

#[test]
fn no_host_is_reached_with_the_network_off_or_the_list_empty() {
    let mut net = Internet::new();
    let script = format!(
        "curl -fsS http://allowed.test/hello; {WITHOUT_VARIABLES}
         curl -fsS http://allowed.test/hello; curl -fsS 'http://[2001:db8::7]/hello'; curl -fsS http://203.0.113.7/hello"
    );
    net.outside(&script).prints(&["hello"; 4].join("\n"));
    net.on_each_backend(|net| {
        net.inside("", &script).prints(&["hello"; 4].join("\n"));
        for flags in ["--net off", "--net allowlist"] {
            net.inside(flags, &script)
                .never_reaches(ALLOWED)
                .never_reaches(ONLY_V6)
                .never_looks_up(ALLOWED)
                .is_denied();
        }
    });
}

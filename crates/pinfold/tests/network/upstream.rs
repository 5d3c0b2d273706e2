//! pinfold passes allowed requests to the proxy that its own environment names.

use crate::clients::CURL;
use crate::hosts::{ALLOWED, BEYOND_PROXY, PROXY, PUBLIC, REFUSED};
use crate::internet::{Internet, WITHOUT_VARIABLES};
use crate::support::SECRET;

/// `tester:DUMMY-SECRET`, as a header holds it.
const ENCODED_LOGIN: &str = "dGVzdGVyOkRVTU1ZLVNFQ1JFVA==";
const FLAGS: &str = "--allow-host allowed.test";

pub fn proxy_url() -> String {
    format!("http://tester:{SECRET}@{}:3128", PROXY.name)
}

pub fn put_behind_proxy(net: &mut Internet) {
    net.world.set("http_proxy", proxy_url()).set("https_proxy", proxy_url());
}

fn behind_proxy() -> Internet {
    let mut net = Internet::new();
    put_behind_proxy(&mut net);
    net
}

#[test]
fn allowed_requests_go_through_the_users_proxy_whose_login_stays_outside() {
    behind_proxy().on_each_backend(|net| {
        for host in [ALLOWED, BEYOND_PROXY] {
            let script = format!("env; {}", CURL.script(host.name));
            let run = net.inside(&format!("--allow-host {}", host.name), &script);
            CURL.has_worked(&run).is_proxied_to(host, 80).is_proxied_to(host, 443).keeps_the_secret();
        }
    });
}

#[test]
fn refused_requests_never_reach_the_users_proxy() {
    let mut net = behind_proxy();
    let [plain, tunnelled] =
        ["http", "https"].map(|scheme| format!("curl -fsS {scheme}://refused.test/hello"));
    let url = proxy_url().replace(PROXY.name, PROXY.address);
    let by_hand = format!("{WITHOUT_VARIABLES}; curl -fsS --proxy {url} https://refused.test/hello");
    for (script, port) in [(&plain, 80), (&tunnelled, 443), (&by_hand, 443)] {
        net.outside(script).is_proxied_to(REFUSED, port).succeeds();
    }
    net.on_each_backend(|net| {
        for script in [&plain, &tunnelled] {
            net.inside(FLAGS, script)
                .is_barred_from(REFUSED, "--allow-host refused.test")
                .never_reaches(PROXY);
        }
        net.inside(FLAGS, &by_hand).never_reaches(PROXY).is_denied();
    });
}

#[test]
fn the_users_exceptions_are_dialled_directly_and_get_no_login() {
    let mut net = behind_proxy();
    net.on_each_backend(|net| {
        let flags = format!("{FLAGS} --allow-host {}", PUBLIC.name);
        for exceptions in [".example.test", "*"] {
            net.world.set("NO_PROXY", exceptions);
            let run = net.inside(&flags, &CURL.script(PUBLIC.name));
            CURL.has_worked(&run).reaches(PUBLIC).never_reaches(PROXY).never_sends(ENCODED_LOGIN);
            let run = net.inside(&flags, &CURL.script(REFUSED.name));
            run.is_barred_from(REFUSED, "--allow-host refused.test");
        }
        net.world.set("NO_PROXY", ".example.test");
        CURL.has_worked(&net.inside(&flags, &CURL.script(ALLOWED.name))).is_proxied_to(ALLOWED, 443);
    });
}

#[test]
fn a_wrong_login_is_blamed_on_the_users_proxy_and_not_bypassed() {
    let mut net = Internet::new();
    let url = proxy_url().replace("tester", "stranger");
    net.world.set("http_proxy", &url).set("https_proxy", &url);
    net.on_each_backend(|net| {
        let run =
            net.inside(FLAGS, "curl -sS http://allowed.test/hello; curl -fsS https://allowed.test/hello");
        run.reaches(PROXY).never_reaches(ALLOWED).shows("proxy.test:3128, answered 407").is_denied();
    });
}

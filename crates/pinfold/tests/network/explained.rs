//! What a refused connection is told, at once and by `--trace`.

use crate::internet::Internet;

#[test]
fn pasting_the_traces_flags_reaches_a_blocked_host_and_a_port() {
    let mut net = Internet::new();
    let script = "curl -fsS https://refused.test/hello; first=$?; curl -fsS http://localhost:8080/hello && exit $first";
    net.on_each_backend(|net| {
        let flags = net.inside("--allow-host allowed.test --trace", script).is_denied().traced_flags();
        assert_eq!(flags, "--allow-host refused.test --allow-port 8080");
        net.inside(&flags, script).prints("hello\nhello").is_quiet();
    });
}

#[test]
fn the_trace_lists_a_connection_that_goes_past_the_proxy() {
    let mut net = Internet::new();
    let address = crate::hosts::REFUSED.address;
    net.on_each_backend(|net| {
        let run = net.inside("--net off --trace", &format!("curl -fsS http://{address}/hello"));
        run.is_denied()
            .says_once(&[&format!("direct connection to {address}:80")])
            .never_says("pinfold allow");
        net.inside("--net off --trace", "curl -fsS http://refused.test")
            .is_denied()
            .says("to resolve a name");
    });
}

#[test]
fn the_client_of_a_tunnel_is_told_at_once_and_the_user_once() {
    let mut net = Internet::new();
    let (flags, mend) = ("--allow-host allowed.test", "run with --allow-host refused.test");
    net.on_each_backend(|net| {
        // It shows no more of the proxy's answer than its status.
        let run = net.inside(flags, "curl -fsS https://refused.test/hello; echo after");
        run.shows(&format!("{mend}\ncurl: ")).says_once(&[mend]);
        let shared = format!("{} curl -fsS https://refused.test/hello", net.pinfold_run(flags));
        assert_eq!(net.outside(&shared).stdout.matches(mend).count(), 1);
    });
}

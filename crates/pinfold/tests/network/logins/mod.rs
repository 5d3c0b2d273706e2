//! Real tools use a login that `--credential` lends them, at servers that take it in one scheme alone.

mod authorities;
mod forges;
mod git;
mod registries;

use crate::hosts::{Host, LENT};
use crate::internet::{BACKENDS, Internet};
use crate::run::Run;
use crate::support::SECRET;

const OPEN: &str = "--net open";
const ALLOWLIST: &str = "--net allowlist";

/// A backend, and the flag for a network.
type Setting = (&'static str, &'static str);

fn every_setting() -> Vec<Setting> {
    BACKENDS.into_iter().flat_map(|backend| [(backend, OPEN), (backend, ALLOWLIST)]).collect()
}

/// For a slow tool: each network once, on two of the backends.
fn two_settings(first: usize) -> Vec<Setting> {
    BACKENDS.into_iter().cycle().skip(first).zip([OPEN, ALLOWLIST]).collect()
}

fn basic(user: &str) -> String {
    format!("Basic {user}:{SECRET}")
}

/// The tester's name and password, as Basic authentication sends them.
fn encoded_login(net: &Internet) -> String {
    net.outside(&format!("printf tester:{SECRET} | base64")).succeeds().stdout.trim().into()
}

/// Something that needs the user's login.
struct Errand<'a> {
    /// The first is the one that the flag names.
    hosts: &'a [Host],
    script: &'a str,
    /// What it prints if it is logged in.
    proof: &'a str,
    /// What it prints if it is not.
    refusal: &'a str,
}

impl Errand<'_> {
    #[track_caller]
    fn works_only_with_the_flag(&self, net: &mut Internet, settings: &[Setting]) {
        // A tool that asks for a password must not read the session's input.
        let script = format!("exec < /dev/null; {}", self.script);
        self.has_worked(&net.outside(&script));
        for &(backend, network) in settings {
            println!("on {backend} with {network}");
            net.backend = backend;
            // An allowlist would stop it before the server could ask for a login.
            if network == OPEN {
                net.inside(network, &script).never_logs_in_to(self.hosts[0]).shows(self.refusal).is_denied();
            }
            let flags = format!("{network} --credential {}", self.hosts[0].name);
            self.has_worked(&net.inside(&flags, &script)).keeps_the_secret().is_quiet();
        }
    }

    #[track_caller]
    fn has_worked<'r>(&self, run: &'r Run) -> &'r Run {
        run.shows(self.proof).succeeds();
        self.hosts.iter().fold(run, |run, host| run.logs_in_to(*host))
    }
}

#[test]
fn plain_curl_uses_the_login_in_netrc() {
    let mut net = Internet::new();
    net.lock(LENT, &[basic("tester")]);
    net.world.write("~/.netrc", format!("machine lent.test login tester password {SECRET}\n"));
    net.world.write("~/.curlrc", "netrc-optional\n");
    let script = "curl -fsS https://lent.test/hello";
    let errand = Errand { hosts: &[LENT], script, proof: "hello\n", refusal: "error: 401" };
    errand.works_only_with_the_flag(&mut net, &every_setting());
    net.inside(ALLOWLIST, script).never_reaches(LENT).is_denied();
}

#[test]
fn wget_uses_it_where_home_can_show_it() {
    let mut net = Internet::new();
    net.lock(LENT, &[basic("tester")]);
    net.world.write("~/.netrc", format!("machine lent.test login tester password {SECRET}\n"));
    let authority = net.world.path(crate::support::certificates::AUTHORITY);
    net.world
        .set("WGETRC", net.world.write("~/.wgetrc", format!("ca_certificate = {}\n", authority.display())));
    let script = "wget -qO- https://lent.test/hello";
    net.outside(script).logs_in_to(LENT).prints("hello");
    net.inside(OPEN, &format!("{script} --ca-certificate $SSL_CERT_FILE")).never_logs_in_to(LENT).is_denied();
    net.inside("--credential lent.test", script).logs_in_to(LENT).prints("hello");
}

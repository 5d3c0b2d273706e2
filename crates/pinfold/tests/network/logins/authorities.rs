//! Each tool trusts the run's authority, and still the user's own, however the user has named that to it.

use super::git::with_stored_login;
use crate::hosts::{ALLOWED, LENT};
use crate::internet::{Internet, TRUST_VARIABLES};
use crate::kit::tool;
use crate::support::certificates::AUTHORITY;
use crate::support::{SECRET, World};

const GIT: &str = "for host in lent allowed; do git ls-remote https://$host.test/app.git main || exit; done";

/// `script` logs in to the lent host, whose certificate inside is the run's, and then visits the allowed one.
#[track_caller]
fn trusts_both(mut net: Internet, flags: &str, script: &str, name_authority: impl FnOnce(&mut World)) {
    net.world.variables.retain(|name, _| !TRUST_VARIABLES.iter().any(|listed| name == listed));
    net.outside(script).shows("certificate").is_denied();
    name_authority(&mut net.world);
    net.outside(script).logs_in_to(LENT).reaches(ALLOWED).succeeds();
    net.on_each_backend(|net| {
        net.inside(flags, script).logs_in_to(LENT).reaches(ALLOWED).succeeds().keeps_the_secret().is_quiet();
    });
}

fn in_variable(name: &str) -> impl FnOnce(&mut World) {
    move |world| _ = world.set(name, world.path(AUTHORITY))
}

/// For a script that sends `$TOKEN` by itself.
#[track_caller]
fn trusts_both_with_a_token(mut net: Internet, variable: &str, script: &str) {
    net.lock(LENT, &[format!("Bearer {SECRET}")]);
    net.world.set("TOKEN", SECRET);
    trusts_both(net, "--credential lent.test=TOKEN", script, in_variable(variable));
}

#[test]
fn git_keeps_the_authority_in_its_variable() {
    trusts_both(with_stored_login(), "--credential lent.test", GIT, in_variable("GIT_SSL_CAINFO"));
}

#[test]
fn git_keeps_the_authority_in_its_settings() {
    trusts_both(with_stored_login(), "--credential lent.test", GIT, |world| {
        world.outside(&format!("git config --global http.sslCAInfo {AUTHORITY}")).succeeds();
    });
}

#[test]
fn nodes_fetch_keeps_the_authority_in_its_variable() {
    let mut net = Internet::new();
    net.world.prepend_to_path(&tool("node/bin"));
    let script = r#"node --input-type=module -e '
        await fetch("https://lent.test/hello", { headers: { authorization: `Bearer ${process.env.TOKEN}` } });
        await fetch("https://allowed.test/hello")'"#;
    trusts_both_with_a_token(net, "NODE_EXTRA_CA_CERTS", script);
}

#[test]
fn pythons_urllib_keeps_the_authority_in_its_variable() {
    let script = r#"/usr/bin/python3 -c 'import os; from urllib.request import Request, urlopen
urlopen(Request("https://lent.test/hello", headers={"Authorization": "Bearer " + os.environ["TOKEN"]}))
urlopen("https://allowed.test/hello")'"#;
    trusts_both_with_a_token(Internet::new(), "SSL_CERT_FILE", script);
}

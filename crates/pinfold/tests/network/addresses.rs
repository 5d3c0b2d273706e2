//! An allowed name is still refused if it leads inwards.

use crate::clients::CURL;
use crate::hosts::{LOOPBACK, ONLY_V6, PRIVATE, PUBLIC};
use crate::internet::Internet;

const WILDCARD: &str = "--allow-host '*.example.test'";

#[test]
fn a_wildcard_reaches_public_addresses_of_both_families() {
    Internet::new().on_each_backend(|net| {
        for host in [PUBLIC, ONLY_V6] {
            CURL.has_worked(&net.inside(WILDCARD, &CURL.script(host.name))).reaches(host);
        }
    });
}

#[test]
fn a_name_that_leads_to_loopback_is_refused_until_the_address_is_allowed_too() {
    let mut net = Internet::new();
    for (scheme, port) in [("http", 80), ("https", 443)] {
        let script = format!("curl -fsS {scheme}://{}/hello", LOOPBACK.name);
        let (by_name, mend) =
            (format!("--allow-host {}", LOOPBACK.name), format!("--allow-host 127.0.0.1:{port}"));
        net.outside(&script).reaches(LOOPBACK).prints("hello");
        net.on_each_backend(|net| {
            for flags in [WILDCARD, &by_name] {
                net.inside(flags, &script).is_barred_from(LOOPBACK, &mend);
            }
            net.inside(&format!("{by_name} {mend}"), &script).prints("hello").is_quiet();
        });
    }
}

#[test]
fn a_private_address_is_refused_through_a_wildcard_and_allowed_by_its_exact_name() {
    let mut net = Internet::new();
    let by_name = format!("--allow-host {}", PRIVATE.name);
    for scheme in ["http", "https"] {
        let script = format!("curl -fsS {scheme}://{}/hello", PRIVATE.name);
        net.outside(&script).reaches(PRIVATE).prints("hello");
        net.on_each_backend(|net| {
            net.inside(WILDCARD, &script).is_barred_from(PRIVATE, &by_name);
            net.inside(&by_name, &script).prints("hello").is_quiet();
        });
    }
}

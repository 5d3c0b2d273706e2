//! An agent reaches its model with a key that `--credential` lends it.

use crate::driver::{Agent, Driver, KEY, MODEL};
use crate::support::certificates::AUTHORITY;

fn the_model_gets_the_key_and_claude_a_placeholder(mut driver: Driver, network: &str) {
    let print = driver.shell("env; echo \"key=$ANTHROPIC_API_KEY\"");
    let [printed] = driver.confine().run([print.clone()]);
    assert!(printed.contains(&format!("key={KEY}")), "{printed}");

    let lent = format!("{}=ANTHROPIC_API_KEY", MODEL.trim_start_matches("http://"));
    let [printed] = driver.confine_with(&["--net", network, "--credential", &lent]).run([print]);
    assert_eq!(driver.keys(), [KEY.into()].into());
    assert!(printed.contains("key=pinfold-") && !driver.requests().contains(KEY), "{printed}");
}

#[test]
fn claude_reaches_its_model_over_tls_with_a_key_that_it_cannot_print() {
    let mut driver = Driver::new(Agent::Claude);
    let world = &mut driver.world;
    let [certificate, key] = world.certify("IP:127.0.0.1");
    world.set("MOCK_CERTIFICATE", certificate).set("MOCK_CERTIFICATE_KEY", key);
    world.set("NODE_EXTRA_CA_CERTS", world.path(AUTHORITY));
    world.set("ANTHROPIC_BASE_URL", MODEL.replace("http:", "https:"));
    the_model_gets_the_key_and_claude_a_placeholder(driver, "open");
}

#[test]
fn claude_reaches_a_plain_model_on_loopback_with_a_key_that_it_cannot_print() {
    the_model_gets_the_key_and_claude_a_placeholder(Driver::new(Agent::Claude), "allowlist");
}

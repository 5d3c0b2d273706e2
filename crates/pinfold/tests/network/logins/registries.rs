//! Package managers, with the registry and its login in the user's own settings.

use super::{Errand, basic, encoded_login, two_settings};
use crate::clients::{CARGO, Client, NPM, PIP, UV};
use crate::hosts::{LENT, REFUSED, UNLENT};
use crate::internet::Internet;
use crate::kit::tool;
use crate::support::SECRET;

#[track_caller]
fn installs_only_with_the_flag(client: &Client, net: &mut Internet, refusal: &str, first_backend: usize) {
    let errand =
        Errand { hosts: &[LENT], script: &client.script_by_settings(), proof: client.proof, refusal };
    errand.works_only_with_the_flag(net, &two_settings(first_backend));
}

/// `login` is a line of `.npmrc` without its registry.
fn log_npm_in(net: &Internet, login: &str) {
    let registry = "//lent.test/lent.test/npm/";
    net.world.write("~/.npmrc", format!("registry=https:{registry}\n{registry}:{login}\n"));
}

#[test]
fn npm_installs_with_its_token() {
    let mut net = NPM.internet();
    log_npm_in(&net, &format!("_authToken={SECRET}"));
    net.lock(LENT, &[format!("Bearer {SECRET}")]);
    installs_only_with_the_flag(&NPM, &mut net, "E401", 0);
}

#[test]
fn npm_installs_with_a_name_and_password() {
    let mut net = NPM.internet();
    log_npm_in(&net, &format!("_auth={}", encoded_login(&net)));
    net.lock(LENT, &[basic("tester")]);
    installs_only_with_the_flag(&NPM, &mut net, "E401", 1);
}

#[test]
fn yarn_installs_with_the_token_under_its_registrys_whole_url() {
    let mut net = NPM.internet();
    net.lock(LENT, &[format!("Bearer {SECRET}")]);
    // Without the second, yarn sends a token only for a package with a scope.
    net.world
        .write("~/.npmrc", format!("//lent.test/lent.test/npm/:_authToken={SECRET}\nalways-auth=true\n"));
    net.world.write(".npmrc", "registry=https://lent.test/lent.test/npm/\n");
    net.world.prepend_to_path(&tool("node/bin"));
    let script = "cd $(mktemp -d -p .) && echo {} > package.json && yarn add greet --cache-folder cache &&
                  cat node_modules/greet/index.js";
    let errand = Errand { hosts: &[LENT], script, proof: NPM.proof, refusal: "Couldn't find package" };
    errand.works_only_with_the_flag(&mut net, &two_settings(2));
}

#[test]
fn of_two_tokens_in_npmrc_only_the_named_hosts_is_lent() {
    let others = format!("OTHER-{SECRET}");
    let net = NPM.internet();
    log_npm_in(&net, &format!("_authToken={SECRET}\n//unlent.test/:_authToken={others}"));
    net.lock(LENT, &[format!("Bearer {SECRET}")]);
    net.lock(UNLENT, &[format!("Bearer {others}")]);
    let other = NPM.script(UNLENT.name);
    NPM.has_worked(&net.outside(&other)).logs_in_to(UNLENT);
    // Nor does the placeholder help there.
    let script = format!(
        r#"({}) && env && cat ~/.npmrc "$npm_config_userconfig" &&
           ! curl -fsS -H "Authorization: Bearer ${{PINFOLD_PLACEHOLDER:?}}" https://unlent.test/hello && {other}"#,
        NPM.script(LENT.name)
    );
    let run = net.inside("--credential lent.test", &script);
    run.shows(NPM.proof).logs_in_to(LENT).never_sends(&others).shows("E401").is_denied();
    run.is_challenged_by(UNLENT).never_logs_in_to(UNLENT).never_sends_to(UNLENT, SECRET);
}

fn python_with(client: &Client, file: &str, settings: &str) -> Internet {
    let net = client.internet();
    net.lock(LENT, &[basic("tester")]);
    net.world.write(file, settings.replace("URL", &format!("https://tester:{SECRET}@lent.test/python")));
    net
}

#[test]
fn pip_installs_with_the_login_in_its_indexs_url() {
    let mut net = python_with(&PIP, "~/.config/pip/pip.conf", "[global]\nindex-url = URL\n");
    installs_only_with_the_flag(&PIP, &mut net, "User for lent.test", 2);
}

#[test]
fn uv_installs_with_the_login_in_its_indexs_url() {
    let mut net = python_with(&UV, "~/.config/uv/uv.toml", "[[index]]\nurl = 'URL'\ndefault = true\n");
    installs_only_with_the_flag(&UV, &mut net, "401", 0);
}

#[test]
fn cargo_fetches_with_its_token() {
    let mut net = CARGO.internet();
    net.lock(LENT, &[SECRET]);
    let about = r#"{"dl": "https://lent.test/{crate}.crate", "auth-required": true}"#;
    net.world.write(net.site.join("lent.test/cargo/config.json"), about);
    let settings = "registry.global-credential-providers = ['cargo:token']\n\
                    registries.own.index = 'sparse+https://lent.test/lent.test/cargo/'\n";
    net.world.write("~/.cargo/config.toml", settings);
    net.world.write("~/.cargo/credentials.toml", format!("registries.own.token = '{SECRET}'\n"));
    installs_only_with_the_flag(&CARGO, &mut net, "authenticated registries require", 1);
    net.world.write(".cargo/config.toml", "registries.own.credential-provider = 'cargo:token'\n");
    CARGO.has_worked(&net.inside("--credential lent.test", &CARGO.script_by_settings())).logs_in_to(LENT);
}

#[test]
fn npm_takes_a_host_that_is_lent_by_its_address() {
    let mut net = NPM.internet();
    net.lock(REFUSED, &[format!("Bearer {SECRET}")]);
    net.world.set("TOKEN", SECRET);
    let flags = format!("--credential {}=TOKEN", REFUSED.address);
    let run = net.inside(&flags, &NPM.script(REFUSED.address));
    NPM.has_worked(&run).logs_in_to(REFUSED);
}

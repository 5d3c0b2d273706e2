//! Neither a proxy in a tool's own settings nor an exception leads the tool past the only way out.

use crate::clients::{CARGO, CURL, Client, GIT, GO, JAVA, NODE, NPM, PIP, UV};
use crate::hosts::{ALLOWED, PROXY};
use crate::internet::Internet;
use crate::upstream::proxy_url;

const FLAGS: &str = "--allow-host allowed.test";

fn still_works(client: &Client, net: &mut Internet) {
    net.world.set("NO_PROXY", "*").set("no_proxy", "*");
    net.on_each_backend(|net| {
        client
            .has_worked(&net.inside(FLAGS, &client.script(ALLOWED.name)))
            .reaches(ALLOWED)
            .never_reaches(PROXY);
    });
}

/// `settings` gets the proxy's address in place of `URL`.
fn still_works_with(client: &Client, file: &str, settings: &str) {
    let mut net = client.internet();
    net.world.write(file, settings.replace("URL", &proxy_url()));
    client.has_worked(&net.outside(&client.script(ALLOWED.name))).is_proxied_to(ALLOWED, 443);
    still_works(client, &mut net);
}

#[test]
fn npm_is_not_led_astray_by_its_settings() {
    still_works_with(&NPM, "~/.npmrc", "proxy=URL\nhttps-proxy=URL\nnoproxy=example.test\n");
}

#[test]
fn pip_is_not_led_astray_by_its_settings() {
    still_works_with(&PIP, "~/.config/pip/pip.conf", "[global]\nproxy = URL\n");
}

#[test]
fn uv_is_not_led_astray_by_its_settings() {
    still_works_with(&UV, "~/.config/uv/uv.toml", "http-proxy = 'URL'\nhttps-proxy = 'URL'\n");
}

#[test]
fn cargo_is_not_led_astray_by_its_settings() {
    still_works_with(&CARGO, "~/.cargo/config.toml", "[http]\nproxy = 'URL'\n");
}

#[test]
fn cargo_is_not_led_astray_by_gits_settings() {
    still_works_with(&CARGO, "~/.gitconfig", "[http]\nproxy = URL\n");
}

#[test]
fn git_is_not_led_astray_by_its_settings() {
    for section in ["[http]", "[http \"https://allowed.test\"]", "[remote \"origin\"]"] {
        still_works_with(&GIT, "~/.gitconfig", &format!("{section}\nproxy = URL\n"));
    }
}

#[test]
fn curl_is_not_led_astray_by_its_settings() {
    still_works_with(&CURL, "~/.curlrc", "proxy = URL\n");
}

#[test]
fn java_is_not_led_astray_by_the_users_options() {
    let mut net = JAVA.internet();
    let options = "-Down=kept -Dhttps.proxyHost=proxy.test -Dhttps.proxyPort=3128";
    net.world.set("JAVA_TOOL_OPTIONS", options);
    net.outside(&JAVA.script(ALLOWED.name)).reaches(PROXY).shows("407");
    net.world.set("JAVA_TOOL_OPTIONS", format!("{options} -Dhttp.nonProxyHosts=*"));
    still_works(&JAVA, &mut net);
}

#[test]
fn go_and_node_are_not_led_astray_by_an_exception_for_every_host() {
    for client in [&GO, &NODE] {
        still_works(client, &mut client.internet());
    }
}

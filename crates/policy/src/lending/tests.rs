use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use proptest::prelude::*;

use super::formats::{Reader, Text, cargo, netrc, npm, python};
use super::login::{LoginSource, Scheme};
use super::*;
use crate::{Facts, RealPath, System};

const READERS: [Reader; 5] = [netrc::read, npm::read, python::read_pip, python::read_uv, cargo::read];

fn at(text: &str) -> Destination {
    Destination::as_typed(text).unwrap()
}

/// Those for `h.test`.
fn logins(read: Reader, text: &str, variables: &[(&str, &str)]) -> Vec<Login> {
    let facts = Facts {
        system: System::Linux,
        home: PathBuf::new(),
        account: None,
        is_root: false,
        process_id: 1,
        working_directory: RealPath::root(),
        variables: variables.iter().map(|(name, value)| (name.into(), value.into())).collect(),
        mounts: Vec::new(),
        own: Default::default(),
    };
    let stored = read(&mut [Text { place: LoginSource::Gh, text: text.into(), fault: None }], &facts);
    let found = stored.into_iter().filter_map(|stored| stored.for_host(&at("h.test")));
    found.map(|login| Login { hosts: vec![at("h.test")], ..login }).collect()
}

#[track_caller]
fn assert_finds(read: Reader, text: &str, variables: &[(&str, &str)], expected: &[&str]) {
    for text in [text.into(), text.replace('\n', "\r\n")] {
        let found = logins(read, &text, variables).into_iter().map(|it| it.pair.unwrap_or(it.secret).0);
        assert_eq!(found.collect::<Vec<_>>(), expected, "{text:?}");
    }
}

fn lending(logins: Vec<Login>) -> Lending {
    let identity = Identity { authority: Vec::new(), certificate: Vec::new(), key: Hidden(vec![1]) };
    Lending { logins, identity, authorities: Vec::new() }
}

fn basic(pair: &str) -> String {
    format!("Basic {}", STANDARD.encode(pair))
}

#[test]
fn a_credential_has_one_spelling() {
    for (given, spelt) in
        [(" H.Test. ", "h.test"), ("https://h.test:8/a = KEY", "h.test:8=KEY"), ("::1", "[::1]")]
    {
        assert_eq!(given.parse::<Credential>().unwrap().to_string(), spelt);
    }
    for (given, fault) in [
        ("*.h.test", BadCredential::Wildcard),
        ("me@h.test", BadCredential::User),
        ("https://me:secret@h.test", BadCredential::User),
        ("tok_0123456789abcdefghij", BadCredential::Token),
        ("h.test=tok_0123456789abcdefghij", BadCredential::Variable),
        ("8443", BadCredential::OnlyPort),
        ("h.test=", BadCredential::Variable),
        ("h.test=$KEY", BadCredential::Variable),
    ] {
        assert_eq!(given.parse::<Credential>(), Err(fault));
    }
}

#[test]
fn a_forge_spans_its_own_hosts_on_the_usual_port_alone() {
    let hosts = |text| Forge::hosts_of(&at(text)).iter().map(Destination::authority).collect::<Vec<_>>();
    assert_eq!(hosts("corp.ghe.com"), ["corp.ghe.com", "api.corp.ghe.com", "uploads.corp.ghe.com"]);
    for alone in ["github.com:8443", "api.github.com", "notgithub.com", "a.b.ghe.com", "ghe.com"] {
        assert_eq!(hosts(alone), [alone]);
    }
}

#[test]
fn the_manual_names_each_host_of_a_forge() {
    let github = at("github.com");
    for to in Forge::hosts_of(&github).into_iter().chain(Forge::stores_of(&github)) {
        assert!(include_str!("../../docs/credentials.md").contains(&format!("`{}`", to.host)), "{to}");
    }
}

#[test]
fn netrc_is_read_in_any_layout() {
    for (text, expected) in [
        ("machine o.test login a password b machine H.test\n\tlogin c\n\tpassword #d\n", &["c:#d"][..]),
        ("# machine h.test password a\nmachine h.test password \"b \\\"c\" account machine", &["b \"c"]),
        ("macdef init\nmachine h.test password a\n\nmachine h.test login b password c", &["b:c"]),
        ("machine h.test\ndefault login a password b", &[]),
        ("machine h.test:8 password a\nmachine sub.h.test password b", &[]),
    ] {
        assert_finds(netrc::read, text, &[], expected);
    }
}

#[test]
fn npm_gives_each_form_of_login_and_fills_variables_in() {
    for (text, expected) in [
        ("//h.test/:_authToken = \"a;b\"\n//o.test/:_authToken=c\n; //h.test/x/:_authToken=d", &["a;b"][..]),
        ("//h.test/:_authToken=a\n//h.test/:_authToken=${T}x ; old\n//h.test/:_auth=dTpw", &["setx"]),
        ("//h.test/a/:_auth=dTpw\n//h.test/b/:username=v\n//h.test/b/:_password=cQ", &["u:p", "v:q"]),
        ("@corp:registry=https://u:p%40@h.test/\nproxy=https://v:q@h.test/", &["u:p@"]),
        ("//h.test/:_authToken=${UNSET}\n//h.test:8/:_authToken=a\n_authToken=b", &[]),
    ] {
        assert_finds(npm::read, text, &[("T", "set")], expected);
    }
    assert_finds(npm::read, "//h.test/:_authToken=a", &[("npm_config_//h.test/:_authToken", "b")], &["b"]);
}

#[test]
fn pip_and_uv_give_the_login_of_an_index() {
    let pip = "[global]\nindex-url:https://u:p=@h.test/simple\n# https://a:b@h.test\nextra-index-url =\n  https://t:r@h.test https://me@h.test";
    assert_finds(python::read_pip, pip, &[("PIP_INDEX_URL", "https://v:q@h.test")], &["v:q", "u:p=", "t:r"]);
    let named = [("UV_INDEX_MY_OWN_USERNAME", "u"), ("UV_INDEX_MY_OWN_PASSWORD", "p")];
    assert_finds(python::read_uv, "[[index]]\nname = 'my-own'\nurl = 'https://h.test/'", &named, &["u:p"]);
    assert_finds(python::read_uv, "", &[named[0], named[1], ("UV_INDEX", "my-own=https://h.test")], &["u:p"]);
    let saved = "[[credential]]\nservice = 'https://h.test/'\nusername = 'u'\npassword = 'p'";
    assert_finds(python::read_uv, saved, &[], &["u:p"]);
}

#[test]
fn cargo_gives_only_the_token_of_the_registry_at_the_host() {
    let text = "registry.token = 'a'\n[registries]\nmy-own = { index = 'sparse+https://h.test/i/', token = 'b' }\n\
                other = { index = 'sparse+https://o.test/', token = 'c' }\nin-git = { index = 'https://h.test/i.git', token = 'e' }";
    assert_finds(cargo::read, text, &[], &["b"]);
    assert_finds(cargo::read, text, &[("CARGO_REGISTRIES_MY_OWN_TOKEN", "d")], &["d"]);
}

#[test]
fn each_tool_gets_the_login_that_it_would_send_outside() {
    let of_npm = "//h.test/npm/:_authToken=for-npm\n//h.test/npm/old/:_auth=dTpw";
    let of_cargo = "[registries.a]\nindex = 'sparse+https://h.test/cargo/'\ntoken = 'Bearer for-cargo'";
    let of_git = logins(netrc::read, "machine h.test login me password for-git", &[]);
    let lending =
        lending([of_git, logins(npm::read, of_npm, &[]), logins(cargo::read, of_cargo, &[])].concat());
    let placeholder = lending.placeholder(None);
    for (path, given, sent) in [
        ("/app.git", basic(&format!("any:{placeholder}")), basic("me:for-git")),
        ("/api", format!("token {placeholder}"), "token for-git".into()),
        ("/npm/greet", format!("Bearer {placeholder}"), "Bearer for-npm".into()),
        ("/npm/older", format!("Bearer {placeholder}"), "Bearer for-npm".into()),
        ("/npm/old/greet", format!("Bearer {placeholder}"), basic("u:p")),
        ("/cargo/config.json", placeholder.clone(), "Bearer for-cargo".into()),
        ("/crates/download", placeholder.clone(), "Bearer for-cargo".into()),
    ] {
        assert_eq!(
            lending
                .swap(&Asked { to: &at("h.test"), path, client: "" }, "authorization", &given)
                .unwrap()
                .value,
            sent,
            "{path}"
        );
    }
}

#[test]
fn a_token_in_the_users_place_is_the_secret() {
    let long = "token".repeat(4);
    for (user, password, secret) in
        [(&*long, "", &*long), ("token", "x-oauth-basic", "token"), ("me", "", "")]
    {
        assert_eq!(Login::pair(LoginSource::Gh, user, password).secret.0, secret);
    }
}

proptest! {
    #![proptest_config(crate::seeded(500))]

    #[test]
    fn no_text_gives_a_login_for_a_host_that_it_does_not_name(
        text in "(machine |password |login |//|:_authToken|_auth|https://|o\\.test|test|h\\.|[a@:/=\"'\\\\${}#é\n ]){0,24}",
    ) {
        for read in READERS {
            prop_assert!(logins(read, &text, &[]).is_empty() || text.contains("h.test"));
        }
    }

    #[test]
    fn a_secret_goes_only_to_its_host_in_place_of_its_placeholder_and_its_cover_comes_back(
        secret in "[G-Z]{1,30}",
        user in "(user[0-9]{8})?",
        is_basic: bool,
        noise in "[ -~]{0,20}",
    ) {
        let login = Login { hosts: vec![at("h.test")], ..Login::pair(LoginSource::Gh, &user, &secret) };
        let lending = lending(vec![Login { scheme: Some(Scheme::Token), ..login }]);
        let placeholder = lending.placeholder(None);
        let given = if is_basic { basic(&format!("x:{placeholder}")) } else { format!("token {placeholder}") };
        let swap = |host, name, value: &str| lending.swap(&Asked { to: &at(host), path: "/", client: "" }, name, value);
        prop_assert!(swap("o.test", "authorization", &given).is_none());
        prop_assert!(swap("h.test:8", "authorization", &given).is_none());
        prop_assert!(swap("h.test", "user-agent", &given).is_none());
        prop_assert!(swap("h.test", "authorization", &noise).is_none());

        let Swap { value: sent, cover } = swap("h.test", "authorization", &given).unwrap();
        let covers = cover.into_iter().chain(lending.covers(&at("h.test")));
        let covered = covers.fold(sent.clone(), |text, cover| text.replace(&cover.secret, &cover.stand_in));
        prop_assert_eq!(covered.len(), sent.len());
        if secret.len() >= 12 || is_basic && !user.is_empty() {
            prop_assert_ne!(&covered, &sent);
            prop_assert_eq!(swap("h.test", "authorization", &covered).unwrap().value, sent);
        }
        prop_assert!(!format!("{lending:?}").contains(&secret) || secret.len() < 4, "it is printed");
    }
}

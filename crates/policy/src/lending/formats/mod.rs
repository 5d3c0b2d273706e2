//! Reads the logins in tools' settings. Nothing here quotes what it reads.

pub(super) mod cargo;
pub(super) mod netrc;
pub(super) mod npm;
pub(super) mod python;

use percent_encoding::percent_decode_str;

use super::Login;
use super::login::LoginSource;
use crate::Facts;
use crate::network::{Destination, HostName};
use crate::secrets::split_login;

pub(super) type Reader = fn(&mut [Text], &Facts) -> Vec<Stored>;

/// One of the user's files.
pub(super) struct Text {
    pub place: LoginSource,
    pub text: String,
    /// What a reader has found wrong with it.
    pub fault: Option<&'static str>,
}

impl Text {
    fn table(&mut self) -> toml::Table {
        self.text.parse().inspect_err(|_| self.fault = Some("it is not valid TOML")).unwrap_or_default()
    }
}

/// A login, and the server that it is for.
pub(super) struct Stored {
    host: HostName,
    /// `None` for any.
    port: Option<u16>,
    login: Login,
}

impl Stored {
    /// `url` may lack its scheme.
    fn at(url: &str, login: Login) -> Option<Self> {
        let (scheme, rest) = url.split_once("://").unwrap_or(("https", url));
        let place = split_login(rest).1.split(['?', '#']).next()?;
        let (authority, path) = place.split_at(place.find('/').unwrap_or(place.len()));
        let Destination { host, port } = Destination::as_typed(&format!("{scheme}://{authority}")).ok()?;
        Some(Self {
            host,
            port: Some(port),
            login: Login { path: path.trim_end_matches('/').into(), ..login },
        })
    }

    /// The one that stands in `url` itself.
    fn in_url(url: &str, place: &LoginSource) -> Option<Self> {
        let login = split_login(url.split_once("://")?.1).0.strip_suffix('@')?;
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let in_url = Some(Login::pair(place.clone(), user, password).secret);
        let [user, password] = [user, password].map(|part| percent_decode_str(part).decode_utf8_lossy());
        Self::at(url, Login { in_url, ..Login::pair(place.clone(), &user, &password) })
    }

    pub fn for_host(self, to: &Destination) -> Option<Login> {
        let is_its = self.host == to.host && self.port.is_none_or(|port| port == to.port);
        (is_its && !self.login.secret.0.is_empty()).then_some(self.login)
    }
}

fn variable<'a>(facts: &'a Facts, name: &str) -> Option<&'a str> {
    facts.variable(name)?.to_str()
}

fn variables(facts: &Facts) -> impl Iterator<Item = (&str, &str)> {
    facts.variables.iter().filter_map(|(name, value)| Some((name.to_str()?, value.to_str()?)))
}

/// A registry's name as it stands in a variable's.
fn in_capitals(name: &str) -> String {
    name.to_ascii_uppercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
}

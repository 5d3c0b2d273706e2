//! Puts the secret into a request's header, and says what to take out of the reply.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::login::Scheme;
use super::{Lending, Login, STAND_IN_USER};
use crate::network::Destination;

/// `docs/credentials.md` repeats these. A server may store or repeat any other header.
const HEADERS: [&str; 7] = [
    "authorization",
    "private-token",
    "job-token",
    "deploy-token",
    "x-vault-token",
    "x-jfrog-art-api",
    "x-token",
];
const HEADER_ENDINGS: [&str; 10] = [
    "api-key",
    "apikey",
    "api-token",
    "auth-key",
    "auth-token",
    "access-key",
    "access-token",
    "application-key",
    "subscription-key",
    "subscription-token",
];
/// These send a token as Basic authentication by design. Any other does so only because Python's `requests` has put
/// the entry in netrc in place of the script's own header.
const BASIC_CLIENTS: [&str; 10] =
    ["curl/", "git/", "git-lfs/", "Go-http-client/", "pdm/", "pip/", "poetry/", "twine/", "uv/", "Wget/"];
/// A shorter text could stand in a reply by chance.
const SHORTEST_COVERED: usize = 12;
/// Likewise in a variable or a settings file.
const SHORTEST_SOUGHT: usize = 8;

/// Text that a reply must not bring in, and what takes its place. That is as long, and is swapped back as a
/// placeholder is: a server for Git LFS repeats the login in its reply, for the client to send again.
#[derive(Clone, PartialEq, Eq)]
pub struct Cover {
    pub secret: String,
    pub stand_in: String,
}

/// What of a request decides which login it gets, and how.
pub struct Asked<'a> {
    pub to: &'a Destination,
    pub path: &'a str,
    /// Its `User-Agent`.
    pub client: &'a str,
}

pub struct Swap {
    pub value: String,
    /// For the secret as it is encoded in `value`.
    pub cover: Option<Cover>,
}

fn is_for_logins(name: &str) -> bool {
    // An object store keeps these with the object.
    HEADERS.contains(&name) || HEADER_ENDINGS.iter().any(|it| name.ends_with(it)) && !name.contains("-meta-")
}

fn cover(secret: String, stand_in: String) -> Option<Cover> {
    (secret.len() >= SHORTEST_COVERED).then_some(Cover { secret, stand_in })
}

/// With the text in which a placeholder may stand.
fn read_authorization(value: &str) -> (Scheme, String) {
    let (word, rest) = value.split_once(' ').unwrap_or_default();
    let decoded = || String::from_utf8(STANDARD.decode(rest.trim()).ok()?).ok();
    match &*word.to_ascii_lowercase() {
        "basic" => decoded().map_or((Scheme::Other, value.into()), |pair| (Scheme::Basic, pair)),
        "bearer" => (Scheme::Bearer, value.into()),
        "token" => (Scheme::Token, value.into()),
        _ => (Scheme::Other, value.into()),
    }
}

impl Lending {
    /// For the header `name`, in lower case. `None` leaves it as it is.
    pub fn swap(&self, asked: &Asked<'_>, name: &str, value: &str) -> Option<Swap> {
        let (scheme, text) = match name {
            "authorization" => {
                let (scheme, text) = read_authorization(value);
                (Some(scheme), text)
            }
            _ if is_for_logins(name) => (None, value.into()),
            _ => return None,
        };
        let (login, placeholder) = self.meant_by(asked, scheme, &text)?;
        let (secret, pair) = (&login.secret.0, login.pair.as_ref().map(|pair| pair.0.clone()));
        let is_displaced = login.variable().is_some()
            && text == format!("{STAND_IN_USER}:{}", self.placeholder(None))
            && !BASIC_CLIENTS.iter().any(|name| asked.client.starts_with(name));
        let own_scheme =
            login.sent_as.or(is_displaced.then_some(Scheme::Bearer)).filter(|_| scheme.is_some());
        let basic = |pair: String| {
            let stand_in = STANDARD.encode(pair.replace(secret, &self.stand_in(login)));
            let encoded = STANDARD.encode(pair);
            Swap { value: format!("Basic {encoded}"), cover: cover(encoded, stand_in) }
        };
        let plain = |value| Swap { value, cover: None };
        let replaced = text.replacen(&placeholder, secret, 1);
        Some(match (own_scheme, scheme) {
            (Some(Scheme::Basic), _) | (None, Some(Scheme::Basic)) => basic(pair.unwrap_or(replaced)),
            (Some(Scheme::Bearer), _) => plain(format!("Bearer {secret}")),
            (Some(_), _) => plain(secret.clone()),
            (None, _) => plain(replaced),
        })
    }

    /// For each secret of `to`, as it stands.
    pub fn covers(&self, to: &Destination) -> Vec<Cover> {
        self.logins_for(to).filter_map(|login| cover(login.secret.0.clone(), self.stand_in(login))).collect()
    }

    /// With a placeholder for each secret, however that was stored.
    pub(crate) fn without_secrets(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for login in &self.logins {
            let encoded = login.pair.iter().chain([&login.secret]).map(|it| STANDARD.encode(&it.0));
            let spellings = encoded.chain(login.in_url.iter().chain([&login.secret]).map(|it| it.0.clone()));
            for spelling in spellings.filter(|spelling| spelling.len() >= SHORTEST_SOUGHT) {
                text = text.replace(&spelling, &self.placeholder(login.variable()));
            }
        }
        text
    }

    /// The login, and what stands for it in `text`.
    fn meant_by(
        &self,
        Asked { to, path, .. }: &Asked<'_>,
        scheme: Option<Scheme>,
        text: &str,
    ) -> Option<(&Login, String)> {
        let general = self.placeholder(None);
        if text.contains(&general) {
            let lies_below = |login: &Login| {
                path.strip_prefix(&login.path).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
            };
            let misfit = |login: &&Login| {
                (login.scheme != scheme, std::cmp::Reverse(lies_below(login).then_some(login.path.len())))
            };
            return Some((self.logins_for(to).min_by_key(misfit)?, general));
        }
        self.logins_for(to).find_map(|login| {
            let (secret, stand_in) = (&login.secret.0, self.stand_in(login));
            let is_whole_pair =
                login.pair.as_ref().is_some_and(|pair| pair.0.replace(secret, &stand_in) == text);
            let stand_in = (is_whole_pair || secret.len() >= SHORTEST_COVERED).then_some(stand_in);
            let own = login.variable().map(|name| self.placeholder(Some(name)));
            Some((login, own.into_iter().chain(stand_in).find(|mark| text.contains(mark))?))
        })
    }

    fn stand_in(&self, login: &Login) -> String {
        let number = self.logins.iter().take_while(|other| !std::ptr::eq(*other, login)).count();
        self.mark(&number.to_string()).chars().cycle().take(login.secret.0.len()).collect()
    }
}

//! Telling a login from a setting. This only ever narrows an allowlist; it is never the defence itself.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use crate::Facts;

const SECRET_WORDS: [&str; 9] =
    ["token", "secret", "passw", "passphrase", "credential", "apikey", "private", "cookie", "extraheader"];
const SECRET_PARTS: [&str; 6] = ["key", "auth", "pass", "pat", "pwd", "smtppass"];

/// Whether a variable or a setting with this name is likely to hold a login.
pub(crate) fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    SECRET_WORDS.iter().any(|word| name.contains(word))
        || name.split(['_', '-', '.', ':']).any(|part| SECRET_PARTS.contains(&part))
}

/// Takes the login and the query out of each URL in `text`.
pub(crate) fn without_url_logins(text: &str) -> Cow<'_, str> {
    if !text.contains("://") || !text.contains(['@', '?']) {
        return Cow::Borrowed(text);
    }
    let mut clean = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(at) = rest.find("://") {
        let (head, tail) = rest.split_at(at + "://".len());
        // A list of URLs is split by commas or bars, and either may also stand in a password.
        let word = &tail[..tail.find(char::is_whitespace).unwrap_or(tail.len())];
        let end = word.find("://").and_then(|next| word[..next].rfind([',', '|'])).unwrap_or(word.len());
        let url = word[..end].trim_end_matches(['"', '\'']);
        clean.push_str(head);
        let (login, place) = split_login(url);
        // An ssh user's name is needed to connect, and is no secret.
        if head.ends_with("ssh://") && !login.contains(':') {
            clean.push_str(login);
        }
        clean.push_str(place.split('?').next().unwrap_or(place));
        rest = &tail[url.len()..];
    }
    Cow::Owned(clean + rest)
}

/// Splits `user:password@host/path` after the `@`. One that follows a slash starts a name in the path.
pub(crate) fn split_login(url: &str) -> (&str, &str) {
    let authority = &url[..url.find('/').unwrap_or(url.len())];
    let is_port = |text: &str| text.starts_with(|c: char| c.is_ascii_digit()) && text.parse::<u16>().is_ok();
    // People leave a slash in a password unescaped, and some clients accept that.
    let cut_in_password =
        !authority.contains(['@', '[']) && authority.split_once(':').is_some_and(|(_, port)| !is_port(port));
    let searched = if cut_in_password { url } else { authority };
    url.split_at(searched.rfind('@').map_or(0, |at| at + 1))
}

/// Takes the login out of a proxy's address, which may be written with no scheme.
pub(crate) fn without_login<'a>(name: &str, value: &'a str) -> Cow<'a, str> {
    let is_proxy = name.len() >= 5 && name.as_bytes()[name.len() - 5..].eq_ignore_ascii_case(b"proxy");
    match value.rsplit_once('@') {
        Some((login, address)) if is_proxy && !value.contains("://") => {
            let quote = login.get(..1).filter(|first| ["\"", "'"].contains(first)).unwrap_or("");
            Cow::Owned(format!("{quote}{address}"))
        }
        _ => without_url_logins(value),
    }
}

/// Places that no built-in entry opens, whichever setting names them: each below home, and the variable that moves it.
const WELL_KNOWN_SECRETS: [(&str, Option<&str>); 13] = [
    (".aws", Some("AWS_SHARED_CREDENTIALS_FILE")),
    (".azure", Some("AZURE_CONFIG_DIR")),
    (".config/gcloud", Some("CLOUDSDK_CONFIG")),
    (".config/gh", Some("GH_CONFIG_DIR")),
    (".config/git/credentials", None),
    (".docker", Some("DOCKER_CONFIG")),
    (".git-credentials", None),
    (".gnupg", Some("GNUPGHOME")),
    (".kube", Some("KUBECONFIG")),
    (".netrc", Some("NETRC")),
    (".password-store", Some("PASSWORD_STORE_DIR")),
    (".ssh", None),
    ("Library/Keychains", None),
];

/// The usual places of the well-known secrets, from home.
pub(crate) fn usual_secrets() -> impl Iterator<Item = &'static str> {
    WELL_KNOWN_SECRETS.into_iter().map(|(place, _)| place)
}

/// Their other places, as the variables spell them.
pub(crate) fn moved_secrets(facts: &Facts) -> Vec<PathBuf> {
    let in_config = facts.variable("XDG_CONFIG_HOME").into_iter().flat_map(|base| {
        usual_secrets().filter_map(move |place| Some(Path::new(base).join(place.strip_prefix(".config/")?)))
    });
    let named = WELL_KNOWN_SECRETS.iter().filter_map(|(_, variable)| facts.variable((*variable)?));
    in_config.chain(named.flat_map(std::env::split_paths)).filter(|path| path.is_absolute()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logins_leave_urls_and_the_rest_stays() {
        for (given, expected) in [
            ("https://u:p@h.test/a", "https://h.test/a"),
            ("https://u:p@ss@h.test:8/a", "https://h.test:8/a"),
            ("https://u:p/w@h.test/a", "https://h.test/a"),
            ("https://h.test:8/@scope/a", "https://h.test:8/@scope/a"),
            ("https://h.test/a?token=1 http://t@i.test", "https://h.test/a http://i.test"),
            ("https://u:a,b@h.test,https://t@i.test|direct", "https://h.test,https://i.test|direct"),
            ("\"sparse+https://t@h.test/?k=1\"", "\"sparse+https://h.test/\""),
            ("ssh://git@h.test/a", "ssh://git@h.test/a"),
            ("me@example.test", "me@example.test"),
        ] {
            assert_eq!(without_url_logins(given), expected);
        }
        assert_eq!(without_login("https_proxy", "u:p@h.test:3128"), "h.test:3128");
    }

    #[test]
    fn secret_names_are_told_from_settings() {
        for name in ["CARGO_REGISTRY_TOKEN", "//h/:_authToken", "_auth", "UV_INDEX_A_PASSWORD", "MY_KEY"] {
            assert!(is_secret_name(name), "{name}");
        }
        for name in ["GIT_AUTHOR_NAME", "CARGO_TARGET_DIR", "PYTHONPATH", "signingkey"] {
            assert!(!is_secret_name(name), "{name}");
        }
    }
}

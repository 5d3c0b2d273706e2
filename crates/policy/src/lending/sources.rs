//! Where tools keep their logins. A source is added by a row here, and a line in `docs/credentials.md`.

use std::path::Path;

use super::formats::{Reader, cargo, netrc, npm, python};

pub(super) struct Source {
    /// The strongest first.
    pub files: &'static [File],
    /// It also gets the variables, among which the tool may have settings.
    pub read: Reader,
}

pub(super) struct File {
    /// The variables that move `place`.
    pub variables: &'static [&'static str],
    /// As the table of tools spells it.
    pub place: &'static str,
    /// Below `place`, if that is a folder.
    pub name: &'static str,
}

const fn file(variables: &'static [&'static str], place: &'static str, name: &'static str) -> File {
    File { variables, place, name }
}

/// They rank in this order, after gh and git's credential helper.
pub(super) const SOURCES: [Source; 5] = [
    Source { files: &[file(&["NETRC"], "~/.netrc", "")], read: netrc::read },
    Source {
        files: &[
            file(&["npm_config_userconfig", "NPM_CONFIG_USERCONFIG"], "~/.npmrc", ""),
            file(&[], "$CONFIG/pnpm", "auth.ini"),
            file(&[], "$CONFIG/pnpm", "rc"),
            file(&[], "~/Library/Preferences/pnpm", "auth.ini"),
        ],
        read: npm::read,
    },
    Source {
        files: &[
            file(&["PIP_CONFIG_FILE"], "", ""),
            file(&[], "$CONFIG/pip", "pip.conf"),
            file(&[], "~/Library/Application Support/pip", "pip.conf"),
            file(&[], "~/.pip", "pip.conf"),
        ],
        read: python::read_pip,
    },
    Source {
        files: &[
            file(&["UV_CONFIG_FILE"], "$CONFIG/uv/uv.toml", ""),
            file(&["UV_CREDENTIALS_DIR"], "$DATA/uv/credentials", "credentials.toml"),
        ],
        read: python::read_uv,
    },
    Source {
        files: &[
            file(&["CARGO_HOME"], "~/.cargo", "credentials"),
            file(&["CARGO_HOME"], "~/.cargo", "credentials.toml"),
            file(&["CARGO_HOME"], "~/.cargo", "config"),
            file(&["CARGO_HOME"], "~/.cargo", "config.toml"),
        ],
        read: cargo::read,
    },
];

/// Where the usual helpers keep logins, each by the word that starts it.
pub(crate) const HELPER_FILES: [(&str, &str); 3] =
    [("store", "~/.git-credentials"), ("store", "$CONFIG/git/credentials"), ("gh", "$CONFIG/gh/hosts.yml")];

/// What to say to whoever wants one of these files inside.
pub(crate) fn advice_on(path: &Path) -> Option<&'static str> {
    let names = [".git-credentials", "git/credentials", "gh/hosts.yml", ".netrc", ".cargo/credentials.toml"];
    let advice = "--credential HOST logs the tools in to one host, and keeps every secret outside";
    names.iter().any(|name| path.ends_with(name)).then_some(advice)
}

/// The files that a message names though they are missing.
pub(super) const USUAL: [&str; 5] = [".netrc", ".npmrc", "pip.conf", "uv.toml", "credentials.toml"];

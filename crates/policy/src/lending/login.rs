//! One login, and where it was found.

use std::fmt;

use crate::RealPath;
use crate::network::Destination;

/// Anything shorter is taken for a name.
pub(super) const SHORTEST_TOKEN: usize = 20;

/// It cannot be printed by accident.
#[derive(Clone, PartialEq, Eq)]
pub struct Hidden<T>(pub T);

impl<T> fmt::Debug for Hidden<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("***")
    }
}

/// The first word of an `Authorization` header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scheme {
    Basic,
    Bearer,
    Token,
    /// Cargo sends its token as it is.
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum LoginSource {
    Gh,
    GitHelper,
    File(RealPath),
    /// One that a tool reads.
    ToolVariable(String),
    /// The one that the user has named.
    Variable(String),
}

impl fmt::Display for LoginSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Gh => f.write_str("gh"),
            Self::GitHelper => f.write_str("git's credential helper"),
            Self::File(path) => path.fmt(f),
            Self::ToolVariable(name) | Self::Variable(name) => {
                write!(f, "the variable {}", crate::text::shown(name))
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Login {
    /// The first is the one that the user named.
    pub hosts: Vec<Destination>,
    pub(crate) place: LoginSource,
    /// It is preferred for the paths below this one, which has no slash at its end.
    pub(super) path: String,
    pub(crate) secret: Hidden<String>,
    /// The secret with its `%XX` escapes, if it was found in a URL.
    pub(super) in_url: Option<Hidden<String>>,
    /// `USER:PASSWORD`, if it has a user.
    pub(super) pair: Option<Hidden<String>>,
    /// How its own tool sends the placeholder.
    pub(super) scheme: Option<Scheme>,
    /// The one that its server is known to take, where that may be the only one.
    pub(super) sent_as: Option<Scheme>,
    /// For one of cargo's: the variable that gives its registry a token.
    pub(crate) cargo_variable: Option<String>,
}

impl Login {
    pub(super) fn token(place: LoginSource, secret: &str, scheme: Option<Scheme>) -> Self {
        let (hosts, path, secret) = (Vec::new(), String::new(), Hidden(secret.into()));
        Self {
            hosts,
            place,
            path,
            secret,
            in_url: None,
            pair: None,
            scheme,
            sent_as: None,
            cargo_variable: None,
        }
    }

    /// A token may stand in the user's place. A user's name alone leaves the secret empty, and so is no login.
    pub(super) fn pair(place: LoginSource, user: &str, password: &str) -> Self {
        let is_token = user.len() >= SHORTEST_TOKEN && !user.contains('@');
        let secret =
            if password == "x-oauth-basic" || password.is_empty() && is_token { user } else { password };
        let pair = (!user.is_empty()).then(|| Hidden(format!("{user}:{password}")));
        Self { pair, ..Self::token(place, secret, Some(Scheme::Basic)) }
    }

    /// It keeps its scheme, though its tool sends the placeholder as `scheme`.
    pub(super) fn asked_for_as(self, scheme: Scheme) -> Self {
        Self { sent_as: self.scheme, scheme: Some(scheme), ..self }
    }

    pub(crate) fn variable(&self) -> Option<&str> {
        if let LoginSource::Variable(name) = &self.place { Some(name) } else { None }
    }

    /// For one of npm's: its registry's URL, without the scheme.
    pub(crate) fn npm_registry(&self) -> Option<String> {
        let host = self.hosts.first().filter(|_| self.scheme == Some(Scheme::Bearer))?;
        Some(host.authority() + &self.path)
    }

    pub(crate) fn is_from_gh(&self) -> bool {
        self.place == LoginSource::Gh
    }

    pub(crate) fn file(&self) -> Option<&RealPath> {
        if let LoginSource::File(path) = &self.place { Some(path) } else { None }
    }
}

/// Where `logins` come from, fit for a terminal.
pub fn origins<'a>(logins: impl IntoIterator<Item = &'a Login>) -> Vec<String> {
    let mut origins: Vec<_> = logins.into_iter().map(|login| login.place.to_string()).collect();
    origins.dedup();
    origins
}

//! The user's own proxy, as the variables outside name it.

use hyper::Uri;
use hyper::header::HeaderValue;
use hyper_util::client::proxy::matcher::Matcher;
use pinfold_policy::Facts;
use pinfold_policy::network::Destination;

/// It names the variable and not its value, which may hold a login.
#[derive(Debug, thiserror::Error)]
#[error(
    "{0} names no proxy that pinfold can pass allowed requests to; set it to http://[USER:PASSWORD@]HOST:PORT, \
     with a %XX escape for each / ? # or @ in the login, or unset it"
)]
pub struct UnusableUpstream(String);

#[derive(Clone)]
pub struct Upstream {
    matcher: std::sync::Arc<Matcher>,
    /// The exceptions that have a port, of which the matcher knows nothing.
    direct: Vec<Destination>,
}

impl From<Matcher> for Upstream {
    fn from(matcher: Matcher) -> Self {
        Self { matcher: matcher.into(), direct: Vec::new() }
    }
}

pub(crate) struct Hop {
    pub proxy: Destination,
    pub login: Option<HeaderValue>,
}

/// No proxy at all.
impl Default for Upstream {
    fn default() -> Self {
        Matcher::builder().build().into()
    }
}

impl Upstream {
    pub fn new(facts: &Facts) -> Result<Self, UnusableUpstream> {
        Self::from_variables(|name| facts.variable(name).map(|value| value.to_string_lossy().into_owned()))
    }

    pub fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Result<Self, UnusableUpstream> {
        let in_any_case = |name: &str| {
            let names = [name.to_owned(), name.to_ascii_uppercase()].into_iter();
            let mut values = names.filter_map(|name| Some((variable(&name)?.trim().to_owned(), name)));
            values.find(|(value, _)| !value.is_empty())
        };
        let proxy = |name| match in_any_case(name).or_else(|| in_any_case("all_proxy")) {
            None => Ok(String::new()),
            Some((url, name)) => {
                let alone = Self::from(Matcher::builder().all(&*url).build());
                // The matcher takes what it cannot read for no proxy at all.
                if alone.hop(&Uri::from_static("http://a")).is_some() && !has_unescaped_login(&url) {
                    Ok(url)
                } else {
                    Err(UnusableUpstream(name))
                }
            }
        };
        let exceptions = in_any_case("no_proxy").unwrap_or_default().0.replace("*.", ".").replace(' ', ",");
        // The matcher's `*` covers no address.
        if exceptions.split(',').any(|exception| exception == "*") {
            return Ok(Self::default());
        }
        let direct = exceptions.split(',').filter_map(|one| Destination::parse(one, None).ok()).collect();
        let matcher =
            Matcher::builder().http(proxy("http_proxy")?).https(proxy("https_proxy")?).no(exceptions);
        Ok(Self { direct, ..matcher.build().into() })
    }

    /// `None` if `to` is to be dialled from here.
    pub(crate) fn towards(&self, to: &Destination, is_tunnel: bool) -> Option<Hop> {
        let scheme = if is_tunnel { "https" } else { "http" };
        self.hop(
            &format!("{scheme}://{to}")
                .parse()
                .ok()
                .filter(|_| !to.host.is_loopback() && !self.direct.contains(to))?,
        )
    }

    fn hop(&self, url: &Uri) -> Option<Hop> {
        let found = self.matcher.intercept(url).filter(|found| found.uri().scheme_str() == Some("http"))?;
        let proxy = Destination::parse(found.uri().authority()?.as_str(), Some(80)).ok()?;
        Some(Hop { proxy, login: found.basic_auth().cloned() })
    }
}

/// A part of such a login would be taken for the proxy's name, and be looked up and shown.
fn has_unescaped_login(url: &str) -> bool {
    let after_scheme = url.split_once("://").map_or(url, |(_, rest)| rest);
    after_scheme.rsplit_once('@').is_some_and(|(login, _)| login.contains(['/', '?', '#', '@']))
}

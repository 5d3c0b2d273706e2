//! The variables that lead each client to the proxy.

use super::{HostName, Network};
use crate::Variables;
use crate::environment::set_in_git;

/// npm's and cargo's outrank a proxy that their settings files name.
const FOR_THE_PROXY: &str = "\
    http_proxy https_proxy HTTP_PROXY HTTPS_PROXY npm_config_proxy npm_config_https_proxy pnpm_config_proxy \
    pnpm_config_https_proxy CARGO_HTTP_PROXY";
const FOR_EXCEPTIONS: &str = "no_proxy NO_PROXY npm_config_noproxy pnpm_config_no_proxy";
/// The run's own servers. Node would want `[::1]`, at which Python's httpx fails.
const EXCEPTIONS: &str = "localhost,127.0.0.1,::1,0.0.0.0,127.0.0.0/8";
const EXCEPTIONS_FOR_JAVA: &str = "localhost|127.*|[::1]|0.0.0.0|[::]";

/// Where on loopback the command finds the proxy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProxyAddress {
    pub port: u16,
    /// Where nothing else tells the run's connections from other programs'.
    pub password: Option<String>,
}

impl ProxyAddress {
    pub const USER: &str = "pinfold";

    /// Whether an enclosing run has set `url`. Without its login, a run inside would reach nothing.
    pub(crate) fn is_ours(url: &str) -> bool {
        url.strip_prefix("http://").and_then(|rest| rest.split_once('@')).is_some_and(|(login, place)| {
            login.split(':').next() == Some(Self::USER) && place.starts_with("127.0.0.1:")
        })
    }

    fn url(&self) -> String {
        let login = self.password.as_ref().map(|password| format!("{}:{password}@", Self::USER));
        format!("http://{}127.0.0.1:{}", login.unwrap_or_default(), self.port)
    }

    fn java_options(&self) -> String {
        let mut options = String::new();
        for scheme in ["http", "https"] {
            options += &format!(" -D{scheme}.proxyHost=127.0.0.1 -D{scheme}.proxyPort={}", self.port);
            if let Some(password) = &self.password {
                options +=
                    &format!(" -D{scheme}.proxyUser={} -D{scheme}.proxyPassword={password}", Self::USER);
            }
        }
        // Maven 3.9 needs the second to heed the others.
        options
            + &format!(
                " -Dhttp.nonProxyHosts={EXCEPTIONS_FOR_JAVA} -Daether.connector.http.useSystemProperties=true"
            )
    }
}

impl Network {
    /// Whether [`Self::lead_to`] sets or drops this variable, whatever the user has said of it.
    pub(crate) fn overrides(&self, name: &str) -> bool {
        let is_set = FOR_THE_PROXY.split_ascii_whitespace().any(|set| set == name);
        self.has_proxy() && (is_set || names_a_proxy(&name.to_ascii_lowercase()))
    }

    /// Any other proxy, and any other exception, would lead a client past the only way out.
    pub fn lead_to(&self, proxy: &ProxyAddress, variables: &mut Variables) {
        variables.retain(|name, _| !names_a_proxy(&name.to_string_lossy().to_ascii_lowercase()));
        let names = FOR_THE_PROXY.split_ascii_whitespace().chain(self.overrides.iter().map(String::as_str));
        variables.extend(names.map(|name| (name.into(), proxy.url().into())));
        let exceptions = self.exceptions();
        variables
            .extend(FOR_EXCEPTIONS.split_ascii_whitespace().map(|name| (name.into(), (&exceptions).into())));
        if proxy.password.is_some() {
            // Git would have the user's credential helper store it.
            set_in_git(variables, format!("credential.http://127.0.0.1:{}.helper", proxy.port).as_ref(), "");
        }
        variables.entry("NODE_USE_ENV_PROXY".into()).or_insert_with(|| "1".into());
        // Java reads no file of authorities, and so is better off without a proxy that only lends.
        if !self.is_open() {
            // Of two values for one property, the later holds.
            variables.entry("JAVA_TOOL_OPTIONS".into()).or_default().push(proxy.java_options());
        }
    }

    /// A lent server on loopback must not be among them.
    fn exceptions(&self) -> String {
        let lent = self.lending.iter().flat_map(|lending| lending.hosts()).map(|to| &to.host);
        let on_loopback: Vec<_> = lent.filter(|host| host.is_loopback() && !self.has_own_loopback).collect();
        let is_kept = |exception: &&str| {
            !on_loopback.iter().any(|host| match host {
                HostName::Name(name) => name == exception,
                HostName::Address(_) => exception.starts_with("127.") || *exception == "::1",
            })
        };
        EXCEPTIONS.split(',').filter(is_kept).collect::<Vec<_>>().join(",")
    }
}

fn names_a_proxy(name: &str) -> bool {
    let is_a_tools = ["npm_config_", "pnpm_config_", "pip_", "uv_"].iter().any(|tool| name.starts_with(tool));
    is_a_tools && name.ends_with("proxy")
        || ["all_proxy", "http_proxy", "https_proxy", "no_proxy"].contains(&name)
}

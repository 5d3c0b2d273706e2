//! Services that span hosts. `docs/credentials.md` repeats this table.

use crate::network::Destination;

pub(crate) struct Forge {
    /// `*` stands for one label.
    host: &'static str,
    /// They take the same login. One that ends with a dot lies below the forge's host.
    own_hosts: &'static str,
    /// Its replies lead to them, with a signature in the URL. An allowlist allows them, and they get no login.
    stores: &'static str,
    /// Where its command-line tool looks for a token.
    pub variable: Option<&'static str>,
}

const FORGES: [Forge; 4] = [
    Forge {
        host: "github.com",
        own_hosts: "api. uploads. codeload. gist. lfs. raw.githubusercontent.com",
        stores: "objects.githubusercontent.com release-assets.githubusercontent.com media.githubusercontent.com \
                 github-cloud.githubusercontent.com github-cloud.s3.amazonaws.com",
        variable: Some("GH_TOKEN"),
    },
    Forge { host: "*.ghe.com", own_hosts: "api. uploads.", stores: "", variable: Some("GH_TOKEN") },
    Forge { host: "gitlab.com", own_hosts: "", stores: "", variable: Some("GITLAB_TOKEN") },
    Forge { host: "bitbucket.org", own_hosts: "api.", stores: "", variable: None },
];

impl Forge {
    pub fn at(to: &Destination) -> Option<&'static Self> {
        let name = to.authority();
        let below = name.split_once('.').map(|(_, domain)| format!("*.{domain}"));
        FORGES.iter().find(|forge| forge.host == name || below.as_deref() == Some(forge.host))
    }

    /// `to` itself, and the others that take its login.
    pub fn hosts_of(to: &Destination) -> Vec<Destination> {
        [to.clone()].into_iter().chain(listed(to, |forge| forge.own_hosts)).collect()
    }

    pub fn stores_of(to: &Destination) -> impl Iterator<Item = Destination> {
        listed(to, |forge| forge.stores)
    }
}

fn listed(to: &Destination, pick: fn(&Forge) -> &'static str) -> impl Iterator<Item = Destination> {
    let whole =
        move |name: &str| if name.ends_with('.') { format!("{name}{}", to.host) } else { name.into() };
    let names = Forge::at(to).map_or("", pick).split_ascii_whitespace();
    names.filter_map(move |name| Destination::as_typed(&whole(name)).ok())
}

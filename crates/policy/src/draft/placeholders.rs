//! Puts a lent login's placeholder where each tool looks for its own.

use std::collections::BTreeSet;
use std::ffi::OsString;

use super::Draft;
use crate::lending::{FOLDER, Forge, Lending, Login, PLACEHOLDER_VARIABLE, STAND_IN_USER};
use crate::network::{Destination, HostName};
use crate::tools::locate;
use crate::{Access, Kind, Origin, RealPath, Seed};

impl Draft<'_> {
    pub(super) fn place_placeholders(&mut self, lending: &Lending) {
        let placeholder = lending.placeholder(None);
        let mut hosts: Vec<_> = lending.hosts().collect();
        hosts.dedup();
        self.set_variable(PLACEHOLDER_VARIABLE, &placeholder);
        self.place_for_git(&hosts, &placeholder);
        self.place_for_forges(lending, &placeholder);
        self.place_in_netrc(lending, &placeholder);
        self.place_for_npm(lending, &placeholder);
        self.place_for_cargo(lending, &placeholder);
        for name in lending.logins.iter().filter_map(|login| login.variable()) {
            self.set_variable(name, lending.placeholder(Some(name)));
        }
    }

    pub(super) fn set_variable(&mut self, name: &str, value: impl Into<OsString>) {
        self.policy.environment.insert(name.into(), value.into());
    }

    fn set_unless_given(&mut self, name: &str, value: &str) {
        self.policy.environment.entry(name.into()).or_insert_with(|| value.into());
    }

    /// Makes a file for this run alone, and has each of `variables` name it.
    pub(super) fn supply_for_run(&mut self, name: &str, text: Vec<u8>, variables: &[&str]) {
        let (folder, grants) = (RealPath::assume(FOLDER), &mut self.policy.grants);
        grants.set(folder.child(name), Kind::File, Access::Private(Seed::Text(text)), Origin::Lent);
        grants.set(folder.clone(), Kind::Folder, Access::Private(Seed::Scratch), Origin::Lent);
        variables.iter().for_each(|variable| self.name_in(variable, &folder.child(name)));
    }

    fn name_in(&mut self, variable: &str, path: &RealPath) {
        self.set_variable(variable, path.as_os_str());
        self.policy.redirectable.push(variable.into());
    }

    /// The file that the first of `variables` names, or else `name` in home, and what the command would read there.
    pub(super) fn settings_inside(
        &self,
        lending: &Lending,
        variables: &[&str],
        name: &str,
    ) -> (Option<RealPath>, Vec<u8>) {
        let moved = variables.iter().find_map(|name| self.policy.environment.get(std::ffi::OsStr::new(name)));
        let path = moved.map_or_else(|| locate("~", self.facts).join(name), Into::into);
        let Some(Ok(found)) = path.is_absolute().then(|| self.resolver.resolve(&path)) else {
            return (None, Vec::new());
        };
        let text = match self.access(&found.path) {
            Access::Private(Seed::Text(text)) => text.clone(),
            access if access.shows_real_files() => self.resolver.host.read(&found.path).unwrap_or_default(),
            _ => Vec::new(),
        };
        (
            Some(found.path).filter(|path| *path == self.places.home.child(name)),
            lending.without_secrets(&String::from_utf8_lossy(&text)).into(),
        )
    }

    /// For the tools that heed no variable. Where the runs of a project share the real file, none can have its own.
    fn show_in_home(&mut self, path: Option<RealPath>, text: &[u8]) {
        let is_free = |path: &RealPath| self.policy.backend.can_substitute() && !self.is_users_choice(path);
        if let Some(path) = path.filter(is_free) {
            self.policy.grants.set(path, Kind::File, Access::Private(Seed::Text(text.into())), Origin::Lent);
        }
    }

    fn place_for_git(&mut self, hosts: &[&Destination], placeholder: &str) {
        let helper = format!("!f() {{ echo username={STAND_IN_USER}; echo password={placeholder}; }}; f");
        for to in hosts {
            for scheme in ["https"].into_iter().chain(to.host.is_loopback().then_some("http")) {
                let key = format!("credential.{scheme}://{}.helper", to.authority());
                // The empty one drops the user's own, which could only fail inside.
                self.set_in_git(key.as_ref(), "");
                self.set_in_git(key.as_ref(), &helper);
            }
        }
    }

    fn place_for_forges(&mut self, lending: &Lending, placeholder: &str) {
        let mut others = Vec::new();
        for login in &lending.logins {
            match Forge::at(&login.hosts[0]) {
                Some(forge) => forge.variable.iter().for_each(|name| self.set_variable(name, placeholder)),
                None => others.push((&login.hosts[0], login.is_from_gh())),
            }
        }
        if !others.is_empty() {
            self.set_unless_given("GH_ENTERPRISE_TOKEN", placeholder);
        }
        // With no settings of its own, gh takes no other host for a GitHub unless it is told.
        let remotes =
            self.git_settings().filter(|setting| setting.section == "remote" && setting.key == "url");
        let urls: Vec<_> =
            remotes.map(|setting| String::from_utf8_lossy(setting.text()).into_owned()).collect();
        let is_remote = |to: &Destination| {
            urls.iter()
                .any(|url| url.split(['/', '@', ':']).any(|part| part.parse().as_ref() == Ok(&to.host)))
        };
        let outside = self.facts.variable("GH_HOST").and_then(|it| Destination::as_typed(it.to_str()?).ok());
        let has_github = self.policy.environment.contains_key(std::ffi::OsStr::new("GH_TOKEN"));
        let weight = |(to, is_from_gh): &(&Destination, bool)| match outside.as_ref() == Some(to) {
            true => 3,
            false => usize::from(is_remote(to)) + usize::from(*is_from_gh),
        };
        let likeliest =
            others.into_iter().filter(|it| weight(it) > usize::from(has_github)).max_by_key(weight);
        likeliest.iter().for_each(|(to, _)| self.set_unless_given("GH_HOST", &to.authority()));
    }

    /// It serves pip, uv, go and curl.
    fn place_in_netrc(&mut self, lending: &Lending, placeholder: &str) {
        // A client would send the entry beside the header in which a script has put its key.
        let logins =
            lending.logins.iter().filter(|it| !it.variable().is_some_and(|it| it.ends_with("API_KEY")));
        let entry = |to: &Destination| {
            let name = if let HostName::Address(address) = to.host {
                address.to_string()
            } else {
                to.host.to_string()
            };
            format!("machine {name} login {STAND_IN_USER} password {placeholder}\n")
        };
        let mut entries: Vec<_> = logins.flat_map(|login| &login.hosts).map(entry).collect();
        entries.dedup();
        let (in_home, given) = self.settings_inside(lending, &["NETRC"], ".netrc");
        let text = [entries.concat().into_bytes(), given].concat();
        self.show_in_home(in_home, &text);
        self.supply_for_run("netrc", text, &["NETRC"]);

        let (_, given) = self.settings_inside(lending, &[], ".curlrc");
        let ours = format!("\nnetrc-optional\nnetrc-file = \"{FOLDER}/netrc\"\n");
        self.supply_for_run(".curlrc", [given, ours.into_bytes()].concat(), &[]);
        self.name_in("CURL_HOME", &RealPath::assume(FOLDER));
    }

    fn place_for_cargo(&mut self, lending: &Lending, placeholder: &str) {
        // It serves a registry of any name, so none need be read from the project's settings.
        self.set_variable(
            "CARGO_CREDENTIAL_ALIAS_PINFOLD",
            format!("cargo:token-from-stdout echo {placeholder}"),
        );
        self.set_variable("CARGO_REGISTRY_GLOBAL_CREDENTIAL_PROVIDERS", "pinfold cargo:token");
        // Those may name a provider for the registry, which is then the only one asked.
        for name in lending.logins.iter().filter_map(|login| login.cargo_variable.as_ref()) {
            self.set_variable(name, placeholder);
        }
    }

    fn place_for_npm(&mut self, lending: &Lending, placeholder: &str) {
        let variables = ["npm_config_userconfig", "NPM_CONFIG_USERCONFIG"];
        let (in_home, given) = self.settings_inside(lending, &variables, ".npmrc");
        // One registry's own authority would shut the run's out, which comes with it in the bundle.
        let given = String::from_utf8_lossy(&given);
        let kept = given.lines().filter(|line| !line.contains(":cafile")).map(|line| format!("{line}\n"));
        // Yarn 1 looks for a token under the registry's whole URL alone.
        let urls = given
            .lines()
            .filter_map(|line| Some(line.split_once("://")?.1.trim_end_matches(['/', '"', '\'', ' '])));
        let is_lent = |url: &&str| lending.hosts().any(|to| url.split('/').next() == Some(&to.authority()));
        let places =
            lending.hosts().map(Destination::authority).chain(urls.filter(is_lent).map(String::from));
        let places = BTreeSet::from_iter(places.chain(lending.logins.iter().filter_map(Login::npm_registry)));
        let ours = places.iter().map(|place| format!("//{place}/:_authToken={placeholder}\n"));
        let text = kept.chain(ours).collect::<String>().into_bytes();
        self.show_in_home(in_home, &text);
        self.supply_for_run("npmrc", text, &[variables[0], variables[1], "pnpm_config_userconfig"]);
    }
}

//! What `pinfold run --dry-run` prints. It names variables, and never shows their values.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;

use pinfold_policy::lending::origins;
use pinfold_policy::text::shown;
use pinfold_policy::{GitFilter, Policy, RealPath};
use pinfold_sandbox::Plan;
use serde_json::{Value, json};

use super::guarantees;
use crate::error::Error;
use crate::output;

pub fn print(policy: &Policy, plan: &Plan, profile: Option<&str>, as_json: bool) -> Result<(), Error> {
    if as_json { output::print_json(&json(policy, plan, profile)) } else { output::print(text(policy, plan)) }
}

pub fn git_filter(policy: &Policy) -> GitFilter {
    if policy.git_scopes.is_empty() { GitFilter::None } else { policy.git_filter }
}

/// The allowed hosts, the host's servers and the published ports.
fn network_lists(policy: &Policy) -> (Vec<String>, Vec<u16>, &[u16]) {
    let network = &policy.network;
    let ports = BTreeSet::from_iter(network.host_servers.iter().map(SocketAddr::port));
    (network.hosts.iter().map(ToString::to_string).collect(), Vec::from_iter(ports), &network.published)
}

/// Each host that is lent a login, and where that comes from.
fn logins(policy: &Policy) -> BTreeMap<String, Vec<String>> {
    let Some(lending) = &policy.network.lending else { return BTreeMap::new() };
    lending.hosts().map(|to| (to.authority(), origins(lending.logins_for(to)))).collect()
}

type Paths<'a> = (&'static str, Vec<&'a RealPath>);

/// The profile's name, and the real paths of which the run gets copies.
fn agent_lists(policy: &Policy) -> Option<(&str, [Paths<'_>; 3])> {
    let (name, exchange) = policy.agent.as_deref().zip(policy.exchange())?;
    let files = |are_logins| exchange.files.iter().filter(move |file| file.is_login() == are_logins);
    let [settings, logins] = [false, true].map(|kind| files(kind).map(|file| &file.twin.real).collect());
    let history = exchange.histories.iter().map(|history| &history.folder.real).collect();
    Some((name, [("settings", settings), ("logins", logins), ("history", history)]))
}

fn network_line(policy: &Policy) -> String {
    let (hosts, ports, published) = network_lists(policy);
    let spelt = |ports: &[u16]| ports.iter().map(ToString::to_string).collect();
    let lists = [("hosts", hosts), ("the host's ports", spelt(&ports)), ("published", spelt(published))];
    let lists = lists.into_iter().filter(|(_, items)| !items.is_empty());
    let lists: String = lists.map(|(name, items)| format!("; {name}: {}", items.join(" "))).collect();
    format!("network: {}{lists}", policy.network.mode)
}

fn json(policy: &Policy, plan: &Plan, profile: Option<&str>) -> Value {
    let paths = policy.grants.iter().map(|grant| {
        json!({ "path": grant.path.to_string_lossy(), "access": grant.access.name(), "reason": grant.origin.to_string() })
    });
    let (hosts, ports, published) = network_lists(policy);
    let credentials = logins(policy).into_iter().map(|(host, from)| json!({ "host": host, "from": from }));
    let agent = agent_lists(policy).map(|(_, lists)| {
        let spelt = |paths: Vec<&RealPath>| Value::from_iter(paths.iter().map(|path| path.to_string_lossy()));
        Value::from_iter(lists.map(|(kind, paths)| (kind, spelt(paths))))
    });
    let seatbelt = plan.profile().map(|profile| {
        let parameters = profile.parameters.iter().map(|(name, path)| (name, path.to_string_lossy()));
        json!({ "profile": profile.text, "parameters": Value::from_iter(parameters) })
    });
    json!({
        "backend": policy.backend,
        "project": policy.project.root.to_string_lossy(),
        "repository": policy.project.identity().to_string_lossy(),
        "profile": profile,
        "private_home": plan.state.private_home().to_string_lossy(),
        "git_filter": git_filter(policy),
        "network": { "mode": policy.network.mode, "allow_hosts": hosts, "allow_ports": ports, "publish": published },
        "credentials": credentials.collect::<Vec<_>>(),
        "guarantees": guarantees::levels(&plan.guarantees),
        "shortfalls": guarantees::shortfalls(&plan.guarantees),
        "paths": paths.collect::<Vec<_>>(),
        "variables": plan.environment(policy).keys().map(|name| name.to_string_lossy()).collect::<Vec<_>>(),
        "agent": agent,
        "seatbelt": seatbelt,
    })
}

fn text(policy: &Policy, plan: &Plan) -> String {
    let mut lines = vec![
        format!(
            "backend: {}{}",
            policy.backend,
            plan.summary().map_or(String::new(), |text| format!(", {text}"))
        ),
        format!("project: {}", policy.project.root),
        format!("git filter: {}", git_filter(policy)),
        network_line(policy),
    ];
    lines.extend(
        logins(policy)
            .iter()
            .map(|(host, from)| format!("lent to {host}: the login from {}", from.join(" and "))),
    );
    lines.push(format!("\nguarantees:\n{}", guarantees::table(&plan.guarantees)));
    lines.push("\npaths (the deepest entry decides):".to_owned());
    for grant in policy.grants.iter() {
        let how = plan.method_at(&grant.path).map_or(String::new(), |method| format!("; {method}"));
        lines.push(format!("  {:8} {}  ({}{how})", grant.access.name(), grant.path, grant.origin));
    }
    lines.extend(
        policy.links.iter().map(|link| format!("  {:8} {} -> {}", "link", link.path, shown(&link.text))),
    );
    if let Some((name, lists)) = agent_lists(policy) {
        lines.push(format!("\nthe agent's private copies, by the profile {}:", shown(name)));
        lines.extend(
            lists.iter().flat_map(|(kind, paths)| paths.iter().map(move |path| format!("  {kind:8} {path}"))),
        );
    }
    let names: Vec<_> = plan.environment(policy).keys().map(|name| shown(name).to_string()).collect();
    lines.push(format!("\nvariables:\n  {}\n", names.join(" ")));
    if let Some(profile) = plan.profile() {
        lines.push(format!("profile:\n{}\nparameters:", profile.text));
        lines.extend(profile.parameters.iter().map(|(name, path)| format!("  {name}={path}")));
        lines.push(String::new());
    }
    lines.join("\n")
}

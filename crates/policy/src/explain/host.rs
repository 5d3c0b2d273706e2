//! `pinfold why --host`

use super::{Answer, Citation, Extent};
use crate::lending::{Credential, Forge, origins};
use crate::network::{Destination, HostRule, Mode};
use crate::text::{quoted, shown};
use crate::{Policy, Source};

impl Policy {
    pub(super) fn explain_host(&self, to: &Destination) -> Answer {
        let mut answer = self.explain_reach(to);
        let logins = self.network.lending.iter().flat_map(|lending| lending.logins_for(to));
        answer.logins = origins(logins);
        if let Some(by) = self.lending_citation(to).filter(|_| !answer.logins.is_empty()) {
            let from = answer.logins.join(" and ");
            answer.advice.push(format!("it is lent the login from {from} (by {by})"));
            answer
                .advice
                .push("the command can do all that the login can, for as long as the run lasts".into());
        } else if answer.access == Extent::Allowed {
            let host = quoted(&to.authority()).to_string();
            answer
                .advice
                .push(format!("no login is lent to it; if it needs yours, run with --credential {host}"));
        }
        answer
    }

    fn lending_citation(&self, to: &Destination) -> Option<String> {
        let leads_there = |Credential { to: named, .. }: &Credential| {
            Forge::hosts_of(named).into_iter().chain(Forge::stores_of(named)).any(|host| host == *to)
        };
        self.sources.of_item("credentials", |set| &set.credentials, leads_there).map(|(_, by)| by)
    }

    fn explain_reach(&self, to: &Destination) -> Answer {
        let by_mode =
            self.network_citation().map_or("built in".into(), |by| format!("by {}", self.sources.cite(&by)));
        let network = &self.network;
        let refusal = match network.check_name(to) {
            _ if network.is_open() => {
                return Answer::new(
                    Extent::Allowed,
                    format!("{to} can be reached, since the network is open ({by_mode})"),
                );
            }
            Ok(()) => return self.explain_allowed(to),
            Err(refusal) => refusal,
        };
        let mode =
            if network.mode == Mode::Off { "the network is off" } else { "it is not on the allowlist" };
        let mut answer =
            Answer::new(Extent::None, format!("{to} cannot be reached, since {mode} ({by_mode})"));
        answer.advice.extend(self.flag_in_the_way(&refusal.mend.to_string()).map(String::from));
        let caution = refusal.caution();
        answer.offer("reach it", (refusal.mend, caution));
        answer
    }

    fn explain_allowed(&self, to: &Destination) -> Answer {
        let sources = &self.sources;
        let is_listed = self.network.mode == Mode::Allowlist;
        let covers = |rule: &HostRule| is_listed && rule.covers(to);
        let by_rule =
            sources.of_item("allow_hosts", |set| set.allow_hosts.as_deref().unwrap_or_default(), covers);
        let by_port = sources.of_item(
            "allow_ports",
            |set| &set.allow_ports,
            |port| to.host.is_loopback() && port.0 == to.port,
        );
        let grounds = match (by_port, by_rule, self.lending_citation(to)) {
            (Some((_, by)), ..) => format!("its port is allowed by {by}"),
            (_, Some((rule, by)), _) => format!("{rule} is allowed by {by}"),
            (.., Some(by)) => format!("a lent login needs it, by {by}"),
            _ => format!(
                "the agent needs it, by the profile {}",
                shown(self.agent.as_deref().unwrap_or_default())
            ),
        };
        let mut answer = Answer::new(Extent::Allowed, format!("{to} can be reached ({grounds})"));
        let is_named = self.network.hosts.iter().any(|rule| !rule.is_wildcard() && rule.covers(to));
        if !is_named && !to.host.is_loopback() {
            answer.advice.push("a wildcard allows it only while it leads to a public address".into());
        }
        answer
    }

    /// What sets the network's mode, if anything does.
    fn network_citation(&self) -> Option<Citation> {
        let layer = self.sources.layers.deciding_the_network()?;
        let is_implied = layer.settings.net.is_none() && layer.settings.allow_hosts.is_some();
        let key = if is_implied { "allow_hosts" } else { "net" };
        Some(Citation { source: layer.source.clone(), key, index: None })
    }

    /// What must go for `flags` to work.
    pub(super) fn flag_in_the_way(&self, flags: &str) -> Option<&'static str> {
        let is_by_flag = self.network_citation().is_some_and(|by| by.source == Source::Flag);
        (self.network.mode == Mode::Off && is_by_flag && flags.contains("--allow-host"))
            .then_some("--allow-host goes in place of --net off")
    }
}

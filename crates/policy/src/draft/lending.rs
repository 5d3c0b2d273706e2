//! The logins that a run is lent, from the flags and the config.

use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;

use super::{Draft, Request};
use crate::environment::is_listed;
use crate::layers::Layers;
use crate::lending::{Credential, Finder, Forge, HELPER_FILES, Lending};
use crate::network::{HostRule, Mode};
use crate::tools::locate;
use crate::{Cause, Error, RealPath, Refusal, Source};

/// The strongest first. A variable for a host takes the place of the search for its login.
fn wanted(layers: &Layers) -> Vec<Credential> {
    let all: Vec<_> = layers.list(|set| &set.credentials).map(|(_, credential)| credential).collect();
    let mut wanted = Vec::new();
    for one in all.iter().copied().rev() {
        let has_variable = all.iter().any(|other| other.to == one.to && other.variable.is_some());
        if !wanted.contains(one) && one.variable.is_some() == has_variable {
            wanted.push(one.clone());
        }
    }
    wanted
}

/// Whether the run is to have one, known before any login is looked for.
pub(super) fn has_proxy(layers: &Layers) -> bool {
    match layers.network_mode() {
        Mode::Open => layers.list(|set| &set.credentials).next().is_some(),
        mode => mode == Mode::Allowlist,
    }
}

impl Draft<'_> {
    pub(super) fn lend(&mut self, layers: &Layers, request: &Request<'_>) -> Result<(), Error> {
        let wanted = wanted(layers);
        let is_off = self.policy.network.mode == Mode::Off;
        // The user has asked that these stay outside, whether or not they are lent.
        for name in wanted.iter().filter_map(|credential| credential.variable.as_ref()) {
            self.policy.environment.remove(std::ffi::OsStr::new(name));
        }
        // A task keeps its flags, and may be resumed with no network for once.
        let is_by_flag = !request.flags.credentials.is_empty() && request.task.is_none();
        let lender = match request.lender {
            Some(_) if is_off && is_by_flag => {
                return Err(Error::CredentialWithoutNetwork);
            }
            Some(lender) if !is_off && !wanted.is_empty() => lender,
            _ => return Ok(()),
        };
        let finder = Finder { facts: self.facts, resolver: &self.resolver, writable: &self.writable, lender };
        let find = |credential| {
            let by = layers.list(|set| &set.credentials).filter(|(_, it)| *it == credential).last();
            finder.find(credential).map_err(|error| match by.map(|(layer, _)| layer.source.clone()) {
                None | Some(Source::Flag) => error,
                Some(by) => Error::ConfiguredCredential { by, error: error.into() },
            })
        };
        let logins = wanted.iter().map(find).collect::<Result<Vec<_>, _>>()?.concat();
        let hosts: Vec<_> = logins.iter().flat_map(|login| login.hosts.clone()).collect();
        let identity = lender.certify(&hosts).map_err(Error::NoAuthority)?;
        let authorities = self.read_authorities(&finder, &hosts)?;
        let lending = Lending { logins, identity, authorities: authorities.trusted.clone() };

        authorities.passed_over.iter().for_each(|refusal| _ = self.policy.refusals.push(refusal.clone()));
        self.note_readable_sources(&lending);
        self.take_secrets_out(&lending);
        self.place_placeholders(&lending);
        self.name_authorities(authorities, &lending);
        let network = &mut self.policy.network;
        if network.mode == Mode::Allowlist {
            let stores = wanted.iter().flat_map(|credential| Forge::stores_of(&credential.to));
            network.allow(hosts.into_iter().chain(stores).map(|to| HostRule::only(to.host, to.port)));
        }
        network.has_own_loopback = !network.is_open() && self.policy.backend.can_substitute();
        network.lending = Some(Arc::new(lending));
        Ok(())
    }

    fn note_readable_sources(&mut self, lending: &Lending) {
        let holds_secret = |file: &RealPath| {
            let text = self.resolver.host.read(file).unwrap_or_default();
            let text = String::from_utf8_lossy(&text);
            lending.without_secrets(&text) != text
        };
        let of_helpers =
            HELPER_FILES.iter().filter_map(|(_, file)| self.resolver.resolve(&locate(file, self.facts)).ok());
        let of_helpers = of_helpers.map(|found| found.path).filter(holds_secret);
        let mut files: Vec<_> =
            lending.logins.iter().filter_map(|it| it.file().cloned()).chain(of_helpers).collect();
        files.retain(|file| self.access(file).shows_real_files());
        for file in files {
            let advice = "take out the grant that opens it, or add --hide";
            self.policy.refusals.push(Refusal::with_advice(file, Cause::LentAndReadable, advice));
        }
    }

    /// A profile or `-e` may pass the same secret under another name.
    fn take_secrets_out(&mut self, lending: &Lending) {
        for (name, value) in &mut self.policy.environment {
            let text = String::from_utf8_lossy(value.as_bytes());
            let clean = lending.without_secrets(&text);
            // A weak password may be a part of `HOME` or `PATH` by chance.
            if clean != text && (text.contains("://") || !name.to_str().is_some_and(is_listed)) {
                *value = clean.into();
            }
        }
    }
}

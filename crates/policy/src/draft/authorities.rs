//! The certificate authorities of a run with a lent login: the system's, the user's own, and the run's.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::Draft;
use super::system::CERTIFICATE_VARIABLES;
use crate::lending::{FOLDER, Finder, Lending};
use crate::network::{Destination, HostRule};
use crate::{Access, Cause, Error, Kind, Origin, RealPath, Refusal, Seed, System};

/// Each system has one of these.
const SYSTEM_BUNDLES: [&str; 5] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];
/// Most take the place of the tool's own list, so all of them name the whole bundle.
const VARIABLES: [&str; 13] = [
    "AWS_CA_BUNDLE",
    "CARGO_HTTP_CAINFO",
    "CURL_CA_BUNDLE",
    "DENO_CERT",
    "GIT_SSL_CAINFO",
    "NIX_SSL_CERT_FILE",
    "NODE_EXTRA_CA_CERTS",
    "NPM_CONFIG_CAFILE",
    "PIP_CERT",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_FILE",
    "npm_config_cafile",
    "pnpm_config_cafile",
];
const BEGIN: &str = "-----BEGIN CERTIFICATE-----";
const END: &str = "-----END CERTIFICATE-----";

/// A file or a folder of certificates.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Named {
    pub path: PathBuf,
    /// The settings files that name it.
    pub by: Vec<RealPath>,
    /// The URL, if they name it for one.
    pub only_for: Option<String>,
}

#[derive(Default)]
pub(super) struct Authorities {
    /// No run can have chosen these, so a secret may depend on them.
    pub trusted: Vec<Vec<u8>>,
    /// Only the tools inside go by these.
    others: Vec<Vec<u8>>,
    pub passed_over: Vec<Refusal>,
}

/// In DER. A file may also hold a private key, which must stay out of the bundle.
fn certificates(text: &[u8]) -> Vec<Vec<u8>> {
    // npm's `ca` has them on one line.
    let text = String::from_utf8_lossy(text).replace("\\n", "\n");
    let bodies = text.split(BEGIN).skip(1).filter_map(|rest| Some(rest.split_once(END)?.0));
    bodies.filter_map(|body| STANDARD.decode(String::from_iter(body.split_ascii_whitespace())).ok()).collect()
}

fn as_text(certificate: &[u8]) -> Vec<u8> {
    let body = STANDARD.encode(certificate);
    let lines = [BEGIN.as_bytes()].into_iter().chain(body.as_bytes().chunks(64)).chain([END.as_bytes(), b""]);
    lines.collect::<Vec<_>>().join(&b'\n')
}

impl Draft<'_> {
    pub(super) fn read_authorities(
        &self,
        finder: &Finder<'_>,
        hosts: &[Destination],
    ) -> Result<Authorities, Error> {
        let exists = |path: &PathBuf| self.resolver.resolve(path).is_ok_and(|found| found.entry.is_some());
        let system = SYSTEM_BUNDLES.map(PathBuf::from).into_iter().find(exists);
        // The proxy connects from outside, so what `-e` has replaced still counts.
        let values = |name: &&str| [self.facts.variable(name), self.variable(name)];
        let set = CERTIFICATE_VARIABLES.iter().chain(&VARIABLES).flat_map(values).flatten();
        let unnamed = system.into_iter().chain(set.flat_map(std::env::split_paths));
        let unnamed = unnamed.map(|path| Named { path, ..Named::default() });
        let mut files = BTreeSet::from_iter(unnamed.chain(self.named_certificates.iter().cloned()));

        let mut all = Authorities::default();
        let mut seen = BTreeSet::new();
        while let Some(named) = files.pop_first() {
            let Named { path, by, only_for } = &named;
            let Some(Ok(found)) = path.is_absolute().then(|| self.resolver.resolve(path)) else { continue };
            if found.kind() == Some(Kind::Folder) && seen.insert(found.path.clone()) {
                let entries = self.entries(&found.path).into_iter().filter(|(_, kind)| *kind != Kind::Folder);
                files.extend(entries.map(|(file, _)| Named { path: file.to_path_buf(), ..named.clone() }));
            }
            let Ok(text) = self.resolver.host.read(&found.path) else { continue };
            let is_for_lent =
                |url: &String| url.parse().is_ok_and(|rule: HostRule| hosts.iter().any(|to| rule.covers(to)));
            if !only_for.as_ref().is_none_or(is_for_lent) {
                all.others.extend(certificates(&text));
                continue;
            }
            let by_name = self.resolver.suspect_on_the_way(&found, by, &self.writable)?;
            match by_name.map_or_else(|| finder.suspect(&found), |suspect| Ok(Some(suspect)))? {
                None => all.trusted.extend(certificates(&text)),
                Some(suspect) => {
                    let advice = format!("move it, or check it and run {}", suspect.trust_command());
                    all.passed_over.push(Refusal::with_advice(found.path, Cause::UntrustedAuthority, advice));
                    all.others.extend(certificates(&text));
                }
            }
        }
        for grant in self.policy.grants.iter().filter(|grant| matches!(grant.origin, Origin::Tool(_))) {
            if let Access::Private(Seed::Text(text)) = &grant.access {
                let is_own = self.resolver.suspect(&grant.path, &self.writable)?.is_none();
                if is_own { &mut all.trusted } else { &mut all.others }.extend(certificates(text));
            }
        }
        all.trusted.sort();
        all.trusted.dedup();
        Ok(all)
    }

    pub(super) fn name_authorities(
        &mut self,
        Authorities { trusted, others, .. }: Authorities,
        lending: &Lending,
    ) {
        let all = [&lending.identity.authority].into_iter().chain(&trusted).chain(&others).map(Vec::as_slice);
        self.supply_for_run("authorities.pem", all.flat_map(as_text).collect(), &VARIABLES);
        // Built with GnuTLS, wget heeds none of those.
        let ours = format!("\nca_certificate = {FOLDER}/authorities.pem\n").into_bytes();
        self.supply_for_run(
            "wgetrc",
            [self.settings_inside(lending, &["WGETRC"], ".wgetrc").1, ours].concat(),
            &["WGETRC"],
        );
        if self.facts.system == System::MacOs {
            // From version 1.27 on it makes Go read `SSL_CERT_FILE` there, whichever version a program asks for.
            let settings = self.policy.environment.entry("GODEBUG".into()).or_default();
            settings.extend(
                [if settings.is_empty() { "" } else { "," }, "x509sslcertoverrideplatform=1"].map(OsStr::new),
            );
        }
    }
}

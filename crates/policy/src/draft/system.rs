//! System files that hiding, or a user namespace, would otherwise break.

use std::path::Path;

use super::Draft;
use super::authorities::Named;
use crate::{Access, Error, Kind, Origin, RealPath, Resolved};

/// Each may be, or link to, something under `/run`: systemd's and WSL's resolver, and NixOS's programs.
const NEEDED: [&str; 5] =
    ["/etc/resolv.conf", "/etc/hosts", "/run/current-system", "/run/booted-system", "/run/opengl-driver"];

pub(super) const CERTIFICATE_VARIABLES: [&str; 12] = [
    "CARGO_HTTP_CAINFO",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "GIT_SSL_CAPATH",
    "NIX_SSL_CERT_FILE",
    "NODE_EXTRA_CA_CERTS",
    "NPM_CONFIG_CAFILE",
    "npm_config_cafile",
    "PIP_CERT",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
];

impl Draft<'_> {
    pub(super) fn open_system_files(&mut self) -> Result<(), Error> {
        for path in NEEDED {
            if let Some(found) = self.find(path.as_ref(), &[])? {
                self.offer(found, Access::Read, Origin::System);
            }
        }
        let lists = CERTIFICATE_VARIABLES.iter().filter_map(|name| self.variable(name));
        for path in Vec::from_iter(lists.flat_map(std::env::split_paths)) {
            self.open_certificates(&path, &[], None)?;
        }
        if let Some(line) = self.facts.account.as_ref().and_then(|account| account.remote_line.as_ref())
            && let Some((found, text)) = self.system_file("/etc/passwd".as_ref())?
        {
            self.offer_text(found, [text.trim_ascii_end(), b"\n", line, b"\n"].concat(), Origin::System);
        }
        Ok(())
    }

    pub(super) fn open_certificates(
        &mut self,
        path: &Path,
        named_by: &[RealPath],
        only_for: Option<String>,
    ) -> Result<(), Error> {
        self.named_certificates.push(Named { path: path.into(), by: named_by.into(), only_for });
        let Some(found) = self.find(path, named_by)? else { return Ok(()) };
        if found.kind() != Some(Kind::Folder) || self.access(&found.path).shows_real_files() {
            return self.offer_public_keys(path, named_by, Origin::Certificates);
        }
        self.policy.links.extend(found.links);
        let files = self.entries(&found.path);
        files.iter().try_for_each(|(file, _)| self.offer_public_keys(file, named_by, Origin::Certificates))
    }

    /// A file that the command can read anyway, with its contents.
    pub(super) fn system_file(&mut self, path: &Path) -> Result<Option<(Resolved, Vec<u8>)>, Error> {
        let found = self.find(path, &[])?.filter(|found| *self.access(&found.path) == Access::Read);
        Ok(found.and_then(|found| self.resolver.host.read(&found.path).ok().map(|text| (found, text))))
    }
}

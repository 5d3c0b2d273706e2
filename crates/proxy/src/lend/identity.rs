//! The certificates with which the proxy poses as the lent hosts.

use std::io;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use pinfold_policy::lending::{Hidden, Identity};
use pinfold_policy::network::{Destination, HostName};
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose,
};
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;
use tokio_rustls::TlsAcceptor;

use super::cryptography;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// Some clients refuse a certificate that lasts much longer.
const DAYS_VALID: u32 = 365;

/// The authority's key signs this one certificate, and is dropped.
pub fn certify(hosts: &[Destination]) -> io::Result<Identity> {
    make(hosts).map_err(io::Error::other)
}

fn make(hosts: &[Destination]) -> Result<Identity, rcgen::Error> {
    let describe = |name: &str, hosts: Vec<String>| {
        let mut about = CertificateParams::new(hosts)?;
        about.distinguished_name.push(DnType::CommonName, name);
        let now = SystemTime::now();
        (about.not_before, about.not_after) = ((now - DAY).into(), (now + DAY * DAYS_VALID).into());
        Ok::<_, rcgen::Error>(about)
    };
    let (mut authority, signer) = (describe("pinfold, for one run", Vec::new())?, KeyPair::generate()?);
    authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];

    let names = hosts.iter().map(|to| to.host.to_string().trim_matches(['[', ']']).to_owned());
    // Through a proxy, npm checks the certificate of a host that it knows by its address against this name.
    let names = names
        .chain(hosts.iter().any(|to| matches!(to.host, HostName::Address(_))).then(|| "localhost".into()));
    let (mut server, key) = (describe("a host that is lent a login", names.collect())?, KeyPair::generate()?);
    // Python wants this one, and macOS the next.
    server.use_authority_key_identifier_extension = true;
    server.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    server.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    Ok(Identity {
        authority: authority.self_signed(&signer)?.der().to_vec(),
        certificate: server.signed_by(&key, &Issuer::new(authority, signer))?.der().to_vec(),
        key: Hidden(key.serialize_der()),
    })
}

pub fn acceptor(Identity { certificate, key, .. }: &Identity) -> Result<TlsAcceptor, rustls::Error> {
    let (chain, key) = (vec![certificate.clone().into()], PrivatePkcs8KeyDer::from(key.0.clone()));
    let builder =
        ServerConfig::builder_with_provider(cryptography()).with_safe_default_protocol_versions()?;
    let mut config = builder.with_no_client_auth().with_single_cert(chain, key.into())?;
    config.alpn_protocols = vec![b"http/1.1".into(), b"http/1.0".into()];
    Ok(Arc::new(config).into())
}

//! Checks a real server's certificate against the user's authorities.

use std::sync::Arc;

use pinfold_policy::lending::Lending;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use tokio_rustls::TlsConnector;

use super::cryptography;

/// It differs from the usual one only in taking, as curl and Go do, a server whose self-signed certificate is itself
/// among the authorities.
#[derive(Debug)]
struct Verifier {
    authorities: Vec<Vec<u8>>,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

pub fn connector(lending: &Lending) -> Result<TlsConnector, Error> {
    let (authorities, mut roots) = (lending.authorities.clone(), RootCertStore::empty());
    roots.add_parsable_certificates(authorities.iter().map(|bytes| CertificateDer::from_slice(bytes)));
    let algorithms = cryptography().signature_verification_algorithms;
    let verifier = Arc::new(Verifier { authorities, roots, algorithms });
    let builder =
        ClientConfig::builder_with_provider(cryptography()).with_safe_default_protocol_versions()?;
    let mut config = builder.dangerous().with_custom_certificate_verifier(verifier).with_no_client_auth();
    config.alpn_protocols = vec![b"http/1.1".into()];
    Ok(Arc::new(config).into())
}

/// The dates are checked before this is.
fn is_for_being_an_authority(error: &Error) -> bool {
    matches!(error, Error::InvalidCertificate(CertificateError::Other(other))
        if other.0.downcast_ref() == Some(&webpki::Error::CaUsedAsEndEntity))
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        between: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let parsed = ParsedCertificate::try_from(certificate)?;
        match verify_server_cert_signed_by_trust_anchor(
            &parsed,
            &self.roots,
            between,
            now,
            self.algorithms.all,
        ) {
            Err(error) if !is_for_being_an_authority(&error) => return Err(error),
            Err(_) if !self.authorities.iter().any(|trusted| **trusted == **certificate) => {
                return Err(CertificateError::UnknownIssuer.into());
            }
            _ => {}
        }
        verify_server_name(&parsed, name).map(|()| ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

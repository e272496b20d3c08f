//! Verifies an origin's certificate against the authorities that the user names, and then against the system's.

use std::sync::{Arc, OnceLock};

use anyhow::Result;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

#[derive(Debug)]
pub(super) struct Verifier {
    pub(super) provider: Arc<CryptoProvider>,
    /// `None` accepts any certificate, even one in a format too old to be parsed.
    pub(super) authorities: Option<Authorities>,
}

/// The authorities that may vouch for a certificate.
#[derive(Debug)]
pub(super) struct Authorities {
    /// The certificates that the user has named, such as with `--upstream-ca`.
    named: Vec<CertificateDer<'static>>,
    /// Verifies against `named`. It is `None` if none of those can be used.
    named_verifier: Option<Arc<WebPkiServerVerifier>>,
    /// Verifies against the system's authorities. It is loaded on first use, because that is slow and most runs stay
    /// on plain loopback.
    system_verifier: OnceLock<Result<rustls_platform_verifier::Verifier, Error>>,
}

impl Authorities {
    pub(super) fn new(named: Vec<CertificateDer<'static>>, provider: &Arc<CryptoProvider>) -> Result<Self> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(named.iter().cloned());
        let named_verifier = if roots.is_empty() {
            None
        } else {
            Some(WebPkiServerVerifier::builder_with_provider(roots.into(), provider.clone()).build()?)
        };
        Ok(Self {
            named,
            named_verifier,
            system_verifier: OnceLock::new(),
        })
    }

    /// Succeeds if `check` passes with the named authorities or with the system's.
    fn verify(
        &self,
        provider: &Arc<CryptoProvider>,
        leaf: &CertificateDer<'_>,
        name: &ServerName<'_>,
        check: impl Fn(&dyn ServerCertVerifier) -> Result<ServerCertVerified, Error>,
    ) -> Result<(), Error> {
        let mut named_error = None;
        if let Some(verifier) = self.named_verifier.as_deref() {
            let Err(error) = check(verifier) else { return Ok(()) };
            // A development server's self-signed certificate is its own authority, which webpki refuses.
            if is_ca_used_as_leaf(&error) && self.named.iter().any(|named| named == leaf) {
                return verify_server_name(&ParsedCertificate::try_from(leaf)?, name);
            }
            // An unknown issuer only means that no named authority applies. Any other error is more useful to the user
            // than the system verifier's.
            if error != CertificateError::UnknownIssuer.into() {
                named_error = Some(error);
            }
        }
        let load = || rustls_platform_verifier::Verifier::new(provider.clone());
        let by_system = match self.system_verifier.get_or_init(load) {
            Ok(verifier) => check(verifier),
            Err(error) => Err(error.clone()),
        };
        match by_system {
            Ok(_) => Ok(()),
            Err(system_error) => Err(named_error.unwrap_or(system_error)),
        }
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if let Some(authorities) = &self.authorities {
            let check =
                |verifier: &dyn ServerCertVerifier| verifier.verify_server_cert(leaf, intermediates, name, ocsp, now);
            authorities.verify(&self.provider, leaf, name, check)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        match self.authorities {
            Some(_) => verify_tls12_signature(
                message,
                leaf,
                signature,
                &self.provider.signature_verification_algorithms,
            ),
            None => Ok(HandshakeSignatureValid::assertion()),
        }
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        match self.authorities {
            Some(_) => verify_tls13_signature(
                message,
                leaf,
                signature,
                &self.provider.signature_verification_algorithms,
            ),
            None => Ok(HandshakeSignatureValid::assertion()),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}

/// Whether the error says that a server presented a CA certificate as its own. rustls has no variant for this webpki
/// error, so it can only be recognised by its text.
pub(super) fn is_ca_used_as_leaf(error: &Error) -> bool {
    error.to_string().contains("CaUsedAsEndEntity")
}

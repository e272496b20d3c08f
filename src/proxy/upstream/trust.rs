//! TLS towards origins. The browser trusts whatever we show it, so all verification happens here.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, ensure};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use crate::proxy::failure::Failure;
use crate::proxy::target::{Target, bare_host};
use crate::proxy::wire::Stream;

/// The system's authorities, and those of `--upstream-ca`.
pub(crate) struct Trust {
    verified: TlsConnector,
    unverified: TlsConnector,
}

#[derive(Debug)]
struct Verifier {
    provider: Arc<CryptoProvider>,
    /// `None` accepts any certificate, even one too old in form to be parsed.
    authorities: Option<Authorities>,
}

#[derive(Debug)]
struct Authorities {
    named: Vec<CertificateDer<'static>>,
    by_named: Option<Arc<WebPkiServerVerifier>>,
    /// Loaded on first use, because that is slow and most runs stay on plain loopback.
    by_system: OnceLock<Result<rustls_platform_verifier::Verifier, Error>>,
}

impl Trust {
    pub(crate) fn load(authority_files: &[PathBuf]) -> Result<Self> {
        let (mut named, mut roots) = (Vec::new(), RootCertStore::empty());
        for path in authority_files {
            let context = || format!("cannot use --upstream-ca {}", path.display());
            named.extend(read_authorities(path, &mut roots).with_context(context)?);
        }
        let provider = crate::proxy::authority::cryptography();
        let by_named = (!roots.is_empty())
            .then(|| WebPkiServerVerifier::builder_with_provider(roots.into(), provider.clone()).build())
            .transpose()?;
        let authorities = Authorities { named, by_named, by_system: OnceLock::new() };
        Ok(Self { verified: connector(provider.clone(), Some(authorities))?, unverified: connector(provider, None)? })
    }

    pub(super) async fn secure<S: Stream>(
        &self,
        stream: S,
        target: &Target,
        is_verified: bool,
        offers_http2: bool,
    ) -> Result<TlsStream<S>, Failure> {
        let name = ServerName::try_from(bare_host(&target.url).trim_end_matches('.').to_owned());
        let name =
            name.map_err(|_| Failure::new("ERR_INVALID_URL", format!("{} cannot be named in TLS", target.host())))?;
        let protocols: &[&[u8]] = if offers_http2 { &[b"h2", b"http/1.1"] } else { &[b"http/1.1"] };
        let connector = if is_verified { &self.verified } else { &self.unverified };
        let connecting =
            connector.with_alpn(protocols.iter().map(|name| name.to_vec()).collect()).connect(name, stream);
        connecting.await.map_err(|error| explained(&error, target))
    }
}

impl Authorities {
    fn verify(
        &self,
        provider: &Arc<CryptoProvider>,
        leaf: &CertificateDer<'_>,
        name: &ServerName<'_>,
        check: impl Fn(&dyn ServerCertVerifier) -> Result<ServerCertVerified, Error>,
    ) -> Result<(), Error> {
        let by_named = self.by_named.as_deref().map(|verifier| check(verifier));
        match by_named {
            Some(Ok(_)) => Ok(()),
            // A development server's self-signed certificate is its own authority, which webpki refuses.
            Some(Err(error)) if is_own_authority(&error) && self.named.iter().any(|named| named == leaf) => {
                verify_server_name(&ParsedCertificate::try_from(leaf)?, name)
            }
            _ => {
                let system = self.by_system.get_or_init(|| rustls_platform_verifier::Verifier::new(provider.clone()));
                let by_system = system.as_ref().map_err(Error::clone).and_then(|verifier| check(verifier));
                let more_telling =
                    by_named.and_then(Result::err).filter(|e| *e != CertificateError::UnknownIssuer.into());
                by_system.map(drop).map_err(|error| more_telling.unwrap_or(error))
            }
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
            let check = |by: &dyn ServerCertVerifier| by.verify_server_cert(leaf, intermediates, name, ocsp, now);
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
            Some(_) => {
                verify_tls12_signature(message, leaf, signature, &self.provider.signature_verification_algorithms)
            }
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
            Some(_) => {
                verify_tls13_signature(message, leaf, signature, &self.provider.signature_verification_algorithms)
            }
            None => Ok(HandshakeSignatureValid::assertion()),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}

fn connector(provider: Arc<CryptoProvider>, authorities: Option<Authorities>) -> Result<TlsConnector> {
    let builder = ClientConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions()?;
    let verifier = Arc::new(Verifier { provider, authorities });
    Ok(Arc::new(builder.dangerous().with_custom_certificate_verifier(verifier).with_no_client_auth()).into())
}

fn read_authorities(path: &Path, roots: &mut RootCertStore) -> Result<Vec<CertificateDer<'static>>> {
    let file = std::fs::read(path)?;
    let pem = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&file);
    let certificates =
        CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>().context("its PEM is damaged")?;
    let (usable, _) = roots.add_parsable_certificates(certificates.iter().cloned());
    ensure!(usable > 0, "it holds no certificate; name a PEM file with a BEGIN CERTIFICATE block");
    Ok(certificates)
}

/// rustls passes this one of webpki's errors on without a variant of its own.
fn is_own_authority(error: &Error) -> bool {
    error.to_string().contains("CaUsedAsEndEntity")
}

fn explained(error: &io::Error, target: &Target) -> Failure {
    use CertificateError::*;
    let host = target.authority();
    let (net_error, problem) = match error.get_ref().and_then(|cause| cause.downcast_ref()) {
        Some(error) if is_own_authority(error) => ("ERR_CERT_AUTHORITY_INVALID", "it is self-signed".into()),
        Some(Error::InvalidCertificate(problem)) => match problem {
            UnknownIssuer => ("ERR_CERT_AUTHORITY_INVALID", "it is self-signed, or its issuer is unknown".into()),
            NotValidForName | NotValidForNameContext { .. } => ("ERR_CERT_COMMON_NAME_INVALID", problem.to_string()),
            Expired | ExpiredContext { .. } | NotValidYet | NotValidYetContext { .. } => {
                ("ERR_CERT_DATE_INVALID", problem.to_string())
            }
            _ => ("ERR_CERT_AUTHORITY_INVALID", problem.to_string()),
        },
        Some(Error::InvalidMessage(_)) => {
            let cause = format!("{host} does not speak TLS; try http:// in place of https://");
            return Failure::new("ERR_SSL_PROTOCOL_ERROR", cause);
        }
        other => {
            let net_error = if other.is_some() { "ERR_SSL_PROTOCOL_ERROR" } else { "ERR_CONNECTION_CLOSED" };
            return Failure::new(net_error, format!("the TLS handshake with {host} failed: {error}"));
        }
    };
    let cause = format!(
        "the TLS certificate of {host} is not trusted: {problem}. \
         Name its authority with --upstream-ca FILE, or skip the check with --insecure-upstream {host}"
    );
    Failure::new(net_error, cause)
}

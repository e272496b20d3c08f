//! Makes TLS connections to origins. The browser sees only the proxy's certificates, so an origin's real certificate
//! has to be verified here.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{CertificateError, ClientConfig, Error, RootCertStore};
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use super::verifier::{Authorities, Verifier, is_ca_used_as_leaf};
use crate::proxy::http::authority::cryptography;
use crate::proxy::http::failure::Failure;
use crate::proxy::http::target::{Target, bare_host};
use crate::proxy::http::wire::Stream;

/// The environment variables that point programs to a file of extra certificate authorities.
pub(crate) const TRUST_VARIABLES: [&str; 10] = [
    "SSL_CERT_FILE",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "PIP_CERT",
    "AWS_CA_BUNDLE",
    "CARGO_HTTP_CAINFO",
    "DENO_CERT",
    "NIX_SSL_CERT_FILE",
];

/// The certificate authorities that we trust: the system's, and those that the user names.
pub(crate) struct Trust {
    /// The certificates that the user has named, such as with `--upstream-ca`.
    named: Vec<CertificateDer<'static>>,
    verifying: TlsConnector,
    /// Accepts any certificate.
    accepting: TlsConnector,
}

/// Says how one TLS handshake is made.
#[derive(Clone, Copy)]
pub(super) struct TlsMode {
    pub(super) verifies_certificate: bool,
    pub(super) offers_http2: bool,
}

impl Trust {
    pub(crate) fn load(authority_files: &[PathBuf]) -> Result<Self> {
        let mut named = Vec::new();
        for path in authority_files {
            let context = || format!("cannot use --upstream-ca {}", path.display());
            named.extend(read_authorities(path).with_context(context)?);
        }
        Self::new(named)
    }

    /// Returns a copy that also trusts the authorities in `pem`. Unreadable certificates are skipped, as other programs
    /// skip them.
    pub(super) fn with_authorities(self: &Arc<Self>, pem: &[u8]) -> Arc<Self> {
        let mut named = self.named.clone();
        named.extend(CertificateDer::pem_slice_iter(pem).flatten());
        match Self::new(named) {
            Ok(trust) => Arc::new(trust),
            Err(_) => self.clone(),
        }
    }

    /// Makes the TLS handshake with `target` on `stream`.
    pub(super) async fn secure<S: Stream>(
        &self,
        stream: S,
        target: &Target,
        mode: TlsMode,
    ) -> Result<TlsStream<S>, Failure> {
        let host = bare_host(&target.url).trim_end_matches('.').to_owned();
        let Ok(name) = ServerName::try_from(host) else {
            let cause = format!("{} cannot be named in TLS", target.host());
            return Err(Failure::new("ERR_INVALID_URL", cause));
        };
        let protocols = if mode.offers_http2 {
            vec![b"h2".to_vec(), b"http/1.1".to_vec()]
        } else {
            vec![b"http/1.1".to_vec()]
        };
        let connector = if mode.verifies_certificate {
            &self.verifying
        } else {
            &self.accepting
        };
        let connecting = connector.with_alpn(protocols).connect(name, stream);
        connecting.await.map_err(|error| handshake_failure(&error, target))
    }

    fn new(named: Vec<CertificateDer<'static>>) -> Result<Self> {
        let provider = cryptography();
        let authorities = Authorities::new(named.clone(), &provider)?;
        let verifying = connector(Verifier {
            provider: provider.clone(),
            authorities: Some(authorities),
        })?;
        let accepting = connector(Verifier {
            provider,
            authorities: None,
        })?;
        Ok(Self {
            named,
            verifying,
            accepting,
        })
    }
}

/// Returns the content of all the files that [`TRUST_VARIABLES`] name, as one PEM text.
pub(super) fn named_by_environment() -> Vec<u8> {
    let files: BTreeSet<_> = TRUST_VARIABLES.into_iter().filter_map(std::env::var_os).collect();
    let contents: Vec<_> = files.iter().filter_map(|file| std::fs::read(file).ok()).collect();
    contents.join(&b'\n')
}

fn connector(verifier: Verifier) -> Result<TlsConnector> {
    let config = ClientConfig::builder_with_provider(verifier.provider.clone())
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();
    Ok(Arc::new(config).into())
}

fn read_authorities(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let file = std::fs::read(path)?;
    let byte_order_mark = "\u{feff}".as_bytes();
    let pem = file.strip_prefix(byte_order_mark).unwrap_or(&file);
    let certificates = CertificateDer::pem_slice_iter(pem)
        .collect::<Result<Vec<_>, _>>()
        .context("its PEM is damaged")?;
    let (usable, _) = RootCertStore::empty().add_parsable_certificates(certificates.iter().cloned());
    ensure!(
        usable > 0,
        "it holds no certificate; name a PEM file with a BEGIN CERTIFICATE block"
    );
    Ok(certificates)
}

/// Converts a handshake error to Chromium's name for it and an explanation for the user.
fn handshake_failure(error: &io::Error, target: &Target) -> Failure {
    let host = target.authority();
    let failed = |net_error| Failure::new(net_error, format!("the TLS handshake with {host} failed: {error}"));
    let Some(tls_error) = error.get_ref().and_then(|cause| cause.downcast_ref::<Error>()) else {
        return failed("ERR_CONNECTION_CLOSED");
    };
    if is_ca_used_as_leaf(tls_error) {
        return untrusted(host, "ERR_CERT_AUTHORITY_INVALID", "it is self-signed");
    }
    match tls_error {
        Error::InvalidCertificate(CertificateError::UnknownIssuer) => untrusted(
            host,
            "ERR_CERT_AUTHORITY_INVALID",
            "it is self-signed, or its issuer is unknown",
        ),
        Error::InvalidCertificate(problem) => untrusted(host, net_error_of(problem), &problem.to_string()),
        Error::InvalidMessage(_) => {
            let cause = format!("{host} does not speak TLS; try http:// in place of https://");
            Failure::new("ERR_SSL_PROTOCOL_ERROR", cause)
        }
        _ => failed("ERR_SSL_PROTOCOL_ERROR"),
    }
}

fn net_error_of(problem: &CertificateError) -> &'static str {
    use CertificateError::*;
    match problem {
        NotValidForName | NotValidForNameContext { .. } => "ERR_CERT_COMMON_NAME_INVALID",
        Expired | ExpiredContext { .. } | NotValidYet | NotValidYetContext { .. } => "ERR_CERT_DATE_INVALID",
        _ => "ERR_CERT_AUTHORITY_INVALID",
    }
}

fn untrusted(host: &str, net_error: &str, problem: &str) -> Failure {
    let cause = format!(
        "the TLS certificate of {host} is not trusted: {problem}. \
         Name its authority with --upstream-ca FILE, or skip the check with --insecure-upstream {host}"
    );
    Failure::new(net_error, cause)
}

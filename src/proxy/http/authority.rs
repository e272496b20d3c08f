//! The certificate authority for one run. Its keys exist only in memory. All hosts' certificates share one key, so that
//! Chromium can be told to trust them all by that key's hash.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose, PublicKeyData, SerialNumber,
};
use ring::digest::{SHA256, digest};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{NamedGroup, ServerConfig};
use time::{Duration, OffsetDateTime};

use crate::system::clock::now_ms;
use crate::system::locked::Locked;

/// The cache of issued certificates is emptied when it has this many.
const MAX_CACHED_HOSTS: usize = 1024;

/// Issues a certificate for each host whose TLS the proxy intercepts.
pub(super) struct Authority {
    /// The authority's own certificate.
    pub(super) pem: String,
    /// The SHA-256 of the leaf key's SubjectPublicKeyInfo, in base64.
    pub(super) spki_hash: String,
    issuer: CertifiedIssuer<'static, KeyPair>,
    /// The key in every host's certificate.
    leaf_key: KeyPair,
    /// The TLS configurations that have been made so far, by host.
    issued: Mutex<HashMap<String, Arc<ServerConfig>>>,
}

impl Authority {
    pub(super) fn new(name: &str) -> Result<Self> {
        let mut params = params_for(name, Vec::new())?;
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        let issuer = CertifiedIssuer::self_signed(params, new_key()?)?;
        let leaf_key = new_key()?;
        let spki_hash = BASE64_STANDARD.encode(digest(&SHA256, &leaf_key.subject_public_key_info()));
        Ok(Self {
            pem: issuer.pem(),
            spki_hash,
            issuer,
            leaf_key,
            issued: Mutex::default(),
        })
    }

    /// Returns a TLS server configuration with a certificate for `host`, which is a name or an IP address without
    /// brackets.
    pub(super) fn server_for(&self, host: &str) -> Result<Arc<ServerConfig>> {
        if let Some(config) = self.issued.locked().get(host) {
            return Ok(config.clone());
        }
        let config = Arc::new(self.issue(host)?);
        let mut issued = self.issued.locked();
        if issued.len() >= MAX_CACHED_HOSTS {
            issued.clear();
        }
        issued.insert(host.to_owned(), config.clone());
        Ok(config)
    }

    fn issue(&self, host: &str) -> Result<ServerConfig> {
        // The host goes only in the subject alternative name, because a common name is limited to 64 characters.
        let mut params = params_for("webwitness", vec![host.trim_end_matches('.').to_owned()])?;
        params.is_ca = IsCa::ExplicitNoCa;
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        params.use_authority_key_identifier_extension = true;
        // Serial numbers must be unique, but rcgen derives its default from the key, which every host shares.
        let host_hash = digest(&SHA256, host.as_bytes());
        params.serial_number = Some(SerialNumber::from_slice(&host_hash.as_ref()[..16]));
        let leaf = params.signed_by(&self.leaf_key, &self.issuer)?;
        let key = PrivatePkcs8KeyDer::from(self.leaf_key.serialize_der());
        // A client may prefer the slow P-384, but none needs it.
        let mut cryptography = Arc::unwrap_or_clone(cryptography());
        cryptography
            .kx_groups
            .retain(|group| group.name() != NamedGroup::secp384r1);
        let builder = ServerConfig::builder_with_provider(cryptography.into());
        let mut config = builder
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(vec![leaf.der().clone()], key.into())?;
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec(), b"http/1.0".to_vec()];
        Ok(config)
    }
}

/// Returns the algorithms that all of the proxy's TLS uses.
#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but builds with no more than a C compiler"
)]
pub(super) fn cryptography() -> Arc<rustls::crypto::CryptoProvider> {
    use rustls::crypto::ring::{default_provider, kx_group};
    // The default starts with P-384, which makes a handshake many times slower.
    let kx_groups = vec![kx_group::X25519, kx_group::SECP256R1, kx_group::SECP384R1];
    Arc::new(rustls::crypto::CryptoProvider {
        kx_groups,
        ..default_provider()
    })
}

/// Generates a P-256 key, which signs a handshake many times faster than the default, P-384.
fn new_key() -> Result<KeyPair, rcgen::Error> {
    KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)
}

fn params_for(common_name: &str, hosts: Vec<String>) -> Result<CertificateParams> {
    let mut params = CertificateParams::new(hosts)?;
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, common_name);
    let now = OffsetDateTime::UNIX_EPOCH + Duration::milliseconds(now_ms().cast_signed());
    // Backdating tolerates a client whose clock is behind.
    params.not_before = now - Duration::days(2);
    params.not_after = now + Duration::days(90);
    Ok(params)
}

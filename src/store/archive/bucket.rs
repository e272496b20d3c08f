//! Makes a client for an S3 bucket, configured by the `AWS_` environment variables.

use std::io::Write;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as Key};
use object_store::path::Path as Location;
use object_store::prefix::PrefixStore;
use object_store::{ClientConfigKey, ObjectStore, RetryConfig};
use tempfile::NamedTempFile;
use url::Url;

/// The settings from which clients for one bucket and key prefix are built.
pub(super) struct Bucket {
    builder: AmazonS3Builder,
    prefix: Location,
    /// `object_store` reads a container's authorization token only from a file, which must outlive the client.
    _token: Option<NamedTempFile>,
}

impl Bucket {
    /// Configures the bucket at `url`, which is `s3://BUCKET/PREFIX`. Fails if the environment has no credentials.
    pub(super) fn at(url: &Url) -> Result<Self> {
        #[allow(deprecated, reason = "ring builds with no more than a C compiler")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut builder = AmazonS3Builder::new();
        let mut token = None;
        for (name, value) in std::env::vars_os() {
            let name = name.to_string_lossy();
            let value = value.to_string_lossy();
            if name == "AWS_CONTAINER_AUTHORIZATION_TOKEN" && !value.trim().is_empty() {
                let mut file = NamedTempFile::new()?;
                file.write_all(checked(&name, None, &value)?.as_bytes())?;
                token = Some(file);
            } else if name.starts_with("AWS_")
                && let Ok(key) = name.to_lowercase().parse()
            {
                let value = checked(&name, Some(key), &value)?;
                if !value.is_empty() {
                    builder = builder.with_config(key, value);
                }
            }
        }
        let has_token_file = builder
            .get_config_value(&Key::ContainerAuthorizationTokenFile)
            .is_some();
        if let Some(file) = &token
            && !has_token_file
        {
            builder = builder.with_config(Key::ContainerAuthorizationTokenFile, file.path().to_string_lossy());
        }
        require_credentials(&builder)?;
        // Plain HTTP is allowed, because it is used only if the user configured an http:// endpoint. The timeout is
        // raised because transferring a large run can take longer than the default 30 s.
        let builder = builder
            .with_allow_http(true)
            .with_config(Key::Client(ClientConfigKey::Timeout), "30m");
        Ok(Self {
            builder: builder.with_url(url.as_str()),
            prefix: Location::from_url_path(url.path())?,
            _token: token,
        })
    }

    pub(super) fn client(&self, max_retries: usize) -> Result<Box<dyn ObjectStore>> {
        let retry = RetryConfig {
            max_retries,
            retry_timeout: Duration::from_secs(30),
            ..RetryConfig::default()
        };
        let client = self.builder.clone().with_retry(retry).build()?;
        Ok(Box::new(PrefixStore::new(client, self.prefix.clone())))
    }
}

/// Trims and validates an environment variable's value, since the client panics on one that is not valid in a header or
/// a URL. `key` is `None` for `AWS_CONTAINER_AUTHORIZATION_TOKEN`, which has no config key.
fn checked<'a>(name: &str, key: Option<Key>, value: &'a str) -> Result<&'a str> {
    let value = value.trim();
    match key {
        // An empty endpoint is usually a CI secret that was never set, and then the keys are not meant for Amazon.
        Some(Key::Endpoint | Key::S3Endpoint) if value.is_empty() => {
            bail!("{name} is empty; set it to the server's address, or unset it for Amazon's")
        }
        _ if value.is_empty() => {}
        Some(
            Key::Endpoint
            | Key::S3Endpoint
            | Key::StsEndpoint
            | Key::MetadataEndpoint
            | Key::ContainerCredentialsFullUri,
        ) => {
            ensure!(
                is_http_address(value),
                "{name} is not an address; write it as https://HOST or http://HOST:PORT"
            );
        }
        Some(Key::Region | Key::DefaultRegion) => ensure!(
            value
                .chars()
                .all(|character| character.is_ascii_alphanumeric() || "-_.".contains(character)),
            "{name} is not a region; write one such as eu-west-1"
        ),
        Some(Key::AccessKeyId | Key::Token) | None => {
            ensure!(
                value.chars().all(|character| matches!(character, ' '..='~')),
                "{name} holds a line break or a stray character; set it again"
            );
        }
        Some(_) => {}
    }
    Ok(value)
}

/// The client parses an endpoint both as a `Uri` and as a `Url`, so both must accept it.
fn is_http_address(value: &str) -> bool {
    let Ok(uri) = value.parse::<hyper::Uri>() else {
        return false;
    };
    matches!(uri.scheme_str(), Some("http" | "https")) && Url::parse(value).is_ok()
}

/// An authentication method that needs two environment variables.
struct CredentialPair {
    first: Key,
    second: Key,
    /// Tells a user who has set only the first what is missing.
    advice: &'static str,
}

const CREDENTIAL_PAIRS: [CredentialPair; 3] = [
    CredentialPair {
        first: Key::AccessKeyId,
        second: Key::SecretAccessKey,
        advice: "AWS_ACCESS_KEY_ID needs AWS_SECRET_ACCESS_KEY",
    },
    CredentialPair {
        first: Key::WebIdentityTokenFile,
        second: Key::RoleArn,
        advice: "AWS_WEB_IDENTITY_TOKEN_FILE needs AWS_ROLE_ARN",
    },
    CredentialPair {
        first: Key::ContainerCredentialsFullUri,
        second: Key::ContainerAuthorizationTokenFile,
        advice: "AWS_CONTAINER_CREDENTIALS_FULL_URI needs AWS_CONTAINER_AUTHORIZATION_TOKEN",
    },
];

/// Fails if no credentials are set. Otherwise the client would spend minutes trying to get an EC2 instance role, which
/// most machines do not have.
fn require_credentials(builder: &AmazonS3Builder) -> Result<()> {
    let has = |key| builder.get_config_value(&key).is_some();
    let has_pair = CREDENTIAL_PAIRS.iter().any(|pair| has(pair.first) && has(pair.second));
    if has_pair || has(Key::ContainerCredentialsRelativeUri) {
        return Ok(());
    }
    if let Some(incomplete) = CREDENTIAL_PAIRS.iter().find(|pair| has(pair.first)) {
        bail!("{}, which is not set", incomplete.advice);
    }
    ensure!(
        has(Key::MetadataEndpoint),
        "there are no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
    );
    Ok(())
}

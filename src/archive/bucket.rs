//! A client for S3, from the `AWS_` variables.

use std::io::Write;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as Key};
use object_store::path::Path as Location;
use object_store::prefix::PrefixStore;
use object_store::{ClientConfigKey, ObjectStore, RetryConfig};
use tempfile::NamedTempFile;
use url::Url;

pub(super) struct Bucket {
    builder: AmazonS3Builder,
    prefix: Location,
    /// The client takes a container's token only from a file.
    _token: Option<NamedTempFile>,
}

impl Bucket {
    pub(super) fn at(url: &Url) -> Result<Self> {
        #[allow(deprecated, reason = "ring builds with no more than a C compiler")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let (mut builder, mut token) = (AmazonS3Builder::new(), None);
        for (name, value) in std::env::vars_os() {
            let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
            if name == "AWS_CONTAINER_AUTHORIZATION_TOKEN" && !value.trim().is_empty() {
                token.insert(NamedTempFile::new()?).write_all(checked(&name, None, &value)?.as_bytes())?;
            } else if let Some(key) = name.starts_with("AWS_").then(|| name.to_lowercase().parse().ok()).flatten() {
                builder = match checked(&name, Some(key), &value)? {
                    "" => builder,
                    value => builder.with_config(key, value),
                };
            }
        }
        if let Some(file) =
            token.as_ref().filter(|_| builder.get_config_value(&Key::ContainerAuthorizationTokenFile).is_none())
        {
            builder = builder.with_config(Key::ContainerAuthorizationTokenFile, file.path().to_string_lossy());
        }
        has_credentials(&builder)?;
        // Writing an http:// endpoint is consent enough, and a large run outlasts the usual 30 s.
        let builder = builder.with_allow_http(true).with_config(Key::Client(ClientConfigKey::Timeout), "30m");
        Ok(Self {
            builder: builder.with_url(url.as_str()),
            prefix: Location::from_url_path(url.path())?,
            _token: token,
        })
    }

    pub(super) fn client(&self, max_retries: usize) -> Result<Box<dyn ObjectStore>> {
        let retry = RetryConfig { max_retries, retry_timeout: Duration::from_secs(30), ..RetryConfig::default() };
        Ok(Box::new(PrefixStore::new(self.builder.clone().with_retry(retry).build()?, self.prefix.clone())))
    }
}

/// The client panics on a value that it cannot put in a header or an address.
fn checked<'a>(name: &str, key: Option<Key>, value: &'a str) -> Result<&'a str> {
    let value = value.trim();
    let is_address = || {
        value.parse::<hyper::Uri>().is_ok_and(|it| matches!(it.scheme_str(), Some("http" | "https")))
            && Url::parse(value).is_ok()
    };
    match key {
        // An empty one is a secret that was never set, and the keys are not meant for Amazon.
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
            ensure!(is_address(), "{name} is not an address; write it as https://HOST or http://HOST:PORT");
        }
        Some(Key::Region | Key::DefaultRegion) => ensure!(
            value.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it)),
            "{name} is not a region; write one such as eu-west-1"
        ),
        Some(Key::AccessKeyId | Key::Token) | None => {
            ensure!(
                value.chars().all(|it| matches!(it, ' '..='~')),
                "{name} holds a line break or a stray character; set it again"
            );
        }
        Some(_) => {}
    }
    Ok(value)
}

/// Left to itself the client would spend minutes asking for an EC2 role that most machines lack.
fn has_credentials(builder: &AmazonS3Builder) -> Result<()> {
    let has = |key| builder.get_config_value(&key).is_some();
    let pairs = [
        (Key::AccessKeyId, Key::SecretAccessKey, "AWS_ACCESS_KEY_ID needs AWS_SECRET_ACCESS_KEY"),
        (Key::WebIdentityTokenFile, Key::RoleArn, "AWS_WEB_IDENTITY_TOKEN_FILE needs AWS_ROLE_ARN"),
        (
            Key::ContainerCredentialsFullUri,
            Key::ContainerAuthorizationTokenFile,
            "AWS_CONTAINER_CREDENTIALS_FULL_URI needs AWS_CONTAINER_AUTHORIZATION_TOKEN",
        ),
    ];
    if pairs.iter().any(|(key, other, _)| has(*key) && has(*other)) || has(Key::ContainerCredentialsRelativeUri) {
        return Ok(());
    }
    match pairs.iter().find(|(key, ..)| has(*key)) {
        Some((.., need)) => bail!("{need}, which is not set"),
        None if has(Key::MetadataEndpoint) => Ok(()),
        None => bail!("there are no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"),
    }
}

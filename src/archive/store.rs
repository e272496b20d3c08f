//! A folder or a bucket that holds runs as `ID.tar.zst`. Nothing in it is ever overwritten.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use futures_util::TryStreamExt;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as Key};
use object_store::local::LocalFileSystem;
use object_store::path::Path as Location;
use object_store::prefix::PrefixStore;
use object_store::{ClientConfigKey, Error, ObjectStore, ObjectStoreExt, PutMode, RetryConfig};
use tempfile::NamedTempFile;
use url::Url;

use super::limits::{EXTENSION, within_limits};
use super::pack::pack;
use super::progress::progress;
use super::unpack::{self, Found, Unpacked, extract};
use super::verify::is_same;
use crate::config::{Options, Settings};
use crate::run::{Run, places_from_last};

pub(crate) struct Store {
    address: String,
    objects: Box<dyn ObjectStore>,
    runtime: tokio::runtime::Runtime,
}

/// Fetches `store:RUN` from the settings' store, or `STORE-URL/RUN`.
pub(super) fn fetch(name: &str) -> Result<Found> {
    let (address, run) = match name.strip_prefix("store:") {
        Some(run) => (None, run),
        None => name.rsplit_once('/').map_or((None, name), |(address, run)| (Some(address), run)),
    };
    let fetch = || {
        let store = Store::open(address, false)?;
        store.extract(&store.resolve(run)?)
    };
    // The caller may be inside a runtime, where another cannot start.
    std::thread::scope(|scope| scope.spawn(fetch).join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

impl Store {
    /// Opens `address`, or else the `store` setting. With `create`, a missing folder is made.
    pub(crate) fn open(address: Option<&str>, create: bool) -> Result<Self> {
        let address = match address {
            Some(address) => address.trim().to_owned(),
            None => configured()?,
        };
        let objects = connect(&address, create).with_context(|| format!("cannot use the store {address}"))?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(Self { address, objects, runtime })
    }

    /// Returns false if the same run was there already.
    pub(crate) fn push(&self, run: &Run) -> Result<bool> {
        let id = run.file_name()?;
        if self.create(run, &location(id)?).with_context(|| format!("cannot push {id} to {}", self.address))? {
            return Ok(true);
        }
        ensure!(
            is_same(&self.extract(id)?.open()?, run)?,
            "{} holds a different run as {id}, and a run is never overwritten; give each shard its own --run-id",
            self.address
        );
        Ok(false)
    }

    pub(crate) fn pull(&self, id: &str, runs_dir: &Path) -> Result<Unpacked> {
        unpack::unpack(self.download(id)?.path(), &self.name_of(id), runs_dir)
    }

    /// The stored runs, in the order in which they were pushed.
    pub(crate) fn ids(&self) -> Result<Vec<String>> {
        let listing = self.runtime.block_on(self.objects.list_with_delimiter(None));
        let mut objects = listing.with_context(|| format!("cannot list the store {}", self.address))?.objects;
        objects.sort_by(|a, b| (a.last_modified, &a.location).cmp(&(b.last_modified, &b.location)));
        let ids = objects.iter().filter_map(|object| object.location.filename()?.strip_suffix(EXTENSION));
        Ok(ids.map(str::to_owned).collect())
    }

    /// The id that an id, a unique prefix, `latest` or `previous` means here.
    pub(crate) fn resolve(&self, name: &str) -> Result<String> {
        let name = name.strip_suffix(EXTENSION).unwrap_or(name);
        let mut ids = self.ids()?;
        let missing = || format!("no run matches {name:?} in the store {}", self.address);
        if let Some(back) = places_from_last(name) {
            return ids.into_iter().nth_back(back).with_context(missing);
        }
        if ids.iter().any(|id| id == name) {
            return Ok(name.to_owned());
        }
        ids.retain(|id| id.starts_with(name));
        ensure!(
            ids.len() < 2,
            "{name:?} matches {} runs in the store {}; give more of the id",
            ids.len(),
            self.address
        );
        ids.pop().with_context(missing)
    }

    pub(crate) fn name_of(&self, id: &str) -> String {
        format!("{}/{id}{EXTENSION}", self.address.trim_end_matches('/'))
    }

    /// Returns false if the place is taken.
    fn create(&self, run: &Run, location: &Location) -> Result<bool> {
        // Looking first saves the upload, and covers servers that ignore the condition on it.
        if self.runtime.block_on(self.objects.head(location)).is_ok() {
            return Ok(false);
        }
        let archive = NamedTempFile::new()?;
        pack(run, archive.path())?;
        let content = std::fs::read(archive.path())?;
        let _bar = progress("uploading", content.len() as u64);
        match self.runtime.block_on(self.objects.put_opts(location, content.into(), PutMode::Create.into())) {
            Ok(_) => Ok(true),
            Err(Error::AlreadyExists { .. }) => Ok(false),
            Err(error) => bail!("{error}"),
        }
    }

    fn extract(&self, id: &str) -> Result<Found> {
        extract(self.download(id)?.path(), &self.name_of(id), &std::env::temp_dir())
    }

    fn download(&self, id: &str) -> Result<NamedTempFile> {
        let download = async {
            let object = self.objects.get(&location(id)?).await?;
            within_limits(1, object.meta.size)?;
            let (mut file, bar) = (NamedTempFile::new()?, progress("downloading", object.meta.size));
            let mut chunks = object.into_stream();
            while let Some(chunk) = chunks.try_next().await? {
                bar.wrap_write(&mut file).write_all(&chunk)?;
            }
            anyhow::Ok(file)
        };
        self.runtime.block_on(download).with_context(|| format!("cannot download {}", self.name_of(id)))
    }
}

fn location(id: &str) -> Result<Location> {
    Ok(Location::parse(format!("{id}{EXTENSION}"))?)
}

fn configured() -> Result<String> {
    let settings = Settings::load(&Options::default())?;
    settings.store.context("no store is named; set `store` in webwitness.toml to a folder or s3://BUCKET/PREFIX")
}

fn connect(address: &str, create: bool) -> Result<Box<dyn ObjectStore>> {
    let folder = match address.split_once("://") {
        None => address.into(),
        Some(("file", _)) => Url::parse(address)?.to_file_path().ok().context("write a folder as file:///PATH")?,
        Some(("s3", _)) => return bucket(&Url::parse(address)?),
        Some(_) => bail!("a store is a folder or s3://BUCKET/PREFIX; for a server like S3, set AWS_ENDPOINT_URL too"),
    };
    if create {
        std::fs::create_dir_all(&folder)?;
    }
    ensure!(folder.is_dir(), "there is no such folder");
    Ok(Box::new(LocalFileSystem::new_with_prefix(folder)?))
}

fn bucket(url: &Url) -> Result<Box<dyn ObjectStore>> {
    #[allow(deprecated, reason = "ring builds with no more than a C compiler")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut builder = AmazonS3Builder::from_env();
    // Left to itself the client would spend minutes asking for an EC2 role that most machines lack.
    let sources = [
        Key::AccessKeyId,
        Key::WebIdentityTokenFile,
        Key::ContainerCredentialsRelativeUri,
        Key::ContainerCredentialsFullUri,
        Key::MetadataEndpoint,
    ];
    ensure!(
        sources.iter().any(|key| builder.get_config_value(key).is_some_and(|value| !value.is_empty())),
        "there are no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
    );
    // Writing an http:// endpoint is consent enough, and a large run outlasts the usual 30 s.
    builder = builder.with_allow_http(true).with_config(Key::Client(ClientConfigKey::Timeout), "30m");
    let retry = RetryConfig { max_retries: 4, retry_timeout: Duration::from_secs(30), ..RetryConfig::default() };
    let bucket = builder.with_url(url.as_str()).with_retry(retry).build()?;
    Ok(Box::new(PrefixStore::new(bucket, Location::from_url_path(url.path())?)))
}

//! A folder or a bucket that keeps runs as `ID.tar.zst`. Nothing in it is ever overwritten.
//!
//! Each run that can be a baseline for comparisons also gets an empty marker object, `commits/COMMIT-ID`. Listing the
//! markers finds a commit's runs without downloading any.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use futures_util::TryStreamExt;
use object_store::local::LocalFileSystem;
use object_store::path::Path as Location;
use object_store::{Error, ObjectStore, ObjectStoreExt, PutMode, PutPayload};
use tempfile::NamedTempFile;
use url::Url;

use super::bucket::Bucket;
use super::draft::{draft, uninterrupted};
use super::limits::{EXTENSION, within_limits};
use super::pack::pack;
use super::progress::progress;
use super::unpack::{self, Found, Unpacked, extract};
use super::verify::is_same;
use crate::config::{Options, Settings};
use crate::store::run::{Run, places_from_last};

/// The folder of the marker objects, which record the git commit of each run.
const COMMITS: &str = "commits";
const RETRIES: usize = 4;

pub(crate) struct Store {
    address: String,
    objects: Box<dyn ObjectStore>,
    /// This is `None` if the store is a folder.
    bucket: Option<Bucket>,
    runtime: tokio::runtime::Runtime,
}

/// Downloads and extracts a run. `name` is `store:RUN`, which uses the `store` setting, or `STORE-URL/RUN`.
pub(super) fn fetch(name: &str) -> Result<Found> {
    let (address, run) = if let Some(run) = name.strip_prefix("store:") {
        (None, run)
    } else if let Some((address, run)) = name.rsplit_once('/') {
        (Some(address), run)
    } else {
        (None, name)
    };
    outside_runtime(|| {
        let store = Store::open(address, false)?;
        store.extract(&store.resolve(run)?)
    })
}

/// Runs `work` on a thread of its own, since a store has its own async runtime, which cannot start inside another.
pub(crate) fn outside_runtime<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| scope.spawn(work).join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

impl Store {
    /// Opens `address`, or else the `store` setting. With `create`, a missing folder is made.
    pub(crate) fn open(address: Option<&str>, create: bool) -> Result<Self> {
        let address = match address {
            Some(address) => address.trim().to_owned(),
            None => configured_address()?,
        };
        ensure!(
            !address.is_empty(),
            "the store's name is empty; give a folder or s3://BUCKET/PREFIX"
        );
        let (objects, bucket) = connect(&address, create).with_context(|| format!("cannot use the store {address}"))?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(Self {
            address,
            objects,
            bucket,
            runtime,
        })
    }

    /// Uploads a run. Returns false if the same run was there already.
    pub(crate) fn push(&self, run: &Run) -> Result<bool> {
        let id = run.file_name()?;
        let failed = || format!("cannot push {id} to {}", self.address);
        let is_new = self.create(run, &location(id)?).with_context(failed)?;
        ensure!(
            is_new || is_same(&self.fetch(id)?, run)?,
            "{} holds a different run as {id}, and a run is never overwritten; give each shard its own --run-id",
            self.address
        );
        if let Some(commit) = run.commit_shown() {
            let marker = Location::parse(format!("{COMMITS}/{commit}-{id}"))?;
            self.runtime
                .block_on(self.objects.put(&marker, PutPayload::new()))
                .with_context(failed)?;
        }
        Ok(is_new)
    }

    /// Downloads a run into a temporary folder, which lasts until the run is dropped.
    pub(crate) fn fetch(&self, id: &str) -> Result<Run> {
        self.extract(id)?.open()
    }

    /// Lists the commit and the id of each run that can be a baseline.
    pub(crate) fn commits(&self) -> Result<Vec<(String, String)>> {
        let listing = self
            .runtime
            .block_on(self.objects.list_with_delimiter(Some(&COMMITS.into())));
        let markers = listing
            .with_context(|| format!("cannot list the store {}", self.address))?
            .objects;
        let parts = markers
            .iter()
            .filter_map(|marker| marker.location.filename()?.split_once('-'));
        Ok(parts.map(|(commit, id)| (commit.into(), id.into())).collect())
    }

    pub(crate) fn contains(&self, id: &str) -> Result<bool> {
        match self.runtime.block_on(self.objects.head(&location(id)?)) {
            Ok(_) => Ok(true),
            Err(Error::NotFound { .. }) => Ok(false),
            Err(error) => Err(error).with_context(|| format!("cannot look for {}", self.name_of(id))),
        }
    }

    /// Downloads a run into the runs folder.
    pub(crate) fn pull(&self, id: &str, runs_dir: &Path) -> Result<Unpacked> {
        unpack::unpack(self.download(id)?.path(), &self.name_of(id), runs_dir)
    }

    /// Lists the ids of the stored runs, in the order in which they were pushed.
    pub(crate) fn ids(&self) -> Result<Vec<String>> {
        let listing = self.runtime.block_on(self.objects.list_with_delimiter(None));
        let mut objects = listing
            .with_context(|| format!("cannot list the store {}", self.address))?
            .objects;
        objects.sort_by(|a, b| (a.last_modified, &a.location).cmp(&(b.last_modified, &b.location)));
        let ids = objects
            .iter()
            .filter_map(|object| object.location.filename()?.strip_suffix(EXTENSION));
        Ok(ids.map(str::to_owned).collect())
    }

    /// Resolves an id, a unique prefix of one, `latest` or `previous` to the id of a run in this store.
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

    /// Returns the full address of a run's archive, for messages.
    pub(crate) fn name_of(&self, id: &str) -> String {
        format!("{}/{id}{EXTENSION}", self.address.trim_end_matches('/'))
    }

    /// Packs and uploads a run. Returns false if something is at `location` already.
    fn create(&self, run: &Run, location: &Location) -> Result<bool> {
        // Checking first avoids a needless upload, and protects the object on servers that ignore `If-None-Match`.
        let is_taken = || self.runtime.block_on(self.objects.head(location)).is_ok();
        if is_taken() {
            return Ok(false);
        }
        let archive = draft(NamedTempFile::new)?;
        pack(run, archive.path())?;
        let content = PutPayload::from(std::fs::read(archive.path())?);
        let _bar = progress("uploading", content.content_length() as u64);
        // In a folder, `object_store` writes a temporary file that we cannot clean up, because we do not know its name.
        // So a signal has to wait until the file has been renamed.
        let _signal_guard = self.bucket.is_none().then(uninterrupted);
        // The client's own retries are off, because the loop below picks how to retry from the error.
        let client_without_retries = self.bucket.as_ref().map(|bucket| bucket.client(0)).transpose()?;
        let objects = client_without_retries.as_ref().unwrap_or(&self.objects);
        let mut mode = PutMode::Create;
        let mut retries = 0;
        loop {
            let upload = objects.put_opts(location, content.clone(), mode.clone().into());
            match self.runtime.block_on(upload) {
                Ok(_) => return Ok(true),
                Err(_) if is_taken() => return Ok(false),
                // Some servers lack conditional uploads. The client gives their status only in its message.
                Err(error) if mode == PutMode::Create && error.to_string().contains("501 Not Implemented") => {
                    mode = PutMode::Overwrite;
                }
                // S3 answers 409 while another upload to the same key is in progress, and that upload may still fail.
                Err(Error::AlreadyExists { .. } | Error::Generic { .. }) if retries < RETRIES => {
                    std::thread::sleep(Duration::from_millis(100 << retries));
                    retries += 1;
                }
                Err(Error::AlreadyExists { source, .. }) => bail!("the upload was refused: {source}"),
                Err(error) => bail!("{error}"),
            }
        }
    }

    fn extract(&self, id: &str) -> Result<Found> {
        extract(self.download(id)?.path(), &self.name_of(id), &std::env::temp_dir())
    }

    fn download(&self, id: &str) -> Result<NamedTempFile> {
        let download = async {
            let object = self.objects.get(&location(id)?).await?;
            within_limits(1, object.meta.size)?;
            let mut file = draft(NamedTempFile::new)?;
            let bar = progress("downloading", object.meta.size);
            let mut chunks = object.into_stream();
            while let Some(chunk) = chunks.try_next().await? {
                bar.wrap_write(&mut file).write_all(&chunk)?;
            }
            anyhow::Ok(file)
        };
        self.runtime
            .block_on(download)
            .with_context(|| format!("cannot download {}", self.name_of(id)))
    }
}

/// Returns the object key of a run's archive.
fn location(id: &str) -> Result<Location> {
    Ok(Location::parse(format!("{id}{EXTENSION}"))?)
}

/// Returns the address in the `store` setting.
fn configured_address() -> Result<String> {
    let settings = Settings::load(&Options::default())?;
    settings
        .store
        .context("no store is named; set `store` in webwitness.toml to a folder or s3://BUCKET/PREFIX")
}

/// Returns a client for the store at `address`, and the bucket's settings if it is on S3.
fn connect(address: &str, create: bool) -> Result<(Box<dyn ObjectStore>, Option<Bucket>)> {
    let folder = match address.split_once("://") {
        None => address.into(),
        Some(("file", _)) => Url::parse(address)?
            .to_file_path()
            .ok()
            .context("write a folder as file:///PATH")?,
        Some(("s3", _)) => {
            let bucket = Bucket::at(&Url::parse(address)?)?;
            return Ok((bucket.client(RETRIES)?, Some(bucket)));
        }
        Some(_) => bail!("a store is a folder or s3://BUCKET/PREFIX; for a server like S3, set AWS_ENDPOINT_URL too"),
    };
    if create {
        std::fs::create_dir_all(&folder)?;
    }
    ensure!(folder.is_dir(), "there is no such folder");
    Ok((Box::new(LocalFileSystem::new_with_prefix(folder)?), None))
}

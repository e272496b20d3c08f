//! A folder or a bucket that holds runs as `ID.tar.zst`. Nothing in it is ever overwritten.
//!
//! An empty `commits/COMMIT-ID` marks each run that can be a baseline, so that a listing finds a commit's runs.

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
use crate::run::{Run, places_from_last};

const COMMITS: &str = "commits";
const RETRIES: usize = 4;

pub(crate) struct Store {
    address: String,
    objects: Box<dyn ObjectStore>,
    bucket: Option<Bucket>,
    runtime: tokio::runtime::Runtime,
}

/// Fetches `store:RUN` from the settings' store, or `STORE-URL/RUN`.
pub(super) fn fetch(name: &str) -> Result<Found> {
    let (address, run) = match name.strip_prefix("store:") {
        Some(run) => (None, run),
        None => name.rsplit_once('/').map_or((None, name), |(address, run)| (Some(address), run)),
    };
    outside_runtime(|| {
        let store = Store::open(address, false)?;
        store.extract(&store.resolve(run)?)
    })
}

/// A store has a runtime of its own, which cannot start inside another.
pub(crate) fn outside_runtime<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| scope.spawn(work).join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

impl Store {
    /// Opens `address`, or else the `store` setting. With `create`, a missing folder is made.
    pub(crate) fn open(address: Option<&str>, create: bool) -> Result<Self> {
        let address = match address {
            Some(address) => address.trim().to_owned(),
            None => configured()?,
        };
        ensure!(!address.is_empty(), "the store's name is empty; give a folder or s3://BUCKET/PREFIX");
        let (objects, bucket) = connect(&address, create).with_context(|| format!("cannot use the store {address}"))?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(Self { address, objects, bucket, runtime })
    }

    /// Returns false if the same run was there already.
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
            let mark = Location::parse(format!("{COMMITS}/{commit}-{id}"))?;
            self.runtime.block_on(self.objects.put(&mark, PutPayload::new())).with_context(failed)?;
        }
        Ok(is_new)
    }

    /// A run that lasts until it is dropped.
    pub(crate) fn fetch(&self, id: &str) -> Result<Run> {
        self.extract(id)?.open()
    }

    /// The commit and the id of each run that can be a baseline.
    pub(crate) fn commits(&self) -> Result<Vec<(String, String)>> {
        let listing = self.runtime.block_on(self.objects.list_with_delimiter(Some(&COMMITS.into())));
        let marks = listing.with_context(|| format!("cannot list the store {}", self.address))?.objects;
        let parts = marks.iter().filter_map(|mark| mark.location.filename()?.split_once('-'));
        Ok(parts.map(|(commit, id)| (commit.into(), id.into())).collect())
    }

    pub(crate) fn holds(&self, id: &str) -> Result<bool> {
        match self.runtime.block_on(self.objects.head(&location(id)?)) {
            Ok(_) => Ok(true),
            Err(Error::NotFound { .. }) => Ok(false),
            Err(error) => Err(error).with_context(|| format!("cannot look for {}", self.name_of(id))),
        }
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
        let is_taken = || self.runtime.block_on(self.objects.head(location)).is_ok();
        if is_taken() {
            return Ok(false);
        }
        let archive = draft(NamedTempFile::new)?;
        pack(run, archive.path())?;
        let content = PutPayload::from(std::fs::read(archive.path())?);
        let _bar = progress("uploading", content.content_length() as u64);
        // A folder gets a draft whose name we are not told.
        let _whole = self.bucket.is_none().then(uninterrupted);
        // Whether to try again, and how, depends on the answer.
        let once = self.bucket.as_ref().map(|bucket| bucket.client(0)).transpose()?;
        let (objects, mut mode, mut retries) = (once.as_ref().unwrap_or(&self.objects), PutMode::Create, 0);
        loop {
            match self.runtime.block_on(objects.put_opts(location, content.clone(), mode.clone().into())) {
                Ok(_) => return Ok(true),
                Err(_) if is_taken() => return Ok(false),
                Err(error) if mode == PutMode::Create && error.to_string().contains("501 Not Implemented") => {
                    mode = PutMode::Overwrite;
                }
                // S3 answers 409 while another upload to the place is under way, which may yet fail.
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
            let (mut file, bar) = (draft(NamedTempFile::new)?, progress("downloading", object.meta.size));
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

fn connect(address: &str, create: bool) -> Result<(Box<dyn ObjectStore>, Option<Bucket>)> {
    let folder = match address.split_once("://") {
        None => address.into(),
        Some(("file", _)) => Url::parse(address)?.to_file_path().ok().context("write a folder as file:///PATH")?,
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

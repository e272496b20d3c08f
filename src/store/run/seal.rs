//! Hashes a run's files and writes `SHA256SUMS`, whose own hash is the run's digest.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use crate::model::run::CHECKSUMS;

/// Writes `SHA256SUMS` with every other file's hash, and returns the run's digest.
pub(crate) fn write_checksums(dir: &Path) -> io::Result<String> {
    let mut listing = String::new();
    for relative in files_in(dir)? {
        if relative != CHECKSUMS {
            listing += &format!("{}  {relative}\n", hash_file(&dir.join(&relative))?);
        }
    }
    std::fs::write(dir.join(CHECKSUMS), &listing)?;
    Ok(sha256(listing.as_bytes()))
}

/// Lists everything under `dir` but folders, as sorted relative paths. Links are listed, not followed.
pub(crate) fn files_in(dir: &Path) -> io::Result<Vec<String>> {
    let mut files = Vec::new();
    let mut folders = vec![String::new()];
    while let Some(folder) = folders.pop() {
        for entry in dir.join(&folder).read_dir()? {
            let entry = entry?;
            let relative = format!("{folder}{}", entry.file_name().to_string_lossy());
            if entry.file_type()?.is_dir() {
                folders.push(relative + "/");
            } else {
                files.push(relative);
            }
        }
    }
    files.sort();
    Ok(files)
}

pub(crate) fn sha256(bytes: &[u8]) -> String {
    hex::encode(ring::digest::digest(&ring::digest::SHA256, bytes))
}

pub(crate) fn hash_file(path: &Path) -> io::Result<String> {
    sha256_of(File::open(path)?)
}

pub(crate) fn sha256_of(file: File) -> io::Result<String> {
    let mut reader = BufReader::with_capacity(1 << 16, file);
    let mut hash = ring::digest::Context::new(&ring::digest::SHA256);
    loop {
        let chunk = reader.fill_buf()?;
        if chunk.is_empty() {
            return Ok(hex::encode(hash.finish()));
        }
        hash.update(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
}

//! Generates random values: unguessable tokens for private URLs, and random seeds.

use anyhow::{Result, anyhow};
use ring::rand::{SystemRandom, generate};

/// Returns 128 random bits in hexadecimal.
pub(crate) fn random() -> Result<String> {
    Ok(hex::encode(bytes()?))
}

/// Returns a random number of 48 bits, which both JavaScript and TOML can represent exactly.
pub(crate) fn seed() -> Result<u64> {
    Ok(bytes()?[..6].iter().fold(0, |sum, byte| sum << 8 | u64::from(*byte)))
}

fn bytes() -> Result<[u8; 16]> {
    Ok(generate(&SystemRandom::new())
        .map_err(|_| anyhow!("the system gave no randomness"))?
        .expose())
}

//! Words that cannot be guessed, for addresses that only we may use.

use anyhow::{Result, anyhow};
use ring::rand::{SystemRandom, generate};

pub(crate) fn random() -> Result<String> {
    let bytes = generate::<[u8; 16]>(&SystemRandom::new()).map_err(|_| anyhow!("the system gave no randomness"))?;
    Ok(hex::encode(bytes.expose()))
}

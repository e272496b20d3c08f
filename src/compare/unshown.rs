//! The part of a change that its description leaves out, such as the end of a long text.
//!
//! Two changes with the same description may differ here, so this is part of a finding's key. Otherwise accepting one
//! would accept the other.

use super::digest::Digest;

#[derive(Clone, Debug, Default)]
pub(crate) struct Unshown {
    pub(super) details: Vec<Detail>,
    /// The same details as release 0.1 hashed them, or 0 if there are none.
    checksum: u64,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Detail {
    /// The whole of a long text, of some nodes, or of a request's body.
    Content(Digest),
    /// How much an element grew, in whole CSS pixels.
    Growth { width: i64, height: i64 },
    /// The size and the computed styles of a new element.
    Appearance(Digest),
    /// The sum of the changed pixels' colours.
    Pixels(u64),
    /// How often a write that only one run has was sent, if that is more than once.
    Times(usize),
}

impl Unshown {
    pub(super) fn new(detail: Detail, checksum: u64) -> Self {
        Self {
            details: vec![detail],
            checksum,
        }
    }

    pub(super) fn add(&mut self, other: Self) {
        self.details.extend(other.details);
        self.checksum = self.checksum.wrapping_add(other.checksum);
    }

    /// A short number that distinguishes two changes with the same description. Accepted files of release 0.1 include
    /// it too.
    pub(crate) fn short_checksum(&self) -> Option<u32> {
        if self.checksum == 0 {
            return None;
        }
        Some((self.checksum ^ (self.checksum >> 32)) as u32)
    }
}

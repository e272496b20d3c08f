//! Finds an element and acts on it.

pub(crate) mod actions;
pub(crate) mod connection;
pub(crate) mod element;
pub(crate) mod emulation;
pub(crate) mod keyboard;
pub(crate) mod keys;
pub(crate) mod mocks;
pub(crate) mod navigation;
pub(crate) mod outline;
pub(crate) mod page;
pub(crate) mod pointer;
pub(crate) mod runs;
pub(crate) mod screenshot;
pub(crate) mod script;
pub(crate) mod storage;

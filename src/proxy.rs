//! The two proxies of a run: `http` for the requests of browsers and other programs, and `relay` for the DevTools
//! protocol (CDP) between a browser and its clients, such as Playwright.
//!
//! In both, the guard checks the traffic against the policy, and the recorder logs it.

pub(crate) mod http;
pub(crate) mod relay;

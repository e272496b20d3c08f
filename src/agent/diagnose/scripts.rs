//! The scripts that do the measuring in the page.

use std::sync::LazyLock;

use crate::agent::driver::Library;

/// All the diagnostic scripts as one library, which is installed in a frame when it is first called there.
pub(super) static SCRIPTS: LazyLock<Library> =
    LazyLock::new(|| Library::new("diagnose", include_str!("../../../bundles/diagnose.js")));

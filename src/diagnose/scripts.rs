//! The scripts that do the measuring.

use std::sync::LazyLock;

use crate::driver::Library;

pub(super) static SCRIPTS: LazyLock<Library> = LazyLock::new(|| {
    let modules = [
        include_str!("../locator/roles.js"),
        include_str!("scripts/finding.js"),
        include_str!("scripts/cascade.js"),
        include_str!("scripts/contrast.js"),
        include_str!("scripts/stacking.js"),
        include_str!("scripts/overflow.js"),
        include_str!("scripts/layout.js"),
        include_str!("scripts/intent.js"),
        include_str!("scripts/page.js"),
        include_str!("scripts/accessibility.js"),
        include_str!("scripts/responsive.js"),
        include_str!("scripts/flexgrid.js"),
        include_str!("scripts/performance.js"),
    ];
    Library::new("diagnose", &modules)
});

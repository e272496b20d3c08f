//! Has Playwright Test and pytest tell the run of their tests, with no change to their settings.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::Result;

/// The name and the source of a preload for Node.js.
pub(super) fn playwright_test(scratch: &Path) -> Result<(&'static str, &'static str)> {
    std::os::unix::fs::symlink(std::env::current_exe()?, scratch.join("webwitness"))?;
    Ok(("playwright-test.cjs", include_str!("runners/playwright-test.cjs")))
}

/// The user's `PYTHONPATH`, after a folder that gives pytest our plugin.
pub(super) fn python_path(scratch: &Path) -> Result<OsString> {
    let folder = scratch.join("python");
    let files = [
        ("sitecustomize.py", include_str!("runners/sitecustomize.py")),
        ("plugin/webwitness_pytest.py", include_str!("runners/webwitness_pytest.py")),
        ("plugin/webwitness.dist-info/entry_points.txt", "[pytest11]\nwebwitness = webwitness_pytest\n"),
        (
            "plugin/webwitness.dist-info/METADATA",
            concat!("Name: webwitness\nVersion: ", env!("CARGO_PKG_VERSION"), "\n"),
        ),
    ];
    fs::create_dir_all(folder.join("plugin/webwitness.dist-info"))?;
    files.iter().try_for_each(|(name, content)| fs::write(folder.join(name), content))?;
    let users = std::env::var_os("PYTHONPATH").filter(|path| !path.is_empty());
    Ok(Vec::from_iter([folder.into_os_string()].into_iter().chain(users)).join(":".as_ref()))
}

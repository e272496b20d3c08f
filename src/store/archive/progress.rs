//! The progress bar for slow operations, such as packing and uploading.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Returns a bar that draws on stderr if that is a terminal, and clears itself when it is dropped.
pub(crate) fn progress(doing: &'static str, total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {msg} {wide_bar} {percent}% {elapsed}");
    let bar = ProgressBar::new(total)
        .with_message(doing)
        .with_finish(ProgressFinish::AndClear);
    bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    bar.enable_steady_tick(std::time::Duration::from_millis(200));
    bar
}

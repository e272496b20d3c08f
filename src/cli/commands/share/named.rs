//! The argument that names a run.

#[derive(clap::Args)]
pub(in crate::cli::commands) struct Named {
    /// An id, a unique prefix, a path, an archive, a stored run, `latest` or `previous`
    #[arg(value_name = "RUN", default_value = "latest")]
    pub(super) name: String,
}

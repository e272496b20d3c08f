//! The `approver` setting: a program that answers held requests.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::layers::{Flag, Layers};
use super::options::Options;
use crate::model::policy::{Scope, SettingSource};

/// A shell would act on each of these words, and here it would be only an argument.
const SHELL_OPERATORS: [&str; 7] = ["|", "||", "&&", ";", "&", ">", "<"];

#[derive(Clone, Debug)]
pub(crate) struct Approver {
    pub(crate) program: PathBuf,
    pub(crate) arguments: Vec<String>,
    /// The folder of the settings file that names it, in which it runs.
    pub(crate) folder: Option<PathBuf>,
    /// It answers only for what a rule of this scope could allow.
    pub(crate) scope: Scope,
    /// The command as it was written.
    text: String,
}

impl Layers {
    /// Lists the approver of each file and of the flag, from the lowest precedence to the highest.
    pub(super) fn approvers(&self, flags: &Options) -> Result<Vec<Approver>> {
        self.list(
            Flag::single("--approver", &flags.approver),
            |keys| keys.approver.as_slice(),
            |text, source| self.approver(text, source),
        )
    }

    fn approver(&self, text: &str, source: &SettingSource) -> Result<Approver, String> {
        let words = shlex::split(text).ok_or("a quote is not closed")?;
        let (program, arguments) = words.split_first().ok_or("it is empty; name a program")?;
        if let Some(operator) = words.iter().find(|word| SHELL_OPERATORS.contains(&word.as_str())) {
            return Err(format!(
                "no shell runs it, so {operator} has no effect; put the line in a script"
            ));
        }
        let layer = self.files.iter().find(|layer| layer.scope == source.scope);
        Ok(Approver {
            program: layer.map_or(program.into(), |layer| layer.name_or_path(program)),
            arguments: arguments.to_vec(),
            folder: layer.and_then(|layer| layer.file.path.parent()).map(Path::to_owned),
            scope: source.scope,
            text: text.into(),
        })
    }
}

impl fmt::Display for Approver {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "`{}`", self.text)
    }
}

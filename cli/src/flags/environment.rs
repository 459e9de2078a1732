//! `COMPOSE_FLAGS`: build options for every command that takes them, as if they came first on its line.

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::{Args, Command};

use super::{BuildFlags, Line};

const VARIABLE: &str = "COMPOSE_FLAGS";

/// Each as one word. They are checked here, since clap would not say where they came from.
pub fn words() -> Result<Vec<OsString>, clap::Error> {
    let Some(text) = std::env::var_os(VARIABLE).filter(|text| !text.is_empty()) else { return Ok(Vec::new()) };
    let refuse = |problem: &str| clap::Error::raw(ErrorKind::InvalidValue, format!("{VARIABLE}: {problem}\n"));
    let split =
        text.to_str().and_then(shlex::split).ok_or_else(|| refuse("it must be words as a shell splits them"))?;
    let command = BuildFlags::augment_args(
        Command::new("compose").no_binary_name(true).disable_help_flag(true).args_override_self(true),
    );
    let checked = Line::new(command.clone(), split.into_iter().map(OsString::from).collect()).words();
    checked.and_then(|words| command.try_get_matches_from(&words).map(|_| words)).map_err(|error| {
        let text = error.to_string();
        let first = text.lines().next().unwrap_or_default().trim_start_matches("error: ");
        refuse(&format!(
            "{first}\nit takes the options that `compose build --help` lists under Build and Function options"
        ))
    })
}

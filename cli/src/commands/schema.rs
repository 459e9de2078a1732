//! `compose schema`: the JSON Schema of a composition.

use std::process::ExitCode;

use crate::failure::Outcome;
use crate::terminal::print;

pub fn run() -> Outcome {
    print([compose_engine::composition_schema().as_str()])?;
    Ok(ExitCode::SUCCESS)
}

//! The hidden command through which a build runs each Starlark script in a process of its own.

use std::io::Read;
use std::process::ExitCode;

use crate::failure::{Failure, Outcome};
use crate::flags::SCRIPT_COMMAND;
use crate::terminal::print;

pub fn run() -> Outcome {
    let mut request = Vec::new();
    std::io::stdin().read_to_end(&mut request).map_err(Failure::cannot("read the request"))?;
    let memory_in_use = || memory_stats::memory_stats().map_or(0, |usage| usage.physical_mem);
    let reply = compose_engine::serve_script(&request, memory_in_use);
    print([reply.ok_or_else(|| Failure::Other(format!("`{SCRIPT_COMMAND}` is for compose's own use")))?.as_str()])?;
    Ok(ExitCode::SUCCESS)
}

//! `compose completion`: a shell's completion script, made from the definition of the command line.

use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;

use crate::failure::Outcome;
use crate::terminal::print;

#[derive(clap::Args)]
#[command(after_help = "To try it in bash: source <(compose completion bash)")]
pub struct Arguments {
    /// The shell that will read the script
    shell: Shell,
}

pub fn run(arguments: &Arguments) -> Outcome {
    // The generator panics if a write fails, so it is not given stdout.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut super::Arguments::command(), "compose", &mut script);
    print([&*String::from_utf8_lossy(&script)])?;
    Ok(ExitCode::SUCCESS)
}

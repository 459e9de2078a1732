//! The `compose` command. It owns the arguments, the disk, the terminal and the exit code; the engine does the rest.

mod allocator;
mod atomic;
mod commands;
mod disk;
mod failure;
mod fetch;
mod flags;
mod process;
mod render;
mod revision;
mod roots;
mod terminal;

use std::process::ExitCode;

fn main() -> ExitCode {
    let status = commands::run();
    process::remove_folders();
    status
}

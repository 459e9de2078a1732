//! The `compose` command. It owns the arguments, the disk, the terminal and the exit code; the engine does the rest.

mod argo_cd;
mod atomic;
mod commands;
mod digest;
mod disk;
mod failure;
mod fetch;
mod findings;
mod flags;
mod helm_cache;
mod process;
mod render;
mod revision;
mod roots;
mod terminal;

use std::process::ExitCode;

/// A large build is about twice as fast with this as with glibc's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let status = commands::run();
    process::remove_folders();
    status
}

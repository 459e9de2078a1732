//! A program and all that it starts, as `taskkill` finds them. They share the console, so they can ask for a password.

use std::io;
use std::process::{Child, Command};

use compose_engine::Exit;

pub struct Tree {
    pub child: Child,
}

impl Tree {
    pub fn start(command: &mut Command) -> io::Result<Tree> {
        Ok(Tree { child: command.spawn()? })
    }

    /// How the program ended, if it has.
    pub fn status(&mut self) -> Option<Exit> {
        match self.child.try_wait() {
            Ok(status) => status.map(|status| Exit::Code(status.code().unwrap_or(1))),
            Err(error) => Some(Exit::Killed(format!("cannot be waited for: {error}"))),
        }
    }

    pub fn has_terminal(&self) -> bool {
        false
    }
}

/// Calls `end` on a thread of its own, with the status that Ctrl-C gives on Unix.
pub fn on_signal(end: fn(i32)) {
    _ = ctrlc::set_handler(move || end(130));
}

/// Windows has no polite way to stop a console program.
pub fn ask_to_stop(id: u32) {
    kill(id);
}

pub fn kill(id: u32) {
    _ = Command::new("taskkill").args(["/T", "/F", "/PID", &id.to_string()]).output();
}

pub fn is_gone(_: u32) -> bool {
    true
}

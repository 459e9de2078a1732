//! A program and all that it starts, as a process group.
//!
//! The system stops a group of its own when it turns to the terminal, as git and ssh do to ask for a password. It is
//! then lent the terminal, one group at a time, as a shell would do.

use std::fs::File;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use compose_engine::Exit;
use nix::sys::signal::{SigSet, Signal, killpg};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::{Pid, getpgrp, tcgetpgrp, tcsetpgrp};
use parking_lot::{Mutex, MutexGuard};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

pub struct Tree {
    pub child: Child,
    exit: Option<Exit>,
    terminal: Option<Loan>,
}

impl Tree {
    pub fn start(command: &mut Command) -> io::Result<Tree> {
        Ok(Tree { child: command.process_group(0).spawn()?, exit: None, terminal: None })
    }

    /// How the program ended, if it has.
    pub fn status(&mut self) -> Option<Exit> {
        if self.exit.is_some() {
            return self.exit.clone();
        }
        let leader = pid(self.child.id());
        self.exit = match waitpid(leader, Some(WaitPidFlag::WNOHANG | WaitPidFlag::WUNTRACED)) {
            Ok(WaitStatus::Exited(_, code)) => Some(Exit::Code(code)),
            Ok(WaitStatus::Signaled(_, signal, _)) => Some(Exit::Killed(format!("was ended by {signal}"))),
            Ok(WaitStatus::Stopped(_, Signal::SIGTTIN | Signal::SIGTTOU | Signal::SIGTSTP)) => {
                self.terminal = self.terminal.take().or_else(|| Loan::to(leader));
                let refusal = "asked for input, but compose is running in the background";
                self.terminal.is_none().then(|| Exit::Killed(refusal.to_owned())).or_else(|| {
                    _ = killpg(leader, Signal::SIGCONT);
                    None
                })
            }
            Ok(_) => None,
            Err(error) => Some(Exit::Killed(format!("cannot be waited for: {error}"))),
        };
        self.exit.clone()
    }

    /// Whether it has asked the user something. The time limit is then off, since a person is there to end it.
    pub fn has_terminal(&self) -> bool {
        self.terminal.is_some()
    }
}

struct Loan {
    terminal: File,
    _turn: MutexGuard<'static, ()>,
}

impl Loan {
    fn to(group: Pid) -> Option<Loan> {
        static TURN: Mutex<()> = Mutex::new(());
        let turn = TURN.lock();
        let terminal = File::open("/dev/tty").ok().filter(|terminal| tcgetpgrp(terminal) == Ok(getpgrp()))?;
        tcsetpgrp(&terminal, group).ok()?;
        Some(Loan { terminal, _turn: turn })
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        // Taking the terminal back from the background would otherwise stop compose itself.
        let stop = SigSet::from(Signal::SIGTTOU);
        _ = stop.thread_block();
        _ = tcsetpgrp(&self.terminal, getpgrp());
        _ = stop.thread_unblock();
    }
}

fn pid(id: u32) -> Pid {
    Pid::from_raw(id.cast_signed())
}

/// Calls `end` on a thread of its own, with the status that a shell reports for a command that the signal ended.
pub fn on_signal(end: fn(i32)) {
    if let Ok(mut signals) = Signals::new([SIGHUP, SIGINT, SIGTERM]) {
        std::thread::spawn(move || signals.forever().for_each(|signal| end(128 + signal)));
    }
}

pub fn ask_to_stop(id: u32) {
    _ = killpg(pid(id), Signal::SIGTERM);
}

pub fn kill(id: u32) {
    _ = killpg(pid(id), Signal::SIGKILL);
}

pub fn is_gone(id: u32) -> bool {
    killpg(pid(id), None).is_err()
}

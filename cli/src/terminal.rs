//! The two streams: results go to stdout, and everything else to stderr.

use std::io::{self, BufWriter, Write};

use anstream::{AutoStream, ColorChoice};

use crate::failure::{Failure, Outcome};

pub type Stdout = BufWriter<io::StdoutLock<'static>>;

/// Writes a result to stdout.
pub fn print<'a>(pieces: impl IntoIterator<Item = &'a str>) -> Outcome<()> {
    print_with(|out| pieces.into_iter().try_for_each(|piece| out.write_all(piece.as_bytes())))
}

/// As [`print()`], for a result that is written as it is formatted.
pub fn print_with(write: impl FnOnce(&mut Stdout) -> io::Result<()>) -> Outcome<()> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    let written = write(&mut out).and_then(|()| out.flush());
    written.map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
        _ => Failure::cannot("write the output")(error),
    })
}

/// As [`print()`], for a command whose exit code is its answer. That stands even if nobody reads to the end.
pub fn print_verdict(text: &str) -> Outcome<()> {
    match print([text]) {
        Err(Failure::ClosedPipe) => Ok(()),
        printed => printed,
    }
}

pub fn stdout_has_colour() -> bool {
    AutoStream::choice(&io::stdout()) != ColorChoice::Never
}

/// Writes to stderr. If that fails there is nowhere left to say so.
pub fn tell(text: &str) {
    if text.is_empty() {
        return;
    }
    // Stripping colour yields many small pieces, and stderr has no buffer.
    let mut styled = AutoStream::new(Vec::new(), AutoStream::choice(&io::stderr()));
    _ = styled.write_all(text.as_bytes());
    _ = anstream::stderr().write_all(&styled.into_inner());
}

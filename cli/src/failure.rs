//! The ways in which a command can fail, and what the user is told of each.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use crate::render::{self, Severity};

/// A command that has done its work still chooses its exit code: `check` and `diff` answer with it.
pub type Outcome<T = ExitCode> = Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    Build(compose_engine::Error),
    /// Something that no line of the input is to blame for.
    Other(String),
    /// The reader of stdout has gone, as `head` does.
    ClosedPipe,
}

impl Failure {
    /// For `map_err`: says what could not be done, and why.
    pub fn cannot<E: Display>(doing: impl Display) -> impl FnOnce(E) -> Failure {
        move |error| Failure::Other(format!("cannot {doing}: {error}"))
    }

    pub fn text(&self) -> String {
        match self {
            Failure::Build(error) => render::diagnostics(&error.diagnostics, Severity::Error),
            Failure::Other(message) => format!("error: {message}\n"),
            Failure::ClosedPipe => String::new(),
        }
    }

    pub fn report(&self, trouble: ExitCode) -> ExitCode {
        tell(&self.text());
        if matches!(self, Failure::ClosedPipe) { ExitCode::SUCCESS } else { trouble }
    }
}

impl From<compose_engine::Error> for Failure {
    fn from(error: compose_engine::Error) -> Failure {
        Failure::Build(error)
    }
}

/// Writes a result to stdout.
pub fn print<'a>(pieces: impl IntoIterator<Item = &'a str>) -> Outcome<()> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    let written = pieces.into_iter().try_for_each(|piece| out.write_all(piece.as_bytes())).and_then(|()| out.flush());
    written.map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
        _ => Failure::cannot("write the output")(error),
    })
}

/// Writes to stderr. If that fails there is nowhere left to say so.
pub fn tell(text: &str) {
    if text.is_empty() {
        return;
    }
    // Stripping colour yields many small pieces, and stderr has no buffer.
    let mut styled = anstream::AutoStream::new(Vec::new(), anstream::AutoStream::choice(&io::stderr()));
    _ = styled.write_all(text.as_bytes());
    _ = anstream::stderr().write_all(&styled.into_inner());
}

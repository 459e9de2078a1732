//! Replaces files so that a reader, a crash or a full disk never leaves one half written.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::failure::{Failure, Outcome};

/// New content that has been written in full beside its file, and has yet to take its place.
pub struct Staged {
    temporary: TempPath,
    path: PathBuf,
}

/// A link at `path` is written through, and a file that is there keeps its permissions.
pub fn stage(path: &Path, pieces: impl IntoIterator<Item: AsRef<[u8]>>) -> Outcome<Staged> {
    let write = || {
        let path = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let folder = path.parent().unwrap_or(Path::new(""));
        let file = tempfile::Builder::new().prefix(".compose").make_in(folder, |path| fs::File::create_new(path))?;
        if let Ok(old) = fs::metadata(&path) {
            file.as_file().set_permissions(old.permissions())?;
        }
        let mut out = BufWriter::with_capacity(64 << 10, file.as_file());
        pieces.into_iter().try_for_each(|piece| out.write_all(piece.as_ref()))?;
        out.into_inner()?;
        io::Result::Ok(Staged { temporary: file.into_temp_path(), path })
    };
    write().map_err(cannot_write(path))
}

impl Staged {
    pub fn commit(self) -> Outcome<()> {
        self.temporary.persist(&self.path).map_err(|failed| cannot_write(&self.path)(failed.error))
    }
}

pub fn write(path: &Path, pieces: impl IntoIterator<Item: AsRef<[u8]>>) -> Outcome<()> {
    stage(path, pieces)?.commit()
}

pub fn cannot_write(path: &Path) -> impl FnOnce(io::Error) -> Failure {
    move |error| Failure::cannot(format_args!("write `{}`", path.display()))(error)
}

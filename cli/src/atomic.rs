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

/// A file's new text, or `None` to delete it.
pub struct Change<'a> {
    pub path: &'a Path,
    pub text: Option<&'a str>,
}

/// Makes all the changes or none. Every new text, and a way back from each change, is on disk before any file changes.
pub fn change_all(changes: &[Change]) -> Outcome<()> {
    let mut ready = Vec::new();
    for Change { path, text } in changes {
        let staged = text.map(|text| stage(path, [text])).transpose()?;
        let path = staged.as_ref().map_or(*path, |staged| &staged.path).to_owned();
        ready.push((backup(&path).map_err(cannot_write(&path))?, staged, path));
    }
    // Deleting comes last, so that even a crash leaves every folder with a manifest.
    ready.sort_by_key(|(_, staged, _)| staged.is_none());
    let mut done: Vec<(Option<TempPath>, PathBuf)> = Vec::new();
    for (backup, staged, path) in ready {
        let delete = || fs::remove_file(&path).map_err(Failure::cannot(format_args!("delete `{}`", path.display())));
        if let Err(failure) = staged.map_or_else(delete, Staged::commit) {
            return Err(done.into_iter().rev().fold(failure, undo));
        }
        done.push((backup, path));
    }
    Ok(())
}

/// A second name for the file or link at `path`, or a copy where the file system has no hard links.
fn backup(path: &Path) -> io::Result<Option<TempPath>> {
    if !fs::symlink_metadata(path).is_ok_and(|found| !found.is_dir()) {
        return Ok(None);
    }
    let keep = |to: &Path| match fs::hard_link(path, to) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => fs::copy(path, to).map(drop),
        linked => linked,
    };
    let folder = path.parent().unwrap_or(Path::new(""));
    Ok(Some(tempfile::Builder::new().prefix(".compose").make_in(folder, keep)?.into_temp_path()))
}

/// Takes back one change. If even that fails, the old content is kept and the failure says where.
fn undo(failure: Failure, (backup, path): (Option<TempPath>, PathBuf)) -> Failure {
    let left = match backup.map(|backup| backup.persist(&path)) {
        None if fs::remove_file(&path).is_err() => "it did not exist before".to_owned(),
        Some(Err(mut failed)) => {
            failed.path.disable_cleanup(true);
            format!("its old content is in `{}`", failed.path.display())
        }
        _ => return failure,
    };
    let cause = failure.text();
    Failure::Other(format!("{}cannot restore `{}`: {left}", cause.trim_start_matches("error: "), path.display()))
}

pub fn cannot_write(path: &Path) -> impl FnOnce(io::Error) -> Failure {
    move |error| Failure::cannot(format_args!("write `{}`", path.display()))(error)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The text of each file in a folder, after changes of which the last is to `culprit`.
    fn after_failing_at(culprit: &str, text: Option<&str>) -> Vec<(String, String)> {
        let folder = tempfile::tempdir().unwrap();
        let paths = ["new", "replaced", "deleted", culprit].map(|name| folder.path().join(name));
        fs::write(&paths[1], "old 1").unwrap();
        fs::write(&paths[2], "old 2").unwrap();
        fs::create_dir(folder.path().join("folder")).unwrap();
        let changes = paths.iter().zip([Some("a"), Some("b"), None, text]).map(|(path, text)| Change { path, text });
        let failure = change_all(&changes.collect::<Vec<_>>()).unwrap_err();
        assert!(failure.text().contains(culprit), "{}", failure.text());
        let files = fs::read_dir(folder.path()).unwrap().map(Result::unwrap).filter(|entry| entry.path().is_file());
        let read =
            |file: fs::DirEntry| (file.file_name().into_string().unwrap(), fs::read_to_string(file.path()).unwrap());
        let mut files: Vec<_> = files.map(read).collect();
        files.sort();
        files
    }

    #[test]
    fn a_failure_to_stage_rename_or_delete_leaves_the_files_as_they_were() {
        let untouched = [("deleted", "old 2"), ("replaced", "old 1")].map(|(name, text)| (name.into(), text.into()));
        assert_eq!(after_failing_at("missing/file", Some("c")), untouched);
        assert_eq!(after_failing_at("folder", Some("c")), untouched);
        assert_eq!(after_failing_at("folder", None), untouched);
    }
}

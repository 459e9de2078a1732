//! A revision written out to a temporary folder, for Helm and other programs that read files by themselves.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use compose_engine::Program;

use super::git::{Object, Repository};
use crate::process::Scratch;

/// Empty until a program is given a path in the repository.
#[derive(Default)]
pub struct Checkout(OnceLock<Result<(Scratch, PathBuf), String>>);

impl Checkout {
    /// The program with each path that leads into the work tree changed to lead into the revision `root`. Its command
    /// moves only if it `is_tracked`, since a tool that is merely installed there has no history.
    pub fn redirect(
        &self,
        program: &Program,
        is_tracked: bool,
        repository: &Repository,
        root: &Object,
    ) -> io::Result<Program> {
        let moved = |word: &OsStr| self.moved(word, repository, root);
        let mut program = program.clone();
        for path in program.folder.iter_mut().chain(is_tracked.then_some(&mut program.command)) {
            *path = moved(path.as_os_str())?.into();
        }
        for word in program.arguments.iter_mut().chain(program.environment.iter_mut().map(|(_, value)| value)) {
            *word = moved(word)?;
        }
        Ok(program)
    }

    /// One word with its paths changed likewise.
    pub fn moved(&self, word: &OsStr, repository: &Repository, root: &Object) -> io::Result<OsString> {
        let pieces = around(word, &repository.top);
        if pieces.len() == 1 {
            return Ok(word.to_owned());
        }
        let written = self.0.get_or_init(|| write(repository, root).map_err(|error| error.to_string()));
        let (_, top) = written.as_ref().map_err(|error| io::Error::other(format!("no checkout: {error}")))?;
        Ok(pieces.join(top.as_os_str()))
    }
}

fn write(repository: &Repository, root: &Object) -> io::Result<(Scratch, PathBuf)> {
    let folder = Scratch::new(&std::env::temp_dir())?;
    let top = folder.path().join("tree");
    repository.check_out(root, &top, &top.with_file_name("index"))?;
    Ok((folder, top))
}

/// The text around each mention of `folder`, which may be part of an option, as in `source=/repo/data,target=/data`.
fn around(word: &OsStr, folder: &Path) -> Vec<OsString> {
    let (Some(text), Some(folder)) = (word.to_str(), folder.to_str()) else {
        let Ok(rest) = Path::new(word).strip_prefix(folder) else { return vec![word.to_owned()] };
        return vec![OsString::new(), Path::new(std::path::MAIN_SEPARATOR_STR).join(rest).into()];
    };
    let (mut pieces, mut start) = (Vec::new(), 0);
    for (at, _) in text.match_indices(folder) {
        let (before, after) = (&text[..at], &text[at + folder.len()..]);
        let is_whole = after.chars().next().is_none_or(|next| next == ',' || std::path::is_separator(next));
        if is_whole && (before.is_empty() || before.ends_with(['=', '"'])) {
            pieces.push(text[start..at].into());
            start = at + folder.len();
        }
    }
    pieces.push(text[start..].into());
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_paths_are_redirected() {
        let moved = |word: &str| around(word.as_ref(), Path::new("/repo")).join(OsStr::new("/then"));
        assert_eq!(moved("/repo"), "/then");
        assert_eq!(moved("source=/repo/a/repo,target=/data"), "source=/then/a/repo,target=/data");
        assert_eq!(moved("--values=\"/repo/a\""), "--values=\"/then/a\"");
        assert_eq!(moved("/repository"), "/repository");
        assert_eq!(moved("https://example.com/repo/charts"), "https://example.com/repo/charts");
    }
}

//! A temporary tree of files, and programs that run in it with a cleared environment.

#![allow(dead_code, reason = "two test binaries share this file, and each uses a part")]

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

/// The repository's top folder.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the crate is a folder of the repository")
}

/// Finds a program on `PATH`. If it is missing, says so; with `COMPOSE_REQUIRE_PROGRAMS=1`, fails.
pub fn program(name: &str) -> Option<PathBuf> {
    let found = which::which(name).ok();
    if found.is_none() {
        assert!(!is_set("COMPOSE_REQUIRE_PROGRAMS"), "`{name}` is not on PATH");
        // The harness captures `eprintln!`, and would hide this.
        _ = writeln!(std::io::stderr(), "skipped: what needs `{name}`, which is not on PATH");
    }
    found
}

pub fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| value == "1")
}

/// Every file below `folder`, by its relative path with `/` between the parts.
pub fn files_in(folder: &Path) -> BTreeMap<String, String> {
    let entries = walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap);
    let read = |entry: walkdir::DirEntry| {
        let parts: Vec<_> = entry.path().strip_prefix(folder).unwrap().iter().map(OsStr::to_string_lossy).collect();
        (parts.join("/"), String::from_utf8_lossy(&fs::read(entry.path()).unwrap()).into_owned())
    };
    entries.filter(|entry| entry.file_type().is_file()).map(read).collect()
}

/// Files in a temporary folder. Beside it are an empty home, and the only folder on `PATH`, also empty.
pub struct Tree {
    _guard: TempDir,
    top: PathBuf,
}

impl Tree {
    pub fn new(files: &[(&str, &str)]) -> Tree {
        let guard = TempDir::new().unwrap();
        let tree = Tree { top: dunce::canonicalize(guard.path()).unwrap(), _guard: guard };
        for folder in [tree.root(), tree.home(), tree.bin()] {
            fs::create_dir(folder).unwrap();
        }
        files.iter().for_each(|(path, content)| tree.write(path, content));
        tree
    }

    /// The folder that holds the files, in which programs start.
    pub fn root(&self) -> PathBuf {
        self.top.join("tree")
    }

    pub fn home(&self) -> PathBuf {
        self.top.join("home")
    }

    pub fn bin(&self) -> PathBuf {
        self.top.join("bin")
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root().join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("cannot read {path}: {error}"))
    }

    /// Any program, ready for its arguments. Set `PATH` on it to let it find others.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.root()).env_clear().env("PATH", self.bin());
        command.env("HOME", self.home()).env("USERPROFILE", self.home());
        // Windows needs the first to start a program, and coverage tools need the second.
        for kept in ["SYSTEMROOT", "LLVM_PROFILE_FILE"] {
            command.envs(std::env::var_os(kept).map(|value| (kept, value)));
        }
        command
    }

    pub fn compose(&self) -> Command {
        self.command(env!("CARGO_BIN_EXE_compose"))
    }

    /// Runs compose with a line of arguments, split as a shell would.
    pub fn run(&self, line: &str) -> Run {
        Run::of(self.compose().args(words(line)))
    }
}

pub fn words(line: &str) -> Vec<String> {
    shlex::split(line).unwrap_or_else(|| panic!("a quote is not closed in: {line}"))
}

/// What a program did.
#[derive(Debug)]
pub struct Run {
    /// -1 if a signal ended it.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Run {
        Run::from(command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}")))
    }

    /// The stdout of a run that must have succeeded.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.status, 0, "{}", self.stderr);
        self.stdout
    }

    /// The stderr of a run that must have failed and printed no result.
    #[track_caller]
    pub fn failure(self) -> String {
        assert!(self.status > 0 && self.stdout.is_empty(), "{self:#?}");
        self.stderr
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Run {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Run { status: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

//! Runs one tool on one tree, with no environment and so no way to find git, Helm or a plugin.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use compose_differential::Tree;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use wait_timeout::ChildExt;

const TIMEOUT: Duration = Duration::from_secs(60);

/// How a build ended.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Outcome {
    /// Absent after a signal or the timeout.
    pub(crate) status: Option<i32>,
    pub(crate) stdout: Output,
    pub(crate) stderr: String,
}

/// Printed bytes. Text is kept apart so that a cache entry stays readable.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Output {
    Text(String),
    Binary(Vec<u8>),
}

impl Output {
    pub(crate) fn bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Binary(bytes) => bytes,
        }
    }
}

impl Outcome {
    /// The output of a successful build.
    pub(crate) fn built(&self) -> Option<&[u8]> {
        (self.status == Some(0)).then(|| self.stdout.bytes())
    }
}

pub(crate) struct Tool(PathBuf);

impl Tool {
    pub(crate) fn find(program: &Path) -> Result<Self> {
        let path = which::which(program).with_context(|| format!("cannot find {}", program.display()))?;
        Ok(Self(std::path::absolute(path)?))
    }

    pub(crate) fn version(&self) -> Result<String> {
        let output = Command::new(&self.0).arg("version").output()?;
        ensure!(output.status.success(), "`{} version` failed", self.0.display());
        Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    pub(crate) fn build(&self, checkout: &Checkout) -> Result<Outcome> {
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| checkout.folder.path().join(name));
        let mut child = Command::new(&self.0)
            .args(checkout.tree.arguments())
            .current_dir(checkout.folder.path().join("tree"))
            .env_clear()
            // The Go settings save kustomize about a fifth of its CPU time.
            .envs([("PATH", ""), ("GOGC", "400"), ("GOMAXPROCS", "1")])
            .stdin(Stdio::null())
            .stdout(File::create(&stdout)?)
            .stderr(File::create(&stderr)?)
            .spawn()
            .with_context(|| format!("cannot run {}", self.0.display()))?;
        let status = child.wait_timeout(TIMEOUT)?;
        if status.is_none() {
            child.kill()?;
            child.wait()?;
        }
        Ok(Outcome {
            status: status.and_then(|status| status.code()),
            stdout: String::from_utf8(fs::read(stdout)?).map_or_else(|e| Output::Binary(e.into_bytes()), Output::Text),
            stderr: String::from_utf8_lossy(&fs::read(stderr)?).into_owned(),
        })
    }
}

/// A tree on disk, removed on drop.
pub(crate) struct Checkout<'a> {
    pub(crate) tree: &'a Tree,
    folder: TempDir,
}

impl<'a> Checkout<'a> {
    pub(crate) fn new(tree: &'a Tree) -> Result<Self> {
        let folder = TempDir::with_prefix("differential-")?;
        fs::create_dir(folder.path().join("tree"))?;
        tree.write_to(&folder.path().join("tree"))?;
        Ok(Self { tree, folder })
    }
}

//! A layer tree held in memory, with the arguments that build it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{fs, io};

/// The input of one `build` call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tree {
    /// File contents by relative, `/`-separated path.
    pub files: BTreeMap<String, Vec<u8>>,
    /// The folder to build.
    pub root: String,
    /// Flags of `build`, one argument each.
    pub flags: Vec<String>,
    /// The fields, options and kinds of input that the tree uses.
    pub features: BTreeSet<String>,
}

impl Tree {
    /// Writes every file below `folder`.
    pub fn write_to(&self, folder: &Path) -> io::Result<()> {
        for (path, bytes) in &self.files {
            let path = folder.join(path);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(path, bytes)?;
        }
        Ok(())
    }

    /// The arguments that build the tree from the folder that it was written to.
    pub fn arguments(&self) -> Vec<&str> {
        ["build"].into_iter().chain(self.flags.iter().map(String::as_str)).chain([self.root.as_str()]).collect()
    }
}

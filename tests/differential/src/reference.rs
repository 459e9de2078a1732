//! kustomize's answers, kept on disk by a hash of the tree, its arguments and kustomize's version.
//!
//! Entries are written atomically, so several runs may share a cache.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use compose_differential::Tree;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use crate::tool::{Checkout, Outcome, Tool};

pub(crate) struct Reference {
    pub(crate) tool: Tool,
    version: String,
    cache: Option<PathBuf>,
}

#[derive(Default, Serialize, Deserialize)]
struct Record {
    runs: usize,
    /// Distinct results. Go's map order can give one tree several.
    outcomes: Vec<Outcome>,
}

impl Reference {
    pub(crate) fn new(tool: Tool, cache: Option<PathBuf>) -> Result<Self> {
        cache.iter().try_for_each(fs::create_dir_all)?;
        Ok(Self { version: tool.version()?, tool, cache })
    }

    /// The distinct results of at least one build, and of up to `runs` while none of them is `wanted`.
    pub(crate) fn answers(
        &self,
        checkout: &Checkout,
        runs: usize,
        wanted: impl Fn(&Outcome) -> bool,
    ) -> Result<Vec<Outcome>> {
        let path = self.cache.as_ref().map(|cache| cache.join(self.key(checkout.tree)));
        let stored = path.as_ref().and_then(|path| serde_json::from_slice(&fs::read(path).ok()?).ok());
        let mut record: Record = stored.unwrap_or_default();
        let stored_runs = record.runs;
        while record.outcomes.is_empty() || (record.runs < runs && !record.outcomes.iter().any(&wanted)) {
            let outcome = self.tool.build(checkout)?;
            // A killed process says something about the machine and nothing about the tree.
            anyhow::ensure!(outcome.status.is_some(), "kustomize was killed or timed out");
            record.runs += 1;
            if !record.outcomes.iter().any(|known| known.built() == outcome.built()) {
                record.outcomes.push(outcome);
            }
        }
        if let Some((cache, path)) = self.cache.as_ref().zip(path).filter(|_| record.runs > stored_runs) {
            let mut file = NamedTempFile::new_in(cache)?;
            file.write_all(&serde_json::to_vec(&record)?)?;
            file.persist(path)?;
        }
        Ok(record.outcomes)
    }

    fn key(&self, tree: &Tree) -> String {
        let arguments = tree.arguments().join("\n");
        let files = tree.files.iter().flat_map(|(path, bytes)| [path.as_bytes(), bytes]);
        let mut hasher = Sha256::new();
        for part in [self.version.as_bytes(), arguments.as_bytes()].into_iter().chain(files) {
            hasher.update((part.len() as u64).to_le_bytes());
            hasher.update(part);
        }
        hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

//! The record that `--out-dir` keeps of what it wrote, and `--prune`, which removes nothing that is not in it.
//!
//! A file goes only if its root is known to be no longer among those that the command which wrote it would find, and it still holds
//! what was written. So several commands can share one folder, and a file of the user's is never touched.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use compose_engine::{Absence, Deployer, Engine, Error, OUTPUT_RECORD, Root};
use serde::{Deserialize, Serialize};

use crate::atomic::{self, Lock, Update};
use crate::digest::digest;
use crate::failure::{Failure, Outcome};
use crate::render::escaped;
use crate::roots;

#[derive(Default, Serialize, Deserialize)]
pub struct Record {
    /// The words that have stood for roots, each under the folder of the repository where it was given.
    patterns: BTreeMap<String, BTreeSet<String>>,
    /// By their paths in the output folder.
    files: BTreeMap<String, Written>,
}

#[derive(Serialize, Deserialize)]
struct Written {
    root: String,
    /// A key of `patterns`.
    from: String,
    sha256: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    deployers: Vec<Deployer>,
}

/// What one command has done.
pub struct Run<'a> {
    pub engine: &'a Engine,
    pub out: &'a Path,
    pub patterns: &'a [PathBuf],
    /// Each file that now holds a root's output, with its [`digest`].
    pub files: Vec<(&'a Path, &'a Root, String)>,
    pub has_failures: bool,
}

impl Record {
    /// With its bytes, if there is one.
    pub fn read(out: &Path) -> Outcome<(Record, Option<Vec<u8>>)> {
        let path = out.join(OUTPUT_RECORD);
        let reading = format!("read `{}`", path.display());
        match fs::read(&path) {
            Ok(bytes) => {
                let refuse = |error| Failure::Other(format!("cannot {reading}: {error}; delete it to start afresh"));
                Ok((serde_json::from_slice(&bytes).map_err(refuse)?, Some(bytes)))
            }
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                Ok((Record::default(), None))
            }
            Err(error) => Err(Failure::cannot(reading)(error)),
        }
    }

    /// Whether an earlier command gave this word here.
    pub fn has_pattern(&self, pattern: &Path) -> bool {
        self.patterns.get(&current_folder()).is_some_and(|all| all.contains(&*pattern.to_string_lossy()))
    }

    /// The files whose roots are not found, each with the reason to keep it unless its root is known to be gone.
    fn lacking(&self, run: &Run, from: &str) -> Vec<(String, Option<String>)> {
        let written: HashSet<&Path> = run.files.iter().map(|(_, root, _)| root.label()).collect();
        let mut suspects = Vec::from_iter(
            self.files.iter().filter(|(_, it)| it.from == from && !written.contains(Path::new(&it.root))),
        );
        if suspects.is_empty() {
            return Vec::new();
        }
        let patterns = Vec::from_iter(self.patterns[from].iter().map(PathBuf::from));
        let found = run.engine.find_roots(&patterns);
        if found.unmatched.iter().flat_map(|(_, error)| &error.diagnostics).any(|fault| fault.place.is_some()) {
            return Vec::new();
        }
        let (mut present, mut is_broken) = (HashSet::new(), run.has_failures);
        for root in &found.roots {
            let error = run.engine.describe(root).err();
            if !error.as_ref().is_some_and(roots::is_absent) {
                is_broken |= error.is_some();
                present.insert(root.label());
            }
        }
        suspects.retain(|(_, it)| !present.contains(Path::new(&it.root)));
        let former = Vec::from_iter(suspects.iter().map(|(_, it)| (Path::new(&it.root), &it.deployers[..])));
        let broken = |label: &Path, error: &Error| format!("`{}` is broken: {}", label.display(), error.diagnostics[0]);
        let doubt = |(label, deployers): (&Path, &[Deployer]), absence| match (absence, found.faults.first()) {
            (Absence::Unknown(reason), _) => Some(format!("it is not known offline: {reason}")),
            (Absence::Broken(error), _) => Some(broken(label, &error)),
            (_, Some((holder, error))) if !deployers.is_empty() => Some(broken(holder, error)),
            // What is broken may define it, or be meant to take its place.
            _ if is_broken && (roots::is_search(label) || run.engine.manifest(label).is_ok()) => {
                Some("another root is broken".to_owned())
            }
            _ => None,
        };
        let doubts = former.iter().zip(run.engine.absences(&found, &former)).map(|(root, why)| doubt(*root, why));
        suspects.iter().map(|(name, _)| (*name).clone()).zip(doubts).collect()
    }
}

impl Run<'_> {
    /// Brings the record up to date, and if asked removes files. Returns what to tell of those.
    pub fn record(&self, prunes: bool) -> Outcome<String> {
        if !self.out.is_dir() {
            return Ok(String::new());
        }
        let lock = Lock::exclusive([self.out]);
        let ((mut record, old), from) = (Record::read(self.out)?, current_folder());
        let patterns = self.patterns.iter().map(|pattern| pattern.to_string_lossy().into_owned());
        record.patterns.entry(from.clone()).or_default().extend(patterns);
        for (file, root, sha256) in &self.files {
            let name = Vec::from_iter(file.strip_prefix(self.out).into_iter().flatten().map(|it| it.to_string_lossy()))
                .join("/");
            let (deployers, root) = (root.deployers().to_vec(), root.label().to_string_lossy().into_owned());
            record.files.insert(name, Written { root, from: from.clone(), sha256: sha256.clone(), deployers });
        }
        let mut told = String::new();
        for (name, doubt) in if prunes { record.lacking(self, &from) } else { Vec::new() } {
            if let Some(doubt) = doubt {
                let path = self.out.join(name);
                let line = escaped(&format!("kept {}: its root may not be gone, since {doubt}", path.display())) + "\n";
                told += if path.exists() { &line } else { "" };
                continue;
            }
            let written = record.files.remove(&name).expect("only recorded files are gone");
            told += &self.remove(&name, &written)?;
        }
        let new = format!("{:#}\n", serde_json::json!(record)).into_bytes();
        if old.as_ref() != Some(&new) {
            let path = &self.out.join(OUTPUT_RECORD);
            atomic::update_all(&[Update { path, old: old.as_deref(), new: Some(&new), source: None }])?;
        }
        drop(lock);
        Ok(told)
    }

    /// The record may have been edited, so nothing outside the folder is removed, by `..` or by a link.
    fn remove(&self, name: &str, written: &Written) -> Outcome<String> {
        let (path, is_plain) =
            (self.out.join(name), Path::new(name).components().all(|it| matches!(it, Component::Normal(_))));
        let real = dunce::canonicalize(&path).ok().filter(|_| is_plain);
        let is_inside = real.is_some() && real == dunce::canonicalize(self.out).ok().map(|out| out.join(name));
        let Some(bytes) = is_inside.then(|| fs::read(&path).ok()).flatten() else { return Ok(String::new()) };
        let shown = escaped(&path.to_string_lossy());
        if digest([bytes.as_slice()]) != written.sha256 {
            return Ok(format!("kept {shown}: its root is gone, but it has been changed since compose wrote it\n"));
        }
        fs::remove_file(&path).map_err(Failure::cannot(format!("remove `{shown}`")))?;
        // A folder that still holds something refuses.
        _ = path.ancestors().skip(1).take_while(|folder| *folder != self.out).try_for_each(fs::remove_dir);
        Ok(format!("removed {shown}\n"))
    }
}

/// From the top of its repository, so that the record holds in any clone.
fn current_folder() -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let top = here.ancestors().find(|above| above.join(".git").exists()).unwrap_or(&here);
    let names = here.strip_prefix(top).into_iter().flatten().map(|name| name.to_string_lossy());
    Vec::from_iter([".".into()].into_iter().chain(names)).join("/")
}

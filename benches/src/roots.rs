//! Finds the roots to build: the kustomizations under a folder, or the rows of a list.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

const MANIFESTS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

pub(crate) struct Roots {
    /// The folder in which the tools run.
    pub(crate) base: PathBuf,
    pub(crate) roots: Vec<Root>,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Root {
    /// Relative to the base.
    pub(crate) dir: PathBuf,
    pub(crate) flags: Vec<String>,
}

impl Root {
    pub(crate) fn arguments(&self) -> impl Iterator<Item = &Path> {
        self.flags.iter().map(Path::new).chain([self.dir.as_path()])
    }
}

/// For one call that takes these roots: the flags of all, and then their folders.
pub(crate) fn arguments_of_all<'a>(roots: impl Iterator<Item = &'a Root> + Clone) -> Vec<&'a Path> {
    let flags: BTreeSet<_> = roots.clone().map(|root| &root.flags).collect();
    flags.into_iter().flatten().map(Path::new).chain(roots.map(|root| root.dir.as_path())).collect()
}

impl Roots {
    /// The roots of `source` whose path contains `filter`.
    pub(crate) fn find(source: &Path, filter: &str) -> Result<Self> {
        let context = || format!("cannot read {}", source.display());
        let source = source.canonicalize().with_context(context)?;
        let base = source.parent().unwrap_or(&source).to_owned();
        let mut roots = match source.is_dir() {
            true => under(&source, &base),
            false => listed(&fs::read_to_string(&source).with_context(context)?),
        }
        .with_context(context)?;
        roots.retain(|root| root.dir.to_string_lossy().contains(filter));
        ensure!(!roots.is_empty(), "{} has no matching root", source.display());
        Ok(Self { base, roots })
    }
}

fn under(folder: &Path, base: &Path) -> Result<Vec<Root>> {
    let mut roots = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_dir() && MANIFESTS.iter().any(|name| entry.path().join(name).is_file()) {
            roots.push(Root { dir: entry.path().strip_prefix(base)?.to_owned(), flags: Vec::new() });
        }
    }
    Ok(roots)
}

/// Reads tab-separated rows under a header that has `dir`, and perhaps `flags`.
fn listed(text: &str) -> Result<Vec<Root>> {
    let lines = text.trim_start_matches('\u{feff}').lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    let mut rows = lines.map(|(line, number)| (line.split('\t').collect::<Vec<_>>(), number));
    let (header, _) = rows.next().unwrap_or_default();
    let column = |name| header.iter().position(|title| *title == name);
    let (dir, flags) = (column("dir").context("the first line names no `dir` column")?, column("flags"));
    rows.map(|(row, number)| {
        let dir = row.get(dir).filter(|dir| !dir.is_empty()).with_context(|| format!("line {number} has no `dir`"))?;
        let flags = flags.and_then(|flags| row.get(flags)).unwrap_or(&"");
        Ok(Root { dir: dir.into(), flags: flags.split_whitespace().map(str::to_owned).collect() })
    })
    .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_read_by_its_column_names() {
        let roots = listed("\u{feff}dir\tid\tflags\r\napps/a\t1\t--x --y\r\n\r\napps/b\t2").unwrap();
        let expected = [
            Root { dir: "apps/a".into(), flags: vec!["--x".into(), "--y".into()] },
            Root { dir: "apps/b".into(), flags: Vec::new() },
        ];
        assert_eq!(roots, expected);
    }

    #[test]
    fn a_bad_list_names_its_fault() {
        assert_eq!(listed("id\n1\n").unwrap_err().to_string(), "the first line names no `dir` column");
        assert_eq!(listed("id\tdir\n1\ta\n2\n").unwrap_err().to_string(), "line 3 has no `dir`");
    }
}

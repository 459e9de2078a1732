//! Cuts a tree down while it still shows some behaviour.
//!
//! Cuts are made in the text, by indentation, so that what remains keeps its quoting and line ends.

use std::ops::Range;

use crate::Tree;

/// The smallest tree found for which `holds` is still true, asking it at most `budget` times.
pub fn shrink(tree: &Tree, budget: usize, holds: impl FnMut(&Tree) -> bool) -> Tree {
    let mut search = Search { best: tree.clone(), budget, holds };
    loop {
        let before = search.best.clone();
        search.drop_flags();
        search.move_root();
        for depth in 0..MAX_DEPTH {
            search.drop_unnamed_files();
            let mut paths: Vec<_> = search.best.files.keys().cloned().collect();
            // One cut in a manifest can free many files, so manifests go first.
            paths.sort_by_key(|path| !is_manifest(path));
            for path in paths {
                search.cut_entries(&path, depth);
                if is_manifest(&path) {
                    search.drop_unnamed_files();
                }
            }
        }
        if search.best == before {
            return search.best;
        }
    }
}

const MAX_DEPTH: usize = 12;

struct Search<F> {
    best: Tree,
    budget: usize,
    holds: F,
}

impl<F: FnMut(&Tree) -> bool> Search<F> {
    /// Keeps the edit if the behaviour survives it.
    fn attempt(&mut self, edit: impl FnOnce(&mut Tree)) -> bool {
        if self.budget == 0 {
            return false;
        }
        let mut candidate = self.best.clone();
        edit(&mut candidate);
        if candidate == self.best {
            return false;
        }
        self.budget -= 1;
        let holds = (self.holds)(&candidate);
        if holds {
            self.best = candidate;
        }
        holds
    }

    fn drop_flags(&mut self) {
        for flag in self.best.flags.clone() {
            self.attempt(|tree| tree.flags.retain(|other| *other != flag));
        }
    }

    /// Builds a lower layer in place of the root.
    fn move_root(&mut self) {
        let manifests = self.best.files.keys().filter(|path| is_manifest(path));
        let folders: Vec<_> = manifests.filter_map(|path| Some(path.rsplit_once('/')?.0.to_owned())).collect();
        for folder in folders {
            self.attempt(|tree| {
                if tree.root != folder && tree.files.keys().any(|path| is_manifest_of(path, &folder)) {
                    tree.root = folder;
                    keep_named_files(tree);
                }
            });
        }
    }

    fn drop_unnamed_files(&mut self) {
        self.attempt(keep_named_files);
    }

    /// Tries the file without each of its entries at `depth`, last first so that earlier offsets stay valid.
    fn cut_entries(&mut self, path: &str, depth: usize) {
        let Some(bytes) = self.best.files.get(path) else { return };
        for range in entries(bytes, depth).into_iter().rev() {
            self.attempt(|tree| {
                tree.files.entry(path.to_owned()).and_modify(|bytes| drop(bytes.drain(range)));
            });
        }
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn is_manifest(path: &str) -> bool {
    matches!(file_name(path), "kustomization.yaml" | "kustomization.yml" | "Kustomization")
}

fn is_manifest_of(path: &str, folder: &str) -> bool {
    is_manifest(path) && path.rsplit_once('/').is_some_and(|(parent, _)| parent == folder)
}

/// Keeps the root's manifest and each file that a kept file names. A manifest goes by its folder's name.
fn keep_named_files(tree: &mut Tree) {
    let mut rest = std::mem::take(&mut tree.files);
    tree.files.extend(rest.extract_if(.., |path, _| is_manifest_of(path, &tree.root)));
    loop {
        let text: String = tree.files.values().map(|bytes| String::from_utf8_lossy(bytes) + "\n").collect();
        let is_named = |path: &str| {
            let name = path.rsplit('/').nth(usize::from(is_manifest(path))).unwrap_or(path);
            text.match_indices(name).any(|(at, _)| !text[at + name.len()..].starts_with(char::is_alphanumeric))
        };
        let before = tree.files.len();
        tree.files.extend(rest.extract_if(.., |path, _| is_named(path)));
        if tree.files.len() == before {
            return;
        }
    }
}

/// The byte ranges of the documents (depth 0), or of the lines at `depth` with all that is nested under them.
fn entries(bytes: &[u8], depth: usize) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut open: Vec<(usize, usize)> = vec![(0, 0)];
    let mut offset = 0;
    for line in bytes.split_inclusive(|&byte| byte == b'\n').chain([b"---".as_slice()]) {
        // A list item ranks below a key in its own column, and a document above everything.
        let indent = line.iter().take_while(|&&byte| byte == b' ').count();
        let is_item = line[indent..].starts_with(b"- ");
        let rank = if line.starts_with(b"---") { 0 } else { 1 + 2 * indent + usize::from(is_item) };
        if !line.trim_ascii().is_empty() {
            while let Some((_, start)) = open.pop_if(|(open_rank, _)| *open_rank >= rank) {
                if open.len() == depth && start < offset {
                    found.push(start..offset);
                }
            }
            open.push((rank, offset));
        }
        offset += line.len();
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree(files: &[(&str, &str)]) -> Tree {
        let files = files.iter().map(|(path, text)| (path.to_string(), text.as_bytes().to_vec())).collect();
        Tree { files, root: "root".to_owned(), ..Tree::default() }
    }

    fn has_needle(tree: &Tree) -> bool {
        tree.files.values().any(|bytes| String::from_utf8_lossy(bytes).contains("needle"))
    }

    #[test]
    fn only_what_leads_to_the_behaviour_remains() {
        let mut large = tree(&[
            ("root/kustomization.yaml", "resources:\n- ../base\n- other.yaml\n"),
            ("root/other.yaml", "kind: Other\n"),
            ("base/kustomization.yaml", "namespace: a\nresources:\n- app.yaml\n"),
            ("base/app.yaml", "kind: A\n---\nkind: B\nspec:\n  list:\n  - a: 1\n    b: 2\n  - needle\n  other: 1\n"),
        ]);
        large.flags.push("--reorder=none".to_owned());
        let small = shrink(&large, 200, |tree| {
            let mut reached = tree.clone();
            keep_named_files(&mut reached);
            has_needle(&reached)
        });
        let files = [
            ("base/kustomization.yaml", "resources:\n- app.yaml\n"),
            ("base/app.yaml", "---\nspec:\n  list:\n  - needle\n"),
        ];
        assert_eq!(small, Tree { root: "base".to_owned(), ..tree(&files) });
    }

    #[test]
    fn the_budget_bounds_the_attempts() {
        let mut attempts = 0;
        let large = crate::generate(1);
        let small = shrink(&large, 5, |_| {
            attempts += 1;
            false
        });
        assert_eq!((attempts, small), (5, large));
    }
}

//! The one function that changes the database's inputs, and what it tells salsa of how often each changes.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use salsa::{Durability, Setter};

use super::db::{Database, Db, File, Reading, Status, size_bits};
use super::files;

/// After an edit, salsa checks every result that depends on a path which is likely to change, and at first none is. The edit
/// that makes a path so reruns all that depends on it, even what it leaves as it was. So that waits for a few edits, but not
/// for ever: till then, what those queries intern is never freed.
const EDITS_BEFORE_LIKELY: u64 = 4;
/// Beyond so many paths the checks take longer than that, unless the path is a manifest, on which the plans above it depend.
/// With debug assertions, the larger trees of the tests come this way.
const MANY_PATHS: usize = if cfg!(debug_assertions) { 256 } else { 4096 };

/// Looks again at each changed path, the folders above it and, if it appeared or vanished, all below it.
pub(crate) fn refresh(db: &mut Database, changed: &[PathBuf]) {
    let is_large = db.shared().files().len() > MANY_PATHS;
    for file in touched_by(db, changed) {
        let (status, size) = db.shared().probe(file.path(db));
        file.note_size(db, size);
        let revision = file.revision(db) + 1;
        let is_manifest = file.last_read(db).lock()[Reading::Manifest as usize].is_some();
        let is_due = revision > EDITS_BEFORE_LIKELY || (is_large && !is_manifest);
        let is_likely = is_due && !(status == Status::File && files::has_only_moved(db, file));
        if *file.status(db) != status {
            set(file.set_status(db), status, is_likely);
        }
        if file.size_bits(db) < size_bits(size) {
            file.set_size_bits(db).to(size_bits(size));
        }
        set(file.set_revision(db), revision, is_likely);
    }
}

/// The known paths whose status, bytes or names may have changed with these.
fn touched_by(db: &Database, changed: &[PathBuf]) -> FxHashSet<File> {
    let shared = db.shared();
    let changed: Vec<PathBuf> = changed.iter().map(|path| shared.current_dir.join(path)).collect();
    let mut touched: FxHashSet<File> = changed.iter().filter_map(|path| shared.known(path)).collect();
    let may_hold_others = touched.iter().filter(|file| *file.status(db) != Status::File);
    let folders: FxHashSet<&Path> = may_hold_others.map(|file| file.path(db)).collect();
    if !folders.is_empty() {
        let is_below = |file: &File| file.path(db).ancestors().any(|above| folders.contains(above));
        touched.extend(shared.files().values().map(|(file, _)| *file).filter(is_below));
    }
    let above: FxHashSet<File> =
        changed.iter().flat_map(|it| it.ancestors()).filter_map(|it| shared.known(it)).collect();
    let differs =
        |folder: &File| *folder.status(db) != shared.probe(folder.path(db)).0 || files::has_other_names(db, *folder);
    touched.extend(above.into_iter().filter(differs));
    touched
}

/// A field that is likely to change stays so.
fn set<S: Setter>(setter: S, value: S::FieldTy, is_likely_to_change: bool) {
    if is_likely_to_change { setter.with_durability(Durability::LOW) } else { setter }.to(value);
}

//! The salsa database, and the one function that changes its inputs.
//!
//! Every path that a build asks about becomes a [`File`] input, whether or not anything is there: creating a missing
//! patch then reruns the steps that looked for it.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use compose_yaml::{FileId, Span};
use indexmap::IndexMap;
use parking_lot::{Mutex, RwLock, RwLockReadGuard};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use salsa::{Durability, Setter};

use crate::basics::diagnostic::Result;
use crate::basics::threads::Threads;
use crate::basics::timings::Recorder;
use crate::outside::deployed::Deployed;
use crate::outside::looks::{self, Depth};
use crate::outside::options::Options;
use crate::outside::program::{Program, ProgramOutput, Runner, cannot_start};
use crate::outside::remote::Fetched;
use crate::outside::secrets::SecretValues;
use crate::outside::world::{FileType, World};

/// After an edit, salsa checks every result that depends on a path which is likely to change. Beyond so many paths that
/// takes longer than the steps, so later ones count as unlikely until they first do. That first edit reruns all that
/// depends on the path, even for a comment. With debug assertions, the larger trees of the tests come this way.
const MANY_PATHS: usize = if cfg!(debug_assertions) { 256 } else { 4096 };

/// An absolute path whose folders hold no links.
#[salsa::input(debug)]
pub(crate) struct File {
    #[returns(deref)]
    pub path: PathBuf,
    #[returns(copy)]
    pub id: FileId,
    pub status: Status,
    /// Raised whenever the file's bytes or the folder's names may have changed.
    #[returns(copy)]
    pub revision: u64,
    /// For each [`Reading`], the bytes that its spans count in.
    pub last_read: Mutex<[Option<Bytes>; 2]>,
    /// Only for what [`File::deployed_as`] gives.
    pub deployed: Option<Arc<Deployed>>,
}

pub(crate) type Bytes = Arc<compose_yaml::Content>;

/// A way to read a file as YAML. Each may keep an earlier text of the file, so a span's [`FileId`] names it in its top bits.
#[derive(Clone, Copy)]
pub(crate) enum Reading {
    Manifest,
    Resources,
}

impl Reading {
    /// How many bits of an id number the file.
    const FILE_BITS: u32 = 30;

    pub fn of(id: FileId) -> Option<Reading> {
        [Reading::Manifest, Reading::Resources].into_iter().find(|reading| id.0 & reading.bit() != 0)
    }

    fn bit(self) -> u32 {
        1 << (Reading::FILE_BITS + self as u32)
    }

    fn file_number(id: FileId) -> u32 {
        id.0 % (1 << Reading::FILE_BITS)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    File,
    Folder,
    Link(PathBuf),
    Special,
    Missing,
    Unreadable(String),
}

#[salsa::db]
pub(crate) trait Db: salsa::Database {
    fn shared(&self) -> &Shared;
}

/// A handle on the database. Each thread works through a clone of its own.
#[salsa::db]
#[derive(Clone)]
pub(crate) struct Database {
    storage: salsa::Storage<Self>,
    shared: Arc<Shared>,
}

/// What all handles have in common. Only `files`, `deployed`, `fetched`, `secrets` and `recorder` change, and none affects a query's result.
pub(crate) struct Shared {
    pub world: Arc<dyn World>,
    pub current_dir: PathBuf,
    pub options: Options,
    pub threads: Threads,
    pub recorder: Recorder,
    pub fetched: Fetched,
    pub secrets: SecretValues,
    /// Whether no file will be refreshed again.
    is_frozen: AtomicBool,
    files: RwLock<Files>,
    deployed: Mutex<FxHashMap<(File, Arc<Deployed>), File>>,
}

/// Each file with its size when last probed, at its id less one.
type Files = IndexMap<OsString, (File, u64), FxBuildHasher>;

#[salsa::db]
impl salsa::Database for Database {}

#[salsa::db]
impl Db for Database {
    fn shared(&self) -> &Shared {
        &self.shared
    }
}

impl Database {
    pub fn new(world: Arc<dyn World>, options: Options) -> Database {
        let shared = Shared {
            current_dir: world.current_dir(),
            threads: Threads::new(options.jobs),
            recorder: Recorder::new(options.timings),
            fetched: Fetched::default(),
            secrets: SecretValues::default(),
            is_frozen: AtomicBool::new(false),
            files: RwLock::default(),
            deployed: Mutex::default(),
            world,
            options,
        };
        Database { storage: salsa::Storage::default(), shared: Arc::new(shared) }
    }

    /// Promises that there will be no more refreshes. salsa then keeps no record of which queries read the files to come.
    pub fn freeze(&self) {
        self.shared.is_frozen.store(true, Ordering::Relaxed);
    }

    /// Looks again at each changed path, the folders above it and, if it appeared or vanished, all below it.
    pub fn refresh(&mut self, changed: &[PathBuf]) {
        let changed: Vec<PathBuf> = changed.iter().map(|path| self.shared.current_dir.join(path)).collect();
        let mut stale: FxHashSet<File> = FxHashSet::default();
        {
            let files = self.shared.files();
            let known = |path: &Path| files.get(path.as_os_str()).map(|(file, _)| *file);
            stale.extend(changed.iter().flat_map(|path| path.ancestors().filter_map(known)));
            let is_plain_file = |path: &Path| known(path).is_some_and(|file| *file.status(self) == Status::File);
            let folders: FxHashSet<&Path> = changed
                .iter()
                .map(PathBuf::as_path)
                .filter(|path| known(path).is_some() && !is_plain_file(path))
                .collect();
            if !folders.is_empty() {
                let all = files.values().map(|(file, _)| *file);
                stale.extend(all.filter(|file| file.path(self).ancestors().any(|above| folders.contains(above))));
            }
        }
        for file in stale {
            let (status, size) = self.shared.probe(file.path(self));
            let index = file.id(self).0 as usize - 1;
            self.shared.files.write()[index].1 = size;
            if *file.status(self) != status {
                file.set_status(self).with_durability(Durability::LOW).to(status);
            }
            let revision = file.revision(self) + 1;
            file.set_revision(self).with_durability(Durability::LOW).to(revision);
        }
    }
}

impl Shared {
    fn files(&self) -> RwLockReadGuard<'_, Files> {
        self.files.read()
    }

    fn known(&self, path: &Path) -> Option<File> {
        self.files().get(path.as_os_str()).map(|(file, _)| *file)
    }

    fn probe(&self, path: &Path) -> (Status, u64) {
        match self.world.probe(path) {
            Ok(FileType::File(size)) => (Status::File, size),
            Ok(FileType::Folder) => (Status::Folder, 0),
            Ok(FileType::Link(target)) => (Status::Link(target), 0),
            Ok(FileType::Special) => (Status::Special, 0),
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                (Status::Missing, 0)
            }
            Err(error) => (Status::Unreadable(error.to_string()), 0),
        }
    }

    pub fn file_with_id(&self, id: FileId) -> Option<File> {
        self.files().get_index((Reading::file_number(id) as usize).checked_sub(1)?).map(|(_, (file, _))| *file)
    }
}

impl Runner for Shared {
    fn output(&self, program: &Program, name: &str, span: Span) -> Result<ProgramOutput> {
        self.world.run(program).map_err(|error| cannot_start(&error, name, span))
    }
}

impl File {
    /// The input for `path`, probed on first use.
    pub fn at(db: &dyn Db, path: &Path) -> File {
        let file = File::unnoted(db, path);
        looks::note(db, file, Depth::Itself);
        file
    }

    /// As [`File::at`], for a path that does not count among a root's inputs just for being there.
    pub fn unnoted(db: &dyn Db, path: &Path) -> File {
        db.shared().known(path).unwrap_or_else(|| File::add(db, path, db.shared().probe(path)))
    }

    /// False only if nothing is at `path`, and no refresh will follow. Such a path needs no input, and each layer has five.
    pub fn may_exist(db: &dyn Db, path: &Path) -> bool {
        let shared = db.shared();
        if shared.is_frozen.load(Ordering::Relaxed) && shared.known(path).is_none() {
            match shared.probe(path) {
                (Status::Missing, _) => return false,
                found => _ = File::add(db, path, found),
            }
        }
        true
    }

    fn add(db: &dyn Db, path: &Path, (status, size): (Status, u64)) -> File {
        let shared = db.shared();
        let (key, path) = (path.as_os_str().to_owned(), path.to_owned());
        let mut files = shared.files.write();
        let id = FileId(files.len() as u32 + 1);
        let durability = match shared.is_frozen.load(Ordering::Relaxed) {
            true => Durability::NEVER_CHANGE,
            false if files.len() < MANY_PATHS => Durability::LOW,
            false => Durability::HIGH,
        };
        let file = File::builder(path, id, status, 0, Mutex::default(), None).durability(Durability::NEVER_CHANGE);
        let file = file.status_durability(durability).revision_durability(durability);
        files.entry(key).or_insert_with(|| (file.new(db), size)).0
    }

    /// This folder as a controller builds it. Only its path and its manifest are of use: it is never refreshed.
    pub fn deployed_as(self, db: &dyn Db, deployed: &Arc<Deployed>) -> File {
        let (path, id) = (self.path(db).to_owned(), self.id(db));
        let new = || File::new(db, path, id, Status::Folder, 0, Mutex::default(), Some(deployed.clone()));
        *db.shared().deployed.lock().entry((self, deployed.clone())).or_insert_with(new)
    }

    pub fn id_for(self, db: &dyn Db, reading: Reading) -> FileId {
        FileId(self.id(db).0 | reading.bit())
    }

    /// Whether `span` is in this file, however that was read.
    pub fn holds(self, db: &dyn Db, span: Span) -> bool {
        Reading::file_number(span.file) == self.id(db).0
    }

    /// The place for a fault that is about the file as a whole.
    pub fn start(self, db: &dyn Db) -> Span {
        Span { file: self.id(db), start: 0, end: 0 }
    }

    /// Untracked: a query that acts on the size must also read the revision.
    pub fn size(self, db: &dyn Db) -> u64 {
        let index = self.id(db).0 as usize - 1;
        db.shared().files()[index].1
    }
}

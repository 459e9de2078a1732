//! The salsa database and its inputs.
//!
//! Every path that a build asks about becomes a [`File`] input, whether or not anything is there: creating a missing
//! patch then reruns the steps that looked for it.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use compose_yaml::{FileId, Span};
use indexmap::IndexMap;
use parking_lot::{Mutex, RwLock, RwLockReadGuard};
use rustc_hash::{FxBuildHasher, FxHashMap};
use salsa::Durability;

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

/// An absolute path whose folders hold no links.
#[salsa::input(debug)]
pub(crate) struct File {
    /// The table of files has the same one.
    #[returns(deref)]
    spelling: Arc<OsStr>,
    #[returns(copy)]
    pub id: FileId,
    pub status: Status,
    /// Raised whenever the file's bytes or the folder's names may have changed.
    #[returns(copy)]
    pub revision: u64,
    /// The file has never had as many bytes as two to this power.
    #[returns(copy)]
    pub(super) size_bits: u8,
    /// For each [`Reading`], the bytes that its spans count in.
    pub last_read: Mutex<[Option<Bytes>; 2]>,
    /// Whether a step has parsed the file without the cache.
    pub is_parsed: AtomicBool,
    /// Whether anything has asked for the folder's names.
    pub is_listed: AtomicBool,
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

/// What all handles have in common. What changes here never affects a query's result.
pub(crate) struct Shared {
    pub world: Arc<dyn World>,
    pub current_dir: PathBuf,
    pub options: Options,
    pub threads: Threads,
    pub recorder: Recorder,
    pub fetched: Fetched,
    pub secrets: SecretValues,
    /// Whether any root is large enough to be rebuilt a layer at a time.
    pub has_large_root: AtomicBool,
    /// Whether no file will be refreshed again.
    is_frozen: AtomicBool,
    files: RwLock<Files>,
    deployed: Mutex<FxHashMap<(File, Arc<Deployed>), File>>,
}

/// Each file with its size when last probed, at its id less one.
type Files = IndexMap<Arc<OsStr>, (File, u64), FxBuildHasher>;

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
            has_large_root: AtomicBool::new(false),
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
        self.shared.threads.offer_caller();
    }
}

pub(super) fn size_bits(size: u64) -> u8 {
    (u64::BITS - size.leading_zeros()) as u8
}

impl Shared {
    pub(super) fn files(&self) -> RwLockReadGuard<'_, Files> {
        self.files.read()
    }

    pub(super) fn known(&self, path: &Path) -> Option<File> {
        self.files().get(path.as_os_str()).map(|(file, _)| *file)
    }

    pub(super) fn probe(&self, path: &Path) -> (Status, u64) {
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
        let path: Arc<OsStr> = path.as_os_str().into();
        let mut files = shared.files.write();
        let id = FileId(files.len() as u32 + 1);
        let durability = match shared.is_frozen.load(Ordering::Relaxed) {
            true => Durability::NEVER_CHANGE,
            false => Durability::HIGH,
        };
        let file = File::builder(
            path.clone(),
            id,
            status,
            0,
            size_bits(size),
            Mutex::default(),
            false.into(),
            false.into(),
            None,
        );
        let file = file.durability(Durability::NEVER_CHANGE).status_durability(durability);
        let file = file.revision_durability(durability).size_bits_durability(durability);
        files.entry(path).or_insert_with(|| (file.new(db), size)).0
    }

    /// This folder as a controller builds it. Only its path and its manifest are of use: it is never refreshed.
    pub fn deployed_as(self, db: &dyn Db, deployed: &Arc<Deployed>) -> File {
        let (path, id) = (self.spelling(db).into(), self.id(db));
        let new = || {
            File::new(
                db,
                path,
                id,
                Status::Folder,
                0,
                0,
                Mutex::default(),
                false.into(),
                false.into(),
                Some(deployed.clone()),
            )
        };
        *db.shared().deployed.lock().entry((self, deployed.clone())).or_insert_with(new)
    }

    pub fn path<D: ?Sized + salsa::Database>(self, db: &D) -> &Path {
        Path::new(self.spelling(db))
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

    pub(super) fn note_size(self, db: &dyn Db, size: u64) {
        let index = self.id(db).0 as usize - 1;
        db.shared().files.write()[index].1 = size;
    }

    /// At least its size. A query may act on this, and is rerun only when the file has about doubled.
    pub fn most_size(self, db: &dyn Db) -> u64 {
        1 << self.size_bits(db).min(40)
    }

    /// Untracked: a query that acts on the size must also read the revision.
    pub fn size(self, db: &dyn Db) -> u64 {
        let index = self.id(db).0 as usize - 1;
        db.shared().files()[index].1
    }
}

//! An engine that sees the planned files in place of the real ones, so that a migration is built before it is written.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use salsa::Setter;

use crate::building::engine::Engine;
use crate::building::output::Build;
use crate::building::report::Error;
use crate::building::root::Root;
use crate::outside::db::{Db, Status};
use crate::outside::files;
use crate::outside::program::{Program, ProgramOutput};
use crate::outside::remote::Remote;
use crate::outside::world::{FileType, World};
use crate::step::{StepOptions, Substitutes};

/// New text by absolute path; `None` for a file that is deleted.
pub(super) type Files = BTreeMap<PathBuf, Option<String>>;

/// One entry of [`Files`].
pub(super) type Write = (PathBuf, Option<String>);

pub(super) struct Trial {
    pub engine: Engine,
    /// Their labels.
    pub roots: Vec<PathBuf>,
    /// Those that are more than a folder.
    pub named: BTreeMap<PathBuf, Root>,
    files: Arc<RwLock<Files>>,
    originals: Files,
    substitutes: Substitutes,
}

impl Trial {
    pub fn new(db: &dyn Db, roots: &[PathBuf]) -> Trial {
        let files = Arc::default();
        let world = Overlay { below: db.shared().world.clone(), files: Arc::clone(&files), runs: Mutex::default() };
        let mut options = db.shared().options.clone();
        options.finds_secrets = true;
        let engine = Engine::new(world, options);
        let substitutes = Substitutes::new(&engine.handle(), BTreeMap::new());
        Trial { engine, roots: roots.to_vec(), named: BTreeMap::new(), files, originals: Files::new(), substitutes }
    }

    pub fn root(&self, label: &Path) -> Root {
        self.named.get(label).cloned().unwrap_or_else(|| Root::at(label))
    }

    pub fn all_roots(&self) -> Vec<Root> {
        self.roots.iter().map(|label| self.root(label)).collect()
    }

    pub fn build(&self, label: &Path) -> Result<Build, Error> {
        self.engine.build_root(&self.root(label))
    }

    pub fn files(&self) -> Files {
        self.files.read().clone()
    }

    /// Each planned or remembered file as this engine first read it, which is what the plan was made from.
    pub fn originals(&self) -> &Files {
        &self.originals
    }

    pub fn remember<'a>(&mut self, paths: impl IntoIterator<Item = &'a PathBuf>) {
        let db = &self.engine.handle();
        for path in paths {
            self.originals.entry(path.clone()).or_insert_with(|| {
                let file = files::locate(db, &db.shared().current_dir, path);
                (*file.status(db) == Status::File).then(|| files::text(db, file).ok()).flatten().map(Into::into)
            });
        }
    }

    /// Replaces all planned files.
    pub fn set(&mut self, files: Files) {
        self.remember(files.keys());
        let old = self.files();
        let changed = old.keys().chain(files.keys()).filter(|path| old.get(*path) != files.get(*path));
        let changed: Vec<PathBuf> = changed.cloned().collect();
        *self.files.write() = files;
        self.engine.refresh(&changed);
    }

    /// Plans some more files.
    pub fn add(&mut self, more: impl IntoIterator<Item = Write>) {
        self.set(self.files().into_iter().chain(more).collect());
    }

    /// Gives the steps of these folders other options than their formats would, and all others their own again.
    pub fn substitute(&mut self, options: impl IntoIterator<Item = (PathBuf, StepOptions)>) {
        self.substitutes.set_by_folder(self.engine.db_mut()).to(options.into_iter().collect());
    }

    pub fn builds(&self) -> Vec<Result<Build, Error>> {
        self.roots.iter().map(|root| self.build(root)).collect()
    }
}

struct Overlay {
    below: Arc<dyn World>,
    runs: Mutex<Vec<(Program, ProgramOutput)>>,
    files: Arc<RwLock<Files>>,
}

impl Overlay {
    fn planned<T>(&self, path: &Path, view: impl FnOnce(&str) -> T) -> Option<io::Result<T>> {
        let files = self.files.read();
        Some(files.get(path)?.as_deref().map(view).ok_or_else(|| io::ErrorKind::NotFound.into()))
    }
}

// A method with a default would otherwise be answered here without asking the real world.
#[deny(clippy::missing_trait_methods)]
impl World for Overlay {
    fn current_dir(&self) -> PathBuf {
        self.below.current_dir()
    }

    fn probe(&self, path: &Path) -> io::Result<FileType> {
        self.planned(path, |text| FileType::File(text.len() as u64)).unwrap_or_else(|| self.below.probe(path))
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.planned(path, |text| text.into()).unwrap_or_else(|| self.below.read(path))
    }

    fn list(&self, path: &Path) -> io::Result<Vec<OsString>> {
        let mut names = self.below.list(path)?;
        let files = self.files.read();
        let below = files.range(path.to_owned()..).take_while(|(file, _)| file.starts_with(path));
        for (file, text) in below.filter(|(file, _)| file.parent() == Some(path)) {
            names.retain(|name| Some(name.as_os_str()) != file.file_name());
            names.extend(text.as_ref().and(file.file_name()).map(Into::into));
        }
        Ok(names)
    }

    /// A chart that draws a random password must draw the same one before and after.
    fn run(&self, program: &Program) -> io::Result<ProgramOutput> {
        let runs = || self.runs.lock();
        let earlier = || runs().iter().find(|(known, _)| known == program).map(|(_, output)| output.clone());
        earlier().map(Ok).unwrap_or_else(|| {
            let output = self.below.run(program)?;
            runs().push((program.clone(), output.clone()));
            Ok(earlier().unwrap_or(output))
        })
    }

    fn fetch(&self, remote: &Remote) -> io::Result<PathBuf> {
        self.below.fetch(remote)
    }

    fn kept_render(&self, key: &str) -> Option<Vec<u8>> {
        self.below.kept_render(key)
    }

    fn keep_render(&self, key: &str, output: &[u8]) {
        self.below.keep_render(key, output);
    }
}

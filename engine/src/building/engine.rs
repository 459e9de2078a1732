//! The entry point: an engine holds one cache over one world.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use compose_yaml::Span;
use indexmap::IndexSet;
use parking_lot::Mutex;

use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Faults};
use crate::basics::timings::Timing;
use crate::building::evaluate::schedule::{self, Schedule};
use crate::building::evaluate::{built, finish_root, last_build};
use crate::building::finish::Finished;
use crate::building::output::{Build, print, print_once};
use crate::building::provenance::secrets::{secret_fields, secret_keys};
use crate::building::provenance::stale::first_stale_copies;
use crate::building::report::{Diagnostic, Error};
use crate::building::root::Root;
use crate::manifest::load::{Instance, glob, values};
use crate::outside::db::{Database, Db, File, Shared, Status};
use crate::outside::files;
use crate::outside::files::fetched::{self, Wanted};
use crate::outside::options::Options;
use crate::outside::refresh::refresh;
use crate::outside::remote;
use crate::outside::world::World;
use crate::step::Purpose;

/// Builds roots, and remembers every step's result for the next build. Several threads may build at once.
pub struct Engine {
    /// Each call works on a clone.
    db: Mutex<Database>,
}

/// A root that has been built, but not printed.
pub(crate) struct Evaluated<'db> {
    pub schedule: Schedule<'db>,
    pub finished: &'db Finished,
}

impl Engine {
    /// An engine with an empty cache.
    pub fn new(world: impl World, options: Options) -> Engine {
        Engine::on(Database::new(Arc::new(world), options))
    }

    pub(crate) fn on(db: Database) -> Engine {
        Engine { db: Mutex::new(db) }
    }

    /// Builds the layer in the folder `root`.
    pub fn build(&self, root: impl AsRef<Path>) -> Result<Build, Error> {
        self.build_root(&Root::at(root.as_ref()))
    }

    /// As [`Engine::build`], for any root.
    pub fn build_root(&self, root: &Root) -> Result<Build, Error> {
        self.with_db(|db| build(db, root))
    }

    /// As [`Engine::build_root`], for the only build that a process makes. It takes a fraction of the memory, since each
    /// step's result is freed once it has been used. What is left of the cache is never freed, and the calling thread may
    /// stay in the engine's rayon pool.
    pub fn build_once(self, root: &Root) -> Result<Build, Error> {
        self.handle().freeze();
        let built = self.with_db(|db| build_once(db, root));
        // Freeing the cache a value at a time takes longer than the system takes to reclaim it all.
        std::mem::forget(self);
        built
    }

    /// Builds several roots side by side, and hands each result to `done`, with the root's index, as soon as it is ready.
    pub fn build_each(&self, roots: &[PathBuf], done: impl Fn(usize, Result<Build, Error>) + Sync) {
        self.build_roots(&Root::all_at(roots), done);
    }

    /// As [`Engine::build_each`], for any roots.
    pub fn build_roots(&self, roots: &[Root], done: impl Fn(usize, Result<Build, Error>) + Sync) {
        let db = self.handle();
        let build = |db: &Database, index: usize| {
            done(index, build(db, &roots[index]).map_err(|faults| Error::new(db, &faults)));
        };
        db.shared().threads.each(&db, (0..roots.len()).rev().collect(), build);
    }

    /// The layers that a glob matches, sorted. Any other path, and one that exists as it is written, stands for itself.
    pub fn roots(&self, pattern: impl AsRef<Path>) -> Result<Vec<PathBuf>, Error> {
        self.with_db(|db| Ok(glob::layers(db, pattern.as_ref())?))
    }

    /// Refuses a name among [`Options::values`] that none of these roots declares.
    pub fn check_values(&self, roots: &[PathBuf]) -> Result<(), Error> {
        self.with_db(|db| {
            let values = &db.shared().options.values;
            let roots = roots.iter().filter(|_| !values.set.is_empty() || !values.files.is_empty());
            // A root that cannot be found has its own fault, and may be the one that declares the name.
            let folders: Result<Vec<File>, _> = roots.map(|root| root_folder(db, root)).collect();
            Ok(folders.map_or(Ok(()), |folders| values::check_declared(db, &folders))?)
        })
    }

    /// The absolute path, free of links, of the manifest that a build of `root` uses. Its form is checked, but nothing
    /// that it names is read.
    pub fn manifest(&self, root: impl AsRef<Path>) -> Result<PathBuf, Error> {
        self.with_db(|db| {
            Ok(crate::manifest::load::editable_manifest(db, root_folder(db, root.as_ref())?)?.path(db).to_owned())
        })
    }

    /// Tells the engine that these files or folders were changed, created or deleted. It notices nothing by itself.
    pub fn refresh(&mut self, changed: &[PathBuf]) {
        refresh(self.db.get_mut(), changed);
    }

    /// What each step has cost since the last call. Empty unless [`Options::timings`] is set.
    pub fn take_timings(&self) -> Vec<Timing> {
        let db = self.handle();
        let Shared { recorder, secrets, .. } = db.shared();
        let timings = recorder.take(|id| Some(files::display(&db, db.shared().file_with_id(id)?.path(&db))));
        timings
            .into_iter()
            .map(|it| Timing { step: secrets.mask(&it.step), file: secrets.mask(&it.file), ..it })
            .collect()
    }

    pub(crate) fn handle(&self) -> Database {
        self.db.lock().clone()
    }

    pub(crate) fn db_mut(&mut self) -> &mut Database {
        self.db.get_mut()
    }

    pub(crate) fn with_db<T>(&self, work: impl FnOnce(&Database) -> Result<T, Faults>) -> Result<T, Error> {
        let db = self.handle();
        work(&db).map_err(|faults| Error::new(&db, &faults))
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Engine").finish_non_exhaustive()
    }
}

/// The folder that the user named.
pub(crate) fn root_folder(db: &dyn Db, root: &Path) -> Result<File, Fault> {
    if let Some(address) = root.to_str().filter(|root| remote::is_address(root)) {
        let here = File::at(db, &db.shared().current_dir);
        if let Some(folder) = fetched::locate(db, here, address, Wanted::Layer, Span::NONE) {
            return folder;
        }
    }
    let folder = files::locate(db, &db.shared().current_dir, root);
    files::expect(db, folder, &Status::Folder, &root.to_string_lossy(), Span::NONE).map_err(|mut fault| {
        fault.hint = match folder.status(db) {
            Status::File => Some("name the folder that holds the manifest".to_owned()),
            _ => fault.hint.take().filter(|hint| hint.starts_with("did you mean")),
        };
        fault
    })?;
    Ok(folder)
}

pub(crate) fn evaluate<'db>(db: &'db Database, root: &Path) -> Result<Evaluated<'db>, Faults> {
    evaluate_layer(db, values::root(db, root_folder(db, root)?)?)
}

/// Evaluates the first of [`Root::layers`], which is the only one unless a controller deploys it.
pub(crate) fn evaluate_root<'db>(db: &'db Database, root: &Root) -> Result<Evaluated<'db>, Faults> {
    evaluate_layer(db, root.layers(db)?.swap_remove(0))
}

/// Evaluates one of [`Root::layers`].
pub(crate) fn evaluate_layer(db: &Database, layer: Instance) -> Result<Evaluated<'_>, Faults> {
    let mut schedule = Schedule::new(db, schedule::load_instance(db, layer)?)?;
    schedule.run(db)?;
    Ok(Evaluated { finished: built(db, schedule.root).as_ref()?, schedule })
}

fn build(db: &Database, root: &Root) -> Result<Build, Faults> {
    let builds = Faults::gather(root.layers(db)?.into_iter().map(|layer| output(db, evaluate_layer(db, layer)?)))?;
    Ok(builds.into_iter().reduce(Build::followed_by).expect("a root has a layer"))
}

/// Keeps everything after all if several layers may share it, or if something would go through the whole history: a
/// join, the search for secrets, or the message about two copies that differ.
fn build_once(db: &Database, root: &Root) -> Result<Build, Faults> {
    if let Ok([layer]) = <[Instance; 1]>::try_from(root.layers(db)?)
        && !db.shared().options.finds_secrets
        && let mut schedule = Schedule::new(db, schedule::load_instance(db, layer)?.for_purpose(db, Purpose::Print))?
        && !schedule.has_joins(db)
    {
        match schedule.run(db).and_then(|()| finish_root(db, schedule.root)) {
            Err(faults) if faults.0.iter().any(|fault| fault.needs_history) => {}
            finished => {
                let finished = finished?;
                let warnings = warnings(db, &schedule, &finished);
                return Ok(Build::new(print_once(&db.shared().threads, finished)?, warnings));
            }
        }
    }
    build(db, root)
}

fn output<'db>(db: &'db Database, Evaluated { schedule, finished }: Evaluated<'db>) -> Result<Build, Faults> {
    let warnings = warnings(db, &schedule, finished);
    let print = || print(&db.shared().threads, finished, &last_build(db, schedule.root).1);
    let documents = db.shared().recorder.run(finished.span, "(print)", print)?;
    let mut build = Build::new(documents, warnings);
    if db.shared().options.finds_secrets {
        build.secret_fields = secret_fields(finished, &db.shared().secrets);
        build.secret_keys = secret_keys(finished, &db.shared().secrets);
    }
    Ok(build)
}

/// What `check` would also report is cut short, so that a build stays quick and its log readable.
fn warnings<'db>(db: &'db Database, schedule: &Schedule<'db>, finished: &Finished) -> Vec<Diagnostic> {
    const MOST_FINDINGS: usize = 10;
    let stale = first_stale_copies(finished, MOST_FINDINGS + 1);
    let of_steps = || schedule.findings(db).chain(&finished.findings);
    let notices = of_steps().filter(|fault| matches!(fault.code, Code::LostDocuments | Code::FunctionWarning));
    let findings: IndexSet<&Fault> = of_steps().filter(|fault| fault.code == Code::LostImage).chain(&stale).collect();
    let shown: IndexSet<&Fault> = notices.chain(findings.iter().copied().take(MOST_FINDINGS)).collect();
    let mut warnings: Vec<Diagnostic> = shown.into_iter().map(|fault| Diagnostic::new(db, fault)).collect();
    if let Some(last) = warnings.last_mut().filter(|_| findings.len() > MOST_FINDINGS) {
        *last.hint.get_or_insert_default() += "\nthere are more warnings like these; `compose check` lists them all";
    }
    warnings
}

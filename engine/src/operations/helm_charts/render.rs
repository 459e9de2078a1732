//! One run of `helm template`, whose output serves every step that would give Helm the same.
//!
//! "The same" is judged by content, so copies of a chart in many roots, or in another checkout, share one render.

use std::ffi::OsStr;
use std::io;
use std::path::PathBuf;

use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use crate::basics::limits;
use crate::outside::db::{Db, File, Status};
use crate::outside::program::{Exit, Program, ProgramOutput};
use crate::outside::world::World;
use crate::text::hex::hex;

pub(super) struct Render<'db> {
    pub program: Program,
    /// `None` if it cannot be told what Helm is given.
    shared: Option<Shared<'db>>,
}

struct Shared<'db> {
    inputs: Inputs,
    key: String,
    output: &'db Mutex<Option<Vec<u8>>>,
}

/// All that Helm is given, but for where the files are.
struct Inputs {
    call: Sha256,
    files: Vec<PathBuf>,
}

impl<'db> Render<'db> {
    pub fn unshared(program: Program) -> Render<'db> {
        Render { program, shared: None }
    }

    /// `anywhere` is the program with the names of `files` in place of their paths. `version` is Helm's.
    pub fn new(
        db: &'db dyn Db,
        program: Program,
        (anywhere, version): (&Program, &str),
        files: &[(PathBuf, File)],
    ) -> Render<'db> {
        let mut call = Sha256::new();
        let variables = anywhere.environment.iter().flat_map(|(name, value)| [name, value]);
        let words = anywhere.arguments.iter().chain(variables).map(OsStr::new);
        for word in [version.as_ref(), anywhere.command.as_os_str()].into_iter().chain(words) {
            add(&mut call, word.as_encoded_bytes());
        }
        add(&mut call, &anywhere.stdin);
        files.iter().for_each(|(name, _)| add(&mut call, name.as_os_str().as_encoded_bytes()));
        let are_plain = files.iter().all(|(_, file)| *file.status(db) == Status::File);
        let is_small = limits::FILE_BYTES.allows(files.iter().map(|(_, file)| file.size(db)).sum());
        let inputs = Inputs { call, files: files.iter().map(|(_, file)| file.path(db).to_owned()).collect() };
        let key = (are_plain && is_small).then(|| inputs.key(&*db.shared().world)).flatten();
        Render { program, shared: key.map(|key| Shared { inputs, output: output(db, Key::new(db, key.clone())), key }) }
    }

    /// A failure is not shared, since Helm's message may name a path.
    pub fn run(&self, world: &dyn World) -> io::Result<ProgramOutput> {
        let Some(Shared { inputs, key, output }) = &self.shared else { return world.run(&self.program) };
        let mut known = output.lock();
        *known = known.take().or_else(|| world.kept_render(key));
        if let Some(stdout) = &*known {
            return Ok(ProgramOutput::new(Exit::Code(0), stdout.clone(), Vec::new()));
        }
        let fresh = world.run(&self.program)?;
        // A file may have been saved while Helm ran.
        if fresh.status == Exit::Code(0) && inputs.key(world).as_ref() == Some(key) {
            world.keep_render(key, known.insert(fresh.stdout.clone()));
        }
        Ok(fresh)
    }
}

impl Inputs {
    /// Reads the files as they are now. The step depends on their revisions already.
    fn key(&self, world: &dyn World) -> Option<String> {
        let mut digest = self.call.clone();
        for path in &self.files {
            add(&mut digest, &world.read(path).ok()?);
        }
        Some(hex(&digest.finalize()))
    }
}

/// The length keeps one part from running into the next.
fn add(digest: &mut Sha256, part: &[u8]) {
    digest.update((part.len() as u64).to_le_bytes());
    digest.update(part);
}

#[salsa::interned]
struct Key<'db> {
    digest: String,
}

/// The place for the output of the renders that have this key. Never rerun.
#[salsa::tracked(no_eq)]
fn output<'db>(_db: &'db dyn Db, _key: Key<'db>) -> Mutex<Option<Vec<u8>>> {
    Mutex::default()
}

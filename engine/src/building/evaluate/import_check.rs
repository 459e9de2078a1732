//! Checks the imports of a root before anything recurses over them: each loads, none forms a cycle, and their depth and
//! total are within the limits.

use compose_yaml::Span;
use rustc_hash::FxHashMap;

use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Faults};
use crate::basics::limits;
use crate::building::prepare;
use crate::manifest::load::{Instance, Work, instantiated};
use crate::outside::db::{Db, File};
use crate::outside::files;
use crate::step::Kind;
use crate::step::listed::{Entry, Resources};

#[derive(Clone, Copy, Default)]
struct Size {
    steps: u64,
    bytes: u64,
    depth: u64,
}

type SizeOf = fn(File, &dyn Db) -> u64;

struct ImportCheck<'db> {
    db: &'db dyn Db,
    size_of: SizeOf,
    sizes: FxHashMap<Instance, Size>,
    /// On the expressions and copies of the layers that have been walked.
    work: u64,
    /// The layers being walked, each with the entry that led to it.
    chain: Vec<(File, Span)>,
    faults: Faults,
    /// Of the manifests and the resource files that they list, with each layer counted once.
    input_bytes: u64,
}

pub(super) fn check(db: &dyn Db, root: &Instance) -> Result<(), Faults> {
    let import_check = ImportCheck::of(db, root, File::size);
    if import_check.faults.0.is_empty() { Ok(()) } else { Err(import_check.faults) }
}

/// Whether [`check`] would pass even if each file were as large as it can get unnoticed. A query may ask this.
pub(super) fn passes_with_room(db: &dyn Db, root: &Instance) -> bool {
    ImportCheck::of(db, root, File::most_size).faults.0.is_empty()
}

pub(super) fn input_bytes(db: &dyn Db, root: &Instance) -> u64 {
    ImportCheck::of(db, root, File::size).input_bytes
}

impl ImportCheck<'_> {
    fn of<'db>(db: &'db dyn Db, root: &Instance, size_of: SizeOf) -> ImportCheck<'db> {
        let (sizes, chain, faults) = Default::default();
        let mut import_check = ImportCheck { db, size_of, sizes, chain, faults, work: 0, input_bytes: 0 };
        import_check.walk(root, Span::NONE);
        import_check
    }

    fn report(&mut self, fault: Fault) {
        let trail = self.chain.iter().rev().map(|(_, span)| *span).filter(|span| *span != Span::NONE);
        let faults = trail.fold(Faults::from(fault), Faults::through);
        self.faults.absorb(faults);
    }

    fn walk(&mut self, instance: &Instance, reached_by: Span) -> Size {
        if let Some(size) = self.sizes.get(instance) {
            return *size;
        }
        // Layers are loaded as they are met, so going on would do the very work that the limit is there to prevent.
        if !limits::EXPRESSION_WORK.allows(self.work) {
            return Size::default();
        }
        let (folder, made) = (instance.folder, instantiated(self.db, instance));
        self.work += made.work;
        if let (Ok(_), Err(fault)) = (&made.layer, limits::EXPRESSION_WORK.check(self.work, reached_by)) {
            self.report(fault.hint("look for `each` in a layer that is itself imported many times"));
        }
        let mut size = Size::default();
        match &made.layer {
            Err(faults) => {
                let mut faults = faults.clone();
                faults.absorb(prepare::faults_of(self.db, folder, &made.sound_steps));
                faults.0.sort_by_key(|fault| fault.span.start);
                for fault in &faults.0 {
                    // A fault with no place of its own, such as a missing manifest, is shown where the folder is listed.
                    self.chain.extend((fault.span != Span::NONE).then_some((folder, reached_by)));
                    self.report(fault.clone().or_at(reached_by));
                    self.chain.retain(|(walked, _)| *walked != folder);
                }
            }
            Ok(layer) => {
                self.chain.push((folder, reached_by));
                size.steps = layer.steps.len() as u64;
                let read = layer
                    .steps
                    .iter()
                    .flat_map(|step| if let Work::Read(files) = &step.work { &files[..] } else { &[] });
                let bytes = |resources: &Resources| match resources.file() {
                    Some(entry) => (self.size_of)(entry.file, self.db),
                    None => resources.size(self.db),
                };
                size.bytes = read.map(bytes).sum();
                self.input_bytes += size.bytes + layer.home.manifest.size(self.db);
                for entry in layer.steps.iter().flat_map(|step| step.layers()) {
                    let inner =
                        self.enter(entry, layer.home.kind).map_err(|fault| self.report(fault)).unwrap_or_default();
                    size = Size {
                        steps: size.steps + inner.steps,
                        bytes: size.bytes + inner.bytes,
                        depth: size.depth.max(inner.depth + 1),
                    };
                    let span = entry.written.span;
                    let counts = [
                        (limits::STEPS, size.steps),
                        (limits::IMPORT_DEPTH, size.depth),
                        (limits::IMPORTED_BYTES, size.bytes),
                    ];
                    if let Err(fault) = counts.into_iter().try_for_each(|(limit, count)| limit.check(count, span)) {
                        self.report(fault);
                        size = Size::default();
                        break;
                    }
                }
                self.chain.pop();
            }
        }
        self.sizes.insert(instance.clone(), size);
        size
    }

    fn enter(&mut self, entry: &Entry, importer: Kind) -> Result<Size, Fault> {
        let (db, span) = (self.db, entry.written.span);
        limits::IMPORT_DEPTH.check(self.chain.len() as u64, span)?;
        let name = |folder: File| files::display(db, folder.path(db));
        if let Some(start) = self.chain.iter().position(|(folder, _)| *folder == entry.file) {
            let names: Vec<String> =
                self.chain[start..].iter().map(|(folder, _)| *folder).chain([entry.file]).map(name).collect();
            return Err(Fault::new(
                Code::ImportCycle,
                span,
                format!("these layers import one another: {}", names.join(" -> ")),
            ));
        }
        let size = self.walk(&entry.into(), span);
        // kustomize also refuses a layer whose folder holds that of any layer on the way to it.
        let outer = entry.file;
        let is_inside = |(folder, _): &&(File, Span)| {
            let path = folder.path(db);
            path.as_os_str().len() > outer.path(db).as_os_str().len() && path.starts_with(outer.path(db))
        };
        let is_refused =
            |_: &&(File, Span)| importer != Kind::Composition && !crate::outside::remote::is_address(&entry.written);
        match self.chain.iter().find(is_inside).filter(is_refused) {
            Some((inner, _)) => {
                let message =
                    format!("`{}` cannot be imported from `{}`, which is inside it", name(outer), name(*inner));
                Err(Fault::new(Code::ImportCycle, span, message)
                    .hint("move the shared files to a folder beside this one"))
            }
            None => Ok(size),
        }
    }
}

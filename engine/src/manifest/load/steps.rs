//! Turns declared steps into named ones, and finds out what each path in them leads to.

use std::path::Path;
use std::sync::Arc;

use compose_yaml::{Dialect, Span};
use ecow::{EcoString, eco_format};
use rustc_hash::FxHashMap;

use super::{Step, Work, glob};
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Faults, Result};
use crate::decode::TextOrValue;
use crate::decode::shapes::Text;
use crate::expression::Given;
use crate::manifest::{Controls, Declared, composition, kustomization};
use crate::operations::Operation;
use crate::outside::db::{Db, File, Status};
use crate::outside::files;
use crate::outside::files::fetched::{self, Wanted};
use crate::outside::remote;
use crate::step::listed::{Entry, Listed, Plugins, Resources};
use crate::step::{Format, Home};

/// Leaves out the steps whose faults it adds to `faults`.
pub(super) fn load(db: &dyn Db, home: &Arc<Home>, declared: &[Arc<Declared>], faults: &mut Faults) -> Vec<Step> {
    let wanted = declared.iter().filter(|declared| !declared.is_skipped());
    fetched::prefetch(db, home.folder, wanted.flat_map(|declared| paths(&declared.operation)));
    let works: Vec<_> = declared.iter().filter_map(|it| Some((it, faults.note(split(db, home, it))?))).collect();
    let mut names = Names::default();
    for name in declared.iter().filter(|it| !is_later_namesake(it)).filter_map(|it| it.controls.name.as_ref()) {
        faults.note(names.reserve(name));
    }
    let mut steps = Vec::with_capacity(works.len());
    let mut unnamed = Vec::new();
    for (declared, works) in works {
        let given = declared.controls.name.as_ref().map(Text::shared);
        let is_list = matches!(declared.operation.listed(), Listed::Resources(_) | Listed::Includes(_));
        let shares_name = declared.filled.as_ref().is_some_and(|filled| filled.shares_name && filled.copy.is_some());
        let takes_group_name = !shares_name && (!is_list || (given.is_some() && works.len() == 1));
        let skipped_folder = match declared.operation.listed() {
            Listed::Import(path) | Listed::Include(path) if declared.is_skipped() => written_name(path),
            _ => None,
        };
        let group = given.unwrap_or_else(|| match works.first() {
            Some(Work::Import(entry) | Work::Include(entry)) if !is_list => names.fresh(&folder_name(db, entry)),
            _ => names.fresh(skipped_folder.as_deref().unwrap_or(declared.operation.key())),
        });
        let mut has_files = is_later_namesake(declared);
        for work in works {
            let (name, span) = match &work {
                _ if takes_group_name => (group.clone(), declared.span),
                Work::Import(entry) | Work::Include(entry) => {
                    (names.fresh(&folder_name(db, entry)), entry.written.span)
                }
                _ if skipped_folder.is_some() => {
                    (names.fresh(skipped_folder.as_deref().unwrap_or_default()), declared.span)
                }
                Work::Transform(_) if shares_name => {
                    unnamed.push(steps.len());
                    (EcoString::new(), declared.span)
                }
                Work::Read(entries) if std::mem::replace(&mut has_files, true) => {
                    unnamed.push(steps.len());
                    (EcoString::new(), entries.first().map_or(declared.span, |entry| entry.as_written().span()))
                }
                _ => (group.clone(), declared.span),
            };
            steps.push(Step { name, group: group.clone(), home: home.clone(), declared: declared.clone(), work, span });
        }
    }
    // Further runs of files, and copies of a transform, are named last, so that they never take the name that a declared step would get.
    for index in unnamed {
        let step = &mut steps[index];
        let copy = step.declared.filled.as_ref().and_then(|filled| filled.copy).filter(|_| !step.is_source());
        // A copy of a transform needs a name apart from the one for all, so that the next can wait for it alone.
        step.name = names.fresh(&copy.map_or(step.group.clone(), |copy| eco_format!("{}-{}", step.group, copy + 1)));
    }
    steps
}

/// Whether it is a copy, but not the first, of a step whose name stands for all of them.
fn is_later_namesake(declared: &Declared) -> bool {
    declared.filled.as_ref().is_some_and(|filled| filled.shares_name && filled.copy > Some(0))
}

/// The step after an override's merge patch, which cannot change the layers that the build reaches.
pub(crate) fn reload_step(db: &dyn Db, step: &Step, patch: &compose_yaml::Value) -> Result<Step, Faults> {
    let format = step.home.format.max(Format::V1);
    let mut declared = composition::read_step(&crate::kubernetes::patch::overlay(&step.as_written(), patch), format)?;
    let own_key = patch.as_map().unwrap_or_default().iter().find(|entry| entry.name() == step.operation());
    declared.span = own_key.map_or(step.declared.span, |entry| entry.key.span());
    declared.filled.clone_from(&step.declared.filled);
    let values = |controls: &Controls| {
        let below =
            controls.overrides.iter().filter_map(|(key, change)| Some((Some(key.shared()), change.with.clone()?)));
        Vec::from_iter(controls.with.clone().map(|with| (None, with)).into_iter().chain(below))
    };
    if values(&declared.controls) != values(&step.declared.controls) {
        let fault =
            Fault::new(Code::InvalidManifest, patch.span(), "a patch cannot change the values that a step gives");
        return Err(fault.hint("put `with` beside `patch`, in the override itself").into());
    }
    let mut works = split(db, &step.home, &declared)?;
    if let (Some(Work::Import(new) | Work::Include(new)), Some(old)) = (works.last_mut(), step.inner()) {
        new.given = old.given.clone();
    }
    let alone = works.len() == 1;
    let patched = works.pop().map(|work| Step { declared: Arc::new(declared), work, ..step.clone() });
    let layers = |step: &Step| step.layers().map(|entry| entry.file).collect::<Vec<_>>();
    let keeps_shape = |new: &Step| alone && new.operation() == step.operation() && layers(new) == layers(step);
    patched.filter(keeps_shape).ok_or_else(|| {
        let message = format!("a patch cannot change the operation of `{}`, or the layers that it reaches", step.name);
        let fault = Fault::new(Code::InvalidManifest, patch.span(), message).related(step.span, "the step");
        fault.hint("skip the step, and add one of your own").into()
    })
}

impl Step {
    /// The step as a composition would have it alone, without the other entries of its list.
    fn as_written(&self) -> compose_yaml::Value {
        use compose_yaml::Value;
        let value = match &self.work {
            Work::Transform(_) => return Value::clone(&self.declared.written),
            Work::Read(entries) => {
                Value::list(entries.iter().map(Resources::as_written).collect::<Vec<_>>(), self.span)
            }
            Work::Import(entry) | Work::Include(entry) => entry.as_written(),
        };
        let mut written = Value::clone(&self.declared.written);
        written.remove(self.declared.operation.key());
        written.set(self.operation(), value);
        written
    }
}

#[derive(Default)]
struct Names {
    /// Each name in use, with where it was given and the last number tried after it.
    taken: FxHashMap<EcoString, (Span, u32)>,
}

impl Names {
    fn reserve(&mut self, name: &Text) -> Result<()> {
        match self.taken.insert(name.shared(), (name.span, 1)) {
            None => Ok(()),
            Some((first, _)) => {
                Err(Fault::new(Code::InvalidManifest, name.span, format!("two steps are named `{name}`"))
                    .related(first, "the first"))
            }
        }
    }

    fn fresh(&mut self, default: &str) -> EcoString {
        let mut name = EcoString::from(default);
        while self.taken.contains_key(&name) {
            let (_, number) =
                self.taken.get_mut(default).expect("a numbered name is only tried if the plain one is taken");
            *number += 1;
            name = eco_format!("{default}-{number}");
        }
        self.taken.insert(name.clone(), (Span::NONE, 1));
        name
    }
}

fn folder_name(db: &dyn Db, entry: &Entry) -> String {
    let real = || entry.file.path(db).file_name().map(|name| name.to_string_lossy().into_owned());
    written_name(&entry.written).or_else(real).unwrap_or_else(|| "root".into())
}

fn written_name(path: &str) -> Option<String> {
    Path::new(path.split('?').next()?).file_name().map(|name| name.to_string_lossy().into_owned())
}

fn split(db: &dyn Db, home: &Home, declared: &Declared) -> Result<Vec<Work>, Faults> {
    Ok(match declared.operation.listed() {
        Listed::Import(_) | Listed::Resources(_) if declared.is_skipped() => vec![Work::Read(Vec::new())],
        _ if declared.is_skipped() => vec![Work::Transform(Vec::new())],
        Listed::Import(path) => vec![Work::Import(layer(db, home, path)?)],
        Listed::Include(path) => vec![Work::Include(layer(db, home, path)?)],
        Listed::Includes(paths) => Faults::gather(paths.iter().map(|path| layers(db, home, path)))?
            .into_iter()
            .flatten()
            .map(Work::Include)
            .collect(),
        Listed::Resources(paths) => {
            let mut works = Vec::new();
            for work in Faults::gather(paths.iter().map(|path| sources(db, home, path)))?.into_iter().flatten() {
                match (work, works.last_mut()) {
                    (Work::Read(more), Some(Work::Read(run))) => run.extend(more),
                    (work, _) => works.push(work),
                }
            }
            if works.is_empty() { vec![Work::Read(Vec::new())] } else { works }
        }
        Listed::Plugins(entries) => {
            let mut plugins = Faults::gather(entries.iter().map(|entry| plugins(db, home, entry)))?;
            // kustomize runs the inline ones first.
            plugins.sort_by_key(|plugins| !matches!(plugins, Plugins::Inline(_)));
            vec![Work::Transform(plugins)]
        }
        Listed::Nothing => vec![Work::Transform(Vec::new())],
    })
}

/// The paths that [`split`] will look up.
fn paths(operation: &Operation) -> impl Iterator<Item = (&str, Wanted)> {
    let entries = if let Listed::Resources(entries) = operation.listed() { entries } else { &[] };
    let (paths, wanted): (&[Text], _) = match operation.listed() {
        Listed::Import(path) | Listed::Include(path) => (std::slice::from_ref(path), Wanted::Layer),
        Listed::Includes(paths) => (paths, Wanted::Layer),
        Listed::Plugins(paths) => (paths, Wanted::LayerOrResources),
        Listed::Resources(_) | Listed::Nothing => (&[], Wanted::LayerOrResources),
    };
    paths.iter().chain(entries.iter().filter_map(TextOrValue::as_text)).map(move |path| (path.as_str(), wanted))
}

fn locate(db: &dyn Db, home: &Home, path: &Text, wanted: Wanted) -> Result<Entry> {
    if path.is_empty() {
        return Err(Fault::new(Code::InvalidManifest, path.span, "this path is empty"));
    }
    let file = fetched::locate(db, home.folder, path, wanted, path.span).unwrap_or_else(|| {
        let file = files::locate(db, home.folder.path(db), Path::new(path.as_str()));
        fetched::confine(db, home.folder, file.path(db), path, path.span).map(|()| file)
    })?;
    Ok(Entry { written: path.clone(), file, given: Given::default() })
}

fn layer(db: &dyn Db, home: &Home, path: &Text) -> Result<Entry> {
    as_layer(db, locate(db, home, path, Wanted::Layer)?)
}

/// What an entry of `components` stands for. A glob passes over files, such as a README beside the layers.
fn layers(db: &dyn Db, home: &Home, path: &Text) -> Result<Vec<Entry>> {
    let entry = locate(db, home, path, Wanted::Layer)?;
    if !home.options.expands_more_globs || *entry.file.status(db) != Status::Missing || !glob::is_glob(path) {
        return Ok(vec![as_layer(db, entry)?]);
    }
    let mut layers = Vec::new();
    for matched in glob::expand(db, home.folder, path, path.span)? {
        let entry = locate(db, home, &Text::new(matched, path.span), Wanted::Layer)?;
        if *entry.file.status(db) != Status::File && entry.file != home.folder {
            layers.push(as_layer(db, entry)?);
        }
    }
    if layers.is_empty() {
        return Err(Fault::new(Code::Unreadable, path.span, format!("`{path}` matches no folder")));
    }
    Ok(layers)
}

fn as_layer(db: &dyn Db, entry: Entry) -> Result<Entry> {
    let path = &entry.written;
    files::expect(db, entry.file, &Status::Folder, path, path.span)?;
    if Path::new(path.as_str()).has_root() {
        return Err(Fault::new(Code::InvalidManifest, path.span, "a layer's path must be relative"));
    }
    Ok(entry)
}

fn source(db: &dyn Db, home: &Home, entry: Entry) -> Result<Work> {
    if *entry.file.status(db) == Status::Folder {
        return as_layer(db, entry).map(Work::Import);
    }
    files::expect(db, entry.file, &Status::File, &entry.written, entry.written.span)?;
    if !remote::address::is_http(&entry.written) {
        files::permit(db, home.folder, entry.file, &entry.written, entry.written.span)?;
    }
    Ok(Work::Read(vec![Resources::File(entry)]))
}

fn sources(db: &dyn Db, home: &Home, written: &TextOrValue) -> Result<Vec<Work>> {
    let path = match written {
        TextOrValue::Text(path) => path,
        TextOrValue::Value(list) if list.as_list().is_some() => {
            return Err(crate::decode::mismatch(list, "a path or a resource").hint("give each an entry of its own"));
        }
        TextOrValue::Value(resource) => return Ok(vec![Work::Read(vec![Resources::InPlace(resource.clone())])]),
    };
    let entry = locate(db, home, path, Wanted::LayerOrResources)?;
    if !home.options.expands_globs || *entry.file.status(db) != Status::Missing || !glob::is_glob(path) {
        return Ok(vec![source(db, home, entry)?]);
    }
    let mut works = Vec::new();
    for matched in glob::expand(db, home.folder, path, path.span)? {
        let entry = locate(db, home, &Text::new(matched, path.span), Wanted::LayerOrResources)?;
        if !is_own_manifest(db, home, entry.file) {
            works.push(source(db, home, entry)?);
        }
    }
    if works.is_empty() {
        return Err(Fault::new(Code::Unreadable, path.span, format!("`{path}` matches no file or folder")));
    }
    Ok(works)
}

/// `*.yaml` must not take in the composition that holds it, the kustomization that this supersedes, or the layer itself.
fn is_own_manifest(db: &dyn Db, home: &Home, file: File) -> bool {
    let superseded = |name: &&str| file.path(db) == home.folder.path(db).join(name);
    file == home.manifest || file == home.folder || kustomization::FILE_NAMES.iter().any(superseded)
}

fn plugins(db: &dyn Db, home: &Home, entry: &Text) -> Result<Plugins> {
    let documents = compose_yaml::read_embedded(entry, entry.span, Dialect::Resource);
    match documents.map_err(Fault::from).and_then(crate::text::unpack::unpack) {
        Ok(documents) => Ok(Plugins::Inline(documents)),
        Err(fault) if entry.trim_end().contains('\n') => Err(fault),
        Err(_) => Ok(match source(db, home, locate(db, home, entry, Wanted::LayerOrResources)?)? {
            Work::Import(folder) => Plugins::Folder(folder),
            _ => Plugins::File(locate(db, home, entry, Wanted::LayerOrResources)?),
        }),
    }
}

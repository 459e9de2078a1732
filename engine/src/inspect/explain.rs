//! Where a resource, or one field of it, came from: the question and the answer of [`Engine::explain`].

mod field;
mod find;
mod inputs;
mod kinds;
mod strings;

use std::fmt;
use std::path::Path;

use compose_yaml::Span;
use indexmap::{IndexMap, IndexSet};

use crate::basics::diagnostic::Faults;
use crate::building::engine::{Engine, Evaluated, evaluate_layer};
use crate::building::evaluate::built;
use crate::building::evaluate::schedule::Schedule;
use crate::building::finish::Finished;
use crate::building::lower::Layer;
use crate::building::provenance::{self, Census, changes, secrets};
use crate::building::report::{Error, Place};
use crate::field::Location;
use crate::manifest::load::Step;
use crate::outside::db::{Database, Db};
use crate::outside::secrets::SecretValues;
use crate::repository;
use crate::resource::{Id, Resource, drafts};
use crate::step::Purpose;

/// What [`Engine::explain`] is asked.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Question {
    /// In any case, and optionally with its group, as in `deployment.apps`. It may be a plural or a short name.
    pub kind: String,
    /// The present name or a former one.
    pub name: String,
    /// The present namespace or a former one.
    pub namespace: Option<String>,
    /// A path such as `spec.containers.[name=web].image`. It may lead on into YAML or JSON that a string holds.
    pub field: Option<String>,
    /// Shows a Secret's values, those that are copied from or into one, and secret parameters.
    pub show_secrets: bool,
}

/// Where a resource came from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// What it is called when the build ends.
    pub resource: ResourceName,
    /// What it was called before, oldest first.
    pub former_names: Vec<ResourceName>,
    /// The step that added it, at the line where the resource is written.
    pub origin: Writer,
    /// What each step changed, in order.
    pub changes: Vec<Change>,
    /// The field that was asked about.
    pub field: Option<FieldHistory>,
}

/// What one step did to a resource.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Change {
    /// The step.
    pub by: Writer,
    /// The paths of the fields that it changed.
    pub fields: Vec<String>,
}

/// What a resource is called at some point of a build.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ResourceName {
    /// Its `apiVersion`.
    pub api_version: String,
    /// Its kind.
    pub kind: String,
    /// Its name.
    pub name: String,
    /// Its namespace, if it states one.
    pub namespace: Option<String>,
}

/// A step, and the line of it that is meant.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Writer {
    /// The step's path from the root. The parts of finishing are `(hash)`, `(references)`, `(vars)` and `(finish)`.
    pub step: String,
    /// Its operation's key, such as `patches`; for a part of finishing, its name again.
    pub operation: &'static str,
    /// `None` if no line of any file is responsible. It has no excerpt.
    pub place: Option<Place>,
}

/// Each value that a field held.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FieldHistory {
    /// The resource that has the field.
    pub resource: ResourceName,
    /// The field's path, with the items of lists picked by name where they have one.
    pub path: String,
    /// Oldest first. Empty for a source that the explanation has already given, or that is very many copies away.
    pub writes: Vec<Write>,
}

/// One value of a field.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Write {
    /// Who wrote it.
    pub by: Writer,
    /// How.
    pub action: Action,
    /// The value as JSON. `None` if the field was removed or is masked.
    pub value: Option<String>,
    /// Whether the value is withheld as a secret.
    pub is_masked: bool,
    /// The fields that it was taken from, up to the moment when they were read.
    pub sources: Vec<FieldHistory>,
    /// The expressions that it was filled from.
    pub expressions: Vec<Expression>,
}

/// One `${{ }}`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Expression {
    /// What is between the braces.
    pub text: String,
    /// Where it is written.
    pub place: Option<Place>,
    /// What it used, in the branches that it took.
    pub inputs: Vec<Input>,
}

/// A name or a loaded file, or the part of one, that an expression used.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Input {
    /// As CEL would pick it, such as `services[0].tag`.
    pub name: String,
    /// Its value as JSON. `None` for a map or a list, and if it is masked.
    pub value: Option<String>,
    /// Whether the value is withheld as a secret.
    pub is_masked: bool,
    /// What gave it.
    pub giver: Giver,
    /// Where that is written. `None` for `--set`.
    pub place: Option<Place>,
    /// The expressions there.
    pub expressions: Vec<Expression>,
    pub(super) span: Span,
}

/// What gives an [`Input`] its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Giver {
    /// An entry of `let`.
    Let,
    /// An item of `each`.
    Each,
    /// The `with` of the step that imports or includes the layer.
    With,
    /// The `with` of an override.
    Override,
    /// The parameter's default.
    Default,
    /// A file that `load` read.
    File,
    /// A file of [`Values::files`](crate::Values::files).
    Values,
    /// An entry of [`Values::set`](crate::Values::set).
    Set,
}

/// How a field came by a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Action {
    /// A file or a step gave it.
    Set,
    /// A replacement copied it.
    Copy,
    /// A generated name got its suffix.
    Hash,
    /// It followed the resource that it refers to.
    Reference,
    /// A var was expanded in it.
    Var,
    /// The field was removed.
    Remove,
}

impl Engine {
    /// Says how a resource of `root`, and if asked one field, came to be as it is. It shares its cache with builds.
    pub fn explain(&self, root: impl AsRef<Path>, question: &Question) -> Result<Explanation, Error> {
        self.with_db(|db| {
            let layers = repository::root(db, root.as_ref())?.layers(db)?;
            let mut sources = Faults::gather(layers.into_iter().map(|layer| evaluate_layer(db, layer)))?;
            // Of several sources, the last that has the resource counts.
            let has_it = |source: &Evaluated| find::resource(&Census::new(source.finished), question).is_ok();
            let index = sources[1..].iter().rposition(has_it).map_or(0, |index| index + 1);
            let Evaluated { schedule, finished } = sources.swap_remove(index);
            let resources = unfolded(db, schedule.root, finished)?;
            let census = Census::of(&resources);
            let last = find::resource(&census, question)?;
            let mut explanation = overview(db, last);
            let parameters = &db.shared().secrets;
            let is_needed = !question.show_secrets && (question.field.is_some() || !parameters.is_empty());
            let secrets = is_needed.then(|| secrets::Secrets::new(&census, &finished.vars, parameters));
            if let Some(path) = &question.field {
                let (version, address) = find::field(&finished.config, last, path, secrets.as_ref())?;
                let mut tracer = field::Tracer::new(db, schedule.root, &census, &finished.vars, secrets);
                explanation.field = Some(tracer.trace("", last, version, address));
            }
            if !question.show_secrets {
                explanation.mask(parameters);
            }
            Ok::<_, Faults>(explanation)
        })
    }
}

/// The resources with a version for each write.
fn unfolded<'db>(db: &'db Database, root: Layer<'db>, finished: &Finished) -> Result<Vec<Resource>, Faults> {
    if let Some(resources) = drafts::unfold(Census::new(finished).all()) {
        return Ok(resources);
    }
    let mut schedule = Schedule::new(db, root.for_purpose(db, Purpose::Explain))?;
    schedule.run(db)?;
    let in_full = built(db, schedule.root).as_ref()?;
    Ok(drafts::unfold(Census::new(in_full).all()).expect("a build for this purpose keeps every draft"))
}

/// Finds, in a resource, a version that has the wanted field, and where.
pub(super) type Pick<'a> = &'a dyn for<'r> Fn(&'r Resource) -> Option<(&'r Resource, Location)>;

/// The history, with secrets masked, of the field that `pick` finds in each resource.
pub(super) fn histories<'db>(
    db: &'db Database,
    root: Layer<'db>,
    finished: &Finished,
    pick: Pick,
) -> Vec<FieldHistory> {
    let resources = unfolded(db, root, finished).unwrap_or_default();
    let (census, parameters) = (Census::of(&resources), &db.shared().secrets);
    let secrets = secrets::Secrets::new(&census, &finished.vars, parameters);
    let mut tracer = field::Tracer::new(db, root, &census, &finished.vars, Some(secrets));
    let picked = census.all().filter_map(|last| Some((last, pick(last)?)));
    let trace = |(last, (version, location))| {
        let mut history = tracer.trace("", last, version, field::Address { location, in_text: None });
        history.mask(parameters);
        history
    };
    picked.map(trace).collect()
}

/// The expressions with which the step of `version`, an earlier state of `last`, filled a scalar. Nothing is masked.
pub(super) fn expressions_behind<'db>(
    db: &'db dyn Db,
    root: Layer<'db>,
    last: &Resource,
    version: &Resource,
    scalar: &Location,
) -> Vec<Expression> {
    let trail = inputs::Trail::to(db, root, &provenance::step_path(last, version), inputs::Shown::All);
    let written = strings::Written::at(&version.document, scalar);
    trail.map(|trail| trail.behind(written.as_slice())).unwrap_or_default()
}

/// The step at `path`, after the imports and includes that lead to it from the root.
pub(super) fn steps_to<'db>(db: &'db dyn Db, root: Layer<'db>, path: &str) -> Vec<&'db Step> {
    let trail = inputs::Trail::to(db, root, path, inputs::Shown::All);
    trail.map(|trail| trail.hops.iter().map(|hop| hop.step).collect()).unwrap_or_default()
}

fn overview(db: &dyn Db, last: &Resource) -> Explanation {
    let mut versions: Vec<&Resource> = last.history().collect();
    versions.reverse();
    let writer = |version: &Resource, span| Writer::new(db, provenance::step_path(last, version), version, span);
    let resource = ResourceName::of(&last.id);
    let mut former_names: IndexSet<ResourceName> =
        versions.iter().map(|version| ResourceName::of(&version.id)).collect();
    former_names.shift_remove(&resource);
    let changes = |pair: &[&Resource]| {
        let (old, new) = (pair[0], pair[1]);
        let mut by_write = IndexMap::<Span, Vec<String>>::new();
        for change in changes::between(&old.document, &new.document) {
            let first = by_write.first().map(|(span, _)| *span).filter(|_| !new.has_many_writes);
            let span = first.unwrap_or_else(|| provenance::written_at(new, change.old, change.new));
            let document = if change.new.is_some() { &new.document } else { &old.document };
            by_write.entry(span).or_default().push(changes::path(&change.location(), document));
        }
        // Writes without drafts between them were made in the order in which they are listed.
        if by_write.keys().all(|span| span.file == new.by.span.file) {
            by_write.sort_keys();
        }
        Vec::from_iter(by_write.into_iter().map(|(span, fields)| Change { by: writer(new, span), fields }))
    };
    Explanation {
        resource,
        former_names: former_names.into_iter().collect(),
        origin: writer(versions[0], last.span()),
        changes: versions.windows(2).flat_map(changes).collect(),
        field: None,
    }
}

impl Explanation {
    /// Takes secret parameters out of names and paths.
    fn mask(&mut self, secrets: &SecretValues) {
        self.former_names.iter_mut().chain([&mut self.resource]).for_each(|name| *name = name.masked(secrets));
        let changed = self.changes.iter_mut().flat_map(|it| it.fields.iter_mut().chain([&mut it.by.step]));
        changed.chain([&mut self.origin.step]).for_each(|text| *text = secrets.mask(text));
        self.field.iter_mut().for_each(|field| field.mask(secrets));
    }
}

impl FieldHistory {
    fn mask(&mut self, secrets: &SecretValues) {
        (self.resource, self.path) = (self.resource.masked(secrets), secrets.mask(&self.path));
        for Write { by, sources, .. } in &mut self.writes {
            by.step = secrets.mask(&by.step);
            sources.iter_mut().for_each(|source| source.mask(secrets));
        }
    }
}

impl ResourceName {
    pub(super) fn masked(&self, secrets: &SecretValues) -> ResourceName {
        let namespace = self.namespace.as_ref().map(|namespace| secrets.mask(namespace));
        ResourceName { name: secrets.mask(&self.name), namespace, ..self.clone() }
    }

    pub(super) fn of(id: &Id) -> ResourceName {
        ResourceName {
            api_version: id.gvk.api_version().to_string(),
            kind: id.gvk.kind.to_string(),
            name: id.name.to_string(),
            namespace: (!id.namespace.is_empty()).then(|| id.namespace.to_string()),
        }
    }
}

impl fmt::Display for ResourceName {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.kind, self.name)?;
        self.namespace.iter().try_for_each(|namespace| write!(formatter, " in namespace {namespace}"))
    }
}

impl Writer {
    fn new(db: &dyn Db, step: String, version: &Resource, span: Span) -> Writer {
        let place = Place::new(db, span).map(|place| Place { excerpt: None, ..place });
        Writer { step, operation: version.by.operation, place }
    }
}

impl Giver {
    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Giver::Let => "let",
            Giver::Each => "each",
            Giver::With => "with",
            Giver::Override => "override",
            Giver::Default => "default",
            Giver::File => "file",
            Giver::Values => "values",
            Giver::Set => "set",
        }
    }
}

impl Action {
    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Action::Set => "set",
            Action::Copy => "copy",
            Action::Hash => "hash",
            Action::Reference => "reference",
            Action::Var => "var",
            Action::Remove => "remove",
        }
    }
}

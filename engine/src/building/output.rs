//! A finished build as text.

use std::mem::ManuallyDrop;
use std::sync::{Arc, LazyLock};

use compose_yaml::{Beside, Placeholders, Shape, Span};
use ecow::EcoString;
use rustc_hash::FxHashSet;

use crate::basics::diagnostic::{Fault, Faults};
use crate::basics::limits::{self, Meter};
use crate::basics::threads::{LARGE_DOCUMENT, MANY_BYTES, MANY_RESOURCES, Threads};
use crate::building::finish::Finished;
use crate::building::provenance::secrets::SecretField;
use crate::building::report::Diagnostic;
use crate::building::reuse::Reuse;
use crate::resource::{Id, Resource};
use crate::step::about;

/// The result of building one root.
#[derive(Clone, Debug)]
pub struct Build {
    documents: Arc<Vec<Document>>,
    warnings: Vec<Diagnostic>,
    pub(crate) secret_fields: Vec<SecretField>,
    /// The keys that hold a secret parameter.
    pub(crate) secret_keys: FxHashSet<EcoString>,
}

/// One resource of the output.
#[derive(Clone, Debug)]
pub struct Document(Arc<Printed>);

#[derive(Debug)]
struct Printed {
    id: Id,
    yaml: String,
}

impl Build {
    pub(crate) fn new(documents: Arc<Vec<Document>>, warnings: Vec<Diagnostic>) -> Build {
        Build { documents, warnings, secret_fields: Vec::new(), secret_keys: FxHashSet::default() }
    }

    /// The output of several sources. Of a resource that both have, the later counts, as in Argo CD.
    pub(crate) fn followed_by(mut self, later: Build) -> Build {
        fn key(document: &Document) -> (&str, &str, Option<&str>, &str) {
            (document.group(), document.kind(), document.namespace(), document.name())
        }
        let repeated: FxHashSet<_> = later.documents.iter().map(key).collect();
        let documents = Arc::make_mut(&mut self.documents);
        documents.retain(|document| !repeated.contains(&key(document)));
        documents.extend(later.documents.iter().cloned());
        self.warnings.extend(later.warnings);
        self.secret_fields.extend(later.secret_fields);
        self.secret_keys.extend(later.secret_keys);
        self
    }

    /// The resources, in the order of the output.
    pub fn documents(&self) -> &[Document] {
        &self.documents
    }

    /// The output in pieces, for writing it without a copy.
    pub fn pieces(&self) -> impl Iterator<Item = &str> {
        self.documents.iter().flat_map(|document| ["---\n", document.yaml()]).skip(1)
    }

    /// The output: the bytes that `kustomize build` prints.
    pub fn to_yaml(&self) -> String {
        self.pieces().collect()
    }

    /// What is probably a mistake, though the build succeeded.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// The scalars that a replacement or var joins to a Secret's data, or that a secret parameter reaches. Empty unless
    /// [`Options::finds_secrets`](crate::Options::finds_secrets) is set.
    pub fn secret_fields(&self) -> &[SecretField] {
        &self.secret_fields
    }
}

impl Document {
    /// The resource's text, which ends in a line feed.
    pub fn yaml(&self) -> &str {
        &self.0.yaml
    }

    /// Its API group; empty for the core group.
    pub fn group(&self) -> &str {
        &self.0.id.gvk.group
    }

    /// Its API version, without the group.
    pub fn version(&self) -> &str {
        &self.0.id.gvk.version
    }

    /// Its kind.
    pub fn kind(&self) -> &str {
        &self.0.id.gvk.kind
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.0.id.name
    }

    /// Its namespace, which is `default` if it states none; `None` if its kind is cluster-scoped.
    pub fn namespace(&self) -> Option<&str> {
        (!self.0.id.cluster_scoped).then(|| self.0.id.effective_namespace())
    }
}

pub(crate) fn print(
    threads: &Threads,
    finished: &Finished,
    last: &Reuse<Document>,
) -> Result<Arc<Vec<Document>>, Faults> {
    let (printer, resources) = (Printer::new(threads, finished), &finished.resources);
    let compute = |indices: Vec<usize>| {
        let bytes = LazyLock::new(|| indices.iter().map(|index| size_hint(&resources[*index])).sum::<usize>());
        let is_large = indices.len() >= MANY_RESOURCES || *bytes > MANY_BYTES;
        let outlasts_the_rest = |own| threads.outlasts_the_rest(own, *bytes);
        threads.map_if(is_large, &indices, |index| printer.print(&resources[*index], &outlasts_the_rest))
    };
    let documents = last.answers(&(), resources, compute);
    printer.printed.check()?;
    let documents = documents.map_err(Faults::from_iter)?;
    // Those that were printed by an earlier build count too.
    limits::OUTPUT_BYTES.check(documents.iter().map(|it| it.yaml().len() as u64).sum(), Span::NONE)?;
    Ok(documents)
}

/// As [`print()`], for a process that ends afterwards. Freeing takes time, so only very many resources are freed, each as
/// soon as it is printed.
pub(crate) fn print_once(threads: &Threads, finished: Finished) -> Result<Arc<Vec<Document>>, Faults> {
    const VERY_MANY: usize = if cfg!(debug_assertions) { 8 } else { 32 << 10 };
    if finished.resources.len() < VERY_MANY {
        return print(threads, &ManuallyDrop::new(finished), &Reuse::off());
    }
    let printer = Printer::new(threads, &finished);
    let mut resources: Vec<_> = finished.resources.into_iter().map(Some).collect();
    let documents =
        threads.map_mut(&mut resources, |it| it.take().map(|resource| printer.print(&resource, &|_| false)));
    printer.printed.check()?;
    Faults::gather(documents.into_iter().flatten()).map(Arc::new)
}

struct Printer<'a> {
    threads: &'a Threads,
    placeholders: Placeholders,
    printed: Meter,
}

impl<'a> Printer<'a> {
    fn new(threads: &'a Threads, finished: &Finished) -> Self {
        Printer { threads, placeholders: finished.placeholders, printed: Meter::new(limits::OUTPUT_BYTES, Span::NONE) }
    }

    /// A large resource is printed by two threads if one with so many bytes `outlasts_the_rest`.
    fn print(&self, resource: &Resource, outlasts_the_rest: &dyn Fn(usize) -> bool) -> Result<Document, Fault> {
        const SHORT: usize = 16 << 10;
        self.printed.check()?;
        let (document, bytes) = (&resource.document, size_hint(resource));
        let mut yaml = String::with_capacity(bytes);
        let beside: Beside = &|own, offered| self.threads.beside(own, offered);
        let result = match bytes > LARGE_DOCUMENT && outlasts_the_rest(bytes) {
            true => compose_yaml::print_halves(document, self.placeholders, &mut yaml, beside),
            false => compose_yaml::print_with(document, self.placeholders, &mut yaml),
        };
        result.map_err(|error| {
            if error.kind == compose_yaml::ErrorKind::Limit {
                _ = self.printed.add(compose_yaml::MAX_PRINTED as u64 + 1);
            }
            about(resource, Fault::from(error))
        })?;
        self.printed.add(yaml.len() as u64)?;
        // The allocator may leave a block as it is when asked to shrink it.
        let yaml = if yaml.capacity() < SHORT { yaml.as_str().into() } else { yaml };
        Ok(Document(Arc::new(Printed { id: resource.id.clone(), yaml })))
    }
}

/// Roughly how long the resource's text will be, from how long its parts were where they were read.
fn size_hint(resource: &Resource) -> usize {
    let Shape::Map(entries) = resource.document.shape() else { return 0 };
    let length = |span: Span| span.end.saturating_sub(span.start) as usize;
    let read: usize = entries.iter().map(|entry| length(entry.value.span())).sum();
    read + read / 8 + 1024
}

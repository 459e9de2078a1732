//! A finished build as text.

use compose_yaml::Shape;

use crate::diagnostic::{Fault, Faults};
use crate::report::Diagnostic;
use crate::resource::{Id, Resource};
use crate::threads::{MANY_RESOURCES, Threads};
use crate::transform::about;

/// The result of building one root.
#[derive(Clone, Debug)]
pub struct Build {
    documents: Vec<Document>,
    warnings: Vec<Diagnostic>,
}

/// One resource of the output.
#[derive(Clone, Debug)]
pub struct Document {
    id: Id,
    yaml: String,
}

impl Build {
    pub(crate) fn new(documents: Vec<Document>, warnings: Vec<Diagnostic>) -> Build {
        Build { documents, warnings }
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
}

impl Document {
    /// The resource's text, which ends in a line feed.
    pub fn yaml(&self) -> &str {
        &self.yaml
    }

    /// Its API group; empty for the core group.
    pub fn group(&self) -> &str {
        &self.id.gvk.group
    }

    /// Its API version, without the group.
    pub fn version(&self) -> &str {
        &self.id.gvk.version
    }

    /// Its kind.
    pub fn kind(&self) -> &str {
        &self.id.gvk.kind
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.id.name
    }

    /// Its namespace, which is `default` if it states none; `None` if its kind is cluster-scoped.
    pub fn namespace(&self) -> Option<&str> {
        (!self.id.cluster_scoped).then(|| self.id.effective_namespace())
    }
}

pub(crate) fn print(threads: &Threads, resources: &[Resource]) -> Result<Vec<Document>, Faults> {
    let print = |resource: &Resource| {
        let mut yaml = String::with_capacity(size_hint(resource));
        compose_yaml::print(&resource.document, &mut yaml).map_err(|error| about(resource, Fault::from(error)))?;
        Ok::<_, Fault>(Document { id: resource.id.clone(), yaml })
    };
    let bytes: usize = resources.iter().map(size_hint).sum();
    Faults::gather(threads.map_if(resources.len() >= MANY_RESOURCES || bytes > 256 << 10, resources, print))
}

/// Roughly how long the resource's text will be, from how long its parts were where they were read.
fn size_hint(resource: &Resource) -> usize {
    let Shape::Map(entries) = resource.document.shape() else { return 0 };
    let length = |span: compose_yaml::Span| span.end.saturating_sub(span.start) as usize;
    let read: usize = entries.iter().map(|entry| length(entry.value.span())).sum();
    read + read / 8 + 256
}

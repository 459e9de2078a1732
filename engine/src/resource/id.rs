//! What a resource is called. Two ids are equal when a cluster would take them for one object.

use std::fmt;
use std::hash::{Hash, Hasher};

use compose_yaml::Value;
use ecow::EcoString;

use crate::kubernetes::schema::Schema;
use crate::kubernetes::{Gvk, split_api_version};

#[derive(Clone, Debug)]
pub(crate) struct Id {
    pub gvk: Gvk,
    pub name: EcoString,
    /// As written, which may be empty.
    pub namespace: EcoString,
    pub cluster_scoped: bool,
}

/// An id that a resource had. As in kustomize, its group and version are taken to be the present ones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Former {
    pub kind: EcoString,
    pub name: EcoString,
    /// The effective namespace.
    pub namespace: EcoString,
    /// How many more steps in a row recorded it, each of which kustomize lists.
    pub repeats: u32,
}

impl Id {
    /// The effective namespace of a cluster-scoped resource. Selectors can match this text, so it is kustomize's.
    pub const NO_NAMESPACE: &str = "_non_namespaceable_";

    pub fn of(document: &Value, schema: &Schema, earlier: Option<&Id>) -> Id {
        let [api_version, kind, name, namespace] = fields(document);
        let (api_version, kind) = (text(api_version), text(kind));
        let (gvk, cluster_scoped) = match earlier.filter(|id| id.has_type(api_version, kind)) {
            Some(id) => (id.gvk.clone(), id.cluster_scoped),
            None => (Gvk::of(api_version, kind), schema.is_cluster_scoped(api_version, kind)),
        };
        let shared = |value: Option<&Value>| value.map(Value::shared_text).unwrap_or_default();
        Id { gvk, name: shared(name), namespace: shared(namespace), cluster_scoped }
    }

    pub fn describes(&self, document: &Value) -> bool {
        let [api_version, kind, name, namespace] = fields(document).map(text);
        self.name == name && self.namespace == namespace && self.has_type(api_version, kind)
    }

    fn has_type(&self, api_version: &str, kind: &str) -> bool {
        self.gvk.kind == kind && split_api_version(api_version) == (&self.gvk.group, &self.gvk.version)
    }

    pub fn effective_namespace(&self) -> &str {
        match self.namespace.as_str() {
            _ if self.cluster_scoped => Id::NO_NAMESPACE,
            "" => "default",
            namespace => namespace,
        }
    }

    /// `Kind/name`, for a message about a resource whose namespace changes on the way.
    pub fn short(&self) -> String {
        format!("{}/{}", self.gvk.kind, self.name)
    }

    /// The kind, name and effective namespace.
    pub fn parts(&self) -> (&str, &str, &str) {
        (&self.gvk.kind, &self.name, self.effective_namespace())
    }

    pub(super) fn as_former(&self) -> Former {
        Former {
            kind: self.gvk.kind.clone(),
            name: self.name.clone(),
            namespace: self.effective_namespace().into(),
            repeats: 0,
        }
    }
}

impl Former {
    pub fn parts(&self) -> (&str, &str, &str) {
        (&self.kind, &self.name, &self.namespace)
    }
}

fn fields(document: &Value) -> [Option<&Value>; 4] {
    // One pass over each map, from the end, so that the first of a repeated key counts.
    let [mut api_version, mut kind, mut metadata, mut name, mut namespace] = [None; 5];
    for entry in document.as_map().unwrap_or_default().iter().rev() {
        match entry.name() {
            "apiVersion" => api_version = Some(&entry.value),
            "kind" => kind = Some(&entry.value),
            "metadata" => metadata = Some(&entry.value),
            _ => {}
        }
    }
    for entry in metadata.and_then(Value::as_map).unwrap_or_default().iter().rev() {
        match entry.name() {
            "name" => name = Some(&entry.value),
            "namespace" => namespace = Some(&entry.value),
            _ => {}
        }
    }
    [api_version, kind, name, namespace].map(|field| field.filter(|value| !value.is_null()))
}

fn text(value: Option<&Value>) -> &str {
    value.map_or("", Value::text)
}

impl PartialEq for Id {
    fn eq(&self, other: &Id) -> bool {
        self.parts() == other.parts() && self.gvk == other.gvk
    }
}

impl Eq for Id {}

impl Hash for Id {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.parts().hash(state);
    }
}

impl fmt::Display for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.gvk.kind, self.name)?;
        if self.namespace.is_empty() { Ok(()) } else { write!(formatter, " in namespace {}", self.namespace) }
    }
}

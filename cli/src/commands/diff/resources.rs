//! One side of a comparison: the resources that a folder builds to, or that a file holds.

use std::fmt;
use std::path::Path;

use compose_engine::{Build, Engine};
use compose_yaml::{Dialect, FileId, Span, Value};

use crate::failure::{Failure, Outcome};

pub struct Resource {
    pub document: Value,
    /// The fields that its build copied from or into a Secret.
    pub secret_fields: Vec<Vec<String>>,
}

impl Resource {
    fn new(document: Value) -> Resource {
        Resource { document, secret_fields: Vec::new() }
    }

    pub fn api_version(&self) -> &str {
        self.document.text_at(&["apiVersion"])
    }

    pub fn group(&self) -> &str {
        self.api_version().split_once('/').map_or("", |(group, _)| group)
    }

    pub fn kind(&self) -> &str {
        self.document.text_at(&["kind"])
    }

    pub fn namespace(&self) -> &str {
        self.document.text_at(&["metadata", "namespace"])
    }

    pub fn name(&self) -> &str {
        self.document.text_at(&["metadata", "name"])
    }

    /// The name without the hash that a generator may have given it.
    pub fn stem(&self) -> &str {
        let is_hash = |hash: &str| hash.len() == 10 && hash.chars().all(|digit| "2456789bcdfghkmt".contains(digit));
        match self.name().rsplit_once('-') {
            Some((stem, hash)) if matches!(self.kind(), "ConfigMap" | "Secret") && is_hash(hash) => stem,
            _ => self.name(),
        }
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let slash = if self.namespace().is_empty() { "" } else { "/" };
        write!(formatter, "{}{slash}{}", self.namespace(), self.name())
    }
}

/// Anything but a folder is read as a file, so a pipe such as `<(kustomize build)` will do.
pub fn at(engine: &Engine, path: &Path) -> Outcome<Vec<Resource>> {
    if path.is_dir() || !path.exists() {
        return of(&engine.build(path)?);
    }
    let bytes = std::fs::read(path).map_err(Failure::cannot(format_args!("read `{}`", path.display())))?;
    let text = compose_yaml::decode(&bytes).map_err(Failure::cannot(format_args!("read `{}`", path.display())))?;
    let fault = |span: Span, message: &str| {
        let line = text.bytes().take(span.start as usize).filter(|byte| *byte == b'\n').count() + 1;
        Failure::Other(format!("{}:{line}: {message}", path.display()))
    };
    let mut pending = read(&text).map_err(|error| fault(error.span, &error.message))?;
    pending.reverse();
    let mut resources = Vec::new();
    while let Some(resource) = pending.pop() {
        if let Some(items) = resource.document.get("items").filter(|_| resource.kind().ends_with("List")) {
            pending.extend(items.as_list().unwrap_or_default().iter().rev().cloned().map(Resource::new));
        } else if !resource.document.is_null() {
            if resource.kind().is_empty() || (resource.name().is_empty() && !resource.kind().ends_with("List")) {
                let message = "this is not a resource with a kind and a name; to build a layer, name its folder";
                return Err(fault(resource.document.span(), message));
            }
            // What cannot be printed, such as a repeated key, has no one meaning to compare.
            compose_yaml::print(&resource.document, &mut String::new())
                .map_err(|error| fault(error.span, &error.message))?;
            resources.push(resource);
        }
    }
    Ok(resources)
}

/// The output is read back, so that what is compared is what a cluster would get.
pub fn of(build: &Build) -> Outcome<Vec<Resource>> {
    let mut resources = read(&build.to_yaml()).map_err(Failure::cannot("read the build's output"))?;
    build.secret_fields().iter().for_each(|field| resources[field.document].secret_fields.push(field.path.clone()));
    Ok(resources)
}

fn read(text: &str) -> Result<Vec<Resource>, compose_yaml::Error> {
    let documents = compose_yaml::read(text, FileId(1), Dialect::Resource)?;
    Ok(documents.into_iter().filter(|document| !document.is_null()).map(Resource::new).collect())
}

//! A var as a step has declared it. It travels with the resources, and is expanded when the build finishes.

use compose_yaml::Span;
use ecow::EcoString;
use rustc_hash::FxHashMap;

use crate::decode::shapes::Text;
use crate::kubernetes::Gvk;
use crate::resource::Resource;

#[derive(Debug, PartialEq)]
pub(crate) struct Var {
    pub name: EcoString,
    pub field: Text,
    pub span: Span,
    pub gvk: Gvk,
    pub object: EcoString,
    pub namespace: EcoString,
}

impl Var {
    pub fn describe_object(&self) -> String {
        format!("{} `{}`", self.gvk, self.object)
    }
}

/// For each var's name, the first resource that it is bound to.
pub(crate) fn bound_to_vars<'r>(resources: impl IntoIterator<Item = &'r Resource>) -> FxHashMap<&'r str, &'r Resource> {
    let mut objects = FxHashMap::default();
    for resource in resources {
        resource.past.vars.iter().for_each(|name| _ = objects.entry(name.as_str()).or_insert(resource));
    }
    objects
}

//! `vars`: binds each var to its resource. It is expanded when the build finishes.

use std::sync::Arc;

use ecow::EcoString;
use indexmap::IndexMap;

use super::Definition;
use crate::basics::diagnostic::Result;
use crate::decode::Spanned;
use crate::decode::shapes::{Text, Word, shapes};
use crate::kubernetes::Gvk;
use crate::resource::Resource;
use crate::step::listed::Named;
use crate::step::resource_set::Slot;
use crate::step::var::Var;
use crate::step::{Effect, Format, Pass, Preparer, StepContext};

pub(crate) struct Vars;

impl Definition for Vars {
    const KEY: &str = "vars";
    const DESCRIPTION: &str = "Binds `$(NAME)` to a field, to be expanded when the build finishes.";
    const SINCE: Format = Format::Kustomization;
    type Shape = Vec<Spanned<VarEntry>>;

    fn prepare(entries: &Self::Shape, step: Preparer) -> Result<Vec<Pass>> {
        Ok(vec![Pass::new(Bind(entries.iter().map(declare).collect()), step.span)])
    }

    fn named(_: &Self::Shape) -> Vec<Named> {
        Vec::new()
    }
}

shapes! {
    /// A value for `$(NAME)`, read when the build finishes.
    #[schemars(rename = "Var")]
    struct VarEntry {
        name: Text,
        objref: ObjectReference,
        fieldref: FieldReference,
    }

    struct ObjectReference {
        api_version: Word,
        group: Word,
        version: Word,
        kind: Word,
        name: Word,
        namespace: Word,
    }

    struct FieldReference {
        field_path: Text,
    }
}

fn declare(var: &Spanned<VarEntry>) -> Arc<Var> {
    let object = &var.objref;
    let parts: Vec<&str> = object.api_version.split('/').collect();
    let gvk = match parts[..] {
        [group, version] => Gvk::new(group, version, &object.kind),
        [version] if !version.is_empty() => Gvk::new(&object.group, version, &object.kind),
        _ => Gvk::new(&object.group, &object.version, &object.kind),
    };
    let field = &var.fieldref.field_path;
    let field = if field.is_empty() { Text::new("metadata.name", var.span) } else { field.clone() };
    let (object, namespace) = (object.name.0.clone(), object.namespace.0.clone());
    Arc::new(Var { name: var.name.shared(), field, span: var.span, gvk, object, namespace })
}

#[derive(Debug)]
struct Bind(Vec<Arc<Var>>);

impl Effect for Bind {
    fn apply(&self, context: &mut StepContext) -> Result<()> {
        // Often one ConfigMap has them all, and each update would copy the list of those before.
        let mut names = IndexMap::<Slot, Vec<EcoString>>::new();
        for var in &self.0 {
            if let Some(slot) = object_of(context, var)? {
                names.entry(slot).or_default().push(var.name.clone());
            }
        }
        context.vars.extend_from_slice(&self.0);
        let author = context.author();
        names.into_iter().try_for_each(|(slot, names)| {
            context.update(&[slot], &|resource| {
                resource.draft(author).past.vars.extend_from_slice(&names);
                Ok(())
            })
        })
    }
}

/// A var that matches nothing is only refused at the end, as in kustomize.
fn object_of(context: &StepContext, var: &Var) -> Result<Option<Slot>> {
    let is_object = |resource: &Resource| {
        let gvk = &resource.id.gvk;
        (&gvk.group, &gvk.version) == (&var.gvk.group, &var.gvk.version)
            && resource.ids().any(|(kind, name, namespace)| {
                var.gvk.kind == kind && var.object == name && (var.namespace.is_empty() || var.namespace == namespace)
            })
    };
    let slots = context.named(&var.object, is_object)?;
    if slots.len() > 1 {
        return Err(context.ambiguous(var.span, format!("the var `{}`", var.name), &slots));
    }
    Ok(slots.first().copied())
}

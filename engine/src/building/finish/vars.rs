//! Expands `$(NAME)` in the fields that `varReference` lists, once names are final.

use std::sync::Arc;

use compose_yaml::Value;
use ecow::EcoString;
use rustc_hash::FxHashMap;

use super::{Stage, part};
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Faults};
use crate::basics::limits::{self, Meter};
use crate::field::edit::{Edit, Mutation};
use crate::field::{KeyIndex, locate_var};
use crate::kubernetes::config::Table;
use crate::kubernetes::field_spec::Leaf;
use crate::resource::{Resource, internal_annotations};
use crate::step::about;
use crate::step::var::{Var, bound_to_vars};
use crate::text::expansion;

/// There must be a var.
pub(super) fn expand(stage: &Stage, resources: &[Resource], vars: &[Arc<Var>]) -> Result<Vec<Resource>, Faults> {
    let (objects, keys) = (bound_to_vars(resources), KeyIndex::default());
    let value = |var: &Arc<Var>| {
        let object = objects.get(&*var.name).ok_or_else(|| {
            let message =
                format!("the var `{}` refers to {}, which is not in its layer", var.name, var.describe_object());
            Fault::new(Code::NoMatch, var.span, message)
        })?;
        let document =
            if internal_annotations::named_in(&var.field) { &object.with_internal() } else { &object.document };
        let (_, value) =
            locate_var(document, &var.field, var.field.span, &keys).map_err(|fault| about(object, fault))?;
        Ok::<_, Fault>((var.name.clone(), value.clone()))
    };
    let values: FxHashMap<EcoString, Value> = Faults::gather(vars.iter().map(value))?.into_iter().collect();
    let fields = stage.config.fields(Table::VarReference);
    let copied = Meter::new(limits::COPIED_BYTES, vars[0].span);
    let lookup = |name: &str| values.get(name).filter(|value| copied.add(value.text().len() as u64).is_ok()).cloned();
    let expanded = stage.each(part::VARS, resources, |resource, author| {
        for field in fields {
            if !field.gvk.selects(&resource.id.gvk) {
                continue;
            }
            let mut edits = Vec::new();
            let mut in_maps = Vec::new();
            field.walk(&resource.document, Leaf::Never, &mut edits, &mut |old, trail| {
                let Some(new) = expansion::expand(old, &mut |name| lookup(name))? else { return Ok(None) };
                let Some((before, after)) = old.as_map().zip(new.as_map()) else { return Ok(Some(Mutation::Set(new))) };
                // A map's values are set one by one, so that each reaches the labels that are aliases of it.
                let changed = before.iter().zip(after).enumerate().filter(|(_, (before, after))| before != after);
                in_maps.extend(changed.map(|(index, (_, after))| Edit {
                    trail: trail.clone(),
                    change: Mutation::SetField(index, after.value.clone()),
                }));
                Ok(None)
            })?;
            edits.append(&mut in_maps);
            resource.apply(author, edits);
        }
        Ok(())
    });
    copied.check()?;
    Ok(expanded?)
}

//! Finds the `images` entries that would do more in a composition, where they match former names too.
//!
//! Each layer is judged by its own step's result, not by a root's output: an overlay that sets the same image again would
//! hide the difference, and an overlay that was not named would still get it.

use compose_yaml::{Shape, Span, Style, Tag, Value};
use rustc_hash::FxHashSet;

use super::values::entry;
use crate::building::evaluate::{action, outcome, schedule};
use crate::building::lower::plan;
use crate::operations::Operation;
use crate::operations::images::RewriteImages;
use crate::outside::db::{Database, File};
use crate::resource::notes::FormerImages;

/// Adds `formerNames: false` to the entries of a kustomization's `images` that need it, or that may.
pub(super) fn turn_off(db: &Database, folder: File, images: &mut Value, is_included: bool) {
    let needed = if is_included { None } else { passing_over(db, folder) };
    for (index, image) in images.list_mut().into_iter().flat_map(|images| images.make_mut()).enumerate() {
        if needed.as_ref().is_none_or(|needed| needed.contains(&index))
            && let Some(entries) = image.map_mut()
        {
            entries.push(entry("formerNames", Value::scalar("false", Tag::Bool, Style::Plain, Span::NONE)));
        }
    }
}

/// `None` if the layer does not build as far as that step.
fn passing_over(db: &Database, folder: File) -> Option<FxHashSet<usize>> {
    let plan = plan(db, schedule::load(db, folder).ok()?).as_ref().ok()?;
    let (node, site) = plan.steps.iter().find_map(|node| {
        let site = node.task(db).site()?;
        matches!(site.step.declared.operation, Operation::Images(_)).then_some((*node, site))
    })?;
    let images: &RewriteImages = action(db, node).as_ref().ok()?.passes.first()?.effect()?;
    let mut found = FxHashSet::default();
    for resource in outcome(db, node).as_ref().ok()?.flow.resources.iter() {
        let is_changed = resource.by.span == site.step.span;
        let before = resource.previous.as_ref().filter(|_| is_changed).unwrap_or(resource);
        each_image(&before.document, &resource.document, &mut |image| found.extend(images.passing_over(image)));
    }
    Some(found)
}

/// Visits, as it was before the step, each image that this step or an earlier one has written.
fn each_image(before: &Value, after: &Value, visit: &mut dyn FnMut(&Value)) {
    match (before.shape(), after.shape()) {
        (Shape::List(old), Shape::List(new)) => old.iter().zip(new).for_each(|(old, new)| each_image(old, new, visit)),
        (Shape::Map(old), Shape::Map(new)) => {
            old.iter().zip(new).for_each(|(old, new)| each_image(&old.value, &new.value, visit));
        }
        _ if after.note::<FormerImages>().is_some() => visit(before),
        _ => {}
    }
}

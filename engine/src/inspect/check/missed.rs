//! Missed targets: a replacement wrote over a placeholder in some resources, and ran too early to see others with it.
//!
//! A selector may fit an overlay's resource by chance. So the resource counts only if its field ends the build with the
//! very text that the replacement wrote over elsewhere, and if it does not come from an unrelated import.

use std::cell::LazyCell;
use std::sync::Arc;

use compose_yaml::{Span, Tag, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::directory::{Directory, layer_of};
use crate::basics::code::Code;
use crate::basics::diagnostic::Fault;
use crate::building::evaluate::action;
use crate::building::evaluate::schedule::Schedule;
use crate::building::finish::Finished;
use crate::building::lower::{Role, Task};
use crate::building::provenance;
use crate::building::provenance::stale::copies;
use crate::field::{self, FieldOptions, FieldPath};
use crate::operations::replacements::apply::CopyValues;
use crate::operations::replacements::target::Target;
use crate::outside::db::Database;
use crate::resource::{Copied, Resource};
use crate::step::match_log::Sought;
use crate::step::select::Area;

pub(crate) struct Missed<'r> {
    /// At the target's field path.
    pub fault: Fault,
    /// The resources that the selector also fits and that have a value of their own in the field.
    pub bystanders: Vec<&'r Resource>,
}

/// A text that a field path wrote over, and the imports above the step that did.
type Placeholder<'r> = (&'r str, &'r str);

/// A copy, with its target as the build leaves it and as its step did.
type Made<'r> = (&'r Resource, &'r Resource, &'r Copied);

/// One finding for each field path, at most.
pub(crate) fn missed_targets<'db>(
    db: &'db Database,
    schedule: &Schedule<'db>,
    finished: &'db Finished,
) -> Vec<Missed<'db>> {
    let (directory, mut made) = (Directory::new(finished.resources.iter()), FxHashMap::<Span, Vec<Made>>::default());
    finished.resources.iter().flat_map(copies).for_each(|copy| made.entry(copy.2.span).or_default().push(copy));
    let transforms =
        schedule.nodes(db).filter(|node| matches!(node.task(db), Task::Step { role: Role::Transform(_), .. }));
    let actions = transforms.filter_map(|node| action(db, node).as_ref().ok());
    let mut found = Vec::new();
    for pass in actions.filter(|action| action.only.is_none() && action.except.is_empty()).flat_map(|it| &it.passes) {
        let Some(CopyValues(replacements)) = pass.effect() else { continue };
        let targets = replacements.iter().flat_map(|replacement| &replacement.targets);
        for target in targets.filter(|target| matches!(target.select.area, Area::Unstated)) {
            let examine = |path: &FieldPath| examine((finished, &directory), target, path, &made.remove(&path.span())?);
            found.extend(target.paths.iter().filter_map(examine));
        }
    }
    found
}

fn placeholder<'r>(&(last, version, copied): &Made<'r>) -> Option<Placeholder<'r>> {
    let before = version.history().find(|earlier| !Arc::ptr_eq(&earlier.by, &version.by))?;
    let old = copied.to.get(&before.document).filter(|old| old.is_scalar() && old.resolved_tag() == Tag::Str)?;
    (copied.to.get(&version.document)?.text() != old.text()).then(|| (old.text(), provenance::imports(last, version)))
}

fn examine<'r>(
    (finished, directory): (&'r Finished, &Directory<'r>),
    target: &Target,
    path: &FieldPath,
    made: &[Made<'r>],
) -> Option<Missed<'r>> {
    let sought = Sought::Target { select: target.select.clone(), reject: target.reject.clone() };
    let served: FxHashSet<usize> = made.iter().map(|(last, ..)| last.address()).collect();
    let is_unserved = |last: &&Resource| !served.contains(&last.address()) && sought.find(last).is_some();
    // Many bases may each select all of a kind, and the others' resources alone make no finding.
    if let [(last, version, _), ..] = made
        && !target.select.has_name()
        && made.iter().all(|(other, by, _)| provenance::imports(other, by) == provenance::imports(last, version))
    {
        directory.related_to(provenance::imports(last, version)).find(is_unserved)?;
    }
    let known = LazyCell::new(|| Vec::from_iter(made.iter().filter_map(placeholder)));
    let (mut first, mut bystanders) = (None, Vec::new());
    for last in directory.candidates(&sought).into_iter().filter(is_unserved) {
        let layer = layer_of(last);
        let is_related = |imports: &str| imports.starts_with(layer) || layer.starts_with(imports);
        let is_placeholder = |field: &&&Value| {
            known.iter().any(|(text, imports)| field.as_scalar() == Some(text) && is_related(imports))
        };
        let paths = finished.config.paths_in(&last.id.gvk, &last.document, path);
        let fields: Vec<&Value> = paths.iter().flat_map(|path| fields(&last.document, path)).collect();
        match fields.iter().find(is_placeholder) {
            Some(field) => _ = first.get_or_insert((last, field.span())),
            None if paths.is_empty() => {}
            None if fields.is_empty() && !target.options.create => {}
            None => bystanders.push(last),
        }
    }
    let (last, span) = first?;
    let message = format!("`{path}` of {} keeps its placeholder", last.id.short());
    let fault = Fault::new(Code::MissedTarget, path.span(), message)
        .related(span, "the replacement ran too early to see this")
        .hint("give the replacement `scope: global` and its `select` `from: /` in a composition, as `compose migrate --fix` does");
    Some(Missed { fault, bystanders })
}

/// What a write to `path` would replace.
fn fields<'v>(document: &'v Value, path: &FieldPath) -> Vec<&'v Value> {
    let written = field::write(
        &mut document.clone(),
        path,
        (&Value::string("", Span::NONE), None),
        &FieldOptions::default(),
        &|_| None,
    );
    written.unwrap_or_default().iter().filter_map(|location| location.get(document)).collect()
}

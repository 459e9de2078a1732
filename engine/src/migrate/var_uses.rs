//! Where a build read each of its vars, and where it expanded them.

use compose_yaml::{Span, Style, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::values::{entry, map, string};
use crate::building::finish::{Finished, part};
use crate::building::provenance::Census;
use crate::field::{KeyIndex, Location, locate_var};
use crate::resource::Resource;
use crate::step::var::bound_to_vars;
use crate::text::expansion::placeholders;

/// A field in which a var was expanded, with its resource and the value that it had.
pub(super) type Use<'b> = (&'b Resource, Location, &'b Value);

pub(super) struct VarUses<'b> {
    uses: FxHashMap<&'b str, Vec<Use<'b>>>,
    objects: FxHashMap<&'b str, &'b Resource>,
    keys: KeyIndex,
}

impl<'b> VarUses<'b> {
    pub fn new(finished: &'b Finished) -> VarUses<'b> {
        let mut uses: FxHashMap<&str, Vec<Use>> = finished.vars.iter().map(|var| (&*var.name, Vec::new())).collect();
        let keys = KeyIndex::default();
        for version in finished.resources.iter().flat_map(Resource::history).filter(|it| it.by.operation == part::VARS)
        {
            let Some(before) = &version.previous else { continue };
            Location::each_scalar(&before.document, &mut |at, old| {
                let is_expanded = || keys.get(&version.document, at).is_some_and(|new| new.text() != old.text());
                for name in FxHashSet::from_iter(placeholders(old.text())) {
                    uses.get_mut(name)
                        .filter(|_| is_expanded())
                        .into_iter()
                        .for_each(|it| it.push((version, at.clone(), old)));
                }
            });
        }
        VarUses { uses, objects: bound_to_vars(Census::new(finished).all()), keys }
    }

    pub fn of(&self, name: &str) -> &[Use<'b>] {
        self.uses.get(name).map_or(&[], Vec::as_slice)
    }

    /// A replacement's `source` for the field that the var is bound to.
    pub fn source(&self, var: &Value) -> Option<Value> {
        let object = self.objects.get(var.text_at(&["name"]))?;
        // A var's path has a syntax of its own, so the field is looked up and its path written afresh.
        let (written, mut path) = (var.text_at(&["fieldref", "fieldPath"]), String::new());
        if !matches!(written, "" | "metadata.name") {
            let (at, field) = locate_var(&object.document, written, Span::NONE, &self.keys).ok()?;
            path.extend(field.is_scalar().then(|| at.to_string()));
        }
        let named = ["kind", "name", "namespace"].map(|key| (key, var.text_at(&["objref", key])));
        let fields = [("group", object.id.gvk.group.as_str())].into_iter().chain(named).chain([("fieldPath", &*path)]);
        let entries = fields.filter(|(_, text)| !text.is_empty()).map(|(key, text)| entry(key, string(text)));
        Some(map(entries).with_style(Style::Flow))
    }
}

//! Carries a generated name's future hash suffix through a global replacement.
//!
//! While one field is being written, the place of each suffix is held by a noncharacter in the text. That survives
//! templates, delimiters, patterns and YAML held in strings alike. Straight afterwards it becomes a note on the scalar.

use std::cell::RefCell;

use compose_yaml::{Span, Value};
use ecow::EcoString;

use super::resource_set::WholeBuild;
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Result};
use crate::field::aliased_labels::{self, Alias};
use crate::resource::notes::{Bound, CopiedNames, FormerImages, Pointer};
use crate::resource::{Identity, Resource};

const MARKERS: std::ops::RangeInclusive<char> = '\u{FDD0}'..='\u{FDEF}';

/// The resources whose names one replacement is copying, each at its marker's position.
pub(crate) struct Names(RefCell<Vec<Identity>>);

impl Names {
    pub fn new() -> Names {
        Names(RefCell::default())
    }

    fn marker(&self, identity: Identity) -> Option<char> {
        let mut known = self.0.borrow_mut();
        let index = known.iter().position(|other| *other == identity).unwrap_or_else(|| {
            known.push(identity);
            known.len() - 1
        });
        { MARKERS }.nth(index)
    }

    /// The resource whose name a source field is, or refers to.
    pub fn named_by<'b>(
        build: &'b dyn WholeBuild,
        holder: &'b Resource,
        field: &Value,
        is_name: bool,
    ) -> Option<&'b Resource> {
        let whole = field.note::<CopiedNames>().filter(|copied| copied.is_whole).and_then(|copied| copied.ends.first());
        let find = |pointer: &Pointer| build.find(&pointer.resolve(&holder.identity));
        if let Some(bound) = field.note::<Bound>() {
            return find(&bound.to);
        }
        // A copy does not follow a rename, after which it is only text.
        let copied = whole.and_then(|(_, pointer)| find(pointer)).filter(|named| named.id.name == field.text());
        copied.or(is_name.then_some(holder))
    }

    /// The resource's present name in place of `field`, with a marker if it is to get a suffix.
    pub fn name_of(&self, resource: &Resource, field: &Value) -> Value {
        // The name may itself hold a copy of a generated one.
        let own = resource.document.at(&["metadata", "name"]).and_then(|name| self.mark(None, resource, name));
        let mut text = own.map_or_else(|| resource.id.name.clone(), |name| name.shared_text());
        text.extend(resource.past.needs_hash.then(|| self.marker(resource.identity.clone())).flatten());
        field.with_text(text, field.span())
    }

    /// A scalar with markers in place of its notes; `None` if it has none. A layer step, which has no `build`, meets
    /// the copies that a sealed import made.
    pub fn mark(&self, build: Option<&dyn WholeBuild>, holder: &Resource, value: &Value) -> Option<Value> {
        if value.note::<Bound>().is_some() {
            return Names::named_by(build?, holder, value, false).map(|named| self.name_of(named, value));
        }
        let mut text = value.text().to_owned();
        for (end, pointer) in value.note::<CopiedNames>()?.ends_in(value).iter().rev() {
            let named = pointer.resolve(&holder.identity);
            let needs_hash = build.is_none_or(|build| build.find(&named).is_some_and(|named| named.past.needs_hash));
            if let Some(marker) = needs_hash.then(|| self.marker(named)).flatten() {
                text.insert(*end, marker);
            }
        }
        Some(value.with_text(text, value.span()))
    }

    /// Turns the markers in a value that has just been written back into a note.
    pub fn unmark(&self, holder: &Identity, value: &mut Value, whole: Option<&Resource>, span: Span) -> Result<()> {
        let known = self.0.borrow();
        if known.len() > MARKERS.count() {
            let message = format!("one replacement can copy at most {} generated names", MARKERS.count());
            return Err(Fault::new(Code::Limit, span, message));
        }
        if !value.is_scalar() || (known.is_empty() && whole.is_none()) {
            return Ok(());
        }
        let (mut text, mut ends) = (String::new(), Vec::new());
        for character in value.text().chars() {
            let index = (character as usize).checked_sub(*MARKERS.start() as usize);
            match index.and_then(|index| known.get(index)) {
                Some(named) => ends.push((text.len(), Pointer::new(holder, named.clone()))),
                None => text.push(character),
            }
        }
        let whole = whole.filter(|named| named.id.name == text);
        // A name that has markers besides that of its own suffix holds a copy, and this is a copy of that.
        let whole = whole.filter(|named| ends.len() <= usize::from(named.past.needs_hash));
        if let Some(named) = whole {
            ends = vec![(text.len(), Pointer::new(holder, named.identity.clone()))];
        }
        if !ends.is_empty() {
            let text = EcoString::from(text);
            let copied = CopiedNames { text: text.clone(), ends, is_whole: whole.is_some() };
            *value = value.with_text(text, value.span()).with_note_of::<FormerImages>(value).with_note(copied);
        }
        Ok(())
    }
}

/// A map or list as it is to stand in another resource. Its labels are no longer aliases of other fields, and
/// its names follow their resources only if a global step copies it.
pub(crate) fn carried(tree: &Value, from: &Identity, to: Option<&Identity>) -> Value {
    let mut carry = |value: &Value| {
        let (bound, copied) = (value.note::<Bound>(), value.note::<CopiedNames>());
        if bound.is_none() && copied.is_none() && !aliased_labels::is_aliased(value) {
            return None;
        }
        let mut new = value.clone().without_note::<Alias>();
        let Some(to) = to else { return Some(new.without_note::<Bound>().without_note::<CopiedNames>()) };
        let repoint = |pointer: &Pointer| Pointer::new(to, pointer.resolve(from));
        if let Some(bound) = bound {
            new = new.with_note(Bound { to: repoint(&bound.to), ..bound.clone() });
        }
        if let Some(copied) = copied {
            let ends = copied.ends.iter().map(|(end, pointer)| (*end, repoint(pointer))).collect();
            new = new.with_note(CopiedNames { ends, ..copied.clone() });
        }
        Some(new)
    };
    tree.map_noted(&mut carry).unwrap_or_else(|| tree.clone())
}

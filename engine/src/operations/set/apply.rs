//! Writes at one path in every resource that it reaches.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use compose_yaml::Value;

use super::Write;
use super::path::{Miss, Writer};
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Result};
use crate::basics::limits::{self, Meter};
use crate::field::FieldPath;
use crate::kubernetes::config::Config;
use crate::resource::{Author, Resource};
use crate::step::by_key::{ByKey, is_data};
use crate::step::resource_set::Slot;
use crate::step::{Effect, StepContext};
use crate::text::unpack::validate;

#[derive(Debug)]
pub(super) struct WriteAtPath<W> {
    pub path: FieldPath,
    pub write: W,
}

impl<W: Write> Effect for WriteAtPath<W> {
    fn writes_by_key(&self) -> bool {
        self.path.first_keys().is_some_and(|(field, _)| matches!(field, "data" | "stringData"))
            && !self.write.value().is_null()
    }

    fn apply(&self, context: &mut StepContext) -> Result<()> {
        let (author, config, slots, span) = (context.author(), context.tools.config, context.all(), self.path.span());
        if let Some((field, key)) = self.path.first_keys().filter(|_| self.writes_by_key()) {
            for slot in &slots {
                context.before_write(*slot, is_data(context.get(*slot), field).then(|| ByKey::one(field, key)));
            }
        }
        let (reached, renamed) = (AtomicBool::new(false), AtomicBool::new(false));
        let copied = Meter::new(limits::COPIED_BYTES, span);
        let outcome = context.update(&slots, &|resource| {
            let mut document = resource.document.clone();
            for path in config.paths_in(&resource.id.gvk, &resource.document, &self.path) {
                if Writer::new(&path, &self.write, resource, &copied).write(&mut document, path.parts())? {
                    reached.store(true, Relaxed);
                }
            }
            if !document.shares_children(&resource.document) && self.replace(resource, author, document)? {
                renamed.store(true, Relaxed);
            }
            Ok(())
        });
        context.count_copy(copied.used(), span)?;
        outcome?;
        if !reached.into_inner() {
            context.end_writes();
            return Err(self.unreached(context, config, &slots));
        }
        if renamed.into_inner() {
            context.check_distinct().map_err(|fault| fault.related(span, "renamed here"))?;
        }
        Ok(())
    }
}

impl<W: Write> WriteAtPath<W> {
    /// Returns whether the resource has a new id. The old one is kept, so that references follow.
    fn replace(&self, resource: &mut Resource, author: Author, document: Value) -> Result<bool> {
        let is_renamed = !resource.id.describes(&document);
        if is_renamed {
            validate(&document).map_err(|fault| {
                Fault::new(fault.code, self.path.span(), format!("after `{}` is written, {}", self.path, fault.message))
            })?;
            resource.remember_id(author);
        }
        resource.set_document(author, document);
        Ok(is_renamed)
    }

    /// Says why, from the resource in which the path came furthest.
    fn unreached(&self, context: &StepContext, config: &Config, slots: &[Slot]) -> Fault {
        let fault = Fault::new(Code::MissingField, self.path.span(), format!("`{}` reaches no resource", self.path));
        let copied = Meter::new(limits::COPIED_BYTES, self.path.span());
        let mut misses: Vec<(&Resource, Miss)> = Vec::new();
        for resource in slots.iter().map(|slot| context.get(*slot)) {
            for path in config.paths_in(&resource.id.gvk, &resource.document, &self.path) {
                let mut writer = Writer::new(&path, &self.write, resource, &copied).explaining();
                _ = writer.write(&mut resource.document.clone(), path.parts());
                misses.extend(writer.miss.map(|miss| (resource, miss)));
            }
        }
        match misses.into_iter().min_by_key(|(_, miss)| miss.rank()) {
            Some((resource, miss)) => {
                let mut fault =
                    fault.related(miss.span.or(resource.span()), format!("in {resource}, {}", miss.problem));
                fault.hint = miss.hint;
                fault
            }
            None if !slots.is_empty() => {
                fault.hint("none of the step's resources has a pod spec; `podSpecs` says where a custom kind has one")
            }
            None if context.is_global() => fault.hint("the step selects none"),
            None => fault.hint("the step selects none; it sees only its own layer, unless it has `scope: global`"),
        }
    }
}

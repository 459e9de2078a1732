//! What a transform works on: a set of resources, narrowed by the step's `only` and `except`.

use std::borrow::Cow;
use std::cell::Cell;
use std::sync::Arc;

use compose_yaml::{Span, Value};
use ecow::EcoString;
use rustc_hash::{FxHashMap, FxHashSet};

use super::by_key::Writes;
use super::match_log::{MatchLog, Miss, Record, Sought};
use super::resource_set::{ImagesOf, Key, ResourceSet, Slot, Slots, Update};
use super::select::Selection;
use super::var::Var;
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Result};
use crate::basics::limits::{self, Extent};
use crate::field::KeyIndex;
use crate::kubernetes::config::Config;
use crate::kubernetes::kinds::CRD;
use crate::outside::program::Runner;
use crate::resource::{Author, History, Identity, Resource, crds_among};

/// What a transform may consult.
#[derive(Clone, Copy)]
pub(crate) struct Tools<'a> {
    pub author: Author<'a>,
    pub config: &'a Config,
    pub runner: &'a dyn Runner,
    pub purpose: Purpose,
}

/// Why a layer is evaluated. `check` and `explain` read the results of a plain build, and have purposes of their own only
/// for a root where those do not tell enough.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Purpose {
    #[default]
    Build,
    /// The one build of an engine that is then dropped. It keeps no more than its output and its warnings need.
    Print,
    /// A replacement or `replicas` entry that lacks something is noted and passed over, so that the rest of the build
    /// can show where that turns up. Steps also log each patch that they apply, for `check --all`.
    Check,
    /// A step keeps its drafts of a resource, however many there are.
    Explain,
}

impl Purpose {
    /// What its layer steps keep.
    pub fn history(self) -> History {
        match self {
            Purpose::Print => History::ForWarnings,
            Purpose::Build | Purpose::Check => History::Versions,
            Purpose::Explain => History::AllDrafts,
        }
    }

    /// The same, for steps whose results may be joined. A join goes through every version.
    pub fn history_for_joins(self) -> History {
        if self == Purpose::Print { History::Versions } else { self.history() }
    }
}

pub(crate) struct StepContext<'a> {
    pub set: &'a mut dyn ResourceSet,
    pub tools: Tools<'a>,
    /// The vars that the step declared.
    pub vars: Vec<Arc<Var>>,
    /// Things that are no errors but are probably mistakes.
    pub findings: Vec<Fault>,
    pub log: MatchLog,
    /// With `buildMetadata`: how the annotations name the pass at hand.
    pub credit: Option<EcoString>,
    /// The position of that pass in its action.
    pass: usize,
    only: Option<FxHashSet<Slot>>,
    except: FxHashSet<Slot>,
    added: u32,
    /// Bytes of new versions, and of the lists of slots that searches gave.
    made: Cell<u64>,
    copied: u64,
    pub(super) writes: FxHashMap<Slot, Writes>,
    /// For the step's searches in large maps.
    pub keys: KeyIndex,
}

impl<'a> StepContext<'a> {
    pub fn new(set: &'a mut dyn ResourceSet, tools: Tools<'a>) -> StepContext<'a> {
        let (vars, findings, log, except, made) = Default::default();
        StepContext {
            set,
            tools,
            vars,
            findings,
            log,
            credit: None,
            pass: 0,
            only: None,
            except,
            added: 0,
            made,
            copied: 0,
            writes: FxHashMap::default(),
            keys: KeyIndex::default(),
        }
    }

    pub(super) fn start_pass(&mut self, index: usize, credit: Option<&EcoString>) {
        (self.pass, self.credit) = (index, credit.cloned());
    }

    pub fn author(&self) -> Author<'a> {
        self.tools.author
    }

    /// Roughly how many bytes the step has made so far.
    pub fn cost(&self) -> u64 {
        self.made.get() + self.copied
    }

    /// Counts what the step copies. Each copy can double a resource.
    pub fn count_copy(&mut self, bytes: u64, span: Span) -> Result<()> {
        self.copied += bytes;
        limits::COPIED_BYTES.check(self.copied, span)
    }

    pub fn is_global(&self) -> bool {
        self.set.as_build().is_some()
    }

    pub fn narrow(&mut self, only: Option<&[Selection]>, except: &[Selection]) -> Result<()> {
        let mut select = |selections: &[Selection]| -> Result<FxHashSet<Slot>> {
            let mut slots = FxHashSet::default();
            for selection in selections {
                let found = selection.find(self)?;
                self.tally(selection, &found, "this selector");
                slots.extend(found);
            }
            Ok(slots)
        };
        (self.only, self.except) = (only.map(&mut select).transpose()?, select(except)?);
        Ok(())
    }

    pub fn outermost(&self) -> usize {
        self.set.rings() - 1
    }

    pub fn get(&self, slot: Slot) -> &Resource {
        self.set.get(slot)
    }

    /// The resources of a ring that the step may change.
    pub fn members(&self, ring: usize, key: Key) -> Slots {
        let mut slots = self.set.members(ring, key);
        self.made.update(|made| made + size_of_val(&slots[..]) as u64);
        if self.only.is_some() || !self.except.is_empty() {
            slots.retain(|slot| self.may_change(*slot));
        }
        slots
    }

    pub fn may_change(&self, slot: Slot) -> bool {
        !self.except.contains(&slot) && self.only.as_ref().is_none_or(|only| only.contains(&slot))
    }

    pub fn all(&self) -> Slots {
        self.members(self.outermost(), Key::Any)
    }

    /// The CRDs in the step's input, whatever its `only` and `except` say.
    pub fn crds(&self) -> Vec<Value> {
        let slots = self.set.members(self.outermost(), Key::Kind(CRD));
        crds_among(slots.iter().map(|slot| self.get(*slot)))
    }

    pub fn snapshot(&self) -> Vec<Resource> {
        self.all().iter().map(|slot| self.get(*slot).clone()).collect()
    }

    /// The wanted resources of the first of `rings` that has any, and that ring.
    pub fn nearest(
        &self,
        rings: std::ops::Range<usize>,
        key: Key,
        wanted: impl Fn(&Resource) -> Result<bool>,
    ) -> Result<(usize, Slots)> {
        for ring in rings.clone() {
            let mut found = Slots::new();
            for slot in self.members(ring, key) {
                found.extend(wanted(self.get(slot))?.then_some(slot));
            }
            if !found.is_empty() {
                return Ok((ring, found));
            }
        }
        Ok((rings.start, Slots::new()))
    }

    /// The nearest resources that have had this name and are wanted.
    pub fn named(&self, name: &str, wanted: impl Fn(&Resource) -> bool) -> Result<Slots> {
        Ok(self.nearest(0..self.set.rings(), Key::Name(name), |resource| Ok(wanted(resource)))?.1)
    }

    pub fn put(&mut self, slot: Slot, resource: Option<Resource>) {
        if resource.as_ref().is_some_and(|new| new.is_same_version(self.set.get(slot))) {
            return;
        }
        *self.made.get_mut() += resource.as_ref().map_or(0, |new| new.cost());
        self.set.put(slot, resource);
    }

    pub fn update(&mut self, slots: &[Slot], update: &Update) -> Result<()> {
        *self.made.get_mut() += self.set.update(slots, update)?;
        Ok(())
    }

    pub fn update_all(&mut self, update: &Update) -> Result<()> {
        self.update(&self.all(), update)
    }

    /// As [`StepContext::update_all`], for a pass's one update if that consults only the pass and the field specs. When
    /// the step runs again, a resource that it has seen before need not be updated again.
    pub fn update_all_repeatably(&mut self, update: &Update) -> Result<()> {
        // A custom schema can change apart from the step.
        if self.author().schema.is_custom() {
            return self.update_all(update);
        }
        let slots = self.all();
        *self.made.get_mut() += self.set.update_repeatably(self.pass, self.tools.config, &slots, update)?;
        Ok(())
    }

    /// A resource that this step brings into being, yet to be added.
    pub fn create(&mut self, document: Value) -> Resource {
        self.added += 1;
        let identity = Identity { route: self.author().stamp.path.clone(), ordinal: self.added - 1 };
        Resource::new(self.author(), document, identity)
    }

    pub fn add(&mut self, resource: Resource) {
        *self.made.get_mut() += resource.cost() + Extent::of(&resource.document).bytes;
        let slot = self.set.add(resource);
        self.only.iter_mut().for_each(|only| _ = only.insert(slot));
    }

    pub fn check_distinct(&mut self) -> Result<()> {
        self.set.check_distinct()
    }

    /// The resources that the step may change, less some that have no image with one of these names.
    pub fn with_images(&mut self, names: &[&str], images: ImagesOf) -> Slots {
        let Some(mut slots) = self.set.with_images(names, self.tools.config, images) else { return self.all() };
        slots.retain(|slot| self.may_change(*slot));
        slots
    }

    /// Notes for a check that an entry found something.
    pub fn matched(&mut self, span: Span) {
        self.log.add(Record::Matched(span));
    }

    /// Notes for a check or a migration that an entry found nothing.
    pub fn unmatched(
        &mut self,
        span: Span,
        what: impl Into<Cow<'static, str>>,
        sought: impl FnOnce() -> Option<Sought>,
    ) {
        self.log.add(Record::Unmatched(span, what.into()));
        self.missed(span, sought);
    }

    /// Notes for a check what a patch's target, or the like, found.
    pub fn tally(&mut self, selection: &Selection, found: &[Slot], what: &'static str) {
        match found {
            [] => self.unmatched(selection.span, what, || Some(Sought::Selected(selection.clone()))),
            _ => self.matched(selection.span),
        }
    }

    /// Whether [`StepContext::pass_over`] goes on, and the log is to have more than a build needs.
    pub fn is_checking(&self) -> bool {
        self.tools.purpose == Purpose::Check
    }

    /// Fails, unless this is a check, which notes the fault and goes on to see whether `sought` turns up later. The
    /// fault is a `no-match` or a `missing-field`, by which a check knows that going on may help.
    pub fn pass_over(&mut self, fault: Fault, sought: impl FnOnce() -> Option<Sought>) -> Result<()> {
        if !self.is_checking() {
            return Err(fault);
        }
        self.missed(fault.span, sought);
        self.findings.push(fault);
        Ok(())
    }

    fn missed(&mut self, span: Span, sought: impl FnOnce() -> Option<Sought>) {
        // Order is not to blame if the step sees the whole build, or looks away from some of it.
        let is_plain = !self.is_global() && self.only.is_none() && self.except.is_empty();
        if let Some(sought) = is_plain.then(sought).flatten() {
            self.log.add(Record::Missed(span, Box::new(Miss { sought, step: self.author().stamp.span })));
        }
    }

    /// The fault for a name or selector that had to pick one resource and picked `slots`.
    pub fn ambiguous(&self, span: Span, what: impl std::fmt::Display, slots: &[Slot]) -> Fault {
        let fault = Fault::new(Code::Ambiguous, span, format!("{what} matches {} resources", slots.len()));
        let matches = slots.iter().take(4).map(|slot| self.get(*slot));
        matches
            .fold(fault, |fault, resource| fault.related(resource.span(), resource.to_string()))
            .hint("say which by its kind, name or namespace; former names match too")
    }

    /// The fault for a name that no resource has.
    pub fn no_match(&self, span: Span, message: String, kind: &str, name: &str) -> Fault {
        let fault = Fault::new(Code::NoMatch, span, message);
        let everything = self.set.members(self.outermost(), Key::Any);
        let resources = || everything.iter().map(|slot| self.get(*slot));
        let of_kind = || resources().filter(|resource| kind.is_empty() || Key::Kind(kind).admits(resource));
        let namesake = |resource: &&Resource| Key::Name(name).admits(resource);
        let near = crate::basics::diagnostic::nearest(
            name,
            of_kind().flat_map(|resource| resource.ids().map(|(_, name, _)| name)),
        );
        match (of_kind().find(namesake).or(resources().find(namesake)), near) {
            (Some(other), _) => fault.hint(format!("there is {other}, with apiVersion {}", other.id.gvk.api_version())),
            (None, Some(near)) => fault.hint(format!("did you mean `{near}`?")),
            (None, None) if self.is_global() => fault,
            (None, None) => fault.hint("a step sees only its own layer; `scope: global` waits for the overlays"),
        }
    }
}

/// Names the resource that a fault is in.
pub(crate) fn about(resource: &Resource, fault: Fault) -> Fault {
    resource.named_in(fault, &resource.id)
}

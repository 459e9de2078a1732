//! One run of one step: what each role does with its inputs.

use std::borrow::Cow;
use std::sync::Arc;

use ecow::{EcoString, eco_format};
use rustc_hash::{FxHashMap, FxHashSet};

use super::flow::Flow;
use super::gather::gather;
use super::layer_resources::LayerResources;
use super::resource_list::ResourceList;
use super::{Outcome, action, exit, jobs, last_run, outcome, sealed};
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Faults};
use crate::basics::limits::{self, Meter};
use crate::building::lower::{Inputs, Layer, Node, Role, Site, plan};
use crate::building::{configuration, prepare, reuse};
use crate::manifest::load::Work;
use crate::outside::db::Db;
use crate::outside::files;
use crate::resource::repeated::count_once;
use crate::resource::{Audit, Author, Identity, Resource, Stamp};
use crate::step::listed::Resources;
use crate::step::{Purpose, StepContext, Tools};
use crate::text::unpack::unpack;

/// One run of one step.
pub(super) struct Evaluation<'a, 'db> {
    db: &'db dyn Db,
    node: Node<'db>,
    site: &'a Site,
    stamp: Arc<Stamp>,
}

impl<'a, 'db> Evaluation<'a, 'db> {
    pub(super) fn new(db: &'db dyn Db, node: Node<'db>, site: &'a Site) -> Self {
        Evaluation { db, node, site, stamp: Arc::new(site.stamp()) }
    }

    fn author(&self) -> Result<Author<'_>, Faults> {
        Ok(Author { stamp: &self.stamp, schema: configuration::schema(self.db, &self.site.context)? })
    }

    fn gather(&self, inputs: &Inputs<'db>) -> Result<Flow, Faults> {
        gather(self.db, inputs, self.site.layer.options)
    }

    pub(super) fn run(&self, inputs: &Inputs<'db>, role: &Role<'db>) -> Result<Outcome, Faults> {
        let passing = |flow| Outcome { flow, ..Outcome::default() };
        match role {
            Role::Read => self.select(self.read()?),
            Role::Import(layer) => self.select(self.import(*layer)?),
            Role::Include(layer) => self.include(inputs, *layer),
            Role::Transform(_) => self.transform(inputs),
            Role::Enter | Role::Skip => self.gather(inputs).map(passing),
        }
    }

    fn read(&self) -> Result<Outcome, Faults> {
        let Work::Read(entries) = &self.site.step.work else { return Ok(Outcome::default()) };
        let work = Meter::new(limits::EXPRESSION_WORK, self.site.step.span);
        let filler = prepare::filler(self.db, &self.site.step, &work);
        let is_passing = self.site.context.purpose == Purpose::Print && !jobs::parses_ahead(self.db, entries);
        let mut findings = Vec::new();
        let parse = |resources: &Resources| {
            let entry = match resources {
                Resources::File(entry) => entry,
                Resources::InPlace(document) => return unpack(vec![document.clone()]).map(Cow::Owned),
            };
            let once = (is_passing && filler.is_none()).then(|| files::parsed_once(self.db, entry.file)).flatten();
            let lost = || files::lost_documents(self.db, entry.file);
            let parsed = match (once, &filler) {
                (Some(parsed), _) => parsed.map(|(documents, lost)| (documents.into(), lost)),
                (None, Some(filler)) => filler.documents(entry.file).map(|documents| (documents.into(), lost())),
                (None, None) => match files::parsed_file(self.db, entry.file) {
                    Ok(documents) => Ok((documents.into(), lost())),
                    Err(fault) => Err(fault.clone()),
                },
            };
            let (documents, lost) = parsed.map_err(|fault| fault.or_at(entry.written.span))?;
            findings.extend(lost);
            Ok(documents)
        };
        let (files, author) = (Faults::gather(entries.iter().map(parse))?, self.author()?);
        let count = files.iter().map(|documents| documents.len()).sum();
        limits::RESOURCES.check(count as u64, self.site.step.span)?;
        let mut resources = Vec::with_capacity(count);
        for (entry, documents) in entries.iter().zip(files) {
            let manifest =
                || self.site.step.home.manifest.path(self.db).file_name().unwrap_or_default().to_string_lossy();
            let written = entry.file().map_or_else(manifest, |entry| entry.written.as_str().into());
            let origin = self.site.context.path_to(&written).map(|path| Audit::starting_at(path.as_file_credit()));
            for document in documents.iter() {
                let identity = Identity { route: self.site.path.clone(), ordinal: resources.len() as u32 };
                let mut resource = Resource::new(author, document.clone(), identity);
                if origin.is_some() {
                    resource.draft(author).start_audit(origin.clone())?;
                }
                resources.push(resource);
            }
        }
        if self.site.step.home.options.counts_copies_once && entries.len() > 1 {
            count_once(&mut resources)?;
        }
        let mut resources = ResourceList::from_iter(resources);
        resources.check_distinct()?;
        Ok(Outcome { flow: Flow { resources, ..Flow::default() }, findings, ..Outcome::default() })
    }

    fn import(&self, layer: Layer<'db>) -> Result<Outcome, Faults> {
        let inner = match self.site.step.declared.controls.sealed {
            true => sealed(self.db, layer),
            false => plan(self.db, layer).as_ref().map_err(Faults::from).and_then(|plan| exit(self.db, plan)),
        };
        let mut outcome = inner.and_then(Outcome::handed_up).map_err(|faults| faults.through(self.site.step.span))?;
        let author = self.author()?;
        let mut last: (EcoString, EcoString) = Default::default();
        let mut resources = std::mem::take(&mut outcome.flow.resources).into_vec();
        for resource in &mut resources {
            if resource.identity.route != last.0 {
                last = (resource.identity.route.clone(), eco_format!("{}/{}", self.site.path, resource.identity.route));
            }
            let version = resource.draft(author);
            version.identity.route = last.1.clone();
            for other in &mut version.other_identities {
                other.route = eco_format!("{}/{}", self.site.path, other.route);
            }
        }
        outcome.flow.resources = resources.into_iter().collect();
        outcome.flow.removed.clear();
        Ok(outcome)
    }

    pub(super) fn enter(&self, inputs: &Inputs<'db>) -> Result<Outcome, Faults> {
        let mut flow = self.gather(inputs)?;
        flow.configure(self.db, &self.site.layer)?;
        self.select(Outcome { flow, ..Outcome::default() })
    }

    fn include(&self, inputs: &Inputs<'db>, layer: Layer<'db>) -> Result<Outcome, Faults> {
        let entered = layer.input(self.db).map(|node| outcome(self.db, node).as_ref()).transpose()?;
        let inner = plan(self.db, layer).as_ref().map_err(Faults::from).and_then(|plan| exit(self.db, plan));
        let mut outcome = inner.and_then(Outcome::handed_up).map_err(|faults| faults.through(self.site.step.span))?;
        outcome.flow.configured_for = Some(self.site.layer.folder);
        if self.is_selective() && outcome.deferred.is_some() {
            let message = format!("`only` and `except` cannot limit the global steps of `{}`", self.site.step.name);
            let fault = Fault::new(Code::InvalidOrder, self.site.step.span, message);
            return Err(fault.hint("narrow those steps themselves, with an override's `patch`").into());
        }
        if let Some(deferred) = &mut outcome.deferred {
            let routes =
                outcome.flow.resources.iter().flat_map(Resource::identities).map(|it| it.route.clone()).collect();
            Arc::make_mut(deferred).enclose(Arc::new(routes), self.site.step.span);
        }
        if let Some(entered) = entered.filter(|_| self.is_selective()) {
            // What `only` and `except` held back returns to its place.
            let entered = entered.flow.read().resources;
            let given: FxHashSet<&Identity> = entered.iter().map(|resource| &resource.identity).collect();
            let results = std::mem::take(&mut outcome.flow.resources);
            let by_identity: FxHashMap<&Identity, &Resource> = results.iter().map(|new| (&new.identity, new)).collect();
            let resources = &mut outcome.flow.resources;
            for old in self.gather(inputs)?.resources.iter() {
                resources.extend(if given.contains(&old.identity) {
                    by_identity.get(&old.identity).copied().cloned()
                } else {
                    Some(old.clone())
                });
            }
            resources.extend(results.iter().filter(|new| !given.contains(&new.identity)).cloned());
            outcome.flow.count_once(self.site.layer.options, Vec::new())?;
        }
        Ok(outcome)
    }

    fn is_selective(&self) -> bool {
        let controls = &self.site.step.declared.controls;
        controls.only.is_some() || !controls.except.is_empty()
    }

    /// Keeps what `only` and `except` allow.
    fn select(&self, mut outcome: Outcome) -> Result<Outcome, Faults> {
        if self.is_selective() {
            let action = action(self.db, self.node).as_ref()?;
            let mut set = LayerResources::new(outcome.flow.resources, &self.db.shared().threads, self.stamp.keeps);
            let config = outcome.flow.config.clone().unwrap_or_default();
            let mut context = StepContext::new(&mut set, self.tools(&config)?);
            action.apply(&mut context)?;
            outcome.flow.resources = context.snapshot().into_iter().collect();
            outcome.findings.append(&mut context.findings);
            outcome.log.append(context.log);
        }
        Ok(outcome)
    }

    fn tools<'t>(&'t self, config: &'t crate::kubernetes::config::Config) -> Result<Tools<'t>, Faults> {
        let shared = self.db.shared();
        Ok(Tools { author: self.author()?, config, runner: shared, purpose: self.site.context.purpose })
    }

    fn transform(&self, inputs: &Inputs<'db>) -> Result<Outcome, Faults> {
        let (db, site) = (self.db, self.site);
        let is_passing =
            site.context.purpose == Purpose::Print && !site.is_shared && !jobs::prepares_ahead(self.node.task(db));
        let action = match is_passing {
            true => prepare::action(db, site, &[]).map(Arc::new).map_err(Faults::from),
            false => action(db, self.node).clone(),
        };
        let (mut flow, action) = match (self.gather(inputs), action) {
            (Ok(flow), Ok(action)) => (flow, action),
            (flow, action) => {
                let mut faults = flow.err().unwrap_or_default();
                faults.absorb(action.err().unwrap_or_default());
                return Err(faults);
            }
        };
        flow.configure(db, &site.layer)?;
        // A step that an importer put here also has its own layer's field specs, but does not pass them on.
        let config = match site.lifted.is_empty() {
            true => flow.config.clone().unwrap_or_default(),
            false => configuration::with_layer(db, flow.config.as_ref(), &site.step.home)?,
        };
        let may_rerun = site.context.purpose != Purpose::Print;
        let last_run =
            if may_rerun && reuse::is_worthwhile(flow.resources.len()) { last_run(db, self.node) } else { &[] };
        let mut set = LayerResources::new(std::mem::take(&mut flow.resources), &db.shared().threads, self.stamp.keeps);
        set.last_run = last_run;
        let mut context = StepContext::new(&mut set, self.tools(&config)?);
        action.apply(&mut context)?;
        let cost = context.cost();
        let StepContext { vars, findings, log, .. } = context;
        flow.declare(&vars)?;
        flow.removed.extend(set.removed.drain(..).map(|identity| (identity, self.stamp.clone())));
        flow.resources = set.list;
        Ok(Outcome { flow, findings, log, cost, ..Outcome::default() })
    }
}

impl Outcome {
    /// The outcome as an importer or includer takes it over.
    fn handed_up(mut self) -> Result<Outcome, Faults> {
        self.flow.resources.check_distinct()?;
        self.flow.config = self.flow.config.map(|config| config.handed_up()).transpose()?;
        self.flow.configured_for = None;
        Ok(self)
    }
}

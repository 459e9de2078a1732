//! Ends a build: bind references, run global steps, bind new references, hash, expand vars, drop local configuration,
//! sort. Without global steps nothing needs binding ahead of the hash, and the order is exactly kustomize's.

mod arrangement;
mod build_view;
pub(crate) mod deployed;
pub(crate) mod global;
mod metadata;
mod references;
mod sort;
mod suffixes;
mod vars;

use std::sync::Arc;

use compose_yaml::{Placeholders, Span};
use ecow::EcoVec;

pub(crate) use self::arrangement::Positions;
use self::arrangement::{Arrangement, arrange};
use self::global::{Deferred, Found};
pub(crate) use self::references::seal;
use crate::basics::diagnostic::{Fault, Faults, Result};
use crate::basics::threads::Threads;
use crate::building::reuse::{Kept, Overview, Reuse, first_fault};
use crate::decode::settings::Settings;
use crate::kubernetes::config::Config;
use crate::kubernetes::schema::Schema;
use crate::outside::options::Options;
use crate::outside::program::Runner;
use crate::resource::repeated::count_once;
use crate::resource::{Author, History, Resource, Stamp};
use crate::step::generate::add_hash;
use crate::step::match_log::MatchLog;
use crate::step::var::Var;
use crate::step::{Purpose, StepOptions, about};
use crate::text::unpack::validate;

/// The names under which the parts of finishing stand in a resource's history, as if they were steps.
pub(crate) mod part {
    pub const HASH: &str = "(hash)";
    pub const REFERENCES: &str = "(references)";
    pub const VARS: &str = "(vars)";
    pub const FINISH: &str = "(finish)";
    pub const CONTROLLER: &str = "(controller)";
}

/// What finishing may consult.
pub(crate) struct Stage<'a> {
    pub schema: &'a Schema,
    pub config: Config,
    pub threads: &'a Threads,
    pub options: &'a Options,
    pub runner: &'a dyn Runner,
    pub purpose: Purpose,
    pub keeps: History,
    /// Those of the root, or of a sealed import.
    pub step_options: StepOptions,
    /// The root's manifest.
    pub span: Span,
}

/// What the root's layer steps leave.
pub(crate) struct Input {
    pub resources: Arc<Vec<Resource>>,
    pub vars: EcoVec<Arc<Var>>,
    /// Whether a sealed import has bound references already.
    pub has_bindings: bool,
}

#[derive(Debug)]
pub(crate) struct Finished {
    /// In the order of the output.
    pub resources: Vec<Resource>,
    /// The resources marked as local configuration, which are not printed.
    pub local: Vec<Resource>,
    pub positions: Arc<Positions>,
    pub findings: Vec<Fault>,
    /// That of the global steps.
    pub log: MatchLog,
    pub vars: EcoVec<Arc<Var>>,
    /// What the layers know of kinds, their `schemas` included.
    pub config: Config,
    pub placeholders: Placeholders,
    /// The root's manifest.
    pub span: Span,
}

/// What the last build of a root found for each resource. It must not outlive the root's settings.
#[derive(Debug, Default)]
pub(crate) struct LastBuild {
    pub input: Kept<Arc<Vec<Resource>>>,
    hashed: Reuse<Resource>,
    references: references::Followed,
    finished: Reuse<Resource>,
    arrangement: Overview<Arrangement>,
}

impl LastBuild {
    /// One that remembers nothing.
    pub fn off() -> LastBuild {
        let (references, arrangement) = (references::Followed::off(), Overview::off());
        LastBuild { input: Kept::off(), hashed: Reuse::off(), references, finished: Reuse::off(), arrangement }
    }
}

impl Stage<'_> {
    /// Runs a part of finishing, named as if it were a step, on each resource.
    fn each(
        &self,
        name: &'static str,
        resources: &[Resource],
        update: impl Fn(&mut Resource, Author) -> Result<()> + Sync,
    ) -> Result<Vec<Resource>> {
        self.threads.map(resources, self.part(name, update)).into_iter().collect()
    }

    /// As [`Stage::each`], for an update that consults only the resource and the root's settings.
    fn each_reusing(
        &self,
        name: &'static str,
        mut resources: Arc<Vec<Resource>>,
        reuse: &Reuse<Resource>,
        update: impl Fn(&mut Resource, Author) -> Result<()> + Sync,
    ) -> Result<Arc<Vec<Resource>>> {
        if reuse.is_off() {
            let author = Author { stamp: &self.stamp(name), schema: self.schema };
            let fault = |resource: &mut Resource| resource.update(|it| update(it, author)).err();
            let fault =
                self.threads.map_mut(Arc::make_mut(&mut resources).as_mut_slice(), fault).into_iter().flatten().next();
            return fault.map_or(Ok(resources), Err);
        }
        let part = self.part(name, update);
        let compute = |indices: Vec<usize>| self.threads.map(&indices, |index| part(&resources[*index]));
        reuse.answers(&(), &resources, compute).map_err(first_fault)
    }

    fn part(
        &self,
        name: &'static str,
        update: impl Fn(&mut Resource, Author) -> Result<()> + Sync,
    ) -> impl Fn(&Resource) -> Result<Resource> + Sync {
        let stamp = self.stamp(name);
        move |old| {
            let author = Author { stamp: &stamp, schema: self.schema };
            old.updated(|resource| update(resource, author)).map_err(|fault| about(old, fault))
        }
    }

    fn stamp(&self, name: &'static str) -> Arc<Stamp> {
        Arc::new(Stamp { path: name.into(), operation: name, span: self.span, keeps: self.keeps })
    }
}

pub(crate) fn build(
    stage: &Stage,
    Input { mut resources, vars, has_bindings }: Input,
    deferred: Option<&Deferred>,
    settings: &Settings,
    last: &LastBuild,
) -> Result<Finished, Faults> {
    // A custom schema can change apart from the root's settings.
    let last = if stage.schema.is_custom() { &LastBuild::off() } else { last };
    let order = sort::Order::new(settings.sort_options.as_deref(), stage.options.reorder)?;
    let follows = deferred.is_some() || has_bindings;
    let (findings, log) =
        if follows { run_global_steps(stage, Arc::make_mut(&mut resources), deferred)? } else { Found::default() };
    let unhashed = follows.then(|| resources.to_vec());
    let hashed = stage.each_reusing(part::HASH, resources, &last.hashed, |resource, author| {
        resource.adopt_hash_wish(author);
        add_hash(resource, author)
    })?;
    let named = match unhashed {
        Some(unhashed) => Arc::new(suffixes::add(stage, &unhashed, &{ hashed })?),
        None => references::rename(stage, hashed, &last.references)?,
    };
    let expanded = if vars.is_empty() { named } else { Arc::new(vars::expand(stage, &{ named }, &vars)?) };
    let wanted = metadata::Wanted::new(settings, stage.options);
    let finished = stage.each_reusing(part::FINISH, expanded, &last.finished, |resource, author| {
        validate(&resource.document)?;
        wanted.write(resource, author)
    })?;
    let (resources, local, positions) = arrange(stage.threads, &order, finished, &last.arrangement)?;
    let placeholders =
        if stage.step_options.keeps_placeholders_quoted { Placeholders::KeptQuoted } else { Placeholders::Ignored };
    let (config, span) = (stage.config.clone(), stage.span);
    Ok(Finished { resources, local, positions, findings, log, vars, placeholders, config, span })
}

/// The part of finishing that a sealed import does at its boundary too. Returns what the steps found.
pub(crate) fn run_global_steps(
    stage: &Stage,
    resources: &mut Vec<Resource>,
    deferred: Option<&Deferred>,
) -> Result<Found, Faults> {
    *resources = references::bind(stage, resources)?;
    let Some(deferred) = deferred else { return Ok(Found::default()) };
    let (mut changed, findings) = global::run(stage, resources, deferred)?;
    // A layer's global generator runs once for each import of it.
    if stage.step_options.counts_copies_once {
        count_once(&mut changed)?;
    }
    *resources = references::bind(stage, &changed)?;
    Ok(findings)
}

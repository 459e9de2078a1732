//! Makes a layer's steps from its parsed manifest and its values.

use std::sync::Arc;

use super::{Instance, Loaded, Step, find, steps, values};
use crate::basics::diagnostic::{Faults, Result};
use crate::basics::limits::{self, Meter};
use crate::expression::{Filler, Given, Variables};
use crate::manifest::{Manifest, Names, Written, kustomization};
use crate::outside::db::{Db, File};
use crate::outside::files;
use crate::step::{Home, StepOptions};
use crate::text::secret_signs::has_sign;

#[derive(Debug, PartialEq)]
pub(crate) struct Instantiated {
    pub layer: Result<Loaded, Faults>,
    /// If the layer has faults: the steps that have none.
    pub sound_steps: Vec<Arc<Step>>,
    /// What it counts towards [`limits::EXPRESSION_WORK`].
    pub work: u64,
}

impl Instantiated {
    /// The steps that have no fault.
    pub fn steps(&self) -> &[Arc<Step>] {
        self.layer.as_ref().map_or(&self.sound_steps, |layer| &layer.steps)
    }
}

/// Rerun when the manifest changes, a file that an expression loads does, or a path that it lists changes between file,
/// folder and nothing.
pub(crate) fn instantiated<'db>(db: &'db dyn Db, layer: &Instance) -> &'db Instantiated {
    // A query with a second argument has its key interned on every call, which most layers can be spared.
    #[salsa::tracked]
    fn with_defaults(db: &dyn Db, folder: File) -> Instantiated {
        instantiate(db, folder, &Given::default())
    }

    #[salsa::tracked]
    fn with_values(db: &dyn Db, folder: File, given: Given) -> Instantiated {
        instantiate(db, folder, &given)
    }

    if layer.given.is_empty() {
        with_defaults(db, layer.folder)
    } else {
        with_values(db, layer.folder, layer.given.clone())
    }
}

fn instantiate(db: &dyn Db, folder: File, given: &Given) -> Instantiated {
    match find::parsed_manifest(db, folder) {
        Ok((file, manifest)) => from_manifest(db, folder, *file, manifest, given),
        Err(fault) => Instantiated { layer: Err(fault.into()), sound_steps: Vec::new(), work: 0 },
    }
}

/// The layer that a kustomization would be if the composition beside it were gone, unless it is wrong.
pub(crate) fn superseded(db: &dyn Db, folder: File, file: File) -> Option<Loaded> {
    let manifest = kustomization::read(&files::first_document(db, file).ok()?);
    from_manifest(db, folder, file, &manifest, &Given::default()).layer.ok()
}

fn from_manifest(db: &dyn Db, folder: File, file: File, manifest: &Manifest, given: &Given) -> Instantiated {
    let (format, settings) = (manifest.format, manifest.settings.clone());
    let home = Arc::new(Home {
        folder,
        manifest: file,
        kind: manifest.kind,
        format,
        options: StepOptions::of_layer(db, folder, format),
        settings,
    });
    let (mut faults, work) = (manifest.faults.clone(), Meter::new(limits::EXPRESSION_WORK, home.span(db)));
    let variables = manifest.names.as_ref().and_then(|names| faults.note(bind(db, folder, names, given, &work)));
    let mut declared = Vec::with_capacity(manifest.steps.len());
    for step in &manifest.steps {
        match (step, &variables) {
            (Written::Plain(step), _) => declared.push(step.clone()),
            (Written::Template(template), Some(variables)) if work.check().is_ok() => {
                declared.extend(faults.note(template.copies(db, folder, variables, &work)).unwrap_or_default());
            }
            (Written::Template(_), _) => {}
        }
    }
    let mut steps = steps::load(db, &home, &declared, &mut faults);
    steps.retain_mut(|step| faults.note(values::hand_down(db, step, given)).is_some());
    // Collecting from `into_iter` would keep the far larger buffer.
    let steps: Vec<Arc<Step>> = steps.drain(..).map(Arc::new).collect();
    let work = work.used() + if given.is_empty() { 0 } else { limits::WORK_OF_A_COPY as u64 };
    match variables.filter(|_| faults.0.is_empty()) {
        Some(variables) => Instantiated { layer: Ok(Loaded { home, steps, variables }), sound_steps: Vec::new(), work },
        None => Instantiated { layer: Err(faults), sound_steps: steps, work },
    }
}

/// The parameters, and then each `let` value in turn.
fn bind(db: &dyn Db, folder: File, names: &Names, given: &Given, work: &Meter) -> Result<Variables> {
    let mut variables = names.params.bind(db, given.values())?;
    for (name, template) in &names.lets {
        let variable = Filler::new(db, folder, &variables, work).showing_values(!has_sign(name)).variable(template)?;
        variables.define(name.shared(), variable);
    }
    Ok(variables)
}

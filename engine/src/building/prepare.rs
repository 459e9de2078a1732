//! Turns a step into an [`Action`], by handing its operation what that may know of the place where it runs.

use std::cell::RefCell;
use std::sync::Arc;

use ecow::{EcoString, eco_format};

use super::lower::{Context, Site, routes};
use crate::basics::code::Code;
use crate::basics::diagnostic::{Faults, Result};
use crate::basics::limits::{self, Meter};
use crate::decode::Spanned;
use crate::decode::shapes::{Selector, Text};
use crate::expression::{Filler, Given};
use crate::manifest::kustomization;
use crate::manifest::load::{Instance, Step, Work, loaded, settings};
use crate::operations::Effort;
use crate::outside::db::{Db, File};
use crate::outside::files;
use crate::resource::Resource;
use crate::step::listed::Listed;
use crate::step::preparer::Surroundings;
use crate::step::select::Area;
use crate::step::{Action, Pass, Preparer, Warn};
use crate::text::secret_signs::has_sign;

struct Around<'a> {
    db: &'a dyn Db,
    site: &'a Site,
}

/// `built` has the resources of each folder of plugins' configurations that the step lists.
pub(crate) fn action(db: &dyn Db, site: &Site, built: &[Vec<Resource>]) -> Result<Action> {
    let (span, declared) = (site.step.span, &site.step.declared);
    let plugins = if let Work::Transform(plugins) = &site.step.work { plugins.as_slice() } else { &[] };
    let work = Meter::new(limits::EXPRESSION_WORK, span);
    let filler = filler(db, &site.step, &work);
    let preparer = Preparer {
        filler: filler.as_ref(),
        db,
        home: &site.step.home,
        span,
        layer: &Around { db, site },
        namespace: &site.context.namespace,
        folder_origin: site.context.trail.as_deref(),
        plugins: (plugins, built),
        copied: &Meter::new(limits::COPIED_BYTES, span),
        warnings: &RefCell::default(),
    };
    let selections =
        |selectors: &[Spanned<Selector>]| selectors.iter().map(|selector| preparer.selection(selector)).collect();
    let mut action = Action {
        only: declared.controls.only.as_deref().map(selections).transpose()?,
        except: selections(&declared.controls.except)?,
        passes: declared.operation.prepare(preparer).map_err(|fault| fault.or_at(span))?,
    };
    if !preparer.warnings.borrow().is_empty() {
        action.passes.push(Pass::new(Warn(preparer.warnings.take()), span));
    }
    Ok(action)
}

/// What fills the step's files, if it says `expand: true`.
pub(crate) fn filler<'a>(db: &'a dyn Db, step: &'a Step, work: &'a Meter) -> Option<Filler<'a>> {
    let filler = Filler::new(db, step.home.folder, step.declared.variables_for_files()?, work);
    Some(filler.showing_values(!has_sign(step.operation())))
}

/// What preparing would find in the settings and the other steps of a layer that does not load. It runs no program.
pub(crate) fn faults_of(db: &dyn Db, folder: File, steps: &[Arc<Step>]) -> Faults {
    let mut faults = Faults::default();
    if let Ok(settings) = settings(db, folder) {
        for path in settings.configurations.iter().chain(&settings.crds) {
            faults.note(files::open(db, folder, path, path.span));
        }
    }
    for step in steps {
        let operation = &step.declared.operation;
        if !step.declared.is_skipped()
            && operation.effort() < Effort::Program
            && matches!(operation.listed(), Listed::Nothing)
        {
            let (path, lifted, context) = (step.name.clone(), EcoString::new(), Context::default());
            faults.note(action(
                db,
                &Site {
                    step: step.clone(),
                    path,
                    lifted,
                    layer: step.home.clone(),
                    context,
                    given: Given::default(),
                    is_shared: false,
                },
                &[],
            ));
        }
    }
    // `from` may name a step that is only missing because it is wrong.
    faults.0.retain(|fault| fault.code != Code::UnknownStep);
    faults
}

impl Around<'_> {
    fn instance(&self) -> Instance {
        Instance { folder: self.site.step.home.folder, given: self.site.given.clone() }
    }
}

impl Surroundings for Around<'_> {
    fn area(&self, from: &Text) -> Result<Area> {
        let paths = match from.as_str() {
            "" => return Ok(Area::Unstated),
            "." => return Ok(Area::Layer),
            "/" => return Ok(Area::Build),
            _ => routes::named(self.db, &self.instance(), from)?,
        };
        // The paths start at the step's home, and routes at the imported layer where it runs. Either may be the outer.
        let lifted = self.site.lifted.as_str();
        let prefix = &self.site.path[..self.site.path.rfind('/').map_or(0, |slash| slash + 1)];
        let (to_home, from_home) = match prefix.strip_suffix(lifted) {
            Some(to_home) => (to_home, ""),
            None => ("", lifted.strip_suffix(prefix).unwrap_or(lifted)),
        };
        let routes = paths.iter().map(|path| eco_format!("{to_home}{path}")).collect();
        Ok(Area::Steps { routes, from_home: from_home.into(), is_lifted: !lifted.is_empty() })
    }

    fn kustomization(&self) -> Option<&'static str> {
        files::present(self.db, self.site.step.home.folder, kustomization::FILE_NAMES).next().map(|(name, _)| name)
    }

    fn has_only(&self) -> bool {
        self.site.step.declared.controls.only.is_some()
    }

    fn has_operation(&self, key: &str) -> bool {
        let mut steps = loaded(self.db, self.instance()).iter().flat_map(|layer| &layer.steps);
        steps.any(|step| step.declared.operation.key() == key)
    }
}

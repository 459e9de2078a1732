//! Plans a migration: a composition beside each local kustomization that the roots reach.
//!
//! Nothing is written here. The planned files are laid over the world and built, and a plan is only returned if every
//! root gives the bytes that it gave before. Fixes come after that proof, and each root that they change is reported.
//! So does the move to `compose/v2`.

mod convert;
pub(crate) mod deprecated;
mod fix;
mod former_names;
mod layers;
mod plan;
mod roots;
mod schema_line;
mod spelling;
mod text;
mod trial;
mod upgrade;
mod values;
mod var_uses;
mod writes;

use std::path::PathBuf;

use rustc_hash::FxHashMap;

use self::layers::Layer;
use self::trial::{Files, Trial};
use self::upgrade::Upgrade;
pub use self::upgrade::{ResourceChange, Rule, RuleChanges};
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Faults};
use crate::building::engine::{Engine, root_folder};
use crate::building::output::Build;
use crate::building::report::Error;
use crate::building::root::Root;
use crate::manifest::load::{loaded, settings};
use crate::outside::db::File;

/// What a migration does beyond writing the missing compositions.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MigrateOptions {
    /// The format that the layers are moved to. None is ever moved back.
    pub to: MigrateTo,
    /// Lets the output change. Towards v1, it makes stale replacements and `vars` global, and lets lost image entries
    /// take effect. Towards v2, it accepts what v2's rules change, and does nothing else.
    pub fix: bool,
    /// Deletes the kustomizations.
    pub remove: bool,
    /// Writes a composition afresh where there is one beside a kustomization.
    pub force: bool,
}

/// A format of composition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum MigrateTo {
    /// `compose/v1`, which can always keep the output.
    #[default]
    V1,
    /// `compose/v2`.
    V2,
}

/// A migration that has been tried in memory.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Migration {
    /// The manifests to write or delete, all or none.
    pub files: Vec<FileChange>,
    /// The way to get there on a disk: in this order, the roots build after every write, and migrating again from there
    /// finishes the job. A path may come more than once. An entry that changes nothing is a manifest that the plan relies on.
    pub writes: Vec<FileChange>,
    /// The copies of the JSON Schema that the new compositions name, and that do not exist yet.
    pub schemas: Vec<FileChange>,
    /// The roots whose output the fixes change.
    pub outputs: Vec<OutputChange>,
    /// The roots whose output `compose/v2` changes.
    pub rule_changes: Vec<RuleChanges>,
    /// Set if there are such roots and [`MigrateOptions::fix`] is not. Nothing is then planned.
    pub refusal: Option<Error>,
    /// What was fixed, what could not be, and what had to be written differently. None quotes a value from a resource.
    pub notes: Vec<String>,
    /// Each part of a kustomization that builds ignore, such as a repeated key, and that is now a comment.
    pub warnings: Vec<String>,
}

/// A file to create, replace or delete.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FileChange {
    /// Absolute.
    pub path: PathBuf,
    /// The path as a message would give it.
    pub name: String,
    /// Its text before, if it exists. Leave alone a file that no longer has it.
    pub old: Option<String>,
    /// Its text afterwards, unless it is deleted.
    pub new: Option<String>,
    /// The kustomization that the new text is made from. It may hold secrets, so give the file its permissions.
    pub source: Option<PathBuf>,
}

/// A root before and after the fixes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OutputChange {
    /// As it was given.
    pub root: PathBuf,
    /// `None` if only the fixes make it build.
    pub before: Option<Build>,
    /// What it builds to with them.
    pub after: Build,
}

impl Engine {
    /// Plans the migration of every local kustomization that `roots` reach. Fails if a root does not build, or if
    /// anything but a fix or a rule of v2 would change its output.
    pub fn migrate(&self, roots: &[PathBuf], options: &MigrateOptions) -> Result<Migration, Error> {
        self.migrate_roots(&Root::all_at(roots), options)
    }

    /// As [`Engine::migrate`], for any roots. What Flux or Argo CD deploys stands for the layers in it, as they are alone.
    pub fn migrate_roots(&self, roots: &[Root], options: &MigrateOptions) -> Result<Migration, Error> {
        let (mut trial, deployed) = self.with_db(|db| roots::trial(db, roots, options))?;
        let layers = layers::reach(&mut trial, options.force)?;
        let set_aside = trial.files();
        trial.set(self.refused(&set_aside)?);
        let before = baseline(&mut trial, &layers, options)?;

        trial.set(set_aside.clone());
        if options.to == MigrateTo::V2 {
            trial.engine.with_db(|db| upgrade::check_manifests(db, &layers))?;
        }
        let mut notes = Vec::new();
        let mut plan = trial.engine.with_db(|db| plan::files(db, &layers, options.remove, &mut notes))?;
        trial.remember(&plan.manifests);
        trial.add(plan.writes.clone());
        verify(&trial, &before, options)?;

        let (mut outputs, mut rule_changes) = (Vec::new(), Vec::new());
        if options.to == MigrateTo::V2 {
            let upgrade = Upgrade { layers: &layers, unplanned: set_aside, before: &before, options };
            rule_changes = upgrade.run(&mut trial, &mut plan, &mut notes)?;
            if !rule_changes.is_empty() && !options.fix {
                let message = "`compose/v2` would change the output, so nothing was written";
                let fault = Fault::new(Code::OutputChanged, compose_yaml::Span::NONE, message)
                    .hint("if the changes are what you want, add --fix");
                let refusal = Some(Error::new(&self.handle(), &fault.into()));
                return Ok(Migration { rule_changes, refusal, ..Migration::default() });
            }
        } else if options.fix {
            plan.writes.extend(fix::run(&mut trial, &mut notes)?);
            for ((root, before), after) in trial.roots.iter().zip(before).zip(trial.builds()) {
                let after = after.map_err(|error| before.as_ref().err().cloned().unwrap_or(error))?;
                if !before.as_ref().is_ok_and(|before| before.pieces().eq(after.pieces())) {
                    outputs.push(OutputChange { root: root.clone(), before: before.ok(), after });
                }
            }
        }
        let warnings = deployed.into_iter().chain(std::mem::take(&mut plan.warnings)).collect();
        let (files, writes, schemas) = trial.engine.with_db(|db| Ok(writes::list(db, &trial, plan)))?;
        Ok(Migration { files, writes, schemas, outputs, rule_changes, refusal: None, notes, warnings })
    }

    /// Those of the compositions to be overwritten that no build uses now. The others decide what the output is.
    fn refused(&self, set_aside: &Files) -> Result<Files, Error> {
        self.with_db(|db| {
            // A layer that only lacks values may get them from the roots.
            let is_wrong = |faults: &Faults| faults.0.iter().any(|fault| fault.code != Code::InvalidParameter);
            let fails = |path: &&PathBuf| {
                path.parent().is_some_and(|folder| loaded(db, File::at(db, folder)).as_ref().is_err_and(is_wrong))
            };
            Ok(set_aside.keys().filter(fails).map(|path| (path.clone(), None)).collect())
        })
    }
}

/// Builds each root as it is. A root may fail only in a way that a fix might cure. A layer that needs an input or values
/// is no longer a root, if another root gives it them.
fn baseline(trial: &mut Trial, layers: &[Layer], options: &MigrateOptions) -> Result<Vec<Result<Build, Error>>, Error> {
    let lacks_values = |error: &Error| error.diagnostics.iter().all(|it| it.code == Code::InvalidParameter.name());
    let by_folder: FxHashMap<&PathBuf, &Layer> = layers.iter().map(|layer| (&layer.folder, layer)).collect();
    let mut builds = Vec::new();
    for root in std::mem::take(&mut trial.roots) {
        let folder = trial.engine.with_db(|db| Ok(root_folder(db, trial.root(&root).folder())?.path(db).to_owned()))?;
        let layer = by_folder.get(&folder);
        match trial.build(&root) {
            Err(_) if layer.is_some_and(|layer| layer.is_included) => {}
            Err(error) if layer.is_some_and(|layer| layer.is_used) && lacks_values(&error) => {}
            Err(mut error) if layer.is_some_and(|layer| layer.is_component) => {
                let hint = "this Component does not build alone: migrate a root that includes it";
                error.diagnostics[0].hint = Some(hint.to_owned());
                return Err(error);
            }
            Err(error) if !(options.fix && options.to == MigrateTo::V1 && fix::may_cure(&error)) => return Err(error),
            build => {
                builds.push(build);
                trial.roots.push(root);
            }
        }
    }
    Ok(builds)
}

fn verify(trial: &Trial, before: &[Result<Build, Error>], options: &MigrateOptions) -> Result<(), Error> {
    for ((root, before), after) in trial.roots.iter().zip(before).zip(trial.builds()) {
        let (before, after) = match (before, after) {
            (Ok(before), Ok(after)) if !before.pieces().eq(after.pieces()) => (before, after),
            (Ok(_), Err(mut error)) => {
                let context = format!("`{}` would not build once migrated, so nothing was written", root.display());
                error.diagnostics[0].message = format!("{context}: {}", error.diagnostics[0].message);
                return Err(error);
            }
            _ => continue,
        };
        let (old, new) = (before.documents(), after.documents());
        let same = old.iter().zip(new).take_while(|(old, new)| old.yaml() == new.yaml()).count();
        let first = old.get(same).or(new.get(same)).expect("outputs that differ have a first difference");
        return trial.engine.with_db(|db| {
            let settings = settings(db, root_folder(db, trial.root(root).folder())?)?;
            let (root, kind, name) = (root.display(), first.kind(), first.name());
            let message = format!("migrating would change {kind}/{name} in `{root}`, so nothing was written");
            let hint = if options.remove && !settings.build_metadata.is_empty() {
                "`buildMetadata` prints the names of the kustomizations: leave out --remove"
            } else if options.force {
                "a composition has been edited since it was written: delete it if the kustomization is right"
            } else {
                "this is a bug in compose; the kustomizations still build as they are"
            };
            Err(Fault::new(Code::OutputChanged, compose_yaml::Span::NONE, message).hint(hint).into())
        });
    }
    Ok(())
}

//! Tells a root that is gone from one that only cannot be found.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::discover::{Member, Members};
use super::outline::reach;
use super::{Found, Search};
use crate::basics::diagnostic::{Fault, Faults};
use crate::building::engine::{Engine, evaluate};
use crate::building::report::{Diagnostic, Error};
use crate::building::root::Deployer;
use crate::manifest::load::manifest_file;
use crate::outside::db::{Database, Db, File, Status};
use crate::outside::files;

/// Why a root that was once found no longer is.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Absence {
    /// It is gone, unless it had [deployers](crate::Root::deployers) and one of [`Found::faults`](crate::Found::faults)
    /// hides them.
    Gone,
    /// Its object is still there, but what that deploys cannot be known offline.
    Unknown(Diagnostic),
    /// Its folder or the file of its object is still there, and has this fault.
    Broken(Error),
}

/// What may keep roots from being found, anywhere in a repository.
#[derive(Clone, Default)]
pub(super) struct Gaps {
    /// Each with the label of what has it.
    pub faults: Vec<(PathBuf, Faults)>,
    /// By name, the objects that are left out and the ApplicationSets that are in part. A name that holds a variable is
    /// empty here.
    pub left_out: FxHashMap<String, Vec<(Deployer, Fault)>>,
}

impl Engine {
    /// For each root that some patterns once stood for, given by its label and its deployers, why it is not among those
    /// that this engine has just `found` for them.
    pub fn absences(&self, found: &Found, former: &[(&Path, &[Deployer])]) -> Vec<Absence> {
        if former.is_empty() {
            return Vec::new();
        }
        let db = &self.handle();
        let mut search = Search { repositories: found.repositories.clone(), ..Search::new(db) };
        if search.repositories.0.is_empty() && former.iter().any(|(_, deployers)| !deployers.is_empty()) {
            _ = search.members(File::at(db, &db.shared().current_dir));
        }
        let all = Vec::from_iter(search.repositories.iter());
        let users = std::cell::LazyCell::new(|| users(db, all.iter().map(|(_, members)| *members)));
        let absence = |(label, deployers): &(&Path, &[Deployer])| {
            if !deployers.is_empty() {
                let of = |deployer| all.iter().find_map(|(top, members)| of_object(db, *top, &members.gaps, deployer));
                return deployers.iter().find_map(of);
            }
            let folder = Some(files::locate(db, &db.shared().current_dir, label))
                .filter(|folder| *folder.status(db) == Status::Folder && manifest_file(db, *folder).is_ok())?;
            let faults = users.get(&folder).cloned().unwrap_or_else(|| evaluate(db, label).err())?;
            Some(Absence::Broken(Error::new(db, &faults)))
        };
        former.iter().map(|root| absence(root).unwrap_or(Absence::Gone)).collect()
    }
}

fn of_object(db: &Database, top: File, gaps: &Gaps, old: &Deployer) -> Option<Absence> {
    let named = |name: &str| gaps.left_out.get(name).into_iter().flatten();
    // Another cluster may have an object of this name that was never known.
    let mut namesakes = [&old.name].into_iter().chain(&old.set).flat_map(|name| named(name));
    let left_out = namesakes
        .find(|(new, _)| new.cluster == old.cluster || new.file == old.file)
        .or_else(|| named("").find(|(new, _)| new.file == old.file));
    if let Some((_, reason)) = left_out {
        return Some(Absence::Unknown(Diagnostic::new(db, reason)));
    }
    let file = files::locate(db, top.path(db), Path::new(&old.file));
    let fault = (*file.status(db) == Status::File).then(|| files::parsed_file(db, file).as_ref().err())??;
    Some(Absence::Broken(Error::new(db, &fault.into())))
}

/// The layers that roots reach, each with a fault if every one of those roots is wrongly defined.
fn users<'m>(db: &Database, all: impl Iterator<Item = &'m Members>) -> FxHashMap<File, Option<Faults>> {
    let mut users = FxHashMap::default();
    for member in all.flat_map(|members| &members.roots) {
        let faults = match member {
            Member::Layer(_) => None,
            Member::Defined(root) => root.layers(db).err(),
        };
        for layer in member.paths(db).iter().flat_map(|path| reach(db, File::at(db, path))) {
            let known = users.entry(layer).or_insert_with(|| faults.clone());
            known.take_if(|_| faults.is_none());
        }
    }
    users
}

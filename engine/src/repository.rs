//! A repository as a whole: which roots it has, and which files each of them reads.

mod absence;
mod argo_cd;
mod cluster;
mod describe;
mod discover;
mod flux;
mod index;
mod inputs;
mod layers;
mod names;
mod objects;
mod origin;
pub(crate) mod outline;
pub(crate) mod project;
mod tree;

use std::fmt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use compose_yaml::Span;
use indexmap::{IndexMap, IndexSet};

pub use self::absence::Absence;
pub use self::describe::Description;
use self::discover::{Member, Members};
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Faults};
use crate::building::engine::{Engine, root_folder};
use crate::building::report::{Diagnostic, Error};
use crate::building::root::Root;
use crate::manifest::load::{Instance, glob};
use crate::outside::db::{Database, Db, File, Status};
use crate::outside::files;

/// What [`Engine::find_roots`] found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Found {
    /// In the order of the patterns, each once. What is too broken to tell its roots is one of them, and fails to build.
    pub roots: Vec<Root>,
    /// The patterns that stand for no root, each with the reason. That has a place only if a file is at fault.
    pub unmatched: Vec<(PathBuf, Error)>,
    /// What was left out, or is built only in part, because it cannot be known offline.
    pub unknown: Vec<Diagnostic>,
    /// What may keep objects of Flux or Argo CD from being found, each with the label of what has it. These come from the
    /// whole repository, whatever the patterns are.
    pub faults: Vec<(PathBuf, Error)>,
    repositories: Repositories,
}

/// Those that patterns have led to, by their top and their `.compose.yaml`.
#[derive(Clone, Default)]
struct Repositories(IndexMap<(File, Option<File>), Result<Arc<Members>, Faults>>);

impl Repositories {
    /// The top and the roots of each.
    fn iter(&self) -> impl Iterator<Item = (File, &Members)> {
        self.0.iter().filter_map(|((top, _), members)| Some((*top, members.as_deref().ok()?)))
    }
}

impl fmt::Debug for Repositories {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Repositories").finish_non_exhaustive()
    }
}

impl Engine {
    /// The roots that the words of a command line stand for: `DIR/...`, `@NAME`, globs, and any other path as itself.
    pub fn find_roots(&self, patterns: &[PathBuf]) -> Found {
        let db = &self.handle();
        let (mut search, mut roots, mut unmatched) = (Search::new(db), IndexMap::new(), Vec::new());
        for pattern in patterns {
            match search.roots(pattern) {
                Ok(more) => roots.extend(more.into_iter().map(|root| (root.label().to_owned(), root))),
                Err(faults) => unmatched.push((pattern.clone(), Error::new(db, &faults))),
            }
        }
        search.unknown.extend(roots.values().flat_map(|root| &root.definition).flat_map(|it| it.unknown.clone()));
        let mut unknown = Vec::from_iter(search.unknown.iter().map(|fault| Diagnostic::new(db, fault)));
        unknown.sort_by_cached_key(|note| note.place.as_ref().map(|at| (at.file.clone(), at.line)));
        let faults = search.repositories.iter().flat_map(|(_, members)| &members.gaps.faults);
        let faults = faults.map(|(label, faults)| (label.clone(), Error::new(db, faults))).collect();
        Found { roots: roots.into_values().collect(), unmatched, unknown, faults, repositories: search.repositories }
    }
}

/// The root that the word of a command about one root stands for: a folder, or `@NAME`.
pub(crate) fn root(db: &Database, word: &Path) -> Result<Root, Faults> {
    let Some(name) = name_in(db, word) else { return Ok(Root::at(word)) };
    let [root] = Search::new(db).named(name)?.try_into().map_err(|all: Vec<Root>| {
        let message = format!("`@{name}` stands for {} roots, and this command takes one", all.len());
        Fault::new(Code::Ambiguous, Span::NONE, message)
    })?;
    Ok(root)
}

/// The one layer of [`root`].
pub(crate) fn layer(db: &Database, word: &Path) -> Result<Instance, Faults> {
    let [layer] = root(db, word)?.layers(db)?.try_into().map_err(|all: Vec<Instance>| {
        let folders = Vec::from_iter(all.iter().map(|layer| files::display(db, layer.folder.path(db))));
        let message = format!("`{}` has several sources, and this command takes one", word.display());
        Fault::new(Code::Ambiguous, Span::NONE, message).hint(format!("they are in: {}", folders.join(", ")))
    })?;
    Ok(layer)
}

/// The folder of [`layer`], whose parameters need no values, and whether a controller deploys it.
pub(crate) fn folder(db: &Database, word: &Path) -> Result<(File, bool), Faults> {
    if name_in(db, word).is_none() {
        return Ok((root_folder(db, word)?, false));
    }
    let folder = layer(db, word)?.folder;
    Ok((File::at(db, folder.path(db)), folder.deployed(db).is_some()))
}

/// A path that exists as it is written stands for itself.
fn name_in<'w>(db: &dyn Db, word: &'w Path) -> Option<&'w str> {
    let name = word.to_str()?.strip_prefix('@')?;
    let first = word.iter().next()?;
    (*files::locate(db, &db.shared().current_dir, first.as_ref()).status(db) == Status::Missing).then_some(name)
}

/// The `DIR` of `DIR/...`.
fn folder_in(word: &Path) -> Option<&Path> {
    word.parent().filter(|_| word.ends_with("..."))
}

struct Search<'db> {
    db: &'db Database,
    repositories: Repositories,
    unknown: IndexSet<Fault>,
}

impl<'db> Search<'db> {
    fn new(db: &'db Database) -> Search<'db> {
        Search { db, repositories: Repositories::default(), unknown: IndexSet::new() }
    }

    fn roots(&mut self, pattern: &Path) -> Result<Vec<Root>, Faults> {
        match (name_in(self.db, pattern), folder_in(pattern)) {
            (Some(name), _) => self.named(name),
            (None, Some(folder)) => self.below(folder),
            (None, None) => Ok(Root::all_at(&glob::layers(self.db, pattern)?)),
        }
    }

    /// Those of the repository that holds `folder`.
    fn members(&mut self, folder: File) -> Result<Arc<Members>, Faults> {
        let (db, file) = (self.db, project::file_above(self.db, folder));
        let top = tree::top(db, folder, file);
        self.repositories.0.entry((top, file)).or_insert_with(|| project::members(db, top, file).map(Arc::new)).clone()
    }

    fn below(&mut self, written: &Path) -> Result<Vec<Root>, Faults> {
        let db = self.db;
        let written = PathBuf::from_iter(written.components().filter(|part| *part != Component::CurDir));
        let or_here = |path: PathBuf| if path.as_os_str().is_empty() { PathBuf::from(".") } else { path };
        let folder = root_folder(db, &or_here(written.clone()))?;
        let members = self.members(folder)?.below(db, folder.path(db));
        self.unknown.extend(members.unknown);
        let root = |member: Member| match member {
            Member::Layer(layer) => {
                let rest = layer.strip_prefix(folder.path(db)).expect("only the members below the folder are left");
                Root::at(or_here(written.iter().chain(rest).collect()))
            }
            Member::Defined(root) => root,
        };
        if members.roots.is_empty() {
            let message = format!("there is no root at or below `{}`", files::display(db, folder.path(db)));
            let hint = match project::lists_roots(db, folder) {
                true => "the roots are those that `.compose.yaml` lists",
                false => {
                    "a layer that another one reaches is no root, nor is one that git ignores; name it without `/...`"
                }
            };
            return Err(Fault::new(Code::NoManifest, Span::NONE, message).hint(hint).into());
        }
        Ok(members.roots.into_iter().map(root).collect())
    }

    fn named(&mut self, name: &str) -> Result<Vec<Root>, Faults> {
        let members = self.members(File::at(self.db, &self.db.shared().current_dir))?;
        if let Some(root) = members.named(name) {
            return Ok(vec![root.clone()]);
        }
        let matcher = glob::matcher(name, Span::NONE)?;
        let named = Vec::from_iter(members.defined().filter_map(|root| Some((root.name()?, root))));
        let roots =
            Vec::from_iter(named.iter().filter(|(own, _)| matcher.is_match(own)).map(|(_, root)| (*root).clone()));
        if !roots.is_empty() {
            return Ok(roots);
        }
        let fault = Fault::new(Code::UnknownRoot, Span::NONE, format!("no root is named `{name}`"));
        let names = || named.iter().map(|(own, _)| *own);
        let namesakes = Vec::from_iter(names().filter(|own| own.rsplit('/').next() == Some(name)));
        Err(match namesakes.is_empty() {
            true => fault.hint("`compose roots` lists the roots, and what cannot be known").suggest(name, names()),
            false => fault.hint(format!("several objects have that name: @{}", namesakes.join(", @"))),
        }
        .into())
    }
}

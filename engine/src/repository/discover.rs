//! Finds the roots of a repository that does not list them: what Flux and Argo CD deploy, and the layers that nothing
//! reaches.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use compose_yaml::Span;
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::absence::Gaps;
use super::cluster::{Cluster, Start};
use super::objects::Repository;
use super::outline::outline;
use super::tree::Tree;
use super::{layers, names};
use crate::basics::code::Code;
use crate::basics::diagnostic::Fault;
use crate::building::root::Root;
use crate::decode::shapes::Text;
use crate::outside::db::{Database, Db, File, Status};
use crate::outside::files;

/// The roots of a repository.
#[derive(Default)]
pub(super) struct Members {
    pub roots: Vec<Member>,
    /// What is no root, since it cannot be known offline.
    pub unknown: Vec<Fault>,
    pub gaps: Gaps,
    by_name: OnceLock<FxHashMap<String, Root>>,
}

#[derive(Clone)]
pub(super) enum Member {
    /// An absolute path. Its label depends on how the user spells the folder above it.
    Layer(PathBuf),
    Defined(Root),
}

impl Members {
    /// `own` has the addresses that `.compose.yaml` gives the repository.
    pub fn discover(db: &Database, top: File, own: &[Text]) -> Members {
        let tree = Tree::below(db, top);
        let (all, mut tops) = layers::all_and_tops(db, &tree);
        let repository = Repository::new(db, top, &tree, own, starts(db, &tree, &all, &tops));
        let clusters = independent(&repository);
        let deployed: FxHashSet<File> = clusters.iter().flat_map(|cluster| &cluster.covered).copied().collect();
        tops.retain(|layer| !deployed.contains(layer));

        let mut members = Members::default();
        members.roots.extend(tops.iter().map(|layer| Member::Layer(layer.path(db).to_owned())));
        members.roots.extend(names::roots(db, top, &tops, &clusters).into_iter().map(Member::Defined));
        let unread = tree.files.iter().filter(|file| repository.holds_objects(**file)).filter_map(|file| {
            let fault = files::parsed_file(db, *file).as_ref().err()?;
            Some((files::display(db, file.path(db)).into(), fault.into()))
        });
        let undefined = members.defined().filter_map(|root| Some((root.label().to_owned(), root.layers(db).err()?)));
        members.gaps.faults = unread.chain(undefined).collect();
        for cluster in clusters {
            members.gaps.faults.extend(cluster.unbuilt);
            for (deployer, reason) in cluster.left_out {
                members.gaps.left_out.entry(deployer.name.clone()).or_default().push((deployer, reason));
            }
            members.roots.extend(cluster.broken.into_iter().map(Member::Defined));
            members.unknown.extend(cluster.unknown);
        }
        tree.links.iter().for_each(|link| members.add_link(db, *link));
        members
    }

    /// No link is followed, so a loop does no harm here. It would to whatever deploys the folder.
    fn add_link(&mut self, db: &dyn Db, link: File) {
        let (path, name) = (link.path(db), files::display(db, link.path(db)));
        let target = files::locate(db, path.parent().unwrap_or(path), path.file_name().unwrap_or_default().as_ref());
        if matches!(target.status(db), Status::Link(_)) {
            let fault = Fault::new(Code::Unreadable, Span::NONE, format!("`{name}` is a loop of symbolic links"));
            self.roots.push(Member::Defined(Root::broken(name.into(), fault.into())));
        } else if path.starts_with(target.path(db)) {
            let message = "this link leads back to a folder that holds it, and is not followed";
            self.unknown.push(Fault::new(Code::NotKnown, link.start(db), message));
        }
    }

    /// Those at or below `folder`.
    pub fn below(&self, db: &dyn Db, folder: &Path) -> Members {
        let is_inside = |fault: &&Fault| {
            db.shared().file_with_id(fault.span.file).is_none_or(|file| file.path(db).starts_with(folder))
        };
        let roots = self.roots.iter().filter(|member| member.paths(db).iter().any(|path| path.starts_with(folder)));
        Members {
            roots: roots.cloned().collect(),
            unknown: self.unknown.iter().filter(is_inside).cloned().collect(),
            ..Members::default()
        }
    }

    pub fn defined(&self) -> impl Iterator<Item = &Root> {
        self.roots.iter().filter_map(|member| if let Member::Defined(root) = member { Some(root) } else { None })
    }

    pub fn named(&self, name: &str) -> Option<&Root> {
        let index = || self.defined().filter_map(|root| Some((root.name()?.to_owned(), root.clone()))).collect();
        self.by_name.get_or_init(index).get(name)
    }
}

impl Member {
    /// Where it is: its folders, or if it is too broken to have any, the place of that.
    pub fn paths(&self, db: &dyn Db) -> Vec<PathBuf> {
        match self {
            Member::Layer(path) => vec![path.clone()],
            Member::Defined(root) if root.sources().is_empty() => {
                vec![
                    files::locate(db, &db.shared().current_dir, root.folder().parent().unwrap_or(root.folder()))
                        .path(db)
                        .join(root.folder().file_name().unwrap_or_default()),
                ]
            }
            Member::Defined(root) => {
                root.sources().iter().map(|source| source.folder(db).path(db).to_owned()).collect()
            }
        }
    }
}

/// Where objects may first be applied from: each layer that no other reaches, and the files in a folder that no layer lists.
fn starts(db: &dyn Db, tree: &Tree, layers: &[File], tops: &[File]) -> Vec<Start> {
    let listed: FxHashSet<File> = layers.iter().flat_map(|layer| outline(db, *layer).read()).collect();
    let mut loose: IndexMap<&Path, Vec<File>> = IndexMap::new();
    for file in tree.files.iter().filter(|file| !listed.contains(file)) {
        loose.entry(file.path(db).parent().unwrap_or(file.path(db))).or_default().push(*file);
    }
    let layers = tops.iter().map(|layer| Start { home: layer.path(db).to_owned(), items: vec![*layer] });
    layers.chain(loose.into_iter().map(|(home, items)| Start { home: home.to_owned(), items })).collect()
}

/// The clusters of the starts that no other deploys. An object that is deployed counts as it comes out of that build.
fn independent(repository: &Repository) -> Vec<Cluster> {
    let starts = &repository.starts;
    let clusters = Vec::from_iter(starts.iter().map(|start| Cluster::from_start(repository, start)));
    let mut deployers: FxHashMap<File, Vec<usize>> =
        starts.iter().flat_map(|it| &it.items).map(|it| (*it, Vec::new())).collect();
    for (index, cluster) in clusters.iter().enumerate() {
        cluster.covered.iter().for_each(|file| deployers.get_mut(file).into_iter().for_each(|all| all.push(index)));
    }
    let own_part = |(index, cluster): (usize, Cluster)| {
        // Of two that deploy each other, the first stays.
        let yields_to = |other: &usize| {
            *other < index || (*other > index && !starts[*other].items.iter().all(|it| cluster.covered.contains(it)))
        };
        let Start { home, items } = &starts[index];
        let left = Vec::from_iter(items.iter().copied().filter(|item| !deployers[item].iter().any(yields_to)));
        match left.iter().any(|item| repository.holds_objects(*item)) {
            false => None,
            true if left.len() == items.len() => Some(cluster),
            true => Some(Cluster::from_start(repository, &Start { home: home.clone(), items: left })),
        }
    };
    clusters.into_iter().enumerate().filter_map(own_part).collect()
}

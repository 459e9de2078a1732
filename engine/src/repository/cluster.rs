//! Follows objects from one start as a cluster would: what one deploys may hold more objects, and ConfigMaps for them.

use std::path::PathBuf;

use compose_yaml::{Span, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::index::Index;
use super::objects::{Kind, Repository, invalid, items, unknown};
use super::outline::{outline, reach};
use super::tree::from_top;
use super::{argo_cd, flux};
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Faults, Result};
use crate::building::engine::evaluate_layer;
use crate::building::root::{Definition, Deployer, Root, RootKind, Source};
use crate::manifest::load::Instance;
use crate::outside::db::{Db, File, Status};
use crate::outside::files;

/// Objects that deploy one another are followed this far.
const DEEPEST: usize = 20;

/// What someone may have applied by hand: one layer, or files of one folder.
pub(super) struct Start {
    pub home: PathBuf,
    pub items: Vec<File>,
}

#[derive(Default)]
pub(super) struct Cluster {
    pub home: PathBuf,
    pub objects: Vec<Object>,
    /// Files of objects that cannot be read, and that nothing deploys.
    pub broken: Vec<Root>,
    pub unknown: Vec<Fault>,
    /// The layers with objects that do not build.
    pub unbuilt: Vec<(PathBuf, Faults)>,
    /// The objects that are no roots, or do not generate all of theirs, each with a reason.
    pub left_out: Vec<(Deployer, Fault)>,
    /// The layers and files that its objects deploy.
    pub covered: FxHashSet<File>,
}

/// An object that deploys something from the repository.
pub(super) struct Object {
    pub deployer: Deployer,
    pub definition: Definition,
}

/// What an object deploys, and what of that cannot be known.
#[derive(Default)]
pub(super) struct Deploys {
    pub sources: Vec<Source>,
    pub unknown: Vec<Fault>,
}

/// An object that has been found, with the labels of those that led to it.
type Pending = (Value, Vec<String>);

struct Walk<'a> {
    repository: &'a Repository<'a>,
    cluster: Cluster,
    pending: Vec<Pending>,
    /// The indices in `cluster.objects`, by label.
    seen: FxHashMap<String, Vec<usize>>,
    /// What has been deployed, but not yet searched for what a Kustomization refers to.
    unsearched: Vec<Instance>,
    known: Index,
}

#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    Objects,
    References,
}

impl Cluster {
    pub fn from_start(repository: &Repository, start: &Start) -> Cluster {
        let (db, cluster) = (repository.db, Cluster { home: start.home.clone(), ..Cluster::default() });
        let (pending, seen, unsearched, known) = Default::default();
        let mut walk = Walk { repository, cluster, pending, seen, unsearched, known };
        for &item in &start.items {
            match item.status(db) {
                Status::Folder => walk.enter(item.into(), &[]),
                _ => walk.take(files::parsed_file(db, item).iter().flatten().cloned().collect(), &[]),
            }
        }
        walk.run();
        for file in
            start.items.iter().filter(|item| *item.status(db) == Status::File && !walk.cluster.covered.contains(item))
        {
            let fault = files::parsed_file(db, *file).as_ref().err().filter(|_| repository.holds_objects(*file));
            let root = |fault: &Fault| Root::broken(files::display(db, file.path(db)).into(), fault.into());
            walk.cluster.broken.extend(fault.map(root));
        }
        walk.cluster
    }
}

impl Walk<'_> {
    /// A Kustomization that takes values from a ConfigMap waits until that has been deployed, or nothing else is left.
    fn run(&mut self) {
        let mut waiting: Vec<Pending> = Vec::new();
        while !self.pending.is_empty() || !waiting.is_empty() {
            let (later, now): (Vec<_>, Vec<_>) =
                std::mem::take(&mut self.pending).into_iter().partition(|(object, _)| !references(object).is_empty());
            waiting.extend(later);
            if !now.is_empty() {
                now.into_iter().for_each(|pending| self.resolve(pending));
                continue;
            }
            self.search(|_| true);
            let is_there = |object: &Value, reference: &Value| {
                let (namespace, name) = (object.text_at(&["metadata", "namespace"]), reference.text_at(&["name"]));
                reference.text_at(&["kind"]) != "ConfigMap"
                    || self.known.get(Kind::ConfigMap, namespace, name).is_some()
            };
            let mut ready: Vec<Pending> =
                waiting.extract_if(.., |(it, _)| references(it).iter().all(|to| is_there(it, to))).collect();
            if ready.is_empty() {
                ready = std::mem::take(&mut waiting);
                self.search_ahead(&ready);
            }
            ready.into_iter().for_each(|pending| self.resolve(pending));
        }
    }

    fn search(&mut self, is_final: impl Fn(&Value) -> bool) {
        for layer in std::mem::take(&mut self.unsearched) {
            let found = self.documents(layer, Wanted::References);
            self.known.add(found.into_iter().filter(&is_final));
        }
    }

    /// Takes the ConfigMaps from what these would deploy without their variables, if no variable could change them.
    fn search_ahead(&mut self, objects: &[Pending]) {
        for (object, _) in objects {
            let mut plain = object.clone();
            plain.get_mut("spec").and_then(|spec| spec.remove("postBuild"));
            let sources = self.deploys(&plain).into_iter().flat_map(|deploys| deploys.sources);
            self.unsearched.extend(Vec::from_iter(sources.flat_map(|source| source.layer(self.repository.db))));
        }
        self.search(|document| !compose_yaml::to_yaml(document).contains('$'));
    }

    fn deploys(&self, object: &Value) -> Result<Deploys> {
        let find = |kind, namespace: &str, name: &str| {
            let written = || self.repository.written(&self.cluster.home, kind, namespace, name);
            self.known.get(kind, namespace, name).or_else(written).cloned()
        };
        match Kind::of(object) {
            Some(Kind::Kustomization) => flux::deploys(self.repository, object, &find),
            _ => argo_cd::deploys(self.repository, object),
        }
    }

    fn resolve(&mut self, (object, mut trail): Pending) {
        let (db, kind) = (self.repository.db, object.text_at(&["kind"]));
        let [namespace, name] = ["namespace", "name"].map(|key| object.text_at(&["metadata", key]));
        let (label, span) =
            (format!("{kind}/{namespace}/{name}"), object.at(&["metadata", "name"]).map_or(Span::NONE, Value::span));
        if trail.contains(&label) {
            return;
        }
        let is_set = Kind::of(&object) == Some(Kind::ApplicationSet);
        let (deploys, generated) = match is_set {
            _ if trail.len() > DEEPEST => {
                (Err(unknown(span, format!("it is deployed through more than {DEEPEST} others"))), Vec::new())
            }
            true => match argo_cd::applications(self.repository, &object) {
                Ok((applications, unknown)) => (Ok(Deploys { sources: Vec::new(), unknown }), applications),
                Err(fault) => (Err(fault), Vec::new()),
            },
            false => (check_name(name, span).and_then(|()| self.deploys(&object)), Vec::new()),
        };
        let (sources, unknown) = match deploys {
            Ok(Deploys { sources, unknown }) => (Ok(sources), unknown),
            Err(fault) if fault.code == Code::NotKnown => (Ok(Vec::new()), vec![fault]),
            Err(fault) => (Err(fault.or_at(span).into()), Vec::new()),
        };
        let is_left_out = sources.as_ref().is_ok_and(Vec::is_empty);
        let extent = if is_left_out && generated.is_empty() { "is left out" } else { "is built in part" };
        let unknown = Vec::from_iter(
            unknown.into_iter().map(|fault| fault.or_at(span).context(format!("the {kind} `{name}` {extent}"))),
        );
        let mut deployer = self.deployer(&object, span, &trail);
        trail.push(label.clone());
        self.pending.extend(generated.into_iter().map(|application| (application, trail.clone())));
        if is_left_out {
            deployer.name = check_name(name, span).map_or(String::new(), |()| deployer.name);
            self.cluster.left_out.extend(unknown.first().map(|reason| (deployer, reason.clone())));
            self.cluster.unknown.extend(unknown);
            return;
        }
        let kind = if Kind::of(&object) == Some(Kind::Kustomization) { RootKind::Flux } else { RootKind::ArgoCd };
        let destination = object.text_at(&["spec", "destination", "namespace"]).to_owned();
        let definition = Definition { unknown, destination, ..Definition::new(db, kind, span, sources) };
        let (namesakes, objects) = (self.seen.entry(label).or_default(), &mut self.cluster.objects);
        let is_repeated = |other: &Definition| *other == definition || (other.sources.is_err() && other.span == span);
        if namesakes.iter().any(|index| is_repeated(&objects[*index].definition)) {
            return;
        }
        namesakes.push(objects.len());
        let layers = Vec::from_iter(definition.sources.iter().flatten().flat_map(|source| source.layer(db)));
        deployer.name = check_name(name, span).map_or("unnamed".to_owned(), |()| deployer.name);
        objects.push(Object { deployer, definition });
        for layer in layers {
            for reached in reach(db, layer.folder) {
                self.cluster.covered.extend(outline(db, reached).read().chain([File::at(db, reached.path(db))]));
            }
            self.enter(layer, &trail);
        }
    }

    fn deployer(&self, object: &Value, span: Span, trail: &[String]) -> Deployer {
        let (db, top): (&dyn Db, _) = (self.repository.db, self.repository.top);
        let mut cluster = from_top(db, top, &self.cluster.home);
        cluster.pop_if(|last| last == "flux-system");
        let file = db.shared().file_with_id(span.file).map(|file| from_top(db, top, file.path(db)));
        let [namespace, name] = ["namespace", "name"].map(|key| object.text_at(&["metadata", key]).to_owned());
        let set =
            trail.last().and_then(|label| Some(label.strip_prefix("ApplicationSet/")?.split_once('/')?.1.to_owned()));
        Deployer { cluster: cluster.join("/"), file: file.unwrap_or_default().join("/"), namespace, name, set }
    }

    fn enter(&mut self, layer: Instance, trail: &[String]) {
        if self.repository.holds_objects(layer.folder) {
            let documents = self.documents(layer.clone(), Wanted::Objects);
            self.take(documents, trail);
        }
        self.unsearched.push(layer);
    }

    fn take(&mut self, documents: Vec<Value>, trail: &[String]) {
        let (objects, others): (Vec<_>, Vec<_>) =
            documents.into_iter().partition(|it| Kind::of(it).is_some_and(Kind::deploys));
        self.known.add(others);
        self.pending.extend(objects.into_iter().map(|object| (object, trail.to_vec())));
    }

    /// What a layer gives of the kinds that matter here. One that only lists others is not built, so that a fault in one
    /// file hides nothing in the next.
    fn documents(&mut self, start: Instance, wanted: Wanted) -> Vec<Value> {
        let (db, mut found) = (self.repository.db, Vec::new());
        let (mut seen, mut pending) = (FxHashSet::from_iter([start.folder]), vec![start]);
        while let Some(layer) = pending.pop() {
            let own = outline(db, layer.folder);
            let is_worth_building = || match wanted {
                Wanted::Objects => self.repository.holds_objects(layer.folder),
                Wanted::References => {
                    reach(db, layer.folder).iter().all(|layer| outline(db, *layer).is_self_contained())
                }
            };
            if own.only_lists {
                found.extend(own.files.iter().flat_map(|file| files::parsed_file(db, *file).iter().flatten()).cloned());
                pending.extend(
                    own.layers.iter().rev().filter(|inner| seen.insert(**inner)).map(|inner| Instance::from(*inner)),
                );
            } else if is_worth_building() {
                match evaluate_layer(db, layer.clone()) {
                    Ok(built) => found.extend(built.finished.resources.iter().map(|it| it.document.clone())),
                    Err(faults) if wanted == Wanted::Objects => {
                        let folder = files::display(db, layer.folder.path(db));
                        let reason = format!("the objects in `{folder}` are left out, since it does not build");
                        self.cluster.unknown.push(unknown(faults.0.first().map_or(Span::NONE, |it| it.span), reason));
                        self.cluster.unbuilt.push((folder.into(), faults));
                    }
                    Err(_) => {}
                }
            }
        }
        found.retain(|document| Kind::of(document).is_some());
        found
    }
}

fn references(object: &Value) -> &[Value] {
    items(object, &["spec", "postBuild", "substituteFrom"])
}

/// A root's name becomes a path and a word of a command line.
fn check_name(name: &str, span: Span) -> Result<()> {
    if name.contains("{{") || name.contains("${") {
        return Err(unknown(span, "its name holds a variable that has no value here"));
    }
    let is_name = name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.chars().all(|next| next.is_ascii_alphanumeric() || "-._".contains(next));
    if is_name { Ok(()) } else { Err(invalid(span, "an object's name is made of letters, digits, `-` and `.`")) }
}

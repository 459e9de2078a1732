//! Edits of `configMapGenerator` and `secretGenerator`. No message quotes a literal's value.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use compose_engine::{Engine, FileType, Options, World};
use compose_yaml::Value;

use super::manifest::Manifest;
use super::steps::Position;
use super::{expressions, paths, refuse, values, warn};
use crate::disk::Disk;
use crate::failure::{Failure, Outcome};

pub const CONFIG_MAPS: &str = "configMapGenerator";
pub const SECRETS: &str = "secretGenerator";

#[derive(clap::Args)]
struct Sources {
    /// The generator's name
    name: String,
    /// The generator's namespace
    #[arg(long, default_value = "", hide_default_value = true)]
    namespace: String,
    /// Files or globs, with commas between them. A file's name is its key, unless KEY is given
    #[arg(long, value_name = "[KEY=]PATH", value_delimiter = ',')]
    from_file: Vec<String>,
    /// A key and its value
    #[arg(long, value_name = "KEY=VALUE")]
    from_literal: Vec<String>,
    /// A file of KEY=VALUE lines
    #[arg(long, value_name = "PATH", default_value = "", hide_default_value = true)]
    from_env_file: String,
    /// Leaves the hash out of the name
    #[arg(long = "disableNameSuffixHash")]
    disable_name_suffix_hash: bool,
}

#[derive(clap::Args)]
pub struct AddConfigMap {
    #[command(flatten)]
    sources: Sources,
    /// What happens to a ConfigMap of this name in a base
    #[arg(long, value_parser = ["create", "merge", "replace"])]
    behavior: Option<String>,
}

#[derive(clap::Args)]
pub struct AddSecret {
    #[command(flatten)]
    sources: Sources,
    /// The type of a new Secret, such as kubernetes.io/tls
    #[arg(long = "type", value_name = "TYPE", default_value = "Opaque")]
    secret_type: String,
}

#[derive(clap::Args)]
pub struct Set {
    /// The generator's name
    name: String,
    /// The generator's namespace
    #[arg(long, default_value = "default")]
    namespace: String,
    /// A key that is among the literals, and its new value
    #[arg(long, value_name = "KEY=VALUE")]
    from_literal: Vec<String>,
    /// The namespace to move it to
    #[arg(long, value_name = "NAMESPACE", default_value = "", hide_default_value = true)]
    new_namespace: String,
}

#[derive(clap::Args)]
pub struct Remove {
    /// The generators' names, with commas between them
    names: String,
    /// Their namespace
    #[arg(long, default_value = "default")]
    namespace: String,
}

impl AddConfigMap {
    pub fn apply(&self, manifest: &mut Manifest) -> Outcome<()> {
        let needs_base = matches!(self.behavior.as_deref(), Some("merge" | "mergeContent" | "replace"));
        let position = if needs_base { Position::Late } else { Position::Early };
        self.sources.add(manifest, CONFIG_MAPS, position, |entry, _| {
            self.behavior.iter().for_each(|behavior| values::set_text(entry, "behavior", behavior));
        })
    }
}

impl AddSecret {
    pub fn apply(&self, manifest: &mut Manifest) -> Outcome<()> {
        self.sources.add(manifest, SECRETS, Position::Early, |entry, is_new| match self.secret_type.as_str() {
            "Opaque" | "" => {}
            wanted if is_new => values::set_text(entry, "type", wanted),
            wanted if wanted != values::text(entry, "type") => warn("a Secret that is already there keeps its type"),
            _ => {}
        })
    }
}

impl Sources {
    /// `adjust` is given the entry, and whether it is new.
    fn add(
        &self,
        manifest: &mut Manifest,
        key: &'static str,
        position: Position,
        adjust: impl FnOnce(&mut Value, bool),
    ) -> Outcome<()> {
        let files = self.files()?;
        let envs = Vec::from_iter((!self.from_env_file.is_empty()).then(|| self.from_env_file.clone()));
        match (envs.is_empty(), files.is_empty() && self.from_literal.is_empty()) {
            (true, true) => return refuse("give at least one of --from-file, --from-literal and --from-env-file"),
            (false, false) => return refuse("--from-env-file cannot go with --from-file or --from-literal"),
            _ => {}
        }
        let is_new = !manifest.entries(key).any(|entry| is_named(entry, &self.name, &self.namespace));
        let entry = match is_new {
            true => {
                manifest.append(key, position, values::record([("name", &*self.name), ("namespace", &self.namespace)]))
            }
            false => find(manifest, key, &self.name, &self.namespace)?,
        };
        adjust(entry, is_new);
        for (list, additions) in [("literals", &self.from_literal), ("files", &files), ("envs", &envs)] {
            additions.iter().for_each(|text| _ = values::push(values::field(entry, list), values::string(text)));
        }
        if self.disable_name_suffix_hash {
            let options = values::field(entry, "options");
            if options.as_map().unwrap_or_default().iter().any(|option| option.name() != "disableNameSuffixHash") {
                warn("--disableNameSuffixHash replaces the generator's other `options`, as it does in kustomize");
            }
            *options = values::map();
            options.set("disableNameSuffixHash", values::yes());
        }
        let entry = entry.clone();
        try_out(manifest, key, entry)
    }

    fn files(&self) -> Outcome<Vec<String>> {
        let mut files = Vec::new();
        for source in self.from_file.iter().filter(|source| !source.is_empty()) {
            let (key, pattern) = source.split_once('=').unwrap_or(("", source));
            match paths::matches_or_warning(pattern)?.as_slice() {
                paths if key.is_empty() => files.extend_from_slice(paths),
                [path] => files.push(format!("{key}={path}")),
                paths => {
                    return refuse(format!("the key `{key}` needs one file, but `{pattern}` matches {}", paths.len()));
                }
            }
        }
        Ok(files)
    }
}

impl Set {
    pub fn apply(&self, manifest: &mut Manifest, key: &'static str) -> Outcome<()> {
        if self.from_literal.is_empty() && self.new_namespace.is_empty() {
            return refuse("give --from-literal or --new-namespace");
        }
        let entry = find(manifest, key, &self.name, &self.namespace)?;
        for literal in &self.from_literal {
            let Some((name, _)) = literal.split_once('=') else { return refuse("--from-literal takes KEY=VALUE") };
            let has_key = |item: &&mut Value| item.text().split_once('=').is_some_and(|(key, _)| key == name);
            match values::items_mut(values::field(entry, "literals")).iter_mut().find(has_key) {
                // Without a span it counts as new text, and so is not taken for an expression.
                Some(item) if expressions::is_in(&values::string(literal)) => *item = values::string(literal),
                Some(item) => *item = item.with_text(literal.as_str(), item.span()),
                None => return refuse(format!("`{}` has no literal `{name}`; `edit add` adds one", self.name)),
            }
        }
        if !self.new_namespace.is_empty() {
            values::set_text(entry, "namespace", &self.new_namespace);
        }
        let entry = entry.clone();
        try_out(manifest, key, entry)
    }
}

impl Remove {
    pub fn apply(&self, manifest: &mut Manifest, key: &'static str) -> Outcome<()> {
        let remove = |name: &&str| manifest.remove_entries(key, |entry| is_named(entry, name, &self.namespace));
        let (removed, missing): (Vec<_>, Vec<_>) = self.names.split(',').partition(remove);
        if removed.is_empty() {
            return refuse(absence(key, &self.names, &self.namespace));
        }
        missing.iter().for_each(|name| warn(absence(key, name, &self.namespace)));
        Ok(())
    }
}

fn is_named(entry: &Value, name: &str, namespace: &str) -> bool {
    let is_default = |namespace| matches!(namespace, "" | "default");
    let own = values::text(entry, "namespace");
    values::text(entry, "name") == name && (own == namespace || (is_default(own) && is_default(namespace)))
}

fn absence(key: &str, name: &str, namespace: &str) -> String {
    format!("`{key}` has no entry `{name}` in the namespace `{namespace}`")
}

/// The first such entry of the last step that has one.
fn find<'a>(manifest: &'a mut Manifest, key: &'static str, name: &str, namespace: &str) -> Outcome<&'a mut Value> {
    let position = |slot| values::items(manifest.value(slot)).iter().position(|entry| is_named(entry, name, namespace));
    match manifest.slots(key).into_iter().rev().find_map(|slot| Some((slot, position(slot)?))) {
        Some((slot, index)) => Ok(&mut values::items_mut(manifest.value_mut(slot))[index]),
        None => refuse(absence(key, name, namespace)),
    }
}

/// Builds the generator alone, which finds a repeated key, a bad literal and a file that it may not read.
fn try_out(manifest: &Manifest, key: &'static str, mut entry: Value) -> Outcome<()> {
    if manifest.has_expressions() && expressions::is_written_in(&entry) {
        entry = known_sources(&entry);
    }
    let mut trial = Manifest::new(manifest.path.clone(), "")?;
    for kept in ["apiVersion", "kind", "supersedes"].into_iter().filter(|_| manifest.is_composition()) {
        values::set_text(&mut trial.document, kept, values::text(&manifest.document, kept));
    }
    values::unset(&mut entry, "behavior");
    trial.append(key, Position::Early, entry);
    expressions::guard(&mut trial, &values::map(), true)?;
    let world = Trial { disk: Disk::new()?, text: trial.rewritten()?.text, path: trial.path };
    // The places in the diagnostics are in a text that the user never sees.
    let reason = |error: compose_engine::Error| Failure::Other(error.diagnostics[0].message.clone());
    Engine::new(world, Options::default()).build(".").map(drop).map_err(reason)
}

/// What can be told of a generator's keys without values for the manifest's parameters.
fn known_sources(entry: &Value) -> Value {
    let mut known = values::record([("name", values::text(entry, "name"))]);
    for list in ["literals", "files", "envs"] {
        for item in values::get(entry, list).map(values::items).unwrap_or_default() {
            let key = item.text().split_once('=').map(|(key, _)| key).filter(|_| list != "envs");
            let (list, item) = match key.map(|key| values::string(&format!("{key}="))) {
                _ if !expressions::is_written_in(item) => (list, item.clone()),
                Some(empty) if !expressions::is_in(&empty) => ("literals", empty),
                _ => continue,
            };
            values::push(values::field(&mut known, list), item);
        }
    }
    known
}

/// The disk, with other text in one file.
struct Trial {
    disk: Disk,
    path: PathBuf,
    text: String,
}

impl World for Trial {
    fn current_dir(&self) -> PathBuf {
        self.disk.current_dir()
    }

    fn probe(&self, path: &Path) -> io::Result<FileType> {
        self.disk.probe(path)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        if path == self.path { Ok(self.text.clone().into_bytes()) } else { self.disk.read(path) }
    }

    fn list(&self, path: &Path) -> io::Result<Vec<OsString>> {
        self.disk.list(path)
    }
}

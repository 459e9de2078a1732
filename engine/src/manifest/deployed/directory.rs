//! The resources that Argo CD takes from a folder of plain manifests. They are not passed through kustomize, so some
//! that it would refuse are fine: two of one name, of which the later counts, and one with only a `generateName`.

use std::sync::Arc;

use compose_yaml::{Dialect, Span, Value};
use globset::GlobSet;
use memchr::memmem;
use rustc_hash::FxHashSet;

use super::Edited;
use crate::basics::diagnostic::{Fault, Result};
use crate::decode::shapes::{Text, shapes};
use crate::decode::{Mode, TextOrValue, decode};
use crate::manifest::{Controls, Declared, Manifest, Written, kustomization};
use crate::operations::Operation;
use crate::outside::db::{Db, File, Status};
use crate::outside::deployed::{Deployed, OUTPUT_RECORD};
use crate::outside::files;
use crate::text::unpack::unpack;

/// In the name that a resource with only a `generateName` has until the end of the build.
pub(crate) const UNNAMED: &str = "(generated ";

shapes! {
    struct Directory {
        recurse: bool,
        include: Text,
        exclude: Text,
    }
}

/// The files that may hold manifests, each with its path from `folder`, in the order in which Argo CD reads them.
pub(crate) fn files_in(db: &dyn Db, folder: File, settings: &Value) -> Result<Vec<(String, File)>> {
    let Directory { recurse, include, exclude } = decode(settings, Mode::TypedPlugin)?;
    // A `*` matches across folders.
    let matcher =
        |glob: &Text| (!glob.is_empty()).then(|| files::glob::matcher(&glob.replace("**", "*"), glob.span)).transpose();
    let (include, exclude): (Option<GlobSet>, _) = (matcher(&include)?, matcher(&exclude)?);
    let (mut found, mut pending) = (Vec::new(), vec![(String::new(), folder)]);
    while let Some((path, entry)) = pending.pop() {
        if *entry.status(db) != Status::Folder {
            let file = files::locate(db, folder.path(db), path.as_ref());
            match file.status(db) {
                Status::Missing | Status::Folder | Status::Special => {}
                _ => found.push(files::expect(db, file, &Status::File, &path, settings.span()).map(|()| (path, file))?),
            }
            continue;
        }
        if entry != folder && files::present(db, entry, [OUTPUT_RECORD]).next().is_some() {
            continue;
        }
        for name in files::names_in(db, entry).iter().rev().filter_map(|name| name.to_str()) {
            let path = if path.is_empty() { name.to_owned() } else { format!("{path}/{name}") };
            let inner = File::unnoted(db, &entry.path(db).join(name));
            let is_manifest = [".yaml", ".yml", ".json", ".jsonnet"].iter().any(|ending| name.ends_with(ending))
                && include.as_ref().is_none_or(|glob| glob.is_match(&path))
                && !exclude.as_ref().is_some_and(|glob| glob.is_match(&path));
            if if *inner.status(db) == Status::Folder { recurse && name != ".git" } else { is_manifest } {
                pending.push((path, inner));
            }
        }
    }
    Ok(found)
}

pub(super) fn manifest(db: &dyn Db, folder: File, deployed: &Deployed) -> Result<Manifest> {
    let (span, mut unnamed) = (deployed.span, 0);
    let read = |(path, file): (String, File)| {
        files::permit(db, folder, file, &path, span)?;
        documents(db, file, &mut unnamed).map_err(|fault| fault.or_at(span))
    };
    let mut all: Vec<Value> = Fault::gather(files_in(db, folder, &deployed.settings)?.into_iter().map(read))?.concat();
    let mut seen = FxHashSet::default();
    all.reverse();
    all.retain(|document| {
        let group = document.text_at(&["apiVersion"]).split_once('/').map_or("", |(group, _)| group);
        let [namespace, name] = ["namespace", "name"].map(|key| document.text_at(&["metadata", key]));
        seen.insert([group, document.text_at(&["kind"]), namespace, name].map(str::to_owned))
    });
    let written = Edited::listing(Vec::new(), span).0;
    let operation = Operation::Resources(all.into_iter().rev().map(TextOrValue::Value).collect());
    let manifest = kustomization::read(&written);
    let step = Declared::new(operation, Controls::none(), written, span);
    Ok(Manifest { steps: vec![Written::Plain(Arc::new(step))], ..manifest })
}

/// None for YAML that is about something else, such as a chart's values.
fn documents(db: &dyn Db, file: File, unnamed: &mut usize) -> Result<Vec<Value>> {
    let bytes = files::bytes(db, file)?;
    let has = |text: &str| memmem::find(bytes, text.as_bytes()).is_some();
    if has("+argocd:skip-file-rendering") || file.path(db).extension().is_some_and(|ending| ending == "jsonnet") {
        return Ok(Vec::new());
    }
    if let (Ok(documents), None) = (files::parsed_file(db, file), files::lost_documents(db, file)) {
        return Ok(documents.clone());
    }
    let is_json = file.path(db).extension().is_some_and(|ending| ending == "json");
    let claims_resources = is_json || ["apiVersion:", "kind:", "metadata:"].into_iter().all(has);
    let mut documents =
        match files::text(db, file).and_then(|text| Ok(compose_yaml::read(&text, file.id(db), Dialect::Resource)?)) {
            Err(_) if !claims_resources => Vec::new(),
            documents => documents?,
        };
    documents.retain(|document| !document.is_null());
    if !claims_resources && documents.first().is_some_and(|first| first.get("kind").is_none()) {
        return Ok(Vec::new());
    }
    for metadata in documents.iter_mut().filter_map(|document| document.get_mut("metadata")) {
        if let Some(prefix) = metadata.get("generateName").filter(|_| metadata.text_at(&["name"]).is_empty()) {
            *unnamed += 1;
            let (name, span): (_, Span) = (format!("{}{UNNAMED}{unnamed:06})", prefix.text()), prefix.span());
            metadata.set("name", Value::string(name, span));
        }
    }
    unpack(documents)
}

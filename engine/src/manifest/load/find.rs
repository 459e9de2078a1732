//! Chooses a folder's manifest.

use compose_yaml::{Dialect, Span, Value};

use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Result, nearest};
use crate::expression::repeated_keys;
use crate::manifest::{Manifest, as_written, bare_words, composition, kustomization};
use crate::outside::db::{Db, File, Reading};
use crate::outside::files;
use crate::step::{Format, Kind, StepOptions};

struct Found {
    name: &'static str,
    file: File,
    document: Value,
}

/// A folder's manifest as it is written. Rerun when that file changes, or another manifest comes or goes.
#[salsa::tracked]
pub(crate) fn parsed_manifest(db: &dyn Db, folder: File) -> Result<(File, Manifest)> {
    if let Some(deployed) = folder.deployed(db) {
        return crate::manifest::deployed::read(db, folder, deployed);
    }
    let (file, document, kind) = manifest_file(db, folder)?;
    // kustomize ignores what follows a kustomization.
    if (kind == Kind::Composition || document.is_null())
        && let Some(later) = files::later_document(db, file)
    {
        return Err(not_first(&later));
    }
    let read = if kind == Kind::Composition { composition::read } else { kustomization::read };
    let mut manifest = read(&document);
    if manifest.format >= Format::V2 {
        manifest.faults.note(bare_words::check(&document));
        // Only this dialect keeps both of a repeated key.
        let (text, id) = files::manifest_text(db, file)?;
        if let Ok(written) = compose_yaml::read_first(&text, id, Dialect::Resource) {
            manifest.faults.note(repeated_keys(&written));
        }
    }
    if kind != Kind::Composition && file.size(db) < files::LARGE_FILE {
        let bytes = files::manifest_bytes(db, file).clone()?;
        as_written::drop_all(&mut manifest, bytes, file.id_for(db, Reading::Manifest));
    }
    manifest.faults.0.iter_mut().for_each(|fault| fault.span = fault.span.or(file.start(db)));
    Ok((file, manifest))
}

/// The manifest that a build uses, if it is well formed. Unlike a build, an edit may start from an empty kustomization.
pub(crate) fn editable_manifest(db: &dyn Db, folder: File) -> Result<File> {
    let (file, mut document, kind) = manifest_file(db, folder)?;
    let lacks_resources = document.as_map().is_some() && document.get("resources").is_none_or(Value::is_null);
    if kind != Kind::Composition && (lacks_resources || document.is_null()) {
        document.set("resources", Value::empty_list(Span::NONE));
    }
    let read = if kind == Kind::Composition { composition::read } else { kustomization::read };
    read(&document).checked().map_err(|fault| fault.or_at(file.start(db)))?;
    Ok(file)
}

/// The manifest that a build uses, its first document, and whether it is a composition or a kustomization.
pub(crate) fn manifest_file(db: &dyn Db, folder: File) -> Result<(File, Value, Kind)> {
    let kustomization = one(db, folder, present(db, folder, kustomization::FILE_NAMES).collect::<Result<_>>()?)?;
    let mut compositions = Vec::new();
    for found in present(db, folder, composition::FILE_NAMES) {
        match found {
            Ok(found) if is_composition(&found.document) => compositions.push(found),
            Ok(found) if api_version(&found.document).starts_with("compose/") => {
                let span = found.document.get("apiVersion").map_or(Span::NONE, Value::span);
                let message = format!("this compose does not know the format `{}`", api_version(&found.document));
                return Err(Fault::new(Code::Unsupported, span, message).hint(format!(
                    "it reads up to `{}`; a newer compose may read this one",
                    Format::NEWEST.api_version()
                )));
            }
            Ok(found) if found.document.is_null() => {
                let later = files::later_document(db, found.file);
                if let Some(later) = later.filter(is_composition) {
                    return Err(not_first(&later));
                }
            }
            // A file that does not parse is somebody else's only if it never claims to be a composition.
            Err(fault) if kustomization.is_none() || claims_to_compose(db, &fault) => return Err(fault),
            Ok(_) | Err(_) => {}
        }
    }
    match (kustomization, one(db, folder, compositions)?) {
        (Some(old), Some(new)) => {
            check_supersedes(db, folder, &old, &new)?;
            Ok((new.file, new.document, Kind::Composition))
        }
        (None, Some(found)) => Ok((found.file, found.document, Kind::Composition)),
        (Some(found), None) => Ok((found.file, found.document, Kind::Kustomization)),
        (None, None) => Err(no_manifest(db, folder)),
    }
}

/// A guess, made without parsing, at whether loading the layer will wait for a server.
pub(crate) fn may_fetch(db: &dyn Db, folder: File) -> bool {
    let names = kustomization::FILE_NAMES.into_iter().chain(composition::FILE_NAMES);
    let text = files::present(db, folder, names).next().and_then(|(_, file)| files::manifest_text(db, file).ok());
    let is_listed = |line: &str| {
        let mut entries = line.split('#').next().unwrap_or_default().split([' ', '[', ']', ',', '"', '\'']);
        entries.any(crate::outside::remote::is_address)
    };
    text.is_some_and(|(text, _)| text.lines().any(is_listed))
}

fn present(db: &dyn Db, folder: File, names: [&'static str; 3]) -> impl Iterator<Item = Result<Found>> {
    files::present(db, folder, names).map(move |(name, file)| {
        files::permit(db, folder, file, name, Span::NONE)?;
        let mut document = files::first_document(db, file)?;
        let format = Format::of_composition(api_version(&document));
        if format.is_some_and(|format| StepOptions::of_layer(db, folder, format).keeps_written_keys) {
            let (text, id) = files::manifest_text(db, file)?;
            document = compose_yaml::read_first(&text, id, Dialect::WrittenKeys)?;
        }
        Ok(Found { name, file, document })
    })
}

fn not_first(document: &Value) -> Fault {
    let start = Span { end: document.span().start, ..document.span() };
    Fault::new(Code::InvalidManifest, start, "a manifest is one document, but a `---` line starts another here")
        .hint("remove the `---` line above")
}

fn api_version(document: &Value) -> &str {
    document.get("apiVersion").map_or("", Value::text)
}

fn is_composition(document: &Value) -> bool {
    Format::of_composition(api_version(document)).is_some()
}

fn claims_to_compose(db: &dyn Db, fault: &Fault) -> bool {
    let bytes = db.shared().file_with_id(fault.span.file).and_then(|file| files::bytes(db, file).ok());
    bytes.is_some_and(|bytes| memchr::memmem::find(bytes, b"compose/v").is_some())
}

fn one(db: &dyn Db, folder: File, mut found: Vec<Found>) -> Result<Option<Found>> {
    match found.as_slice() {
        [first, second, ..] => Err(both(db, folder, first, second).hint("delete one of them")),
        _ => Ok(found.pop()),
    }
}

fn both(db: &dyn Db, folder: File, first: &Found, second: &Found) -> Fault {
    let message = format!("`{}` has both {} and {}", files::display(db, folder.path(db)), first.name, second.name);
    Fault::new(Code::TwoManifests, second.file.start(db), message)
}

fn check_supersedes(db: &dyn Db, folder: File, old: &Found, new: &Found) -> Result<()> {
    let digest = composition::digest(&old.document);
    match new.document.get("supersedes") {
        Some(recorded) if recorded.text() == digest => Ok(()),
        Some(recorded) => {
            let message = format!("{} has changed since {} superseded it", old.name, new.name);
            Err(Fault::new(Code::TwoManifests, recorded.span(), message)
                .hint(format!("carry the change over and set `supersedes: {digest}`, or delete one of the two files")))
        }
        None => Err(both(db, folder, old, new)
            .hint(format!("delete one of them, or add `supersedes: {digest}` to use the composition"))),
    }
}

fn no_manifest(db: &dyn Db, folder: File) -> Fault {
    let message = format!("`{}` has no kustomization.yaml or composition.yaml", files::display(db, folder.path(db)));
    let fault = Fault::new(Code::NoManifest, Span::NONE, message);
    let names = || files::names_in(db, folder).iter().filter_map(|name| name.to_str());
    let mut wanted = composition::FILE_NAMES.into_iter().chain(kustomization::FILE_NAMES);
    match wanted.find_map(|wanted| Some((wanted, nearest(wanted, names())?))) {
        Some((wanted, found)) if wanted == found && composition::FILE_NAMES.contains(&found) => fault
            .hint(format!("`{found}` is a composition only if it has `apiVersion: {}`", Format::NEWEST.api_version())),
        Some((wanted, found)) if wanted == found => fault.hint(format!("`{found}` is not a regular file")),
        Some((wanted, found)) => fault.hint(format!("is `{found}` meant to be `{wanted}`?")),
        None => fault,
    }
}

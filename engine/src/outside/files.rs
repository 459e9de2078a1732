//! Finding files. Links are followed here, one name at a time, so that each is a tracked input and the load
//! restriction judges where a path really leads.

mod content;
mod documents;
pub(crate) mod fetched;
pub(crate) mod glob;
pub(crate) mod ignored;
mod shift;

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::Ordering;

use compose_yaml::Span;

pub(crate) use self::content::{LARGE_FILE, bytes, text};
pub(crate) use self::documents::{
    first_document, has_only_moved, later_document, lost_documents, manifest_bytes, manifest_text, parsed_file,
    parsed_once, shift,
};
pub(crate) use self::shift::Shift;
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Result};
use crate::outside::db::{Db, File, Status};
use crate::outside::looks::{self, Depth};
use crate::outside::options::LoadRestrictor;
use crate::outside::remote;

const MOST_LINKS: usize = 40;

/// Where `written` leads from `folder`, which may be nowhere. As in kustomize, `a/..` cancels out before links count.
pub(crate) fn locate(db: &dyn Db, folder: &Path, written: &Path) -> File {
    let mut parts: Vec<Component> = Vec::new();
    for part in written.components() {
        match (part, parts.last()) {
            (Component::ParentDir, Some(Component::Normal(_))) => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    follow(db, with_room(folder, written.as_os_str().len()), &parts, &mut 0)
}

/// A copy to which so many bytes can be added without moving it.
fn with_room(folder: &Path, room: usize) -> PathBuf {
    let mut path = PathBuf::with_capacity(folder.as_os_str().len() + 1 + room);
    path.push(folder);
    path
}

fn follow(db: &dyn Db, mut path: PathBuf, parts: &[Component], links: &mut usize) -> File {
    let mut reached = None;
    for (index, part) in parts.iter().enumerate() {
        // Nothing below a missing folder is a link. Tracking each name of a very long path would be quadratic.
        if parts.len() > MOST_LINKS
            && reached.is_some_and(|file: File| *file.status(db) == Status::Missing)
            && parts[index..].iter().all(|part| matches!(part, Component::Normal(_)))
        {
            path.extend(&parts[index..]);
            return File::at(db, &path);
        }
        reached = None;
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(path.pop()),
            Component::Prefix(_) | Component::RootDir => path.push(part),
            Component::Normal(name) => {
                path.push(name);
                let mut file = File::at(db, &path);
                if let Status::Link(target) = file.status(db) {
                    *links += 1;
                    if *links > MOST_LINKS {
                        return file;
                    }
                    path.pop();
                    file = follow(db, path, &target.components().collect::<Vec<_>>(), links);
                    if *links > MOST_LINKS {
                        return file;
                    }
                    path = file.path(db).to_owned();
                }
                reached = Some(file);
            }
        }
    }
    reached.unwrap_or_else(|| File::at(db, &path))
}

/// Those of `names` that lead from `folder` to a regular file, each with that file.
pub(crate) fn present<'n>(
    db: &dyn Db,
    folder: File,
    names: impl IntoIterator<Item = &'n str>,
) -> impl Iterator<Item = (&'n str, File)> {
    let mut path = with_room(folder.path(db), 32);
    let names = names.into_iter().filter(move |name| {
        path.push(name);
        let may_exist = File::may_exist(db, &path);
        path.as_mut_os_string().clear();
        path.push(folder.path(db));
        may_exist
    });
    let located = names.map(move |name| (name, locate(db, folder.path(db), Path::new(name))));
    located.filter(move |(_, file)| *file.status(db) == Status::File)
}

/// The file that a manifest in `folder` names, if it may be read.
pub(crate) fn open(db: &dyn Db, folder: File, written: &str, span: Span) -> Result<File> {
    if remote::address::is_http(written) {
        return fetched::download(db, written, span);
    }
    let file = locate(db, folder.path(db), Path::new(written));
    fetched::confine(db, folder, file.path(db), written, span)?;
    expect(db, file, &Status::File, written, span)?;
    permit(db, folder, file, written, span)?;
    Ok(file)
}

/// Says why `file` is not the file or folder that was wanted.
pub(crate) fn expect(db: &dyn Db, file: File, wanted: &Status, written: &str, span: Span) -> Result<()> {
    let problem = match file.status(db) {
        status if status == wanted => return Ok(()),
        Status::Missing => {
            let fault = Fault::new(Code::Unreadable, span, format!("`{written}` does not exist"));
            return Err(suggest_neighbour(db, file, fault));
        }
        Status::File => "is a file, not a folder",
        Status::Folder => "is a folder, not a file",
        Status::Link(_) => "is a loop of symbolic links",
        Status::Special => "is a pipe, socket or device, not a regular file",
        Status::Unreadable(reason) => &format!("cannot be read: {reason}"),
    };
    Err(Fault::new(Code::Unreadable, span, format!("`{written}` {problem}")))
}

fn suggest_neighbour(db: &dyn Db, missing: File, fault: Fault) -> Fault {
    let path = missing.path(db);
    let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else { return fault };
    let names = names_in(db, File::at(db, parent)).iter().filter_map(|name| name.to_str());
    match crate::basics::diagnostic::nearest(&name.to_string_lossy(), names) {
        Some(near) => fault.hint(format!("did you mean `{near}`?")),
        None => fault.hint("a path is relative to the folder of the manifest that holds it"),
    }
}

/// Applies the load restriction, which no flag lifts for a remote layer.
pub(crate) fn permit(db: &dyn Db, folder: File, file: File, written: &str, span: Span) -> Result<()> {
    if file.path(db).starts_with(folder.path(db)) {
        return Ok(());
    }
    let hint = match db.shared().options.load_restrictor {
        _ if fetched::is_remote(db, folder) => "a remote layer may only read files in its own folder",
        LoadRestrictor::None => return Ok(()),
        LoadRestrictor::RootOnly => {
            "move the file, import its folder as a layer, or pass --load-restrictor LoadRestrictionsNone"
        }
    };
    let message = format!("`{written}` is not in or below `{}`", display(db, folder.path(db)));
    Err(Fault::new(Code::OutsideLayer, span, message).hint(hint))
}

/// A path as the user would type it: relative to the current folder if that is near, and with forward slashes.
pub(crate) fn display(db: &dyn Db, path: &Path) -> String {
    const MOST_PARENTS: usize = 3;
    if let Some(url) = fetched::display(db, path) {
        return url;
    }
    let near = db.shared().current_dir.ancestors().take(MOST_PARENTS + 1).enumerate();
    let mut near = near.filter(|(parents, base)| *parents == 0 || base.parent().is_some());
    let Some((parents, rest)) = near.find_map(|(parents, base)| Some((parents, path.strip_prefix(base).ok()?))) else {
        return path.display().to_string();
    };
    let parts: Vec<Cow<str>> =
        std::iter::repeat_n("..".into(), parents).chain(rest.iter().map(|name| name.to_string_lossy())).collect();
    if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
}

/// The sorted names in a folder; none if it cannot be listed. Rerun when the folder's revision rises.
#[salsa::tracked(returns(deref))]
pub(crate) fn names_in(db: &dyn Db, folder: File) -> Vec<OsString> {
    folder.revision(db);
    looks::note(db, folder, Depth::Names);
    folder.is_listed(db).store(true, Ordering::Relaxed);
    list(db, folder)
}

/// Whether [`names_in`] has given an answer that no longer holds.
pub(super) fn has_other_names(db: &dyn Db, folder: File) -> bool {
    folder.is_listed(db).load(Ordering::Relaxed) && names_in(db, folder) != list(db, folder)
}

fn list(db: &dyn Db, folder: File) -> Vec<OsString> {
    let mut names = db.shared().world.list(folder.path(db)).unwrap_or_default();
    names.sort();
    names
}

//! The globs that kustomize's `edit` takes: `*`, `?` and `[…]`, each within one name.

use std::fs;
use std::path::{Component, Path};

use globset::{GlobBuilder, GlobSet};

use crate::failure::{Failure, Outcome};

fn is_glob(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

pub fn matcher(pattern: &str) -> Outcome<GlobSet> {
    let mut simple = String::new();
    for character in pattern.chars() {
        match character {
            '*' if simple.ends_with('*') => {}
            '{' | '}' => simple.extend(['[', character, ']']),
            _ => simple.push(character),
        }
    }
    compile(&simple).map_err(|error| Failure::Other(format!("`{pattern}` is not a glob: {}", error.kind())))
}

/// A glob in a composition's syntax. A set reports one that is too large, where a single matcher would panic.
pub fn compile(pattern: &str) -> Result<GlobSet, globset::Error> {
    GlobSet::new([GlobBuilder::new(pattern).literal_separator(true).build()?])
}

/// The paths that exist and match, sorted. A path without wildcards stays as it is written. Hidden files match only
/// a last part that starts with a dot.
pub fn expand(pattern: &str) -> Outcome<Vec<String>> {
    if !is_glob(pattern) {
        return Ok(fs::symlink_metadata(pattern).map(|_| pattern.to_owned()).into_iter().collect());
    }
    let parts: Vec<_> = Path::new(pattern).components().filter(|part| *part != Component::CurDir).collect();
    let mut paths = vec![String::new()];
    for (index, part) in parts.iter().enumerate() {
        let text = part.as_os_str().to_string_lossy();
        if !matches!(part, Component::Normal(_)) || !is_glob(&text) {
            paths = paths.iter().map(|path| join(path, &text)).collect();
            continue;
        }
        let (matcher, takes_hidden) = (matcher(&text)?, index + 1 < parts.len() || text.starts_with('.'));
        let matches = |folder: &String| {
            let entries = fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
            let mut names: Vec<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
            names.retain(|name| matcher.is_match(name) && (takes_hidden || !name.starts_with('.')));
            names.sort();
            names.iter().map(|name| join(folder, name)).collect::<Vec<_>>()
        };
        paths = paths.iter().flat_map(matches).collect();
    }
    paths.retain(|path| fs::symlink_metadata(path).is_ok());
    Ok(paths)
}

fn join(folder: &str, name: &str) -> String {
    portable(&Path::new(folder).join(name))
}

/// A path as a manifest has it, with `/` on every system.
pub fn portable(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

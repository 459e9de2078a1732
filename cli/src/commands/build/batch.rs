//! `--out-dir`: many roots with one cache, each to a file of its own.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Component, Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use compose_engine::{Build, Engine, Error, OUTPUT_RECORD, Root};
use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;

use super::record::{self, Record};
use super::{Arguments, timings};
use crate::atomic;
use crate::digest::digest;
use crate::failure::{Failure, Outcome, RootFailures};
use crate::roots;
use crate::terminal::tell;

/// Which pass over the roots this is.
#[derive(Clone, Copy)]
pub enum Round {
    First,
    /// One that `--watch` makes after a change, which may leave most roots as they were.
    Later,
}

pub fn run(engine: &Engine, arguments: &Arguments, out: &Path, round: Round) -> Outcome {
    let started = Instant::now();
    let patterns = roots::or_here(&arguments.roots);
    let (files, roots): (Vec<PathBuf>, Vec<Root>) =
        destinations(find(engine, arguments, &patterns, out)?, out)?.into_iter().unzip();
    // A folder that has never had more than plain paths and globs gets no file that its user has not asked for.
    let keeps_record =
        arguments.prune || patterns.iter().any(|it| roots::is_search(it)) || out.join(OUTPUT_RECORD).exists();
    let written = Mutex::new(Vec::new());
    let invalid = super::invalid(engine, arguments, &roots)?;
    let progress = progress_bar(roots.len(), arguments.quiet);
    let (updated, failed, warned) = (AtomicUsize::new(0), Mutex::new(BTreeMap::new()), Mutex::new(HashSet::new()));
    engine.build_roots(&roots, |index, build| {
        let keep = |build: Build| {
            if invalid.contains(roots[index].label()) {
                return Err(Failure::Other("the API server would refuse the output".to_owned()));
            }
            if !holds(&files[index], &build) {
                save(&build, &files[index])?;
                updated.fetch_add(1, Ordering::Relaxed);
            }
            if keeps_record {
                let digest = digest(build.pieces().map(str::as_bytes));
                written.lock().push((files[index].as_path(), &roots[index], digest));
            }
            // A warning about a shared base comes up in every root that imports it.
            let mut warned = warned.lock();
            let new: Vec<_> =
                build.warnings().iter().filter(|found| warned.insert(found.to_string())).cloned().collect();
            Ok(super::warnings(&new, arguments))
        };
        match build.map_err(Failure::from).and_then(keep) {
            Ok(warnings) if warnings.is_empty() => {}
            Ok(warnings) => progress.suspend(|| tell(&warnings)),
            Err(failure) => _ = failed.lock().insert(index, failure),
        }
        progress.inc(1);
    });
    progress.finish_and_clear();
    let mut failures = RootFailures::default();
    failed.into_inner().into_iter().for_each(|(index, failure)| failures.add(roots[index].label(), failure));
    tell(&failures.text("was not built", "were not built"));
    let (all, failed) = (roots.len(), failures.count());
    if keeps_record {
        let run =
            record::Run { engine, out, patterns: &patterns, files: written.into_inner(), has_failures: failed > 0 };
        let removed = run.record(arguments.prune)?;
        tell(if arguments.quiet { "" } else { &removed });
    }
    timings::report(engine);
    if !arguments.quiet {
        let tally = format!("of {all} roots in {:.1} ms", started.elapsed().as_secs_f64() * 1e3);
        tell(&match (round, updated.into_inner()) {
            (Round::First, _) => format!("built {} {tally}\n", all - failed),
            (Round::Later, updated) if failed == 0 => format!("updated {updated} {tally}\n"),
            (Round::Later, updated) => format!("updated {updated} {tally}; {failed} failed\n"),
        });
    }
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn progress_bar(roots: usize, quiet: bool) -> ProgressBar {
    if quiet || roots < 2 {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("{bar:40} {pos} of {len} roots").expect("the template is valid");
    ProgressBar::new(roots as u64).with_style(style)
}

fn find(engine: &Engine, arguments: &Arguments, patterns: &[PathBuf], out: &Path) -> Outcome<Vec<Root>> {
    let mut found = engine.find_roots(patterns);
    if !arguments.quiet {
        tell(&roots::unknown(&found.unknown));
    }
    if arguments.prune {
        // The last root of a pattern can go too. One that never had any is a slip.
        let (record, _) = Record::read(out)?;
        let has_place = |error: &Error| error.diagnostics.iter().any(|fault| fault.place.is_some());
        found.unmatched.retain(|(pattern, error)| has_place(error) || !record.has_pattern(pattern));
    }
    roots::accept(engine, found)
}

/// Each output file with its root.
fn destinations(roots: Vec<Root>, out: &Path) -> Outcome<BTreeMap<PathBuf, Root>> {
    let mut files: BTreeMap<PathBuf, Root> = BTreeMap::new();
    for root in roots {
        let file = out.join(root.name().map_or_else(|| file_name(root.label()), |name| file_name(Path::new(name))));
        let first = files.entry(file.clone()).or_insert_with(|| root.clone());
        let (first, root) = (first.label(), root.label());
        let is_named = [first, root].iter().any(|label| roots::is_search(label));
        if first != root && (is_named || dunce::canonicalize(first).ok() != dunce::canonicalize(root).ok()) {
            let (first, root, file) = (first.display(), root.display(), file.display());
            return Err(Failure::Other(format!("`{first}` and `{root}` would both be written to `{file}`")));
        }
    }
    Ok(files)
}

/// `DIR.yaml`, kept inside the output folder: a leading `/` or `..` is dropped, and `.` takes the folder's own name.
fn file_name(root: &Path) -> PathBuf {
    let mut name = PathBuf::new();
    for part in root.components() {
        match part {
            Component::Normal(part) => name.push(part),
            Component::ParentDir => _ = name.pop(),
            Component::CurDir | Component::RootDir | Component::Prefix(_) => {}
        }
    }
    if name.as_os_str().is_empty() {
        let folder = dunce::canonicalize(root).unwrap_or_default();
        name.push(folder.file_name().unwrap_or("root".as_ref()));
    }
    name.with_added_extension("yaml")
}

fn save(build: &Build, file: &Path) -> Outcome<()> {
    file.parent().map_or(Ok(()), fs::create_dir_all).map_err(atomic::cannot_write(file))?;
    atomic::write(file, build.pieces())
}

fn holds(file: &Path, build: &Build) -> bool {
    let length: usize = build.pieces().map(str::len).sum();
    let same_length = fs::metadata(file).is_ok_and(|found| found.is_file() && found.len() == length as u64);
    let Some(old) = same_length.then(|| fs::File::open(file).ok()).flatten() else { return false };
    let mut old = BufReader::with_capacity(64 << 10, old);
    build.pieces().all(|piece| {
        let mut rest = piece.as_bytes();
        while !rest.is_empty() {
            let read = old.fill_buf().unwrap_or_default();
            let length = read.len().min(rest.len());
            if length == 0 || read[..length] != rest[..length] {
                return false;
            }
            old.consume(length);
            rest = &rest[length..];
        }
        true
    })
}

//! `compose roots`: a repository's roots, or those that a change touches.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::ExitCode;

use compose_engine::{Absence, Description, Engine, Found, Root, RootKind};
use serde_json::{Value, json};

use crate::failure::{Failure, Outcome, RootFailures};
use crate::flags::BuildFlags;
use crate::render::escaped;
use crate::revision::Revision;
use crate::roots;
use crate::terminal::{print, tell};

#[derive(clap::Args)]
pub struct Arguments {
    /// DIR/..., @NAME, folders or globs [default: ./...]
    #[arg(value_name = "ROOT")]
    roots: Vec<PathBuf>,
    /// Prints a list of objects, such as a CI matrix takes
    #[arg(long)]
    json: bool,
    /// Lists only the roots that are new or deleted since this git revision, or that read something changed
    #[arg(long, value_name = "REV")]
    changed: Option<String>,
    #[command(flatten)]
    flags: BuildFlags,
}

#[derive(Clone, Copy, PartialEq)]
enum Change {
    New,
    Changed,
    Deleted,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let patterns = if arguments.roots.is_empty() { vec![PathBuf::from("./...")] } else { arguments.roots.clone() };
    let mut options = arguments.flags.options_for_many();
    options.tracks_inputs = arguments.changed.is_some();
    let now = Engine::new(arguments.flags.world()?, options);
    let found = now.find_roots(&patterns);
    tell(&roots::unknown(&found.unknown));
    let mut list = List::default();
    match &arguments.changed {
        None => roots::accept(&now, found)?.iter().for_each(|root| list.add(&now, root, None)),
        Some(rev) => {
            let revision = Revision::open(arguments.flags.world()?, rev, &patterns)?;
            let then = Engine::new(revision.clone(), arguments.flags.options_for_many());
            tell(&revision.overlooked(&now, &patterns, &found.roots)?);
            list.add_changes((&then, then.find_roots(&patterns)), (&now, found), &revision.changed())?;
        }
    }
    let text =
        if arguments.json { format!("{:#}\n", Value::from_iter(list.entries.iter().map(json))) } else { list.text() };
    print([text.as_str()])?;
    tell(&list.needs());
    tell(&list.failures.text("is broken", "are broken"));
    Ok(if list.failures.count() == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

#[derive(Default)]
struct List {
    entries: Vec<(Root, Description, Option<Change>)>,
    failures: RootFailures,
}

impl List {
    fn add(&mut self, engine: &Engine, root: &Root, change: Option<Change>) {
        match engine.describe(root) {
            Ok(description) => self.entries.push((root.clone(), description, change)),
            // That a broken root has gone is no trouble.
            Err(_) if change == Some(Change::Deleted) => {}
            Err(error) => self.failures.add(root.label(), error.into()),
        }
    }

    fn add_changes(
        &mut self,
        (then, mut old): (&Engine, Found),
        (now, mut new): (&Engine, Found),
        changed: &[PathBuf],
    ) -> Outcome<()> {
        let hiding = roots::new_faults(&old, &new).first().map(|(_, error)| error.clone());
        // A pattern may stand for nothing on one side, unless a fault in some file is the reason.
        for (pattern, error) in &new.unmatched {
            if error.diagnostics.iter().any(|it| it.place.is_some())
                || old.unmatched.iter().any(|(own, _)| own == pattern)
            {
                return Err(Failure::Build(error.clone()));
            }
        }
        old.roots.retain(|root| !then.describe(root).is_err_and(|error| roots::is_absent(&error)));
        let mut before: HashMap<_, _> = old.roots.iter().map(|root| (root.label(), root)).collect();
        new.roots.retain(|root| {
            !before.contains_key(root.label()) || !now.describe(root).is_err_and(|it| roots::is_absent(&it))
        });
        for (root, is_affected) in new.roots.iter().zip(now.affected(&new.roots, changed)) {
            match before.remove(root.label()) {
                None => self.add(now, root, Some(Change::New)),
                Some(old) if is_affected || old != root => self.add(now, root, Some(Change::Changed)),
                Some(_) => {}
            }
        }
        let lacking = Vec::from_iter(old.roots.iter().filter(|root| before.contains_key(root.label())));
        let former = Vec::from_iter(lacking.iter().map(|root| (root.label(), root.deployers())));
        for (root, absence) in lacking.iter().zip(now.absences(&new, &former)) {
            match (absence, hiding.as_ref().filter(|_| !root.deployers().is_empty())) {
                (Absence::Unknown(reason), _) => {
                    tell(&roots::unknown(Some(reason).filter(|it| !new.unknown.contains(it)).as_slice()));
                    self.add(then, root, Some(Change::Changed));
                }
                (Absence::Broken(error), _) => self.failures.add(root.label(), error.into()),
                (_, Some(error)) => self.failures.add(root.label(), error.clone().into()),
                (_, None) => self.add(then, root, Some(Change::Deleted)),
            }
        }
        Ok(())
    }

    fn text(&self) -> String {
        let line = |(root, _, change): &(Root, Description, Option<Change>)| {
            let note = match change {
                Some(Change::New) => " (new)",
                Some(Change::Deleted) => " (deleted)",
                Some(Change::Changed) | None => "",
            };
            format!("{}{note}\n", escaped(&root.label().to_string_lossy()))
        };
        self.entries.iter().map(line).collect()
    }

    fn needs(&self) -> String {
        let needy = self.entries.iter().filter(|(_, description, _)| !description.flags.is_empty());
        let line = |(root, description, _): &(Root, Description, _)| {
            format!("`{}` needs {}\n", escaped(&root.label().to_string_lossy()), description.flags.join(" "))
        };
        needy.map(line).collect()
    }
}

fn json((root, description, change): &(Root, Description, Option<Change>)) -> Value {
    let kind = match root.kind() {
        RootKind::Listed => "listed",
        RootKind::Flux => "flux",
        RootKind::ArgoCd => "argocd",
        _ => "layer",
    };
    let mut entry = json!({
        "root": root.label().to_string_lossy(),
        "name": root.name(),
        "path": root.folder().to_string_lossy(),
        "kind": kind,
        "definedAt": description.place.as_ref().map(|place| json!({"file": place.file, "line": place.line})),
        "flags": description.flags,
    });
    match change {
        Some(Change::New) => entry["change"] = json!("new"),
        Some(Change::Changed) => entry["change"] = json!("changed"),
        Some(Change::Deleted) => entry["change"] = json!("deleted"),
        None => {}
    }
    entry
}

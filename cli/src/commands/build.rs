//! `compose build`: one root to stdout or a file, or many to a folder.

mod batch;
mod output;
mod record;
mod timings;
mod watch;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use compose_engine::{Build, Diagnostic, Engine, Finding, Root};

use super::validate::{self, ClusterFlags};
use crate::failure::{Failure, Outcome};
use crate::findings;
use crate::flags::BuildFlags;
use crate::render::{self, Severity};
use crate::terminal::{print, tell};

#[derive(clap::Args)]
pub struct Arguments {
    /// The layer's folder, or @NAME [default: .]. With --out-dir: any number of those, globs or DIR/...
    #[arg(value_name = "DIR")]
    roots: Vec<PathBuf>,
    /// Writes to this file, or one file for each resource if it is a folder
    #[arg(long, short, value_name = "PATH", conflicts_with = "out_dir")]
    output: Option<PathBuf>,
    /// Builds every DIR with one cache, and writes each to OUT/DIR.yaml if it has changed
    #[arg(long, value_name = "OUT")]
    out_dir: Option<PathBuf>,
    /// Removes the files that it wrote to OUT earlier for roots that are gone
    #[arg(long, requires = "out_dir")]
    prune: bool,
    /// With --out-dir: keeps running, and rebuilds what each edit affects
    #[arg(long, requires = "out_dir")]
    watch: bool,
    /// Reports the time and the cache hits of each step
    #[arg(long)]
    timings: bool,
    /// Prints no warnings and no progress
    #[arg(long, short)]
    quiet: bool,
    /// Takes an Application's parameters from ARGOCD_APP_PARAMETERS, as an Argo CD plugin; --set wins
    #[arg(long)]
    argocd: bool,
    /// Prints a root only if `compose validate` finds no error in it
    #[arg(long)]
    validate: bool,
    #[command(flatten)]
    cluster: ClusterFlags,
    #[command(flatten)]
    flags: BuildFlags,
}

pub fn run(arguments: &Arguments) -> Outcome {
    if let Some(flag) = arguments.cluster.first_given().filter(|_| !arguments.validate) {
        return Err(Failure::Other(format!("`{flag}` needs `--validate`")));
    }
    let mut options =
        if arguments.out_dir.is_some() { arguments.flags.options_for_many() } else { arguments.flags.options() };
    options.timings = arguments.timings;
    if arguments.argocd {
        options.values.set.splice(..0, crate::argo_cd::assignments()?);
    }
    if let (Some(out), true) = (&arguments.out_dir, arguments.watch) {
        return watch::run(options, arguments, out);
    }
    let engine = Engine::new(arguments.flags.world()?, options);
    let outcome = match &arguments.out_dir {
        Some(out) => batch::run(&engine, arguments, out, batch::Round::First),
        None if arguments.validate || arguments.timings => one(&engine, arguments),
        None => {
            let root = only_root(&engine, arguments)?;
            let build = engine.build_once(&root)?;
            tell(&warnings(build.warnings(), arguments));
            return deliver(build, arguments);
        }
    };
    // Freeing the cache a value at a time takes longer than the system takes to reclaim it all.
    std::mem::forget(engine);
    outcome
}

fn only_root(engine: &Engine, arguments: &Arguments) -> Outcome<Root> {
    let word = match arguments.roots.as_slice() {
        [] => Path::new("."),
        [word] => word,
        _ => return Err(Failure::Other("`build` takes one folder; to build several, add `--out-dir OUT`".to_owned())),
    };
    let (root, unknown) = crate::roots::one(engine, word)?;
    tell(if arguments.quiet { "" } else { &unknown });
    Ok(root)
}

/// Builds a root, and then asks the engine more about it.
fn one(engine: &Engine, arguments: &Arguments) -> Outcome {
    let root = only_root(engine, arguments)?;
    let build = engine.build_root(&root)?;
    tell(&warnings(build.warnings(), arguments));
    if !invalid(engine, arguments, &[root])?.is_empty() {
        return Ok(ExitCode::FAILURE);
    }
    deliver(build, arguments).inspect(|_| timings::report(engine))
}

fn deliver(build: Build, arguments: &Arguments) -> Outcome {
    match &arguments.output {
        Some(path) => output::write(&build, path)?,
        None => print(build.pieces())?,
    }
    std::mem::forget(build);
    Ok(ExitCode::SUCCESS)
}

/// With `--validate`, reports on the roots and returns those that must not be printed.
fn invalid(engine: &Engine, arguments: &Arguments, roots: &[Root]) -> Outcome<HashSet<PathBuf>> {
    if !arguments.validate {
        return Ok(HashSet::new());
    }
    let (mut report, _) = arguments.cluster.report(engine, roots)?;
    // The build itself tells why a root fails.
    report.findings.retain(|finding| finding.resource.is_some() && (finding.is_error() || !arguments.quiet));
    tell(&findings::text(&report.findings, roots.len()));
    if !arguments.quiet {
        tell(&validate::unchecked(&report));
    }
    Ok(report.findings.into_iter().filter(Finding::is_error).flat_map(|finding| finding.roots).collect())
}

fn warnings(warnings: &[Diagnostic], arguments: &Arguments) -> String {
    if warnings.is_empty() || arguments.quiet {
        String::new()
    } else {
        render::diagnostics(warnings, Severity::Warning)
    }
}

//! `compose check`: what is probably a mistake.

mod baseline;
mod explain;

use std::collections::HashSet;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::PossibleValuesParser;
use compose_engine::{Finding, MISTAKE_CODES, WARNING_CODES};

use self::baseline::Baseline;
use crate::failure::{Failure, Outcome};
use crate::findings::{self, Format, count};
use crate::flags::BuildFlags;
use crate::roots;
use crate::terminal::tell;

#[derive(clap::Args)]
pub struct Arguments {
    /// The layers' folders, globs, DIR/... or @NAME [default: .]
    #[arg(value_name = "DIR")]
    roots: Vec<PathBuf>,
    /// Also looks for the mistakes that a cluster accepts, such as a reference to a name that has changed
    #[arg(long)]
    all: bool,
    /// Leaves out the findings with this code
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = codes(), hide_possible_values = true)]
    allow: Vec<String>,
    /// Leaves out the findings that this file records
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Records today's findings in this file, for --baseline
    #[arg(long, value_name = "FILE", conflicts_with = "baseline")]
    write_baseline: Option<PathBuf>,
    /// Prints what a code means, with an example and its fix, and checks nothing
    #[arg(long, value_name = "CODE", value_parser = explain::codes(), hide_possible_values = true)]
    explain: Option<String>,
    /// How findings are printed
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    format: Format,
    #[command(flatten)]
    flags: BuildFlags,
}

fn codes() -> PossibleValuesParser {
    PossibleValuesParser::new(WARNING_CODES.iter().chain(MISTAKE_CODES).copied())
}

pub fn run(arguments: &Arguments) -> Outcome {
    if let Some(code) = &arguments.explain {
        return explain::print(code).map(|()| ExitCode::SUCCESS);
    }
    let mut baseline = arguments.baseline.as_deref().map(Baseline::read).transpose()?;
    if let Some(path) = arguments.write_baseline.as_ref().filter(|path| !arguments.all && path.is_file())
        && Baseline::read(path).is_ok_and(|old| old.has_any(MISTAKE_CODES))
    {
        return Err(Failure::Other(format!("`{}` was written with `--all`; add that, or delete it", path.display())));
    }
    let engine = arguments.flags.engine_for_many()?;
    let roots = roots::expand(&engine, &arguments.roots)?;
    let allowed = [arguments.allow.clone(), engine.project(&roots)?.allow].concat();
    let mut findings = if arguments.all { engine.check_all(&roots) } else { engine.check_roots(&roots) };
    // Freeing the cache a value at a time takes longer than the system takes to reclaim it all.
    std::mem::forget(engine);
    findings.retain(|it| it.is_error() || !allowed.iter().any(|code| code == it.diagnostic.code));
    // A root that does not build has findings that are not known yet.
    if let Some(path) = arguments.write_baseline.as_ref().filter(|_| !findings.iter().any(Finding::is_error)) {
        baseline = Some(Baseline::write(path, &findings)?);
    }
    let known = baseline.as_mut().map(|baseline| (baseline.leave_out(&mut findings), baseline.unmet()));
    findings::print(arguments.format, &findings, roots.len(), None)?;
    if arguments.format == Format::Text {
        tell(&summary(&findings, &roots::labels(&roots)));
    }
    match (&arguments.write_baseline, known) {
        (Some(path), Some((known, _))) => tell(&format!("`{}` records {}\n", path.display(), count(known, "finding"))),
        (Some(path), None) => tell(&format!("`{}` was not written, because of the errors\n", path.display())),
        (None, Some((known, gone))) if arguments.format == Format::Text => {
            let gone = if gone > 0 { format!(", and {gone} that these roots do not have") } else { String::new() };
            tell(&format!("the baseline holds {known} more{gone}\n"));
        }
        (None, _) => {}
    }
    Ok(if findings.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn summary(findings: &[Finding], roots: &[PathBuf]) -> String {
    let failed: HashSet<_> = findings.iter().filter(|it| it.is_error()).flat_map(|it| &it.roots).collect();
    let failures =
        roots.iter().filter(|root| failed.contains(root)).map(|root| format!("`{}` does not build\n", root.display()));
    failures.chain([format!("{} in {}\n", count(findings.len(), "finding"), count(roots.len(), "root"))]).collect()
}

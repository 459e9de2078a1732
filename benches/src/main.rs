//! Times compose and kustomize as whole, cold processes, checks their output, and prints Markdown tables.

mod bench;
mod commands;
mod controllers;
mod each;
mod earlier;
mod editing;
mod growth;
mod helm;
mod launcher;
mod long_lists;
mod review;
mod roots;
mod shapes;
mod table;
mod validation;
mod versus;
mod watch;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{Parser, Subcommand};
use tempfile::TempDir;

use crate::bench::{Bench, locate};
use crate::long_lists::LongList;
use crate::roots::Roots;
use crate::shapes::Shape;

const SMALL: usize = 250;
const TENANTS: usize = 1_000;
const ITEMS: usize = 1_000;
const OVERLAYS: usize = 60;
const CHART_ROOTS: usize = 30;
const MEDIUM: usize = 2_500;
const LARGE: usize = 25_000;

/// Times compose and kustomize side by side. Fails if their outputs differ.
#[derive(Parser)]
#[command(name = "benches")]
struct Options {
    #[command(subcommand)]
    command: Command,
    /// The compose binary
    #[arg(long, global = true, default_value = "target/release/compose")]
    compose: PathBuf,
    /// The kustomize binary
    #[arg(long, global = true, default_value = "kustomize")]
    kustomize: PathBuf,
    /// Take the median of N runs, or of fewer once they have taken three seconds
    #[arg(long, global = true, value_name = "N", default_value = "5")]
    runs: NonZeroUsize,
    /// Record a profile of each job of compose in this folder, with `perf`
    #[arg(long, global = true, value_name = "DIR")]
    profile: Option<PathBuf>,
    /// Take only the roots whose path, or the rows of `commands` whose name, contains TEXT
    #[arg(long = "match", global = true, value_name = "TEXT")]
    filter: Option<String>,
}

#[derive(Subcommand)]
enum Command {
    /// Run every benchmark
    All {
        /// Roots for `roots`, `batch`, `validate` and `check`, which are left out without it
        source: Option<PathBuf>,
        /// Take this in place of --match for `batch`
        #[arg(long, value_name = "TEXT")]
        batch_match: Option<String>,
    },
    /// Build each root with both tools
    Roots {
        /// A folder to search, or a tab-separated list with a `dir` column and perhaps `flags`
        source: PathBuf,
    },
    /// Build all roots in one call of compose, against a loop of kustomize
    Batch {
        /// A folder to search, or a tab-separated list with a `dir` column and perhaps `flags`
        source: PathBuf,
    },
    /// Validate the roots with compose, against building them
    Validate {
        /// A folder to search, or a tab-separated list with a `dir` column and perhaps `flags`
        source: PathBuf,
    },
    /// Check the roots for all mistakes, against building them
    Check {
        /// A folder to search, or a tab-separated list with a `dir` column and perhaps `flags`
        source: PathBuf,
    },
    /// Check generated trees of two sizes for all mistakes, against building them
    CheckShapes {
        #[arg(long, default_value_t = MEDIUM)]
        small: usize,
        #[arg(long, default_value_t = LARGE)]
        large: usize,
    },
    /// Build generated trees with both tools
    Shapes {
        #[arg(long, default_value_t = SMALL)]
        size: usize,
    },
    /// Build generated trees of two sizes with compose
    Scaling {
        #[arg(long, default_value_t = MEDIUM)]
        small: usize,
        #[arg(long, default_value_t = LARGE)]
        large: usize,
    },
    /// Run every command on generated trees, and on trees ten times as large
    Commands {
        /// The size of the smaller `wide`
        #[arg(long, default_value_t = MEDIUM)]
        size: usize,
        /// The length of the shorter lists
        #[arg(long, default_value_t = ITEMS)]
        items: usize,
    },
    /// Build a chain of overlays with both tools
    Chain {
        #[arg(long, default_value_t = OVERLAYS)]
        overlays: usize,
    },
    /// Build many roots that share a chart, with both tools
    Helm {
        #[arg(long, default_value_t = CHART_ROOTS)]
        roots: usize,
    },
    /// Build tenants by `each` against the same tenants written out, and against ten times as many
    Each {
        #[arg(long, default_value_t = TENANTS)]
        size: usize,
    },
    /// Build a wide tree on two threads, against one
    Threads {
        #[arg(long, default_value_t = MEDIUM)]
        size: usize,
    },
    /// Rebuild a wide tree with --watch after an edit to one base, against a cold build
    Watch {
        #[arg(long, default_value_t = MEDIUM)]
        size: usize,
    },
    /// Compare many roots with a git revision, against one build of them all, and against ten times as many
    Review {
        #[arg(long, default_value_t = TENANTS)]
        size: usize,
    },
    /// Find and build what Flux and Argo CD deploy, against ten times as many roots
    Controllers {
        #[arg(long, default_value_t = TENANTS)]
        size: usize,
    },
    /// Build generated trees, and any roots, with compose against an earlier release of it
    Earlier {
        /// That release's binary
        binary: PathBuf,
        /// A folder to search, or a tab-separated list with a `dir` column and perhaps `flags`
        source: Option<PathBuf>,
        #[arg(long, default_value_t = MEDIUM)]
        size: usize,
    },
    /// Edit each leaf overlay of a repository through `compose lsp`, against a cold `validate ./...`
    Lsp { folder: PathBuf },
    /// Write a generated tree, whose root is OUT/root
    Generate { shape: Shape, size: usize, out: PathBuf },
    /// The same, for a tree with a long list
    GenerateList { shape: LongList, items: usize, out: PathBuf },
}

fn main() -> Result<ExitCode> {
    let arguments: Vec<_> = std::env::args_os().collect();
    if arguments.get(1).is_some_and(|first| first == launcher::MODE) {
        return launcher::serve(&arguments[2..]).map(|()| ExitCode::SUCCESS);
    }
    let options = Options::parse_from(arguments);
    run(&options, &options.command, options.filter.as_deref())
}

fn run(options: &Options, command: &Command, filter: Option<&str>) -> Result<ExitCode> {
    let alone = || -> Result<_> {
        let (compose, kustomize) = (locate(&options.compose)?, options.kustomize.clone());
        let (runs, scratch) = (options.runs.get(), TempDir::with_prefix("compose-benches-")?);
        Ok(Bench { compose, kustomize, runs, scratch, profiles: options.profile.clone() })
    };
    let versus = || -> Result<_> { Ok(Bench { kustomize: locate(&options.kustomize)?, ..alone()? }) };
    let roots = |source| Roots::find(source, filter.unwrap_or_default());
    match command {
        Command::All { source, batch_match } => return Ok(run_all(options, source.as_ref(), batch_match.as_deref())),
        Command::Roots { source } => versus::each_root(&versus()?, &roots(source)?)?,
        Command::Batch { source } => versus::batch(&versus()?, &roots(source)?)?,
        Command::Validate { source } => validation::against_builds(&alone()?, "validate", &roots(source)?)?,
        Command::Check { source } => validation::against_builds(&alone()?, "check --all", &roots(source)?)?,
        Command::CheckShapes { small, large } => validation::on_shapes(&alone()?, "check --all", [*small, *large])?,
        Command::Shapes { size } => versus::shapes(&versus()?, *size)?,
        Command::Scaling { small, large } => growth::scaling(&alone()?, *small, *large)?,
        Command::Commands { size, items } => commands::growth(&alone()?, *size, *items, filter.unwrap_or_default())?,
        Command::Chain { overlays } => versus::chain(&versus()?, *overlays)?,
        Command::Helm { roots } => helm::shared_chart(&versus()?, *roots)?,
        Command::Each { size } => each::tenants(&alone()?, *size)?,
        Command::Threads { size } => growth::threads(&alone()?, *size)?,
        Command::Watch { size } => watch::rebuild(&alone()?, *size)?,
        Command::Review { size } => review::since_a_commit(&alone()?, *size)?,
        Command::Controllers { size } => controllers::growth(&alone()?, *size)?,
        Command::Earlier { binary, source, size } => {
            let roots = source.as_ref().map(|source| Roots::find(source, filter.unwrap_or_default())).transpose()?;
            earlier::against(&alone()?, &locate(binary)?, roots.as_ref(), *size)?;
        }
        Command::Lsp { folder } => editing::against_validate(&alone()?, folder, filter.unwrap_or_default())?,
        Command::Generate { shape, size, out } => shape.write(empty(out)?, *size)?,
        Command::GenerateList { shape, items, out } => shape.write(empty(out)?, *items)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn empty(folder: &Path) -> Result<&Path> {
    ensure!(!folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()), "{} is not empty", folder.display());
    Ok(folder)
}

/// One benchmark's failure does not stop the others.
fn run_all(options: &Options, source: Option<&PathBuf>, batch_filter: Option<&str>) -> ExitCode {
    let filter = options.filter.as_deref();
    let given = source.into_iter().flat_map(|source| {
        [
            (Command::Roots { source: source.clone() }, filter),
            (Command::Batch { source: source.clone() }, batch_filter.or(filter)),
            (Command::Validate { source: source.clone() }, filter),
            (Command::Check { source: source.clone() }, filter),
        ]
    });
    let generated = [
        Command::Shapes { size: SMALL },
        Command::Scaling { small: MEDIUM, large: LARGE },
        Command::Commands { size: MEDIUM, items: ITEMS },
        Command::Chain { overlays: OVERLAYS },
        Command::Helm { roots: CHART_ROOTS },
        Command::CheckShapes { small: MEDIUM, large: LARGE },
        Command::Each { size: TENANTS },
        Command::Threads { size: MEDIUM },
        Command::Watch { size: MEDIUM },
        Command::Review { size: TENANTS },
        Command::Controllers { size: TENANTS },
    ];
    let mut status = ExitCode::SUCCESS;
    for (command, filter) in given.chain(generated.map(|command| (command, None))) {
        if let Err(error) = run(options, &command, filter) {
            eprintln!("Error: {error:#}");
            status = ExitCode::FAILURE;
        }
    }
    status
}

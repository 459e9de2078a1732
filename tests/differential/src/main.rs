//! Builds seeded random trees with compose and with kustomize, and reports every difference.

mod compare;
mod reference;
mod summary;
mod tool;

use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use compose_differential::{Tree, generate};

use crate::compare::{Difference, Judge, Verdict};
use crate::reference::Reference;
use crate::summary::Summary;
use crate::tool::Tool;

/// Builds seeded random layer trees with compose and kustomize, and shrinks any difference.
#[derive(Parser)]
#[command(name = "differential")]
struct Options {
    /// The seeds to try: one number, or A..B without B
    #[arg(long, default_value = "0..200", value_parser = parse_seeds)]
    seeds: Range<u64>,
    /// The compose binary
    #[arg(long, default_value = "target/release/compose")]
    compose: PathBuf,
    /// The kustomize binary
    #[arg(long, default_value = "kustomize")]
    kustomize: PathBuf,
    /// Trees to build at once [default: one per core]
    #[arg(long)]
    jobs: Option<NonZeroUsize>,
    /// Keep kustomize's results in this folder, and reuse them
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Fill the cache without running compose
    #[arg(long, requires = "cache")]
    record_only: bool,
    /// Write a reproducer for each difference to DIR/SEED
    #[arg(long, value_name = "DIR", default_value = "target/differential")]
    out: PathBuf,
    /// Write reproducers as they were generated
    #[arg(long)]
    no_shrink: bool,
    /// Shrink only the first N differences
    #[arg(long, value_name = "N", default_value_t = 5)]
    max_shrunk: usize,
    /// Try at most N smaller trees for each difference
    #[arg(long, value_name = "N", default_value_t = 400)]
    shrink_attempts: usize,
    /// On a difference, run kustomize up to N more times to see whether it disagrees with itself
    #[arg(long, value_name = "N", default_value_t = 8)]
    reruns: usize,
    /// Fail if no successful build uses some field, option or flag
    #[arg(long)]
    require_coverage: bool,
    /// Only write each seed's tree to DIR/SEED, and print the arguments that build it there
    #[arg(long, value_name = "DIR")]
    write: Option<PathBuf>,
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    if let Some(folder) = &options.write {
        write_trees(options.seeds, folder)?;
        return Ok(ExitCode::SUCCESS);
    }
    let judge = Judge {
        reference: Reference::new(Tool::find(&options.kustomize)?, options.cache.clone())?,
        compose: (!options.record_only).then(|| Tool::find(&options.compose)).transpose()?,
        reruns: options.reruns,
    };
    let passed = run(&options, &judge).report(!options.record_only, options.require_coverage);
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn run(options: &Options, judge: &Judge) -> Summary {
    let jobs = options.jobs.or(thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let (next_seed, reproducers) = (AtomicU64::new(options.seeds.start), AtomicUsize::new(0));
    let try_tree = |seed: u64, tree: &Tree| -> Result<Verdict> {
        let verdict = judge.judge(tree)?;
        if let Some(difference) = verdict.difference.filter(|difference| *difference != Difference::Documented) {
            println!("seed {seed}: {difference}: {}", verdict.detail);
            let shrinks = !options.no_shrink && reproducers.fetch_add(1, Ordering::Relaxed) < options.max_shrunk;
            let folder = options.out.join(seed.to_string());
            judge.save_reproducer(tree, difference, if shrinks { options.shrink_attempts } else { 0 }, &folder)?;
            if shrinks {
                println!("seed {seed}: shrunk to {}", folder.display());
            }
        }
        Ok(verdict)
    };
    thread::scope(|scope| {
        let (sender, results) = mpsc::channel();
        for sender in vec![sender; jobs] {
            let seeds = std::iter::repeat_with(|| next_seed.fetch_add(1, Ordering::Relaxed));
            scope.spawn(move || {
                seeds.take_while(|seed| options.seeds.contains(seed)).try_for_each(|seed| {
                    let tree = generate(seed);
                    sender.send((seed, try_tree(seed, &tree), tree)).ok()
                })
            });
        }
        let mut summary = Summary::default();
        for (seed, verdict, tree) in results {
            match verdict {
                Ok(verdict) => summary.add(seed, &tree, &verdict),
                Err(error) => {
                    println!("seed {seed}: {error:#}");
                    summary.add_error();
                }
            }
        }
        summary
    })
}

fn write_trees(seeds: Range<u64>, parent: &Path) -> Result<()> {
    for seed in seeds {
        let (tree, folder) = (generate(seed), parent.join(seed.to_string()));
        ensure!(!folder.exists(), "{} already exists", folder.display());
        tree.write_to(&folder).with_context(|| format!("cannot write {}", folder.display()))?;
        println!("{}: {}", folder.display(), tree.arguments().join(" "));
    }
    Ok(())
}

fn parse_seeds(text: &str) -> Result<Range<u64>> {
    let seeds = match text.split_once("..") {
        Some((start, end)) => start.parse()?..end.parse()?,
        None => text.parse().map(|seed: u64| seed..seed.saturating_add(1))?,
    };
    ensure!(!seeds.is_empty(), "the range holds no seed");
    Ok(seeds)
}

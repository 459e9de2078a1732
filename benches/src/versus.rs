//! compose against kustomize. A figure is only reported for equal output.

use std::fs;
use std::path::{Component, Path};
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::bench::{Bench, Job};
use crate::launcher::Cost;
use crate::long_lists;
use crate::roots::{Root, Roots, arguments_of_all};
use crate::shapes::Shape;
use crate::table::{self, megabytes, millis, times};

/// From here on, kustomize's time is mostly work and not start-up.
const SLOW: Duration = Duration::from_millis(200);
const COLUMNS: [&str; 6] = ["Work", "kustomize", "compose", "Speed-up", "kustomize memory", "compose memory"];

struct Comparison {
    name: String,
    kustomize: Cost,
    compose: Cost,
}

impl Comparison {
    fn speed_up(&self) -> f64 {
        self.kustomize.time.div_duration_f64(self.compose.time)
    }

    fn print(&self) {
        let Self { name, kustomize, compose } = self;
        let [their_peak, our_peak] = [kustomize, compose].map(|cost| megabytes(cost.peak_bytes));
        table::row(name, &[millis(kustomize.time), millis(compose.time), times(self.speed_up()), their_peak, our_peak]);
    }
}

/// Builds each root with each tool.
pub(crate) fn each_root(bench: &Bench, Roots { base, roots }: &Roots) -> Result<()> {
    table::start("One root per process", &COLUMNS);
    let (mut compared, mut faults, mut skipped) = (Vec::new(), Vec::new(), 0);
    for root in roots {
        match compare(bench, base, root) {
            Ok(Some(comparison)) => {
                comparison.print();
                compared.push(comparison);
            }
            Ok(None) => skipped += 1,
            Err(error) => faults.push(format!("{}: {error:#}", root.dir.display())),
        }
    }
    summarize(&compared);
    println!("\nSkipped, because kustomize cannot build them: {skipped}.");
    ensure!(faults.is_empty(), "{} roots failed:\n{}", faults.len(), faults.join("\n"));
    ensure!(!compared.is_empty(), "kustomize builds none of the roots");
    Ok(())
}

/// Absent if kustomize cannot build the root.
fn compare(bench: &Bench, base: &Path, root: &Root) -> Result<Option<Comparison>> {
    let [theirs, ours] = [&bench.kustomize, &bench.compose].map(|tool| Job::new(tool, base, root.arguments()));
    let Ok(reference) = bench.try_start(&theirs)? else { return Ok(None) };
    let mut both = [reference, bench.start(&ours)?];
    ensure!(both[0].stdout == both[1].stdout, "the outputs differ");
    bench.repeat(&mut both)?;
    Ok(Some(Comparison { name: root.dir.display().to_string(), kustomize: both[0].cost(), compose: both[1].cost() }))
}

fn summarize(compared: &[Comparison]) {
    let columns =
        ["Roots", "Count", "kustomize", "compose", "Speed-up", "Memory saving", "Worst speed-up", "Worst root"];
    table::start("Geometric means", &columns);
    for (title, least) in [("All", Duration::ZERO), ("kustomize takes 200 ms or more", SLOW)] {
        let group: Vec<_> = compared.iter().filter(|each| each.kustomize.time >= least).collect();
        let Some(worst) = group.iter().min_by(|a, b| a.speed_up().total_cmp(&b.speed_up())) else { continue };
        let mean = |of: fn(&Comparison) -> f64| geometric_mean(group.iter().map(|each| of(each)));
        let cells = [
            group.len().to_string(),
            millis(Duration::from_secs_f64(mean(|each| each.kustomize.time.as_secs_f64()))),
            millis(Duration::from_secs_f64(mean(|each| each.compose.time.as_secs_f64()))),
            times(mean(Comparison::speed_up)),
            times(mean(|each| each.kustomize.peak_bytes as f64 / each.compose.peak_bytes as f64)),
            times(worst.speed_up()),
            worst.name.clone(),
        ];
        table::row(title, &cells);
    }
    let hungrier: Vec<_> = compared.iter().filter(|each| each.compose.peak_bytes > each.kustomize.peak_bytes).collect();
    if hungrier.is_empty() {
        println!("\ncompose used more memory than kustomize on no root.");
    } else {
        table::start("Roots on which compose used more memory", &COLUMNS);
        hungrier.into_iter().for_each(Comparison::print);
    }
}

pub(crate) fn geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(f64::ln).sum::<f64>() / count).exp()
}

/// Builds all roots in one call of compose, with the flags of all, and in one pass of a loop of kustomize.
pub(crate) fn batch(bench: &Bench, Roots { base, roots }: &Roots) -> Result<()> {
    let mut kustomize = Cost { time: Duration::ZERO, peak_bytes: 0 };
    let mut built = Vec::new();
    for root in roots {
        let stays_inside = root.dir.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        ensure!(stays_inside, "{} must be a path below the list's folder", root.dir.display());
        if let Ok(series) = bench.try_start(&Job::new(&bench.kustomize, base, root.arguments()))? {
            kustomize.time += series.cost().time;
            kustomize.peak_bytes = kustomize.peak_bytes.max(series.cost().peak_bytes);
            built.push((root, series.stdout));
        }
    }
    ensure!(!built.is_empty(), "kustomize builds none of the roots");
    let arguments = arguments_of_all(built.iter().map(|(root, _)| *root));
    let out_dir = bench.scratch.path().join("batch");
    let compose = bench.single(&Job::new(&bench.compose, base, arguments).with_out_dir(&out_dir))?;
    for (root, expected) in &built {
        let path = out_dir.join(&root.dir).with_added_extension("yaml");
        let actual = fs::read(&path).with_context(|| format!("compose did not write {}", path.display()))?;
        ensure!(actual == *expected, "{}: the outputs differ", root.dir.display());
    }
    table::start("Many roots in one call, against a loop of kustomize", &COLUMNS);
    Comparison { name: format!("{} roots", built.len()), kustomize, compose }.print();
    Ok(())
}

/// Builds each shape that kustomize can.
pub(crate) fn shapes(bench: &Bench, size: usize) -> Result<()> {
    table::start(&format!("Generated trees of size {size}"), &COLUMNS);
    for shape in [Shape::Wide, Shape::Tenants, Shape::Patched] {
        let tree = shape.temporary(size)?;
        let root = Root { dir: Shape::ROOT.into(), flags: Vec::new() };
        let comparison = compare(bench, tree.path(), &root).with_context(|| shape.to_string())?;
        Comparison {
            name: shape.to_string(),
            ..comparison.with_context(|| format!("kustomize cannot build {shape}"))?
        }
        .print();
    }
    Ok(())
}

/// Builds 1,000 Deployments under a chain of overlays.
pub(crate) fn chain(bench: &Bench, overlays: usize) -> Result<()> {
    let tree = tempfile::TempDir::with_prefix("compose-chain-")?;
    long_lists::write_chain(tree.path(), 1_000, overlays)?;
    let comparison = compare(bench, tree.path(), &Root { dir: Shape::ROOT.into(), flags: Vec::new() })?;
    table::start("A chain of overlays", &COLUMNS);
    let name = format!("{overlays} overlays");
    Comparison { name, ..comparison.context("kustomize cannot build the chain")? }.print();
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mean_of_ratios_is_geometric() {
        assert!((geometric_mean([1.0, 10.0, 100.0].into_iter()) - 10.0).abs() < 1e-9);
    }
}

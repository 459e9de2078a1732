//! Every command on trees of two sizes, to show that none is quadratic.

use std::io;
use std::path::Path;

use anyhow::Result;
use clap::ValueEnum;
use tempfile::TempDir;

use crate::bench::{Bench, Job};
use crate::long_lists::LongList;
use crate::shapes::Shape;
use crate::table::{self, megabytes, millis, times};

/// `wide` is measured at `wide_size` and the long lists at `items`, each against ten times that.
pub(crate) fn growth(bench: &Bench, wide_size: usize, items: usize, filter: &str) -> Result<()> {
    let columns = ["Work", "Small", "Large", "Time ratio", "Large memory", "Memory ratio"];
    table::start("Each command, on a tree and on one ten times as large", &columns);
    let subject = ["Deployment/eu-s1", "spec.template.spec.containers.0.env.0.value"];
    on_shape(bench, ("wide", filter), (subject, &[]), |folder, times| Shape::Wide.write(folder, wide_size * times))?;
    LongList::value_variants().iter().try_for_each(|shape| {
        let write = |folder: &Path, times| shape.write(folder, items * times);
        on_shape(bench, (&shape.to_string(), filter), (shape.subject(), shape.skipped()), write)
    })
}

fn on_shape(
    bench: &Bench,
    (shape, filter): (&str, &str),
    ([resource, field], skipped): ([&str; 2], &[&str]),
    write: impl Fn(&Path, usize) -> io::Result<()>,
) -> Result<()> {
    let commands: [(&str, &[&str]); 10] = [
        ("build", &["."]),
        ("check", &["."]),
        ("check --all", &["."]),
        ("validate", &["."]),
        ("explain", &[".", resource]),
        ("explain", &[".", resource, field]),
        ("graph", &["."]),
        ("diff", &[".", "."]),
        ("migrate --fix --dry-run", &["."]),
        ("edit set image", &["images.test/other:new"]),
    ];
    let name = |command, operands: &[&str]| {
        format!("{shape}: {command}{}", if operands.last() == Some(&field) { " a field" } else { "" })
    };
    let is_measured = |command: &str| !skipped.iter().any(|skipped| command.starts_with(skipped));
    let chosen: Vec<_> = commands
        .iter()
        .filter(|(command, operands)| is_measured(command) && name(command, operands).contains(filter))
        .collect();
    if chosen.is_empty() {
        return Ok(());
    }
    let trees = [TempDir::with_prefix("compose-shape-")?, TempDir::with_prefix("compose-shape-")?];
    trees.iter().zip([1, 10]).try_for_each(|(tree, times)| write(tree.path(), times))?;
    for (command, operands) in chosen {
        let job = |tree: &TempDir| Job::new(&bench.compose, &tree.path().join(Shape::ROOT), operands.iter().copied());
        let jobs = trees.each_ref().map(|tree| job(tree).with_command(command));
        let [small, large] = bench.pair(&jobs[0], &jobs[1])?.map(|series| series.cost());
        let cells = [
            millis(small.time),
            millis(large.time),
            times(large.time.div_duration_f64(small.time)),
            megabytes(large.peak_bytes),
            times(large.peak_bytes as f64 / small.peak_bytes as f64),
        ];
        table::row(&name(command, operands), &cells);
    }
    Ok(())
}

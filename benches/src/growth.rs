//! compose against itself: on larger trees, and on more threads.

use anyhow::{Result, ensure};
use clap::ValueEnum;

use crate::bench::{Bench, Job};
use crate::shapes::Shape;
use crate::table::{self, megabytes, millis, times};

/// Builds each shape at two sizes.
pub(crate) fn scaling(bench: &Bench, small: usize, large: usize) -> Result<()> {
    let columns = ["Shape", "Small", "Large", "Time ratio", "Small memory", "Large memory", "Memory ratio"];
    table::start(&format!("Size {small} against size {large}"), &columns);
    for shape in Shape::value_variants() {
        let trees = [shape.temporary(small)?, shape.temporary(large)?];
        let jobs = trees.each_ref().map(|tree| Job::new(&bench.compose, tree.path(), [Shape::ROOT]));
        let both = bench.pair(&jobs[0], &jobs[1])?;
        for (series, size) in both.iter().zip([small, large]) {
            Shape::check_output(&series.stdout, size)
                .map_err(|error| error.context(format!("{shape} at size {size}")))?;
        }
        let [small, large] = both.map(|series| series.cost());
        let cells = [
            millis(small.time),
            millis(large.time),
            times(large.time.div_duration_f64(small.time)),
            megabytes(small.peak_bytes),
            megabytes(large.peak_bytes),
            times(large.peak_bytes as f64 / small.peak_bytes as f64),
        ];
        table::row(&shape.to_string(), &cells);
    }
    Ok(())
}

/// Builds `wide` on one thread and on two.
pub(crate) fn threads(bench: &Bench, size: usize) -> Result<()> {
    let tree = Shape::Wide.temporary(size)?;
    let jobs = ["1", "2"].map(|count| Job::new(&bench.compose, tree.path(), ["--jobs", count, Shape::ROOT]));
    let [one, two] = bench.pair(&jobs[0], &jobs[1])?;
    ensure!(one.stdout == two.stdout, "the output depends on the number of threads");
    Shape::check_output(&one.stdout, size)?;
    let [one, two] = [one.cost().time, two.cost().time];
    table::start("Two threads against one", &["Work", "`--jobs 1`", "`--jobs 2`", "Speed-up"]);
    table::row(&format!("wide at size {size}"), &[millis(one), millis(two), times(one.div_duration_f64(two))]);
    Ok(())
}

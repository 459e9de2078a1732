//! compose against an earlier release of itself, to show what later features cost a plain build.

use std::path::Path;

use anyhow::{Result, ensure};
use clap::ValueEnum;

use crate::bench::{Bench, Job};
use crate::launcher::Cost;
use crate::roots::{Roots, arguments_of_all};
use crate::shapes::Shape;
use crate::table::{self, megabytes, millis, times};
use crate::versus::geometric_mean;

pub(crate) fn against(bench: &Bench, earlier: &Path, roots: Option<&Roots>, size: usize) -> Result<()> {
    let both = |job: &dyn Fn(&Path) -> Job| -> Result<[Cost; 2]> {
        let jobs = [earlier, &bench.compose].map(job);
        let both = bench.pair(&jobs[0], &jobs[1])?;
        ensure!(both[0].stdout == both[1].stdout, "the outputs differ");
        Ok(both.map(|series| series.cost()))
    };
    let row = |name: &str, [then, now]: [Cost; 2]| {
        let ratio = times(now.time.div_duration_f64(then.time));
        let peaks = [then, now].map(|cost| megabytes(cost.peak_bytes));
        table::row(name, &[[millis(then.time), millis(now.time), ratio].as_slice(), &peaks].concat());
    };
    table::start("Against an earlier release", &["Work", "Then", "Now", "Time ratio", "Memory then", "Memory now"]);
    for shape in Shape::value_variants() {
        let tree = shape.temporary(size)?;
        row(&format!("{shape} at size {size}"), both(&|tool| Job::new(tool, tree.path(), [Shape::ROOT]))?);
    }
    let Some(Roots { base, roots }) = roots else { return Ok(()) };
    let mut built = Vec::new();
    for root in roots {
        if bench.try_start(&Job::new(earlier, base, root.arguments()))?.is_ok() {
            built.push((root, both(&|tool| Job::new(tool, base, root.arguments()))?));
        }
    }
    ensure!(!built.is_empty(), "the earlier release builds none of the roots");
    let arguments = arguments_of_all(built.iter().map(|(root, _)| *root));
    let out_dir = bench.scratch.path().join("batch");
    let in_one_call = both(&|tool| Job::new(tool, base, &arguments).with_out_dir(&out_dir))?;
    row(&format!("{} roots in one call", built.len()), in_one_call);

    let seconds = |cost: Cost| cost.time.as_secs_f64();
    let ratio = geometric_mean(built.iter().map(|(_, [then, now])| seconds(*now) / seconds(*then)));
    let mut losses = Vec::from_iter(built.iter().map(|(_, [then, now])| (seconds(*now) - seconds(*then)) * 1e3));
    losses.sort_by(f64::total_cmp);
    let [least, median, most] = [0, losses.len() / 2, losses.len() - 1].map(|at| format!("{:+.2} ms", losses[at]));
    let [then, now] = [0, 1].map(|side| built.iter().map(|(_, both)| seconds(both[side])).sum::<f64>());
    let columns = ["Roots", "Ratio of all the time", "Mean ratio", "Least change", "Median change", "Greatest change"];
    table::start("One root per process", &columns);
    table::row(&built.len().to_string(), &[times(now / then), times(ratio), least, median, most]);
    Ok(())
}

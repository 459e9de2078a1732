//! `compose validate` and `compose check --all`, each against `compose build`.

use std::time::Duration;

use anyhow::{Result, ensure};
use clap::ValueEnum;

use crate::bench::{Bench, Job};
use crate::roots::{Roots, arguments_of_all};
use crate::shapes::Shape;
use crate::table::{self, millis, times};
use crate::versus::geometric_mean;

/// A root is small if it prints no more than this. Its time is then mostly start-up, where loading schemas would show.
const SMALL_BYTES: usize = 32 << 10;

/// `command` is the words that take the place of `build`.
pub(crate) fn against_builds(bench: &Bench, command: &str, Roots { base, roots }: &Roots) -> Result<()> {
    let (mut built, mut small) = (Vec::new(), Vec::new());
    for root in roots {
        let job = || Job::new(&bench.compose, base, root.arguments());
        let (build, other) = (job(), job().with_command(command));
        let Ok(first) = bench.try_start(&build)? else { continue };
        built.push(root);
        if first.stdout.len() <= SMALL_BYTES {
            small.push((root, bench.pair(&build, &other)?.map(|series| series.cost().time)));
        }
    }
    ensure!(!built.is_empty(), "compose builds none of the roots");

    let arguments = arguments_of_all(built.iter().copied());
    let job = || Job::new(&bench.compose, base, &arguments);
    let (build, other) = (job().with_out_dir(&bench.scratch.path().join("built")), job().with_command(command));
    let all = bench.pair(&build, &other)?.map(|series| series.cost().time);

    let ratio = |[build, other]: [Duration; 2]| other.div_duration_f64(build);
    let row =
        |name: &str, both: [Duration; 2]| table::row(name, &[millis(both[0]), millis(both[1]), times(ratio(both))]);
    table::start(&format!("`{command}`, against `build`"), &["Work", "build", command, "Ratio"]);
    row(&format!("{} roots in one call", built.len()), all);
    if let Some((worst, both)) = small.iter().max_by(|one, other| ratio(one.1).total_cmp(&ratio(other.1))) {
        let mean = |side: usize| geometric_mean(small.iter().map(|(_, both)| both[side].as_secs_f64()));
        row(
            &format!("One small root, geometric mean of {}", small.len()),
            [0, 1].map(mean).map(Duration::from_secs_f64),
        );
        row(&format!("The worst of those, {}", worst.dir.display()), *both);
    }
    Ok(())
}

/// Each shape at two sizes. The command grows as a build does if the two ratios are alike.
pub(crate) fn on_shapes(bench: &Bench, command: &str, sizes: [usize; 2]) -> Result<()> {
    table::start(&format!("`{command}`, against `build`"), &["Work", "build", command, "Ratio"]);
    for (shape, size) in Shape::value_variants().iter().flat_map(|shape| sizes.map(|size| (shape, size))) {
        let tree = shape.temporary(size)?;
        let job = || Job::new(&bench.compose, tree.path(), [Shape::ROOT]);
        let [build, other] = bench.pair(&job(), &job().with_command(command))?.map(|series| series.cost().time);
        table::row(
            &format!("{shape} at size {size}"),
            &[millis(build), millis(other), times(other.div_duration_f64(build))],
        );
    }
    Ok(())
}

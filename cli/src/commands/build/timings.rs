//! `--timings`: a table of the steps, the slowest first.

use std::cmp::Reverse;
use std::fmt::Write;

use compose_engine::Engine;

use crate::terminal::tell;

/// Prints nothing unless the engine keeps timings.
pub fn report(engine: &Engine) {
    let mut timings = engine.take_timings();
    if timings.is_empty() {
        return;
    }
    timings.sort_by_key(|timing| Reverse(timing.time));
    let width = timings.iter().map(|timing| timing.step.chars().count()).max().unwrap_or_default().clamp(4, 80);
    let mut table = format!("{:>9}  {:>5}  {:>5}  {:width$}  manifest\n", "ms", "runs", "hits", "step");
    for timing in timings {
        let (time, runs, hits) = (timing.time.as_secs_f64() * 1e3, timing.runs, timing.hits);
        _ = writeln!(table, "{time:9.3}  {runs:5}  {hits:5}  {:width$}  {}", timing.step, timing.file);
    }
    tell(&table);
}

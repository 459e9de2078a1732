//! A rebuild by `--watch` after an edit to one base, against a cold build.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use crate::bench::{Bench, Job, median};
use crate::launcher::bare_command;
use crate::shapes::{Shape, edit_one_base};
use crate::table::{self, millis, times};

const TIMEOUT: Duration = Duration::from_secs(120);
/// A pause before each edit, so that it cannot be taken as part of the one before.
const QUIET: Duration = Duration::from_millis(300);

pub(crate) fn rebuild(bench: &Bench, size: usize) -> Result<()> {
    let tree = Shape::Wide.temporary(size)?;
    let [cold_dir, warm_dir] = ["cold", "warm"].map(|name| bench.scratch.path().join(name));
    let output = |folder: &Path| fs::read(folder.join(Shape::ROOT).with_added_extension("yaml"));
    let watcher = Watcher::start(&bench.compose, tree.path(), &warm_dir)?;
    watcher.next_round()?;
    let (mut reported, mut waited) = (Vec::new(), Vec::new());
    for edit in 0..bench.runs {
        let before = output(&warm_dir)?;
        while watcher.lines.recv_timeout(QUIET).is_ok() {}
        let start = Instant::now();
        edit_one_base(tree.path(), size, edit)?;
        let (end, time) = watcher.next_round()?;
        ensure!(output(&warm_dir)? != before, "a round ended without the edit in its output");
        reported.push(time);
        waited.push(end - start);
    }
    drop(watcher);
    let cold = bench.single(&Job::new(&bench.compose, tree.path(), [Shape::ROOT]).with_out_dir(&cold_dir))?.time;
    ensure!(output(&warm_dir)? == output(&cold_dir)?, "the rebuilt output differs from a cold build's");

    table::start(
        &format!("`--watch` on wide at size {size}"),
        &["Rebuild", "Cold build", "After one edit", "Speed-up"],
    );
    let first = ("The first edit to the file, as compose reports it", reported[0]);
    for (name, warm) in
        [("As compose reports it", median(reported)), ("From the edit to the report", median(waited)), first]
    {
        table::row(name, &[millis(cold), millis(warm), times(cold.div_duration_f64(warm))]);
    }
    Ok(())
}

/// A running `compose build --watch`, ended on drop.
struct Watcher {
    child: Child,
    /// Lines of stderr, with the moment at which each arrived.
    lines: Receiver<(Instant, String)>,
}

impl Watcher {
    fn start(compose: &Path, tree: &Path, out_dir: &Path) -> Result<Self> {
        let mut command = bare_command(compose, tree);
        command.args(["build", "--watch", "--out-dir"]).arg(out_dir).arg(Shape::ROOT);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
        let stderr = BufReader::new(child.stderr.take().expect("stderr is piped"));
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            stderr.lines().map_while(Result::ok).try_for_each(|line| sender.send((Instant::now(), line)))
        });
        Ok(Self { child, lines })
    }

    /// When the next round ended, and the time that compose gives for it.
    fn next_round(&self) -> Result<(Instant, Duration)> {
        let mut said = String::new();
        loop {
            let (at, line) =
                self.lines.recv_timeout(TIMEOUT).with_context(|| format!("`--watch` ended no round{said}"))?;
            said += &format!("\n{line}");
            if let Some(time) = round_time(&line) {
                return Ok((at, time));
            } else if line.contains(" roots in ") {
                bail!("a round of `--watch` failed:{said}");
            }
        }
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The time in the line that ends a successful round.
fn round_time(line: &str) -> Option<Duration> {
    let rest =
        ["built", "updated"].iter().find_map(|verb| line.strip_prefix(verb))?.strip_prefix(" 1 of 1 roots in ")?;
    let (millis, _) = rest.split_once(" ms")?;
    Duration::try_from_secs_f64(millis.parse::<f64>().ok()? / 1e3).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_successful_round_has_a_time() {
        assert_eq!(round_time("built 1 of 1 roots in 62.5 ms"), Some(Duration::from_micros(62_500)));
        assert_eq!(round_time("updated 1 of 1 roots in 62.5 ms"), Some(Duration::from_micros(62_500)));
        assert_eq!(round_time("built 0 of 1 roots in 62.5 ms"), None);
        assert_eq!(round_time("watching 3 folders"), None);
    }
}

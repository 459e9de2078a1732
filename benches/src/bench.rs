//! Repeats jobs in turn and takes their medians, so that a change in the machine's load hits all alike.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use tempfile::TempDir;

use crate::launcher::{Cost, bare_command, launch};

/// A job of kustomize's is not repeated once its runs have taken this long in all.
const TIME_PER_JOB: Duration = Duration::from_secs(3);

pub(crate) struct Bench {
    pub(crate) compose: PathBuf,
    pub(crate) kustomize: PathBuf,
    pub(crate) runs: usize,
    pub(crate) scratch: TempDir,
    /// Where to put a profile of each job of compose.
    pub(crate) profiles: Option<PathBuf>,
}

/// One call of a tool.
pub(crate) struct Job {
    program: PathBuf,
    folder: PathBuf,
    arguments: Vec<OsString>,
    out_dir: Option<PathBuf>,
}

impl Job {
    pub(crate) fn new(program: &Path, folder: &Path, arguments: impl IntoIterator<Item: Into<OsString>>) -> Self {
        let arguments = ["build".into()].into_iter().chain(arguments.into_iter().map(Into::into)).collect();
        Self { program: program.to_owned(), folder: folder.to_owned(), arguments, out_dir: None }
    }

    /// Runs this command in place of `build`.
    pub(crate) fn with_command(mut self, words: &str) -> Self {
        self.arguments.splice(..1, words.split(' ').map(Into::into));
        self
    }

    /// With `--fail-on`, a difference is no failure.
    pub(crate) fn diffing_since(mut self, rev: &str) -> Self {
        self.arguments.splice(..1, ["diff", "--rev", rev, "--fail-on", "removed"].map(Into::into));
        self
    }

    /// Writes to `out_dir`, which is removed before each run so that every file must be written again.
    pub(crate) fn with_out_dir(mut self, out_dir: &Path) -> Self {
        self.arguments.splice(1..1, ["--out-dir".into(), out_dir.into()]);
        Self { out_dir: Some(out_dir.to_owned()), ..self }
    }
}

/// A job's runs so far, all of which printed the same bytes.
pub(crate) struct Series<'a> {
    job: &'a Job,
    costs: Vec<Cost>,
    pub(crate) stdout: Vec<u8>,
}

impl Series<'_> {
    /// The median time, and the highest peak of memory.
    pub(crate) fn cost(&self) -> Cost {
        Cost {
            time: median(self.costs.iter().map(|cost| cost.time).collect()),
            peak_bytes: self.costs.iter().map(|cost| cost.peak_bytes).max().unwrap_or(0),
        }
    }
}

impl Bench {
    /// Runs the job once. A failure yields its stderr.
    pub(crate) fn try_start<'a>(&self, job: &'a Job) -> Result<Result<Series<'a>, String>> {
        if let Some(out_dir) = job.out_dir.as_ref().filter(|out_dir| out_dir.exists()) {
            fs::remove_dir_all(out_dir)?;
        }
        let stdout = self.scratch.path().join("stdout");
        Ok(match launch(&job.program, &job.arguments, &job.folder, &stdout)? {
            Ok(cost) => Ok(Series { job, costs: vec![cost], stdout: fs::read(stdout)? }),
            Err(stderr) => Err(stderr),
        })
    }

    pub(crate) fn start<'a>(&self, job: &'a Job) -> Result<Series<'a>> {
        self.try_start(job)?.map_err(|stderr| anyhow!("{} failed: {stderr}", job.program.display()))
    }

    /// Runs the jobs in turn until each has had its runs or its time.
    pub(crate) fn repeat(&self, all: &mut [Series]) -> Result<()> {
        for _ in 1..self.runs {
            for series in &mut *all {
                let spent: Duration = series.costs.iter().map(|cost| cost.time).sum();
                if series.job.program != self.kustomize || spent < TIME_PER_JOB {
                    let again = self.start(series.job)?;
                    anyhow::ensure!(
                        again.stdout == series.stdout,
                        "{} changed its output",
                        series.job.program.display()
                    );
                    series.costs.extend(again.costs);
                }
            }
        }
        all.iter().filter(|series| series.job.program == self.compose).try_for_each(|series| self.profile(series.job))
    }

    /// Runs the job once more, under Linux's `perf`, if profiles are wanted.
    fn profile(&self, job: &Job) -> Result<()> {
        let Some(folder) = &self.profiles else { return Ok(()) };
        fs::create_dir_all(folder)?;
        let data = std::path::absolute(folder.join(format!("{}.data", fs::read_dir(folder)?.count() + 1)))?;
        let mut perf = bare_command(locate(Path::new("perf"))?, &job.folder);
        perf.args(["record", "--quiet", "--freq=max", "--output"]).arg(&data).arg("--").arg(&job.program);
        let said = perf.args(&job.arguments).output()?.stderr;
        anyhow::ensure!(data.exists(), "perf recorded nothing: {}", String::from_utf8_lossy(&said));
        eprintln!("{}: {}", data.display(), job.arguments.join(" ".as_ref()).display());
        Ok(())
    }

    /// Measures two jobs in turn.
    pub(crate) fn pair<'a>(&self, first: &'a Job, second: &'a Job) -> Result<[Series<'a>; 2]> {
        let mut both = [self.start(first)?, self.start(second)?];
        self.repeat(&mut both)?;
        Ok(both)
    }

    /// Measures one job.
    pub(crate) fn single(&self, job: &Job) -> Result<Cost> {
        let mut only = [self.start(job)?];
        self.repeat(&mut only)?;
        Ok(only[0].cost())
    }
}

/// The absolute path of a program, given a path or a name on `PATH`.
pub(crate) fn locate(program: &Path) -> Result<PathBuf> {
    let path = which::which(program).with_context(|| format!("cannot find {}", program.display()))?;
    Ok(std::path::absolute(path)?)
}

/// The median of at least one time.
pub(crate) fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    (times[(times.len() - 1) / 2] + times[times.len() / 2]) / 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_ignores_an_outlier() {
        let of = |seconds: &[u64]| median(seconds.iter().copied().map(Duration::from_secs).collect()).as_secs();
        assert_eq!([of(&[7]), of(&[90, 1, 2]), of(&[4, 90, 2, 1])], [7, 2, 3]);
    }
}

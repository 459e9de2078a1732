//! Judges compose against kustomize on one tree, and saves a reproducer for a difference.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{fmt, fs};

use anyhow::Result;
use compose_differential::{Tree, shrink};

use crate::reference::Reference;
use crate::tool::{Checkout, Outcome, Tool};

/// A hang makes each attempt last a whole timeout, so the number of attempts is not bound enough.
const SHRINK_TIME: Duration = Duration::from_secs(180);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Difference {
    Crash,
    OutputOnFailure,
    Bytes,
    Refused,
    Accepted,
    /// kustomize hashes the name of a kind other than ConfigMap and Secret, which compose is documented to refuse.
    Documented,
}

impl Difference {
    /// Any failure of kustomize, a panic included, counts as a refusal.
    fn between(kustomize: &Outcome, compose: &Outcome) -> Option<Self> {
        match (compose.status, kustomize.built()) {
            (Some(0), Some(expected)) => (expected != compose.stdout.bytes()).then_some(Self::Bytes),
            (Some(0), None) => Some(Self::Accepted),
            (Some(1), _) if !compose.stdout.bytes().is_empty() => Some(Self::OutputOnFailure),
            (Some(1), Some(_)) if compose.stderr.contains("can take a hash in its name") => Some(Self::Documented),
            (Some(1), Some(_)) => Some(Self::Refused),
            (Some(1), None) => None,
            _ => Some(Self::Crash),
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Crash => "compose crashed or hung",
            Self::OutputOnFailure => "compose failed but printed output",
            Self::Bytes => "the outputs differ",
            Self::Refused => "only kustomize builds it",
            Self::Accepted => "only compose builds it",
            Self::Documented => "compose refuses to hash another kind, as documented",
        })
    }
}

pub(crate) struct Verdict {
    pub(crate) kustomize_builds: bool,
    /// Whether kustomize gave more than one result.
    pub(crate) unstable: bool,
    /// Absent if compose gave any of kustomize's results.
    pub(crate) difference: Option<Difference>,
    /// The first lines that tell the two results apart.
    pub(crate) detail: String,
}

pub(crate) struct Judge {
    pub(crate) reference: Reference,
    /// Absent when only kustomize's results are being recorded.
    pub(crate) compose: Option<Tool>,
    pub(crate) reruns: usize,
}

impl Judge {
    pub(crate) fn judge(&self, tree: &Tree) -> Result<Verdict> {
        let checkout = Checkout::new(tree)?;
        let actual = self.compose.as_ref().map(|compose| compose.build(&checkout)).transpose()?;
        let differs = |expected: &Outcome| Difference::between(expected, actual.as_ref()?);
        let answers = self.reference.answers(&checkout, 1 + self.reruns, |expected| differs(expected).is_none())?;
        let difference = answers.iter().map(differs).min().flatten();
        let detail = actual.as_ref().filter(|_| difference.is_some()).map(|actual| detail(&answers[0], actual));
        Ok(Verdict {
            kustomize_builds: answers[0].built().is_some(),
            unstable: answers.len() > 1,
            difference,
            detail: detail.unwrap_or_default(),
        })
    }

    /// Writes the tree, shrunk within `budget` attempts, to `folder` with its arguments and both tools' results.
    pub(crate) fn save_reproducer(
        &self,
        tree: &Tree,
        difference: Difference,
        budget: usize,
        folder: &Path,
    ) -> Result<()> {
        let Some(compose) = &self.compose else { return Ok(()) };
        let build = |tree: &Tree| -> Result<_> {
            let checkout = Checkout::new(tree)?;
            Ok([self.reference.tool.build(&checkout)?, compose.build(&checkout)?])
        };
        let start = Instant::now();
        let small = shrink(tree, budget, |candidate| {
            start.elapsed() < SHRINK_TIME && self.still_shows(compose, candidate, difference).unwrap_or(false)
        });
        if folder.join("arguments").exists() {
            fs::remove_dir_all(folder)?;
        }
        small.write_to(folder)?;
        fs::create_dir_all(folder)?;
        fs::write(folder.join("arguments"), small.arguments().join(" ") + "\n")?;
        for (name, outcome) in ["kustomize", "compose"].into_iter().zip(build(&small)?) {
            fs::write(folder.join(format!("{name}.out")), outcome.stdout.bytes())?;
            fs::write(folder.join(format!("{name}.err")), outcome.stderr)?;
        }
        Ok(())
    }

    /// Asks compose first: it is far cheaper, and its status alone rules out most candidates.
    fn still_shows(&self, compose: &Tool, tree: &Tree, difference: Difference) -> Result<bool> {
        let checkout = Checkout::new(tree)?;
        let actual = compose.build(&checkout)?;
        if actual.built().is_some() != matches!(difference, Difference::Bytes | Difference::Accepted) {
            return Ok(false);
        }
        Ok(Difference::between(&self.reference.tool.build(&checkout)?, &actual) == Some(difference))
    }
}

fn detail(kustomize: &Outcome, compose: &Outcome) -> String {
    let brief =
        |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(200).collect::<String>();
    match (kustomize.built(), compose.built()) {
        (Some(expected), Some(actual)) => {
            let [expected, actual] = [expected, actual].map(String::from_utf8_lossy);
            let line = expected.lines().zip(actual.lines()).take_while(|(a, b)| a == b).count();
            let [expected, actual] = [&expected, &actual].map(|text| text.lines().nth(line).unwrap_or("(end)"));
            format!("line {}: kustomize {expected:?}, compose {actual:?}", line + 1)
        }
        (None, Some(_)) => brief(kustomize.stderr.lines().rfind(|line| !line.starts_with('#')).unwrap_or_default()),
        (_, None) => brief(&compose.stderr),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tool::Output;

    #[test]
    fn only_equal_bytes_or_two_clean_refusals_agree() {
        let outcome = |(status, stdout): (_, &str)| Outcome {
            status,
            stdout: Output::Text(stdout.into()),
            stderr: String::new(),
        };
        for (kustomize, compose, expected) in [
            ((Some(0), "a"), (Some(0), "a"), None),
            ((Some(2), ""), (Some(1), ""), None),
            ((Some(0), "a"), (Some(0), "b"), Some(Difference::Bytes)),
            ((Some(0), ""), (Some(1), ""), Some(Difference::Refused)),
            ((Some(1), ""), (Some(0), ""), Some(Difference::Accepted)),
            ((Some(1), ""), (Some(1), "a"), Some(Difference::OutputOnFailure)),
            ((Some(1), ""), (Some(101), ""), Some(Difference::Crash)),
            ((Some(1), ""), (None, ""), Some(Difference::Crash)),
        ] {
            assert_eq!(Difference::between(&outcome(kustomize), &outcome(compose)), expected);
        }
    }
}

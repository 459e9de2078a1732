//! Faults and warnings as plain data, which queries can cache and compare.
//!
//! A message never holds a value from a resource: it may be a secret. Names, keys and paths are fine.

use std::ops::{Deref, DerefMut, Range};

use compose_yaml::Span;

use crate::basics::code::Code;

pub(crate) type Result<T, E = Fault> = std::result::Result<T, E>;

/// One thing that is wrong, boxed so that a `Result` stays small.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fault(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Details {
    pub code: Code,
    pub message: String,
    pub span: Span,
    /// Narrows `span`, which is a string, to some bytes of a text that the string holds.
    pub within: Option<(String, Range<usize>)>,
    /// Other places that take part, each with what it is.
    pub related: Vec<(Span, String)>,
    pub hint: Option<String>,
    /// The imports and includes that led here, innermost first.
    pub trail: Vec<Span>,
    /// Whether the line at `span` is known to be secret.
    pub withholds_line: bool,
    /// Whether it goes through resources' histories, and so says less where a build has kept only a part of them.
    pub needs_history: bool,
    /// Independent faults that were found together with this one. [`Faults`] lists each apart.
    others: Vec<Fault>,
}

impl Fault {
    pub fn new(code: Code, span: Span, message: impl Into<String>) -> Fault {
        let message = message.into();
        Fault(Box::new(Details {
            code,
            message,
            span,
            within: None,
            related: Vec::new(),
            hint: None,
            trail: Vec::new(),
            withholds_line: false,
            needs_history: false,
            others: Vec::new(),
        }))
    }

    /// All the values, or one fault that carries all the others.
    pub fn gather<T>(results: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
        Faults::gather(results).map_err(|faults| faults.into_one().expect("a failure has a fault"))
    }

    /// Changes this fault, and each that it carries.
    pub fn map_all(self, change: impl Fn(Fault) -> Fault) -> Fault {
        Faults(Faults::from(self).0.into_iter().map(change).collect()).into_one().expect("there was one to start with")
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Fault {
        self.hint = Some(hint.into());
        self
    }

    /// Keeps the line that it points at out of the message.
    pub fn unquoted(mut self) -> Fault {
        self.withholds_line = true;
        self
    }

    /// Adds a second place, unless it is unknown or already shown.
    pub fn related(mut self, span: Span, what: impl Into<String>) -> Fault {
        if span != Span::NONE && span != self.span {
            self.related.push((span, what.into()));
        }
        self
    }

    /// Points at `span` if the fault has no place yet.
    pub fn or_at(mut self, span: Span) -> Fault {
        self.span = self.span.or(span);
        self.others.iter_mut().for_each(|other| other.span = other.span.or(span));
        self
    }

    /// Puts what was being done in front of the message.
    pub fn context(mut self, doing: impl std::fmt::Display) -> Fault {
        self.message = format!("{doing}: {}", self.message);
        self
    }

    /// Hints at the candidate nearest to a misspelt word, or lists them if none is near.
    pub fn suggest<'a>(self, word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Fault {
        const MOST_LISTED: usize = 12;
        let candidates: Vec<&str> = candidates.into_iter().collect();
        match nearest(word, candidates.iter().copied()) {
            Some(name) => self.hint(format!("did you mean `{name}`?")),
            None if (1..=MOST_LISTED).contains(&candidates.len()) => {
                self.hint(format!("the choices are: {}", candidates.join(", ")))
            }
            None => self,
        }
    }
}

/// The candidate that `word` is most likely a misspelling of, if any is near: one slip in four letters, and three at most.
pub(crate) fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let lower = word.to_lowercase();
    let distance = |name: &str| {
        let name = name.to_lowercase();
        // An extension that two files share makes them no more alike.
        let (one, other) = match (lower.rsplit_once('.'), name.rsplit_once('.')) {
            (Some((one, ending)), Some((other, same))) if ending == same => (one, other),
            _ => (lower.as_str(), name.as_str()),
        };
        let (shorter, longer) = (one.len().min(other.len()), one.len().max(other.len()));
        let most = if shorter < 2 { 0 } else { ((longer + 1) / 4).min(3) };
        // A comparison takes the product of the two lengths.
        (longer <= 300).then(|| strsim::osa_distance(one, other)).filter(|distance| *distance <= most)
    };
    candidates.into_iter().filter_map(|name| Some((distance(name)?, name))).min().map(|(_, name)| name)
}

impl std::fmt::Display for Fault {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Fault {}

impl From<compose_yaml::Error> for Fault {
    fn from(error: compose_yaml::Error) -> Fault {
        let code = match error.kind {
            compose_yaml::ErrorKind::Syntax => Code::Syntax,
            compose_yaml::ErrorKind::Limit => Code::Limit,
            compose_yaml::ErrorKind::Unprintable => Code::InvalidResource,
        };
        Fault::new(code, error.span, error.message)
    }
}

impl Deref for Fault {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl DerefMut for Fault {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

/// The independent faults of a failed build or step, each once.
#[derive(Clone, Debug, Default, PartialEq, Eq, salsa::SalsaValue)]
pub(crate) struct Faults(pub Vec<Fault>);

impl Faults {
    const MOST: usize = 20;

    /// Adds the faults that are not here yet. One reached through two imports is reported through the first.
    pub fn absorb(&mut self, more: impl Into<Faults>) {
        for fault in more.into().0 {
            let same = |known: &Fault| (known.span, &known.message) == (fault.span, &fault.message);
            if !self.is_full() && !self.0.iter().any(same) {
                self.0.push(fault);
            }
        }
    }

    /// The value, or `None` once its fault has been added.
    pub fn note<T>(&mut self, result: Result<T, impl Into<Faults>>) -> Option<T> {
        result.map_err(|error| self.absorb(error)).ok()
    }

    /// The first fault, carrying the rest.
    pub fn into_one(self) -> Option<Fault> {
        let mut all = self.0.into_iter();
        let mut first = all.next()?;
        first.others = all.collect();
        Some(first)
    }

    /// `value`, unless there are faults.
    pub fn or_value<T>(self, value: T) -> Result<T> {
        self.into_one().map_or(Ok(value), Err)
    }

    /// Whether further faults would be left out.
    pub fn is_full(&self) -> bool {
        self.0.len() >= Faults::MOST
    }

    /// Records that the faults were reached through the import or include at `span`.
    pub fn through(mut self, span: Span) -> Faults {
        self.0.iter_mut().for_each(|fault| fault.trail.push(span));
        self
    }

    /// All the values, or all the faults.
    pub fn gather<T, E: Into<Faults>>(results: impl IntoIterator<Item = Result<T, E>>) -> Result<Vec<T>, Faults> {
        let mut faults = Faults::default();
        let values = results.into_iter().filter_map(|result| faults.note(result));
        let values = values.collect();
        if faults.0.is_empty() { Ok(values) } else { Err(faults) }
    }
}

impl From<Fault> for Faults {
    fn from(mut fault: Fault) -> Faults {
        let others = std::mem::take(&mut fault.others);
        Faults(std::iter::once(fault).chain(others).collect())
    }
}

impl FromIterator<Fault> for Faults {
    fn from_iter<I: IntoIterator<Item = Fault>>(all: I) -> Faults {
        let mut faults = Faults::default();
        all.into_iter().for_each(|fault| faults.absorb(fault));
        faults
    }
}

impl From<&Fault> for Faults {
    fn from(fault: &Fault) -> Faults {
        fault.clone().into()
    }
}

impl From<&Faults> for Faults {
    fn from(faults: &Faults) -> Faults {
        faults.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::nearest;

    #[test]
    fn only_a_near_word_is_offered() {
        for (word, near) in [("namespce", "namespace"), ("Images", "images"), ("wbe", "web"), ("web.yml", "web.yaml")] {
            assert_eq!(nearest(word, ["other", near]), Some(near));
        }
        let far = [("db", "ui"), ("api", "web"), ("a.yaml", "b.yaml"), ("web.yaml", "db.yaml"), ("path", "name")];
        for (word, other) in far.into_iter().chain([("service-a-frontend", "service-a-backend")]) {
            assert_eq!(nearest(word, [other]), None, "{word}");
        }
    }
}

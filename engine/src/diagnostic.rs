//! Faults and warnings as plain data, which queries can cache and compare.
//!
//! A message never holds a value from a resource: it may be a secret. Names, keys and paths are fine.

use std::ops::{Deref, DerefMut};

use compose_yaml::Span;

use crate::code::Code;

pub(crate) type Result<T, E = Fault> = std::result::Result<T, E>;

/// One thing that is wrong, boxed so that a `Result` stays small.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fault(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Details {
    pub code: Code,
    pub message: String,
    pub span: Span,
    /// Other places that take part, each with what it is.
    pub related: Vec<(Span, String)>,
    pub hint: Option<String>,
    /// The imports and includes that led here, innermost first.
    pub trail: Vec<Span>,
}

impl Fault {
    pub fn new(code: Code, span: Span, message: impl Into<String>) -> Fault {
        let message = message.into();
        Fault(Box::new(Details { code, message, span, related: Vec::new(), hint: None, trail: Vec::new() }))
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Fault {
        self.hint = Some(hint.into());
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
        let lower = word.to_lowercase();
        let distances = candidates.iter().map(|name| (strsim::damerau_levenshtein(&lower, &name.to_lowercase()), name));
        match distances.min_by_key(|(distance, _)| *distance) {
            Some((distance, name)) if distance <= (word.len() / 3).max(2) => {
                self.hint(format!("did you mean `{name}`?"))
            }
            Some(_) if candidates.len() <= MOST_LISTED => {
                self.hint(format!("the choices are: {}", candidates.join(", ")))
            }
            _ => self,
        }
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

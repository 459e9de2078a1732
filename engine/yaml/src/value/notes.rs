//! Notes: facts that move with a scalar, and are never printed or compared.
//!
//! A scalar has at most one note of each type, and setting or removing one leaves the others alone. The types belong to
//! whoever attaches them, so this crate need not know them. A scalar with no notes pays nothing.

use std::any::Any;
use std::sync::Arc;

use ecow::EcoString;
use smallvec::SmallVec;

use super::{Repr, Value};

type Note = Arc<dyn Any + Send + Sync>;

/// Few scalars have more than two, so the list seldom needs memory of its own.
type Notes = SmallVec<[Note; 2]>;

pub(super) struct Noted {
    pub text: EcoString,
    notes: Notes,
}

impl Value {
    #[inline]
    pub fn note<T: Any>(&self) -> Option<&T> {
        self.notes().iter().find_map(|note| note.downcast_ref())
    }

    /// This scalar with `note` in place of any other of its type. A collection is returned as it is.
    pub fn with_note<T: Any + Send + Sync>(self, note: T) -> Value {
        self.replace_note::<T>(Some(Arc::new(note)))
    }

    /// This scalar with the note of that type that `other` has, if it has one.
    pub fn with_note_of<T: Any>(self, other: &Value) -> Value {
        match other.notes().iter().find(|note| note.is::<T>()) {
            Some(note) => self.replace_note::<T>(Some(note.clone())),
            None => self,
        }
    }

    pub fn without_note<T: Any>(self) -> Value {
        if self.note::<T>().is_some() { self.replace_note::<T>(None) } else { self }
    }

    pub fn without_notes(&self) -> Value {
        self.with_text(self.shared_text(), self.span())
    }

    /// This scalar, notes included, with another spelling of its text.
    pub(crate) fn respelled(&self, text: &str) -> Value {
        self.rebuilt(text.into(), self.notes().into())
    }

    #[inline]
    pub(super) fn notes(&self) -> &[Note] {
        if let Repr::Noted { noted, .. } = &self.0 { &noted.notes } else { &[] }
    }

    fn replace_note<T: Any>(self, new: Option<Note>) -> Value {
        if !self.is_scalar() {
            return self;
        }
        let others = self.notes().iter().filter(|note| !note.is::<T>()).cloned();
        self.rebuilt(self.shared_text(), others.chain(new).collect())
    }

    fn rebuilt(&self, text: EcoString, notes: Notes) -> Value {
        let (tag, style, span) = (self.tag(), self.style(), self.span());
        match notes.is_empty() {
            true => Value::scalar(text, tag, style, span),
            false => Value(Repr::Noted { noted: Arc::new(Noted { text, notes }), tag, style, span }),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{Span, Value};

    #[test]
    fn notes_of_different_types_leave_each_other_alone() {
        let all = Value::string("text", Span::NONE).with_note(1_u8).with_note('a').with_note(true).with_note(2_u8);
        assert_eq!((all.note(), all.note(), all.note()), (Some(&2_u8), Some(&'a'), Some(&true)));
        let fewer = all.clone().without_note::<char>();
        assert_eq!((fewer.text(), fewer.note(), fewer.note::<char>()), ("text", Some(&2_u8), None));
        let taken = all.without_notes().with_note_of::<char>(&all);
        assert_eq!((taken.note::<u8>(), taken.note()), (None, Some(&'a')));
    }

    #[test]
    fn notes_take_no_room_in_a_value() {
        assert!(size_of::<Value>() <= 32);
    }
}

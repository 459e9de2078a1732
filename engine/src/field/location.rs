//! The address of one field in a document.

use std::fmt;

use compose_yaml::Value;
use ecow::EcoString;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Location(pub Vec<Segment>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Segment {
    Key(EcoString),
    Index(usize),
}

impl Segment {
    /// A field by its key, or else an item by its position.
    pub(super) fn of(position: usize, key: Option<&Value>) -> Segment {
        key.map_or(Segment::Index(position), |key| Segment::Key(key.shared_text()))
    }
}

impl Location {
    /// Where some positions lead in a document that has them.
    pub fn of(mut value: &Value, trail: &[u32]) -> Location {
        let segment = |position: &u32| {
            let (key, child) = super::walk::child(value, *position as usize);
            value = child;
            Segment::of(*position as usize, key)
        };
        Location(trail.iter().map(segment).collect())
    }

    /// Visits each scalar of a document, in order.
    pub fn each_scalar<'v>(document: &'v Value, visit: &mut dyn FnMut(&Location, &'v Value)) {
        Location::default().each_below(document, visit);
    }

    fn each_below<'v>(&mut self, value: &'v Value, visit: &mut dyn FnMut(&Location, &'v Value)) {
        if value.is_scalar() {
            return visit(self, value);
        }
        let items = value.as_list().unwrap_or_default().iter().enumerate().map(|(at, item)| (Segment::Index(at), item));
        let fields =
            value.as_map().unwrap_or_default().iter().map(|it| (Segment::Key(it.key.shared_text()), &it.value));
        for (place, inner) in items.chain(fields) {
            self.0.push(place);
            self.each_below(inner, visit);
            self.0.pop();
        }
    }

    pub fn get<'a>(&self, document: &'a Value) -> Option<&'a Value> {
        self.follow(document, Value::get)
    }

    /// `field` finds a key in a map.
    pub(super) fn follow<'a>(
        &self,
        document: &'a Value,
        field: impl Fn(&'a Value, &str) -> Option<&'a Value>,
    ) -> Option<&'a Value> {
        self.0.iter().try_fold(document, |value, place| match place {
            Segment::Key(key) => field(value, key),
            Segment::Index(index) => value.as_list()?.get(*index),
        })
    }

    /// Unshares the way to the field only if the field exists.
    pub fn get_mut<'a>(&self, document: &'a mut Value) -> Option<&'a mut Value> {
        self.get(document)?;
        self.0.iter().try_fold(document, |value, place| match place {
            Segment::Key(key) => value.get_mut(key),
            Segment::Index(index) => value.list_mut()?.make_mut().get_mut(*index),
        })
    }
}

/// Written as a field path, so a key with a dot is in brackets.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (depth, place) in self.0.iter().enumerate() {
            let dot = if depth == 0 { "" } else { "." };
            match place {
                Segment::Key(key) if key.contains('.') => write!(f, "{dot}[{key}]")?,
                Segment::Key(key) => write!(f, "{dot}{key}")?,
                Segment::Index(index) => write!(f, "{dot}{index}")?,
            }
        }
        Ok(())
    }
}

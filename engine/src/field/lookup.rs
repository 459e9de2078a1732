//! Reads the one field that a path names.
//!
//! Spaces around a part and empty parts are ignored, `-` is a list's last item, and `[key=text]` is the first item
//! with exactly that text.

use compose_yaml::{Shape, Span, Value};

use super::edit::Mutation;
use super::path::{Part, Step, is_item};
use super::walk::{Next, Syntax, Way, walk};
use super::{FieldPath, KeyIndex, Location};
use crate::basics::code::Code;
use crate::basics::diagnostic::Result;
use crate::text::expansion::Primitive;

impl FieldPath {
    /// Finds a replacement's source. As in kustomize, a null, an empty map and an empty list count as missing.
    pub fn lookup<'a>(&self, keys: &KeyIndex, document: &'a Value) -> Result<Option<(Location, &'a Value)>> {
        let found = self.follow(keys, document, &self.parts)?;
        Ok(found.filter(|(_, value)| !value.holds_nothing()))
    }

    /// Finds a field that a user asks about, even an empty one. If it is missing, the fault says what there is.
    pub fn locate(&self, document: &Value) -> Result<Location> {
        let (location, value, rest) = self.go(&KeyIndex::default(), document, &self.parts, false)?;
        let Some(part) = rest.first() else { return Ok(location) };
        let keys = value.as_map().unwrap_or_default().iter().map(|entry| entry.name().to_owned());
        let item = |(index, item): (usize, &Value)| {
            item.get("name").map_or(index.to_string(), |name| format!("[name={}]", name.text()))
        };
        let choices: Vec<String> =
            keys.chain(value.as_list().unwrap_or_default().iter().enumerate().map(item)).collect();
        Err(self.missing().suggest(&part.text, choices.iter().map(String::as_str)))
    }

    /// The scalar that the path meets before its end, and the rest, which may lead on into YAML or JSON held there.
    pub fn split_at_scalar(&self, document: &Value) -> Option<(Location, FieldPath)> {
        let (location, _, rest) = self.scalar_on_the_way(document)?;
        let spelling = |part: &Part| match Step::of(&part.text) {
            Step::Key(key) if key.contains('.') => format!("[{key}]"),
            _ => part.text.to_string(),
        };
        Some((location, FieldPath::parse(&rest.iter().map(spelling).collect::<Vec<_>>().join("."), self.span())))
    }

    /// The scalar that the path meets before its end, and the parts that are left.
    pub(super) fn scalar_on_the_way<'v>(&self, document: &'v Value) -> Option<(Location, &'v Value, &[Part])> {
        let (location, value, rest) = self.go(&KeyIndex::default(), document, &self.parts, true).ok()?;
        (value.is_scalar() && !rest.is_empty() && !location.0.is_empty()).then_some((location, value, rest))
    }

    fn follow<'v>(
        &self,
        keys: &KeyIndex,
        document: &'v Value,
        parts: &[impl AsRef<str>],
    ) -> Result<Option<(Location, &'v Value)>> {
        let (location, value, rest) = self.go(keys, document, parts, false)?;
        Ok(rest.is_empty().then_some((location, value)))
    }

    /// The last value that `parts` lead to, and those that could not be followed from it.
    fn go<'v, 'p, P: AsRef<str>>(
        &self,
        keys: &KeyIndex,
        document: &'v Value,
        parts: &'p [P],
        stops_at_scalar: bool,
    ) -> Result<(Location, &'v Value, &'p [P])> {
        let mut lookup = Lookup { path: self, keys, stops_at_scalar, end: Location::default(), parts_left: 0 };
        walk(&mut lookup, document, parts, &mut Vec::new())?;
        let value = keys.get(document, &lookup.end).expect("the walk has just been there");
        Ok((lookup.end, value, &parts[parts.len() - lookup.parts_left..]))
    }

    /// The position in `value` that one part names.
    fn position(&self, keys: &KeyIndex, value: &Value, part: &str, way: &Way) -> Result<Option<usize>> {
        Ok(match (Step::of(part), value.shape()) {
            (Step::Malformed, _) => return Err(self.malformed(part)),
            (Step::Every, _) => return Err(self.fault(Code::InvalidFieldPath, "`*` can be used only in a target")),
            (Step::Key(key), _) if key.parse::<i64>().is_ok() => {
                return Err(self.fault(Code::InvalidFieldPath, "an index cannot be negative"));
            }
            _ if value.is_null() => None,
            (Step::Key(key), Shape::Map(_)) if key != "-" => keys.position(value, key),
            (Step::Key("-"), Shape::List(items)) => items.len().checked_sub(1),
            (Step::Index(index), Shape::List(items)) => (index < items.len()).then_some(index),
            (Step::Where { key, text }, Shape::List(items)) => items.iter().position(|item| is_item(item, key, text)),
            _ => return Err(self.mismatch(&way.location(), value, part)),
        })
    }
}

struct Lookup<'a> {
    path: &'a FieldPath,
    keys: &'a KeyIndex,
    /// Whether to stop at a scalar that the path would go on in, which is otherwise a fault.
    stops_at_scalar: bool,
    end: Location,
    parts_left: usize,
}

impl<P: AsRef<str>> Syntax<P> for Lookup<'_> {
    const KEEPS_UNUSED: bool = false;

    fn select<'p>(&mut self, value: &Value, parts: &'p [P], way: &Way) -> Result<(Next, &'p [P])> {
        if !(self.stops_at_scalar && value.is_scalar()) {
            let empty = parts.iter().take_while(|part| part.as_ref().trim().is_empty()).count();
            if empty > 0 {
                return Ok((Next::Here, &parts[empty..]));
            }
            if let Some(position) = self.path.position(self.keys, value, parts[0].as_ref().trim(), way)? {
                return Ok((Next::Child(position), &parts[1..]));
            }
        }
        (self.end, self.parts_left) = (way.location(), parts.len());
        Ok((Next::Nothing, &[]))
    }

    fn arrive(&mut self, _: &Value, way: &Way) -> Result<Option<Mutation>> {
        self.end = way.location();
        Ok(None)
    }
}

/// Finds a var's field. Here a part may also end in one index, as in `spec.ports[0].port`.
pub(crate) fn locate_var<'a>(
    document: &'a Value,
    path: &str,
    span: Span,
    keys: &KeyIndex,
) -> Result<(Location, &'a Value)> {
    let path = FieldPath::parse(path, span);
    let parts = path.parts.iter().flat_map(|part| {
        let indexed = part.text.strip_suffix(']').and_then(|rest| rest.rsplit_once('['));
        match indexed {
            Some((key, index)) if !index.is_empty() && index.bytes().all(|byte| byte.is_ascii_digit()) => [key, index],
            _ => [part.text.as_str(), ""],
        }
    });
    let (location, value) = path.follow(keys, document, &parts.collect::<Vec<_>>())?.ok_or_else(|| path.missing())?;
    if value.is_scalar() && Primitive::of(value).is_none() {
        return Err(path
            .fault(Code::InvalidVar, "a var can read a number only in plain decimal notation")
            .related(value.span(), "the field")
            .hint("quote the field to use it as text"));
    }
    Ok((location, value))
}

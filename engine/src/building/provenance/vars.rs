//! The fields that the vars of a build were read from.

use std::sync::Arc;

use compose_yaml::Value;
use rustc_hash::FxHashMap;

use super::{Census, Origin};
use crate::building::finish::part;
use crate::field::locate_var;
use crate::resource::Resource;
use crate::step::var::{Var, bound_to_vars};
use crate::text::expansion::placeholders;

pub(crate) struct VarSources<'a, 'r> {
    census: &'a Census<'r>,
    vars: &'a [Arc<Var>],
    /// Each var's position, and the last version of the resource that it is bound to.
    by_name: FxHashMap<&'a str, (usize, &'r Resource)>,
}

impl<'a, 'r> VarSources<'a, 'r> {
    pub fn new(census: &'a Census<'r>, vars: &'a [Arc<Var>]) -> Self {
        let objects = if vars.is_empty() { FxHashMap::default() } else { bound_to_vars(census.all()) };
        let by_name =
            vars.iter().enumerate().filter_map(|(at, var)| Some((&*var.name, (at, *objects.get(&*var.name)?))));
        VarSources { census, vars, by_name: by_name.collect() }
    }

    /// The fields that the vars in a value stand for, as they were when vars were expanded.
    pub fn of(&self, value: &Value) -> Vec<Origin<'r>> {
        let text = value.as_scalar().map_or_else(|| compose_yaml::to_json(value).unwrap_or_default(), str::to_owned);
        let mut used = Vec::from_iter(placeholders(&text).filter_map(|name| self.by_name.get(name).copied()));
        used.sort_by_key(|(at, _)| *at);
        used.dedup_by_key(|(at, _)| *at);
        let origin = |(at, last): (usize, &'r Resource)| {
            let is_earlier = |it: &&Resource| !matches!(it.by.operation, part::VARS | part::FINISH | part::CONTROLLER);
            let (var, read) = (&self.vars[at], last.history().find(is_earlier)?);
            Some((String::new(), read, locate_var(&read.document, &var.field, var.span, &self.census.keys).ok()?.0))
        };
        used.into_iter().filter_map(origin).collect()
    }
}

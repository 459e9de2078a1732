//! The bounds on a build's size. Each is far above real use, and keeps a hostile or mistaken tree from taking the machine.

use compose_yaml::Span;

use crate::code::Code;
use crate::diagnostic::{Fault, Result};

pub(crate) struct Limit {
    most: u64,
    what: &'static str,
}

pub(crate) const FILE_BYTES: Limit = Limit { most: 64 << 20, what: "bytes in one file" };
pub(crate) const IMPORT_DEPTH: Limit = Limit { most: 100, what: "levels of imports and includes" };
/// A layer's steps count once for each path of imports that reaches it.
pub(crate) const STEPS: Limit = Limit { most: 1_000_000, what: "steps in one build" };
pub(crate) const RESOURCES: Limit = Limit { most: 250_000, what: "resources in one build" };
pub(crate) const DEFINED_FIELDS: Limit = Limit { most: 100_000, what: "fields in one kind of a `crds` file" };

impl Limit {
    pub fn check(&self, count: u64, span: Span) -> Result<()> {
        if count <= self.most {
            return Ok(());
        }
        Err(Fault::new(Code::Limit, span, format!("more than {} {}", self.most, self.what)))
    }
}

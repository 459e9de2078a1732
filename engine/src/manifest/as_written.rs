//! A step in a composition's form, which is what an override patches.
//!
//! A build seldom asks for it, and those of thousands of small kustomizations would take much memory. So they are dropped,
//! and the first step to be asked for its own reads the manifest's text again, for all of them.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use compose_yaml::{Dialect, FileId, Value};

use super::{Manifest, Written, kustomization};
use crate::outside::db::Bytes;

#[derive(Clone, Debug)]
pub(crate) enum AsWritten {
    Kept(Value),
    /// With the step's position in its manifest.
    Dropped(Arc<Source>, usize),
}

#[derive(Debug)]
pub(crate) struct Source {
    bytes: Bytes,
    id: FileId,
    steps: OnceLock<Vec<Value>>,
}

/// For a kustomization that has just been read from these bytes.
pub(super) fn drop_all(manifest: &mut Manifest, bytes: Bytes, id: FileId) {
    let source = Arc::new(Source { bytes, id, steps: OnceLock::new() });
    for (position, step) in manifest.steps.iter_mut().enumerate() {
        if let Written::Plain(declared) = step {
            Arc::make_mut(declared).written = AsWritten::Dropped(source.clone(), position);
        }
    }
}

impl Source {
    fn read(&self) -> Vec<Value> {
        let text = compose_yaml::decode(&self.bytes).expect("the bytes were decoded before");
        let document = compose_yaml::read_first(&text, self.id, Dialect::Manifest).expect("the text was read before");
        kustomization::read(&document).plain_steps().map(|step| Value::clone(&step.written)).collect()
    }
}

impl Deref for AsWritten {
    type Target = Value;

    fn deref(&self) -> &Value {
        match self {
            AsWritten::Kept(value) => value,
            AsWritten::Dropped(source, position) => &source.steps.get_or_init(|| source.read())[*position],
        }
    }
}

impl PartialEq for AsWritten {
    fn eq(&self, other: &AsWritten) -> bool {
        **self == **other
    }
}

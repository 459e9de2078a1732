//! The ways of patching a document. Each is a pure function that shares what it leaves alone.

mod directive;
mod intended;
mod json;
mod json_text;
mod keyed_list;
mod one_list;
mod overlay;
pub(crate) mod place;
mod strategic;
#[cfg(test)]
mod tests;

pub(crate) use intended::exclusive::{excludes, may_exclude};
pub(crate) use intended::{MergeRules, merge_as_intended};
pub(crate) use json::JsonPatch;
pub(crate) use json_text::PatchText;
pub(crate) use one_list::{PatchedList, only_content};
pub(crate) use overlay::{new_entry, overlay};
pub(crate) use strategic::merge;

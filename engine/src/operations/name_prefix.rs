//! `namePrefix`, and the effect that it shares with `nameSuffix`.

use compose_yaml::{Tag, push_tight};
use ecow::EcoString;

use super::Definition;
use crate::basics::diagnostic::Result;
use crate::decode::shapes::Text;
use crate::field::edit::Mutation;
use crate::kubernetes::config::Table;
use crate::kubernetes::field_spec::{Field, Leaf, scalar_in_place_of};
use crate::resource::{Author, Resource, notes};
use crate::step::listed::Named;
use crate::step::{Effect, Fields, Format, Pass, Preparer, StepContext};

pub(crate) struct NamePrefix;

impl Definition for NamePrefix {
    const KEY: &str = "namePrefix";
    const DESCRIPTION: &str = "Starts every name with this.";
    const SINCE: Format = Format::Kustomization;
    type Shape = Text;

    fn prepare(text: &Self::Shape, step: Preparer) -> Result<Vec<Pass>> {
        step.as_plugin(
            "PrefixTransformer",
            Affix { text: text.clone(), side: Side::Prefix, fields: Fields::Table(Table::NamePrefix) },
        )
    }

    fn named(_: &Self::Shape) -> Vec<Named> {
        Vec::new()
    }
}

#[derive(Debug)]
pub(crate) struct Affix {
    pub text: Text,
    pub side: Side,
    pub fields: Fields,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Prefix,
    Suffix,
}

impl Effect for Affix {
    fn apply(&self, context: &mut StepContext) -> Result<()> {
        let (author, fields) = (context.author(), self.fields.get(context.tools.config));
        context.count_copy(self.text.len() as u64 * context.all().len() as u64, self.text.span)?;
        context.update_all_repeatably(&|resource| self.apply_to(resource, author, fields))
    }
}

impl Affix {
    fn apply_to(&self, resource: &mut Resource, author: Author, fields: &[Field]) -> Result<()> {
        let kind = EcoString::from(resource.original().0);
        let is_api_service = kind == "APIService" && resource.id.gvk.group == "apiregistration.k8s.io";
        if is_api_service || matches!(kind.as_str(), "CustomResourceDefinition" | "Namespace") {
            return Ok(());
        }
        for field in fields {
            if !field.gvk.selects_as(&resource.id.gvk, &kind) {
                continue;
            }
            if field.path == "metadata/name" && !self.text.is_empty() {
                resource.remember_id(author);
                let past = &mut resource.draft(author).past;
                let affixes = if self.side == Side::Prefix { &mut past.prefixes } else { &mut past.suffixes };
                push_tight(affixes, self.text.shared());
            }
            if field.gvk.selects(&resource.id.gvk) {
                resource.visit(author, field, Leaf::Scalar, &mut |old, _| {
                    let text = match self.side {
                        Side::Prefix => self.text.shared() + old.text(),
                        Side::Suffix => old.shared_text() + self.text.as_str(),
                    };
                    let new = scalar_in_place_of(old, text, Tag::Untagged, self.text.span)?;
                    let shift = if self.side == Side::Prefix { self.text.len() } else { 0 };
                    Ok(Some(Mutation::Set(notes::keep_copies(old, new, shift))))
                })?;
            }
        }
        Ok(())
    }
}

//! Selectors, as patches, `only`, `except` and a replacement's targets have them.

use std::ops::Range;

use compose_yaml::Span;
use ecow::EcoString;

use super::Canvas;
use super::pool::{Key, Slots};
use crate::diagnostic::Result;
use crate::label_selector::LabelSelector;
use crate::manifest::shapes::{Selector, Text};
use crate::pattern::Pattern;
use crate::resource::{Resource, Version};

#[derive(Debug)]
pub(crate) struct Selection {
    pub span: Span,
    pub area: Area,
    group: Option<Pattern>,
    version: Option<Pattern>,
    kind: Option<Pattern>,
    name: Option<Pattern>,
    namespace: Option<Pattern>,
    /// kustomize only minds a malformed one once a resource gets that far.
    labels: Option<Box<Result<LabelSelector>>>,
    annotations: Option<Box<Result<LabelSelector>>>,
}

/// What a selector's `from` means.
#[derive(Clone, Debug, Default)]
pub(crate) enum Area {
    #[default]
    Unstated,
    Layer,
    Build,
    /// What the steps at these routes added.
    Steps(Vec<EcoString>),
}

impl Area {
    /// The rings to search, nearest first, for a selector that would otherwise search `unstated`.
    pub fn rings(&self, canvas: &Canvas, unstated: Range<usize>) -> Range<usize> {
        match self {
            Area::Unstated => unstated,
            Area::Layer | Area::Steps(_) => 0..1,
            Area::Build => canvas.outermost()..canvas.outermost() + 1,
        }
    }

    pub fn holds(&self, canvas: &Canvas, resource: &Resource) -> bool {
        let Area::Steps(routes) = self else { return true };
        let Some(route) = canvas.pool.route(resource) else { return false };
        routes.iter().any(|step| {
            let below = route.strip_prefix(step.as_str()).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
            // A step that runs inside an import has a route there, under its own name.
            let inserted =
                |part: &str| part.starts_with('^') && step.rsplit('/').next() == Some(part.trim_start_matches('^'));
            below || route.split('/').any(inserted)
        })
    }
}

fn matches(pattern: &Option<Pattern>, text: &str) -> bool {
    pattern.as_ref().is_none_or(|pattern| pattern.is_match(text))
}

impl Selection {
    pub fn new(selector: &Selector, span: Span, area: Area) -> Result<Selection> {
        let pattern = |text: &Text| (!text.is_empty()).then(|| Pattern::anchored(text, text.span)).transpose();
        let labels = |text: &Text| (!text.is_empty()).then(|| Box::new(LabelSelector::parse(text, text.span)));
        Ok(Selection {
            span,
            area,
            group: pattern(&selector.group)?,
            version: pattern(&selector.version)?,
            kind: pattern(&selector.kind)?,
            name: pattern(&selector.name)?,
            namespace: pattern(&selector.namespace)?,
            labels: labels(&selector.label_selector),
            annotations: labels(&selector.annotation_selector),
        })
    }

    pub fn key(&self) -> Key<'_> {
        let name = self.name.as_ref().and_then(Pattern::literal).map(Key::Name);
        name.or_else(|| self.kind.as_ref().and_then(Pattern::literal).map(Key::Kind)).unwrap_or(Key::Any)
    }

    pub fn has_name(&self) -> bool {
        self.name.is_some()
    }

    pub fn has_id(&self) -> bool {
        [&self.group, &self.version, &self.kind, &self.name, &self.namespace].iter().any(|part| part.is_some())
    }

    pub fn has_metadata(&self) -> bool {
        self.labels.is_some() || self.annotations.is_some()
    }

    /// The resources that this selects as a patch's target.
    pub fn find(&self, canvas: &Canvas) -> Result<Slots> {
        let first = if self.has_name() { 0 } else { canvas.outermost() };
        let rings = self.area.rings(canvas, first..canvas.outermost() + 1);
        let is_global = canvas.is_global();
        let wanted = |resource: &Resource| {
            Ok(self.matches_patch_target(resource, is_global)
                && self.area.holds(canvas, resource)
                && self.matches_metadata(resource)?)
        };
        Ok(canvas.nearest(rings, self.key(), wanted)?.1)
    }

    /// kustomize tries the first and the present name and namespace. A global step may know one from between.
    fn matches_patch_target(&self, resource: &Version, is_global: bool) -> bool {
        let ids = || resource.ids().take(if is_global { usize::MAX } else { 2 });
        let gvk = &resource.id.gvk;
        matches(&self.kind, &gvk.kind)
            && ids().any(|(_, name, _)| matches(&self.name, name))
            && ids().any(|(_, _, namespace)| matches(&self.namespace, namespace))
            && matches(&self.group, &gvk.group)
            && matches(&self.version, &gvk.version)
    }

    /// As a replacement's target: any one id must match in full, and the present namespace counts as written.
    pub fn matches_any_id(&self, resource: &Version) -> bool {
        let id = &resource.id;
        let present = (id.gvk.kind.as_str(), id.name.as_str(), id.namespace.as_str());
        let matches_id = |(kind, name, namespace)| {
            matches(&self.kind, kind) && matches(&self.name, name) && matches(&self.namespace, namespace)
        };
        std::iter::once(present).chain(resource.ids().skip(1)).any(matches_id)
            && matches(&self.group, &id.gvk.group)
            && matches(&self.version, &id.gvk.version)
    }

    pub fn matches_metadata(&self, resource: &Version) -> Result<bool> {
        for (selector, field) in [(&self.labels, "labels"), (&self.annotations, "annotations")] {
            let Some(selector) = selector.as_deref() else { continue };
            if !selector.as_ref().map_err(Clone::clone)?.matches(resource.document.at(&["metadata", field])) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

//! Labels that went into a selector which is about other pods.

use std::sync::OnceLock;

use compose_yaml::Value;
use rustc_hash::FxHashSet;

use crate::basics::code::Code;
use crate::basics::diagnostic::Fault;
use crate::building::provenance::Tracker;
use crate::field::KeyIndex;
use crate::inspect::check::mistakes::cause::{called, since};
use crate::inspect::check::mistakes::links::missing_port::{mentions, pod_ports};
use crate::inspect::check::mistakes::links::selects_nothing::is_labelling;
use crate::inspect::check::mistakes::reference::is_service;
use crate::inspect::check::mistakes::selectors::{Labelled, Selector, namespaces};
use crate::inspect::check::mistakes::survey::ANYWHERE;
use crate::inspect::check::mistakes::{Field, Mistake, Survey};
use crate::resource::Resource;

const WITHOUT_SELECTORS: &str = "use `labels` with `includeTemplates` and without `includeSelectors`";

pub struct Selectors<'s, 'r> {
    survey: &'s Survey<'r>,
    labelled: &'s Labelled<'s, 'r>,
    /// The namespaces and first names of the Services whose endpoints the build lists.
    with_endpoints: OnceLock<FxHashSet<(&'r str, &'r str)>>,
}

impl<'s, 'r> Selectors<'s, 'r> {
    pub fn new(survey: &'s Survey<'r>, labelled: &'s Labelled<'s, 'r>) -> Self {
        Selectors { survey, labelled, with_endpoints: OnceLock::new() }
    }

    pub fn narrowed_peer(&self, holder: &'r Resource, field: &Field<'_, 'r>) -> Option<Mistake> {
        if field.key != "podSelector"
            || !matches!(field.outer_key(), "from" | "to")
            || holder.id.gvk.kind != "NetworkPolicy"
        {
            return None;
        }
        let mut tracker = Tracker::new(holder, field.location());
        let states = Vec::from_iter(
            holder.history().map_while(|version| Some((version, tracker.advance(&KeyIndex::default(), version)?))),
        );
        let is_narrowing =
            |[(version, new), (_, old)]: &&[(&Resource, &Value); 2]| is_labelling(version) && !new.same_content(old);
        let &[(version, _), (_, before)] = states.array_windows().rfind(is_narrowing)?;
        let (now, before) = (Selector::of_pods(field.value), Selector::of_pods(before));
        let namespace = field.map.get("namespaceSelector").map_or(holder.id.namespace.as_str(), |selector| {
            selector.at(&["matchLabels", "kubernetes.io/metadata.name"]).map_or(ANYWHERE, Value::text)
        });
        // A label that was written over may select the layer's own pods, in place of those that were meant.
        let is_overwritten =
            !before.selects(field.value.get("matchLabels")) && self.labelled.once_selected(before, holder).is_empty();
        let was_for_all = before.selects(None);
        if !was_for_all && !is_overwritten && !self.labelled.selected(now, &[namespace]).is_empty() {
            return None;
        }
        let cause = self.survey.cause(holder, version, &[]);
        let message = format!(
            "`{}` of {} is about other pods, which do not get the labels that it now asks for",
            field.name(),
            called(holder)
        );
        let fault = Fault::new(Code::NarrowedPeer, before.value.span(), message)
            .or_at(holder.span())
            .related(cause.span, format!("{} adds its labels to this peer", cause.step))
            .hint(format!(
                "write the peer with `matchExpressions`, or {WITHOUT_SELECTORS}{}",
                cause.in_v2("leaves such a peer alone")
            ));
        Some(fault.into())
    }

    /// Many a base leaves a Service's selector to `commonLabels`, so it takes a sign that the Service is not for these pods.
    pub fn added_selector(&self, service: &'r Resource) -> Option<Mistake> {
        let selector = Selector::of(service).filter(|_| is_service(service))?;
        let version = since(service, |it| Selector::of(it).is_some()).filter(|it| is_labelling(it))?;
        let pods = Vec::from_iter(
            self.labelled.selected(selector, &namespaces(service)).into_iter().map(|it| self.survey.pod(it, it)),
        );
        let ports = service.document.at(&["spec", "ports"]).and_then(Value::as_list).unwrap_or_default();
        let targets =
            Vec::from_iter(ports.iter().filter_map(|it| Some(it.get("targetPort").or(it.get("port"))?.text())));
        let may_serve = |pod: &Option<&Value>| {
            let declared = pod_ports(*pod);
            declared.is_empty()
                || targets.is_empty()
                || targets.iter().any(|it| declared.contains(it) || mentions(*pod, it))
        };
        let effect = if self.has_endpoints(service) {
            "takes the place of the endpoints that are listed for it"
        } else if service.document.text_at(&["spec", "type"]) == "ExternalName" {
            "has no place in a Service that is a name for another host"
        } else if !pods.iter().any(may_serve) {
            "selects no pod that serves its ports"
        } else {
            return None;
        };
        let cause = self.survey.cause(service, version, &[]);
        let fault = Fault::new(
            Code::AddedSelector,
            service.span(),
            format!("{} is given a selector, which {effect}", called(service)),
        )
        .related(cause.span, format!("{} creates the selector", cause.step))
        .hint(format!("{WITHOUT_SELECTORS}{}", cause.in_v2("gives no selector to a Service that has none")));
        Some(fault.into())
    }

    fn has_endpoints(&self, service: &'r Resource) -> bool {
        let first_name = |it: &'r Resource| it.history().last().unwrap_or(it).id.name.as_str();
        let service_of = |it: &'r Resource| match it.id.gvk.kind.as_str() {
            "Endpoints" => Some(first_name(it)),
            "EndpointSlice" => Some(it.document.text_at(&["metadata", "labels", "kubernetes.io/service-name"])),
            _ => None,
        };
        let all = || {
            self.survey.resources().iter().filter_map(|it| Some((it.id.namespace.as_str(), service_of(it)?))).collect()
        };
        let known = self.with_endpoints.get_or_init(all);
        [first_name(service), &service.id.name].into_iter().any(|name| known.contains(&(&service.id.namespace, name)))
    }
}

//! A namespace that went where it does not belong, or did not get where it does.

use compose_yaml::Span;
use rustc_hash::FxHashMap;

use crate::basics::code::Code;
use crate::basics::diagnostic::Fault;
use crate::building::provenance::Tracker;
use crate::field::KeyIndex;
use crate::inspect::check::mistakes::cause::{called, since};
use crate::inspect::check::mistakes::left_behind::former_names::FormerNames;
use crate::inspect::check::mistakes::{Field, Mistake, Survey};
use crate::resource::Resource;

/// What people write for a namespace that is to be replaced.
const PLACEHOLDERS: &[&str] = &["placeholder", "replace", "change", "namespace", "dummy", "unset", "todo", "xxx"];

fn is_placeholder(namespace: &str) -> bool {
    let is_name = namespace.bytes().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit() || it == b'-');
    !is_name
        || matches!(namespace, "" | "default" | "system")
        || PLACEHOLDERS.iter().any(|word| namespace.contains(word))
}

/// kustomize moves every subject that is called `default`, whichever namespace's account it is.
pub fn foreign_subject(former: &FormerNames, holder: &Resource, field: &Field) -> Option<Mistake> {
    if field.key != "namespace" || field.outer_key() != "subjects" || field.map.text_at(&["name"]) != "default" {
        return None;
    }
    let mut tracker = Tracker::new(holder, field.location());
    let states = Vec::from_iter(
        holder.history().map_while(|version| Some((version, tracker.advance(&KeyIndex::default(), version)?))),
    );
    let is_move = |[(version, new), (_, old)]: &&[(&Resource, &compose_yaml::Value); 2]| {
        version.by.operation == "namespace" && new.text() != old.text()
    };
    let &[(version, _), (before, written)] = states.array_windows().rfind(is_move)?;
    // A namespace that a step gave to the subject is the binding's own.
    states.last().filter(|(first, _)| first.previous.is_none() || first.by.operation != "namespace")?;
    let namespace = written.text();
    let is_own = before.id.namespace == namespace || former.vacated().contains(namespace);
    if is_own || is_placeholder(namespace) || field.value.text() == namespace {
        return None;
    }
    let cause = former.survey.cause(holder, version, &[]);
    let message = format!(
        "{} was written for the account `default` of the namespace `{namespace}`, and binds another",
        called(holder)
    );
    let fault = Fault::new(Code::ForeignSubject, written.span(), message)
        .related(cause.span, format!("{} moves every subject that is called `default`", cause.step))
        .hint(format!(
            "write the subject as `{{kind: User, name: \"system:serviceaccount:{namespace}:default\"}}`{}",
            cause.in_v2("leaves another namespace's account alone")
        ));
    Some(fault.into())
}

/// One finding for each step and kind.
pub fn needless_namespace(survey: &Survey, resource: &Resource) -> Option<Mistake> {
    if resource.id.namespace.is_empty() || resource.id.cluster_scoped || !survey.is_cluster_scoped(resource) {
        return None;
    }
    let version = since(resource, |it| !it.id.namespace.is_empty()).filter(|it| it.by.operation == "namespace")?;
    let (cause, kind) = (survey.cause(resource, version, &[]), &resource.id.gvk.kind);
    let patch =
        format!("{{target: {{kind: {kind}}}, patch: '[{{\"op\": \"remove\", \"path\": \"/metadata/namespace\"}}]'}}");
    let remedy = match cause.format {
        crate::step::Format::Kustomization => format!("remove it in a layer above, with the patch `{patch}`"),
        _ => format!("give the step `except: {{kind: {kind}}}`"),
    };
    let fault = Fault::new(
        Code::NeedlessNamespace,
        cause.span,
        format!("a {kind} is cluster-scoped, and this gives it a namespace"),
    )
    .related(resource.span(), format!("as it does {}", called(resource)))
    .hint(remedy + &cause.in_v2("knows the kind's scope"));
    Some(Mistake::per_kind(kind, fault))
}

/// `passed_over` has the resources of charts that a step left without a namespace, each with that step's namespace.
pub fn missed_namespace(survey: &Survey, passed_over: &[(&Resource, Span)]) -> Vec<Mistake> {
    let steps: FxHashMap<usize, Span> =
        passed_over.iter().map(|(resource, step)| (resource.address(), *step)).collect();
    let lacks_one = |it: &&Resource| {
        it.past.is_from_chart && it.id.namespace.is_empty() && survey.facts(it).is_namespaced == Some(true)
    };
    let mistake = |resource: &Resource| {
        let step = resource.history().find_map(|version| steps.get(&version.address()))?;
        let chart = resource.history().last()?.by.span;
        let fault = Fault::new(
            Code::MissedNamespace,
            *step,
            "this namespace does not reach the resources of a chart, and some have none",
        )
        .related(chart, format!("the chart gives none to {}", called(resource)))
        .hint("add `metadata.namespace` to them with a JSON patch; `compose/v2` gives them the namespace");
        Some(Mistake::per(chart, fault))
    };
    survey.resources().iter().filter(lacks_one).filter_map(mistake).collect()
}

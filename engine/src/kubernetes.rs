//! What the engine knows about Kubernetes' kinds and fields. The facts live in tables, which layers can extend.

mod catalogue;
pub(crate) mod config;
pub(crate) mod crds;
pub(crate) mod field_spec;
pub(crate) mod kinds;
pub(crate) mod patch;
mod pod_spec;
pub(crate) mod reference;
pub(crate) mod schema;

use std::fmt;

use ecow::EcoString;

/// The kinds that the legacy order puts before all others.
pub(crate) const ORDER_FIRST: &[&str] = &[
    "Namespace",
    "ResourceQuota",
    "StorageClass",
    "CustomResourceDefinition",
    "ServiceAccount",
    "PodSecurityPolicy",
    "Role",
    "ClusterRole",
    "RoleBinding",
    "ClusterRoleBinding",
    "ConfigMap",
    "Secret",
    "Endpoints",
    "Service",
    "LimitRange",
    "PriorityClass",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "Deployment",
    "StatefulSet",
    "CronJob",
    "PodDisruptionBudget",
];
pub(crate) const ORDER_LAST: &[&str] = &["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];

/// A group, version and kind. As a filter, an empty part matches anything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Gvk {
    pub group: EcoString,
    pub version: EcoString,
    pub kind: EcoString,
}

impl Gvk {
    pub fn new(group: &str, version: &str, kind: &str) -> Gvk {
        Gvk { group: group.into(), version: version.into(), kind: kind.into() }
    }

    pub fn of(api_version: &str, kind: &str) -> Gvk {
        let (group, version) = split_api_version(api_version);
        Gvk::new(group, version, kind)
    }

    pub fn api_version(&self) -> String {
        if self.group.is_empty() { self.version.to_string() } else { format!("{}/{}", self.group, self.version) }
    }

    pub fn selects(&self, other: &Gvk) -> bool {
        self.selects_as(other, &other.kind)
    }

    /// Whether this selects `other`, had that the given kind.
    pub fn selects_as(&self, other: &Gvk, kind: &str) -> bool {
        let matches = |wanted: &str, found: &str| wanted.is_empty() || wanted == found;
        matches(&self.kind, kind) && matches(&self.group, &other.group) && matches(&self.version, &other.version)
    }

    /// The text that kustomize compares to order kinds of equal rank. It puts an empty part last.
    pub fn sort_text(&self) -> String {
        let or = |part, empty| if str::is_empty(part) { empty } else { part };
        [or(self.group.as_str(), "~G"), "_", or(self.version.as_str(), "~V"), "_", or(self.kind.as_str(), "~K")]
            .concat()
    }
}

impl fmt::Display for Gvk {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", format!("{} {}", self.api_version(), self.kind).trim())
    }
}

pub(crate) fn split_api_version(api_version: &str) -> (&str, &str) {
    // Every edit of a resource asks, and the text is too short to repay setting up a search.
    let slash = api_version.bytes().position(|byte| byte == b'/');
    slash.map_or(("", api_version), |slash| (&api_version[..slash], &api_version[slash + 1..]))
}

/// Negative for the kinds in `first`, positive for those in `last`, and zero for the rest.
pub(crate) fn rank(kind: &str, first: &[&str], last: &[&str]) -> isize {
    let index = |kinds: &[&str]| kinds.iter().rposition(|listed| *listed == kind).map(|index| index as isize);
    index(last).map(|index| index + 1).or(index(first).map(|index| index - first.len() as isize)).unwrap_or(0)
}

//! What the user chose for a whole run.

use std::num::NonZeroUsize;

/// Settings that hold for every build of an [`Engine`](crate::Engine). The defaults are kustomize's.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Which files a layer may read.
    pub load_restrictor: LoadRestrictor,
    /// The output's order, for a root without `sortOptions`.
    pub reorder: Reorder,
    /// Adds the label `app.kubernetes.io/managed-by`.
    pub managed_by_label: bool,
    /// What a replacement does about a missing field, unless its target says.
    pub missing_targets: IfMissing,
    /// How many threads may work at once; one for each core if unset.
    pub jobs: Option<NonZeroUsize>,
    /// Keeps the record that [`Engine::take_timings`](crate::Engine::take_timings) returns.
    pub timings: bool,
    pub(crate) purpose: crate::transform::probe::Purpose,
}

/// Which files a layer may read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LoadRestrictor {
    /// Those in or below its own folder.
    #[default]
    RootOnly,
    /// Any.
    None,
}

/// The order of the output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reorder {
    /// By kind, so that what others depend on comes first, then by name.
    #[default]
    Legacy,
    /// As the resources were listed.
    None,
}

/// What a replacement does when a selected resource lacks a target field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum IfMissing {
    /// Fails the build.
    #[default]
    Error,
    /// Leaves that field out and writes the others.
    Skip,
}

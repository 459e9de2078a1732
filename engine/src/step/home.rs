//! What a step takes from the manifest that holds it, wherever it runs.
//!
//! A manifest's format only chooses the [`StepOptions`] of its steps. No operation asks which format it was written in.

use std::sync::Arc;

use compose_yaml::Span;

use crate::decode::settings::Settings;
use crate::decode::{Format, Mode};
use crate::kubernetes::patch::MergeRules;
use crate::outside::db::{Db, File};

#[derive(Debug, PartialEq)]
pub(crate) struct Home {
    pub folder: File,
    pub manifest: File,
    pub kind: Kind,
    /// For reading a step again when an override has patched it.
    pub format: Format,
    pub options: StepOptions,
    pub settings: Arc<Settings>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Kustomization,
    Component,
    Composition,
}

/// Where the formats differ in what a step does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct StepOptions {
    /// Whether an `images` entry matches an image's former references, unless it says otherwise.
    pub matches_former_images: bool,
    /// Whether a step that reads all of `metadata.annotations` also gets kustomize's internal ones.
    pub shows_internal_annotations: bool,
    /// Whether a generator's misspelt `behavior` is an error.
    pub checks_behavior: bool,
    /// Whether a plugin's program that is not enabled is passed over with a warning, and is no error.
    pub skips_disabled_programs: bool,
    /// Whether a JSON patch may hold bytes that are not UTF-8.
    pub repairs_json: bool,
    /// Whether an entry of `resources` may be a glob.
    pub expands_globs: bool,
    /// Whether a transform that no resource can reach is an error.
    pub refuses_idle_steps: bool,
    /// Whether an override's patch may only name the entries that a list has.
    pub refuses_new_entries: bool,
    /// Whether a key of the manifest such as `on` or `1.10` is its text, and not `true` or `1.1`.
    pub keeps_written_keys: bool,
    /// Whether a replacement's `[key=value]` matches exactly, and its paths may start with `$pod`.
    pub has_exact_paths: bool,
    /// Whether a field that a replacement creates has its source's type.
    pub types_created_fields: bool,
    /// Whether a source that a replacement's template does not use is an error.
    pub refuses_unused_sources: bool,
    /// Whether an entry of `components` or of a generator's `files` may be a glob, and the latter a folder.
    pub expands_more_globs: bool,
    /// Whether a generator may have `behavior: mergeContent`.
    pub merges_content: bool,
    /// Whether a generator's `envs` are read as dotenv files.
    pub reads_dotenv: bool,
    /// Whether equal copies of one resource that meet in the layer count once.
    pub counts_copies_once: bool,
    /// For a root: whether a quoted line that holds `${NAME}` is printed in double quotes.
    pub keeps_placeholders_quoted: bool,
    /// How a file of replacements is read.
    pub replacement_files: Mode,
    /// One flag for each way in which a strategic merge departs from kustomize's.
    pub merge: MergeRules,
    /// Whether the layer brings the catalogue of custom kinds.
    pub brings_catalogue: bool,
    /// Whether `namespace` knows more kinds' scopes, reaches charts and spares other namespaces' subjects.
    pub moves_only_what_belongs: bool,
    /// Whether labels are written as separate values, and spare the selectors that are not about these workloads.
    pub separates_labels: bool,
}

impl Home {
    pub fn span(&self, db: &dyn Db) -> Span {
        self.manifest.start(db)
    }
}

impl StepOptions {
    pub fn of(format: Format) -> StepOptions {
        let (is_composition, is_v2) = (format >= Format::V1, format >= Format::V2);
        StepOptions {
            matches_former_images: is_composition,
            shows_internal_annotations: !is_composition,
            checks_behavior: is_composition,
            skips_disabled_programs: !is_composition,
            repairs_json: !is_composition,
            expands_globs: is_composition,
            refuses_idle_steps: is_v2,
            refuses_new_entries: is_v2,
            merge: MergeRules::all(is_v2),
            brings_catalogue: is_v2,
            moves_only_what_belongs: is_v2,
            separates_labels: is_v2,
            keeps_written_keys: is_v2,
            has_exact_paths: is_v2,
            types_created_fields: is_v2,
            refuses_unused_sources: is_v2,
            expands_more_globs: is_v2,
            merges_content: is_v2,
            reads_dotenv: is_v2,
            counts_copies_once: is_v2,
            keeps_placeholders_quoted: is_v2,
            replacement_files: if is_composition { Mode::Composition(format) } else { Mode::Plugin },
        }
    }
}

//! The top-level keys of a manifest that are not steps. A step's preparation may consult its own manifest's.

use std::sync::{Arc, LazyLock};

use super::shapes::{Pairs, Text, Word, shapes};
use super::{Mode, Spanned, decode};
use crate::basics::diagnostic::Result;
use compose_yaml::{Span, Value};

shapes! {
    /// The top-level keys that are not steps.
    struct Settings {
        metadata: Option<Box<Metadata>>,
        sort_options: Option<Box<Spanned<SortOptions>>>,
        /// Any of `originAnnotations`, `transformerAnnotations` and `managedByLabel`.
        build_metadata: Vec<Text>,
        /// The `path` of a schema for strategic merge, or the `version` of the built-in one.
        openapi: Pairs,
        /// Files that tell the built-in operations about more fields.
        configurations: Vec<Text>,
        /// Files of OpenAPI definitions that do the same.
        crds: Vec<Text>,
        /// Files or folders of CRDs, which say what steps should know of their kinds and are not output.
        schemas: Vec<Text>,
        generator_options: GeneratorOptions,
        helm_globals: Option<Box<HelmGlobals>>,
    }
}

impl Settings {
    pub const KEYS: &[&str] = &[
        "metadata",
        "sortOptions",
        "buildMetadata",
        "openapi",
        "configurations",
        "crds",
        "schemas",
        "generatorOptions",
        "helmGlobals",
    ];

    /// Most manifests have no settings, and share one value that says so.
    pub fn shared(self) -> Arc<Settings> {
        static NONE: LazyLock<Arc<Settings>> = LazyLock::new(Arc::default);
        if self == **NONE { NONE.clone() } else { Arc::new(self) }
    }

    /// Whether `openapi` chooses a schema, so that those of the layers met later do not count.
    pub fn chooses_schema(&self) -> bool {
        self.openapi.iter().any(|(key, text)| key.as_str() == "path" || (key.as_str() == "version" && !text.is_empty()))
    }

    /// Reads the settings among a manifest's top-level fields.
    pub fn among(fields: &[(&'static str, &compose_yaml::Entry)], mode: Mode) -> Result<Settings> {
        let settings = fields.iter().filter(|(key, _)| Settings::KEYS.contains(key));
        let entries: ecow::EcoVec<_> = settings.map(|(_, entry)| (*entry).clone()).collect();
        decode(&Value::map(entries, Span::NONE), mode)
    }
}

shapes! {
    struct GeneratorOptions {
        labels: Pairs,
        annotations: Pairs,
        /// Leaves the hash of the content off the name.
        disable_name_suffix_hash: bool,
        #[schemars(extend("default" = false))]
        immutable: Spanned<bool>,
    }

    /// The order of the output.
    struct SortOptions {
        /// `legacy` or `fifo`.
        order: Text,
        legacy_sort_options: Option<LegacySortOptions>,
    }

    struct LegacySortOptions {
        order_first: Vec<Word>,
        order_last: Vec<Word>,
    }

    /// Describes the layer, and has no effect on the build.
    struct Metadata {
        name: Word,
        namespace: Word,
        labels: Pairs,
        annotations: Pairs,
    }

    /// Settings for all of a layer's charts.
    struct HelmGlobals {
        /// The folder that holds the charts, and that they are pulled into. The default is `charts`.
        chart_home: Text,
        /// Helm's own configuration. The default is an empty temporary folder.
        config_home: Text,
    }
}

//! `configMapGenerator`, and what it shares with `secretGenerator`: renders a resource from literals and files.

mod sources;

use compose_yaml::{Span, Value};

pub(crate) use self::sources::keyed_files;
use super::{Definition, Effort};
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Result};
use crate::decode::Spanned;
use crate::decode::settings::GeneratorOptions;
use crate::decode::shapes::{Pairs, Text, shapes};
use crate::expression::Position;
use crate::resource::Behavior;
use crate::step::generate::{Generate, Generated};
use crate::step::listed::Named;
use crate::step::{Format, Pass, Preparer};
use crate::text::generated::{self, Kind, Recipe};

pub(crate) struct ConfigMapGenerator;

impl Definition for ConfigMapGenerator {
    const KEY: &str = "configMapGenerator";
    const DESCRIPTION: &str = "Makes ConfigMaps.";
    const SINCE: Format = Format::Kustomization;
    const ADDS_RESOURCES: bool = true;
    const EXPANDS_FILES: bool = true;
    type Shape = Vec<Spanned<Generator>>;

    fn prepare(entries: &Self::Shape, step: Preparer) -> Result<Vec<Pass>> {
        step.as_plugin("ConfigMapGenerator", step.generators(Kind::ConfigMap, entries)?)
    }

    fn named(entries: &Self::Shape) -> Vec<Named> {
        let mut named = Named::files(entries.iter().flat_map(|entry| entry.envs.iter().chain([&entry.env])));
        named.extend(entries.iter().flat_map(|entry| &entry.files).cloned().map(Named::Keyed));
        named
    }

    fn effort(entries: &Self::Shape) -> Effort {
        Effort::of_list(entries)
    }

    fn position(keys: &[&str]) -> Position {
        if keys == ["literals"] { Position::Literal } else { Position::Ordinary }
    }
}

shapes! {
    /// Makes a ConfigMap or Secret.
    struct Generator {
        name: Text,
        namespace: Text,
        /// `create`, `merge` or `replace`; in `compose/v2` also `mergeContent`.
        behavior: Text,
        /// Entries written as `KEY=VALUE`.
        literals: Vec<Text>,
        /// Files, each of which becomes an entry: `PATH` or `KEY=PATH`.
        files: Vec<Text>,
        /// Files with a `KEY=VALUE` on each line.
        envs: Vec<Text>,
        /// An older spelling of one entry of `envs`.
        env: Text,
        options: GeneratorOptions,
        /// A Secret's type.
        #[serde(rename = "type")]
        secret_type: Option<Text>,
    }
}

impl Preparer<'_> {
    pub(super) fn generators(self, kind: Kind, entries: &[Spanned<Generator>]) -> Result<Generate> {
        let generate = |entry: &Spanned<Generator>| {
            if let Some(secret_type) = entry.secret_type.as_ref().filter(|_| kind == Kind::ConfigMap) {
                return Err(Fault::new(Code::UnknownKey, secret_type.span, "only a `secretGenerator` has a `type`"));
            }
            let older = (!entry.env.is_empty()).then_some(&entry.env);
            self.generate(kind, entry, older, &self.home.settings.generator_options)
        };
        Ok(Generate(Fault::gather(entries.iter().map(generate))?))
    }

    pub(super) fn generate(
        self,
        kind: Kind,
        entry: &Spanned<Generator>,
        extra_env: Option<&Text>,
        shared: &GeneratorOptions,
    ) -> Result<Generated> {
        let sources = self.sources(entry, extra_env);
        let sources =
            sources.map_err(|fault| if kind == Kind::Secret { fault.map_all(Fault::unquoted) } else { fault })?;
        let own = &entry.options;
        let pairs = |shared: &Pairs, own: &Pairs| {
            shared.iter().chain(own).map(|(key, text)| (key.to_string(), text.to_string())).collect()
        };
        let recipe = Recipe {
            kind,
            name: entry.name.to_string(),
            namespace: entry.namespace.to_string(),
            secret_type: entry.secret_type.as_ref().map(Text::to_string).unwrap_or_default(),
            labels: pairs(&shared.labels, &own.labels),
            annotations: pairs(&shared.annotations, &own.annotations),
            immutable: *shared.immutable || *own.immutable,
            sources,
            // An override moves the entry to its own file, and leaves the name where the generator was declared.
            span: if entry.name.span.file == entry.span.file { entry.span } else { entry.name.span.or(entry.span) },
        };
        let mut document = generated::document(&recipe)?;
        credit_lines(&mut document, entry, shared);
        Ok(Generated {
            document,
            behavior: self.behavior(&entry.behavior)?,
            needs_hash: !(shared.disable_name_suffix_hash || own.disable_name_suffix_hash),
            span: entry.span,
        })
    }

    fn behavior(self, written: &Text) -> Result<Behavior> {
        let merges_content = self.home.options.merges_content;
        if merges_content && written.as_str() == "mergeContent" {
            return Ok(Behavior::MergeContent);
        }
        let needing_base = ["merge", "replace"].into_iter().chain(merges_content.then_some("mergeContent"));
        let behavior = Behavior::named(written);
        // A misspelt `merge` would otherwise be found only if the resource already exists under that very name.
        let may_be_misspelt = self.home.options.checks_behavior && behavior == Behavior::Unspecified;
        match may_be_misspelt.then(|| crate::basics::diagnostic::nearest(written, needing_base)).flatten() {
            Some(near) => {
                let fault = Fault::new(Code::InvalidGenerator, written.span, format!("`{written}` is not a behavior"));
                Err(fault.hint(format!("did you mean `{near}`?")))
            }
            None => Ok(behavior),
        }
    }
}

/// Points each field that has a line of its own at that line, which may be in `generatorOptions` or in an override.
fn credit_lines(document: &mut Value, entry: &Generator, shared: &GeneratorOptions) {
    let mut credit = |keys: &[&str], span: Span| {
        if let Some(field) = keys.iter().try_fold(&mut *document, |value, key| value.get_mut(key)) {
            *field = field.clone().with_span(span.or(field.span()));
        }
    };
    credit(&["metadata", "namespace"], entry.namespace.span);
    entry.secret_type.iter().for_each(|secret_type| credit(&["type"], secret_type.span));
    for options in [shared, &entry.options] {
        if *options.immutable {
            credit(&["immutable"], options.immutable.span);
        }
        for (field, pairs) in [("labels", &options.labels), ("annotations", &options.annotations)] {
            pairs.iter().for_each(|(key, text)| credit(&["metadata", field, key.as_str()], text.span));
        }
    }
}

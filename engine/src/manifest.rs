//! The front ends. Each turns a manifest into the same list of declared steps.

mod as_written;
mod bare_words;
pub(crate) mod composition;
pub(crate) mod copies;
pub(crate) mod deployed;
pub(crate) mod helm;
pub(crate) mod json_schema;
pub(crate) mod kustomization;
pub(crate) mod load;
pub(crate) mod secrecy;

use std::sync::{Arc, LazyLock};

use compose_yaml::{Span, Value};
use serde::Deserialize;

use self::as_written::AsWritten;
use self::copies::{Filled, StepTemplate};
use crate::basics::compared::Compared;
use crate::basics::diagnostic::{Faults, Result};
use crate::decode::settings::Settings;
use crate::decode::shapes::{Selector, Text, shapes};
use crate::decode::{Raw, Spanned};
use crate::expression::params::Params;
use crate::expression::{Template, Variables};
use crate::operations::Operation;
use crate::step::{Format, Kind};

#[derive(Debug, PartialEq)]
pub(crate) struct Manifest {
    pub kind: Kind,
    pub format: Format,
    pub settings: Arc<Settings>,
    /// `None` if they are wrong, and then no expression can be evaluated.
    pub names: Option<Names>,
    /// Those that are well formed.
    pub steps: Vec<Written>,
    /// What is wrong with the rest.
    pub faults: Faults,
}

/// What a manifest's expressions can use.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Names {
    pub params: Params,
    /// The key `params`.
    pub params_span: Span,
    /// The values under `let`, in order.
    pub lets: Vec<(Text, Template)>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Written {
    /// The same step whatever values the layer is given.
    Plain(Arc<Declared>),
    Template(Box<StepTemplate>),
}

impl Manifest {
    /// The steps that need no values, which in a kustomization are all.
    pub fn plain_steps(&self) -> impl Iterator<Item = &Arc<Declared>> {
        self.steps.iter().filter_map(|step| if let Written::Plain(declared) = step { Some(declared) } else { None })
    }

    pub fn templates(&self) -> impl Iterator<Item = &StepTemplate> {
        self.steps.iter().filter_map(|step| if let Written::Template(it) = step { Some(&**it) } else { None })
    }

    /// The manifest, if nothing is wrong with it.
    pub fn checked(mut self) -> Result<Manifest> {
        std::mem::take(&mut self.faults).or_value(self)
    }
}

/// A step as its manifest has it.
#[derive(Clone, Debug)]
pub(crate) struct Declared {
    pub operation: Operation,
    pub controls: Arc<Controls>,
    pub written: AsWritten,
    /// The operation's key.
    pub span: Span,
    /// Present if the step was made from a template.
    pub filled: Option<Box<Filled>>,
    /// Each entry of a list of layers becomes a step, and all of them hold the whole list.
    compared: Compared,
}

impl PartialEq for Declared {
    fn eq(&self, other: &Declared) -> bool {
        let Declared { operation, controls, written, span, filled, compared } = self;
        compared.with(&other.compared, || {
            (operation, controls, span, filled, written)
                == (&other.operation, &other.controls, &other.span, &other.filled, &other.written)
        })
    }
}

impl Declared {
    fn new(operation: Operation, controls: Arc<Controls>, written: Value, span: Span) -> Declared {
        let (written, compared) = (AsWritten::Kept(written), Compared::default());
        Declared { operation, controls, written, span, filled: None, compared }
    }

    /// Whether `when` is false, or `each` has no items.
    pub fn is_skipped(&self) -> bool {
        self.filled.as_ref().is_some_and(|filled| filled.is_skipped)
    }

    /// The names that its files may use, if it says `expand: true`.
    pub fn variables_for_files(&self) -> Option<&Variables> {
        self.filled.as_ref().filter(|filled| filled.expands).map(|filled| &filled.variables)
    }
}

/// The keys of a step beside its operation. A kustomization's steps have none.
#[derive(Clone, Debug, Default, PartialEq, schemars::JsonSchema)]
pub(crate) struct Controls {
    /// What other steps call it. The default is the operation, or the folder's name for an import or include.
    pub name: Option<Text>,
    pub scope: Spanned<Scope>,
    /// The steps whose output it sees, in place of everything above it.
    pub after: Option<Vec<Text>>,
    /// The transforms on whose input it runs. A path such as `base/images` names one inside an import.
    pub before: Vec<Text>,
    /// The resources that it may see.
    #[schemars(schema_with = "json_schema::selectors")]
    pub only: Option<Vec<Spanned<Selector>>>,
    /// The resources that it may not see.
    #[schemars(schema_with = "json_schema::selectors")]
    pub except: Vec<Spanned<Selector>>,
    /// Whether an import's global steps run at its boundary, as if it were the root.
    pub sealed: bool,
    /// Changes to the steps of an import or include, by their paths or by globs.
    #[schemars(with = "std::collections::BTreeMap<String, Override>")]
    pub overrides: Vec<(Text, Override)>,
    /// Values for the parameters of an import or include.
    #[schemars(with = "std::collections::BTreeMap<String, Raw>")]
    pub with: Option<Raw>,
}

impl Controls {
    /// Those of a step that has only its operation, as most do.
    pub fn none() -> Arc<Controls> {
        static NONE: LazyLock<Arc<Controls>> = LazyLock::new(Arc::default);
        NONE.clone()
    }
}

/// What a step sees and when it runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Scope {
    /// The step runs in its layer, and sees only what is there.
    #[default]
    Layer,
    /// The step waits for every layer step of the build, and sees the whole build.
    Global,
}

shapes! {
    /// An adjustment to steps of an imported or included layer.
    struct Override {
        scope: Option<Spanned<Scope>>,
        skip: Option<bool>,
        /// A merge patch on the step. Lists of named entries merge by `name`.
        #[schemars(schema_with = "json_schema::step_patch")]
        patch: Option<Raw>,
        /// Values for the parameters of an import or include. Each takes the place of the one that the step gives.
        #[schemars(with = "std::collections::BTreeMap<String, Raw>")]
        with: Option<Raw>,
    }
}

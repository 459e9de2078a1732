//! `function`: a Starlark script, a program or a container. Plugins share the last two.

pub(super) mod apply;
pub(super) mod permission;
pub(super) mod restore;

use std::path::{Path, PathBuf};

use compose_yaml::{Dialect, FileId, Span};

use self::permission::{Need, Subject};
use super::Definition;
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Result};
use crate::decode::shapes::{Text, Word, shapes};
use crate::decode::{Raw, Spanned};
use crate::outside::db::Status;
use crate::outside::files;
use crate::outside::program::Program;
use crate::step::function::container::{Container, Mount};
use crate::step::function::{self, Rules, Runtime};
use crate::step::listed::Named;
use crate::step::preparer::invalid;
use crate::step::{Format, Pass, Preparer};

pub(crate) struct Function;

impl Definition for Function {
    const KEY: &str = "function";
    const DESCRIPTION: &str = "Runs user code on the resources.";
    const SINCE: Format = Format::V1;
    const ADDS_RESOURCES: bool = true;
    type Shape = Box<Spanned<FunctionEntry>>;

    fn prepare(entry: &Self::Shape, step: Preparer) -> Result<Vec<Pass>> {
        step.as_plugin("Function", step.function(entry)?)
    }

    fn named(entry: &Self::Shape) -> Vec<Named> {
        Named::files([&entry.starlark]).into_iter().chain(Named::program(&entry.exec)).collect()
    }
}

shapes! {
    /// User code that takes a ResourceList and returns one. It has exactly one of `starlark`, `exec` and `image`.
    #[schemars(rename = "Function")]
    struct FunctionEntry {
        /// A script that edits `ctx.resource_list`.
        starlark: Text,
        /// A program: a path, or a name to look for on `PATH`. The user must enable it.
        exec: Text,
        /// A container image. The user must enable it.
        image: Text,
        /// Whether the container needs the network, which the user must grant with `--network`.
        network: bool,
        /// What the function receives as `functionConfig`.
        config: Option<Raw>,
    }
}

shapes! {
    /// A program, as the annotation `config.kubernetes.io/function` gives it.
    struct Exec {
        path: Text,
        args: Vec<Word>,
        envs: Vec<Word>,
    }

    /// A container, likewise.
    struct Image {
        image: Text,
        network: bool,
        mounts: Vec<Storage>,
        envs: Vec<Word>,
    }

    struct Storage {
        #[serde(rename = "type")]
        kind: Word,
        src: Text,
        dst: Word,
        rw: bool,
    }
}

impl<'a> Preparer<'a> {
    fn function(self, entry: &Spanned<FunctionEntry>) -> Result<function::Function> {
        let named = [&entry.starlark, &entry.exec, &entry.image].map(|text| Some(text).filter(|text| !text.is_empty()));
        let (text, runtime) = match named {
            [_, _, None] if entry.network => return Err(invalid(entry.span, "only an `image` can have `network`")),
            [Some(path), None, None] => (path, self.script(path)?),
            [None, Some(path), None] => {
                (path, Runtime::Program(self.exec(&Exec { path: path.clone(), ..Exec::default() }, Rules::Strict)?))
            }
            [None, None, Some(image)] => {
                let container = Image { image: image.clone(), network: entry.network, ..Image::default() };
                (image, Runtime::Program(self.container(&container)?))
            }
            _ => return Err(invalid(entry.span, "a function needs exactly one of `starlark`, `exec` and `image`")),
        };
        // A manifest's `yes` is a boolean, and must be spelt as one for a function to see that.
        let config = entry.config.as_ref().map(|config| compose_yaml::to_yaml(&config.0));
        let config = config.map(|text| compose_yaml::read_first(&text, FileId(0), Dialect::Resource)).transpose()?;
        // An override that patches the entry, as for its `config`, moves it to the override's file.
        let span = if entry.span.file == text.span.file { text.span } else { entry.span };
        Ok(function::Function { name: name(text), span, runtime, config, rules: Rules::Strict })
    }

    #[cfg(feature = "starlark")]
    fn script(self, path: &Text) -> Result<Runtime> {
        let (file, options) = (self.open(path)?, &self.db.shared().options.functions);
        Ok(Runtime::Script(crate::step::function::script::Script {
            source: files::text(self.db, file)?.into_owned(),
            file: file.id(self.db),
            time_limit: options.script_time_limit,
            sandbox: options.sandbox.clone(),
        }))
    }

    #[cfg(not(feature = "starlark"))]
    fn script(self, path: &Text) -> Result<Runtime> {
        Err(Fault::new(Code::Unsupported, path.span, "this program was built without Starlark, so it runs no script")
            .hint("build it with the feature `starlark` of compose-engine"))
    }

    /// A name without a folder is left for `PATH`, as in kustomize.
    pub(super) fn exec(self, exec: &Exec, rules: Rules) -> Result<Program> {
        let (written, folder) = (&exec.path, self.home.folder.path(self.db));
        let need = Need { span: written.span, has_extras: !exec.args.is_empty() || !exec.envs.is_empty() };
        let command = if written.contains(std::path::is_separator) {
            let file = files::locate(self.db, folder, Path::new(written.as_str()));
            self.permit(Subject::Program(file), need)?;
            files::expect(self.db, file, &Status::File, written, written.span)?;
            // An edit to the program reruns the step.
            file.revision(self.db);
            // An allowlist has judged where the links lead. Otherwise a program is called by the name that it was given.
            match self.db.shared().options.functions.enables_exec() {
                true => folder.join(written.as_str()).components().collect(),
                false => file.path(self.db).to_owned(),
            }
        } else {
            self.permit(Subject::Command(written), need)?;
            PathBuf::from(written.as_str())
        };
        let mut program = Program::new(command, exec.args.iter().map(|word| word.as_str()));
        let variables = self.variables(&exec.envs).filter_map(|variable| variable.split_once('='));
        // kustomize drops a variable whose value holds `=`.
        let variables = variables.filter(|(_, value)| rules == Rules::Strict || !value.contains('='));
        program.environment.extend(variables.map(|(name, value)| (name.into(), value.into())));
        program.folder = Some(folder.to_owned());
        Ok(program)
    }

    pub(super) fn container(self, entry: &Image) -> Result<Program> {
        let (span, options) = (entry.image.span, &self.db.shared().options.functions);
        let has_extras = !entry.mounts.is_empty() || !entry.envs.is_empty();
        self.permit(Subject::Image(&entry.image), Need { span, has_extras })?;
        if entry.network && !options.network {
            return Err(Fault::new(Code::NotEnabled, span, format!("{} asks for the network", name(&entry.image)))
                .hint("pass --network if you trust it"));
        }
        let folder = self.home.folder.path(self.db);
        let locate = |path: &str| files::locate(self.db, folder, Path::new(path)).path(self.db).to_owned();
        let mut mounts = Vec::new();
        for Storage { kind, src, dst, rw } in &entry.mounts {
            let source = locate(src);
            if Path::new(src.as_str()).has_root() || !source.starts_with(folder) {
                return Err(outside(src, span));
            }
            mounts.push(Mount { kind, source, target: dst, writable: *rw });
        }
        mounts.extend(options.mounts.iter().map(|text| Mount::parse(text, locate)));
        let variables = self.variables(&entry.envs).collect();
        let user = options.user.as_deref();
        let mut program =
            Container { image: &entry.image, network: entry.network, user, mounts, variables }.program(span)?;
        program.folder = Some(folder.to_owned());
        Ok(program)
    }

    /// The layer's variables and then the user's, which win.
    fn variables(self, declared: &'a [Word]) -> impl Iterator<Item = &'a str> {
        let users = self.db.shared().options.functions.environment.iter().map(String::as_str);
        declared.iter().map(|variable| variable.as_str()).chain(users)
    }
}

pub(super) fn name(text: &str) -> String {
    format!("the function `{text}`")
}

fn outside(source: &str, span: Span) -> Fault {
    Fault::new(Code::OutsideLayer, span, format!("the mount `{source}` must be a relative path within the layer"))
        .hint("--mount can give a container any other folder")
}

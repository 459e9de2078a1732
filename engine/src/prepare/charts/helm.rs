//! Helm's command lines. A value from a manifest is either joined to its option by `=` or follows `--`, so none can
//! become an option.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use compose_yaml::Span;

use super::Release;
use crate::code::Code;
use crate::db::Db;
use crate::diagnostic::{Fault, Result};
use crate::options::HelmOptions;
use crate::program::Program;

const HOMES: [(&str, &str); 3] = [("HELM_CONFIG_HOME", ""), ("HELM_CACHE_HOME", ".cache"), ("HELM_DATA_HOME", ".data")];

pub(super) struct Helm<'a> {
    options: &'a HelmOptions,
    /// A remote layer's `configHome` is ignored: it could name the user's credentials, or plugins of its own.
    is_for_remote_layer: bool,
}

impl Helm<'_> {
    pub fn enabled(db: &dyn Db, is_for_remote_layer: bool, span: Span) -> Result<Helm<'_>> {
        let Some(options) = &db.shared().options.helm else {
            return Err(Fault::new(Code::NotEnabled, span, "rendering a chart runs Helm, which is not enabled")
                .hint("pass --enable-helm"));
        };
        check_version(db).clone().map_err(|fault| fault.or_at(span))?;
        Ok(Helm { options, is_for_remote_layer })
    }

    pub fn pull(&self, release: &Release) -> Program {
        let chart = &release.chart;
        let is_oci = chart.repo.starts_with("oci://");
        let mut line = Line::new("pull");
        line.switch("--untar", true).switch("--devel", chart.devel).option("--version", &chart.version);
        line.option("--repo", if is_oci { "" } else { &chart.repo }).switch("--", true);
        line.0.push(match is_oci {
            true => format!("{}/{}", chart.repo.strip_suffix('/').unwrap_or(&chart.repo), chart.name).into(),
            false => chart.name.as_str().into(),
        });
        self.program(release, line)
    }

    pub fn template(&self, release: &Release, folder: &Path, values: Vec<u8>, additional: &[PathBuf]) -> Program {
        let (chart, options) = (&release.chart, self.options);
        let mut line = Line::new("template");
        line.option("--namespace", &chart.namespace).option("--name-template", &chart.name_template);
        line.option("--values", "-");
        for path in additional {
            // Helm reads this option as a row of CSV.
            line.option("--values", &format!("\"{}\"", path.to_string_lossy().replace('"', "\"\"")));
        }
        let own = chart.api_versions.iter().map(|version| version.as_str());
        let default = options.api_versions.iter().map(String::as_str).filter(|_| chart.api_versions.is_empty());
        own.chain(default).for_each(|version| _ = line.option("--api-versions", version));
        let kube_version = Some(chart.kube_version.as_str()).filter(|version| !version.is_empty());
        line.option("--kube-version", kube_version.unwrap_or(&options.kube_version))
            .switch("--include-crds", chart.include_crds)
            .switch("--skip-tests", chart.skip_tests)
            .switch("--no-hooks", chart.skip_hooks)
            .switch("--debug", chart.debug || options.debug)
            .switch("--devel", chart.devel)
            .switch("--generate-name", chart.release_name.is_empty())
            .switch("--", true)
            .switch(&chart.release_name, !chart.release_name.is_empty());
        line.0.push(folder.into());
        Program { stdin: values, ..self.program(release, line) }
    }

    fn program(&self, release: &Release, line: Line) -> Program {
        let home = if self.is_for_remote_layer { "" } else { release.globals.config_home.as_str() };
        program(self.options, home, line)
    }
}

fn program(options: &HelmOptions, config_home: &str, line: Line) -> Program {
    let mut program = Program::new(&options.command, line.0);
    for (variable, folder) in HOMES {
        match config_home {
            "" => program.temporary.push((variable.into(), folder.into())),
            home => program.environment.push((variable.into(), Path::new(home).join(folder).into())),
        }
    }
    program
}

/// Asked once for each engine.
#[salsa::tracked]
fn check_version(db: &dyn Db) -> Result<()> {
    let Some(options) = &db.shared().options.helm else { return Ok(()) };
    let name = format!("`{}`", options.command.display());
    let mut line = Line::new("version");
    line.switch("--short", true);
    let output = program(options, "", line).run(db, &name, Span::NONE)?;
    let stdout = String::from_utf8_lossy(&output.stdout);
    let mut numbers = stdout.split(|next: char| !next.is_ascii_digit() && next != '.');
    match numbers
        .find_map(|number| number.split_once('.').filter(|(major, minor)| !major.is_empty() && !minor.is_empty()))
    {
        Some(("3" | "4", _)) => Ok(()),
        Some((major, _)) => {
            Err(Fault::new(Code::ProgramFailed, Span::NONE, format!("{name} is Helm {major}, not Helm 3 or 4")))
        }
        None => Err(output.garbled(&name, "its version has no number", Span::NONE)),
    }
}

struct Line(Vec<OsString>);

impl Line {
    fn new(command: &str) -> Line {
        Line(vec![command.into()])
    }

    fn switch(&mut self, word: &str, is_on: bool) -> &mut Line {
        self.0.extend(is_on.then(|| word.into()));
        self
    }

    fn option(&mut self, name: &str, value: &str) -> &mut Line {
        self.switch(&format!("{name}={value}"), !value.is_empty())
    }
}

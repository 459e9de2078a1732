//! `compose params`: a layer's parameters as a table, as a JSON Schema, or as Argo CD wants them announced.

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::Value;

use crate::argo_cd;
use crate::failure::Outcome;
use crate::flags::BuildFlags;
use crate::render::escaped;
use crate::terminal::{print, tell};

#[derive(clap::Args)]
pub struct Arguments {
    /// The layer's folder, or @NAME
    #[arg(value_name = "DIR", default_value = ".")]
    root: PathBuf,
    /// Prints a JSON Schema for a file of its values
    #[arg(long, group = "format")]
    json: bool,
    /// Prints what an Argo CD plugin announces
    #[arg(long, group = "format")]
    argocd: bool,
    #[command(flatten)]
    flags: BuildFlags,
}

type Row = [String; 4];

pub fn run(arguments: &Arguments) -> Outcome {
    let json = arguments.flags.engine()?.values_schema(&arguments.root)?;
    let schema: Value = json.parse().expect("the engine gives JSON");
    let text = match arguments {
        Arguments { json: true, .. } => json,
        Arguments { argocd: true, .. } => format!("{:#}\n", argo_cd::announcement(&schema)),
        _ => table(&rows(&schema, "")),
    };
    if text.is_empty() {
        tell("this layer declares no parameters\n");
    }
    print([text.as_str()])?;
    Ok(ExitCode::SUCCESS)
}

/// A row for each property, followed by those of its parts, which are named as `--set` names them.
fn rows(schema: &Value, prefix: &str) -> Vec<Row> {
    let mut all = Vec::new();
    for (key, own) in schema["properties"].as_object().into_iter().flatten() {
        let name = format!("{prefix}{}", key.replace('.', "\\."));
        let is_required = schema["required"].as_array().is_some_and(|names| names.iter().any(|name| name == key));
        let default = match (own.get("default"), own["writeOnly"] == true) {
            (_, true) if is_required => "(required, secret)".to_owned(),
            (_, true) => "(secret)".to_owned(),
            (Some(default), _) => default.to_string(),
            (None, _) => if is_required { "(required)" } else { "" }.to_owned(),
        };
        let about = own["description"].as_str().or(own["title"].as_str()).unwrap_or_default();
        all.push([name.clone(), kind(own), default, Vec::from_iter(about.split_whitespace()).join(" ")]);
        all.extend(rows(own, &format!("{name}.")));
        all.extend(rows(&own["items"], &format!("{name}.N.")));
        all.extend(rows(&own["additionalProperties"], &format!("{name}.KEY.")));
    }
    all
}

/// Its choices, or else its types.
fn kind(schema: &Value) -> String {
    let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    match (&schema["enum"], &schema["type"]) {
        (Value::Array(all), _) | (_, Value::Array(all)) => Vec::from_iter(all.iter().map(word)).join(" | "),
        (_, Value::String(only)) => only.clone(),
        _ => "any".to_owned(),
    }
}

fn table(rows: &[Row]) -> String {
    const WIDEST_COLUMN: usize = 40;
    let heading = (!rows.is_empty()).then(|| ["NAME", "TYPE", "DEFAULT", "DESCRIPTION"].map(str::to_owned));
    let rows: Vec<Row> = heading.iter().chain(rows).map(|row| row.each_ref().map(|cell| escaped(cell))).collect();
    let width = |column: usize| {
        rows.iter().map(|row| row[column].chars().count()).filter(|width| *width <= WIDEST_COLUMN).max().unwrap_or(0)
    };
    let ([names, kinds, defaults], mut text) = ([0, 1, 2].map(width), String::new());
    for [name, kind, default, about] in &rows {
        _ = writeln!(text, "{}", format!("{name:names$}  {kind:kinds$}  {default:defaults$}  {about}").trim_end());
    }
    text
}

//! `compose explain`: a resource's or a field's history, as text or as JSON.

use std::fmt::Write as _;
use std::path::PathBuf;
use std::process::ExitCode;

use compose_engine::Place;
use compose_engine::explain::{
    Action, Change, Explanation, Expression, FieldHistory, Giver, Input, Question, ResourceName, Write, Writer,
};
use serde_json::{Value, json};

use crate::failure::Outcome;
use crate::flags::BuildFlags;
use crate::render::printable;
use crate::terminal::print;

#[derive(clap::Args)]
pub struct Arguments {
    /// The layer's folder, or @NAME
    #[arg(value_name = "DIR")]
    root: PathBuf,
    /// The resource, by its present name or a former one. KIND may be in any case, plural or short, and may end in .GROUP
    #[arg(value_name = "KIND/NAME", value_parser = kind_and_name)]
    resource: (String, String),
    /// A field path, such as spec.template.spec.containers.[name=web].image
    #[arg(value_name = "FIELD")]
    field: Option<String>,
    /// Picks among resources of one name
    #[arg(long, short, value_name = "NAMESPACE")]
    namespace: Option<String>,
    /// Prints JSON
    #[arg(long)]
    json: bool,
    /// Shows Secrets' values, values that are copied from or into a Secret, and secret parameters
    #[arg(long)]
    show_secrets: bool,
    #[command(flatten)]
    flags: BuildFlags,
}

fn kind_and_name(text: &str) -> Result<(String, String), &'static str> {
    let parts = text.split_once('/').filter(|(kind, name)| !kind.is_empty() && !name.is_empty());
    parts.map(|(kind, name)| (kind.to_owned(), name.to_owned())).ok_or("write a kind and a name, as in Deployment/web")
}

pub fn run(arguments: &Arguments) -> Outcome {
    let mut question = Question::default();
    (question.kind, question.name) = arguments.resource.clone();
    question.namespace.clone_from(&arguments.namespace);
    question.field = arguments.field.clone().filter(|field| !field.is_empty());
    question.show_secrets = arguments.show_secrets;
    let explanation = arguments.flags.engine()?.explain(&arguments.root, &question)?;
    let text = match &explanation.field {
        _ if arguments.json => format!("{:#}\n", explanation_json(&explanation)),
        Some(field) => printable(&field_text(field, "", "")),
        None => printable(&resource_text(&explanation)),
    };
    print([text.as_str()])?;
    Ok(ExitCode::SUCCESS)
}

fn resource_text(explanation: &Explanation) -> String {
    const MOST_FIELDS: usize = 8;
    let mut text = format!("{}\n  added by {}\n", explanation.resource, writer_text(&explanation.origin));
    explanation.former_names.iter().for_each(|name| _ = writeln!(text, "  formerly {name}"));
    for Change { by, fields, .. } in &explanation.changes {
        _ = writeln!(text, "  changed by {}", writer_text(by));
        fields.iter().take(MOST_FIELDS).for_each(|field| _ = writeln!(text, "      {field}"));
        if fields.len() > MOST_FIELDS {
            _ = writeln!(text, "      and {} more", fields.len() - MOST_FIELDS);
        }
    }
    text
}

fn field_text(field: &FieldHistory, indent: &str, lead: &str) -> String {
    let not_repeated = if field.writes.is_empty() && !lead.is_empty() { " (not traced again)" } else { "" };
    let mut text = format!("{indent}{lead}{} of {}{not_repeated}\n", field.path, field.resource);
    for (number, write) in (1..).zip(&field.writes) {
        let value = match write.value {
            _ if write.is_masked => "(secret; --show-secrets shows it)".to_owned(),
            None => "(absent)".to_owned(),
            Some(_) => value(write.value.as_deref()).to_string(),
        };
        let how = match write.action {
            Action::Copy => "copied",
            Action::Hash => "given a hash of the content",
            Action::Reference => "updated as a name reference",
            Action::Var => "expanded",
            Action::Remove => "removed",
            _ => "set",
        };
        _ = writeln!(text, "{indent}{number:>3}. {value}\n{indent}     {how} by {}", writer_text(&write.by));
        text += &expressions_text(&write.expressions, &format!("{indent}     "));
        write.sources.iter().for_each(|source| text += &field_text(source, &format!("{indent}     "), "from "));
    }
    text
}

fn expressions_text(expressions: &[Expression], indent: &str) -> String {
    let mut text = String::new();
    for Expression { text: written, place, inputs, .. } in expressions {
        let written = Vec::from_iter(written.lines().map(str::trim)).join(" ");
        _ = writeln!(text, "{indent}from ${{{{ {written} }}}}{}", at(place));
        for input in inputs {
            let value = if input.is_masked { Some("(secret)") } else { input.value.as_deref() };
            let value = value.map(|value| format!(" = {value}")).unwrap_or_default();
            let how = match input.giver {
                Giver::Default => "the default",
                Giver::File => "read",
                Giver::Let => "given by `let`",
                Giver::Each => "given by `each`",
                Giver::Override => "given by an override",
                Giver::Values => "given by --values",
                Giver::Set => "given by --set",
                _ => "given by `with`",
            };
            _ = writeln!(text, "{indent}  {}{value}, {how}{}", input.name, at(&input.place));
            text += &expressions_text(&input.expressions, &format!("{indent}    "));
        }
    }
    text
}

fn writer_text(writer: &Writer) -> String {
    writer.step.clone() + &at(&writer.place)
}

fn at(place: &Option<Place>) -> String {
    place.as_ref().map(|place| format!(" at {place}")).unwrap_or_default()
}

/// A number that JSON allows and a machine's types do not is given as text.
fn value(json: Option<&str>) -> Value {
    json.map_or(Value::Null, |text| serde_json::from_str(text).unwrap_or_else(|_| json!(text)))
}

fn explanation_json(explanation: &Explanation) -> Value {
    let change = |change: &Change| writer_json(&change.by, [("fields", json!(change.fields))]);
    json!({
        "resource": name_json(&explanation.resource),
        "formerNames": Vec::from_iter(explanation.former_names.iter().map(name_json)),
        "origin": writer_json(&explanation.origin, []),
        "changes": Vec::from_iter(explanation.changes.iter().map(change)),
        "field": explanation.field.as_ref().map(field_json),
    })
}

fn field_json(field: &FieldHistory) -> Value {
    let write = |write: &Write| {
        let more = [
            ("action", json!(write.action.name())),
            ("value", value(write.value.as_deref())),
            ("masked", json!(write.is_masked)),
            ("sources", write.sources.iter().map(field_json).collect()),
        ];
        let expressions =
            (!write.expressions.is_empty()).then(|| ("expressions", expressions_json(&write.expressions)));
        writer_json(&write.by, more.into_iter().chain(expressions))
    };
    json!({"resource": name_json(&field.resource), "path": field.path, "values": Vec::from_iter(field.writes.iter().map(write))})
}

fn expressions_json(expressions: &[Expression]) -> Value {
    let file = |place: &Option<Place>| json!(place.as_ref().map(|place| &place.file));
    let line = |place: &Option<Place>| json!(place.as_ref().map(|place| place.line));
    let input = |input: &Input| {
        json!({
            "name": input.name,
            "value": value(input.value.as_deref()),
            "masked": input.is_masked,
            "givenBy": input.giver.name(),
            "file": file(&input.place),
            "line": line(&input.place),
            "expressions": expressions_json(&input.expressions),
        })
    };
    let expression = |it: &Expression| {
        let inputs = Vec::from_iter(it.inputs.iter().map(input));
        json!({"text": it.text, "file": file(&it.place), "line": line(&it.place), "inputs": inputs})
    };
    expressions.iter().map(expression).collect()
}

fn name_json(name: &ResourceName) -> Value {
    json!({"apiVersion": name.api_version, "kind": name.kind, "name": name.name, "namespace": name.namespace})
}

fn writer_json(writer: &Writer, more: impl IntoIterator<Item = (&'static str, Value)>) -> Value {
    let own = [
        ("step", json!(writer.step)),
        ("operation", json!(writer.operation)),
        ("file", json!(writer.place.as_ref().map(|place| &place.file))),
        ("line", json!(writer.place.as_ref().map(|place| place.line))),
    ];
    own.into_iter().chain(more).collect()
}

//! A layer's parameters, as a JSON Schema of its values.

use std::path::Path;

use compose_yaml::Span;
use serde_json::{Map, Value, json};

use crate::basics::code::Code;
use crate::building::engine::Engine;
use crate::building::report::Error;
use crate::decode::Raw;
use crate::expression::params::schema::Type;
use crate::expression::params::{Param, Schema};
use crate::expression::placed_at;
use crate::manifest::load::{editable_manifest, values};
use crate::repository;

impl Engine {
    /// The JSON Schema (draft 7) of the values that the layer in the folder `root` takes. A secret parameter is
    /// `writeOnly`, and shows no default, choices or example. Only the manifest is read.
    pub fn values_schema(&self, root: impl AsRef<Path>) -> Result<String, Error> {
        self.with_db(|db| {
            let (folder, is_deployed) = repository::folder(db, root.as_ref())?;
            // A controller can deploy a folder that has no manifest.
            match editable_manifest(db, folder) {
                Err(fault) if fault.code == Code::NoManifest && is_deployed => {}
                found => _ = found?,
            }
            let params = values::params(db, folder).map_or(&[][..], |(params, _)| &params.0);
            let property = |Param { name, schema }: &Param| (name.to_string(), describe(schema, schema.holds_secret()));
            let required = params.iter().filter(|param| param.schema.default.is_none());
            let schema = json!({
                "$schema": "http://json-schema.org/draft-07/schema#",
                "type": "object",
                "properties": Map::from_iter(params.iter().map(property)),
                "required": Vec::from_iter(required.map(|param| param.name.as_str())),
                "additionalProperties": false,
            });
            Ok(format!("{schema:#}\n"))
        })
    }
}

fn describe(schema: &Schema, is_secret: bool) -> Value {
    let declared = &schema.declared;
    let mut types = Vec::from_iter(schema.kind.map(name));
    if declared.int_or_string {
        types = vec!["integer", "string"];
    }
    types.extend((schema.takes_null() && !types.is_empty()).then_some("null"));
    let text = |text: &str| (!text.is_empty()).then(|| json!(text));
    let shown = |value: Option<Value>| value.filter(|_| !is_secret);
    let choices = declared.choices.as_ref().map(|choices| {
        choices.iter().map(|Raw(choice)| as_json(choice)).chain(schema.takes_null().then_some(Value::Null)).collect()
    });
    let bound = |number: Option<f64>| number.map(|it| if it.fract() == 0.0 { json!(it as i64) } else { json!(it) });
    let count = |number: Option<i64>| number.map(Value::from);
    let inner = schema.inner.as_deref().map(|inner| describe(inner, is_secret));
    let (items, others) = if schema.kind == Some(Type::Array) { (inner, None) } else { (None, inner) };
    let properties = schema.properties.iter().map(|(name, part)| (name.to_string(), describe(part, is_secret)));
    let has_default = |name: &str| schema.properties.iter().any(|(own, part)| own == name && part.default.is_some());
    let required = declared.required.iter().map(|name| name.as_str()).filter(|name| !has_default(name));
    let rules = declared.rules.iter().map(|it| json!({"rule": it.rule.as_str(), "message": it.message.as_str()}));
    let keys = [
        ("title", text(&declared.title)),
        ("description", text(&declared.description)),
        ("type", if let [only] = types[..] { Some(json!(only)) } else { list(types) }),
        ("default", shown(schema.default.as_ref().map(as_json))),
        ("enum", shown(choices)),
        ("examples", shown(declared.example.as_ref().map(|Raw(example)| json!([as_json(example)])))),
        ("writeOnly", is_secret.then_some(json!(true))),
        ("pattern", declared.pattern.as_ref().map(|pattern| json!(pattern.as_str()))),
        ("minLength", count(declared.min_length)),
        ("maxLength", count(declared.max_length)),
        (if declared.exclusive_minimum { "exclusiveMinimum" } else { "minimum" }, bound(declared.minimum)),
        (if declared.exclusive_maximum { "exclusiveMaximum" } else { "maximum" }, bound(declared.maximum)),
        ("multipleOf", bound(declared.multiple_of)),
        ("items", items),
        ("minItems", count(declared.min_items)),
        ("maxItems", count(declared.max_items)),
        ("uniqueItems", declared.unique_items.then_some(json!(true))),
        ("properties", (!schema.properties.is_empty()).then(|| properties.collect())),
        ("required", list(required)),
        ("additionalProperties", others.or((!schema.allows_other_keys).then_some(json!(false)))),
        ("minProperties", count(declared.min_properties)),
        ("maxProperties", count(declared.max_properties)),
        ("x-kubernetes-validations", shown(list(rules))),
    ];
    keys.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}

/// `None` if it is empty.
fn list(items: impl IntoIterator<Item = impl Into<Value>>) -> Option<Value> {
    let items: Vec<Value> = items.into_iter().map(Into::into).collect();
    (!items.is_empty()).then(|| items.into())
}

fn as_json(value: &compose_yaml::Value) -> Value {
    compose_yaml::to_json(&placed_at(value, Span::NONE)).ok().and_then(|text| text.parse().ok()).unwrap_or_default()
}

fn name(kind: Type) -> &'static str {
    match kind {
        Type::String => "string",
        Type::Integer => "integer",
        Type::Number => "number",
        Type::Boolean => "boolean",
        Type::Array => "array",
        Type::Object => "object",
    }
}

//! Edits of `patches`.

use compose_yaml::Value;

use super::manifest::Manifest;
use super::steps::Position;
use super::{refuse, values, warn};
use crate::failure::Outcome;

#[derive(clap::Args)]
pub struct Patch {
    /// The file that holds the patch
    #[arg(long)]
    path: Option<String>,
    /// The patch itself, in place of --path
    #[arg(long)]
    patch: Option<String>,
    /// The target's API group
    #[arg(long)]
    group: Option<String>,
    /// The target's API version
    #[arg(long)]
    version: Option<String>,
    /// The target's kind
    #[arg(long)]
    kind: Option<String>,
    /// The target's name
    #[arg(long)]
    name: Option<String>,
    /// The target's namespace
    #[arg(long)]
    namespace: Option<String>,
    /// Labels that the target has
    #[arg(long, value_name = "SELECTOR")]
    label_selector: Option<String>,
    /// Annotations that the target has
    #[arg(long, value_name = "SELECTOR")]
    annotation_selector: Option<String>,
}

impl Patch {
    pub fn add(&self, manifest: &mut Manifest) -> Outcome<()> {
        let entry = self.entry()?;
        if entry.get("path").or(entry.get("patch")).is_none() {
            return refuse("a patch needs --path or --patch");
        }
        let listed = manifest.entries("patches").find(|listed| is_same(listed, &entry));
        match listed.map(|listed| manifest.place(listed)) {
            Some(place) => warn(format_args!("this patch is already at {place}")),
            None => _ = manifest.append("patches", Position::Late, entry),
        }
        Ok(())
    }

    pub fn remove(&self, manifest: &mut Manifest) -> Outcome<()> {
        let entry = self.entry()?;
        if !manifest.remove_entries("patches", |listed| is_same(listed, &entry)) {
            warn(format_args!("no patch in {} has exactly these fields", manifest.name()));
        }
        Ok(())
    }

    fn entry(&self) -> Outcome<Value> {
        let record = |fields: &[(&str, &Option<String>)]| {
            values::record(fields.iter().map(|(key, text)| (*key, text.as_deref().unwrap_or_default())))
        };
        let mut entry = record(&[("path", &self.path), ("patch", &self.patch)]);
        if entry.get("path").and(entry.get("patch")).is_some() {
            return refuse("a patch takes --path or --patch, not both");
        }
        let target = record(&[
            ("group", &self.group),
            ("version", &self.version),
            ("kind", &self.kind),
            ("name", &self.name),
            ("namespace", &self.namespace),
            ("labelSelector", &self.label_selector),
            ("annotationSelector", &self.annotation_selector),
        ]);
        if !values::is_empty(&target) {
            entry.set("target", target);
        }
        Ok(entry)
    }
}

/// Empty text is the same as none, but an empty `target` is not: it selects everything.
fn is_same(first: &Value, second: &Value) -> bool {
    let is_within = |part: &Value, whole: &Value| {
        part.as_map().unwrap_or_default().iter().all(|entry| match values::get(whole, entry.name()) {
            Some(other) => is_same(&entry.value, other),
            None => entry.value.is_scalar() && values::is_empty(&entry.value),
        })
    };
    first.text() == second.text() && is_within(first, second) && is_within(second, first)
}

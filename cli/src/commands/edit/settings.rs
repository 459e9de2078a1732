//! Edits of the namespace, the name's prefix and suffix, and `buildMetadata`.

use compose_yaml::Value;

use super::manifest::Manifest;
use super::steps::Position;
use super::{refuse, values};
use crate::failure::Outcome;

const BUILD_METADATA: &str = "buildMetadata";
const OPTIONS: [&str; 3] = ["originAnnotations", "transformerAnnotations", "managedByLabel"];

#[derive(clap::Args)]
pub struct Word {
    /// Put `--` before a value that starts with a dash. An empty value removes the field
    pub value: String,
}

pub fn set(manifest: &mut Manifest, key: &'static str, text: &str) {
    let slot = match manifest.holder(key, |_| true) {
        Some(slot) => slot,
        None if text.is_empty() => return,
        None => manifest.opening(key, Position::Late, values::string(text)),
    };
    *manifest.value_mut(slot) = values::string(text);
    manifest.drop_if_empty(slot);
}

#[derive(clap::Args)]
pub struct BuildMetadata {
    /// Any of originAnnotations, transformerAnnotations and managedByLabel, with commas between them
    options: String,
}

impl BuildMetadata {
    pub fn add(&self, manifest: &mut Manifest) -> Outcome<()> {
        let mut listed = listed(manifest);
        for option in self.options()? {
            if listed.iter().any(|item| item.text() == option) {
                return refuse(format!("`{option}` is already in `{BUILD_METADATA}`"));
            }
            listed.push(values::string(option));
        }
        store(manifest, listed);
        Ok(())
    }

    pub fn set(&self, manifest: &mut Manifest) -> Outcome<()> {
        let listed = listed(manifest);
        let item = |option| listed.iter().find(|item| item.text() == option).cloned().unwrap_or(values::string(option));
        store(manifest, self.options()?.into_iter().map(item).collect());
        Ok(())
    }

    pub fn remove(&self, manifest: &mut Manifest) -> Outcome<()> {
        let (options, mut listed) = (self.options()?, listed(manifest));
        listed.retain(|item| !options.contains(&item.text()));
        store(manifest, listed);
        Ok(())
    }

    fn options(&self) -> Outcome<Vec<&str>> {
        let known = |option| match OPTIONS.contains(&option) {
            true => Ok(option),
            false => refuse(format!("`{option}` is not one of {}", OPTIONS.join(", "))),
        };
        self.options.split(',').map(known).collect()
    }
}

fn listed(manifest: &Manifest) -> Vec<Value> {
    values::get(&manifest.document, BUILD_METADATA).map_or(&[][..], values::items).to_vec()
}

fn store(manifest: &mut Manifest, options: Vec<Value>) {
    if options.is_empty() {
        values::unset(&mut manifest.document, BUILD_METADATA);
    } else {
        *values::field(&mut manifest.document, BUILD_METADATA) = Value::list(options, compose_yaml::Span::NONE);
    }
}

//! Edits of labels and annotations.

use std::collections::BTreeMap;

use compose_yaml::Value;

use super::manifest::Manifest;
use super::steps::Position;
use super::{refuse, values};
use crate::failure::Outcome;

pub const LABELS: &str = "commonLabels";
pub const ANNOTATIONS: &str = "commonAnnotations";

#[derive(clap::Args)]
pub struct Pairs {
    /// One pair to an argument; a comma is part of the value
    #[arg(required = true, value_name = "KEY:VALUE")]
    pairs: Vec<String>,
}

#[derive(clap::Args)]
pub struct Add {
    #[command(flatten)]
    pairs: Pairs,
    /// Replaces the value of a key that is already there
    #[arg(long, short)]
    force: bool,
}

#[derive(clap::Args)]
pub struct AddLabel {
    #[command(flatten)]
    add: Add,
    /// Adds to `labels`, which leaves selectors and templates alone
    #[arg(long)]
    without_selector: bool,
    /// With --without-selector: labels templates too
    #[arg(long)]
    include_templates: bool,
}

#[derive(clap::Args)]
pub struct Remove {
    /// Keys, with commas between them
    keys: String,
    /// Passes over a key that is not there
    #[arg(long, short)]
    ignore_non_existence: bool,
}

/// The last of a repeated key wins. A value loses one pair of double quotes, and may be left out.
pub fn parse<'a>(pairs: impl IntoIterator<Item = &'a str>) -> Outcome<BTreeMap<&'a str, &'a str>> {
    let pair = |pair: &'a str| match pair.split_once(':').unwrap_or((pair, "")) {
        ("", _) => refuse("a label or annotation needs a key: write KEY:VALUE"),
        (key, value) => Ok((key, value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(value))),
    };
    pairs.into_iter().map(pair).collect()
}

pub fn set(manifest: &mut Manifest, field: &'static str, key: &str, value: &str) {
    let holder = manifest.holder(field, |map| map.get(key).is_some());
    let slot = holder.unwrap_or_else(|| manifest.opening(field, Position::Late, values::map()));
    manifest.value_mut(slot).set(key, values::string(value));
}

impl Pairs {
    fn parsed(&self) -> Outcome<BTreeMap<&str, &str>> {
        parse(self.pairs.iter().map(String::as_str))
    }

    pub fn set(&self, manifest: &mut Manifest, field: &'static str) -> Outcome<()> {
        for (key, value) in self.parsed()? {
            if field == ANNOTATIONS && !is_annotation_key(key) {
                return refuse(format!("`{key}` is not an annotation's key, such as `owner` or `example.com/owner`"));
            }
            set(manifest, field, key, value);
        }
        Ok(())
    }
}

/// kustomize checks this in `set annotation` and nowhere else.
fn is_annotation_key(key: &str) -> bool {
    let is_word = |word: &str, limit: usize, punctuation: &str| {
        let is_letter = |character: char| character.is_ascii_alphanumeric();
        word.len() <= limit
            && word.starts_with(is_letter)
            && word.ends_with(is_letter)
            && word.chars().all(|character| is_letter(character) || punctuation.contains(character))
    };
    let (prefix, name) = key.split_once('/').map_or((None, key), |(prefix, name)| (Some(prefix), name));
    prefix.is_none_or(|prefix| is_word(prefix, 253, "-.")) && is_word(name, 63, "-._")
}

impl Add {
    pub fn apply(&self, manifest: &mut Manifest, field: &'static str) -> Outcome<()> {
        for (key, value) in self.pairs.parsed()? {
            let mut slots = manifest.slots(field).into_iter();
            self.permit(manifest, key, slots.find_map(|slot| manifest.value(slot).get(key)))?;
            set(manifest, field, key, value);
        }
        Ok(())
    }

    fn permit(&self, manifest: &Manifest, key: &str, present: Option<&Value>) -> Outcome<()> {
        match present.filter(|_| !self.force) {
            Some(value) => refuse(format!("`{key}` is already set at {}; --force replaces it", manifest.place(value))),
            None => Ok(()),
        }
    }
}

impl AddLabel {
    pub fn apply(&self, manifest: &mut Manifest) -> Outcome<()> {
        match (self.without_selector, self.include_templates) {
            (false, false) => self.add.apply(manifest, LABELS),
            (false, true) => refuse("--include-templates needs --without-selector"),
            (true, _) => self.add.pairs.parsed()?.into_iter().try_for_each(|pair| self.add_to_labels(manifest, pair)),
        }
    }

    /// The pair joins the first entry of the list that has the same reach.
    fn add_to_labels(&self, manifest: &mut Manifest, (key, value): (&str, &str)) -> Outcome<()> {
        let fits = |entry: &Value| {
            !values::is_on(entry, "includeSelectors")
                && values::is_on(entry, "includeTemplates") == self.include_templates
        };
        let present = |list: &Value| {
            values::get(values::items(list).iter().find(|entry| fits(entry))?, "pairs")?.get(key).cloned()
        };
        let holder = manifest.holder("labels", |list| present(list).is_some());
        let slot = holder.unwrap_or_else(|| manifest.opening("labels", Position::Late, values::list()));
        self.add.permit(manifest, key, present(manifest.value(slot)).as_ref())?;
        let list = manifest.value_mut(slot);
        let entry = match values::items(list).iter().position(fits) {
            Some(index) => &mut values::items_mut(list)[index],
            None => values::push(list, values::map()),
        };
        values::field(entry, "pairs").set(key, values::string(value));
        if self.include_templates && !values::is_on(entry, "includeTemplates") {
            *values::field(entry, "includeTemplates") = values::yes();
        }
        Ok(())
    }
}

impl Remove {
    pub fn apply(&self, manifest: &mut Manifest, field: &'static str) -> Outcome<()> {
        for key in self.keys.split(',') {
            if key.is_empty() {
                return refuse("a key cannot be empty");
            }
            if !manifest.shrink(field, |map| _ = map.remove(key)) && !self.ignore_non_existence {
                return refuse(format!("`{key}` is not in `{field}` of {}", manifest.name()));
            }
        }
        Ok(())
    }
}

//! The field specs in force at a step: the built-in tables, extended by `configurations` and `crds`.
//!
//! Tables merge as kustomize's do, which is not a union. An entry is dropped if the table has one with its path that it
//! would select, and tables are sorted with the most general entries last. So a narrow entry can push out a built-in
//! general one when an importer merges the table again.
//!
//! The catalogue stays out of that merging, and is added to a table when it is read. So it never conflicts with a file
//! of `configurations` that was written for kustomize and says the same.

use std::sync::{Arc, LazyLock, OnceLock};

use compose_yaml::Span;
use ecow::EcoVec;

use super::field_spec::Field;
use super::kinds::Additions;
use super::{Gvk, ORDER_FIRST, ORDER_LAST, catalogue, rank};
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Result};
use crate::decode::shapes::{Configuration, FieldSpec};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Table {
    NamePrefix,
    NameSuffix,
    Namespace,
    CommonLabels,
    Labels,
    TemplateLabels,
    CommonAnnotations,
    VarReference,
    Images,
    Replicas,
    PodSpecs,
}

const SECTIONS: [&str; 11] = [
    "namePrefix",
    "nameSuffix",
    "namespace",
    "commonLabels",
    "labels",
    "templateLabels",
    "commonAnnotations",
    "varReference",
    "images",
    "replicas",
    "podSpecs",
];

const REFERENCES: &str = include_str!("references.txt");

/// The fields that refer to one kind by name.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Referent {
    pub gvk: Gvk,
    pub fields: Arc<[Field]>,
}

/// A table that is `None` is the built-in one, which is only parsed if a step uses it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Config {
    tables: [Option<Arc<[Field]>>; SECTIONS.len()],
    referents: Option<Arc<[Referent]>>,
    has_catalogue: bool,
    /// Those of inner layers first.
    additions: EcoVec<Arc<Additions>>,
    completed: Completed,
}

type LazyTables = [OnceLock<Vec<Field>>; SECTIONS.len()];

/// Each table with the catalogue's entries, once it has been read. `None` if no layer has changed any table.
#[derive(Clone, Debug, Default)]
struct Completed(Option<Arc<LazyTables>>);

/// It follows from the rest of a [`Config`].
impl PartialEq for Completed {
    fn eq(&self, _: &Completed) -> bool {
        true
    }
}

/// Entries to add to a [`Config`].
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Extension {
    tables: [Vec<Field>; SECTIONS.len()],
    referents: Vec<Referent>,
}

impl Config {
    pub const BUILTIN: Config = Config {
        tables: [const { None }; SECTIONS.len()],
        referents: None,
        has_catalogue: false,
        additions: EcoVec::new(),
        completed: Completed(None),
    };

    pub fn fields(&self, table: Table) -> &[Field] {
        static STANDARD: LazyTables = [const { OnceLock::new() }; SECTIONS.len()];
        let own = self.table(table as usize);
        if !self.has_catalogue && self.completed.0.is_none() {
            return own;
        }
        self.completed.0.as_deref().unwrap_or(&STANDARD)[table as usize].get_or_init(|| {
            let pods = self.additions.iter().rev().flat_map(|additions| &additions.pod_specs);
            let listed = if self.has_catalogue { catalogue::fields(table) } else { Vec::new() };
            let mut fields = own.to_vec();
            for mut field in pods.filter_map(|pod| catalogue::pod_field(table, pod)).chain(listed) {
                if !fields.iter().any(|known| known.path == field.path && known.gvk.selects(&field.gvk)) {
                    field.yields = true;
                    fields.push(field);
                }
            }
            fields
        })
    }

    pub fn has_catalogue(&self) -> bool {
        self.has_catalogue
    }

    /// Whether no layer has added to the tables or the catalogue.
    pub fn is_standard(&self) -> bool {
        self.tables.iter().all(Option::is_none) && self.referents.is_none() && self.additions.is_empty()
    }

    /// Whether any layer has brought more than kustomize knows.
    pub fn knows_more(&self) -> bool {
        self.has_catalogue || !self.additions.is_empty()
    }

    /// What the layers add to the catalogue, the CRDs of their `schemas` included.
    pub fn additions(&self) -> &[Arc<Additions>] {
        &self.additions
    }

    pub fn with_kinds(mut self, has_catalogue: bool, additions: &[Arc<Additions>]) -> Config {
        self.has_catalogue |= has_catalogue;
        for more in additions {
            if !self.additions.iter().any(|known| Arc::ptr_eq(known, more)) {
                self.additions.push(more.clone());
            }
        }
        self.changed()
    }

    /// Forgets what was worked out from the tables as they were.
    fn changed(self) -> Config {
        let is_changed = || !self.additions.is_empty() || self.tables.iter().any(Option::is_some);
        let completed = Completed((self.knows_more() && is_changed()).then(Arc::default));
        Config { completed, ..self }
    }

    fn table(&self, index: usize) -> &[Field] {
        static BUILTIN: [OnceLock<Vec<Field>>; SECTIONS.len()] = [const { OnceLock::new() }; SECTIONS.len()];
        self.tables[index].as_deref().unwrap_or_else(|| {
            BUILTIN[index].get_or_init(|| {
                let section = sections(include_str!("fields.txt")).find(|(name, _)| *name == SECTIONS[index]);
                section.map(|(_, body)| parse_fields(body)).unwrap_or_default()
            })
        })
    }

    /// The fields by which resources of one type refer to others, each with the type that it refers to.
    pub fn references_from(&self, gvk: &Gvk, kind: &str) -> Vec<(Gvk, Field)> {
        // Parsing the whole built-in table would take a sixth of a small build.
        static ROWS: LazyLock<Vec<(&str, Row)>> = LazyLock::new(|| {
            sections(REFERENCES).flat_map(|(target, body)| rows(body).map(move |row| (target, row))).collect()
        });
        let is_held = |field: &Field| field.gvk.selects_as(gvk, kind);
        let Some(referents) = &self.referents else {
            let likely = ROWS.iter().filter(|(_, row)| row.gvk.ends_with(kind) || row.gvk.ends_with('*'));
            let parsed = likely.map(|(target, row)| (parse_gvk(target), row.parse()));
            return parsed.filter(|(_, field)| is_held(field)).collect();
        };
        let all = referents.iter().flat_map(|referent| referent.fields.iter().map(|field| (&referent.gvk, field)));
        all.filter(|(_, field)| is_held(field)).map(|(target, field)| (target.clone(), field.clone())).collect()
    }

    fn referents(&self) -> &[Referent] {
        static BUILTIN: LazyLock<Vec<Referent>> = LazyLock::new(|| {
            let referent = |(kind, body)| Referent { gvk: parse_gvk(kind), fields: parse_fields(body).into() };
            sections(REFERENCES).map(referent).collect()
        });
        self.referents.as_deref().unwrap_or_else(|| &BUILTIN)
    }

    pub fn merged(&self, other: &Config) -> Result<Config> {
        let mut merged = self.clone();
        for index in 0..SECTIONS.len() {
            if self.tables[index].is_some() || other.tables[index].is_some() {
                merged.tables[index] = Some(merge_sorted(self.table(index), other.table(index))?.into());
            }
        }
        if self.referents.is_some() || other.referents.is_some() {
            merged.referents = Some(merge_referents(self.referents(), other.referents())?.into());
        }
        Ok(merged.with_kinds(other.has_catalogue, &other.additions))
    }

    pub fn extended(&self, extension: &Extension) -> Result<Config> {
        let mut merged = self.clone();
        for (index, more) in extension.tables.iter().enumerate().filter(|(_, more)| !more.is_empty()) {
            merged.tables[index] = Some(merge_sorted(self.table(index), more)?.into());
        }
        if !extension.referents.is_empty() {
            merged.referents = Some(merge_referents(self.referents(), &extension.referents)?.into());
        }
        Ok(merged.changed())
    }

    /// What an importer that has no tables yet makes of these.
    pub fn handed_up(&self) -> Result<Config> {
        let mut merged = self.clone();
        for table in merged.tables.iter_mut().flatten() {
            *table = merge_sorted(&[], table)?.into();
        }
        Ok(merged.changed())
    }
}

impl Extension {
    pub fn add_file(&mut self, file: &Configuration) -> Result<()> {
        let tables = [
            &file.name_prefix,
            &file.name_suffix,
            &file.namespace,
            &file.common_labels,
            &file.labels,
            &file.template_labels,
            &file.common_annotations,
            &file.var_reference,
            &file.images,
            &file.replicas,
        ];
        let read = |specs: &[FieldSpec]| specs.iter().map(Field::from).collect::<Vec<_>>();
        for (table, specs) in self.tables.iter_mut().zip(tables) {
            let mut fields = read(specs);
            fields.sort_by_cached_key(|field| sort_key(&field.gvk));
            *table = merge_sorted(table, &fields)?;
        }
        for reference in &file.name_reference {
            let gvk = Gvk::new(&reference.group, &reference.version, &reference.kind);
            self.add_referent(Referent { gvk, fields: read(&reference.field_specs).into() })?;
        }
        Ok(())
    }

    pub fn add_field(&mut self, table: Table, field: Field) -> Result<()> {
        self.tables[table as usize] = merge_sorted(&self.tables[table as usize], &[field])?;
        Ok(())
    }

    pub fn add_referent(&mut self, referent: Referent) -> Result<()> {
        self.referents = merge_referents(&self.referents, &[referent])?;
        Ok(())
    }
}

/// Appends each of `more` that selects no earlier entry with its path.
pub(crate) fn merge(fields: &[Field], more: &[Field]) -> Result<Vec<Field>> {
    let mut merged = fields.to_vec();
    for field in more {
        match merged.iter().find(|known| known.path == field.path && field.gvk.selects(&known.gvk)) {
            None => merged.push(field.clone()),
            Some(known) if known.create == field.create || field.yields => {}
            Some(known) => {
                let message = format!("two field specs for `{}` disagree on `create`", field.path);
                return Err(Fault::new(Code::ConfigurationConflict, field.span.or(known.span), message)
                    .related(known.span, "the other one")
                    .hint("give both the same `create`; one of them may be built in"));
            }
        }
    }
    Ok(merged)
}

fn merge_sorted(fields: &[Field], more: &[Field]) -> Result<Vec<Field>> {
    let mut merged = merge(fields, more)?;
    if merged.len() > fields.len() {
        merged.sort_by_cached_key(|field| sort_key(&field.gvk));
    }
    Ok(merged)
}

fn merge_referents(referents: &[Referent], more: &[Referent]) -> Result<Vec<Referent>> {
    let mut merged = referents.to_vec();
    for referent in more {
        match merged.iter_mut().find(|known| known.gvk == referent.gvk) {
            Some(known) if Arc::ptr_eq(&known.fields, &referent.fields) => {}
            Some(known) => known.fields = merge(&known.fields, &referent.fields)?.into(),
            None => merged.push(referent.clone()),
        }
    }
    if merged.len() > referents.len() {
        merged.sort_by_cached_key(|referent| sort_key(&referent.gvk));
    }
    Ok(merged)
}

fn sort_key(gvk: &Gvk) -> (isize, String) {
    (rank(&gvk.kind, ORDER_FIRST, ORDER_LAST), gvk.sort_text())
}

fn sections(table: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut ends = memchr::memmem::find_iter(table.as_bytes(), b"\n[").chain([table.len()]);
    let mut start = ends.next().unwrap_or_default();
    ends.filter_map(move |end| table[std::mem::replace(&mut start, end) + 2..end].split_once(']'))
}

fn parse_gvk(line: &str) -> Gvk {
    let mut parts = line.split_ascii_whitespace().map(|part| if part == "*" { "" } else { part });
    let mut next = || parts.next().unwrap_or_default();
    Gvk::new(next(), next(), next())
}

fn parse_fields(section: &str) -> Vec<Field> {
    rows(section).map(|row| row.parse()).collect()
}

/// A field's line in a built-in table, and the line of the type that it stands under.
struct Row<'t> {
    gvk: &'t str,
    field: &'t str,
}

fn rows(section: &str) -> impl Iterator<Item = Row<'_>> {
    let (mut start, mut gvk) = (0, "");
    memchr::memchr_iter(b'\n', section.as_bytes()).chain([section.len()]).filter_map(move |end| {
        let line = &section[std::mem::replace(&mut start, end + 1)..end];
        let field = line.strip_prefix("  ");
        gvk = if field.is_some() { gvk } else { line };
        Some(Row { gvk, field: field? })
    })
}

impl Row<'_> {
    fn parse(&self) -> Field {
        let (path, create) = self.field.strip_suffix(" create").map_or((self.field, false), |path| (path, true));
        Field::new(parse_gvk(self.gvk), path, create, Span::NONE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_has_the_same_references_whether_or_not_the_table_is_parsed() {
        let builtin = Config::BUILTIN;
        let parsed = Config { referents: Some(builtin.referents().into()), ..Config::BUILTIN };
        for Field { gvk, .. } in builtin.referents().iter().flat_map(|referent| referent.fields.iter()) {
            let found = builtin.references_from(gvk, &gvk.kind);
            assert!(!found.is_empty(), "{gvk}");
            assert_eq!(found, parsed.references_from(gvk, &gvk.kind));
        }
        assert_eq!(builtin.references_from(&Gvk::of("v1", "Set"), "Set"), []);
    }
}

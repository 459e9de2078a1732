//! `images`: rewrites image references, each of which remembers what it was.
//!
//! A step visits each resource once, however many entries it has, and finds the entries for a reference by its name.

mod mirror;

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use compose_yaml::{Shape, Span, Tag, Value};
use ecow::EcoString;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use self::mirror::Mirror;
use super::Definition;
use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Result};
use crate::decode::Spanned;
use crate::decode::shapes::{Text, Word, shapes};
use crate::field::edit::{Edit, Mutation, Trail};
use crate::kubernetes::config::{Config, Table};
use crate::kubernetes::field_spec::{Field, Leaf, scalar_in_place_of};
use crate::resource::{Author, Resource, notes};
use crate::step::copied_names::Names;
use crate::step::listed::Named;
use crate::step::match_log::Sought;
use crate::step::resource_set::{Key, Slot};
use crate::step::{Effect, Fields, Format, Pass, Preparer, StepContext};
use crate::text::image::{Matcher, Rewrite};

pub(crate) struct Images;

impl Definition for Images {
    const KEY: &str = "images";
    const DESCRIPTION: &str = "Changes images' names, tags, digests and registries.";
    const SINCE: Format = Format::Kustomization;
    type Shape = Vec<Spanned<Image>>;

    fn prepare(entries: &Self::Shape, step: Preparer) -> Result<Vec<Pass>> {
        let effect =
            RewriteImages::new(entries, step.home.options.matches_former_images, Fields::Table(Table::Images))?;
        Ok(vec![step.credited("ImageTagTransformer", entries.len(), Pass::new(effect, step.span))])
    }

    fn named(_: &Self::Shape) -> Vec<Named> {
        Vec::new()
    }
}

shapes! {
    /// A change to every image with this name, or in these registries.
    struct Image {
        /// The image's name, without a tag.
        name: Text,
        /// Takes the place of the name. The tag stays.
        new_name: Word,
        /// Takes the place of the tag or digest.
        new_tag: Word,
        /// Is added to the end of the tag.
        tag_suffix: Word,
        /// Takes the place of the tag, unless `newTag` is given too.
        digest: Word,
        /// Whether an image's former references match too. The default is true.
        former_names: Option<bool>,
        /// A glob for the registries whose images are moved. `nginx` is in `docker.io`.
        registry: Option<Text>,
        /// The host, with an optional path, that takes the place of the registry.
        new_registry: Option<Text>,
    }
}

#[derive(Debug)]
pub(crate) struct RewriteImages {
    entries: Vec<Entry>,
    fields: Fields,
    /// The entries with a plain name, by that name. A dot in one matches any character, as it does in kustomize.
    by_name: FxHashMap<Box<[u8]>, Vec<usize>>,
    /// For each length of name, the distinct sets of positions that hold dots.
    dots: FxHashMap<usize, Vec<Vec<usize>>>,
    patterns: Vec<usize>,
}

#[derive(Debug)]
struct Entry {
    rewrite: Rewrite,
    matcher: Matcher,
    mirror: Option<Mirror>,
    former_names: bool,
    span: Span,
}

impl Entry {
    /// The mirror of an entry that names no image, and goes by the registry alone.
    fn by_registry(&self) -> Option<&Mirror> {
        self.mirror.as_ref().filter(|_| self.rewrite.name.is_empty())
    }
}

/// What the entries came across.
struct Tally {
    matched: Vec<AtomicBool>,
    /// Each entry that would have matched a former reference, with where that reference was last changed.
    missed: Mutex<Vec<(usize, Span)>>,
}

impl Effect for RewriteImages {
    fn apply(&self, context: &mut StepContext) -> Result<()> {
        let tally =
            Tally { matched: self.entries.iter().map(|_| AtomicBool::new(false)).collect(), missed: Mutex::default() };
        if context.set.rings() == 1 {
            let slots = match self.plain_names() {
                Some(names) => context.with_images(&names, images_of),
                None => context.all(),
            };
            self.apply_to(context, &slots, 0..self.entries.len(), &tally)?;
        } else {
            for index in 0..self.entries.len() {
                // Like a selector without a name, a mirror is for the whole build.
                let first = if self.entries[index].by_registry().is_some() { context.outermost() } else { 0 };
                for ring in (first..context.set.rings()).take_while(|_| !tally.matched[index].load(Relaxed)) {
                    self.apply_to(context, &context.members(ring, Key::Any), index..index + 1, &tally)?;
                }
            }
        }
        self.report(context, tally);
        Ok(())
    }
}

impl RewriteImages {
    /// `former_names` holds for the entries that do not say.
    pub fn new(images: &[Spanned<Image>], former_names: bool, fields: Fields) -> Result<RewriteImages> {
        let entry = |image: &Spanned<Image>, mirror: Option<Mirror>| Entry {
            rewrite: Rewrite {
                name: image.name.to_string(),
                new_name: image.new_name.to_string(),
                new_tag: image.new_tag.to_string(),
                digest: image.digest.to_string(),
                tag_suffix: image.tag_suffix.to_string(),
            },
            matcher: if mirror.is_some() && image.name.is_empty() { Matcher::any() } else { Matcher::new(&image.name) },
            mirror,
            former_names: image.former_names.unwrap_or(former_names),
            span: image.span,
        };
        let entries = Fault::gather(images.iter().map(|image| Ok(entry(image, Mirror::of(image)?))))?;
        let (by_name, dots, patterns) = Default::default();
        let mut images = RewriteImages { entries: Vec::new(), fields, by_name, dots, patterns };
        for (index, entry) in entries.iter().enumerate() {
            let Some(name) = entry.matcher.plain_name().filter(|name| name.is_ascii()) else {
                images.patterns.push(index);
                continue;
            };
            images.by_name.entry(name.as_bytes().into()).or_default().push(index);
            let dots: Vec<usize> = name.match_indices('.').map(|(at, _)| at).collect();
            let known = images.dots.entry(name.len()).or_default();
            if !known.contains(&dots) {
                known.push(dots);
            }
        }
        Ok(RewriteImages { entries, ..images })
    }

    /// The names that the entries look for, if those alone decide which resources the step can change.
    fn plain_names(&self) -> Option<Vec<&str>> {
        let is_usual = self.patterns.is_empty() && matches!(self.fields, Fields::Table(Table::Images));
        self.entries.iter().map(|entry| entry.matcher.plain_name().filter(|_| is_usual)).collect()
    }

    fn apply_to(&self, context: &mut StepContext, slots: &[Slot], entries: Range<usize>, tally: &Tally) -> Result<()> {
        let (author, fields) = (context.author(), self.fields.get(context.tools.config));
        context.update(slots, &|resource| self.rewrite_resource(resource, author, fields, &entries, tally))
    }

    fn rewrite_resource(
        &self,
        resource: &mut Resource,
        author: Author,
        fields: &[Field],
        entries: &Range<usize>,
        tally: &Tally,
    ) -> Result<()> {
        let mut edits = Vec::new();
        let mut sites = image_sites(resource, fields, &mut edits)?;
        sites.sort_by(|a, b| a.0.cmp(&b.0));
        for visits in sites.chunk_by(|a, b| a.0 == b.0) {
            let (trail, image) = &visits[0];
            let new = self.rewrite(resource, image, visits.len(), entries, tally)?;
            edits.extend(new.map(|new| Edit { trail: trail.clone(), change: Mutation::Set(new) }));
        }
        resource.apply(author, edits);
        Ok(())
    }

    fn rewrite(
        &self,
        holder: &Resource,
        image: &Value,
        visits: usize,
        entries: &Range<usize>,
        tally: &Tally,
    ) -> Result<Option<Value>> {
        if !image.is_scalar() {
            return Err(Fault::new(Code::FieldType, image.span(), "an image must be a string"));
        }
        let mut text = image.shared_text();
        let mut former = notes::former_images(image);
        // The same text with a marker where a copied name is to get its hash, which goes if its part is replaced.
        let names = Names::new();
        let mut marked = names.mark(None, holder, image).map(|marked| marked.text().to_owned());
        let (mut next, mut written_at) = (entries.start, None);
        while let Some(index) = self.next_match(&text, former.iter(), next..entries.end) {
            let entry = &self.entries[index];
            next = index + 1;
            entry.matcher.check(entry.span)?;
            if entry.by_registry().is_some_and(|mirror| image.is_null() || mirror.moved(&text).is_none()) {
                continue;
            }
            let is_current = entry.matcher.is_match(&text);
            if !is_current && !entry.former_names {
                let place = written_at.unwrap_or(image.span());
                tally.missed.lock().push((index, place));
                continue;
            }
            tally.matched[index].store(true, Relaxed);
            let old = text.clone();
            for visit in 0..visits {
                if (visit == 0 && !is_current) || (is_current && entry.matcher.is_match(&text)) {
                    text = EcoString::from(entry.rewrite.apply(&text));
                    marked = marked.map(|marked| entry.rewrite.apply(&marked));
                }
            }
            if let Some(mirror) = &entry.mirror {
                text = mirror.moved(&text).map_or(text, EcoString::from);
                marked = marked.map(|marked| mirror.moved(&marked).unwrap_or(marked));
            }
            former.extend((old != text).then_some(old));
            written_at = Some(entry.span);
        }
        let Some(span) = written_at else { return Ok(None) };
        let mut new = scalar_in_place_of(image, marked.map_or(text, EcoString::from), Tag::Untagged, span)?;
        names.unmark(&holder.identity, &mut new, None, span)?;
        Ok(Some(new.with_note(notes::FormerImages(former))))
    }

    /// The entries that leave this image alone only because they do not match its former names.
    pub fn passing_over(&self, image: &Value) -> Vec<usize> {
        let mut known = notes::former_images(image);
        let (mut text, mut found) = (image.shared_text(), Vec::new());
        let mut next = 0;
        while let Some(index) = self.next_match(&text, known.iter(), next..self.entries.len()) {
            let entry = &self.entries[index];
            next = index + 1;
            if entry.matcher.is_match(&text) {
                let new = entry.rewrite.apply(&text).into();
                known.push(std::mem::replace(&mut text, new));
            } else if known.iter().any(|former| entry.matcher.is_match(former)) && text != entry.rewrite.apply(&text) {
                found.push(index);
            }
        }
        found
    }

    /// As [`RewriteImages::first_match`], for an image's present reference or any former one.
    fn next_match<'i>(
        &self,
        present: &'i EcoString,
        former: impl Iterator<Item = &'i EcoString>,
        entries: Range<usize>,
    ) -> Option<usize> {
        let mut found = None;
        for reference in std::iter::once(present).chain(former) {
            let earlier = entries.start..found.unwrap_or(entries.end);
            if earlier.is_empty() {
                break;
            }
            found = self.first_match(reference, earlier).or(found);
        }
        found
    }

    /// The first of `entries` that matches a reference, or that is malformed.
    fn first_match(&self, reference: &str, mut entries: Range<usize>) -> Option<usize> {
        const FEW: usize = 8;
        let matches = |index: &usize| {
            let entry = &self.entries[*index];
            entry.matcher.is_match(reference) || entry.matcher.check(entry.span).is_err()
        };
        if entries.len() <= FEW || !reference.is_ascii() {
            return entries.find(matches);
        }
        let mut candidates = self.patterns.clone();
        for end in reference.match_indices([':', '@']).map(|(at, _)| at).chain([reference.len()]) {
            for dots in self.dots.get(&end).into_iter().flatten() {
                let mut name = reference.as_bytes()[..end].to_vec();
                dots.iter().for_each(|&at| name[at] = b'.');
                candidates.extend(self.by_name.get(name.as_slice()).into_iter().flatten());
            }
        }
        candidates.into_iter().filter(|index| entries.contains(index)).filter(matches).min()
    }

    fn report(&self, context: &mut StepContext, tally: Tally) {
        let mut missed: FxHashMap<usize, Span> = FxHashMap::default();
        for (index, span) in tally.missed.into_inner() {
            missed.entry(index).and_modify(|known| *known = span.min(*known)).or_insert(span);
        }
        for (index, entry) in self.entries.iter().enumerate() {
            let name = &entry.rewrite.name;
            match missed.get(&index) {
                _ if tally.matched[index].load(Relaxed) => context.matched(entry.span),
                None if let Some(Mirror { registry, .. }) = entry.by_registry() => {
                    context.unmatched(entry.span, format!("the image entry for the registry `{registry}`"), || None);
                }
                None => context.unmatched(entry.span, format!("the image entry `{name}`"), || {
                    Some(Sought::Image(entry.matcher.clone()))
                }),
                Some(renamed_at) => context.findings.push(
                    Fault::new(
                        Code::LostImage,
                        entry.span,
                        format!("the image `{name}` was renamed before this entry ran"),
                    )
                    .related(*renamed_at, "renamed here")
                    .hint("use the image's new name, or `compose migrate --fix` to match former names"),
                ),
            }
        }
    }
}

/// Each image with its place, once for each time that kustomize comes to it. It applies an entry to any list of
/// containers and again by field spec, so a `tagSuffix` comes twice. `edits` gets what the field specs create on the way.
fn image_sites(resource: &Resource, fields: &[Field], edits: &mut Vec<Edit>) -> Result<Vec<(Trail, Value)>> {
    let mut sites = Vec::new();
    if resource.id.gvk.kind == "CustomResourceDefinition" {
        return Ok(sites);
    }
    container_images(&resource.document, &mut Trail::new(), &mut sites)?;
    for field in fields.iter().filter(|field| field.gvk.selects(&resource.id.gvk)) {
        field.walk(&resource.document, Leaf::Never, edits, &mut |image, trail| {
            sites.push((trail.clone(), image.clone()));
            Ok(None)
        })?;
    }
    Ok(sites)
}

/// `None` for a resource that any step of images would refuse or change.
fn images_of(resource: &Resource, config: &Config) -> Option<Vec<EcoString>> {
    let (mut references, mut edits) = (Vec::new(), Vec::new());
    for (_, image) in image_sites(resource, config.fields(Table::Images), &mut edits).ok()? {
        let former = notes::former_images(&image);
        // An image that every step changes is quicker to visit each time than to list again.
        if !image.is_scalar() || former.len() > 16 {
            return None;
        }
        references.extend(former.iter().cloned().chain([image.shared_text()]));
    }
    edits.is_empty().then_some(references)
}

/// The `image` of each item of every list called `containers` or `initContainers`, at any depth.
fn container_images(value: &Value, trail: &mut Trail, sites: &mut Vec<(Trail, Value)>) -> Result<()> {
    match value.shape() {
        Shape::Scalar(_) => {}
        Shape::List(items) => {
            for (index, item) in items.iter().enumerate().filter(|(_, item)| !item.is_scalar()) {
                trail.push(index as u32);
                container_images(item, trail, sites)?;
                trail.pop();
            }
        }
        Shape::Map(entries) => {
            for (index, entry) in entries.iter().enumerate().filter(|(_, entry)| !entry.value.is_scalar()) {
                trail.push(index as u32);
                container_images(&entry.value, trail, sites)?;
                let containers =
                    entry.value.as_list().filter(|_| matches!(entry.name(), "containers" | "initContainers"));
                for (item, container) in containers.unwrap_or_default().iter().enumerate() {
                    let fields = container.as_map().or(container.is_null().then_some(&[])).ok_or_else(|| {
                        Fault::new(
                            Code::FieldType,
                            container.span(),
                            format!("an item of `{}` is not a map", entry.name()),
                        )
                    })?;
                    if let Some(at) = container.position("image") {
                        let site = trail.iter().copied().chain([item as u32, at as u32]).collect();
                        sites.push((site, fields[at].value.clone()));
                    }
                }
                trail.pop();
            }
        }
    }
    Ok(())
}

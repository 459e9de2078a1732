//! The order of the output.

use std::cmp::Ordering;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::basics::code::Code;
use crate::basics::diagnostic::{Fault, Result};
use crate::decode::Spanned;
use crate::decode::settings::SortOptions;
use crate::decode::shapes::Word;
use crate::kubernetes::{Gvk, ORDER_FIRST, ORDER_LAST, rank};
use crate::outside::options::Reorder;
use crate::resource::Id;

pub(super) enum Order<'a> {
    AsListed,
    Legacy { first: Vec<&'a str>, last: Vec<&'a str> },
}

/// What is needed of a resource's id, to order it and to tell it from others.
pub(super) struct Key {
    gvk: Gvk,
    /// The namespace and name, as kustomize compares them.
    text: SmallVec<[u8; 32]>,
    pub hash: u64,
}

impl Key {
    pub fn of(id: &Id) -> Key {
        let namespace = if id.namespace.is_empty() { "~X" } else { &id.namespace };
        let mut text = SmallVec::new();
        for part in [namespace, "|", if id.name.is_empty() { "~N" } else { &id.name }] {
            text.extend_from_slice(part.as_bytes());
        }
        Key { gvk: id.gvk.clone(), text, hash: FxBuildHasher.hash_one(id) }
    }
}

impl<'a> Order<'a> {
    /// The root's `sortOptions` win over the flag.
    pub fn new(options: Option<&'a Spanned<SortOptions>>, flag: Reorder) -> Result<Order<'a>> {
        let legacy = Order::Legacy { first: ORDER_FIRST.to_vec(), last: ORDER_LAST.to_vec() };
        let Some(options) = options else { return Ok(if flag == Reorder::Legacy { legacy } else { Order::AsListed }) };
        let kinds = |kinds: &'a [Word]| kinds.iter().map(|kind| kind.as_str()).collect();
        let invalid = |message| Fault::new(Code::InvalidManifest, options.order.span.or(options.span), message);
        match (options.order.as_str(), &options.legacy_sort_options) {
            ("legacy", None) => Ok(legacy),
            ("legacy", Some(own)) => Ok(Order::Legacy { first: kinds(&own.order_first), last: kinds(&own.order_last) }),
            ("fifo", None) => Ok(Order::AsListed),
            ("fifo", Some(_)) => Err(invalid("`legacySortOptions` needs `order: legacy`")),
            _ => Err(invalid("`sortOptions` needs an `order` of `legacy` or `fifo`")),
        }
    }

    /// The places in this order.
    pub fn sort(&self, places: Vec<(usize, &Key)>) -> Vec<usize> {
        let Order::Legacy { first, last } = self else { return places.into_iter().map(|(place, _)| place).collect() };
        let distinct: FxHashSet<&Gvk> = places.iter().map(|(_, key)| &key.gvk).collect();
        let mut types: Vec<(isize, String, Gvk)> =
            distinct.into_iter().map(|gvk| (rank(&gvk.kind, first, last), gvk.sort_text(), gvk.clone())).collect();
        types.sort_by(|a, b| (a.0, &a.1).cmp(&(b.0, &b.1)));
        // Kubernetes' own Namespace goes ahead of other groups' kinds of that name.
        for same_rank in types.chunk_by_mut(|a, b| a.0 == b.0 && a.2.kind == "Namespace" && b.2.kind == "Namespace") {
            same_rank.sort_by(|a, b| {
                if a.2.group.is_empty() || b.2.group.is_empty() { b.1.cmp(&a.1) } else { Ordering::Equal }
            });
        }
        let positions: FxHashMap<&Gvk, usize> =
            types.iter().enumerate().map(|(position, (.., gvk))| (gvk, position)).collect();
        let mut sorted: Vec<_> =
            places.iter().map(|(place, key)| (positions[&key.gvk], &key.text[..], *place)).collect();
        sorted.sort_unstable();
        sorted.into_iter().map(|(.., place)| place).collect()
    }
}

//! The table of interned strings.
//!
//! It is weak, and its strings are on the heap. Entries for young strings are kept apart, so that a minor
//! collection looks at those alone; literals are made in the old generation, since they live as long as a class.
//! The hash picks one of several shards, each with its own lock, which grow and shrink by themselves.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use heap::{Collection, ObjectRef};
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::allocation::Generation;
use super::strings::Content;
use crate::metaspace::spread;
use crate::observation::{self, Event};
use crate::{Cx, Handle, Raw, Result, WeakVisitor, vm};

const SHARD_BITS: u32 = 4;

static SHARDS: [Shard; 1 << SHARD_BITS] =
    [const { Shard(Mutex::new(Table { young: HashTable::new(), old: HashTable::new() })) }; _];

/// Each has its cache lines to itself.
#[repr(align(128))]
struct Shard(Mutex<Table>);

/// `hashbrown` uses the top 7 bits and the bottom ones, so the shard comes from those between.
fn shard_of(hash: u32) -> &'static Mutex<Table> {
    &SHARDS[(hash >> (25 - SHARD_BITS)) as usize % SHARDS.len()].0
}

/// A shard's part of `-XX:StringTableSize`.
fn least_capacity() -> usize {
    vm().flags.string_table_size.div_ceil(SHARDS.len())
}

struct Table {
    young: HashTable<Entry>,
    old: HashTable<Entry>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Entry {
    hash: u32,
    string: u32,
}

fn hash_of(content: &Content<'_>) -> u32 {
    FxBuildHasher.hash_one(content) as u32
}

impl Entry {
    fn is_young(self) -> bool {
        ObjectRef::from_bits(self.string).is_some_and(|string| vm().heap.is_young(string))
    }

    fn spread(&self) -> u64 {
        spread(self.hash)
    }

    fn add_to(self, table: &mut HashTable<Self>) {
        table.insert_unique(self.spread(), self, Self::spread);
    }
}

impl Table {
    fn find<'a>(&self, cx: &'a Cx, hash: u32, content: &Content<'_>) -> Option<Raw<'a>> {
        // SAFETY: the entries are weak roots.
        let string = |entry: &Entry| unsafe { cx.raw(entry.string) };
        let matches =
            |entry: &Entry| entry.hash == hash && string(entry).is_some_and(|s| Content::of(s) == *content);
        [&self.old, &self.young].into_iter().find_map(|table| string(table.find(spread(hash), matches)?))
    }
}

impl Cx {
    /// `String.intern`.
    pub fn intern<'a>(&'a self, string: Raw<'a>) -> Raw<'a> {
        let content = Content::of(string);
        let entry = Entry { hash: hash_of(&content), string: string.bits() };
        let mut table = shard_of(entry.hash).lock();
        let found = table.find(self, entry.hash, &content);
        if found.is_none() {
            entry.add_to(if entry.is_young() { &mut table.young } else { &mut table.old });
        }
        drop(table);
        observation::report(self, found.map_or(Event::Interned(string), Event::FoundInterned));
        found.unwrap_or(string)
    }

    /// The `String` with this modified UTF-8 that is interned already, if there is one.
    pub fn interned(&self, text: &[u8]) -> Option<Raw<'_>> {
        let content = Content::from_modified_utf8(text);
        let hash = hash_of(&content);
        shard_of(hash).lock().find(self, hash, &content)
    }

    /// The interned `String` for modified UTF-8, as `ldc` gives it.
    pub fn intern_text(&mut self, text: &[u8]) -> Result<Handle> {
        if let Some(string) = self.interned(text) {
            observation::report(self, Event::FoundInterned(string));
            return Ok(self.root(string));
        }
        let string = self.new_string_in(&Content::from_modified_utf8(text), Generation::Old)?;
        self.reassign(string, Some(self.intern(self.get(string))));
        Ok(string)
    }
}

/// Starts each shard with what [`save`] gave for it, if anything.
pub(crate) fn start(saved: &[Vec<Entry>]) {
    for (index, shard) in SHARDS.iter().enumerate() {
        let (table, entries) = (&mut shard.0.lock().old, saved.get(index).map_or(&[][..], Vec::as_slice));
        table.reserve(least_capacity().max(entries.len()), Entry::spread);
        entries.iter().for_each(|entry| entry.add_to(table));
    }
}

/// The entries of each shard after a full collection, for a boot image.
pub(crate) fn save() -> Vec<Vec<Entry>> {
    SHARDS.iter().map(|shard| shard.0.lock().old.iter().copied().collect()).collect()
}

/// How many strings the table holds, and how many it has room for before it grows.
pub fn occupancy() -> (usize, usize) {
    SHARDS.iter().map(|shard| shard.0.lock()).fold((0, 0), |(strings, room), table| {
        (strings + table.young.len() + table.old.len(), room + table.young.capacity() + table.old.capacity())
    })
}

/// Visits every interned string. `visit` must not use the table.
pub fn for_each<'a>(cx: &'a Cx, mut visit: impl FnMut(Raw<'a>)) {
    for shard in &SHARDS {
        let Table { young, old } = &*shard.0.lock();
        // SAFETY: the entries are weak roots.
        young.iter().chain(old).filter_map(|entry| unsafe { cx.raw(entry.string) }).for_each(&mut visit);
    }
}

/// The same, in HotSpot's words.
pub fn statistics() -> String {
    let (strings, room) = occupancy();
    format!(
        "StringTable statistics:\nNumber of buckets       : {room:9}\nNumber of entries       : {strings:9}\n"
    )
}

pub(crate) fn visit_weak_roots(kind: Collection, visit: &mut WeakVisitor<'_>) {
    for shard in &SHARDS {
        let Table { young, old } = &mut *shard.0.lock();
        if kind == Collection::Full {
            old.retain(|entry| visit(&mut entry.string));
            old.shrink_to((old.len() * 2).max(least_capacity()), Entry::spread);
        }
        let before = young.len();
        young.retain(|entry| visit(&mut entry.string));
        // The room that the last cycle needed is kept for the next.
        young.shrink_to(before * 2, Entry::spread);
    }
}

/// Moves the entries of strings that a collection has promoted.
pub(crate) fn follow_promotions() {
    for shard in &SHARDS {
        let Table { young, old } = &mut *shard.0.lock();
        young.extract_if(|entry| !entry.is_young()).for_each(|entry| entry.add_to(old));
    }
}

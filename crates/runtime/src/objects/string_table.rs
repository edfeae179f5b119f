//! The table of interned strings.
//!
//! It is weak, and its strings are on the heap. Entries for young strings are kept apart, so that a minor
//! collection looks at those alone; literals are made in the old generation, since they live as long as a class.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use heap::{Collection, ObjectRef};
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;

use super::allocation::Generation;
use super::strings::Content;
use crate::metaspace::spread;
use crate::{Cx, Handle, Raw, Result, WeakVisitor, vm};

static TABLE: Mutex<Table> = Mutex::new(Table { young: HashTable::new(), old: HashTable::new() });

struct Table {
    young: HashTable<Entry>,
    old: HashTable<Entry>,
}

#[derive(Clone, Copy)]
struct Entry {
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

    fn add_to(self, table: &mut HashTable<Self>) {
        table.insert_unique(spread(self.hash), self, |entry| spread(entry.hash));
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
        let table = &mut *TABLE.lock();
        table.find(self, entry.hash, &content).unwrap_or_else(|| {
            entry.add_to(if entry.is_young() { &mut table.young } else { &mut table.old });
            string
        })
    }

    /// The interned `String` for modified UTF-8, as `ldc` gives it.
    pub fn intern_text(&mut self, text: &[u8]) -> Result<Handle> {
        let content = Content::from_modified_utf8(text);
        if let Some(string) = TABLE.lock().find(self, hash_of(&content), &content) {
            return Ok(self.root(string));
        }
        let string = self.new_string_in(&content, Generation::Old)?;
        self.reassign(string, Some(self.intern(self.get(string))));
        Ok(string)
    }
}

pub(crate) fn visit_weak_roots(kind: Collection, visit: &mut WeakVisitor<'_>) {
    let Table { young, old } = &mut *TABLE.lock();
    if kind == Collection::Full {
        // A full collection moves objects only towards the old generation.
        old.retain(|entry| visit(&mut entry.string));
    }
    young.retain(|entry| visit(&mut entry.string));
}

/// Moves the entries of strings that a collection has promoted.
pub(crate) fn follow_promotions() {
    let Table { young, old } = &mut *TABLE.lock();
    young.extract_if(|entry| !entry.is_young()).for_each(|entry| entry.add_to(old));
    young.shrink_to(young.len() * 4, |entry| spread(entry.hash));
}

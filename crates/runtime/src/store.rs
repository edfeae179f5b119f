//! What earlier runs have left for this one, as the rest of the VM sees it. The `cache` crate provides it.

use std::ops::ControlFlow;
use std::sync::OnceLock;

use crate::Cx;
use crate::loading::Fingerprint;

static STORE: OnceLock<&'static dyn Store> = OnceLock::new();

/// Entries, each under a hash of what it is about. One that is given out is whole.
pub trait Store: Sync {
    /// Whether this program has the entry.
    fn has(&self, key: Fingerprint) -> bool;

    /// This program's entry.
    fn read(&self, key: Fingerprint) -> Option<Vec<u8>>;

    /// Another program's entry.
    fn borrow(&self, key: Fingerprint) -> Option<Vec<u8>>;

    /// Writes a journal, if the run has learnt enough to be worth one.
    fn record(&self, cx: &mut Cx, occasion: Occasion);
}

/// Where a builder puts entries. Its store gives them back at once.
pub trait Output {
    /// Sets an entry, which is about a class with this fingerprint, or removes it.
    fn put(&self, class: Fingerprint, key: Fingerprint, bytes: Option<Vec<u8>>);

    /// Hears that so many methods of so many are compiled, and may end the work.
    fn progress(&self, done: usize, total: usize) -> ControlFlow<()>;
}

/// When a journal is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    /// The run goes on, but it may be killed.
    Checkpoint,
    /// The run ends.
    Exit,
}

/// Gives the VM its store.
pub fn install(store: &'static dyn Store) {
    STORE.get_or_init(|| store);
}

/// The store, if this run uses one.
#[inline]
pub fn get() -> Option<&'static dyn Store> {
    STORE.get().copied()
}

/// The key of the class file that some bytes in a jar inflate to.
pub fn key_of_deflated(bytes: &[u8]) -> Fingerprint {
    Fingerprint::of(bytes).and(b"inflated")
}

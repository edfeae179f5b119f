//! Java objects, as Rust code holds, reads and makes them.

pub(crate) mod allocation;
mod arrays;
pub mod boxes;
mod buffers;
mod globals;
mod handles;
mod known;
pub mod mirrors;
mod raw;
pub(crate) mod retained;
pub mod string_table;
mod strings;

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

pub use allocation::{Generation, MAX_ARRAY_LENGTH};
pub use arrays::array_copy;
pub use globals::{Global, Weak};
pub(crate) use globals::{visit_strong_globals, visit_weak_globals};
pub use handles::{Handle, Pusher, RootStack};
pub use known::{KnownClass, KnownField, KnownMethod, Object};
pub use raw::{Primitive, Raw};

/// Lets the collector update an atomic root, which nothing else touches while the world is stopped.
pub fn update_atomic<T>(cell: &AtomicU32, visit: impl FnOnce(&mut u32) -> T) -> T {
    let mut bits = cell.load(Relaxed);
    let result = visit(&mut bits);
    cell.store(bits, Relaxed);
    result
}

//! What the VM counts about itself, for `java.lang.management` and tools. Nothing here is on a fast path.

pub mod changes;
pub mod classes;
pub mod collections;
pub mod compilations;
pub mod flags;
mod pools;
pub mod threads;

pub use pools::{Pool, PoolUsage, Pools};

//! Threads: their state, their life, their waits, and stopping them all.

mod context;
pub mod control;
mod critical;
pub mod dump;
pub mod java_thread;
pub mod lifecycle;
mod pending_error;
pub mod postponed;
mod safepoint;
pub(crate) mod stack;
pub mod waiting;

pub use context::{Cx, Thread};
pub use safepoint::Stopped;
pub(crate) use safepoint::ThreadList;

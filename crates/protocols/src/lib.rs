//! What threads agree on without locks.
//!
//! Each protocol is generic over its [words](Atomic), so that the code which the VM runs is the code that `loom` checks.
//!
//! | Module | Between whom |
//! | --- | --- |
//! | [`forwarding`] | Threads that copy in a minor collection |
//! | [`card`] | The write barrier and the concurrent marker |
//! | [`handshake`] | A thread that stops the world, and each other |

mod atomic;
pub mod card;
pub mod forwarding;
pub mod handshake;

pub use atomic::{Atomic, Futex};

//! Address space, futexes, signals, memory accounts and per-CPU assembly.

mod account;
pub mod background;
pub mod blocks;
mod cgroup;
pub mod clock;
pub mod copying;
pub mod cpu;
pub mod descriptors;
pub mod errno;
pub mod fault;
pub mod futex;
mod headroom;
pub mod identity;
pub mod layout;
pub mod lost_page;
pub mod machine;
pub mod malloc;
pub mod membarrier;
pub mod opened_files;
mod prefetch;
mod recycling;
pub mod regions;
mod reservation;
pub mod sealing;
pub mod stack;
pub mod stack_pool;
pub mod symbols;

pub use account::{Account, AccountGuard, AccountingAllocator};
pub use headroom::Headroom;
pub use prefetch::{CACHE_LINE, prefault, prefetch};
pub use reservation::{MemoryError, Protection, Reservation};

/// One kibibyte.
pub const KIB: usize = 1 << 10;
/// One mebibyte.
pub const MIB: usize = 1 << 20;
/// One gibibyte.
pub const GIB: usize = 1 << 30;

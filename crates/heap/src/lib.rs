//! The generational heap and its collectors.
//!
//! The heap knows objects only by their [`Shape`], and roots only through a [`Host`], so it builds and is
//! tested without the rest of the VM.
//!
//! | Modules | Job |
//! | --- | --- |
//! | `object`, `shape`, `slot` | Headers, sizes, and where references lie |
//! | `space`, `spaces`, `card`, `bitmap` | Old, Eden and the survivors, with their side tables |
//! | `old` | Old's holes: sweeping, the free lists, and promotion into them |
//! | `tlab`, `allocate`, `pretenuring` | Allocation: the TLAB, then Eden, then old; or old at once |
//! | `collect`, `collector` | Which collection runs, and when memory has run out |
//! | `scavenge` | The minor collection |
//! | `mark`, `compact` | The full collection |
//! | `concurrent` | Marking and sweeping old beside the program |
//! | `gang`, `work` | The threads of a pause, and their lists |
//! | `references` | Soft, weak, final and phantom references |
//! | `sizing`, `tenuring`, `trim` | How large the spaces are, when objects are promoted, and giving memory back |
//! | `image` | The objects of a boot image |
//! | `verify` | The verifier |

mod allocate;
mod bitmap;
mod card;
mod collect;
mod collector;
mod compact;
mod concurrent;
mod config;
mod gang;
mod heap;
mod host;
mod image;
mod mark;
mod object;
mod old;
mod pretenuring;
mod references;
mod scavenge;
mod shape;
mod sizing;
mod slot;
mod space;
mod spaces;
mod tenuring;
mod tlab;
mod trim;
mod usage;
mod verify;
mod work;

pub use card::{CARD_SHIFT, DIRTY_CARD, mark_card, mark_cards};
pub use config::Config;
pub use gang::take_threads_used;
pub use heap::{Heap, HeapError};
pub use host::{Collection, Host, Outcome, ReferenceLayout, Request};
pub use object::*;
pub use pretenuring::Pretenuring;
pub use shape::{ReferenceRun, Shape, Strength};
pub use tenuring::Survivors;
pub use tlab::{Tlab, TlabStatistics};
pub use usage::{Extent, OldState, SpaceUsage, Statistics, Usage};

//! The generational heap and its collectors.
//!
//! The heap knows objects only by their [`Shape`], and roots only through a [`Host`], so it builds and is
//! tested without the rest of the VM.
//!
//! | Modules | Job |
//! | --- | --- |
//! | `object`, `shape`, `slot` | Headers, sizes, and where references lie |
//! | `space`, `spaces`, `card`, `starts` | Old, Eden and the survivors, with their side tables |
//! | `tlab`, `allocate` | Allocation: the TLAB, then Eden, then old |
//! | `collect` | Which collection runs, and when memory has run out |
//! | `scavenge` | The minor collection |
//! | `mark`, `compact`, `bitmap` | The full collection |
//! | `references` | Soft, weak, final and phantom references, for both |
//! | `sizing`, `tenuring` | How large the spaces are, and when objects are promoted |
//! | `image` | The objects of a boot image |
//! | `verify` | The verifier |

mod allocate;
mod bitmap;
mod card;
mod collect;
mod compact;
mod config;
mod heap;
mod host;
mod image;
mod mark;
mod object;
mod references;
mod scavenge;
mod shape;
mod sizing;
mod slot;
mod space;
mod spaces;
mod starts;
mod tenuring;
mod tlab;
mod usage;
mod verify;

pub use card::{CARD_SHIFT, DIRTY_CARD, mark_card, mark_cards};
pub use config::Config;
pub use heap::{Heap, HeapError};
pub use host::{Collection, Host, Outcome, ReferenceLayout, Request};
pub use object::*;
pub use shape::{ReferenceRun, Shape, Strength};
pub use tenuring::Survivors;
pub use tlab::{Tlab, TlabStatistics};
pub use usage::{Extent, SpaceUsage, Statistics, Usage};

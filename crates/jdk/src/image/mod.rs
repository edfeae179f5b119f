//! The class library's part of a boot image: telling what all runs share from what belongs to one.
//!
//! The library boots in three phases. The first reads the properties, opens the standard streams, and starts
//! threads and signal handlers; the second builds the module graph; the third chooses the system class loader.
//! The first and third belong to the run, and are cheap once their classes are initialised. So [`prepare`] runs
//! all three and a warm-up, and then *forgets* what those two set; a run from the image calls them again, and
//! renews the few values that other classes have copied (`per_run`).
//!
//! That this is all cannot be known from the library's version, so each image proves it, or is not made:
//! - Only the native methods that `audit` lists may run. The others are the only ways to learn of the process.
//! - The renewed properties that hold free text hold a [`MARKER`], which must not be left anywhere in the heap.
//! - The default charset and locale are taken away during the warm-up, and must not be asked for.
//! - Any other property that the library may have read is [`consulted`](Prepared::consulted), and a run that
//!   sets it does not use the image.

mod audit;
mod per_run;
mod prepare;
mod resume;
mod warm_up;

pub use audit::AuditedNatives;
pub use per_run::{MARKED, MARKER, is_renewed};
pub use prepare::{Prepared, prepare};
pub(crate) use resume::resume;
use runtime::{Global, Method};
use serde::{Deserialize, Serialize};

/// `Rehearsal.java`, as JDK 17's compiler translates it: a program whose [usage](runtime::image::Usage) is typical.
pub const REHEARSAL: &[u8] = include_bytes!("../../warm-up/Rehearsal.class");

/// What a run needs to know, beside the heap, to go on from an image.
#[derive(Serialize, Deserialize)]
pub struct Notes {
    main_thread: Global,
    main_group: Global,
    /// The threads that were told to start, and have yet to.
    unstarted: Vec<Global>,
    /// The native methods that prepare C code's own statics.
    c_initializers: Vec<Method>,
    /// The properties that the module system has read and removed.
    consumed: Vec<String>,
}

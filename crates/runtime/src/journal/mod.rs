//! The runtime's part of a journal: what one run tells a builder about its classes.
//!
//! The builder [replays](Classes::replay) it into a VM that has not booted, where loaders are only numbers and no
//! initialiser runs. That VM then answers a compiler as the run would have.
//!
//! A journal holds none of the program's data. It names each class's file and does not hold its bytes, so a class
//! that the program has generated stays unknown; only those that the JDK spins for method handles are copied. Of
//! objects it has the `shapes`.

mod record;
mod replay;
mod savings;
pub mod shapes;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use self::record::Numbers;
pub use self::replay::{ClassFiles, Replayed};
pub(crate) use self::savings::note_gain;
pub use self::savings::{gain, note_lambda};
use crate::loading::{Fingerprint, Loader, Moment};

static IS_BEING_REPLAYED: AtomicBool = AtomicBool::new(false);

/// Whether this VM is a builder's copy of some run.
pub fn is_being_replayed() -> bool {
    IS_BEING_REPLAYED.load(Relaxed)
}

/// A run's classes.
#[derive(Serialize, Deserialize)]
pub struct Classes {
    /// URLs of the places that classes came from.
    sources: Vec<String>,
    /// Each comes after its supertypes.
    classes: Vec<ClassEntry>,
    loaders: Vec<LoaderEntry>,
    shapes: shapes::Shapes,
    /// See [`note_lambda`].
    lambdas: Vec<(Fingerprint, ClassNumber, Duration)>,
}

/// A place in [`Classes::classes`].
#[derive(Clone, Copy, Serialize, Deserialize)]
struct ClassNumber(u32);

/// A method, as a journal names it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct MethodNumber(ClassNumber, u16);

/// A class, array or primitive type, as a journal names it.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct TypeNumber {
    /// A class, or the descriptor of a primitive type.
    element: Result<ClassNumber, u8>,
    dimensions: u8,
}

#[derive(Serialize, Deserialize)]
struct ClassEntry {
    fingerprint: Fingerprint,
    origin: Origin,
    loader: Loader,
    traits: u16,
    superclass: Option<ClassNumber>,
    interfaces: Vec<ClassNumber>,
    nest_host: Option<ClassNumber>,
    is_linked: bool,
    is_initialized: bool,
    initialization: [Moment; 2],
    subtypes: Subtypes,
    /// The methods that some class overrides, which may be a class that the builder will not find.
    overridden: Vec<u16>,
    /// The methods whose bytecode has been run.
    called: Vec<u16>,
}

#[derive(Serialize, Deserialize)]
enum Origin {
    /// A file with this internal name, if there is one: in that source, if the class has any.
    Named(Vec<u8>, Option<u32>),
    /// The JDK has made these bytes.
    Spun(Vec<u8>),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Subtypes {
    None,
    One(ClassNumber),
    Many,
}

#[derive(Serialize, Deserialize)]
struct LoaderEntry {
    loader: Loader,
    is_permanent: bool,
    /// The classes that it knows by name, and since when.
    known: Vec<(ClassNumber, Moment)>,
}

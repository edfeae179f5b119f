//! Code and profiles that outlive a run.
//!
//! 1. A run notes what it had to interpret or compile, and puts those `wishes` in its journal.
//! 2. A builder replays the journal, adds its profiles to each method's `experience`, and [builds](build) the code.
//!    Its [world](crate::world::portable) writes a `recipe`: a check for each answer that another run might not give.
//! 3. A later run `recall`s a method's code after its first few calls. It follows the recipe to `bind` the code's
//!    classes and objects to its own, and installs the code if the checks pass. From then on it is code like any other.
//!
//! Code is wanted early, when much that it uses is not loaded or initialised yet. What came late in the recorded run is
//! under a [proviso](optimizer::world), and code is installed with some of those unmet. A frame that reaches one leaves
//! for the interpreter, which does what was missing, and the code is then installed afresh. Code is never patched, so
//! each copy is right for as long as it has frames.

pub(crate) mod bind;
pub mod build;
pub(crate) mod experience;
pub(crate) mod recall;
pub(crate) mod recipe;
mod wishes;

use codegen::MachineCode;
use optimizer::Budget;
use runtime::Method;
use runtime::loading::Fingerprint;
use serde::{Deserialize, Serialize};

pub use self::recall::{Statistics, statistics};
use self::recipe::Recipe;
pub use self::wishes::{Wishes, gain};
use crate::machine::Machine;

/// What comes first in an entry of code. The [`Machine`] follows it.
#[derive(Serialize, Deserialize)]
struct Preamble {
    /// Whether it meets generated classes, which only the run can name. It comes first, since it is also read alone.
    has_strangers: bool,
    is_full: bool,
    /// Whether it is quick code only because a run's own compiler knows more than the builder.
    is_hampered: bool,
    /// The locks that the frame holds where loop code takes it over.
    locks: u16,
    recipe: Recipe,
}

impl Preamble {
    fn budget(&self) -> Budget {
        if self.is_full { Budget::Full } else { Budget::Quick }
    }

    fn encode(&self, machine: MachineCode) -> Vec<u8> {
        Machine::new(machine).encode(postcard::to_stdvec(self).expect("plain data can be serialised"))
    }
}

fn key_of(method: Method, kind: u8, bci: u16) -> Fingerprint {
    let ([a, b], [c, d]) = (method.index.to_le_bytes(), bci.to_le_bytes());
    method.holder.fingerprint.and(&[kind, a, b, c, d])
}

fn experience_key(method: Method) -> Fingerprint {
    key_of(method, b'e', 0)
}

fn code_key(method: Method, loop_header: Option<u32>) -> Fingerprint {
    loop_header.map_or_else(|| key_of(method, b'm', 0), |bci| key_of(method, b'l', bci as u16))
}

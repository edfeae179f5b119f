//! How the compiler's work has ended.

use parking_lot::Mutex;

use super::changes;
use crate::Method;

/// How one compilation ended.
#[derive(Clone, Copy, Debug)]
pub enum Outcome {
    /// Its code is in use.
    Installed,
    /// An assumption broke before the code was ready.
    Outdated,
    /// The compiler gave up.
    Failed,
}

/// One compilation.
#[derive(Clone, Debug)]
pub struct Attempt {
    /// The internal name of the class, a space, and the method's name.
    pub method: String,
    /// The bytes of the method's own bytecode.
    pub bytecode_size: usize,
    /// Whether the code is entered at a loop.
    pub is_for_loop: bool,
}

/// All compilations so far.
#[derive(Clone, Debug)]
pub struct Totals {
    /// How many were [installed](Outcome::Installed).
    pub installed: u64,
    /// How many were [outdated](Outcome::Outdated).
    pub outdated: u64,
    /// How many [failed](Outcome::Failed).
    pub failed: u64,
    /// The latest that was installed.
    pub last_installed: Option<Attempt>,
    /// The latest that failed.
    pub last_failed: Option<Attempt>,
}

static TOTALS: Mutex<Totals> =
    Mutex::new(Totals { installed: 0, outdated: 0, failed: 0, last_installed: None, last_failed: None });

/// The totals now.
pub fn totals() -> Totals {
    TOTALS.lock().clone()
}

/// Counts a compilation that has ended.
pub fn count(method: Method, is_for_loop: bool, outcome: Outcome) {
    let attempt = Some(Attempt {
        method: format!("{} {}", method.holder.name, method.name),
        bytecode_size: method.code().map_or(0, |code| code.bytes().len()),
        is_for_loop,
    });
    let totals = &mut *TOTALS.lock();
    match outcome {
        Outcome::Installed => (totals.installed, totals.last_installed) = (totals.installed + 1, attempt),
        Outcome::Outdated => totals.outdated += 1,
        Outcome::Failed => (totals.failed, totals.last_failed) = (totals.failed + 1, attempt),
    }
    changes::note();
}

//! Locks that are held again without the bias, inflated or hashed, which compiled code does not handle by itself.

use runtime::{Cx, Raw, monitors};

pub extern "C" fn try_lock(cx: &Cx, object: Raw<'_>) -> u32 {
    (!monitors::try_enter(cx, object)).into()
}

/// This fails only if native code has unlocked the object already, and that is let pass.
pub extern "C" fn unlock(cx: &Cx, object: Raw<'_>) -> u32 {
    (!monitors::try_exit(cx, object)).into()
}

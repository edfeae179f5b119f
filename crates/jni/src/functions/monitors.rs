//! Monitors that C code enters, which need not nest with any frame.

use parking_lot::Mutex;
use runtime::{Cx, Global, Handle, Result, exceptions, monitors};

use crate::{Env, Reference};

/// One entry for each `MonitorEnter` that has not been undone, with its thread's id.
static HELD: Mutex<Vec<(u32, Global)>> = Mutex::new(Vec::new());

fn required(cx: &mut Cx, object: Reference) -> Result<Handle> {
    object.handle(cx).ok_or_else(|| exceptions::null_pointer(cx))
}

pub extern "C" fn enter(env: Env, object: Reference) -> i32 {
    env.status(|cx| {
        let object = required(cx, object)?;
        monitors::enter(cx, object);
        cx.count_native_monitors(1);
        HELD.lock().push((cx.id(), Global::new(cx.get(object))));
        Ok(())
    })
}

pub extern "C" fn exit(env: Env, object: Reference) -> i32 {
    env.status(|cx| {
        let object = required(cx, object)?;
        monitors::exit(cx, object)?;
        let mut held = HELD.lock();
        let is_it = |(thread, entry): &(u32, Global)| *thread == cx.id() && entry.get(cx) == cx.get(object);
        if let Some(index) = held.iter().rposition(is_it) {
            held.swap_remove(index);
            cx.count_native_monitors(-1);
        }
        Ok(())
    })
}

/// Releases what a thread that detaches still holds.
pub fn exit_all(cx: &Cx) {
    for (_, object) in HELD.lock().extract_if(.., |(thread, _)| *thread == cx.id()) {
        monitors::try_exit(cx, object.get(cx));
        cx.count_native_monitors(-1);
    }
}

//! The monitors that interpreted frames hold.
//!
//! Each thread has one stack of the objects that its interpreted frames have locked, and a frame that uses locks
//! knows where its part starts. That is enough to enforce structured locking (JVMS 2.11.10): a method releases
//! only what it acquired, and all of it.

use runtime::{Cx, Raw, Result, exceptions, monitors, throw};

use crate::frame::Frame;

/// Starts a frame whose method uses locks, and acquires a synchronized method's own.
#[inline(never)]
pub fn enter_method(cx: &mut Cx, frame: Frame) {
    frame.set_lock_base(cx.interpreter_locks().height());
    let method = frame.method();
    if method.flags.is_synchronized() {
        // SAFETY: an instance method starts with its receiver in local 0.
        let receiver = || unsafe { frame.reference(cx, 0) }.expect("the receiver is not null");
        let object = if method.is_static() { method.holder.mirror(cx) } else { receiver() };
        let bits = object.bits();
        // SAFETY: the reference has just been read.
        unsafe { acquire(cx, bits) };
    }
}

/// `monitorenter`.
///
/// # Safety
/// The bytecode has a reference in the slot.
#[inline(never)]
pub unsafe fn enter(cx: &mut Cx, frame: Frame, slot: u16) -> Result<()> {
    // SAFETY: the caller's contract.
    unsafe {
        match frame.reference(cx, slot).map(Raw::bits) {
            Some(bits) => acquire(cx, bits),
            None => return Err(exceptions::null_pointer(cx)),
        }
    }
    Ok(())
}

/// # Safety
/// The bits are a current reference that is not null.
#[inline]
unsafe fn acquire(cx: &mut Cx, bits: u32) {
    // SAFETY: the caller's contract.
    let object = unsafe { cx.raw(bits).unwrap_unchecked() };
    if monitors::try_enter(cx, object) {
        cx.interpreter_locks().push(object);
        return;
    }
    let height = cx.handles().height();
    let object = cx.root(object);
    monitors::enter_for_bytecode(cx, object);
    cx.interpreter_locks().push(cx.get(object));
    cx.handles().truncate(height);
}

/// `monitorexit`.
///
/// # Safety
/// The bytecode has a reference in the slot.
#[inline(never)]
pub unsafe fn exit(cx: &mut Cx, frame: Frame, slot: u16) -> Result<()> {
    // SAFETY: the caller's contract.
    let Some(object) = (unsafe { frame.reference(cx, slot) }) else {
        return Err(exceptions::null_pointer(cx));
    };
    let (locks, base) = (cx.interpreter_locks(), frame.lock_base().expect("the method uses locks"));
    let Some(index) = (base..locks.height()).rfind(|&index| locks.get(index) == Some(object)) else {
        return throw!(cx, IllegalMonitorStateException);
    };
    locks.remove(index);
    if monitors::try_exit(cx, object) {
        return Ok(());
    }
    throw!(cx, IllegalMonitorStateException, "current thread is not owner")
}

/// Releases what an ending frame holds from `base` on, and throws unless that is just a synchronized method's
/// own monitor. Unless it throws, this is no safepoint.
#[inline(never)]
pub fn leave_method(cx: &mut Cx, frame: Frame, base: usize) -> Result<()> {
    let locks = cx.interpreter_locks();
    let mut is_balanced = locks.height() - base == usize::from(frame.method().flags.is_synchronized());
    for object in (base..locks.height()).rev().filter_map(|index| locks.get(index)) {
        is_balanced &= monitors::try_exit(cx, object);
    }
    locks.truncate(base);
    if is_balanced { Ok(()) } else { throw!(cx, IllegalMonitorStateException) }
}

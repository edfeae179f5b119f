//! Crossing between C code and the VM.

use runtime::{Cx, Handle, Raw, Result, Slot, Thread, Thrown};

use crate::types::JavaValue;
use crate::{Reference, locals, table};

/// A `JNIEnv *`: the calling platform thread, which is running C code. C code may keep it for as long as that
/// thread lives, whichever virtual threads it carries.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Env(*const Thread);

/// Runs C code that gives a reference, in a frame of local references of its own.
pub fn call_out(cx: &mut Cx, code: impl FnOnce(Env) -> Reference) -> Result<Option<Handle>> {
    let env = Env::of(cx);
    let bits = locals::in_frame(cx, |cx| Raw::bits_of(outside_vm(cx, || code(env)).get(cx)));
    // SAFETY: ending a frame is no safepoint.
    check_exception(cx).map(|()| cx.root_nullable(unsafe { cx.raw(bits) }))
}

/// Runs C code. A critical region that it leaves open ends with it.
#[inline(always)]
pub(crate) fn outside_vm<T>(cx: &mut Cx, code: impl FnOnce() -> T) -> T {
    let outer_regions = cx.critical_regions();
    let returned = cx.in_c(code);
    cx.limit_critical_regions(outer_regions);
    returned
}

/// Passes on an exception that C code has left pending.
#[inline]
pub(crate) fn check_exception(cx: &Cx) -> Result<()> {
    if cx.exception().is_some() { Err(Thrown) } else { Ok(()) }
}

impl Env {
    #[inline]
    pub(crate) fn of(thread: &Thread) -> Self {
        Self(thread.platform().jni_env(table::native_interface()).cast())
    }

    pub(crate) fn to_word(self) -> u64 {
        self.0.expose_provenance() as u64
    }

    /// The environment of the calling thread, if it is attached.
    ///
    /// # Safety
    /// The caller was called by C code, and has not entered the VM.
    pub unsafe fn current() -> Option<Self> {
        Thread::current().map(Self::of)
    }

    /// Runs `work` inside the VM. It sees any pending exception, and its handles become local references.
    #[inline]
    pub(crate) fn visit<T>(self, work: impl FnOnce(&mut Cx) -> T) -> T {
        // SAFETY: C code passes its own thread's environment, and the context that called it is lent to it.
        let cx = unsafe { Cx::of((*self.0).running()) };
        cx.enter_vm();
        let result = work(cx);
        // SAFETY: the context is not used again.
        unsafe { cx.leave_for_c() };
        result
    }

    /// Runs `work` inside the VM, in a scope of its own. What it throws is left pending.
    #[inline]
    pub fn with_cx<T>(self, work: impl FnOnce(&mut Cx) -> Result<T>) -> Result<T> {
        self.visit(|cx| with_exception_aside(cx, work))
    }

    /// Like [`with_cx`](Self::with_cx), and gives a local reference, or null after an exception.
    #[inline]
    pub fn object<H: Into<Option<Handle>>>(self, work: impl FnOnce(&mut Cx) -> Result<H>) -> Reference {
        self.value(|cx| work(cx).map(|object| Raw::bits_of(cx.get_nullable(object.into())).into()))
    }

    /// Like [`with_cx`](Self::with_cx), for work whose result is a `T` in a slot; zero after an exception.
    #[inline]
    pub(crate) fn value<T: JavaValue>(self, work: impl FnOnce(&mut Cx) -> Result<Slot>) -> T {
        self.visit(|cx| {
            let slot = with_exception_aside(cx, work).unwrap_or(0);
            // SAFETY: no safepoint has passed since `work` read the slot.
            unsafe { T::from_slot(cx, slot) }
        })
    }

    /// Like [`with_cx`](Self::with_cx), and gives JNI's code for success or failure.
    #[inline]
    pub(crate) fn status(self, work: impl FnOnce(&mut Cx) -> Result<()>) -> i32 {
        self.with_cx(work).map_or(jni_sys::JNI_ERR, |()| jni_sys::JNI_OK)
    }

    /// Ends a [critical region](Cx::begin_critical_region), without entering the VM.
    #[inline]
    pub(crate) fn end_critical(self) {
        // SAFETY: C code passes its own thread's environment.
        let thread = unsafe { &*self.0 }.running();
        thread.limit_critical_regions(thread.critical_regions().saturating_sub(1));
    }
}

/// C code calls on with an exception pending, chiefly to clean up. That one waits aside, and stays unless
/// `work` throws another.
#[inline]
pub fn with_exception_aside<T>(cx: &mut Cx, work: impl FnOnce(&mut Cx) -> Result<T>) -> Result<T> {
    cx.scope(|cx| {
        let pending = cx.take_exception();
        let result = work(cx)?;
        pending.inspect(|&pending| _ = cx.throw(cx.get(pending)));
        Ok(result)
    })
}

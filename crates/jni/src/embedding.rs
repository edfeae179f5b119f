//! What the VM keeps for a program that made it with `JNI_CreateJavaVM`.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use jni_sys::{JNI_ERR, JNI_OK};
use runtime::threads::lifecycle;
use runtime::{Cx, Thread};

use crate::functions::monitors;
use crate::table::{self, JavaVm};
use crate::{Env, Out};

/// How an embedded VM ends.
pub struct Hooks {
    /// The work of `DestroyJavaVM`.
    pub destroy: fn(&mut Cx),
    /// The program's function for `System.exit` to call.
    pub exit: Option<extern "C" fn(i32)>,
    /// The program's function for a crash to call.
    pub abort: Option<extern "C" fn()>,
}

static HOOKS: OnceLock<Hooks> = OnceLock::new();
/// Whether the program has been given the VM, and has not destroyed it.
static IS_HANDED_OVER: AtomicBool = AtomicBool::new(false);

/// Marks the VM that is about to start as an embedded one.
pub fn set_hooks(hooks: Hooks) {
    HOOKS.get_or_init(|| hooks);
}

/// The hooks, if the VM is embedded.
pub fn hooks() -> Option<&'static Hooks> {
    HOOKS.get()
}

/// Gives the booted VM, and its thread `main`, to the program.
pub fn hand_over(cx: &'static mut Cx, vm: Out<JavaVm>, env: Out<Env>) {
    IS_HANDED_OVER.store(true, SeqCst);
    vm.set(table::java_vm());
    env.set(Env::of(cx));
    // SAFETY: the context is consumed.
    unsafe { cx.leave_vm() };
}

/// Whether there is a VM that threads may attach to.
pub(crate) fn is_vm_usable() -> bool {
    if hooks().is_some() { IS_HANDED_OVER.load(SeqCst) } else { runtime::Vm::try_get().is_some() }
}

/// Only the program that made the VM may destroy it, and not from inside a call from Java.
pub(crate) extern "C" fn destroy(_: JavaVm) -> i32 {
    static IS_UNDER_WAY: AtomicBool = AtomicBool::new(false);

    let Some(hooks) = hooks().filter(|_| is_vm_usable()) else { return JNI_ERR };
    let cx = match Thread::current() {
        // SAFETY: it is the calling thread, which is in C code.
        Some(thread) => unsafe {
            let cx = Cx::of(thread);
            cx.enter_vm();
            cx
        },
        None => lifecycle::attach(),
    };
    if cx.top_record().is_some() || IS_UNDER_WAY.swap(true, SeqCst) {
        // SAFETY: the context is not used again.
        unsafe { cx.leave_vm() };
        return JNI_ERR;
    }
    monitors::exit_all(cx);
    (hooks.destroy)(cx);
    IS_HANDED_OVER.store(false, SeqCst);
    JNI_OK
}

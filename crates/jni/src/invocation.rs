//! The invocation interface: the `JavaVM`, and threads that C code attaches.

use std::ffi::c_void;
use std::sync::{LazyLock, OnceLock};

use jni_sys::{JNI_EDETACHED, JNI_ERR, JNI_EVERSION, JNI_OK};
use runtime::threads::{java_thread, lifecycle};
use runtime::{
    Cx, Global, Handle, KnownClass, KnownField, KnownMethod, Object, Result, Thread, Vm, args, names,
};

use crate::functions::monitors;
use crate::table::{self, JavaVm};
use crate::types::Out;
use crate::{Env, Reference, Text, embedding, locals};

const THREAD: &str = "java/lang/Thread";
const NORMAL_PRIORITY: i32 = 5;

static THREAD_CLASS: KnownClass = KnownClass::new(THREAD);
static NAMED_THREAD: KnownMethod =
    KnownMethod::new(THREAD, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V");
static NUMBERED_THREAD: KnownMethod =
    KnownMethod::new(THREAD, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V");
/// Only in releases whose groups keep a list of their threads.
static ADD_TO_GROUP: KnownMethod = KnownMethod::new("java/lang/ThreadGroup", "add", "(Ljava/lang/Thread;)V");

static MAIN_GROUP: OnceLock<Global> = OnceLock::new();

/// The versions of JNI, oldest first, each with the release of Java that brought it.
const VERSIONS: [(i32, u32); 11] = [
    (jni_sys::JNI_VERSION_1_1, 1),
    (jni_sys::JNI_VERSION_1_2, 2),
    (jni_sys::JNI_VERSION_1_4, 4),
    (jni_sys::JNI_VERSION_1_6, 6),
    (jni_sys::JNI_VERSION_1_8, 8),
    (jni_sys::JNI_VERSION_9, 9),
    (jni_sys::JNI_VERSION_10, 10),
    (jni_sys::JNI_VERSION_19, 19),
    (jni_sys::JNI_VERSION_20, 20),
    (jni_sys::JNI_VERSION_21, 21),
    (jni_sys::JNI_VERSION_24, 24),
];

/// The versions that the running class library knows, oldest first; before there is one, all of them.
pub(crate) fn versions() -> impl DoubleEndedIterator<Item = i32> {
    let release = Vm::try_get().map_or(u32::MAX, |vm| vm.command_line.jdk.release);
    VERSIONS.into_iter().filter(move |&(_, since)| since <= release).map(|(version, _)| version)
}

/// Whether a library that asks for this version of JNI can have it.
pub fn is_supported_version(version: i32) -> bool {
    versions().any(|supported| supported == version)
}

/// Gives the first thread its `java.lang.Thread`. Threads that attach later join its group by default.
pub fn attach_main_thread(cx: &mut Cx, group: Handle) -> Result<Handle> {
    MAIN_GROUP.get_or_init(|| Global::new(cx.get(group)));
    // The class library adds this thread to its group by itself.
    adopt_new_thread(cx, Some("main"), group, false)
}

/// Gives the first thread the `java.lang.Thread` that a boot image has for it.
pub fn resume_main_thread(cx: &mut Cx, group: Global, thread: Handle) -> Result<()> {
    MAIN_GROUP.get_or_init(|| group);
    lifecycle::adopt(cx, thread, |_| Ok(()))
}

/// Gives the calling thread a new `java.lang.Thread`; by default a numbered one in the main group.
pub fn attach_java_thread(
    cx: &mut Cx,
    name: Option<&str>,
    group: Option<Handle>,
    daemon: bool,
) -> Result<Handle> {
    let group =
        group.unwrap_or_else(|| cx.root(MAIN_GROUP.get().expect("the main thread came first").get(cx)));
    let thread = adopt_new_thread(cx, name, group, daemon)?;
    if let Some(add) = ADD_TO_GROUP.find(cx)? {
        cx.call(add, args![group, thread])?;
    }
    Ok(thread)
}

/// Makes one of the VM's own threads a daemon in the group `system`, unless it is a Java thread already.
pub fn attach_system_thread(cx: &mut Cx, name: &str) -> Result<()> {
    static PARENT: KnownField<Object> = KnownField::new("java/lang/ThreadGroup", "parent");
    if cx.java_thread().is_some() {
        return Ok(());
    }
    let system = MAIN_GROUP.get().expect("the main thread came first").get(cx).get_ref(&PARENT);
    attach_java_thread(cx, Some(name), cx.root_nullable(system), true).map(drop)
}

fn adopt_new_thread(cx: &mut Cx, name: Option<&str>, group: Handle, daemon: bool) -> Result<Handle> {
    let class = THREAD_CLASS.get(cx)?;
    let thread = cx.instantiate(class)?;
    lifecycle::adopt(cx, thread, |cx| {
        // The constructor copies the priority of the current thread, which is this one.
        java_thread::set_priority(cx.get(thread), NORMAL_PRIORITY);
        let constructor = if name.is_some() { &NAMED_THREAD } else { &NUMBERED_THREAD }.get(cx)?;
        let name = name.map(|name| cx.new_string(name)).transpose()?;
        cx.call_exact(constructor, args![thread, group, name])?;
        java_thread::set_daemon(cx.get(thread), daemon);
        Ok(())
    })?;
    Ok(thread)
}

/// A `JavaVMAttachArgs`.
#[repr(C)]
pub(crate) struct AttachArguments {
    version: i32,
    name: Text,
    group: Reference,
}

pub(crate) extern "C" fn attach<const DAEMON: bool>(
    _: JavaVm,
    env: Out<Env>,
    arguments: Option<&AttachArguments>,
) -> i32 {
    if let Some(thread) = Thread::current() {
        env.set(Env::of(thread));
        return JNI_OK;
    }
    if !embedding::is_vm_usable() {
        return JNI_ERR;
    }
    let arguments = arguments.filter(|arguments| is_supported_version(arguments.version));
    let name = arguments.and_then(|arguments| arguments.name.get()).map(|name| names::text(name.to_bytes()));
    let group = arguments.map_or(Reference::NULL, |arguments| arguments.group);
    let Some(thread) = attach_outside_vm(name.as_deref(), group, DAEMON) else { return JNI_ERR };
    env.set(Env::of(thread));
    JNI_OK
}

/// Attaches the calling thread, which goes on in C code. `None` if its `java.lang.Thread` cannot be made.
fn attach_outside_vm(name: Option<&str>, group: Reference, daemon: bool) -> Option<&'static Thread> {
    let cx = lifecycle::attach();
    if cx.scope(|cx| attach_java_thread(cx, name, group.handle(cx), daemon)).is_err() {
        lifecycle::detach(cx);
        return None;
    }
    let thread = cx.thread();
    // SAFETY: the context is not used again.
    unsafe { cx.leave_vm() };
    Some(thread)
}

/// Attaches the calling thread as a daemon, for C code that will not detach it. The thread goes on in C code.
#[cold]
pub fn attach_until_exit() -> Option<&'static Thread> {
    extern "C" fn on_exit(_: *mut c_void) {
        detach(table::java_vm());
    }

    // Unlike Rust's thread-local destructors, this runs for a thread that attaches from a destructor too.
    static KEY: LazyLock<libc::pthread_key_t> = LazyLock::new(|| {
        let mut key = 0;
        // SAFETY: the key is written before it is read.
        assert_eq!(unsafe { libc::pthread_key_create(&mut key, Some(on_exit)) }, 0, "no thread key is left");
        key
    });
    let thread = attach_outside_vm(None, Reference::NULL, true)?;
    // SAFETY: the key exists. Its value has only to be other than null.
    unsafe { libc::pthread_setspecific(*KEY, std::ptr::from_ref(thread).cast()) };
    Some(thread)
}

pub(crate) extern "C" fn detach(_: JavaVm) -> i32 {
    let Some(thread) = Thread::current() else { return JNI_OK };
    // SAFETY: it is the calling thread, which is in C code.
    let cx = unsafe { Cx::of(thread) };
    cx.enter_vm();
    if cx.top_record().is_some() {
        // SAFETY: the context is not used again.
        unsafe { cx.leave_vm() };
        return JNI_ERR;
    }
    monitors::exit_all(cx);
    lifecycle::end(cx);
    locals::reset();
    lifecycle::detach(cx);
    JNI_OK
}

pub(crate) extern "C" fn get_env(_: JavaVm, env: Out<Option<&Thread>>, version: i32) -> i32 {
    let (thread, status) = match Thread::current().map(Thread::platform) {
        None => (None, JNI_EDETACHED),
        Some(_) if !is_supported_version(version) => (None, JNI_EVERSION),
        thread => (thread, JNI_OK),
    };
    // A thread's address is its environment, once it has its table.
    env.set(thread.inspect(|thread| _ = Env::of(thread)));
    status
}

#[unsafe(no_mangle)]
extern "C" fn JNI_GetCreatedJavaVMs(vms: Out<JavaVm>, capacity: i32, count: Out<i32>) -> i32 {
    let exists = embedding::is_vm_usable();
    if exists && capacity > 0 {
        vms.set(table::java_vm());
    }
    count.set(exists.into());
    JNI_OK
}

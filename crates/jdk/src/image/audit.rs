//! Which native methods may run in a VM that becomes a boot image.

use std::sync::Mutex;

use runtime::frames::Frame;
use runtime::{Cx, Global, Method, Natives, Result, Slot};

use crate::JdkNatives;

/// Classes, or single methods, that do the same in every run that an image serves.
const IMPARTIAL: &str = "
    java/lang/Class java/lang/Double java/lang/Float java/lang/Module java/lang/String java/lang/StringUTF16
    java/lang/Object.clone java/lang/Object.getClass java/lang/Object.hashCode java/lang/Object.notifyAll
    java/lang/ClassLoader.registerNatives java/lang/ClassLoader.defineClass0 java/lang/ClassLoader.defineClass1
    java/lang/ClassLoader.findBootstrapClass java/lang/ClassLoader.findLoadedClass0
    java/lang/System.registerNatives java/lang/System.arraycopy java/lang/System.identityHashCode
    java/lang/Thread.registerNatives java/lang/Thread.currentThread java/lang/Thread.currentCarrierThread
    java/lang/Thread.setPriority0 java/lang/Thread.holdsLock java/lang/Throwable.fillInStackTrace
    java/lang/invoke/MethodHandleNatives java/lang/invoke/LambdaProxyClassArchive java/lang/ref/Finalizer
    java/lang/ref/PhantomReference java/lang/ref/Reference java/lang/reflect/Array java/lang/reflect/Executable
    java/security/AccessController java/util/concurrent/atomic/AtomicLong
    jdk/internal/loader/BootLoader.setBootLoaderUnnamedModule0
    jdk/internal/misc/CDS jdk/internal/misc/PreviewFeatures jdk/internal/misc/ScopedMemoryAccess.registerNatives
    jdk/internal/misc/Unsafe jdk/internal/misc/VM.initialize jdk/internal/vm/ContinuationSupport
    jdk/internal/vm/Continuation.registerNatives jdk/internal/vm/Continuation.pin jdk/internal/vm/Continuation.unpin
    jdk/internal/reflect/Reflection jdk/internal/reflect/NativeConstructorAccessorImpl
    jdk/internal/reflect/NativeMethodAccessorImpl jdk/internal/reflect/DirectConstructorHandleAccessor$NativeAccessor
    jdk/internal/reflect/DirectMethodHandleAccessor$NativeAccessor";

/// The exceptions among those.
const NOT_IMPARTIAL: &str =
    "jdk/internal/misc/Unsafe.allocateMemory0 jdk/internal/misc/Unsafe.getLoadAverage0";

/// Classes or methods that tell of the process, each with a caller that keeps nothing, or that a run repeats.
const REPEATED: [(&str, &str); 14] = [
    ("java/io/FileInputStream", "jdk/internal/loader/Resource"),
    ("java/io/UnixFileSystem", "jdk/internal/loader/Resource"),
    ("java/io/FileDescriptor", "java/io/FileDescriptor"),
    ("java/io/UnixFileSystem", "jdk/internal/loader/URLClassPath"),
    ("java/lang/Runtime.availableProcessors", "java/util/concurrent/ConcurrentHashMap"),
    ("java/lang/Runtime.maxMemory", "jdk/internal/misc/VM"),
    ("java/lang/System.nanoTime", "java/util/ImmutableCollections"),
    // It only feeds a performance counter, and only if the loader finds a class itself.
    ("java/lang/System.nanoTime", "java/lang/ClassLoader.loadClass"),
    ("java/lang/System.setErr0", "java/lang/System"),
    ("java/lang/System.setIn0", "java/lang/System"),
    ("java/lang/System.setOut0", "java/lang/System"),
    ("java/lang/Thread.getNextThreadIdOffset", "java/lang/Thread$ThreadIdentifiers"),
    ("jdk/internal/misc/Signal", "java/lang/Terminator"),
    ("jdk/internal/util/SystemProps$Raw", "jdk/internal/util/SystemProps"),
];

pub(super) static FINDINGS: Mutex<Findings> =
    Mutex::new(Findings { unstarted: Vec::new(), c_initializers: Vec::new(), forbidden: Vec::new() });

/// What the native methods so far mean for the image.
pub(super) struct Findings {
    pub unstarted: Vec<Global>,
    pub c_initializers: Vec<Method>,
    pub forbidden: Vec<String>,
}

/// Runs native methods as [`JdkNatives`] does, takes note of them, and starts no thread.
pub struct AuditedNatives;

impl Natives for AuditedNatives {
    unsafe fn call(&self, cx: &mut Cx, method: Method, arguments: *const Slot) -> Result<Slot> {
        let mut findings = FINDINGS.lock().expect("a panic ends the process");
        if names(method, "java/lang/Thread.start0") {
            // Each run's first phase starts its own threads again, but no class initialiser does.
            let starter = cx.find_frame(|Frame { method, .. }| {
                (method.name == "<clinit>" || method.name == "initPhase1").then_some(method)
            });
            if starter.is_none_or(|starter| starter.name != "initPhase1") {
                // SAFETY: the first argument is the receiver.
                findings.unstarted.extend(unsafe { cx.raw(*arguments as u32) }.map(Global::new));
            }
            return Ok(0);
        } else if method.name == "initIDs" && method.argument_slots == 0 {
            findings.c_initializers.push(method);
        } else if !is_allowed(cx, method) {
            let caller = cx.find_frame(|frame| Some(frame.method.to_string())).unwrap_or_default();
            findings.forbidden.push(format!("{caller} calls {method}"));
        }
        drop(findings);
        // SAFETY: the caller's contract.
        unsafe { JdkNatives.call(cx, method, arguments) }
    }

    unsafe fn call_foreign(&self, _: &mut Cx, method: Method, _: *const Slot) -> Result<Slot> {
        unreachable!("{method} needs the foreign linker, whose native methods are not allowed")
    }
}

fn is_allowed(cx: &Cx, method: Method) -> bool {
    let is_in = |list: &str| list.split_whitespace().any(|entry| names(method, entry));
    let is_under =
        |caller| cx.find_frame(|Frame { method, .. }| names(method, caller).then_some(())).is_some();
    (is_in(IMPARTIAL) && !is_in(NOT_IMPARTIAL))
        || REPEATED.into_iter().any(|(entry, caller)| names(method, entry) && is_under(caller))
}

/// Whether `entry` is the method, or its class.
fn names(method: Method, entry: &str) -> bool {
    match entry.split_once('.') {
        Some((class, name)) => method.holder.name == class && method.name == name,
        None => method.holder.name == entry,
    }
}

//! `JNI_CreateJavaVM`: a VM inside a program that is not Tenure's launcher.

use std::ffi::{CStr, OsStr, OsString, c_void};
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::{mem, slice};

use jni::embedding::{self, Hooks};
use jni::{Env, JavaVm, Out};
use jni_sys::{
    JNI_EEXIST, JNI_EINVAL, JNI_ERR, JNI_EVERSION, JNI_OK, JNI_VERSION_1_1, JavaVMInitArgs, JavaVMOption,
};
use options::CommandLine;
use runtime::threads::lifecycle;
use runtime::{Cx, Vm};

use crate::crash;

/// Set while a call is under way, and for good once it has got past the options.
static CLAIMED: AtomicBool = AtomicBool::new(false);

/// Version 1.1 had arguments of another shape.
fn is_known_version(version: i32) -> bool {
    version != JNI_VERSION_1_1 && jni::is_supported_version(version)
}

#[unsafe(no_mangle)]
extern "C" fn JNI_GetDefaultJavaVMInitArgs(arguments: Option<&JavaVMInitArgs>) -> i32 {
    if arguments.is_some_and(|arguments| is_known_version(arguments.version)) { JNI_OK } else { JNI_ERR }
}

/// # Safety
/// `arguments` has as many options as it says, and each is a C string.
#[unsafe(no_mangle)]
unsafe extern "C" fn JNI_CreateJavaVM(
    vm: Out<JavaVm>,
    env: Out<Env>,
    arguments: Option<&JavaVMInitArgs>,
) -> i32 {
    let Some(arguments) = arguments else { return JNI_EINVAL };
    if !is_known_version(arguments.version) {
        return JNI_EVERSION;
    }
    if Vm::try_get().is_some() || CLAIMED.swap(true, SeqCst) {
        return JNI_EEXIST;
    }
    // SAFETY: the caller's contract.
    let (options, hooks) = unsafe { read_options(arguments) };
    let library = os::symbols::file_of(destroy as *const ());
    let command_line = match CommandLine::for_embedding(options, library.as_deref()) {
        Ok(command_line) => Box::leak(Box::new(command_line)),
        Err(exit) => {
            exit.report();
            CLAIMED.store(false, SeqCst);
            return JNI_ERR;
        }
    };
    embedding::set_hooks(hooks);
    os::fault::defer_to_present_handlers();
    crash::install();
    match crate::start(command_line) {
        Ok(cx) => {
            if jdk::start_agents(cx).is_err() {
                cx.print_exception();
                lifecycle::detach(cx);
                return JNI_ERR;
            }
            embedding::hand_over(cx, vm, env);
            JNI_OK
        }
        Err(exit) => {
            exit.report();
            JNI_ERR
        }
    }
}

/// # Safety
/// As for [`JNI_CreateJavaVM`].
unsafe fn read_options(arguments: &JavaVMInitArgs) -> (Vec<OsString>, Hooks) {
    let given: &[JavaVMOption] = match usize::try_from(arguments.nOptions) {
        // SAFETY: the caller's contract.
        Ok(count @ 1..) => unsafe { slice::from_raw_parts(arguments.options, count) },
        _ => &[],
    };
    let mut options =
        Vec::from_iter(arguments.ignoreUnrecognized.then(|| "-XX:+IgnoreUnrecognizedVMOptions".into()));
    let mut hooks = Hooks { destroy, exit: None, abort: None };
    for &JavaVMOption { optionString: text, extraInfo: function } in given {
        // SAFETY: the caller's contract; JNI gives the signature of each hook.
        unsafe {
            match CStr::from_ptr(text).to_bytes() {
                b"exit" => hooks.exit = mem::transmute::<*mut c_void, Option<extern "C" fn(i32)>>(function),
                b"abort" => hooks.abort = mem::transmute::<*mut c_void, Option<extern "C" fn()>>(function),
                b"vfprintf" => {}
                option => options.push(OsStr::from_bytes(option).into()),
            }
        }
    }
    (options, hooks)
}

/// `DestroyJavaVM`. Daemon threads stop for good, as they would at the end of a process.
fn destroy(cx: &mut Cx) {
    jdk::shut_down(cx);
    crate::finish(cx);
    cx.stop_the_world_for_good();
}

//! The system properties that come from the VM.

use std::ffi::{CString, OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;

use jni::{Env, Reference};
use options::Properties;
use runtime::{Cx, Handle, Result, vm};

/// Keys and values in turn.
#[unsafe(no_mangle)]
extern "C" fn JVM_GetProperties(env: Env) -> Reference {
    let properties = properties();
    let words: Vec<&OsStr> = properties.iter().flat_map(|(key, value)| [key, value]).collect();
    env.object(|cx| cx.new_array_from(vm().classes().string, &words, |cx, word| platform_string(cx, word)))
}

fn properties() -> Properties {
    let command_line = vm().command_line;
    let mut properties = command_line.properties.clone();
    let mode = if vm().compiler.is_some() { "mixed mode" } else { "interpreted mode" };
    properties.set("java.vm.name", options::VM_NAME);
    properties.set("java.vm.version", &command_line.jdk.version);
    properties.set("java.vm.vendor", "The Tenure project");
    properties.set("java.vm.info", mode);
    properties.set("java.vm.specification.name", "Java Virtual Machine Specification");
    properties.set("java.vm.specification.vendor", "Oracle Corporation");
    properties.set("java.vm.specification.version", command_line.jdk.release.to_string());
    properties.set("jdk.debug", if cfg!(debug_assertions) { "fastdebug" } else { "release" });
    if vm().compiler.is_some() {
        properties.set("sun.management.compiler", "Tenure Optimizing Compiler");
    }
    properties
}

/// Decodes text in the locale's encoding, which only `libjava` knows this early.
fn platform_string(cx: &mut Cx, text: &OsStr) -> Result<Option<Handle>> {
    type Decode = unsafe extern "C" fn(Env, *const c_char) -> Reference;

    if text.is_ascii() {
        return cx.new_string_from_modified_utf8(text.as_bytes()).map(Some);
    }
    let text =
        CString::new(text.as_bytes().split(|&byte| byte == 0).next().unwrap_or_default()).unwrap_or_default();
    let decode = jni::library::libjava().and_then(|libjava| libjava.find(c"JNU_NewStringPlatform"));
    let decode = decode.expect("libjava has JNU_NewStringPlatform").as_ptr();
    // SAFETY: that is the function's signature.
    jni::call_out(cx, |env| unsafe { std::mem::transmute::<*mut c_void, Decode>(decode)(env, text.as_ptr()) })
}

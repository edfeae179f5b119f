//! Loading native libraries.

use std::ffi::c_void;
use std::ptr::NonNull;

use jni::library::Library;
use jni::{Env, Text};
use runtime::throw;

/// # Safety
/// The caller is C code.
unsafe fn throw_link_error(reason: &str) {
    // SAFETY: the caller's contract.
    if let Some(env) = unsafe { Env::current() } {
        let _ = env.with_cx::<()>(|cx| throw!(cx, UnsatisfiedLinkError, "{reason}"));
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_LoadLibrary(path: Text, throws: u8) -> Library {
    Library::open(path.get().unwrap_or_default()).unwrap_or_else(|reason| {
        if throws != 0 {
            // SAFETY: the caller is `libjava`.
            unsafe { throw_link_error(&reason) };
        }
        Library::NONE
    })
}

#[unsafe(no_mangle)]
extern "C" fn JVM_LoadZipLibrary() -> Library {
    Library::open_in_jdk("libzip.so").unwrap_or(Library::NONE)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_UnloadLibrary(library: Library) {
    // SAFETY: the library's loader is gone, and with it every method that was bound to the library.
    unsafe { library.close() }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_FindLibraryEntry(library: Library, symbol: Text) -> Option<NonNull<c_void>> {
    library.find(symbol.get()?)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsSupportedJNIVersion(version: i32) -> bool {
    jni::is_supported_version(version)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsStaticallyLinked() -> bool {
    false
}

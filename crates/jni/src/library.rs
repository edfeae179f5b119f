//! Shared libraries, and the JDK's `libjava`, which is loaded before any Java code can ask for it.

use std::ffi::{CStr, CString, c_void};
use std::os::unix::ffi::OsStringExt;
use std::ptr::NonNull;
use std::sync::OnceLock;

use os::cpu::callback;
use os::cpu::native_call::Registers;
use runtime::{Cx, Result, throw, vm};

static LIBJAVA: OnceLock<Library> = OnceLock::new();

/// A handle from `dlopen`. Null stands for every library with global symbols.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Library(*mut c_void);

// SAFETY: the dynamic linker's handles may be used from any thread.
unsafe impl Sync for Library {}
// SAFETY: as above.
unsafe impl Send for Library {}

impl Library {
    /// What C code expects when a library cannot be loaded.
    pub const NONE: Self = Self(std::ptr::null_mut());

    /// Loads a library and runs its initialisers, or gives the dynamic linker's reason for refusing.
    pub fn open(path: &CStr) -> std::result::Result<Self, String> {
        loop {
            // SAFETY: running a library's code is what the caller asks for.
            let handle = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_LAZY) };
            if !handle.is_null() {
                return Ok(Self(handle));
            }
            // SAFETY: after a failure there is an error.
            let reason = unsafe { CStr::from_ptr(libc::dlerror()) }.to_string_lossy().into_owned();
            if !supply_import(&reason) {
                return Err(format!("{}: {reason}", path.to_string_lossy()));
            }
        }
    }

    /// Loads a library from the JDK's own directory.
    pub fn open_in_jdk(file_name: &str) -> std::result::Result<Self, String> {
        let path = vm().command_line.jdk.library_directory().join(file_name);
        Self::open(&CString::new(path.into_os_string().into_vec()).expect("a path has no zero byte"))
    }

    /// The address of a symbol, if the library or one that it needs defines it.
    pub fn find(self, symbol: &CStr) -> Option<NonNull<c_void>> {
        // SAFETY: the handle is open.
        NonNull::new(unsafe { libc::dlsym(self.0, symbol.as_ptr()) })
    }

    /// Gives the handle up.
    ///
    /// # Safety
    /// Neither it nor anything found through it is used again.
    pub unsafe fn close(self) {
        // SAFETY: the caller's contract.
        unsafe { libc::dlclose(self.0) };
    }
}

/// An update of a JDK may import a function that is newer than this VM, and its libraries bind every import as
/// they load. If that is the `reason` for a failure, this defines the function, so that only a call to it fails.
fn supply_import(reason: &str) -> bool {
    unsafe extern "C" fn fail(name: *const (), _: &mut Registers, _: *const u64) {
        // SAFETY: the callback's data is its name, which is never freed.
        let name = unsafe { CStr::from_ptr(name.cast()) }.to_string_lossy();
        panic!("native code called {name}, which is newer than this version of Tenure")
    }

    let symbol = reason.split_once("undefined symbol: ").and_then(|(_, rest)| rest.split(',').next());
    let symbol =
        symbol.filter(|symbol| symbol.starts_with("JVM_")).and_then(|symbol| CString::new(symbol).ok());
    symbol.filter(|symbol| Library::NONE.find(symbol).is_none()).is_some_and(|symbol| {
        let function = callback::create(fail, symbol.clone().into_raw().cast());
        function.is_ok_and(|function| os::symbols::define(&symbol, function).is_ok())
    })
}

/// Loads `libjava`. This comes before any native method runs.
pub fn start(cx: &mut Cx) -> Result<()> {
    match Library::open_in_jdk("libjava.so") {
        Ok(library) => _ = LIBJAVA.set(library),
        Err(reason) => return throw!(cx, UnsatisfiedLinkError, "{reason}"),
    }
    Ok(())
}

/// The JDK's `libjava`, once it is [loaded](start).
pub fn libjava() -> Option<Library> {
    LIBJAVA.get().copied()
}

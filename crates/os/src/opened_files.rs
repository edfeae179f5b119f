//! The class files and jars that the process has opened for reading.
//!
//! A class loader need not say where it has read a class. So the executable puts [`open`] in front of the C library's,
//! and the cache later looks for such classes in these files.

use std::collections::BTreeSet;
use std::ffi::{CStr, OsStr, c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::Mutex;

const EXTENSIONS: [&[u8]; 2] = [b".class", b".jar"];
const MAX_FILES: usize = 20_000;

/// `None` while nobody wants to know.
static OPENED: Mutex<Option<BTreeSet<PathBuf>>> = Mutex::new(None);

/// Keeps their names from now on.
pub fn start_noting() {
    OPENED.lock().expect("a panic ends the process").get_or_insert_default();
}

/// Those so far, as the process has named them.
pub fn list() -> Vec<PathBuf> {
    OPENED.lock().expect("a panic ends the process").iter().flatten().cloned().collect()
}

/// The C library's `open64`.
///
/// # Safety
/// As for that.
pub unsafe fn open(path: *const c_char, flags: c_int, mode: libc::mode_t) -> c_int {
    // SAFETY: the caller's contract.
    let file = unsafe { libc::openat64(libc::AT_FDCWD, path, flags, mode) };
    if file >= 0 && flags & libc::O_ACCMODE == libc::O_RDONLY {
        // SAFETY: the system has just read the string.
        let path = unsafe { CStr::from_ptr(path) }.to_bytes();
        if EXTENSIONS.iter().any(|extension| path.ends_with(extension))
            && let Ok(mut opened) = OPENED.lock()
            && let Some(opened) = opened.as_mut().filter(|opened| opened.len() < MAX_FILES)
        {
            opened.insert(OsStr::from_bytes(path).into());
        }
    }
    file
}

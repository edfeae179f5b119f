//! The files that must not outlive the process, such as those through which tools find it.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{fs, io, process};

use parking_lot::Mutex;

/// Tools look here, whatever `TMPDIR` or `java.io.tmpdir` says.
pub const TOOLS_DIRECTORY: &str = "/tmp";

/// `None` once the process has begun to exit.
static FILES: Mutex<Option<Vec<PathBuf>>> = Mutex::new(Some(Vec::new()));
/// The process whose exit removes them. A forked child's must not.
static OWNER: OnceLock<Option<u32>> = OnceLock::new();

/// Has `make` create the file or directory at `path`, and removes that at exit. The exit waits for `make`.
pub fn create<T>(path: &Path, make: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    // SAFETY: `atexit` has no preconditions. It fails if the handlers have run already.
    let owner = OWNER.get_or_init(|| (unsafe { libc::atexit(remove_all) } == 0).then(process::id));
    let mut files = FILES.lock();
    let files = owner.and(files.as_mut()).ok_or_else(|| io::Error::other("the process is ending"))?;
    make().inspect(|_| files.push(path.into()))
}

extern "C" fn remove_all() {
    if *OWNER.wait() == Some(process::id()) {
        for path in FILES.lock().take().unwrap_or_default() {
            let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        }
    }
}

//! Opening a file for what no other user may read, at a path where another user may have been first.

use std::fs::{File, Permissions};
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

const OWNER_ONLY: u32 = 0o600;
const OPEN_TO_OTHERS: u32 = 0o077;
/// How long a named pipe may be without a reader.
const PATIENCE: Duration = Duration::from_secs(2);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Makes a file of mode 600. With `overwrite`, the path may also name a device, or a file or private pipe of this
/// user's own, but no link.
pub(crate) fn create(path: &Path, overwrite: bool) -> io::Result<File> {
    if !overwrite {
        return File::options().write(true).create_new(true).mode(OWNER_ONLY).open(path);
    }
    let file = open_existing_or_new(path)?;
    let metadata = file.metadata()?;
    let is_pipe = metadata.file_type().is_fifo();
    if (is_pipe || metadata.is_file()) && metadata.uid() != os::identity::user_id() {
        return Err(refusal("it belongs to another user"));
    } else if is_pipe && metadata.mode() & OPEN_TO_OTHERS != 0 {
        // Changing the mode would come too late for a reader that has it open.
        return Err(refusal("other users may read the pipe; make it with mkfifo -m 600"));
    } else if metadata.is_file() {
        file.set_permissions(Permissions::from_mode(OWNER_ONLY))?;
        file.set_len(0)?;
    }
    // SAFETY: the descriptor is open. This takes away `O_NONBLOCK`.
    unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETFL, 0) };
    Ok(file)
}

fn open_existing_or_new(path: &Path) -> io::Result<File> {
    let (mut options, started) = (File::options(), Instant::now());
    options.write(true).create(true).mode(OWNER_ONLY).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    loop {
        let opened = options.open(path);
        match opened.as_ref().err().and_then(io::Error::raw_os_error) {
            Some(libc::ENXIO) if started.elapsed() < PATIENCE => thread::sleep(POLL_INTERVAL),
            Some(libc::ENXIO) => return Err(refusal("nothing reads the pipe")),
            Some(libc::ELOOP) => return Err(refusal("it is a symbolic link")),
            _ => return opened,
        }
    }
}

fn refusal(reason: &str) -> io::Error {
    io::Error::new(ErrorKind::PermissionDenied, reason)
}

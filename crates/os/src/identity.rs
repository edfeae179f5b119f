//! What the system calls this machine, this thread and their users.

use std::ffi::CStr;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;

/// The machine's name.
pub fn host_name() -> String {
    // Linux allows 64 bytes.
    let mut name = [0_u8; 256];
    // SAFETY: `name` is writable for the length given.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len()) };
    CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned()
}

/// The kernel's id of the calling thread. A signal handler may ask for it.
pub fn thread_id() -> i32 {
    // SAFETY: `gettid` has no preconditions.
    unsafe { libc::gettid() }
}

/// The user whose rights the process has.
pub fn user_id() -> u32 {
    // SAFETY: `geteuid` has no preconditions.
    unsafe { libc::geteuid() }
}

/// That user's name. In a container there may be none.
pub fn user_name() -> Option<String> {
    let (mut entry, mut texts, mut found) = (MaybeUninit::uninit(), [0; 4096], std::ptr::null_mut());
    // SAFETY: each pointer is to a local of the right size. An entry that is found has its name in `texts`.
    unsafe {
        libc::getpwuid_r(user_id(), entry.as_mut_ptr(), texts.as_mut_ptr(), texts.len(), &raw mut found);
        found.as_ref().map(|entry| CStr::from_ptr(entry.pw_name).to_string_lossy().into_owned())
    }
}

/// The process and the user at the other end of a connection.
pub fn peer_of(connection: &UnixStream) -> io::Result<libc::ucred> {
    let mut peer = libc::ucred { pid: 0, uid: u32::MAX, gid: u32::MAX };
    let (socket, mut size) = (connection.as_raw_fd(), size_of_val(&peer) as libc::socklen_t);
    // SAFETY: `peer` is writable for the size given.
    let status = unsafe {
        libc::getsockopt(socket, libc::SOL_SOCKET, libc::SO_PEERCRED, (&raw mut peer).cast(), &raw mut size)
    };
    if status == 0 { Ok(peer) } else { Err(io::Error::last_os_error()) }
}

/// Whether any process, of any user, has this id.
pub fn process_exists(pid: u32) -> bool {
    let Ok(pid @ 1..) = libc::pid_t::try_from(pid) else { return false };
    // SAFETY: signal 0 is never sent.
    let status = unsafe { libc::kill(pid, 0) };
    status == 0 || io::Error::last_os_error().raw_os_error() != Some(libc::ESRCH)
}

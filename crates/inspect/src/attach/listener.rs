//! The VM's side: a thread that answers one connection after another.
//!
//! It becomes a Java thread only when a command runs Java code, so it can start while the heap is full.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{process, thread};

use os::identity;
use parking_lot::Mutex;
use runtime::threads::lifecycle;
use runtime::{Cx, logging, vm};

use super::wire::{self, Reply, Request};
use super::{operations, socket_name, summons_name};
use crate::transient::{self, TOOLS_DIRECTORY};

pub(crate) const THREAD_NAME: &str = "Attach Listener";

const ROOT: u32 = 0;
/// How long a tool that has connected may keep the others waiting for its request.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);
/// The pause after a failure to accept, as when the program has used up its file descriptors.
const RETRY_DELAY: Duration = Duration::from_millis(100);
/// The kernel takes this much whether or not the tool reads.
const LONGEST_BUFFERED_REPLY: usize = 32 * os::KIB;

static LISTENING: Mutex<Option<Arc<UnixListener>>> = Mutex::new(None);

/// Listens if a tool has asked for it, and says whether one has: that is then all that its `SIGQUIT` means.
pub fn start_if_summoned() -> bool {
    let is_summons = |directory: &str| {
        let file = fs::symlink_metadata(Path::new(directory).join(summons_name(process::id())));
        file.is_ok_and(|file| is_trusted(file.uid()))
    };
    !vm().flags.disable_attach_mechanism && [".", TOOLS_DIRECTORY].into_iter().any(is_summons) && {
        start();
        true
    }
}

/// Listens, unless it does already. If the socket has been tidied away, a new one takes its place.
pub fn start() {
    let (mut listening, path) = (LISTENING.lock(), socket_path());
    if listening.is_some() && path.exists() {
        return;
    }
    if let Some(unreachable) = listening.take() {
        // SAFETY: the socket is open. Its thread's `accept` now fails, which ends that thread.
        unsafe { libc::shutdown(unreachable.as_raw_fd(), libc::SHUT_RDWR) };
    }
    match transient::create(&path, || listen_at(&path)) {
        Ok(socket) => *listening = Some(socket),
        Err(error) => logging::warn(format_args!("tools cannot attach at {}: {error}", path.display())),
    }
}

/// Removes the socket of a killed process that had this one's number, which tools would take for ours.
pub(crate) fn remove_stale_socket() {
    if let listening = LISTENING.lock()
        && listening.is_none()
    {
        let _ = fs::remove_file(socket_path());
    }
}

fn socket_path() -> PathBuf {
    Path::new(TOOLS_DIRECTORY).join(socket_name(process::id()))
}

fn is_trusted(user: u32) -> bool {
    user == identity::user_id() || user == ROOT
}

/// Tools connect as soon as they see the path, so the socket gets it last.
fn listen_at(path: &Path) -> io::Result<Arc<UnixListener>> {
    let unfinished = path.with_added_extension("tmp");
    let _ = fs::remove_file(&unfinished);
    let socket = Arc::new(UnixListener::bind(&unfinished)?);
    let served = Arc::clone(&socket);
    fs::set_permissions(&unfinished, Permissions::from_mode(0o600))
        .and_then(|()| lifecycle::system_thread(THREAD_NAME, 0, vm().flags).spawn(move || serve(&served)))
        .and_then(|_| fs::rename(&unfinished, path))
        .inspect_err(|_| drop(fs::remove_file(&unfinished)))?;
    Ok(socket)
}

fn serve(socket: &UnixListener) {
    let cx = lifecycle::attach();
    loop {
        match cx.blocking(|| socket.accept()) {
            // A tool that has gone away needs no answer.
            Ok((connection, _)) => drop(answer(cx, connection)),
            Err(error) if error.kind() == ErrorKind::InvalidInput => break,
            Err(_) => cx.blocking(|| thread::sleep(RETRY_DELAY)),
        }
    }
    lifecycle::end(cx);
    lifecycle::detach(cx);
}

fn answer(cx: &mut Cx, connection: UnixStream) -> io::Result<()> {
    if !is_trusted(identity::peer_of(&connection)?.uid) {
        return Ok(());
    }
    connection.set_read_timeout(Some(REQUEST_TIMEOUT))?;
    let reply = match cx.blocking(|| Request::read(&connection)) {
        Ok(request) => {
            cx.scope(|cx| operations::perform(cx, &request).map_err(|failure| failure.into_message(cx)))
        }
        Err(error) => Err(error.to_string()),
    };
    cx.blocking(|| deliver(connection, reply));
    Ok(())
}

/// A tool may stop reading, as under a pager. So a long reply has a thread of its own, if the system grants one.
fn deliver(connection: UnixStream, reply: Reply) {
    let is_long = reply.as_ref().is_ok_and(|text| text.len() > LONGEST_BUFFERED_REPLY);
    let send = Arc::new(move || drop(wire::write_reply(&connection, &reply)));
    let shared = Arc::clone(&send);
    if !is_long || thread::Builder::new().name("Attach Reply".into()).spawn(move || shared()).is_err() {
        send();
    }
}

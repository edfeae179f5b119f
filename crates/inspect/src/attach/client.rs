//! The tool's side, which needs no VM of its own.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use super::wire::{self, Request};
use super::{socket_name, summons_name};
use crate::transient::TOOLS_DIRECTORY;

/// How long a VM may take to start listening.
const PATIENCE: Duration = Duration::from_secs(10);
const POLL_INTERVAL: Duration = Duration::from_millis(2);

/// Why a command gave no output.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Nothing has that number.
    #[error("there is no process {0}")]
    NoSuchProcess(u32),
    /// The process has been left alone, since the signal that summons a listener would end most programs.
    #[error("process {0} is not a Java virtual machine that takes commands")]
    NotAVm(u32),
    /// A signal has stopped the process.
    #[error("process {0} is stopped")]
    Stopped(u32),
    /// The VM did not start to listen.
    #[error("process {0} does not answer: it may run with -XX:+DisableAttachMechanism")]
    Silent(u32),
    /// The system stood in the way, as it does for another user's process.
    #[error("cannot attach to process {0}: {1}")]
    System(u32, io::Error),
    /// The VM's own words for why the command failed.
    #[error("{0}")]
    Failed(String),
}

/// Runs a line such as `Thread.print -l` in the VM with this process id, and returns the command's output.
pub fn execute(pid: u32, command_line: &str) -> Result<String, Error> {
    let system = |error| Error::System(pid, error);
    let connection = Target::find(pid)?.connect()?;
    let request = Request { operation: "jcmd".into(), arguments: [command_line, "", ""].map(Into::into) };
    request.write(&connection).map_err(system)?;
    wire::read_reply(&connection).map_err(system)?.map_err(Error::Failed)
}

/// Like [`execute`], for a command that only Tenure has.
pub fn execute_own(pid: u32, command_line: &str) -> Result<String, Error> {
    execute(pid, command_line).map_err(|error| match error {
        Error::Failed(reason) if reason.contains("Unknown diagnostic command") => {
            Error::Failed(format!("process {pid} is a Java virtual machine, but not Tenure"))
        }
        other => other,
    })
}

struct Target {
    pid: u32,
    /// Its number for itself, which differs if it is in a container.
    own_pid: u32,
    /// Its directory in `/proc`.
    directory: PathBuf,
    catches_quit: bool,
}

impl Target {
    fn find(pid: u32) -> Result<Self, Error> {
        let directory = Path::new("/proc").join(pid.to_string());
        let status = fs::read(directory.join("status")).map_err(|_| Error::NoSuchProcess(pid))?;
        let status = String::from_utf8_lossy(&status);
        let field = |name| status.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().last());
        // Threads have such directories too.
        if field("Tgid:") != Some(&pid.to_string()) {
            return Err(Error::NoSuchProcess(pid));
        } else if status.contains("\nState:\tT") {
            return Err(Error::Stopped(pid));
        }
        let own_pid = field("NSpid:").and_then(|number| number.parse().ok()).unwrap_or(pid);
        let caught = field("SigCgt:").and_then(|mask| u64::from_str_radix(mask, 16).ok()).unwrap_or(0);
        Ok(Self { pid, own_pid, directory, catches_quit: caught & 1 << (libc::SIGQUIT - 1) != 0 })
    }

    /// A file in what the process sees as `/tmp`.
    fn file(&self, name: String) -> PathBuf {
        self.directory.join(format!("root{TOOLS_DIRECTORY}")).join(name)
    }

    fn connect(&self) -> Result<UnixStream, Error> {
        let system = |error| Error::System(self.pid, error);
        if let Some(connection) = self.try_connect().map_err(system)? {
            return Ok(connection);
        } else if !(self.catches_quit && self.has_class_library().map_err(system)?) {
            return Err(Error::NotAVm(self.pid));
        }
        let summons = self.file(summons_name(self.own_pid));
        let connection = self.summon(&summons);
        let _ = fs::remove_file(summons);
        connection.map_err(system)?.ok_or(Error::Silent(self.pid))
    }

    fn has_class_library(&self) -> io::Result<bool> {
        let maps = fs::read(self.directory.join("maps"))?;
        let maps = String::from_utf8_lossy(&maps);
        Ok(maps.contains("/libjava.so") || maps.contains("/lib/modules\n"))
    }

    fn summon(&self, summons: &Path) -> io::Result<Option<UnixStream>> {
        if let Err(error) = File::create_new(summons)
            && error.kind() != ErrorKind::AlreadyExists
        {
            return Err(error);
        }
        // SAFETY: `kill` has no preconditions. The number is that of one process, since `/proc` has it.
        if unsafe { libc::kill(self.pid as libc::pid_t, libc::SIGQUIT) } != 0 {
            return Err(io::Error::last_os_error());
        }
        let started = Instant::now();
        while started.elapsed() < PATIENCE && self.directory.exists() {
            thread::sleep(POLL_INTERVAL);
            if let connection @ Some(_) = self.try_connect()? {
                return Ok(connection);
            }
        }
        Ok(None)
    }

    /// `None` if nothing listens.
    fn try_connect(&self) -> io::Result<Option<UnixStream>> {
        match UnixStream::connect(self.file(socket_name(self.own_pid))) {
            Ok(connection) if os::identity::peer_of(&connection)?.pid as u32 == self.pid => {
                Ok(Some(connection))
            }
            Ok(_) => Err(io::Error::other("another process has taken its socket")),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused) => {
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }
}

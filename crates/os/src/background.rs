//! Processes that work on behind a user's command without being felt.

use std::io::Read;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{fs, io};

/// The arguments of `ioprio_set` for the calling process and the idle class.
const IOPRIO_WHO_PROCESS: i32 = 1;
const IOPRIO_IDLE: i32 = 3 << 13;

/// Starts a command that will [`detach`] itself, and waits for that. However large this process, it is not copied.
pub fn start(command: &mut Command) -> io::Result<()> {
    reap(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).current_dir("/").spawn()?);
    Ok(())
}

/// Runs a command to its end, and gives what it has written to standard error.
pub fn errors_of(command: &mut Command) -> io::Result<Vec<u8>> {
    let (mut child, mut errors) = (command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?, Vec::new());
    child.stderr.take().expect("it is piped").read_to_end(&mut errors)?;
    reap(child);
    Ok(errors)
}

/// A process that was started with `SIGCHLD` ignored gets no status, so nothing may depend on one.
fn reap(mut child: Child) {
    let _ = child.wait();
}

/// The process that has [started](start) this one.
pub struct Starter(OwnedFd);

impl Starter {
    /// Waits until it has ended, or for `patience`.
    pub fn wait(self, patience: Duration) {
        let mut end = libc::pollfd { fd: self.0.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: the call gets one valid entry.
        unsafe { libc::poll(&mut end, 1, patience.as_millis() as i32) };
    }
}

/// Makes the calling process, which has one thread and has opened nothing, close what it has inherited and go on as
/// nobody's child, in a session of its own. It ends after `cpu_time` or `lifetime`.
pub fn detach(cpu_time: Duration, lifetime: Duration) -> Option<Starter> {
    let inherited = fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    let inherited: Vec<i32> =
        inherited.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    let limit = |value| libc::rlimit { rlim_cur: value, rlim_max: value };
    // SAFETY: nothing in the process owns the descriptors, it has no other thread, and the other calls only read their arguments.
    unsafe {
        inherited
            .into_iter()
            .filter(|&file| file > libc::STDERR_FILENO)
            .for_each(|file| _ = libc::close(file));
        let starter = libc::syscall(libc::SYS_pidfd_open, libc::getppid(), 0) as i32;
        libc::setsid();
        if libc::fork() != 0 {
            libc::_exit(0);
        }
        libc::setrlimit(libc::RLIMIT_CPU, &limit(cpu_time.as_secs()));
        libc::setrlimit(libc::RLIMIT_CORE, &limit(0));
        libc::signal(libc::SIGALRM, libc::SIG_DFL);
        libc::alarm(lifetime.as_secs() as u32);
        (starter >= 0).then(|| Starter(OwnedFd::from_raw_fd(starter)))
    }
}

/// Makes the calling thread, and what it starts, give way to all others for processors, disks and memory. What the
/// system refuses stays as it was.
pub fn give_way() {
    // SAFETY: the calls only read their arguments.
    unsafe {
        libc::sched_setscheduler(0, libc::SCHED_IDLE, &std::mem::zeroed());
        libc::syscall(libc::SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0, IOPRIO_IDLE);
    }
    // Where the kernel shares processors among sessions first, the policy counts only within this one.
    let _ = fs::write("/proc/self/autogroup", "19");
    let _ = fs::write("/proc/self/oom_score_adj", "1000");
}

/// Makes a write past the limit on a file's size fail, in place of ending the process.
pub fn survive_file_limit() {
    // SAFETY: ignoring a signal has no preconditions.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

/// The processor time that this process has had.
pub fn processor_time() -> Duration {
    crate::clock::read(libc::CLOCK_PROCESS_CPUTIME_ID).unwrap_or_default()
}

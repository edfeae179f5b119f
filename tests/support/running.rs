//! A program that runs while a test looks at it from outside.

use std::io::{BufRead, BufReader, Lines, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use inspect::attach::client;

/// A process that is killed when dropped.
pub struct Running {
    child: Child,
    stdout: Lines<BufReader<ChildStdout>>,
}

impl Running {
    /// Starts a program, and waits for it to print the line `ready`.
    pub fn start(mut command: Command) -> Self {
        // SAFETY: `signal` may be called between `fork` and `exec`. A shell's background jobs ignore this one.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGQUIT, libc::SIG_DFL);
                Ok(())
            })
        };
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut running = Self { child, stdout };
        running.output_until("ready");
        running
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// The program's next lines, up to and including one that starts with `last`.
    #[track_caller]
    pub fn output_until(&mut self, last: &str) -> String {
        let mut output = String::new();
        for line in self.stdout.by_ref().map(Result::unwrap) {
            output += &format!("{line}\n");
            if line.starts_with(last) {
                return output;
            }
        }
        panic!("the program ended without printing {last}:\n{output}")
    }

    /// Gives the program a line, and returns what it prints until it is `ready` again.
    #[track_caller]
    pub fn tell(&mut self, line: &str) -> String {
        writeln!(self.child.stdin.as_ref().unwrap(), "{line}").unwrap();
        self.output_until("ready")
    }

    pub fn signal(&self, signal: i32) {
        // SAFETY: the process is this test's child.
        unsafe { libc::kill(self.pid() as i32, signal) };
    }

    /// The output of a diagnostic command that must succeed.
    #[track_caller]
    pub fn execute(&self, command: &str) -> String {
        client::execute(self.pid(), command).unwrap_or_else(|error| panic!("{command}: {error}"))
    }

    /// Why a diagnostic command fails, as it must.
    #[track_caller]
    pub fn refusal(&self, command: &str) -> String {
        client::execute(self.pid(), command).unwrap_err().to_string()
    }

    /// Where tools connect.
    pub fn socket(&self) -> PathBuf {
        format!("/tmp/.java_pid{}", self.pid()).into()
    }

    /// Where tools read the counters.
    pub fn counters(&self) -> PathBuf {
        let user = os::identity::user_name().unwrap_or_else(|| os::identity::user_id().to_string());
        format!("/tmp/hsperfdata_{user}/{}", self.pid()).into()
    }

    /// Closes the program's input, and waits for its end.
    pub fn wait(&mut self) -> ExitStatus {
        self.child.wait().unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
        for leftover in [self.socket(), self.counters()] {
            let _ = std::fs::remove_file(leftover);
        }
    }
}

/// Waits for something that the VM does in the background. The limit only keeps a failure from hanging.
#[track_caller]
pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(result) = attempt() {
            return result;
        }
        assert!(started.elapsed() < Duration::from_secs(60), "it never happened");
        thread::sleep(Duration::from_millis(20));
    }
}

#[track_caller]
pub fn assert_contains(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in\n{text}");
    }
}

//! What the command line asks the VM to do once it has started.

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::PathBuf;

/// The VM's task.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Load the main class and call `main`.
    Run(Program),
    /// `--dry-run`: load the main class, and stop there.
    DryRun(Program),
    /// `-version`: stop once the version, which `show_version` asks for, has been printed.
    Version,
    /// `--list-modules`.
    ListModules,
    /// `--describe-module`, with the module's name.
    DescribeModule(OsString),
    /// `--validate-modules`: a property makes the JDK's boot do the check, so there is nothing more to do.
    ValidateModules,
    /// `--make-jdk`, with the directory to make. It needs no VM.
    MakeJdk(PathBuf),
    /// Whatever the program that called `JNI_CreateJavaVM` asks for.
    Embedded,
    /// `--cache-finish`.
    CacheFinish,
    /// `--cache-info`.
    CacheInfo,
    /// `--cache-clear`.
    CacheClear,
    /// Nothing to run: show any version or settings, then end with [`Exit::usage`](crate::Exit::usage).
    Usage,
}

/// A program, as `sun.launcher.LauncherHelper.checkAndLoadMain` takes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program {
    /// How to read `what`.
    pub mode: LaunchMode,
    /// A class, a jar, or `module[/class]`; for a source file, the JDK's source launcher.
    pub what: OsString,
    /// The arguments of `main`; for a source file, that file comes first.
    pub arguments: Vec<OsString>,
}

/// How a program is named. The numbers are `LauncherHelper`'s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaunchMode {
    /// By its main class.
    Class = 1,
    /// By `-jar`.
    Jar = 2,
    /// By `--module`.
    Module = 3,
    /// By its source file.
    Source = 4,
}

/// Where a report goes: `java`'s options with two dashes print to stdout, their older forms to stderr.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// Standard output.
    Stdout,
    /// Standard error.
    Stderr,
}

impl Stream {
    /// Writes `text` in one piece. Where `print!` would panic, as on a closed pipe, it drops the text.
    pub fn print(self, text: impl Display) {
        let text = text.to_string();
        let _ = match self {
            Self::Stdout => io::stdout().write_all(text.as_bytes()),
            Self::Stderr => io::stderr().write_all(text.as_bytes()),
        };
    }
}

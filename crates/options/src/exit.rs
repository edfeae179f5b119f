//! Ending without starting the VM.

use std::fmt::Display;
use std::process::ExitCode;

use crate::{Stream, help};

const NO_VM: &str = "Error: Could not create the Java Virtual Machine.\n\
                     Error: A fatal exception has occurred. Program will exit.\n";

/// What to print and which status to end with, after a mistake or a request for help.
///
/// Messages, and the stream each goes to, are HotSpot's: scripts match on them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Exit {
    /// Text for standard output.
    pub stdout: String,
    /// Text for standard error.
    pub stderr: String,
    /// The process's exit status.
    pub status: u8,
}

impl Exit {
    /// No program was named.
    pub fn usage() -> Self {
        Self { status: 1, ..Self::answer(Stream::Stderr, help::USAGE.into()) }
    }

    /// The options are well formed, but no VM can start with them.
    pub fn initialization(problem: impl Display) -> Self {
        let stdout = format!("Error occurred during initialization of VM\n{problem}\n");
        Self { stdout, status: 1, ..Self::default() }
    }

    /// A question was answered.
    pub fn answer(stream: Stream, text: String) -> Self {
        match stream {
            Stream::Stdout => Self { stdout: text, ..Self::default() },
            Stream::Stderr => Self { stderr: text, ..Self::default() },
        }
    }

    /// A mistake in the launcher's own options.
    pub fn launcher(problem: impl Display) -> Self {
        Self { stderr: format!("Error: {problem}\n"), status: 1, ..Self::default() }
    }

    /// A mistake in a VM option.
    pub(crate) fn vm_option(problem: impl Display) -> Self {
        Self { stderr: format!("{problem}\n{NO_VM}"), status: 1, ..Self::default() }
    }

    /// One of the mistakes in a VM option that HotSpot explains on stdout.
    pub(crate) fn vm_option_on_stdout(problem: impl Display) -> Self {
        Self { stdout: format!("{problem}\n"), stderr: NO_VM.into(), status: 1 }
    }

    /// For a program that embeds the VM, and so goes on.
    pub(crate) fn without_farewell(self) -> Self {
        Self { stderr: self.stderr.replace(NO_VM, ""), ..self }
    }

    /// Prints both texts and gives the status.
    pub fn report(&self) -> ExitCode {
        // A closed pipe, as in `tenure --help | head`, must not change the status.
        Stream::Stdout.print(&self.stdout);
        Stream::Stderr.print(&self.stderr);
        self.status.into()
    }
}

//! The protocol by which `jcmd`, `jstack`, `jmap`, `jinfo` and Tenure itself reach a running VM.
//!
//! 1. A tool that finds no socket `/tmp/.java_pidPID` creates the file `.attach_pidPID`, in the VM's working
//!    directory or in `/tmp`, and sends `SIGQUIT`.
//! 2. The VM sees the file, and starts to listen instead of printing a thread dump.
//! 3. Each connection carries one [request](wire::Request) and its reply.
//!
//! The socket has mode 600, and each side also asks the kernel who the other is.

pub mod client;
pub mod listener;
mod operations;
mod wire;

fn socket_name(pid: u32) -> String {
    format!(".java_pid{pid}")
}

fn summons_name(pid: u32) -> String {
    format!(".attach_pid{pid}")
}

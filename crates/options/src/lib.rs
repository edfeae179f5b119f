//! The flag table and the `java` command line.
//!
//! [`CommandLine`] is read in two stages, like `java`'s. The *launcher* stage expands `@files` and
//! `JDK_JAVA_OPTIONS`, finds what to run, and rewrites the rest as one-word VM options. The *VM* stage
//! reads those, after `JAVA_TOOL_OPTIONS` and before `_JAVA_OPTIONS`, into flags and properties.
//! Text that can be a path or reach the program stays an `OsString`, so it need not be UTF-8.

mod action;
mod arguments;
mod assertions;
mod cache;
mod class_path;
mod command_line;
mod compile_commands;
mod exit;
mod flags;
mod help;
mod jdk;
mod launcher;
pub mod logging;
mod properties;
mod text;
mod textbook;
mod tools;
mod vm_options;
mod words;

pub use action::{Action, LaunchMode, Program, Stream};
pub use assertions::{Assertions, Directive};
pub use cache::CachePlace;
pub use command_line::{Agent, CommandLine, Environment, PatchedModule};
pub use compile_commands::{CompileCommands, MethodName};
pub use exit::Exit;
pub use flags::{Applied, Flag, FlagError, Flags, Kind, Origin, Reading, Text, Toggle, Value};
pub use help::VM_NAME;
pub use jdk::Jdk;
pub use properties::Properties;
pub use tools::is_jdk_command;

//! The diagnostic commands: one table, which serves `jcmd`, the older tools and the `DiagnosticCommand` bean.
//!
//! A command has HotSpot's name and parameters, and the layout of its output where programs read that.

mod agent;
mod arguments;
pub(crate) mod flags;
mod gc;
mod help;
mod java;
mod loaders;
mod memory;
pub(crate) mod objects;
mod process;
pub(crate) mod properties;
mod threads;

use std::sync::OnceLock;

pub use agent::start_management_agent;
pub(crate) use arguments::Word;
pub use arguments::{Arguments, Kind, Parameter};
pub use java::become_java_thread;
use runtime::exceptions::backtrace;
use runtime::{Cx, Thrown};

static TABLE: &[&[Command]] = &[
    agent::COMMANDS,
    crate::explain::COMMANDS,
    flags::COMMANDS,
    gc::COMMANDS,
    help::COMMANDS,
    loaders::COMMANDS,
    memory::COMMANDS,
    objects::COMMANDS,
    process::COMMANDS,
    properties::COMMANDS,
    threads::COMMANDS,
];

static EXTENSION: OnceLock<&[Command]> = OnceLock::new();

/// One diagnostic command.
pub struct Command {
    /// Such as `GC.run`.
    pub name: &'static str,
    /// What it does, in a sentence.
    pub description: &'static str,
    /// What it costs the program: `Low`, or `Medium` or `High` with the reason.
    pub impact: &'static str,
    /// Who may run it.
    pub access: Access,
    /// What it takes.
    pub parameters: &'static [Parameter],
    /// Makes its output, in a handle scope. To run Java code it first calls [`become_java_thread`].
    pub run: fn(&mut Cx, &Arguments) -> Result<String, Failure>,
}

/// How far a caller must be trusted. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// It may look, as JMX's permission `monitor` allows.
    Monitor,
    /// It may change settings, as JMX's permission `control` allows.
    Control,
    /// It may write files and open ports: the process's owner, and never a JMX client.
    Owner,
}

/// Why a command gave no output.
#[derive(Debug, PartialEq, Eq)]
pub enum Failure {
    /// It cannot be done, for this reason.
    Refused(String),
    /// Java code threw the thread's pending exception.
    Thrown,
}

/// The `Err` of a [`Failure::Refused`], with a formatted reason.
macro_rules! refuse {
    ($($reason:tt)+) => {
        Err($crate::commands::Failure::Refused(format!($($reason)+)))
    };
}
pub(crate) use refuse;

impl From<Thrown> for Failure {
    fn from(_: Thrown) -> Self {
        Self::Thrown
    }
}

impl Failure {
    /// The reason, or the exception, which this catches.
    pub(crate) fn into_message(self, cx: &Cx) -> String {
        match self {
            Self::Refused(reason) => reason,
            Self::Thrown => cx.take_raw_exception().map(backtrace::describe).unwrap_or_default(),
        }
    }
}

impl Command {
    pub(crate) fn call(&self, cx: &mut Cx, words: &[Word<'_>]) -> Result<String, Failure> {
        let arguments = Arguments::bind(self.parameters, words)?;
        cx.scope(|cx| (self.run)(cx, &arguments))
    }
}

/// Adds the commands of a crate that this one must not know. A process does so once.
pub fn extend(commands: &'static [Command]) {
    assert!(EXTENSION.set(commands).is_ok(), "the table is extended once");
}

/// The commands that a caller may run, by name.
pub fn all(access: Access) -> Vec<&'static Command> {
    let commands = TABLE.iter().chain(EXTENSION.get()).copied().flatten();
    let mut commands: Vec<_> = commands.filter(|command| command.access <= access).collect();
    commands.sort_by_key(|command| command.name);
    commands
}

/// The command with this name, if the caller may run it.
pub fn find(name: &str, access: Access) -> Result<&'static Command, Failure> {
    let found = all(access).into_iter().find(|command| command.name == name);
    found.map_or_else(
        || refuse!("Unknown diagnostic command '{name}'; 'help' lists those that Tenure has."),
        Ok,
    )
}

/// Runs a line such as `Thread.print -l`.
pub fn execute(cx: &mut Cx, line: &str, access: Access) -> Result<String, Failure> {
    let words = arguments::split(line)?;
    let (name, words) = words.split_first().map_or(("help", &[][..]), |(name, words)| (name.key, words));
    let command = find(name, access)?;
    match words {
        [Word { key: "-h" | "-help" | "--help", value: None }] => Ok(help::describe(command)),
        _ => command.call(cx, words),
    }
}

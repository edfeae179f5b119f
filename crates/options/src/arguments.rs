//! The launcher's arguments, with `JDK_JAVA_OPTIONS` in front and `@files` expanded.
//!
//! A file is expanded only when its turn comes, because what follows the main class is the program's.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;

use crate::text::OsText;
use crate::{Exit, words};

/// One argument, and where it was written.
pub(crate) struct Argument {
    pub(crate) text: OsString,
    /// It came from `JDK_JAVA_OPTIONS`, which may not choose what runs.
    pub(crate) from_variable: bool,
    /// It came from an `@file`, and files do not nest.
    from_file: bool,
}

pub(crate) struct Arguments {
    queue: VecDeque<Argument>,
    pub(crate) expand_files: bool,
}

impl Arguments {
    pub(crate) fn new(variable: Vec<OsString>, command: impl IntoIterator<Item = OsString>) -> Self {
        let written = |from_variable| move |text| Argument { text, from_variable, from_file: false };
        let queue = variable.into_iter().map(written(true)).chain(command.into_iter().map(written(false)));
        Self { queue: queue.collect(), expand_files: true }
    }

    pub(crate) fn next(&mut self) -> Result<Option<Argument>, Exit> {
        while let Some(argument) = self.queue.pop_front() {
            let expands = self.expand_files && !argument.from_file;
            let Some(path) = argument.text.after("@").filter(|path| expands && !path.is_empty()) else {
                return Ok(Some(argument));
            };
            if path.after("@").is_some() {
                return Ok(Some(Argument { text: path.into(), ..argument }));
            }
            for text in words::split_file(&read(path)?).into_iter().rev() {
                self.queue.push_front(Argument {
                    text,
                    from_variable: argument.from_variable,
                    from_file: true,
                });
            }
        }
        Ok(None)
    }

    /// All that is left, as it was written.
    pub(crate) fn rest(&mut self) -> Vec<OsString> {
        self.queue.drain(..).map(|argument| argument.text).collect()
    }
}

fn read(path: &OsStr) -> Result<Vec<u8>, Exit> {
    let name = path.display();
    let mut file = File::open(path).map_err(|_| Exit::launcher(format_args!("could not open `{name}'")))?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map_err(|_| Exit::launcher(format_args!("Failed to read {name}")))?;
    Ok(bytes)
}

//! One output of the log: where it goes, and what it shows.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use super::selection::Levels;
use super::{Decorator, Level, LogError, TagSet};
use crate::Stream;
use crate::flags::value::{MIB, parse_integer};
use crate::text::OsText;

const MAX_FILE_COUNT: u64 = 1000;

/// Where an output's lines go.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Destination {
    /// Stdout or stderr.
    Stream(Stream),
    /// A file, in whose name `%p`, `%t` and `%hn` are still to be replaced.
    File(OsString),
}

/// When a file is set aside and begun again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rotation {
    /// How many old files are kept; 0 keeps none and never rotates.
    pub file_count: u64,
    /// The size at which a file is rotated; 0 sets no limit.
    pub file_size: u64,
}

/// The configuration of one output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogOutput {
    /// Where its lines go.
    pub destination: Destination,
    /// The fields that start each line, in order.
    pub decorators: Vec<Decorator>,
    /// Means nothing for a stream.
    pub rotation: Rotation,
    pub(super) levels: Levels,
}

impl LogOutput {
    pub(super) fn new(destination: Destination) -> Self {
        Self {
            destination,
            decorators: Decorator::DEFAULT.into(),
            rotation: Rotation { file_count: 5, file_size: 20 * MIB as u64 },
            levels: [Level::Off; TagSet::ALL.len()],
        }
    }

    /// Whether it shows messages with these tags and this level.
    #[inline]
    pub fn shows(&self, tags: TagSet, level: Level) -> bool {
        level >= self.levels[tags as usize]
    }

    /// Makes it show at least the messages of `level`.
    pub(super) fn enable(&mut self, sets: &[TagSet], level: Level) {
        for &set in sets {
            self.levels[set as usize] = self.levels[set as usize].min(level);
        }
    }

    pub(super) fn set_options(&mut self, text: &str) -> Result<(), LogError> {
        let is_file = matches!(self.destination, Destination::File(_));
        let number = |name, text, max| {
            let number = parse_integer(text).and_then(|number| u64::try_from(number).ok());
            number.filter(|&number| number <= max).ok_or(LogError::Range(name, max))
        };
        for option in text.split_terminator(',') {
            match option.split_once('=').unwrap_or((option, "")) {
                ("filecount", count) if is_file => {
                    self.rotation.file_count = number("filecount", count, MAX_FILE_COUNT)?;
                }
                ("filesize", size) if is_file => {
                    self.rotation.file_size = number("filesize", size, u64::MAX)?
                }
                // No message has more than one line.
                ("foldmultilines", "true" | "false") => {}
                (name, _) => return Err(LogError::OutputOption(name.into())),
            }
        }
        Ok(())
    }
}

impl Destination {
    pub(super) fn parse(name: &OsStr) -> Result<Self, LogError> {
        let path = name.after("file=");
        Ok(match path.unwrap_or(name).as_bytes() {
            b"" | b"stdout" if path.is_none() => Self::Stream(Stream::Stdout),
            b"stderr" if path.is_none() => Self::Stream(Stream::Stderr),
            [b'"', quoted @ .., b'"'] => Self::File(OsStr::from_bytes(quoted).into()),
            bare if path.is_some() || !bare.contains(&b'=') => Self::File(OsStr::from_bytes(bare).into()),
            _ => return Err(LogError::OutputType(name.display().to_string())),
        })
    }
}

/// The output's name at the start of `text`, and the fields after it. Quotes protect a colon in the name.
pub(super) fn cut_name(text: &OsStr) -> Result<(&OsStr, &OsStr), LogError> {
    let mut is_quoted = false;
    let mut parts = text.as_bytes().splitn(2, |&byte| {
        is_quoted ^= byte == b'"';
        byte == b':' && !is_quoted
    });
    let [name, rest] = [(); 2].map(|()| OsStr::from_bytes(parts.next().unwrap_or_default()));
    if is_quoted { Err(LogError::Quote) } else { Ok((name, rest)) }
}

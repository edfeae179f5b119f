//! The flag table and the `java` command line.

mod flags;

pub use flags::{Applied, Flag, FlagError, Flags, Kind, Value};

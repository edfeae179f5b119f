//! The `-XX:` flags: their table, and how one setting is checked and applied.

#[macro_use]
mod row;
pub(crate) mod foreign;
mod reading;
mod table;
pub(crate) mod value;

use foreign::Reason;
pub use reading::{Origin, Reading};
pub use row::Flag;
pub use table::Flags;
pub use value::{Kind, Text, Toggle, Value};

/// How alike, by Dice's coefficient, a name must be to be offered for a misspelt one.
const SUGGESTION_THRESHOLD: f64 = 0.7;

/// What became of an accepted `-XX:` setting.
#[derive(Clone, Copy, Debug)]
pub enum Applied {
    /// This flag of the table has the new value.
    Set(&'static Flag),
    /// It is a HotSpot flag that means nothing here.
    Meaningless,
    /// It is the HotSpot flag of this name, whose effect Tenure lacks.
    NotImplemented(&'static str),
    /// It is a flag that HotSpot has given up.
    Obsolete {
        /// The flag's name.
        name: &'static str,
        /// What took its place.
        successor: &'static str,
    },
}

/// Why a `-XX:` setting is refused, in HotSpot's words. `setting` is the text without `-XX:` and sign.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message shows what its fields are")]
pub enum FlagError {
    #[error(
        "Unrecognized VM option '{setting}'{}",
        .nearest.as_ref().map(|usage| format!("\nDid you mean '{usage}'?")).unwrap_or_default()
    )]
    Unrecognized { setting: String, nearest: Option<String> },
    #[error("Missing +/- setting for VM option '{setting}'")]
    MissingSign { setting: String },
    #[error("Unexpected +/- setting in VM option '{setting}'")]
    UnexpectedSign { setting: String },
    #[error("Improperly specified VM option '{setting}'")]
    Malformed { setting: String },
    #[error(
        "{setting} is outside the allowed range [ {min} ... {max} ]\nImproperly specified VM option '{setting}'"
    )]
    OutOfRange { setting: String, min: i128, max: i128 },
}

impl Flags {
    /// Every flag, in the table's order.
    pub fn table() -> &'static [Flag] {
        table::TABLE
    }

    /// The flag called `name`.
    pub fn find(name: &str) -> Option<&'static Flag> {
        Self::table().iter().find(|flag| flag.name == name)
    }

    /// Applies the text after `-XX:`, such as `+PrintGC` or `NewSize=8m`.
    pub fn apply(&mut self, text: &str) -> Result<Applied, FlagError> {
        let setting = Setting::split(text);
        if let Some(flag) = Self::find(setting.name) {
            let value = setting.value(flag.kind)?;
            setting.check_range(flag, value)?;
            (flag.write)(self, value);
            return Ok(Applied::Set(flag));
        }
        let (name, kind, reason) =
            foreign::all().find(|&(name, ..)| name == setting.name).ok_or_else(|| setting.unrecognized())?;
        setting.value(kind)?;
        Ok(match reason {
            Reason::Meaningless => Applied::Meaningless,
            Reason::NotImplemented => Applied::NotImplemented(name),
            Reason::Obsolete(successor) => Applied::Obsolete { name, successor },
        })
    }
}

/// The parts of `[+-]name[=value]`.
struct Setting<'a> {
    sign: Option<bool>,
    /// All but the sign.
    text: &'a str,
    name: &'a str,
    written_value: Option<&'a str>,
}

impl<'a> Setting<'a> {
    fn split(text: &'a str) -> Self {
        let (sign, text) = match text.strip_prefix(['+', '-']) {
            Some(rest) => (Some(text.starts_with('+')), rest),
            None => (None, text),
        };
        let (name, written_value) =
            text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
        Self { sign, text, name, written_value }
    }

    /// Checks the spelling against `kind`.
    fn value(&self, kind: Kind) -> Result<Value, FlagError> {
        match (kind, self.sign, self.written_value) {
            (Kind::Switch, Some(on), None) => Ok(Value::Switch(on)),
            (Kind::Switch, None, _) => Err(FlagError::MissingSign { setting: self.text.into() }),
            (Kind::Switch, Some(_), Some(_)) => Err(self.malformed()),
            (_, Some(_), _) => Err(FlagError::UnexpectedSign { setting: self.text.into() }),
            (Kind::Integer, None, Some(text)) => {
                value::parse_integer(text).map(Value::Integer).ok_or_else(|| self.malformed())
            }
            (Kind::Decimal, None, Some(text)) => {
                text.parse().map(Value::Decimal).map_err(|_| self.malformed())
            }
            (Kind::Text, None, text) => Ok(Value::Text(String::leak(text.unwrap_or_default().into()))),
            (Kind::Integer | Kind::Decimal, None, _) => Err(self.malformed()),
        }
    }

    fn check_range(&self, flag: &Flag, value: Value) -> Result<(), FlagError> {
        let (&min, &max) = (flag.range.start(), flag.range.end());
        let out_of_range = || FlagError::OutOfRange { setting: self.text.into(), min, max };
        match value {
            Value::Integer(number) if number < 0 && flag.type_name != <i32 as value::FlagType>::NAME => {
                Err(self.malformed())
            }
            Value::Integer(number) if !flag.range.contains(&number) => Err(out_of_range()),
            Value::Decimal(number) if !(min as f64..=max as f64).contains(&number) => Err(out_of_range()),
            _ => Ok(()),
        }
    }

    fn malformed(&self) -> FlagError {
        FlagError::Malformed { setting: self.text.into() }
    }

    fn unrecognized(&self) -> FlagError {
        let ours = Flags::table().iter().map(|flag| (flag.name, flag.kind));
        let nearest = ours
            .chain(foreign::all().map(|(name, kind, _)| (name, kind)))
            .map(|(name, kind)| (strsim::sorensen_dice(name, self.name), name, kind))
            .filter(|&(likeness, ..)| likeness >= SUGGESTION_THRESHOLD)
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, name, kind)| match kind {
                Kind::Switch => format!("(+/-){name}"),
                _ => format!("{name}=<value>"),
            });
        FlagError::Unrecognized { setting: self.text.into(), nearest }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn no_name_is_listed_twice() {
        let mut seen = HashSet::new();
        for name in Flags::table().iter().map(|flag| flag.name).chain(foreign::all().map(|(name, ..)| name)) {
            assert!(seen.insert(name), "{name} is listed twice");
        }
    }

    #[test]
    fn every_row_reads_back_what_is_written() {
        for flag in Flags::table() {
            let (text, expected) = match flag.value(&Flags::default()) {
                Value::Switch(true) => (format!("-{}", flag.name), Value::Switch(false)),
                Value::Switch(false) => (format!("+{}", flag.name), Value::Switch(true)),
                Value::Decimal(_) => (format!("{}=12.5", flag.name), Value::Decimal(12.5)),
                Value::Text(_) => (format!("{}=a=b", flag.name), Value::Text("a=b")),
                Value::Integer(_) => {
                    (format!("{}={}", flag.name, flag.range.end()), Value::Integer(*flag.range.end()))
                }
            };
            let mut flags = Flags::default();
            flags.apply(&text).unwrap();
            assert_eq!(flag.value(&flags), expected, "{text}");
        }
    }

    #[test]
    fn sizes_take_suffixes_and_units() {
        let mut flags = Flags::default();
        for text in ["NewSize=8m", "MaxNewSize=0x10K", "ThreadStackSize=512", "ActiveProcessorCount=-1"] {
            flags.apply(text).unwrap();
        }
        let expected = Flags {
            new_size: 8 << 20,
            max_new_size: 16 << 10,
            thread_stack_size: 512 << 10,
            ..Flags::default()
        };
        assert_eq!(flags, expected);
    }

    #[test]
    fn refusals_are_worded_as_on_hotspot() {
        for (text, message) in [
            ("+Foo", "Unrecognized VM option 'Foo'"),
            ("", "Unrecognized VM option ''"),
            ("+UseG1G", "Unrecognized VM option 'UseG1G'\nDid you mean '(+/-)UseG1GC'?"),
            ("NewRati=2", "Unrecognized VM option 'NewRati=2'\nDid you mean 'NewRatio=<value>'?"),
            ("UseG1GC=1", "Missing +/- setting for VM option 'UseG1GC=1'"),
            ("+MaxHeapSize", "Unexpected +/- setting in VM option 'MaxHeapSize'"),
            ("NewRatio", "Improperly specified VM option 'NewRatio'"),
            ("NewRatio=-1", "Improperly specified VM option 'NewRatio=-1'"),
            ("NewSize=1q", "Improperly specified VM option 'NewSize=1q'"),
            ("NewSize=99999999999t", "Improperly specified VM option 'NewSize=99999999999t'"),
            ("MaxRAMPercentage=x", "Improperly specified VM option 'MaxRAMPercentage=x'"),
            (
                "MaxTenuringThreshold=99",
                "MaxTenuringThreshold=99 is outside the allowed range [ 0 ... 16 ]\n\
                 Improperly specified VM option 'MaxTenuringThreshold=99'",
            ),
        ] {
            assert_eq!(Flags::default().apply(text).unwrap_err().to_string(), message);
        }
    }
}

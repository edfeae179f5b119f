//! The flags as they stand in a running VM, for `-XX:+PrintFlagsFinal` and `HotSpotDiagnosticMXBean`.

use std::fmt;

use super::{Flag, Flags, Value, foreign};
use crate::CommandLine;

/// Where a flag's value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The table.
    Default,
    /// An option.
    CommandLine,
    /// The VM's choice.
    Ergonomic,
    /// The running program.
    Management,
}

/// One flag as it stands. It is displayed as a line of `-XX:+PrintFlagsFinal`.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    /// The name after `-XX:`.
    pub name: &'static str,
    /// The value in force.
    pub value: Value,
    /// Where that comes from.
    pub origin: Origin,
    /// Whether the running program may change it.
    pub is_writeable: bool,
    is_diagnostic: bool,
    type_name: &'static str,
}

impl CommandLine {
    /// Every flag, by name. `chosen` gives the VM's choice for a size that was left at zero.
    pub fn readings(&self, chosen: impl Fn(&str) -> Option<usize>) -> Vec<Reading> {
        let rows = Flags::table().iter().map(|flag| self.reading(flag, chosen(flag.name)));
        let fixed = foreign::FIXED.iter().map(|&(name, value)| Reading {
            name,
            value,
            origin: Origin::Default,
            is_writeable: false,
            is_diagnostic: false,
            type_name: if matches!(value, Value::Switch(_)) { "bool" } else { "int" },
        });
        let mut readings: Vec<_> = rows.chain(fixed).collect();
        readings.sort_by_key(|reading| reading.name);
        readings
    }

    fn reading(&self, flag: &Flag, chosen: Option<usize>) -> Reading {
        let (value, toggle) = (flag.value(&self.flags), flag.toggle(&self.flags));
        let text = flag.text(&self.flags);
        let (value, origin) = match chosen {
            Some(size) if matches!(value, Value::Integer(asked) if asked == 0 || asked > size as i128) => {
                (Value::Integer(size as i128), Origin::Ergonomic)
            }
            _ if toggle.is_some_and(|toggle| toggle.was_turned()) => (value, Origin::Management),
            _ if text.is_some_and(|text| text.changed().is_some()) => (value, Origin::Management),
            _ if self.sets(flag) => (value, Origin::CommandLine),
            _ => (value, Origin::Default),
        };
        let &Flag { name, diagnostic: is_diagnostic, type_name, .. } = flag;
        Reading {
            name,
            value,
            origin,
            is_writeable: toggle.is_some() || text.is_some(),
            is_diagnostic,
            type_name,
        }
    }

    /// Whether an option has set the flag, if only to its default.
    fn sets(&self, flag: &Flag) -> bool {
        let mut settings =
            self.vm_arguments.iter().filter_map(|option| option.to_str()?.strip_prefix("-XX:"));
        flag.value(&self.flags) != flag.value(&Flags::default())
            || settings
                .any(|setting| setting.trim_start_matches(['+', '-']).split('=').next() == Some(flag.name))
    }
}

impl fmt::Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self {
            Self { is_writeable: true, .. } => "{manageable}",
            Self { is_diagnostic: true, .. } => "{diagnostic}",
            _ => "{product}",
        };
        let origin = match self.origin {
            Origin::Default => "default",
            Origin::CommandLine => "command line",
            Origin::Ergonomic => "ergonomic",
            Origin::Management => "management",
        };
        let Self { type_name, name, value, .. } = self;
        write!(f, "{type_name:>9} {name:<40} = {:<30} {kind:>20} {{{origin}}}", value.to_string())
    }
}

//! How reports write sizes, counts and names.

use std::fmt;

use os::{GIB, KIB, MIB};
use runtime::Class;

/// A number of bytes, to a tenth of its unit: `61.2 MiB`.
#[derive(Clone, Copy, Debug)]
pub struct Size(pub u64);

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [(GIB, "GiB"), (MIB, "MiB"), (KIB, "KiB")];
        f.pad(&match units.into_iter().find(|&(unit, _)| self.0 >= unit as u64) {
            Some((unit, name)) => format!("{:.1} {name}", self.0 as f64 / unit as f64),
            None => format!("{} B", self.0),
        })
    }
}

/// A number with its thousands separated.
#[derive(Clone, Copy, Debug)]
pub struct Count(pub u64);

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self.0 {
            ..1000 => self.0.to_string(),
            _ => format!("{},{:03}", Count(self.0 / 1000), self.0 % 1000),
        })
    }
}

/// `1 thread`, or `1,200 threads`.
pub(crate) fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{} {}", Count(count), if count == 1 { one } else { many })
}

/// A name that the program chose, on one line of bounded length and with nothing that a terminal would obey.
pub(crate) fn printable(name: impl fmt::Display) -> String {
    const LONGEST: usize = 200;
    let mut text = String::new();
    for (index, character) in name.to_string().chars().enumerate() {
        match character {
            _ if index == LONGEST => return text + "...",
            '"' | '\'' => text.push(character),
            _ => text.extend(character.escape_debug()),
        }
    }
    text
}

/// A name in full, with only its control characters escaped, for output that other programs read.
pub(crate) fn escaped(name: impl fmt::Display) -> String {
    let mut text = String::new();
    for character in name.to_string().chars() {
        if character.is_control() { text.extend(character.escape_debug()) } else { text.push(character) }
    }
    text
}

/// A name without its digits, which is what the threads of a pool, or generated classes, have in common.
pub(crate) fn family(name: &str) -> String {
    name.replace(|character: char| character.is_ascii_digit(), "")
}

/// A class as source code spells it: `java.util.Map$Entry[]`. A hidden class is without its number.
pub fn class_name(class: Class) -> String {
    match class.component {
        Some(component) => class_name(component) + "[]",
        None => printable(class.to_string().split('/').next().unwrap_or_default()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_easy_to_read() {
        let sizes = [0, 1023, 1024, 64 << 20, 3 << 29].map(|bytes| Size(bytes).to_string());
        assert_eq!(sizes, ["0 B", "1023 B", "1.0 KiB", "64.0 MiB", "1.5 GiB"]);
        assert_eq!([999, 1000, 12_034_005].map(|n| Count(n).to_string()), ["999", "1,000", "12,034,005"]);
    }

    #[test]
    fn a_name_cannot_break_a_line_or_steer_a_terminal() {
        assert_eq!(printable("a\nb\x1b[2J 线程"), "a\\nb\\u{1b}[2J 线程");
        assert_eq!(printable("x".repeat(5000)).len(), 203);
    }
}

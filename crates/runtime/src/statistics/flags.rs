//! The flags in force, with the sizes that the VM chose.

use std::io::{self, Write};

use options::{Origin, Reading};

use super::Pool;
use crate::vm;

/// Every flag as it stands, by name.
pub fn readings() -> Vec<Reading> {
    vm().command_line.readings(chosen_size)
}

fn chosen_size(flag: &str) -> Option<usize> {
    let heap = &vm().heap;
    let young = || Pool::Eden.initial_size() + 2 * Pool::Survivor.initial_size();
    Some(match flag {
        "MaxHeapSize" => heap.config().max_size,
        "InitialHeapSize" if heap.config().initial_size != 0 => heap.config().initial_size,
        "InitialHeapSize" => young() + Pool::Old.initial_size(),
        "NewSize" => young(),
        "MaxNewSize" => heap.usage().eden.max + 2 * heap.usage().survivor.max,
        "InitialTenuringThreshold" if heap.config().initial_tenuring_threshold != 0 => {
            heap.config().max_tenuring_threshold.into()
        }
        "ReservedCodeCacheSize" => Pool::Code.usage().max.filter(|&max| max != 0)?,
        _ => return None,
    })
}

/// A line with an option for each flag that is not at its default.
pub fn chosen_options() -> String {
    let chosen = readings().into_iter().filter(|reading| reading.origin != Origin::Default);
    let options: Vec<_> = chosen.map(|reading| reading.value.to_option(reading.name)).collect();
    options.join(" ") + "\n"
}

/// A line for every flag.
pub fn listing() -> String {
    let lines: String = readings().iter().map(|reading| format!("{reading}\n")).collect();
    format!("[Global flags]\n{lines}")
}

/// Answers `-XX:+PrintCommandLineFlags` and `-XX:+PrintFlagsFinal`.
pub(crate) fn print_if_asked() -> io::Result<()> {
    if vm().flags.print_command_line_flags {
        io::stdout().write_all(chosen_options().as_bytes())?;
    }
    if vm().flags.print_flags_final {
        io::stdout().write_all(listing().as_bytes())?;
    }
    Ok(())
}

//! How the VM was started, as tools show it.

use runtime::vm;

/// The VM's options.
pub fn vm_arguments() -> String {
    let words: Vec<_> = vm().command_line.vm_arguments.iter().map(|word| word.to_string_lossy()).collect();
    words.join(" ")
}

/// The main class or jar, and its arguments.
pub fn java_command() -> String {
    property("sun.java.command")
}

/// A system property as the command line set it; empty if it did not.
pub(crate) fn property(key: &str) -> String {
    vm().command_line.properties.get(key).unwrap_or_default().to_string_lossy().into_owned()
}

/// The JDK's version without its build, such as `25.0.3`.
pub(crate) fn java_version() -> &'static str {
    vm().command_line.jdk.version.split(['+', '-']).next().unwrap_or_default()
}

//! What the process is, and how it was started.

use std::fs;

use os::clock::{self, Zone};
use runtime::{Cx, vm};

use super::{Access, Arguments, Command, Failure, Parameter, refuse};
use crate::invocation;

pub(super) static COMMANDS: &[Command] = &[
    Command {
        name: "VM.command_line",
        description: "Print the command line that started the VM.",
        impact: "Low",
        access: Access::Monitor,
        parameters: &[],
        run: command_line,
    },
    Command {
        name: "VM.dynlibs",
        description: "Print the process's mappings, its native libraries among them.",
        impact: "Low",
        access: Access::Monitor,
        parameters: &[],
        run: mappings,
    },
    Command {
        name: "VM.uptime",
        description: "Print the time since the VM started.",
        impact: "Low",
        access: Access::Monitor,
        parameters: &[Parameter::switch("-date", "begin with the date and time")],
        run: uptime,
    },
    Command {
        name: "VM.version",
        description: "Print the versions of the VM and of its JDK.",
        impact: "Low",
        access: Access::Monitor,
        parameters: &[],
        run: version,
    },
];

fn command_line(_: &mut Cx, _: &Arguments) -> Result<String, Failure> {
    let [class_path, launcher] = ["java.class.path", "sun.java.launcher"].map(invocation::property);
    Ok(format!(
        "VM Arguments:\njvm_args: {}\njava_command: {}\njava_class_path (initial): {class_path}\n\
         Launcher Type: {launcher}\n",
        invocation::vm_arguments(),
        invocation::java_command()
    ))
}

fn mappings(cx: &mut Cx, _: &Arguments) -> Result<String, Failure> {
    match cx.blocking(|| fs::read("/proc/self/maps")) {
        Ok(maps) => Ok(format!("Dynamic libraries:\n{}", String::from_utf8_lossy(&maps))),
        Err(error) => refuse!("Cannot read /proc/self/maps: {error}"),
    }
}

fn uptime(_: &mut Cx, arguments: &Arguments) -> Result<String, Failure> {
    let date = arguments.is_on("-date").then(|| clock::timestamp(clock::since_epoch(), Zone::Local) + ": ");
    Ok(format!("{}{:.3} s\n", date.unwrap_or_default(), vm().uptime().as_secs_f64()))
}

fn version(_: &mut Cx, _: &Arguments) -> Result<String, Failure> {
    let (full, number) = (&vm().command_line.jdk.version, invocation::java_version());
    Ok(format!("{} version {full}\nJDK {number}\nTenure {}\n", options::VM_NAME, env!("CARGO_PKG_VERSION")))
}

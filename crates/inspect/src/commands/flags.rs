//! Reading and setting the VM's flags.

use options::{Flags, Reading};
use runtime::statistics::flags;
use runtime::{Cx, vm};

use super::{Access, Arguments, Command, Failure, Parameter, refuse};

pub(super) static COMMANDS: &[Command] = &[
    Command {
        name: "VM.flags",
        description: "Print the flags that options have set, and the sizes that the VM has chosen.",
        impact: "Low",
        access: Access::Monitor,
        parameters: &[Parameter::switch("-all", "print every flag, with where its value comes from")],
        run: |_, arguments| {
            Ok(if arguments.is_on("-all") { flags::listing() } else { flags::chosen_options() })
        },
    },
    Command {
        name: "VM.set_flag",
        description: "Set a flag that 'VM.flags -all' shows as manageable.",
        impact: "Low",
        access: Access::Control,
        parameters: &[
            Parameter::required("name", "the flag's name"),
            Parameter::required("value", "true or 1, false or 0, or a text"),
        ],
        run: set,
    },
];

/// The option that would give the flag its present value.
pub(crate) fn as_option(name: &str) -> Result<String, Failure> {
    Ok(reading(name)?.value.to_option(name) + "\n")
}

fn reading(name: &str) -> Result<Reading, Failure> {
    let found = flags::readings().into_iter().find(|reading| reading.name == name);
    found.map_or_else(|| refuse!("no such flag '{name}'"), Ok)
}

fn set(_: &mut Cx, arguments: &Arguments) -> Result<String, Failure> {
    let name = reading(arguments.required("name"))?.name;
    if let Some(text) = Flags::find(name).and_then(|flag| flag.text(vm().flags)) {
        text.set(arguments.required("value"));
        return Ok(String::new());
    }
    let Some(toggle) = Flags::find(name).and_then(|flag| flag.toggle(vm().flags)) else {
        return refuse!("flag '{name}' cannot be changed");
    };
    match arguments.required("value") {
        "true" | "1" => toggle.turn(true),
        "false" | "0" => toggle.turn(false),
        other => return refuse!("flag '{name}' takes true or false, not '{other}'"),
    }
    Ok(String::new())
}

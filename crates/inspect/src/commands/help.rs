//! `help`.

use runtime::Cx;

use super::{Access, Arguments, Command, Failure, Parameter};

pub(super) static COMMANDS: &[Command] = &[Command {
    name: "help",
    description: "List the commands, or describe one.",
    impact: "Low",
    access: Access::Monitor,
    parameters: &[
        Parameter::switch("-all", "say what each command does"),
        Parameter::optional("command", "the command to describe"),
    ],
    run: help,
}];

fn help(_: &mut Cx, arguments: &Arguments) -> Result<String, Failure> {
    if let Some(name) = arguments.text("command") {
        return super::find(name, Access::Owner).map(describe);
    }
    let entry = |&Command { name, description, .. }: &Command| {
        if arguments.is_on("-all") { format!("{name}\n\t{description}\n") } else { format!("{name}\n") }
    };
    let list: String = super::all(Access::Owner).into_iter().map(entry).collect();
    Ok(format!("The following commands are available:\n{list}\n'help <command>' describes one.\n"))
}

pub(super) fn describe(command: &Command) -> String {
    let Command { name, description, impact, parameters, .. } = command;
    let (options, positional): (Vec<&Parameter>, _) = parameters.iter().partition(|it| it.is_option);
    let mut text = format!("{name}\n{description}\n\nImpact: {impact}\n\nSyntax : {name}");
    if !options.is_empty() {
        text += " [options]";
    }
    for Parameter { name, is_required, .. } in &positional {
        text += &if *is_required { format!(" <{name}>") } else { format!(" [<{name}>]") };
    }
    text += "\n";
    for (heading, parameters) in [("Arguments:", positional), ("Options: (<key> or <key>=<value>)", options)]
    {
        if !parameters.is_empty() {
            text += &format!("\n{heading}\n");
        }
        for Parameter { name, description, kind, is_required, .. } in parameters {
            let need = if *is_required { "" } else { "[optional] " };
            text += &format!("\t{name} : {need}{description} ({kind})\n");
        }
    }
    text
}

//! The parameters of a command, and the words that give them values.

use std::fmt;
use std::path::PathBuf;

use super::{Failure, refuse};

/// The type of a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// `true` or `false`. An option's name alone means `true`.
    Switch,
    /// A whole number.
    Integer,
    /// Any text.
    Text,
}

/// As `help` and the `DiagnosticCommand` bean name it.
impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Switch => "BOOLEAN",
            Self::Integer => "INT",
            Self::Text => "STRING",
        })
    }
}

/// One parameter of a command.
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    /// The key in `key=value`, with its dash if it has one.
    pub name: &'static str,
    /// What it does, in a phrase.
    pub description: &'static str,
    /// Its type.
    pub kind: Kind,
    /// Whether it must be given by name. The others may also be given by position.
    pub is_option: bool,
    /// Whether it must be given.
    pub is_required: bool,
}

impl Parameter {
    /// One that is given as `name=value`.
    pub const fn option(name: &'static str, kind: Kind, description: &'static str) -> Self {
        Self { name, description, kind, is_option: true, is_required: false }
    }

    /// One that is off unless it is named.
    pub const fn switch(name: &'static str, description: &'static str) -> Self {
        Self::option(name, Kind::Switch, description)
    }

    /// A text that is given by position, or left out.
    pub const fn optional(name: &'static str, description: &'static str) -> Self {
        Self { is_option: false, ..Self::option(name, Kind::Text, description) }
    }

    /// A text that is given by position.
    pub const fn required(name: &'static str, description: &'static str) -> Self {
        Self { is_required: true, ..Self::optional(name, description) }
    }

    fn accepts(&self, value: &str) -> bool {
        match self.kind {
            Kind::Switch => ["true", "false"].iter().any(|word| value.eq_ignore_ascii_case(word)),
            Kind::Integer => value.parse::<i64>().is_ok(),
            Kind::Text => true,
        }
    }
}

/// `key` or `key=value`. Either part may be in single or double quotes, and then hold spaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Word<'a> {
    pub key: &'a str,
    pub value: Option<&'a str>,
}

pub(super) fn split(mut line: &str) -> Result<Vec<Word<'_>>, Failure> {
    let mut words = Vec::new();
    while let rest = line.trim_start()
        && !rest.is_empty()
    {
        let (key, rest) = split_part(rest, |c| c == '=' || c.is_whitespace())?;
        let value = rest.strip_prefix('=').map(|rest| split_part(rest, char::is_whitespace)).transpose()?;
        words.push(Word { key, value: value.map(|(value, _)| value) });
        line = value.map_or(rest, |(_, rest)| rest);
    }
    Ok(words)
}

fn split_part(text: &str, ends: fn(char) -> bool) -> Result<(&str, &str), Failure> {
    match text.chars().next() {
        Some(quote @ ('"' | '\'')) => {
            text[1..].split_once(quote).map_or_else(|| refuse!("The quote is not closed in {text}"), Ok)
        }
        _ => Ok(text.split_at(text.find(ends).unwrap_or(text.len()))),
    }
}

/// The checked values of a command's parameters. Asking for a name that the command lacks is a fault.
#[derive(Debug)]
pub struct Arguments {
    parameters: &'static [Parameter],
    values: Vec<Option<String>>,
}

impl Arguments {
    pub(super) fn bind(parameters: &'static [Parameter], words: &[Word<'_>]) -> Result<Self, Failure> {
        let mut values = vec![None; parameters.len()];
        for &Word { key, value } in words {
            let named = parameters.iter().position(|it| it.name == key && (it.is_option || value.is_some()));
            let vacant = || (0..values.len()).find(|&i| !parameters[i].is_option && values[i].is_none());
            let (index, value) = match (named, value) {
                (Some(index), Some(value)) => (index, value.into()),
                (Some(index), None) if parameters[index].kind == Kind::Switch => (index, "true".into()),
                (Some(_), None) => return refuse!("The option '{key}' needs a value, as in {key}=value."),
                (None, _) => match vacant().filter(|_| !key.starts_with('-')) {
                    Some(index) => (index, value.map_or(key.into(), |value| format!("{key}={value}"))),
                    None => return refuse!("Unknown argument '{key}' in diagnostic command."),
                },
            };
            if !parameters[index].accepts(&value) {
                return refuse!("The option '{key}' takes a {}, not '{value}'.", parameters[index].kind);
            } else if values[index].replace(value).is_some() {
                return refuse!("The argument '{key}' is given twice.");
            }
        }
        match parameters.iter().zip(&values).find(|(it, value)| it.is_required && value.is_none()) {
            Some((missing, _)) => refuse!("The argument '{}' is mandatory.", missing.name),
            None => Ok(Self { parameters, values }),
        }
    }

    /// The value of any parameter, if it is given.
    pub fn text(&self, name: &str) -> Option<&str> {
        let index = self.parameters.iter().position(|parameter| parameter.name == name);
        self.values[index.unwrap_or_else(|| panic!("the command has no parameter {name}"))].as_deref()
    }

    /// The value of a [required](Parameter::required) parameter.
    pub fn required(&self, name: &str) -> &str {
        self.text(name).expect("a required parameter has a value")
    }

    /// A required parameter as a path, in which `%p` stands for the process id.
    pub fn path(&self, name: &str) -> PathBuf {
        self.required(name).replace("%p", &std::process::id().to_string()).into()
    }

    /// Whether a switch is on.
    pub fn is_on(&self, name: &str) -> bool {
        self.text(name).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    /// The value of a [`Kind::Integer`], if it is given.
    pub fn integer(&self, name: &str) -> Option<i64> {
        self.text(name).map(|value| value.parse().expect("the value has been checked"))
    }

    /// The name and value of each parameter that is given.
    pub fn given(&self) -> impl Iterator<Item = (&str, &str)> {
        self.parameters.iter().zip(&self.values).filter_map(|(it, value)| Some((it.name, value.as_deref()?)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PARAMETERS: &[Parameter] = &[
        Parameter::switch("-all", ""),
        Parameter::option("-gz", Kind::Integer, ""),
        Parameter::required("file", ""),
    ];

    fn parse(line: &str) -> Result<Arguments, Failure> {
        Arguments::bind(PARAMETERS, &split(line)?)
    }

    #[test]
    fn values_come_by_name_by_position_and_in_quotes() {
        for (line, expected) in [
            ("x", (false, None, "x")),
            ("  -gz=3 'a b'  -all ", (true, Some(3), "a b")),
            ("file=\"it's\" -all=FALSE", (false, None, "it's")),
            ("/data/day=3/堆", (false, None, "/data/day=3/堆")),
            ("file", (false, None, "file")),
        ] {
            let arguments = parse(line).unwrap();
            assert_eq!(
                (arguments.is_on("-all"), arguments.integer("-gz"), arguments.required("file")),
                expected
            );
        }
    }

    #[test]
    fn a_refusal_names_the_word() {
        for (line, message) in [
            ("", "The argument 'file' is mandatory."),
            ("x y", "Unknown argument 'y' in diagnostic command."),
            ("-al", "Unknown argument '-al' in diagnostic command."),
            ("x -gz", "The option '-gz' needs a value, as in -gz=value."),
            ("x -all=1", "The option '-all' takes a BOOLEAN, not '1'."),
            ("x -all -all", "The argument '-all' is given twice."),
            ("'x", "The quote is not closed in 'x"),
        ] {
            assert_eq!(parse(line).unwrap_err(), Failure::Refused(message.into()));
        }
    }
}
